"""What earlier releases stored opens whole, and takes further work."""

import subprocess
from decimal import Decimal
from pathlib import Path

import pytest

from compatibility import stored
from support.rows import ids

ARCHIVES = ["warehouse-0.1.0.tar.xz"]
LAST_ROWS = [
    (1, "asia", Decimal("0.5"), ["a"], None),
    (2, None, 1, [], None),
    (3, "eu", Decimal("1.5"), ["a"], None),
    (5, None, 99, ["a"], None),
    (6, "eu", 3, [], None),
    (7, "us", Decimal("3.5"), ["a"], None),
    (8, None, 4, [], None),
    (9, "asia", Decimal("4.5"), ["a"], None),
    (10, None, None, None, "new"),
]


@pytest.fixture(params=ARCHIVES)
def catalog(request, tmp_path, monkeypatch):
    subprocess.run(["tar", "xf", Path(__file__).with_name(request.param), "-C", tmp_path], check=True)
    monkeypatch.chdir(tmp_path)
    return stored.open_catalog()


def rows_of(table, *columns):
    rows = table.scan(selected_fields=columns).to_arrow().select(columns)
    return sorted(tuple(row.values()) for row in rows.to_pylist())


def test_the_catalog(catalog):
    assert catalog.list_namespaces() == [("ops",), ("shop",)]
    assert catalog.load_namespace_properties("shop")["owner"] == "sales"
    assert [name for _, name in catalog.list_tables("shop")] == ["copied", "feed", "v2", "v3"]
    assert catalog.load_view("shop.large").sql_for("spark").sql == stored.QUERY


@pytest.mark.parametrize(("version", "delete_format"), [(2, "PARQUET"), (3, "PUFFIN")])
def test_a_table_with_deletes_and_refs(catalog, version, delete_format):
    table = catalog.load_table(f"shop.v{version}")
    deletes = table.inspect.delete_files().to_pylist()
    assert {(file["content"], file["file_format"]) for file in deletes} == {
        (1, delete_format),
        (2, "PARQUET"),
    }
    assert rows_of(table, "id", "region", "amount", "labels", "note") == LAST_ROWS
    assert ids(table.scan(ref="first")) == list(range(9))
    assert ids(table.scan(ref="side")) == [*range(9), 20]
    assert ids(table.scan("region = 'eu' AND id > 3")) == [6]
    assert table.maintenance.verify(deep=True).problems == ()

    table.delete("id = 3")
    table.maintenance.rewrite_data_files(rewrite_all=True)
    assert rows_of(table, "id", "region", "amount", "labels", "note") == LAST_ROWS[:2] + LAST_ROWS[3:]


def test_defaults_variants_and_lineage(catalog):
    table = catalog.load_table("shop.v3")
    assert {rank for (rank,) in rows_of(table, "rank")} == {7}
    assert ids(table.scan("extra IS NOT NULL")) == [10]
    first = table.scan("id = 5", ("_row_id",), ref="first").to_arrow()
    assert table.scan("id = 5", ("_row_id",)).to_arrow() == first


def test_runs_resume_replay_and_go_on(catalog):
    pipe = stored.copier(catalog)
    assert [(run.id, run.outcome, run.params) for run in pipe.history()] == [
        ("succeeded", "succeeded", {"label": "first"}),
        ("failed", "failed", {"label": "second"}),
    ]
    pipe.run(resume="succeeded")
    pipe.run(resume="failed")
    pipe.run({"label": "third"})
    replay = pipe.replay("succeeded")

    copied = catalog.load_table("shop.copied")
    assert rows_of(copied, "id", "label") == [(1, "first"), (2, "first"), (3, "second"), (4, "third")]
    assert ids(copied.scan(ref=replay.branch)) == [1, 2]
