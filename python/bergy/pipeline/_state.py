"""The folder of a pipeline's intermediates. All in it can be lost: the catalog has what matters.

    v1/PIPELINE/
        publish.lock, tidy.lock
        runs/RUN/
            lock          held while an attempt lives
            run.jsonl     its row of the history, step by step; the last whole line counts
            KEY.json      a step's result, by the hash of all that went into it; written last
            TOKEN.arrow   the rows, which never change; a run that reuses them has a hard link
        trash/            old runs, on their way out

A release that changes this takes another folder than v1.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from bergy.pipeline import _folders, _history
from bergy.pipeline._records import Run
from bergy.pipeline._results import Facts

if TYPE_CHECKING:
    from bergy.catalog import Catalog

_RUNS_KEPT = 5
_RECORD = "run.jsonl"
_LARGEST_RECORD_BYTES = 2**20


class Result(NamedTuple):
    path: Path  # its stem tells it from all others, also those of the same key
    facts: Facts


def default_folder(catalog: Catalog) -> Path:
    """Beside the tables where those are on disk, so that it goes when they go."""
    if os.environ.get("BERGY_STATE_DIR"):
        return Path(os.environ["BERGY_STATE_DIR"])
    warehouse = catalog.properties.get("warehouse", "")
    path = warehouse.removeprefix("file://").removeprefix("file:")
    if catalog.properties.get("type") != "rest" and os.path.isabs(path):
        return Path(path, f".pipelines-{os.getuid()}")
    identity = repr((catalog.name, catalog.properties.get("uri"), warehouse))
    return _folders.cache_folder() / "pipelines" / hashlib.sha256(identity.encode()).hexdigest()[:16]


def _file_name(name: str) -> str:
    return quote(name, safe="").replace(".", "%2E")


@cache
def _boot() -> str:
    """Intermediates are not synced, so after a restart of the machine none is trusted."""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return ""


def _dumps(value: Any) -> str:
    return json.dumps(value, default=datetime.isoformat)


def _write_json(path: Path, value: Any) -> None:
    draft = path.with_name(f"{uuid.uuid4().hex}.draft")
    draft.write_text(_dumps(value))
    draft.replace(path)


def _read_json(path: Path) -> Any:
    with suppress(OSError, ValueError):
        return json.loads(path.read_text())
    return None


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._saving = threading.Lock()

    def save(self, run: Run) -> None:
        """It appends, since replacing a file makes ext4 wait for the disk, behind the intermediates."""
        with self._saving, (self.path / _RECORD).open("a") as file:
            row = _history.to_row(run)
            if file.tell() < _LARGEST_RECORD_BYTES:
                file.write(f"\n{_dumps(row)}")
            else:
                _write_json(self.path / _RECORD, row)

    def load(self) -> Run | None:
        with suppress(OSError):
            for line in reversed((self.path / _RECORD).read_bytes().splitlines()):
                try:
                    row = json.loads(line)
                except ValueError:  # cut short by a crash
                    continue
                return _history.from_row(row)
        return None

    def new_file(self) -> Path:
        return self.path / f"{uuid.uuid4().hex}.arrow"

    def keep(self, key: str, result: Result) -> None:
        stored = {
            "file": result.path.name,
            "bytes": None if result.facts.rows_out is None else result.path.stat().st_size,
            "boot": _boot(),
            "made_ns": time.time_ns(),
            "facts": result.facts._asdict(),
        }
        _write_json(self.path / f"{key}.json", stored)

    def _adopt(self, folder: Path, stored: dict[str, Any]) -> bool:
        if stored["bytes"] is None:
            return True
        theirs, ours = folder / stored["file"], self.path / stored["file"]
        with suppress(OSError):  # such as for a folder that is being cleaned
            if not ours.exists():
                try:
                    os.link(theirs, ours)
                except OSError:
                    shutil.copyfile(theirs, ours)
            return bool(ours.stat().st_size == stored["bytes"])
        return False

    def find(self, key: str) -> Result | None:
        """This run's own result, or else the newest of another's."""
        found = [(folder, _read_json(folder / f"{key}.json")) for folder in self.path.parent.iterdir()]
        usable = [(folder, stored) for folder, stored in found if stored and stored["boot"] == _boot()]
        usable.sort(key=lambda pair: (pair[0] == self.path, pair[1]["made_ns"]), reverse=True)
        for folder, stored in usable:
            if self._adopt(folder, stored):
                _write_json(self.path / f"{key}.json", stored)
                return Result(self.path / stored["file"], Facts(**stored["facts"]))
        return None


class State:
    def __init__(self, root: Path, pipeline: str) -> None:
        # Others may not be allowed to read the tables.
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = root.absolute() / "v1" / _file_name(pipeline)
        self._runs = self.path / "runs"
        self._trash = self.path / "trash"

    def publishing(self) -> AbstractContextManager[bool]:
        """It only spares runs on this machine some conflicts. The catalog is what keeps them right."""
        return _folders.locked(self.path / "publish.lock")

    def tidying(self) -> AbstractContextManager[bool]:
        """Held while others' folders are opened, so that nobody takes that for a sign of life."""
        return _folders.locked(self.path / "tidy.lock")

    @contextmanager
    def open_run(self, run_id: str, waits: bool = True) -> Iterator[RunFolder | None]:
        """None if an attempt is alive, and it does not wait."""
        folder = self._runs / _file_name(run_id)
        with _folders.locked(folder / "lock", waits) as is_held:
            yield RunFolder(folder) if is_held else None

    def _set_aside(self, kept: int, keep: timedelta, current: RunFolder | None) -> None:
        """Old runs are moved before they are deleted, since whoever opens one next makes its folder anew."""

        def last_used(folder: Path) -> float:
            with suppress(OSError):
                return (folder / _RECORD).stat().st_mtime
            return 0

        with suppress(OSError), self.tidying():
            self._trash.mkdir(exist_ok=True)
            others = [path for path in self._runs.iterdir() if not (current and current.path == path)]
            for place, folder in enumerate(sorted(filter(Path.is_dir, others), key=last_used, reverse=True)):
                if place >= kept or time.time() - last_used(folder) >= keep.total_seconds():
                    with _folders.locked(folder / "lock", waits=False) as is_held:
                        if is_held:
                            folder.rename(self._trash / uuid.uuid4().hex)

    def _empty_trash(self) -> None:
        with suppress(OSError):
            for folder in self._trash.iterdir():
                shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def making_room(self, current: RunFolder) -> Iterator[None]:
        """Freeing large files is slow, so the run that this one displaces goes while the steps work."""
        self._set_aside(_RUNS_KEPT - 1, timedelta.max, current)
        with ThreadPoolExecutor(1) as helper:
            helper.submit(self._empty_trash)
            yield

    def clean(self, keep: timedelta) -> None:
        self._set_aside(_RUNS_KEPT, keep, None)
        self._empty_trash()
