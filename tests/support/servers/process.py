"""Running a server on loopback for the length of a `with` block."""

import contextlib
import os
import signal
import socket
import subprocess
import time
from typing import NamedTuple

HOST = "127.0.0.1"
START_SECONDS = 120


class Store(NamedTuple):
    root: str  # a location under which tests may write, such as s3://bucket
    properties: dict  # that reach it, for Bergy and for PyIceberg


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextlib.contextmanager
def running(command, folder, is_ready, variables=None, **options):
    """Its output goes to server.log in the folder. It is stopped with all its children."""
    log = folder / "server.log"
    with log.open("ab") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | (variables or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            **options,
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not is_ready():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text(errors='replace')[-4000:]}")
            time.sleep(0.05)
        yield process
    finally:
        _stop(process)


def _stop(process):
    for how in (signal.SIGINT, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, how)
            process.wait(timeout=2)
