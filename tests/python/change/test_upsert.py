import math

import pyarrow as pa
import pytest

from bergy.schema import Schema
from bergy.table import UpsertResult
from bergy.types import NestedField, StructType
from support.rows import by_id, ids
from support.samples import files_of, local_path, orders, output_of, start_python


def test_it_counts_and_writes_only_what_changes(make_table, any_mode):
    table = make_table(pa.table({"id": [1, 2, 3], "word": ["a", "b", "c"]}), properties=any_mode)

    result = table.upsert(pa.table({"id": [2, 3, 4], "word": ["b", "C", "d"]}), ["id"])

    assert result == UpsertResult(rows_updated=1, rows_inserted=1)
    assert [row["word"] for row in by_id(table.scan().to_arrow())] == ["a", "b", "C", "d"]
    assert len(table.snapshots()) == 2
    if any_mode["write.merge.mode"] == "merge-on-read":
        assert table.current_snapshot().summary["added-records"] == "2"


@pytest.mark.parametrize("equality_deletes", [False, True])
def test_no_rows_make_no_commit(make_table, equality_deletes):
    table = make_table(orders(), ["region"])
    files = files_of(table)

    assert table.upsert(orders(count=0), ["id"], equality_deletes=equality_deletes) == UpsertResult(0, 0)
    assert files_of(table) == files


def test_values_compare_as_values(make_table, any_mode):
    def rows(number, real, items, pairs):
        columns = {"id": [1], "number": pa.array([number], pa.int64()), "real": [real], "items": [items]}
        return pa.table(columns | {"pairs": pa.array([pairs], pa.map_(pa.string(), pa.int64()))})

    table = make_table(rows(None, math.nan, [1, None], [("a", 1), ("b", 2)]), properties=any_mode)
    files = files_of(table)

    assert table.upsert(rows(None, -math.nan, [1, None], [("b", 2), ("a", 1)]), ["id"]) == UpsertResult(0, 0)
    assert files_of(table) == files
    for changed in [
        rows(7, math.nan, [1, None], [("a", 1), ("b", 2)]),
        rows(7, 0.0, [1, None], [("a", 1), ("b", 2)]),
        rows(7, 0.0, [None, 1], [("a", 1), ("b", 2)]),
        rows(7, 0.0, [None, 1], [("a", 2), ("b", 1)]),
    ]:
        assert table.upsert(changed, ["id"]) == UpsertResult(1, 0)
        assert by_id(table.scan().to_arrow()) == by_id(changed)


@pytest.mark.parametrize(
    "keys",
    [
        {"a": [0, None, 2]},
        {"a": ["", None, "b"]},
        {"a": [0.0, math.nan, None]},
        {"a": [False, None, True]},
        {"a": [None, None, 1], "b": [None, "", None]},
    ],
    ids=str,
)
def test_a_null_key_matches_a_null_key_and_nothing_else(make_table, keys):
    table = make_table(pa.table(keys | {"id": [0, 1, 2]}))

    for row in range(3):
        assert table.upsert(pa.table(keys | {"id": [10, 11, 12]})[row : row + 1], list(keys)) == UpsertResult(
            1, 0
        )
        assert ids(table.scan()) == [*range(row + 1, 3), *range(10, 11 + row)]


def test_a_key_is_found_in_another_partition_and_under_an_older_spec(make_table, any_mode):
    table = make_table(orders(), ["region"], any_mode)
    table.update_spec().add_field("ts", "day").commit()
    moved = orders().set_column(1, "region", pa.array(["asia"] * 6))

    assert table.upsert(moved[:4], ["id"]) == UpsertResult(4, 0)
    assert by_id(table.scan().to_arrow()) == by_id(pa.concat_tables([moved[:4], orders()[4:]]))


@pytest.mark.parametrize(
    ("option", "result", "words"),
    [
        ("when_matched_update_all", UpsertResult(0, 1), "abC"),
        ("when_not_matched_insert_all", UpsertResult(1, 0), "aB"),
    ],
)
def test_it_can_only_insert_or_only_update(make_table, option, result, words):
    table = make_table(pa.table({"id": [1, 2], "word": ["a", "b"]}))

    assert table.upsert(pa.table({"id": [2, 3], "word": ["B", "C"]}), ["id"], **{option: False}) == result
    assert [row["word"] for row in by_id(table.scan().to_arrow())] == list(words)


@pytest.mark.parametrize("equality_deletes", [False, True])
def test_the_identifier_fields_are_the_usual_key(catalog, equality_deletes):
    key = StructType(NestedField(3, "other", "string"), NestedField(4, "id", "long", required=True))
    schema = Schema(
        NestedField(1, "word", "string"), NestedField(2, "key", key, required=True), identifier_field_ids=[4]
    )
    table = catalog.create_table("db.t", schema)
    rows = [{"word": word, "key": {"other": word, "id": number % 2}} for number, word in enumerate("abc")]
    table.append(pa.Table.from_pylist(rows[:2]))

    table.upsert(pa.Table.from_pylist(rows[2:]), equality_deletes=equality_deletes)

    assert table.scan().to_arrow().sort_by("word").to_pylist() == rows[1:]


@pytest.mark.parametrize(
    ("data", "arguments", "words"),
    [
        (
            pa.concat_tables([orders(), orders(4, 1)]),
            {"join_cols": ["id", "region"]},
            "Duplicate.*id = 4, region = 'us'",
        ),
        (
            pa.concat_tables([orders(), orders(4, 1)]),
            {"join_cols": ["id"], "equality_deletes": True},
            "id = 4",
        ),
        (pa.table({"id": pa.array([1, None, None], pa.int64())}), {"join_cols": ["id"]}, "id = null"),
        (orders(count=1), {"join_cols": ["region"]}, "Target table has duplicate rows.*region = 'eu'"),
        (orders(), {}, "Join columns could not be found"),
        (orders(), {"join_cols": ["ID"]}, "ID"),
        (orders().drop_columns("id"), {"join_cols": ["id"]}, "lacks the key column 'id'"),
        (orders().append_column("extra", pa.array(range(6))), {"join_cols": ["id"]}, "extra"),
        (
            orders(),
            {"join_cols": ["id"], "when_matched_update_all": False, "when_not_matched_insert_all": False},
            "no upsert options",
        ),
        (
            orders(),
            {"join_cols": ["id"], "when_matched_update_all": False, "equality_deletes": True},
            "cannot tell",
        ),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_nothing(make_table, data, arguments, words):
    table = make_table(orders())
    files = files_of(table)

    with pytest.raises(ValueError, match=words):
        table.upsert(data, **arguments)
    assert files_of(table) == files


def test_files_that_cannot_have_a_key_are_not_opened(make_table):
    table = make_table(orders(0))
    table.append(orders(10))
    table.append(orders(20))
    (middle,) = table.scan("id = 10").plan_files()
    local_path(middle.file.file_path).unlink()

    changed = pa.table({"id": [1, 21, 30], "region": ["x", "y", "z"]})
    assert table.upsert(changed, ["id"]) == UpsertResult(2, 1)


@pytest.mark.parametrize("has_bloom_filter", [True, False])
def test_a_bloom_filter_spares_the_reading_of_keys(make_table, has_bloom_filter):
    properties = {"write.parquet.bloom-filter-enabled.column.id": has_bloom_filter}
    table = make_table(pa.table({"id": range(0, 100_000, 2)}), properties=properties)
    (path,) = files_of(table, "*.parquet")
    with path.open("r+b") as file:
        file.seek(len("PAR1"))
        file.write(b"\xff" * 100)
    within_bounds = pa.table({"id": [1, 50_001]})

    if has_bloom_filter:
        assert table.upsert(within_bounds, ["id"]) == UpsertResult(0, 2)
    else:
        with pytest.raises(OSError, match="damaged"):
            table.upsert(within_bounds, ["id"])


def test_equality_deletes_read_nothing_and_reach_every_partition(make_table):
    table = make_table(orders(), ["region"])
    data = {path: path.read_bytes() for path in files_of(table, "*.parquet")}
    for path in data:
        path.unlink()
    moved = orders(3).set_column(1, "region", pa.array(["asia"] * 6))

    assert table.upsert(moved, ["id"], equality_deletes=True) == UpsertResult(0, 6)

    for path, content in data.items():
        path.write_bytes(content)
    assert by_id(table.scan().to_arrow()) == by_id(pa.concat_tables([orders(0, 3), moved]))
    assert [field.name for field in table.spec().fields] == ["region"]


BEYOND_THE_BUDGET = """
import sys
import numpy, pyarrow as pa, pytest
import bergy

def rows(numbers, salt):
    return pa.table({"a": numbers // 7, "b": pa.array(numbers % 7).cast("string"), "value": numbers * salt})

catalog = bergy.connect(sys.argv[1])
properties = {"format-version": 3, "write.merge.mode": sys.argv[2]}
catalog.write("db.t", rows(numpy.arange(200_000), 1), table_properties=properties)
table = catalog.load_table("db.t")
old_ids = table.scan(selected_fields=("a", "b", "_row_id")).to_arrow()

numbers = numpy.random.default_rng(0).permutation(numpy.arange(100_000, 300_000))
given = rows(numbers, 1 + numbers % 2)
with pytest.raises(ValueError, match=f"Duplicate.*a = {numbers[0] // 7}, b = '{numbers[0] % 7}'"):
    table.upsert(pa.concat_tables([given, given[:1]]), ["a", "b"])
result = table.upsert(given, ["a", "b"])

order = [("a", "ascending"), ("b", "ascending")]
found = table.scan(selected_fields=("*", "_row_id")).to_arrow().sort_by(order)
expected = pa.concat_tables([rows(numpy.arange(100_000), 1), given]).sort_by(order)
assert found.select(["a", "b", "value"]).equals(expected)
assert found["_row_id"][:200_000].equals(old_ids.sort_by(order)["_row_id"])
assert len(found["_row_id"].unique()) == 300_000
print(result.rows_updated, result.rows_inserted)
"""


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_keys_and_rows_beyond_the_budget(warehouse, mode):
    process = start_python(BEYOND_THE_BUDGET, warehouse, mode, BERGY_MEMORY_LIMIT="8MB")
    assert output_of(process) == "50000 100000"
