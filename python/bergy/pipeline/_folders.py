"""Folders that processes share."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "bergy"


@contextmanager
def locked(path: Path, waits: bool = True) -> Iterator[bool]:
    """Gives whether the lock is held. It ends with its process, and its holder may remove the folder."""
    while True:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            file = path.open("a")
        except FileNotFoundError:
            if not path.parent.parent.is_dir():
                raise
            continue
        with file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX if waits else fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                break
            is_there = False
            with suppress(FileNotFoundError):
                is_there = os.path.samestat(os.fstat(file.fileno()), path.stat())
            if is_there:
                try:
                    yield True
                finally:
                    # A process that a step forked would keep it.
                    fcntl.flock(file, fcntl.LOCK_UN)
                return
    yield False
