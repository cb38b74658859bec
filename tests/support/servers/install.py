"""Installs the servers that tests need, once, in the user's cache."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[3]
CACHE = Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache") / "bergy" / "servers"


def installed(name, install):
    """The folder that `install(folder)` filled. The name should hold the version."""
    CACHE.mkdir(parents=True, exist_ok=True)
    folder, mark = CACHE / name, CACHE / f"{name}.done"
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not mark.exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            mark.touch()
    return folder


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return done.stdout


def from_debian(*needs):
    """Each is THING=PACKAGE, as for tools/need.sh."""
    run(ROOT / "tools" / "need.sh", *needs)


def from_conda_forge(package):
    """The prefix of a package, such as "minio-server=2025.*"."""

    def install(folder):
        if not shutil.which("micromamba"):
            raise RuntimeError(f"install micromamba, which fetches {package} from conda-forge")
        run("micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge", package)

    return installed(package.replace("=", "-").rstrip(".*"), install)
