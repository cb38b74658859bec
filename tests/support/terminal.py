"""A pseudo-terminal, and an emulator that says what its screen shows."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios

import pyte

PATIENCE_SECONDS = 60
HEIGHT = 300
CTRL_C = "\x03"


class Terminal:
    """Runs a program on it, as a shell would. A variable of None is unset."""

    def __init__(self, arguments, folder, width=100, variables=None, **streams):
        self.screen = pyte.Screen(width, HEIGHT)
        self._parser = pyte.ByteStream(self.screen)
        self.raw = b""
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", HEIGHT, width, 0, 0))

        def take_terminal():
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            fcntl.ioctl(theirs, termios.TIOCSCTTY, 0)

        usual = {"TERM": "xterm", "LC_ALL": "C.UTF-8", "NO_COLOR": None, "COLUMNS": None}
        variables = {**os.environ, **usual, **(variables or {})}
        self.process = subprocess.Popen(
            list(map(str, arguments)),
            cwd=folder,
            env={name: str(value) for name, value in variables.items() if value is not None},
            start_new_session=True,
            preexec_fn=take_terminal,  # noqa: PLW1509
            **{"stdin": theirs, "stdout": theirs, "stderr": theirs, **streams},
        )
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)

    def _read(self):
        assert select.select([self._ours], [], [], PATIENCE_SECONDS)[0], f"it hangs at:\n{self.text}"
        try:
            piece = os.read(self._ours, 65536)
        except OSError:  # Linux's way to say that the program has closed its end
            piece = b""
        self.raw += piece
        self._parser.feed(piece)
        return bool(piece)

    @property
    def lines(self):
        rows = [self.screen.buffer[y] for y in range(max(self.screen.buffer, default=0) + 1)]
        lines = ["".join(row[x].data for x in range(self.screen.columns)).rstrip() for row in rows]
        return "\n".join(lines).rstrip("\n").splitlines()

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def printed_lines(self):
        """As they were sent, before the terminal wrapped any, and without their colours."""
        return re.sub(r"\x1b\[\d+m", "", self.raw.decode()).splitlines()

    def type(self, keys):
        os.write(self._ours, keys.encode())

    def wait_for(self, pattern):
        while not (found := re.search(pattern, self.text, re.MULTILINE)):
            assert self._read(), f"it ended without {pattern!r}:\n{self.text}"
        return found

    def finish(self, status=0):
        while self._read():
            pass
        assert self.process.wait() == status, self.text
        return self
