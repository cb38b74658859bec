import json
import subprocess
import sys
from pathlib import Path

import pytest

from support.terminal import Terminal

PROGRAM = Path(sys.executable).with_name("bergy")


class Command:
    """Runs `bergy` in a folder of its own, so on the default ./warehouse."""

    program = PROGRAM

    def __init__(self, folder):
        self.folder = folder

    def run(self, *arguments, status=0, stdin=b""):
        done = subprocess.run(
            [PROGRAM, *map(str, arguments)], cwd=self.folder, input=stdin, capture_output=True, check=False
        )
        assert done.returncode == status, done.stderr
        self.stderr = done.stderr.decode()
        return done.stdout.decode()

    def start(self, *arguments, **options):
        return Terminal([PROGRAM, *arguments], self.folder, **options)

    def show(self, *arguments, status=0, **options):
        """Runs it to its end on a terminal."""
        with self.start(*arguments, **options) as terminal:
            return terminal.finish(status)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    def fails(self, *arguments, status=1):
        assert self.run(*arguments, status=status) == ""
        return self.stderr

    def file(self, content, name="in.csv"):
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name


@pytest.fixture
def command(tmp_path):
    return Command(tmp_path)
