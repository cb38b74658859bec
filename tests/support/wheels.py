"""Packages for uv to install with no index: two versions of `toy`, some stand-ins, and cloudpickle."""

import os
import zipfile
from pathlib import Path
from unittest import mock

import cloudpickle
import pytest


def _write_wheel(folder, name, version, files):
    facts = f"{name}-{version}.dist-info"
    files = files | {
        f"{facts}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{facts}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{facts}/RECORD"] = "".join(f"{path},,\n" for path in (*files, f"{facts}/RECORD"))
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)


def build_wheels(folder):
    """Gives the variables under which uv finds them, and keeps all it makes in the folder."""
    for version in (1, 2):
        source = f"FACTOR = {10 * version}\nclass ToyError(Exception): pass\n"
        _write_wheel(folder, "toy", version, {"toy.py": source})
    # A pandas that no pyarrow takes, and the pyarrows that uv may choose from then.
    _write_wheel(folder, "pandas", "0.1", {"pandas.py": "__version__ = '0.1'"})
    for version in (17, 18, 19):
        _write_wheel(folder, "pyarrow", version, {"pyarrow/__init__.py": f"__version__ = '{version}'"})
    modules = Path(cloudpickle.__file__).parent.glob("*.py")
    files = {f"cloudpickle/{path.name}": path.read_text() for path in modules}
    _write_wheel(folder, "cloudpickle", cloudpickle.__version__, files)
    return {
        "UV_OFFLINE": "1",
        "UV_NO_CONFIG": "1",
        "UV_FIND_LINKS": str(folder),
        "XDG_CACHE_HOME": str(folder),
    }


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    with mock.patch.dict(os.environ, build_wheels(tmp_path_factory.mktemp("wheels"))):
        yield
