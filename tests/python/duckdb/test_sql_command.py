import json
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from support.samples import files_of, orders

PROGRAM = Path(sys.executable).with_name("bergy")


@pytest.fixture
def run(tmp_path, catalog):
    catalog.write("db.orders", orders())

    def run(*arguments, status=0, program=PROGRAM, **options):
        done = subprocess.run(
            [program, *arguments], cwd=tmp_path, capture_output=True, text=True, check=False, **options
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


@pytest.mark.parametrize("options", [[], ["--json"], ["--format", "table"], ["--format=JSONL"]], ids=str)
def test_rows_look_as_a_scans_do(run, options):
    assert run(*options, "sql", "from db.orders") == run("scan", "db.orders", *options)


def test_files_and_other_warehouses(run, tmp_path):
    (tmp_path / "warehouse" / "catalog.db").rename(tmp_path / "catalog.db")

    run("-w", ".", "sql", "select id from db.orders where id < 2", "-o", "out.parquet")
    run("sql", "-o", "out.jsonl", "--warehouse", ".", "--", "-- a comment\nselect count(*) n from db.orders")

    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == {"id": [0, 1]}
    assert json.loads((tmp_path / "out.jsonl").read_text()) == {"n": 6}


def test_pruned_files_are_never_opened(run, catalog):
    (lost,) = files_of(catalog.load_table("db.orders"), "*.parquet")
    catalog.write("db.orders", orders(start=10))
    lost.unlink()

    assert run("sql", "select min(id) as id from db.orders where id > 8") == "id\n10\n"
    assert lost.name in run("sql", "select sum(id) from db.orders", status=1)


def test_results_that_no_table_could_hold(run):
    columns = "sum(id) a, 2 a, interval 1 day b, null c, 18446744073709551615::ubigint d, 'x'::enum('x') e"

    assert (
        run("sql", f"select {columns} from db.orders")
        == "a,a_1,b,c,d,e\n15,2,1 day,,18446744073709551615,x\n"
    )
    assert "PROJECTION" in run("sql", "explain select id + 1 from db.orders").upper()


def test_failures(run):
    assert run("sql", "from db.missing", status=1) == "bergy: Table does not exist: db.missing\n"
    assert "syntax error" in run("sql", "select from from", status=1)
    assert "usage: bergy sql QUERY" in run("sql", status=2)
    assert "no format" in run("sql", "select 1", "--format", "xml", status=2)


def test_other_programs_are_found_beside_the_command_or_on_the_path(run, tmp_path):
    for folder in ("alone", "more"):
        (tmp_path / folder).mkdir()
        script = tmp_path / folder / f"bergy-{folder}"
        script.write_text('#!/bin/sh\necho "$@" >&2\nexit 7\n')
        script.chmod(0o755)
    alone = {"program": shutil.copy(PROGRAM, tmp_path / "alone"), "env": {"PATH": str(tmp_path / "more")}}

    assert run("--json", "alone", "--own", "x", status=7, **alone) == "--json --own x\n"
    assert run("more", status=7, **alone) == "\n"
    assert "unknown command 'less'" in run("less", status=2, **alone)
    assert "comes with the Python package" in run("sql", "select 1", status=1, **alone)
    assert "  sql " in run("--help", **alone)
