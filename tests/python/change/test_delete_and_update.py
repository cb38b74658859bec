import datetime as dt
import json
import math
import struct
from datetime import date, datetime
from decimal import Decimal

import numpy
import pyarrow as pa
import pyarrow.compute as pc
import pyroaring
import pytest

from bergy.table.snapshots import Operation
from support.random_tables import mode_properties
from support.rows import by_id, ids
from support.samples import files_of, local_path, orders


def delete_files(table):
    return table.inspect.delete_files().to_pylist()


def test_rows_that_are_null_or_nan_do_not_match_and_stay(make_table, any_mode):
    table = make_table(pa.table({"id": range(4), "x": [1, 2, None, math.nan]}), properties=any_mode)

    table.delete("x = 2")
    assert ids(table.scan()) == [0, 2, 3]
    table.delete("x > 0")
    assert ids(table.scan()) == [2, 3]


def test_files_that_match_wholly_are_dropped_unread(make_table, any_mode):
    table = make_table(orders(), ["region"], any_mode)
    table.delete("id = 0")
    for task in table.scan("region = 'eu'").plan_files():
        local_path(task.file.file_path).unlink()

    table.delete("region = 'eu'")

    assert ids(table.scan()) == [1, 2, 4, 5]
    assert table.current_snapshot().summary.operation == Operation.DELETE
    assert delete_files(table) == []


def test_a_delete_that_matches_nothing_warns_and_commits_nothing(make_table, any_mode):
    table = make_table(orders(), properties=any_mode)
    files = files_of(table)

    with pytest.warns(UserWarning, match="did not match any records"):
        table.delete("amount = 1.25")
    assert table.update({"region": "x"}, "amount = 1.25").snapshot_id is None
    assert files_of(table) == files


def test_stored_partition_values_are_not_transformed_again(make_table, any_mode):
    table = make_table(orders(count=40), ["bucket(4, id)", "month(ts)", "truncate(100, amount)"], any_mode)

    table.delete("id IN (3, 17, 35)")

    assert [table.scan(f"id = {n}").count() for n in range(40)] == [n not in (3, 17, 35) for n in range(40)]


def test_each_command_follows_its_own_property(make_table):
    for command in ("delete", "update", "merge"):
        table = make_table(orders(), properties={f"write.{command}.mode": "merge-on-read"})
        added = {}
        table.delete("id = 0")
        added["delete"] = table.current_snapshot().summary["added-delete-files"]
        table.update({"region": "x"}, "id = 1")
        added["update"] = table.current_snapshot().summary["added-delete-files"]
        table.upsert(pa.table({"id": [2]}), ["id"])
        added["merge"] = table.current_snapshot().summary["added-delete-files"]

        assert [name for name, count in added.items() if count] == [command]


@pytest.mark.parametrize(("granularity", "count"), [("file", 2), ("partition", 1)])
def test_position_deletes_follow_the_granularity(make_table, granularity, count):
    table = make_table(
        orders(), [], mode_properties(2, "merge-on-read") | {"write.delete.granularity": granularity}
    )
    table.append(orders(6))

    table.delete("region = 'us'")

    assert len(delete_files(table)) == count
    assert ids(table.scan()) == [n for n in range(12) if n % 3 != 1]


def test_a_file_has_one_vector_which_absorbs_older_deletes_and_goes_with_it(make_table):
    table = make_table(orders(), properties=mode_properties(2, "merge-on-read"))
    table.delete("id = 0")
    table.transaction().upgrade_table_version(3).commit_transaction()

    for number in (1, 2):
        table.delete(f"id = {number}")
        assert [(file["file_format"], file["record_count"]) for file in delete_files(table)] == [
            ("PUFFIN", number + 1)
        ]
    table.delete("id != 1")
    assert table.inspect.files().num_rows == 0


def test_vectors_are_roaring_bitmaps_in_a_puffin_file(make_table):
    numbers = numpy.arange(400_000)
    stretch = numbers // 65_536
    sparse, dense, runs = numbers % 100 == 0, numbers % 3 > 0, numbers % 5000 < 3000
    doomed = numpy.select([stretch == 0, stretch == 1, stretch == 3], [sparse, dense, False], runs)
    table = make_table(
        pa.table({"id": numbers, "doomed": doomed}), properties=mode_properties(3, "merge-on-read")
    )

    table.delete("doomed = true")

    (path,) = files_of(table, "*.puffin")
    content = path.read_bytes()
    (size,) = struct.unpack("<i", content[-12:-8])
    (blob,) = json.loads(content[-12 - size : -12])["blobs"]
    bitmap = content[blob["offset"] + 8 : blob["offset"] + blob["length"] - 4]
    assert list(pyroaring.BitMap64.deserialize(bitmap)) == numbers[doomed].tolist()
    assert blob["properties"]["cardinality"] == str(doomed.sum())
    assert ids(table.scan()) == numbers[~doomed].tolist()


@pytest.mark.parametrize("version", [2, 3])
def test_a_large_file_with_deletes_is_rewritten_with_its_lineage(make_table, version):
    rows = pa.table({"id": range(300_000), "real": numpy.random.default_rng(0).random(300_000)})
    table = make_table(rows, properties={"format-version": version, "write.delete.mode": "merge-on-read"})
    table.delete("real < 0.1")
    before = table.scan(selected_fields=("*", "_row_id")).to_arrow()

    assert (
        table.update({"real": 2}, "real > 0.9").rows_updated == pc.sum(pc.greater(rows["real"], 0.9)).as_py()
    )

    expected = before.set_column(1, "real", pc.if_else(pc.greater(before["real"], 0.9), 2.0, before["real"]))
    assert table.scan(selected_fields=("*", "_row_id")).to_arrow().sort_by("id").equals(expected)
    assert delete_files(table) == []


def test_a_file_that_was_adopted_twice_loses_the_row_twice(make_table, merge_on_read):
    table = make_table(orders(), properties=merge_on_read)
    table.add_files([task.file.file_path for task in table.scan().plan_files()], check_duplicate_files=False)

    table.delete("id > 1")

    assert ids(table.scan()) == [0, 0, 1, 1]


def test_an_update_moves_rows_between_partitions(make_table, any_mode):
    table = make_table(orders(), ["region"], any_mode)

    result = table.update({"region": "asia", "ts": "2030-01-01T00:00:00", "amount": None}, where="id < 2")

    assert (result.rows_updated, result.snapshot_id) == (2, table.current_snapshot().snapshot_id)
    assert by_id(table.scan("region = 'asia'").to_arrow()) == [
        {"id": n, "region": "asia", "ts": dt.datetime(2030, 1, 1), "amount": None} for n in (0, 1)
    ]
    assert ids(table.scan()) == list(range(6))


def test_an_update_sets_nested_values(make_table):
    rows = [{"id": 0, "point": {"x": 1, "y": 2}, "tags": ["a"]}, {"id": 1, "point": None, "tags": None}]
    table = make_table(pa.Table.from_pylist(rows))

    table.update({"POINT.x": 7, "tags": ["b", None]}, case_sensitive=False)

    assert by_id(table.scan().to_arrow()) == [
        {"id": n, "point": {"x": 7, "y": y}, "tags": ["b", None]} for n, y in enumerate([2, None])
    ]


NESTED = pa.schema(
    {
        "point": pa.struct({"x": pa.int32(), "y": pa.float32()}),
        "days": pa.list_(pa.date32()),
        "reals": pa.list_(pa.float32()),
        "counts": pa.map_(pa.string(), pa.list_(pa.int32())),
    }
)


@pytest.mark.parametrize(
    ("column", "value", "stored"),
    [
        ("point", {"y": 0.1}, {"x": None, "y": pytest.approx(0.1)}),
        ("point", {}, {"x": None, "y": None}),
        ("reals", [1, 0.1], pytest.approx([1, 0.1])),
        ("reals", numpy.array([0.5, 2]), [0.5, 2]),
        ("days", (), []),
        ("days", [None, date(2026, 7, 1)], [None, date(2026, 7, 1)]),
        ("counts", {}, []),
        ("counts", {"a": [1], "b": None}, [("a", [1]), ("b", None)]),
        ("counts", [("a", [])], [("a", [])]),
    ],
)
def test_an_update_takes_lists_and_mappings(make_table, column, value, stored):
    table = make_table(pa.Table.from_pylist([{}], NESTED))
    table.update({column: value})
    assert table.scan().to_arrow()[column].to_pylist() == [stored]


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("point", {"x": 2.5}),
        ("point", {"x": 2**31}),
        ("point", {"misspelt": 1}),
        ("point", [1]),
        ("point.y", 2**24 + 1),
        ("reals", [1e300]),
        ("days", [datetime(2026, 7, 1, 12)]),
        ("counts", {"a": [2.5]}),
        ("counts", {None: [2]}),
    ],
)
def test_a_value_in_a_nested_column_is_never_cut_to_fit(make_table, column, value):
    with pytest.raises(ValueError, match=column):
        make_table(pa.Table.from_pylist([{}], NESTED)).update({column: value})


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({}, "no column"),
        ({"nothing": 1}, "nothing"),
        ({"id": 1.5}, "'id'.*does not fit"),
        ({"id": 2**63}, "'id'.*does not fit"),
        ({"id": math.nan}, "'id'.*does not fit"),
        ({"amount": Decimal("0.001")}, "'amount'.*does not fit"),
        ({"region": 5}, "'region'.*the number"),
        ({"_pos": 5}, "_pos"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(make_table, values, words):
    table = make_table(orders())
    with pytest.raises(ValueError, match=words):
        table.update(values, "id = 1")
    assert by_id(table.scan().to_arrow()) == by_id(orders())


def test_a_change_builds_on_its_branch_and_leaves_main_alone(make_table, any_mode):
    table = make_table(orders(), properties=any_mode)
    table.delete("id = 0", branch="side")
    table.append(orders(6, 1))

    table.update({"id": 9}, "id >= 5", branch="side", snapshot_properties={"job": "fix"})

    assert ids(table.scan(ref="side")) == [1, 2, 3, 4, 9]
    assert ids(table.scan()) == list(range(7))
    assert table.snapshot_by_name("side").summary["job"] == "fix"


def test_with_no_branch_a_snapshot_is_only_staged(make_table):
    table = make_table(orders())

    table.delete("id < 4", branch=None)

    assert ids(table.scan()) == list(range(6))
    assert ids(table.scan(snapshot_id=table.snapshots()[-1].snapshot_id)) == [4, 5]
