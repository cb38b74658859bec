"""The command, with a REST catalog as its default."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.rows import ids


@pytest.fixture
def bergy(rest_server, tmp_path, monkeypatch):
    (tmp_path / ".pyiceberg.yaml").write_text(f"catalog:\n  default:\n    uri: {rest_server['uri']}\n")
    monkeypatch.setenv("PYICEBERG_HOME", str(tmp_path))

    def run(*arguments, status=0, rows=""):
        command = [Path(sys.executable).with_name("bergy"), *arguments]
        done = subprocess.run(command, cwd=tmp_path, input=rows, text=True, capture_output=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stdout

    return run


def test_a_table_from_its_creation_to_its_purge(bergy, direct, space):
    name = f"{space}.inner.t"
    bergy("create", name, "id long")
    bergy("load", name, "-", rows="id\n1\n2\n")
    bergy("delete", name, "--where", "id = 1")
    assert space in bergy("ls")
    assert name in bergy("ls", f"{space}.inner")
    assert "nothing to do" in bergy("maintain", space, "--yes")
    bergy("verify", name)

    bergy("rename", name, f"{space}.t")
    assert ids(direct.load_table(f"{space}.t")) == [2]
    bergy("drop", f"{space}.t", "--purge", "--yes")
    assert direct.list_tables(space) == []


@pytest.mark.parametrize(("rows", "status"), [("id\n1\n2\n", 0), ("id\n1\n1\n", 3)])
def test_a_checked_load_creates_its_table_only_if_it_passes(bergy, direct, space, rows, status):
    bergy("load", f"{space}.t", "-", "--check", "unique(id)", rows=rows, status=status)
    assert direct.table_exists(f"{space}.t") == (status == 0)
