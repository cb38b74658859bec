"""The program for a step with an environment. That has no Bergy, so it begins with Python alone."""

from __future__ import annotations

import pickle
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any


class _Lender:
    """Finds a few packages where the runner has them, and leaves their neighbours out of sight."""

    def __init__(self, folders: dict[str, str]) -> None:
        self._folders = folders

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [self._folders[name]]) if name in self._folders else None


def main() -> None:
    lent, project_folders, task, answer = pickle.load(sys.stdin.buffer)
    if PathFinder.find_spec("pyarrow"):
        del lent["pyarrow"]
    sys.meta_path.insert(0, _Lender(lent))
    sys.path += project_folders

    import cloudpickle

    from bergy.pipeline import _shipping, _task

    def work() -> Any:
        try:
            return _task.execute(pickle.loads(task))
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                f"{error}; add it to the step's requirements", name=error.name
            ) from error

    Path(answer).write_bytes(pickle.dumps(_shipping.attempt(work, cloudpickle)))


if __name__ == "__main__":
    main()
