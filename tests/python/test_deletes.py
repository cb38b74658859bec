"""Reading tables that have position deletes, deletion vectors and equality deletes; and metadata columns."""

import random
from decimal import Decimal
from pathlib import Path

import pytest
from pyiceberg.schema import Schema
from pyiceberg.types import (
    DecimalType,
    DoubleType,
    FloatType,
    IntegerType,
    ListType,
    LongType,
    NestedField,
    StringType,
)

from bergy.exceptions import CorruptFileError
from bergy.table import StaticTable
from support.crafted_tables import PATH_ID, CraftedTable
from support.delete_histories import History, value_of

ID = NestedField(1, "id", LongType(), required=True)
SCHEMA = Schema(ID, NestedField(2, "word", StringType()))
METADATA_COLUMNS = ("_file", "_pos", "_spec_id", "_partition", "_row_id", "_last_updated_sequence_number")


def scan(metadata, *arguments, **options):
    return StaticTable.from_metadata(metadata).scan(*arguments, **options)


def ids(metadata, row_filter="true", **options):
    return sorted(scan(metadata, row_filter, ("id",), **options).to_arrow()["id"].to_pylist())


def numbered(count, start=0):
    return {"id": range(start, start + count), "word": [f"w{i % 7}" for i in range(count)]}


@pytest.fixture
def table(tmp_path):
    return CraftedTable(tmp_path, SCHEMA, version=3)


def above(value, limit):
    return value is not None and value > limit


FILTERS = {
    "true": lambda _: True,
    "small > 0": lambda row: above(row["small"], 0),
    "id > 100 AND id <= 500": lambda row: 100 < row["id"] <= 500,
    "word IS NULL OR point.x > 20": lambda row: row["word"] is None or above(value_of(row, "point.x"), 20),
    "_pos >= 65 AND _pos != 70 AND small > -10": lambda row: (
        row["_pos"] >= 65 and row["_pos"] != 70 and above(row["small"], -10)
    ),
    "_pos IN (0, 3, 299) OR point IS NULL OR point.x > 25": lambda row: (
        row["_pos"] in (0, 3, 299) or row["point"] is None or above(row["point"]["x"], 25)
    ),
    "_row_id > 200 OR tags IS NULL": lambda row: above(row["_row_id"], 200) or row["tags"] is None,
    "_last_updated_sequence_number IS NULL OR _last_updated_sequence_number = 2": lambda row: (
        row["_last_updated_sequence_number"] in (None, 2)
    ),
    "_spec_id = 0 OR _partition.region = ''": lambda row: row["_spec_id"] == 0 or row["region"] == "",
}


@pytest.mark.parametrize("seed", range(12))
def test_mixed_deletes_leave_the_rows_that_the_spec_says(tmp_path, seed):
    for metadata, rows in History(tmp_path, seed).snapshots:
        for text, holds in FILTERS.items():
            wanted = list(filter(holds, rows))
            found = scan(metadata, text, ("*", *METADATA_COLUMNS)).to_arrow()
            found.validate(full=True)
            assert found.sort_by("id").to_pylist() == wanted, text
            assert scan(metadata, text).count() == len(wanted), text
            for limit in (1, 77):
                limited = scan(metadata, text, ("id",), limit=limit)
                assert limited.to_arrow()["id"].to_pylist() == found["id"][:limit].to_pylist(), text
                assert limited.count() == min(limit, len(wanted)), text


def test_equality_deletes_spare_their_own_commit_and_positions_do_not(table):
    old, new, third = (table.data(numbered(3)) for _ in range(3))
    table.commit(old)
    deletes = [
        table.equality(["id"], {"id": [0]}),
        table.positions([(new, 1)]),
        *table.vectors([(third, [2])]),
    ]
    assert ids(table.commit(new, third, *deletes)) == [0, 0, 1, 1, 2, 2]


def test_a_key_deleted_twice_takes_the_rows_before_the_later_delete(table):
    for columns in (["id"], ["id", "word"]):
        for _ in range(3):
            rows = numbered(2, 10 * len(columns))
            metadata = table.commit(table.data(rows), table.equality(columns, rows))
    assert ids(metadata) == [10, 11, 20, 21]


def test_position_deletes_spare_a_file_that_is_added_after_them(table):
    first, second = table.data(numbered(2)), table.data(numbered(2, 2))
    table.commit(first, table.positions([(first, 0), (second, 0)]))
    assert ids(table.commit(second, table.positions([(first, 1), (second, 1)]))) == [2]


def test_a_delete_stays_in_its_spec_and_partition_unless_it_is_global(table):
    spec = table.add_spec("word")
    places = [(0,), (spec, "a"), (spec, None), (table.add_spec("word"), "a")]
    files = [
        table.data([{"id": 10 * n + i, "word": place[-1] or None} for i in range(3)], place)
        for n, place in enumerate(places)
    ]
    table.commit(*files)
    metadata = table.commit(
        table.equality(["id"], {"id": [0, 10, 20, 30]}, (spec, "a")),
        table.equality(["id"], {"id": [1, 11, 21, 31]}),
        table.positions([(file, 2) for file in files], (spec, None)),
    )
    assert ids(metadata) == [0, 2, 12, 20, 30, 32]


def test_a_vector_replaces_position_deletes(table):
    file = table.data(numbered(3))
    table.commit(file, table.positions([(file, 0)]))
    assert ids(table.commit(*table.vectors([(file, [1])]))) == [0, 2]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (LongType(), [None, 0, -1]),
        (IntegerType(), [None, 0, -1]),
        (StringType(), [None, "", "\0"]),
        (DoubleType(), [None, float("nan"), 0.0, -0.0]),
    ],
    ids=str,
)
def test_a_key_matches_itself_and_nothing_else(tmp_path, kind, values):
    for index, value in enumerate(values):
        table = CraftedTable(tmp_path / str(index), Schema(ID, NestedField(2, "key", kind)))
        table.commit(table.data({"id": range(len(values)), "key": values}, use_dictionary=False))
        metadata = table.commit(table.equality(["key"], {"key": [value]}))
        assert ids(metadata) == [i for i in range(len(values)) if i != index]


@pytest.mark.parametrize(
    ("narrow", "wide", "make"),
    [
        (IntegerType(), LongType(), int),
        (FloatType(), DoubleType(), float),
        (DecimalType(4, 0), DecimalType(20, 0), Decimal),
    ],
    ids=["int", "float", "decimal"],
)
def test_keys_are_found_after_they_are_promoted_renamed_and_dropped(tmp_path, narrow, wide, make):
    table = CraftedTable(tmp_path, Schema(ID, NestedField(2, "key", narrow)))
    table.commit(table.data({"id": range(4), "key": [make(-i) for i in range(4)]}))
    table.commit(table.equality(["key"], {"key": [make(-1)]}))
    table.schemas.append(Schema(ID, NestedField(2, "renamed", wide)))
    assert ids(table.commit(table.equality(["renamed"], {"renamed": [make(-2), make(2**40)]}))) == [0, 3]

    table.schemas.append(Schema(ID, NestedField(3, "key", StringType())))
    metadata = table.commit()
    assert scan(metadata).to_arrow().to_pylist() == [{"id": 0, "key": None}, {"id": 3, "key": None}]
    assert ids(metadata, snapshot_id=2) == [0, 2, 3]


def test_a_key_that_a_data_file_lacks_has_its_default(table):
    table.commit(table.data(numbered(2)))
    added = [NestedField(3, "plain", LongType()), NestedField(4, "seven", LongType(), initial_default=7)]
    table.schemas.append(Schema(*SCHEMA.fields, *added))
    keys = [{"id": 0, "plain": None, "seven": 7}, {"id": 1, "plain": None, "seven": None}]
    assert ids(table.commit(table.equality(["id", "plain", "seven"], keys))) == [1]


def test_positions_count_the_rows_that_pruning_skips(table):
    file = table.data(numbered(10_000), row_group_size=3000, max_rows_per_page=100, write_page_index=True)
    table.commit(table.data(numbered(5, -5)))
    metadata = table.commit(file, table.positions([(file, 1), (file, 7501)]))

    pruned = scan(metadata, "id >= 7500 AND id < 7503", ("_pos", "_row_id"))
    assert pruned.to_arrow().to_pydict() == {"_pos": [7500, 7502], "_row_id": [7505, 7507]}
    assert pruned.metrics().rows_read == 100


def test_positions_may_be_out_of_order_repeated_and_past_the_end(table):
    first, second = table.data(numbered(5)), table.data(numbered(5, 5))
    deleted = [(second, 4), (first, 3), (second, 0), (first, 2**62), (first, 0), (first, 3)]
    assert ids(table.commit(first, second, table.positions(deleted))) == [1, 2, 4, 6, 7, 8]


def test_vectors_of_arrays_bitsets_and_runs_across_many_slices(table):
    pick = random.Random(1).sample
    span = 2**16
    sparse, dense = pick(range(span), 4096), pick(range(span, 2 * span), 30_000)
    runs = [*range(2 * span - 5, 3 * span + 100), *range(4 * span + 63, 4 * span + 4000)]
    cases = [[], sparse, dense, runs, [*sparse, *dense, *runs, 2**32 + 1, 2**62]]
    count = 4 * span + 5000
    files = [table.data(numbered(count), row_group_size=100_003) for _ in cases]
    metadata = table.commit(*files, *table.vectors(list(zip(files, cases, strict=True))))

    for file, positions in zip(files, cases, strict=True):
        assert ids(metadata, f"_file = '{file['file_path']}'") == sorted(set(range(count)) - set(positions))


@pytest.mark.parametrize("columns", [["id"], ["id", "word"]])
def test_many_keys_across_many_slices(table, columns):
    rows = numbered(200_000)
    table.commit(table.data(rows, row_group_size=150_001))
    keys = {"id": range(0, 600_000, 3), "word": [f"w{i % 7}" for i in range(0, 600_000, 3)]}
    metadata = table.commit(table.equality(columns, keys))
    assert ids(metadata) == [i for i in rows["id"] if i % 3]
    assert ids(metadata, "word = 'w1' AND id > 40000") == [
        i for i in range(40_001, 200_000) if i % 3 and i % 7 == 1
    ]


def test_a_limit_looks_past_files_whose_rows_are_deleted(table):
    files = [table.data(numbered(10, 10 * n)) for n in range(4)]
    metadata = table.commit(*files, *table.vectors([(file, range(10)) for file in files[:3]]))
    assert ids(metadata, limit=5) == [30, 31, 32, 33, 34]
    assert scan(metadata, limit=15).count() == 10


def test_a_count_opens_only_the_files_that_have_deletes(table):
    files = [table.data(numbered(10)) for _ in range(3)]
    counted = scan(table.commit(*files, table.positions([(files[1], 4)])))
    assert counted.count() == 29
    assert counted.metrics().files_opened == 1


def test_a_delete_file_is_read_once_for_all_its_data_files(table):
    table.commit(*(table.data(numbered(2, 2 * n)) for n in range(20)))
    keys = table.equality(["id"], {"id": random.Random(1).sample(range(100, 2**60), 100_000)})
    read = scan(table.commit(keys))
    assert len(read.to_arrow()) == 40
    assert keys["file_size_in_bytes"] <= read.metrics().bytes_read < 2 * keys["file_size_in_bytes"]


@pytest.mark.parametrize("version", [2, 3])
def test_stored_lineage_wins_over_inherited_lineage(tmp_path, version):
    table = CraftedTable(tmp_path, SCHEMA, version)
    table.commit(table.data(numbered(10, 100)))
    stored = {"_row_id": [3, None, 0, None], "_last_updated_sequence_number": [1, 0, None, None]}
    metadata = table.commit(table.data(numbered(4) | stored, with_lineage=True))

    found = scan(metadata, "id < 100", tuple(stored)).to_arrow().to_pydict()
    assert list(found.values()) == ([[3, 11, 0, 13], [1, 0, 2, 2]] if version == 3 else [[None] * 4] * 2)
    assert ids(metadata, "_row_id > 9 OR _last_updated_sequence_number = 2") == (
        [1, 2, 3] if version == 3 else []
    )


def test_any_changed_byte_of_a_vector_is_an_error(table):
    file = table.data(numbered(10))
    (vector,) = table.vectors([(file, [1, 5])])
    metadata = table.commit(file, vector)
    path = Path(vector["file_path"])
    whole = path.read_bytes()
    for at in range(vector["content_offset"], vector["content_offset"] + vector["content_size_in_bytes"]):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(CorruptFileError, match=f"{path.name}: the deletion vector at byte 4"):
                ids(metadata)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda t, file: t.positions([(file, -1)]), "negative position"),
        (
            lambda t, file: t.positions([(file, 1)]) | {"record_count": 2},
            "has 1 deletes, and the manifest says 2",
        ),
        (lambda t, file: t.vectors([(file, [1])])[0] | {"record_count": 2}, "has 1 positions"),
        (lambda t, file: t.vectors([(file, [1])])[0] | {"content_size_in_bytes": 2**62}, "outside the file"),
        (lambda t, _: t.equality(["id"], {"id": [1]}) | {"equality_ids": [99]}, "has field 99"),
        (lambda t, _: t.equality(["id"], {"id": [1]}) | {"equality_ids": [3]}, "not of a primitive type"),
        (lambda t, _: t.equality(["id"], {"id": [1]}) | {"equality_ids": [4]}, "lies in a list"),
        (lambda t, _: t.equality(["word"], {"word": ["a"]}) | {"equality_ids": [1]}, "the file lacks it"),
        (lambda t, _: t.equality(["id"], {"id": [1]}) | {"equality_ids": [2]}, "the file lacks it"),
    ],
)
def test_a_delete_file_that_makes_no_sense_is_an_error_that_names_it(table, make, words):
    file = table.data(numbered(3))
    table.commit(file, table.data(numbered(3)))
    table.schemas.append(Schema(*SCHEMA.fields, NestedField(3, "items", ListType(4, LongType()))))
    deletes = make(table, file)
    with pytest.raises(CorruptFileError, match=f"{Path(deletes['file_path']).name}.*{words}"):
        ids(table.commit(deletes))


def test_empty_bounds_on_the_path_name_no_data_file(table):
    file = table.data(numbered(3))
    bounds = {name: [{"key": PATH_ID, "value": b""}] for name in ("lower_bounds", "upper_bounds")}

    assert ids(table.commit(file, table.positions([(file, 1)]) | bounds)) == [0, 2]


def test_a_missing_delete_file_fails_the_scan(table):
    table.commit(*(table.data(numbered(3)) for _ in range(8)))
    deletes = [table.equality(["id"], {"id": [n]}) for n in range(4)]
    Path(deletes[2]["file_path"]).unlink()
    with pytest.raises(FileNotFoundError, match=Path(deletes[2]["file_path"]).name):
        ids(table.commit(*deletes))
