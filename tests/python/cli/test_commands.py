import datetime as dt
import signal
import subprocess
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.every_type import ROWS, SCHEMA

ORDERS = "id,region,ts\n1,eu,2026-07-01 10:00:00\n2,us,2026-07-01 11:00:00\n3,eu,2026-07-02 09:00:00\n"


@pytest.fixture
def first_load(command):
    return command.json(
        "load", "shop.orders", command.file(ORDERS), "--partition-by", "day(ts), bucket(1, id)"
    )


def test_load_creates_the_table_and_reports_its_commit(command, first_load):
    assert (first_load["rows_inserted"], first_load["files_added"]) == (3, 2)
    described = command.json("describe", "shop.orders")
    assert described["partition_by"] == ["day(ts)", "bucket(1, id)"]
    assert [(c["name"], c["type"]) for c in described["columns"]] == [
        ("id", "long"),
        ("region", "string"),
        ("ts", "timestamp"),
    ]
    assert described["current_snapshot"]["snapshot_id"] == first_load["snapshot_id"]
    assert "3 rows in 2 files" in command.run("describe", "shop.orders")


def test_several_files_and_standard_input_are_one_commit(command):
    pq.write_table(pa.table({"id": [7], "region": ["jp"]}), command.folder / "more.parquet")
    command.run("load", "a.b", "more.parquet", command.file("region,id\nfr,8\n"), "-", stdin=b"id\n9\n")
    assert command.run("scan", "a.b") == "id,region\n7,jp\n8,fr\n9,\n"
    assert len(command.json("log", "a.b")) == 1


@pytest.mark.usefixtures("first_load")
def test_scan_filters_selects_and_limits(command):
    scan = ["scan", "shop.orders", "--where", "region = 'eu'", "--where=id > 1", "--select", "ts, id"]
    assert command.run(*scan) == "ts,id\n2026-07-02T09:00:00,3\n"
    assert command.run(*scan, "--format", "jsonl") == '{"ts":"2026-07-02T09:00:00","id":3}\n'
    assert len(command.json("scan", "shop.orders", "-n", 2)) == 2
    assert command.json("scan", "shop.orders", "--where", "false") == []


def test_count_travels_by_snapshot_time_and_ref(command, first_load):
    command.run("load", "shop.orders", "in.csv")
    command.run("load", "shop.orders", "in.csv", "--branch", "audit")
    audit, main, first = command.json("log", "shop.orders")
    assert (audit["refs"], main["refs"], main["parent_snapshot_id"]) == (
        ["audit"],
        ["main"],
        first_load["snapshot_id"],
    )

    when = dt.datetime.fromtimestamp(first["timestamp_ms"] / 1000, dt.timezone.utc).isoformat()
    for options, count in [
        ([], 6),
        (["--ref", "audit"], 9),
        (["--snapshot", first["snapshot_id"]], 3),
        (["--as-of", when], 3),
        (["--as-of", audit["timestamp_ms"]], 6),
    ]:
        assert command.run("count", "shop.orders", *options) == f"{count}\n"
    assert "+3 rows  (audit)" in command.run("log", "shop.orders", "-n1")


def test_plan_says_why_little_was_skipped(command, make_table):
    table = make_table(pa.table({"x": [1, 9]}))
    table.append(pa.table({"x": [2, 8]}))

    assert command.json("plan", "db.t0", "--where", "x = 5")["cause"] == "unsorted files"
    assert "bergy compact --strategy sort --sort-by 'x'" in command.run("plan", "db.t0", "--where", "x = 5")


@pytest.mark.usefixtures("first_load")
def test_plan_shows_what_was_skipped(command):
    plan = command.json("plan", "shop.orders", "--where", "ts >= '2026-07-02'", "--files")
    assert (plan["files_total"], plan["files_skipped_by_partition"], plan["files_planned"]) == (2, 1, 1)
    assert "ts_day=2026-07-02" in plan["files"][0]["file_path"]
    assert "50.0% of the files" in command.run("plan", "shop.orders", "--where", "id = 2")


@pytest.mark.usefixtures("first_load")
def test_ls_reaches_every_depth(command, catalog):
    command.run("load", "shop.eu.returns", "in.csv")
    assert command.run("ls") == "db (empty namespace)\nshop.orders\nshop.eu.returns\n"
    assert command.json("ls", "shop") == {
        "namespaces": ["shop.eu"],
        "tables": ["shop.orders", "shop.eu.returns"],
    }
    assert catalog.load_table("shop.eu.returns").scan().count() == 3


@pytest.mark.usefixtures("first_load")
def test_a_table_is_found_by_option_variable_folder_or_file(command, monkeypatch):
    monkeypatch.setenv("PYICEBERG_CATALOG__MY_LAKE__URI", f"sqlite:///{command.folder}/warehouse/catalog.db")
    assert command.run("--catalog", "my_lake", "ls") == ""  # the file holds no catalog of that name
    assert command.run("--warehouse", command.folder / "warehouse", "count", "shop.orders") == "3\n"
    assert command.run("count", "warehouse/shop/orders") == "3\n"
    assert command.run("count", command.json("describe", "shop.orders")["metadata_location"]) == "3\n"


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_every_type_goes_out_and_comes_back(command, catalog, ending):
    rows = pa.Table.from_pylist(ROWS, SCHEMA.as_arrow())
    if ending == "csv":
        rows = rows.select([field.name for field in rows.schema if not pa.types.is_nested(field.type)])
    catalog.write("db.source", rows)
    catalog.create_table("db.copy", rows.schema)
    command.run("scan", "db.source", "-o", f"out.{ending}")
    command.run("load", "db.copy", f"out.{ending}")
    assert command.json("scan", "db.copy") == command.json("scan", "db.source")
    assert command.run("count", "db.copy") == f"{len(rows)}\n"


def test_nested_values_are_json(command, catalog):
    kind = pa.struct({"tags": pa.list_(pa.string()), "scores": pa.map_(pa.int32(), pa.float64())})
    catalog.write(
        "db.t", pa.table({"s": pa.array([{"tags": ["a", None], "scores": [(1, 0.5)]}, None], kind)})
    )
    assert command.json("scan", "db.t") == [{"s": {"tags": ["a", None], "scores": {"1": 0.5}}}, {"s": None}]


@pytest.mark.usefixtures("first_load")
@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["scan", "shop.nope"], 1, "does not exist: shop.nope"),
        (["scan", "shop.orders", "--where", "nope = 1"], 1, "name nope"),
        (["scan", "shop.orders", "--snapshot", "5"], 1, "Snapshot not found: 5"),
        (["scan", "shop.orders", "-o", "/dev/full"], 1, "No space left"),
        (["load", "shop.orders", "missing.csv"], 1, "missing.csv"),
        (["load", "orders", "in.csv"], 1, "needs a namespace"),
        (["load", "shop.new", "in.csv", "--partition-by", "week(ts)"], 1, "'week(ts)' is none of"),
        (["ls", "nope", "--json"], 1, "does not exist: nope"),
        (["frobnicate"], 2, "unknown command"),
        (["scan"], 2, "usage: bergy scan TABLE"),
        (["scan", "shop.orders", "--limit"], 2, "needs a value"),
        (["scan", "shop.orders", "--limit", "few"], 2, "whole number"),
        (["scan", "shop.orders", "--format", "parquet"], 2, "-o"),
        (["count", "shop.orders", "--branch", "x"], 2, "count does not take --branch"),
        (["count", "shop.orders", "--ref", "main", "--snapshot", "1"], 2, "only one"),
    ],
)
def test_a_failure_has_its_status_and_names_its_cause(command, arguments, status, words):
    assert words in command.fails(*arguments, status=status)
    assert command.run("ls") == "shop.orders\n"


def test_help_needs_no_warehouse(command):
    assert "--partition-by" in command.run("load", "--help")
    assert "describe" in command.run("help")
    assert command.run("ls") == ""
    assert list(command.folder.iterdir()) == []


def test_ctrl_c_commits_nothing_and_leaves_no_file(command):
    rows = 100_000
    pq.write_table(
        pa.table({"n": [f"{i * 2654435761:x}" for i in range(rows)]}), command.folder / "a.parquet"
    )
    options = ["--property", "write.target-file-size-bytes=1000000"]
    with subprocess.Popen(
        [command.program, "load", "a.b", *["a.parquet"] * 20_000, *options], cwd=command.folder
    ) as load:
        while load.poll() is None and not any(command.folder.glob("warehouse/**/*.parquet")):
            time.sleep(0.01)
        load.send_signal(signal.SIGINT)
    assert load.returncode == 1
    assert not any(command.folder.glob("warehouse/**/*.parquet"))
    assert command.run("ls") == ""


def test_changes_between_two_snapshots(command, first_load):
    first = first_load["snapshot_id"]
    second = command.json("load", "shop.orders", command.file("id\n9\n"))["snapshot_id"]

    assert command.json("changes", "shop.orders", "--from", first, "--select", "id") == [
        {"id": 9, "_change_type": "INSERT", "_change_ordinal": 0, "_commit_snapshot_id": second}
    ]
    assert len(command.json("changes", "shop.orders", "--to", first, "--where", "region = 'eu'")) == 2
    assert command.run("changes", "shop.orders", "--from", first, "--appends-only") == "id,region,ts\n9,,\n"
    assert "ancestor" in command.fails("changes", "shop.orders", "--from", second, "--to", first)
    assert "only one of" in command.fails("changes", "shop.orders", "--to", first, "--ref", "main", status=2)


def test_inspect_prints_metadata_tables(command, first_load):
    [snapshot] = command.json("inspect", "shop.orders", "snapshots")
    [partition] = command.json("inspect", "shop.orders", "partitions", "--where", "ts >= '2026-07-02'")

    assert (snapshot["snapshot_id"], snapshot["summary"]["added-records"]) == (first_load["snapshot_id"], "3")
    assert (partition["partition"]["ts_day"], partition["record_count"]) == ("2026-07-02", 1)
    assert "all_delete_files" in command.fails("inspect", "shop.orders", "nothing")


@pytest.mark.parametrize("form", ["table", "csv", "jsonl", "parquet"])
@pytest.mark.parametrize("layout", [[], ["--partition-by", "day(ts)"]], ids=["flat", "partitioned"])
def test_each_metadata_table_goes_to_each_format(command, layout, form):
    command.run("load", "shop.orders", command.file(ORDERS), *layout)
    kinds = command.fails("inspect", "shop.orders", "?").partition("there are: ")[2].strip().split(", ")
    assert len(kinds) == 15

    for kind in kinds:
        command.run("inspect", "shop.orders", kind, "--format", form, "-o", kind)
        assert (command.folder / kind).stat().st_size > 0 or "delete" in kind
