"""Changes through a handle that has not seen another writer's commit."""

import json
from datetime import date, datetime

import pyarrow as pa
import pytest

from bergy.exceptions import CommitFailedException
from bergy.types import LongType, TimestampType
from support.random_tables import mode_properties
from support.reachable import edited
from support.rows import ids
from support.samples import files_of, orders, output_of, start_python

SNAPSHOT_ISOLATION = {
    f"write.{command}.isolation-level": "snapshot" for command in ("delete", "update", "merge")
}
# Each concerns order 0, which is in the partition eu with order 3.
CHANGES = {
    "delete": lambda table: table.delete("id = 0"),
    "update": lambda table: table.update({"amount": 1}, "id = 0"),
    "upsert": lambda table: table.upsert(pa.table({"id": [0], "region": ["eu"]}), ["id"]),
    "overwrite": lambda table: table.overwrite(orders(30, 1), "id = 0"),
    "partitions": lambda table: table.dynamic_partition_overwrite(orders(30, 1)),
}


@pytest.fixture
def handles(make_table, catalog):
    def make(properties):
        ours = make_table(orders(), ["region"], properties)
        return ours, catalog.load_table(ours.name())

    return make


def assert_conflicts(ours, theirs, change):
    files = files_of(theirs)
    with pytest.raises(CommitFailedException, match=str(theirs.current_snapshot().snapshot_id)):
        change(ours)
    assert files_of(theirs) == files


@pytest.mark.parametrize("name", CHANGES)
def test_changes_to_other_partitions_are_no_conflict_and_data_files_are_reused(handles, any_mode, name):
    ours, theirs = handles(any_mode)
    with ours.transaction() as transaction:
        CHANGES[name](transaction)
        staged = files_of(ours, "*.parquet") | files_of(ours, "*.puffin")
        theirs.append(orders(10, 1))
        theirs.update({"amount": 9}, "id = 1")
        before_commit = files_of(ours, "*.parquet") | files_of(ours, "*.puffin")

    assert staged <= before_commit == files_of(ours, "*.parquet") | files_of(ours, "*.puffin")
    assert ids(ours.scan("id = 10 OR amount = 9")) == [1, 10]
    assert ours.scan("amount = 0.5").count() == 0


@pytest.mark.parametrize("name", CHANGES)
def test_new_rows_that_may_match_conflict_unless_isolation_is_by_snapshot(handles, any_mode, name):
    ours, theirs = handles(any_mode)
    theirs.append(orders(0, 1))
    assert_conflicts(ours, theirs, CHANGES[name])

    ours, theirs = handles(any_mode | SNAPSHOT_ISOLATION)
    theirs.append(orders(0, 1))
    CHANGES[name](ours)
    assert ids(ours.scan("amount = 0.5")) == [0]


@pytest.mark.parametrize("name", ["update", "upsert", "overwrite", "partitions"])
@pytest.mark.parametrize("other", ["delete", "update"])
def test_two_writers_of_one_row_conflict_at_any_level(handles, any_mode, name, other):
    ours, theirs = handles(any_mode | SNAPSHOT_ISOLATION)
    CHANGES[other](theirs)
    assert_conflicts(ours, theirs, CHANGES[name])


def test_a_rewrite_does_not_bring_back_a_row_that_an_equality_delete_took(handles):
    ours, theirs = handles(SNAPSHOT_ISOLATION)
    theirs.upsert(pa.table({"id": [3]}), ["id"], equality_deletes=True)
    assert_conflicts(ours, theirs, CHANGES["delete"])


def test_position_deletes_in_one_file_both_land_but_vectors_conflict(handles):
    ours, theirs = handles(mode_properties(2, "merge-on-read"))
    theirs.delete("id = 3")
    ours.delete("id = 0")
    assert ids(ours.scan()) == [1, 2, 4, 5]

    ours, theirs = handles(mode_properties(3, "merge-on-read"))
    theirs.delete("id = 3")
    assert_conflicts(ours, theirs, CHANGES["delete"])


def test_a_file_that_is_gone_fails_the_commit(handles, any_mode):
    ours, theirs = handles(any_mode | SNAPSHOT_ISOLATION)
    theirs.delete("region = 'eu'")
    assert_conflicts(ours, theirs, CHANGES["delete"])


def test_an_upsert_with_nothing_to_do_checks_that_this_still_holds(handles):
    ours, theirs = handles({})
    theirs.append(orders(10, 1))
    ours.upsert(orders(0, 1), ["id"])
    assert ours.metadata_location == theirs.metadata_location

    theirs.delete("id = 0")
    assert_conflicts(ours, theirs, lambda table: table.upsert(orders(0, 1), ["id"]))


def test_an_upgrade_stops_position_deletes_but_not_appends(handles):
    ours, theirs = handles(mode_properties(2, "merge-on-read"))
    theirs.transaction().upgrade_table_version(3).commit_transaction()

    with pytest.raises(CommitFailedException, match="version 3"):
        ours.delete("id = 0")
    ours.append(orders(6))
    assert sorted(ours.scan(selected_fields=["_row_id"]).to_arrow()[0].to_pylist()) == list(range(12))


@pytest.mark.parametrize("column", ["note", "at.x", "new"])
def test_nulls_do_not_land_in_a_column_that_became_required(make_table, catalog, column):
    full = pa.table({"id": [1], "note": ["a"], "at": [{"x": 1}]})
    theirs = make_table(full)
    with_nulls, with_values = (catalog.load_table(theirs.name()) for _ in range(2))
    with theirs.update_schema(allow_incompatible_changes=True) as update:
        if column == "new":
            update.add_column(column, LongType(), required=True)
        else:
            update.update_column(column, required=True)

    with pytest.raises(CommitFailedException, match="required meanwhile"):
        with_nulls.append(pa.table({"id": [2], "at": [{"x": None}]}))
    if column != "new":
        with_values.append(full)
        assert ids(with_values.scan()) == [1, 1]


def test_a_key_is_not_doubled_when_its_column_became_a_timestamp(make_table, catalog):
    ours = make_table(pa.table({"day": [date(2020, 1, 1)]}), properties={"format-version": "3"})
    theirs = catalog.load_table(ours.name())
    theirs.update_schema().update_column("day", TimestampType()).commit()
    theirs.append(pa.table({"day": [datetime(2021, 1, 1)]}))

    with pytest.raises(CommitFailedException, match="'day' a timestamp"):
        ours.upsert(pa.table({"day": [date(2021, 1, 1)]}), ["day"])


def test_a_retry_gives_out_row_ids_and_totals_anew(handles):
    ours, theirs = handles({"format-version": 3})
    with ours.transaction() as transaction:
        transaction.append(orders(10))
        transaction.update({"amount": 0}, "id = 10")
        theirs.append(orders(20))

    assert len(ours.scan(selected_fields=["_row_id"]).to_arrow()[0].drop_null().unique()) == 18
    assert [snapshot.sequence_number for snapshot in ours.snapshots()] == [1, 2, 3, 4]
    assert ours.current_snapshot().summary["total-records"] == "18"


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
@pytest.mark.parametrize("appends_first", [False, True])
def test_the_first_row_ids_after_an_upgrade_are_kept(handles, mode, appends_first):
    ours, theirs = handles(mode_properties(2, mode))
    ours.transaction().upgrade_table_version(3).commit_transaction()
    transaction = ours.transaction()
    if appends_first:
        transaction.append(orders(20, 1))
    transaction.update({"amount": 1}, "id = 0")
    theirs.refresh().append(orders(10, 1))

    with pytest.raises(CommitFailedException, match="first row ids"):
        transaction.commit_transaction()


def test_a_failed_change_leaves_the_transaction_as_it_was(make_table):
    table = make_table(orders())
    with table.transaction() as transaction:
        transaction.delete("id = 0")
        files = files_of(table)
        with pytest.raises(ValueError, match="operation"):
            transaction.delete("id = 1", snapshot_properties={"operation": "x"})
        assert files_of(table) == files
        transaction.delete("id = 2")
    assert ids(table.scan()) == [1, 3, 4, 5]


# Each writer appends and deletes keys of its own, and all upsert the same few, adding one to their counts.
WRITER = """
import json, random, sys, time
import pyarrow as pa
import bergy
from bergy.exceptions import CommitFailedException

table = bergy.connect(sys.argv[1]).load_table("db.t")
writer = int(sys.argv[2])
choose = random.Random(writer)
own, raised = set(), []

def append():
    key = 1000 * writer + 100 + step
    table.append(pa.table({"id": [key], "count": [0]}))
    own.add(key)

def delete():
    key = min(own)
    table.delete(f"id = {key}")
    own.remove(key)

def upsert():
    key = choose.randrange(6)
    before = table.scan(f"id = {key}").to_arrow()["count"].to_pylist()
    table.upsert(pa.table({"id": [key], "count": [sum(before) + 1]}), ["id"])
    raised.append(key)

for step, change in enumerate([append, upsert, append, delete, upsert] * 3):
    while True:
        try:
            table.refresh()
            change()
            break
        except CommitFailedException:
            time.sleep(choose.random() / 50)
print(json.dumps([sorted(own), raised]))
"""


def test_eight_processes_lose_no_change_and_double_no_key(catalog, warehouse, any_mode):
    properties = any_mode | {"commit.retry.min-wait-ms": 5}
    catalog.write("db.t", pa.table({"id": [0], "count": [0]}), table_properties=properties)

    processes = [start_python(WRITER, warehouse, writer) for writer in range(8)]
    owned, raised = zip(*(json.loads(output_of(process)) for process in processes), strict=True)

    raised = [key for keys in raised for key in keys]
    expected = [(key, raised.count(key)) for key in {0, *raised}] + [
        (key, 0) for keys in owned for key in keys
    ]
    found = catalog.load_table("db.t").scan().to_arrow()
    assert sorted(zip(*found.to_pydict().values(), strict=True)) == sorted(expected)


def test_a_head_that_hides_its_ancestors_conflicts(catalog):
    ours = catalog.create_table("db.t", orders().schema)
    theirs = catalog.load_table("db.t")
    theirs.append(orders(0, 1))
    theirs.append(orders(1, 1))

    def show_only_the_head(metadata):
        del (
            metadata["snapshots"][0],
            metadata["snapshot-log"][0],
            metadata["snapshots"][0]["parent-snapshot-id"],
        )

    edited(theirs, show_only_the_head)

    with pytest.raises(CommitFailedException, match="history"):
        ours.upsert(orders(0, 1), ["id"])
