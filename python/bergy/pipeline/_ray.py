"""Running a step as a Ray task. Its files travel through the object store, so nodes need share no disk."""

from __future__ import annotations

import importlib
import tempfile
from pathlib import Path
from typing import Any

from bergy import _arrow
from bergy.pipeline import _environments, _results, _shipping, _task
from bergy.pipeline._results import Facts
from bergy.pipeline._task import Stored, Task

_PIECE_BYTES = 32 * 2**20


def connect() -> None:
    ray = _arrow.require("ray")
    if not ray.is_initialized():
        ray.init()


def _put(path: Path) -> list[Any]:
    ray = _arrow.require("ray")
    with path.open("rb") as file:
        return [ray.put(piece) for piece in iter(lambda: file.read(_PIECE_BYTES), b"")]


def _get(pieces: list[Any], path: Path) -> None:
    ray = _arrow.require("ray")
    with path.open("wb") as file:
        for piece in pieces:
            file.write(ray.get(piece))


def _run_step(task: Task, files: dict[str, list[Any]]) -> tuple[Facts | _shipping.Failure, list[Any]]:
    with tempfile.TemporaryDirectory(prefix="bergy-step-") as name:
        folder = Path(name)
        for file, pieces in files.items():
            _get(pieces, folder / file)
        tables = dict(task.tables)
        for argument, (form, source) in task.tables.items():
            if isinstance(source, Stored):
                tables[argument] = form, source._replace(path=folder / source.path.name)
        here = task._replace(tables=tables, target=folder / task.target.name)
        run = _task.execute if task.requirements is None else _environments.execute
        outcome = _shipping.attempt(lambda: run(here), importlib.import_module("ray.cloudpickle"))
        return outcome, _put(here.target) if isinstance(outcome, Facts) and here.target.exists() else []


def execute(task: Task) -> Facts:
    ray = _arrow.require("ray")
    is_plain = task.requirements is None
    pickler = importlib.import_module("ray.cloudpickle") if is_plain else _environments.load_cloudpickle()
    task = _shipping.with_pickled_function(task, pickler)
    paths = [source.path for _, source in task.tables.values() if isinstance(source, Stored)]
    shared = {path.with_name(file) for path in paths for file in _results.holders_of(path).values()}
    files = {path.name: _put(path) for path in shared.union(paths)}

    running = ray.remote(_run_step).options(name=task.name).remote(task, files)
    try:
        outcome, pieces = ray.get(running)
    except KeyboardInterrupt:
        ray.cancel(running, force=True)
        raise
    if pieces:
        _get(pieces, task.target)
    return _shipping.accept(outcome)
