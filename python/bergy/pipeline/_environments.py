"""Running a step in an environment of its own, which uv makes and later runs reuse."""

from __future__ import annotations

import hashlib
import importlib
import importlib.util
import os
import pickle
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from bergy import _arrow
from bergy.exceptions import NotInstalledError
from bergy.pipeline import _fingerprint, _folders, _shipping
from bergy.pipeline._results import Facts
from bergy.pipeline._task import Task

# They are installed for a step whose annotations or code name them.
_FRAME_LIBRARIES = ("duckdb", "pandas", "polars")
_OLDEST_PYARROW = "pyarrow>=18"


def identity_of(requirements: Iterable[str]) -> list[str]:
    """A wheel that is named by its path counts as the file that is there now."""
    return sorted(
        f"{os.path.abspath(name)} {os.stat(name).st_mtime_ns}" if os.path.isfile(name) else name
        for name in requirements
    )


def _find_uv() -> str:
    found = shutil.which("uv") or shutil.which("uv", path=os.path.dirname(sys.executable))
    with suppress(ImportError, FileNotFoundError):
        found = found or importlib.import_module("uv").find_uv_bin()
    if not found:
        raise NotInstalledError("a step with requirements needs uv: pip install uv", name="uv")
    return found


def _uv(requirements: list[str], *arguments: str | Path) -> None:
    command = [_find_uv(), "--quiet", "--no-python-downloads", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"uv could not install {', '.join(requirements)}:\n{done.stderr.strip()}")


def _install(venv: Path, requirements: list[str], *options: str) -> None:
    _uv(requirements, "pip", "install", "--python", venv / "bin" / "python", *options, "--", *requirements)


def _provide(requirements: list[str], finish: Callable[[Path], None] = lambda venv: None) -> Path:
    """Functions travel as bytecode, so it has this very Python."""
    versions = sys.version, _arrow.require("pyarrow").__version__
    identity = [os.path.realpath(sys.executable), *versions, *identity_of(requirements)]
    folder = (
        _folders.cache_folder() / "environments" / hashlib.sha256(repr(identity).encode()).hexdigest()[:24]
    )
    venv, ready = folder / "venv", folder / "requirements.txt"
    with _folders.locked(folder / "lock"):
        if not (ready.exists() and (venv / "bin" / "python").exists()):
            ready.unlink(missing_ok=True)
            shutil.rmtree(venv, ignore_errors=True)
            _uv(requirements, "venv", "--no-project", "--python", sys.executable, venv)
            if requirements:
                _install(venv, requirements)
            finish(venv)
            ready.write_text("".join(f"{name}\n" for name in requirements))
    return venv


def load_cloudpickle() -> Any:
    """Where this process has none, uv fetches it."""
    with suppress(ImportError):
        return importlib.import_module("cloudpickle")
    venv = _provide(["cloudpickle>=3"])
    with _folders.locked(venv.parent / "lock"):
        if "cloudpickle" not in sys.modules:
            spec = PathFinder.find_spec(
                "cloudpickle", [str(path) for path in venv.glob("lib/*/site-packages")]
            )
            assert spec and spec.loader
            sys.modules["cloudpickle"] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules["cloudpickle"])
    return sys.modules["cloudpickle"]


def _folder_with(package: str) -> str:
    return str(Path(str(importlib.import_module(package).__file__)).parents[1])


def _project_folders() -> list[str]:
    """Where the user's own modules are found."""
    folders = map(os.path.abspath, sys.path)
    standard = sysconfig.get_path("stdlib")
    return [path for path in folders if not _fingerprint.is_installed(path) and not path.startswith(standard)]


def _run_in(venv: Path, task: Task) -> Facts | _shipping.Failure:
    answer = task.target.with_suffix(".answer")
    lent = {package: _folder_with(package) for package in ("bergy", "cloudpickle", "pyarrow")}
    # Through a pipe, since a scan holds the catalog's secrets.
    message = pickle.dumps((lent, _project_folders(), pickle.dumps(task), str(answer)))
    try:
        command = [str(venv / "bin" / "python"), "-I", str(Path(__file__).with_name("_worker.py"))]
        status = subprocess.run(command, input=message, check=False).returncode
        if status != 0 or not answer.exists():
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            raise RuntimeError(f"the process of step {task.name} {how}")
        outcome: Facts | _shipping.Failure = pickle.loads(answer.read_bytes())
        return outcome
    finally:
        answer.unlink(missing_ok=True)


def _try_pyarrow() -> None:
    rows = importlib.import_module("pyarrow").table({"id": [1]})
    if importlib.util.find_spec("pandas"):
        rows.to_pandas()


def _mend_pyarrow(task: Task, venv: Path) -> None:
    """A new pyarrow refuses an old NumPy or pandas, and its metadata does not say so."""
    if any(venv.glob("lib/*/site-packages/pyarrow")):
        return
    trial = task._replace(function=pickle.dumps(_try_pyarrow), values={}, tables={}, libraries=frozenset())
    if isinstance(_run_in(venv, trial), _shipping.Failure):
        _install(venv, [_OLDEST_PYARROW], "--resolution=lowest-direct", "--only-binary=:all:")


def execute(task: Task) -> Facts:
    task = _shipping.with_pickled_function(task, load_cloudpickle())
    used = {form.module for form, _ in task.tables.values()} | task.libraries
    requirements = [*(task.requirements or ()), *(name for name in _FRAME_LIBRARIES if name in used)]
    return _shipping.accept(_run_in(_provide(requirements, partial(_mend_pyarrow, task)), task))
