"""The rows that a range of snapshots inserted and deleted, and those that its appends added."""

import struct
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import pyarrow as pa
import pyiceberg.catalog.sql
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bergy
from bergy.table import StaticTable
from support.crafted_tables import CraftedTable
from support.delete_histories import SCHEMA, History
from support.rows import comparable, ids
from support.samples import orders, output_of, start_python

pytestmark = pytest.mark.filterwarnings("ignore:Delete operation did not match")
CHANGE_COLUMNS = ["_change_type", "_change_ordinal", "_commit_snapshot_id"]


def tally(rows, names):
    return Counter(repr(comparable([row[name] for name in names])) for row in rows)


def assert_exact_changes(changes, before, after, names):
    """One snapshot plus its changes is the next, and no row is both deleted and inserted."""
    rows = changes.to_arrow().to_pylist()
    deleted, inserted = (
        [row for row in rows if row["_change_type"] == kind] for kind in ("DELETE", "INSERT")
    )
    assert rows == deleted + inserted
    assert tally(deleted, names) == tally(before, names) - tally(after, names)
    assert tally(inserted, names) == tally(after, names) - tally(before, names)
    assert changes.count() == len(rows)


def their_table(catalog, name="db.t"):
    return pyiceberg.catalog.sql.SqlCatalog(catalog.name, **catalog.properties).load_table(name)


@settings(max_examples=15)
@given(st.integers(0, 2**32))
def test_changes_under_every_kind_of_delete_file(seed):
    names = [field.name for field in SCHEMA.fields]
    with tempfile.TemporaryDirectory() as folder:
        history = History(folder, seed)
        table = StaticTable.from_metadata(history.snapshots[-1][0])
        states = [[], *(rows for _, rows in history.snapshots)]
        for number in range(1, len(states)):
            changes = table.changes(number - 1 or None, number)
            assert_exact_changes(changes, states[number - 1], states[number], names)
            kept = [[row for row in rows if (row["small"] or 0) > 3] for rows in states]
            assert_exact_changes(changes.filter("small > 3"), kept[number - 1], kept[number], names)


@settings(max_examples=15)
@given(st.integers(0, 2**32))
def test_changes_of_rewritten_files_with_repeated_rows(seed):
    random = Random(seed)

    def some_rows():
        count = random.choice([1, 30, 300])
        pools = {"a": [1, 2, 3, None], "b": ["", "x", None], "c": [[], [0.0], [float("nan"), None], None]}
        kinds = {"a": pa.int64(), "b": pa.string(), "c": pa.list_(pa.float64())}
        return pa.table(
            {name: pa.array(random.choices(pool, k=count), kinds[name]) for name, pool in pools.items()}
        )

    with tempfile.TemporaryDirectory() as folder:
        catalog = bergy.connect(folder)
        catalog.write("db.t", some_rows(), partition_by=random.choice([[], ["b"]]))
        theirs = their_table(catalog)
        for _ in range(3):
            theirs.append(some_rows())
            theirs.delete(f"a = {random.randint(1, 3)} AND b = 'x'")
        table = catalog.load_table("db.t")

        before = []
        for snapshot in table.snapshots():
            after = table.scan(snapshot_id=snapshot.snapshot_id).to_arrow().to_pylist()
            assert_exact_changes(
                table.changes(snapshot.parent_snapshot_id, snapshot.snapshot_id), before, after, "abc"
            )
            before = after


@pytest.fixture
def table(catalog):
    """Orders 0 to 5 are appended, 1 is deleted by a rewrite, and 6 to 8 are appended."""
    catalog.write("db.t", orders())
    their_table(catalog).delete("id = 1")
    catalog.write("db.t", orders(6, 3))
    return catalog.load_table("db.t")


def snapshot_ids(table):
    return [snapshot.snapshot_id for snapshot in table.snapshots()]


def brief(changes):
    rows = changes.to_arrow().to_pylist()
    return [
        f"{row['_change_ordinal']}{'+' if row['_change_type'] == 'INSERT' else '-'}{row['id']}"
        for row in rows
    ]


def test_changes_come_by_snapshot_with_its_ordinal_and_id(table):
    first, second, third = snapshot_ids(table)
    changes = table.changes(from_snapshot_id=first)

    assert changes.to_arrow().column_names == [*orders().column_names, *CHANGE_COLUMNS]
    assert brief(changes) == ["0-1", "1+6", "1+7", "1+8"]
    assert changes.to_arrow()["_commit_snapshot_id"].to_pylist() == [second, third, third, third]
    assert brief(table.changes(to_snapshot_id=second)) == [*(f"0+{n}" for n in range(6)), "1-1"]
    assert brief(table.changes(third, third)) == []


def test_a_selection_a_filter_and_a_limit(table):
    changes = table.changes(snapshot_ids(table)[0])

    assert changes.select("_change_type", "region").to_arrow().column_names == ["region", *CHANGE_COLUMNS]
    assert changes.select("_change_type").to_arrow().num_rows == 4
    assert brief(changes.filter("region = 'us'")) == ["0-1", "1+7"]
    assert brief(changes.filter("_change_type = 'DELETE' OR id = 8")) == ["0-1", "1+8"]
    # Order 2 moved to position 1, which is no change.
    assert brief(changes.filter("_pos = 1")) == ["0-1", "1+7"]
    assert (brief(changes.update(limit=2)), changes.update(limit=2).count()) == (["0-1", "1+6"], 2)


def test_changes_follow_a_branch_and_have_the_current_schema(table, catalog):
    table.append(orders(20, 1), branch="side")
    their_table(catalog).update_schema().rename_column("region", "area").commit()
    third = snapshot_ids(table.refresh())[2]

    assert brief(table.changes(third)) == []
    assert brief(table.changes(third, ref="side")) == ["0+20"]
    assert "area" in table.changes(to_snapshot_id=third).to_arrow().column_names
    with pytest.raises(ValueError, match="not a parent ancestor"):
        table.changes(snapshot_ids(table)[3]).to_arrow()


def test_changes_after_expiry(table, catalog):
    first, second, _ = snapshot_ids(table)
    their_table(catalog).maintenance.expire_snapshots().by_id(first).commit()
    table.refresh()

    assert brief(table.changes()) == ["0+0", "0+2", "0+3", "0+4", "0+5", "1+6", "1+7", "1+8"]
    assert brief(table.changes(second)) == ["0+6", "0+7", "0+8"]
    with pytest.raises(ValueError, match="expired"):
        table.changes(first).to_arrow()


def test_an_empty_table_has_no_changes_and_a_clashing_name_is_refused(catalog, make_table):
    assert catalog.create_table("db.empty", orders().schema).changes().to_arrow().num_rows == 0
    with pytest.raises(ValueError, match="_change_type"):
        make_table(pa.table({"_change_type": ["x"]})).changes().to_arrow()


def test_new_keys_spare_the_files_beyond_their_bounds(tmp_path):
    def described(entry, keys):
        present = [key for key in keys if key is not None]
        bounds = {"lower_bounds": min(present), "upper_bounds": max(present)}
        metrics = {name: struct.pack("<i", key) for name, key in bounds.items()} | {
            "null_value_counts": keys.count(None)
        }
        return entry | {name: [{"key": 3, "value": value}] for name, value in metrics.items()}

    crafted = CraftedTable(tmp_path, SCHEMA.select("id", "small"))
    groups = [[1, 2], [3, 5], [5, 6], [8, None], [10, 11]]
    files = [
        described(crafted.data({"id": [2 * n, 2 * n + 1], "small": keys}), keys)
        for n, keys in enumerate(groups)
    ]
    crafted.commit(*files)
    for keys in ([5], [4, None]):
        metadata = crafted.commit(described(crafted.equality(["small"], {"small": keys}), keys))
    for spared in (files[0], files[-1]):
        Path(spared["file_path"]).unlink()

    assert sorted(brief(StaticTable.from_metadata(metadata).changes(1))) == ["0-3", "0-4", "1-7"]


CHANGES_IN_LITTLE_MEMORY = """
import sys
from bergy.table import StaticTable
table = StaticTable.from_metadata(sys.argv[1])
changes = table.changes(table.snapshots()[0].snapshot_id)
print(changes.to_arrow()["id"].to_pylist(), changes.metrics().bytes_read)
"""


def test_a_rewrite_larger_than_the_budget_is_compared_in_passes(catalog):
    catalog.write("db.t", pa.table({"id": range(100_000)}))
    their_table(catalog).delete("id IN (5, 70000, 99999)")
    location = catalog.load_table("db.t").metadata_location

    outputs = [
        output_of(start_python(CHANGES_IN_LITTLE_MEMORY, location, BERGY_MEMORY_LIMIT=limit))
        for limit in ("1GB", "2MB")
    ]
    (found, at_once), (found_in_passes, in_passes) = (output.rsplit(" ", 1) for output in outputs)
    assert found == found_in_passes == "[5, 70000, 99999]"
    assert int(in_passes) > 3 * int(at_once)


def test_incremental_appends_equal_pyicebergs(table, catalog):
    table.transaction().set_properties({"commit.manifest.min-count-to-merge": 1}).commit_transaction()
    table.append(orders(9, 2))
    theirs = their_table(catalog)
    known = snapshot_ids(table)

    for place, start in enumerate([None, *known[:-1]]):
        for end in known[place:]:
            for row_filter in ("true", "region = 'us'"):
                options = {
                    "from_snapshot_id_exclusive": start,
                    "to_snapshot_id_inclusive": end,
                    "row_filter": row_filter,
                }
                scan = table.incremental_append_scan(**options)
                wanted = ids(theirs.incremental_append_scan(**options))
                assert (ids(scan), scan.count()) == (wanted, len(wanted)), options

    scan = table.incremental_append_scan().from_snapshot_id_inclusive(known[2])
    assert (ids(scan), len(scan.plan_files())) == ([6, 7, 8, 9, 10], 2)
