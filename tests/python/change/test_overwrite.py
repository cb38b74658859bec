"""Overwrites, and the modes of `catalog.write`."""

import datetime as dt

import pandas as pd
import pyarrow as pa
import pytest

from bergy.table.snapshots import Operation
from support.rows import by_id, ids
from support.samples import files_of, local_path, orders


def test_overwriting_all_is_one_snapshot_that_reads_no_data(make_table, merge_on_read):
    table = make_table(orders(), ["region"], merge_on_read)
    table.delete("id = 0")
    for task in table.scan().plan_files():
        local_path(task.file.file_path).unlink()

    result = table.catalog.write(table.name(), orders(10, 2), "overwrite")

    assert (result.rows_deleted, result.rows_inserted) == (5, 2)
    assert ids(table.refresh().scan()) == [10, 11]
    assert len(table.snapshots()) == 3
    assert table.current_snapshot().summary.operation == Operation.OVERWRITE
    assert table.current_snapshot().summary["total-delete-files"] == "0"


def test_a_table_is_overwritten_from_a_scan_of_itself(make_table, any_mode):
    table = make_table(orders(), properties=any_mode)

    table.overwrite(table.scan("id = 1 OR id = 4"), overwrite_filter="id < 3")

    assert ids(table.scan()) == [1, 3, 4, 4, 5]


def test_partitions_are_replaced_in_files_of_older_specs_too(make_table, any_mode):
    table = make_table(orders(count=62), properties=any_mode)
    table.update_spec().add_field("ts", "month").add_identity("region").commit()
    table.append(orders(count=62).set_column(0, "id", pa.array(range(100, 162))))

    table.dynamic_partition_overwrite(pa.concat_tables([orders(2, 1), orders(33, 1)]))

    replaced = {*range(2, 31, 3), *range(33, 59, 3)}
    kept = [n for n in range(62) if n not in replaced]
    assert ids(table.scan()) == sorted([2, 33, *kept, *(n + 100 for n in kept)])
    assert table.current_snapshot().summary["replace-partitions"] == "true"


def test_no_rows_replace_no_partition(make_table):
    table = make_table(orders(), ["region"])
    table.dynamic_partition_overwrite(orders(count=0))
    assert len(table.snapshots()) == 1


def test_an_unpartitioned_table_has_no_partitions_to_replace(make_table):
    with pytest.raises(ValueError, match="unpartitioned"):
        make_table(orders()).dynamic_partition_overwrite(orders())


@pytest.mark.parametrize(
    "arguments", [{"mode": "overwrite"}, {"mode": "upsert", "join_cols": ["id"]}], ids=str
)
def test_every_mode_creates_a_missing_table(catalog, arguments):
    assert catalog.write("new.t", orders(), **arguments).rows_inserted == 6
    assert catalog.write("new.t", orders(3), **arguments).rows_inserted == (6 if len(arguments) == 1 else 3)


def test_an_upsert_that_changes_nothing_has_no_snapshot(catalog):
    catalog.write("db.t", orders())
    assert catalog.write("db.t", orders(), "upsert", join_cols="id").snapshot_id is None


def test_a_filter_limits_an_overwrite(catalog):
    catalog.write("db.t", orders())
    assert catalog.write("db.t", orders(10, 1), "overwrite", where="region = 'eu'").rows_deleted == 2
    assert ids(catalog.load_table("db.t").scan()) == [1, 2, 4, 5, 10]


def test_schema_properties_and_rows_change_in_one_commit(catalog):
    catalog.write("db.t", pa.table({"id": pa.array([1], pa.int32()), "old": ["a"]}))
    versions = len(files_of(catalog.load_table("db.t"), "*.json"))

    catalog.write(
        "db.t", pa.table({"id": [2**40], "new": [0.5]}), schema_mode="merge", table_properties={"a": "b"}
    )

    table = catalog.load_table("db.t")
    assert by_id(table.scan().to_arrow()) == by_id(
        [{"id": 1, "old": "a", "new": None}, {"id": 2**40, "old": None, "new": 0.5}]
    )
    assert table.properties["a"] == "b"
    assert len(files_of(table, "*.json")) == versions + 1


def test_overwriting_the_schema_drops_the_columns_that_the_data_lacks(catalog):
    catalog.write("db.t", orders())
    rows = pa.table({"id": [1], "new": ["a"]})

    catalog.write("db.t", rows, "overwrite", schema_mode="overwrite")

    assert catalog.load_table("db.t").scan().to_arrow().to_pylist() == rows.to_pylist()


NEW_COLUMN = pa.table({"id": [1], "new": ["a"]})


@pytest.mark.parametrize(
    ("data", "arguments", "words"),
    [
        (NEW_COLUMN, {}, "'new'"),
        (NEW_COLUMN, {"mode": "upsert", "join_cols": ["id"]}, "'new'"),
        (
            NEW_COLUMN,
            {"mode": "upsert", "join_cols": ["id"], "schema_mode": "merge"},
            "never changes the schema",
        ),
        (NEW_COLUMN, {"schema_mode": "overwrite"}, "needs the mode overwrite"),
        (NEW_COLUMN, {"mode": "overwrite", "schema_mode": "overwrite", "where": "id = 1"}, "no filter"),
        (NEW_COLUMN, {"schema_mode": "union"}, "unknown schema_mode"),
        (NEW_COLUMN, {"schema_mode": "merge", "snapshot_properties": {"total-records": 1}}, "total-records"),
        (pa.table({"id": ["a"]}), {"schema_mode": "merge"}, "id"),
        (pa.table({"id": ["a"]}), {"mode": "overwrite", "schema_mode": "overwrite"}, "id"),
        (orders(), {"where": "id = 1"}, "only the mode overwrite"),
        (orders(), {"join_cols": ["id"]}, "only the mode upsert"),
    ],
)
def test_a_refused_write_changes_neither_schema_nor_properties(make_table, catalog, data, arguments, words):
    table = make_table(orders())
    files = files_of(table)

    with pytest.raises(ValueError, match=words):
        catalog.write(table.name(), data, table_properties={"a": "b"}, **arguments)
    assert files_of(table) == files


def test_a_pandas_frame_loses_its_nameless_index_its_nanoseconds_and_its_zone(catalog):
    moment = pd.Timestamp("2026-07-01 12:00:00.123456789", tz="Europe/Paris")
    frame = pd.DataFrame({"at": [moment]}, index=["first"])

    catalog.write("db.t", frame, "upsert", join_cols=["at"])

    assert catalog.load_table("db.t").scan().to_arrow().to_pylist() == [
        {"at": dt.datetime(2026, 7, 1, 10, 0, 0, 123456, dt.timezone.utc)}
    ]
    assert catalog.write("db.t", frame, "upsert", join_cols=["at"]).snapshot_id is None
