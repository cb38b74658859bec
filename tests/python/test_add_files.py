"""Adopting Parquet files that pyarrow wrote."""

import datetime as dt
import math
import os
import struct
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.table import StaticTable

from bergy.exceptions import CommitFailedException
from bergy.schema import Schema
from bergy.types import ListType, LongType, NestedField, StructType
from support.adoption import entries, write_file
from support.every_type import LAYOUTS, ROWS, SCHEMA, spec_of
from support.rows import by_id, comparable, ids, to_arrow
from support.samples import files_of, local_path, orders

MAPPING = "schema.name-mapping.default"


@pytest.fixture
def file(tmp_path):
    def file(rows, name="a.parquet", **options):
        return write_file(tmp_path / "in" / name, pa.table(rows), **options)

    return file


@pytest.fixture
def create(catalog):
    def create(schema, *partition_by, **properties):
        table = catalog.create_table("db.t", schema, properties=properties)
        with table.update_spec() as update:
            for column, transform in partition_by:
                update.add_field(column, transform)
        return table

    return create


@pytest.fixture
def adopt(file, create):
    """The manifest entry of a file with the one column `x`, whose field id is 1."""

    def adopt(values, kind=None, properties=None, **options):
        table = create(
            Schema(NestedField(1, "x", kind)) if kind else pa.schema({"x": values.type}), **properties or {}
        )
        table.add_files([file({"x": values}, **options)])
        (entry,) = entries(table).values()
        return entry

    return adopt


def bounds(entry):
    return entry.lower_bounds.get(1), entry.upper_bounds.get(1)


def assert_refused(table, paths, words):
    before = table.metadata_location, files_of(table)
    with pytest.raises(ValueError, match=words):
        table.add_files(paths)
    assert (table.refresh().metadata_location, files_of(table)) == before
    assert all(map(os.path.exists, paths))


def test_every_type_is_read_back_through_the_new_name_mapping(file, create):
    table = create(SCHEMA)
    rows = to_arrow(SCHEMA, ROWS)

    table.add_files([file(rows[:25], row_group_size=7), file(rows[25:], "b.parquet")])

    assert by_id(table.scan().to_arrow()) == by_id(ROWS)
    assert MAPPING in table.properties
    assert len(table.metadata.metadata_log) == 1
    assert table.current_snapshot().summary["added-records"] == str(len(ROWS))


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_files_get_the_partitions_that_a_write_gives_their_rows(catalog, file, layout):
    schema = SCHEMA.select("id", layout.top_column)
    written = catalog.create_table("db.written", schema, partition_spec=spec_of(layout))
    written.append(to_arrow(schema, ROWS))
    wanted = {}
    for number, entry in enumerate(entries(written).values()):
        members = pq.ParquetFile(local_path(entry.file_path)).read()["id"].to_pylist()
        rows = to_arrow(schema, [ROWS[member] for member in members])
        wanted[file(rows, f"{number}.parquet", write_statistics=number % 3 != 1)] = entry.partition[0]
    table = catalog.create_table("db.t", schema, partition_spec=spec_of(layout))

    table.add_files(wanted)

    assert comparable({path: entry.partition[0] for path, entry in entries(table).items()}) == comparable(
        wanted
    )
    if len(wanted) > 1:
        assert_refused(
            table, [file(to_arrow(schema, ROWS), "all.parquet")], "all.parquet.*more than one partition"
        )


@pytest.mark.parametrize(
    ("values", "transform"),
    [
        ([1, None], "identity"),
        ([1.0, math.nan], "identity"),
        ([0.0, -0.0], "identity"),
        ([0, 3, 1], "bucket[4]"),
    ],
)
def test_rows_of_another_partition_are_found_between_and_beside_the_bounds(file, create, values, transform):
    rows = pa.table({"x": values})
    assert_refused(create(rows.schema, ("x", transform)), [file(rows)], "a.parquet.*more than one partition")


def test_folders_give_the_identity_columns_that_files_lack(file, create):
    schema = pa.schema({"id": pa.int64(), "city": pa.string(), "day": pa.date32(), "at": pa.timestamp("us")})
    table = create(schema, ("city", "identity"), ("day", "identity"), ("at", "identity"), ("day", "year"))
    folders = [
        "city=x/city=S%C3%A3o Paulo%2F+1/day=2026-01-02/at=2026-01-02 03%3A04%3A05",
        "city=__HIVE_DEFAULT_PARTITION__/day=NULL",
        "city=/day=1969-12-31",
    ]

    table.add_files([file({"id": [number]}, f"{folder}/a.parquet") for number, folder in enumerate(folders)])

    assert table.scan().to_arrow().sort_by("id").to_pydict() == {
        "id": [0, 1, 2],
        "city": ["São Paulo/+1", None, ""],
        "day": [dt.date(2026, 1, 2), None, dt.date(1969, 12, 31)],
        "at": [dt.datetime(2026, 1, 2, 3, 4, 5), None, None],
    }
    assert {entry.partition[3] for entry in entries(table).values()} == {56, None, -1}
    assert_refused(table, [file({"id": [3]}, "day=soon/a.parquet")], "day=soon/a.parquet.*'day'.*soon")


def test_a_column_in_the_file_wins_over_its_folder(file, create):
    table = create(pa.schema({"x": pa.int64()}), ("x", "identity"))

    table.add_files([file({"x": [7]}, "x=8/a.parquet"), file({"x": [9]}, "x=odd/a.parquet")])

    assert {entry.partition[0] for entry in entries(table).values()} == {7, 9}


def test_bounds_span_row_groups_and_pass_over_null_ones(adopt):
    entry = adopt(pa.array([5, 9, None, None, -3, None]), row_group_size=2)

    assert bounds(entry) == (struct.pack("<q", -3), struct.pack("<q", 9))
    assert (entry.value_counts, entry.null_value_counts, len(entry.split_offsets)) == ({1: 6}, {1: 3}, 3)


def test_without_statistics_nulls_are_unknown(adopt):
    entry = adopt(pa.array([1, 2, None]), write_statistics=False)

    assert (bounds(entry), entry.null_value_counts, entry.value_counts) == ((None, None), {}, {1: 3})


def test_one_row_group_without_bounds_leaves_the_file_none(adopt):
    assert bounds(adopt(pa.array(["b", "z" * 10_000, "c"]), row_group_size=1)) == (None, None)


def test_nan_counts_are_unknown_and_a_zero_bound_covers_both_zeros(adopt, catalog):
    entry = adopt(pa.array([0.0, math.nan]))

    assert bounds(entry) == (struct.pack("<d", -0.0), struct.pack("<d", 0.0))
    assert entry.nan_value_counts == {}
    assert len(catalog.load_table("db.t").scan("x IS NAN").to_arrow()) == 1


@pytest.mark.parametrize(
    ("values", "kind", "options", "wanted"),
    [
        (pa.array([-1, 2], pa.timestamp("ms")), "timestamp", {}, ("<q", -1000, 2000)),
        (pa.array([-1, 1999], pa.timestamp("ns", "UTC")), "timestamptz", {}, ("<q", -1, 1)),
        (pa.array([1, 2], pa.time32("ms")), "time", {}, ("<q", 1000, 2000)),
        (pa.array([-1, 2], pa.int8()), "long", {}, ("<q", -1, 2)),
        (pa.array([1, 2**32 - 1], pa.uint32()), "long", {}, ("<q", 1, 2**32 - 1)),
        (pa.array([1, 2], pa.uint64()), "long", {}, ("<q", 1, 2)),
        (pa.array([-1.5, 2], pa.float32()), "double", {}, ("<d", -1.5, 2)),
        (
            pa.array([1, 2], pa.timestamp("us")),
            "timestamptz",
            {"use_deprecated_int96_timestamps": True},
            None,
        ),
    ],
)
def test_bounds_are_in_the_tables_type_and_unit(adopt, values, kind, options, wanted):
    packed = tuple(struct.pack(wanted[0], bound) for bound in wanted[1:]) if wanted else (None, None)
    assert bounds(adopt(values, kind, **options)) == packed


@pytest.mark.parametrize("as_integer", [False, True])
def test_decimal_bounds_are_signed_and_shortest(adopt, as_integer):
    values = pa.array([Decimal("327.68"), Decimal("-1.28")], pa.decimal128(9, 2))
    assert bounds(adopt(values, "decimal(12, 2)", store_decimal_as_integer=as_integer)) == (
        b"\x80",
        b"\x00\x80\x00",
    )


def test_uuid_bounds_on_which_java_would_disagree_are_left_out(adopt):
    assert bounds(adopt(pa.array([UUID(int=1).bytes, UUID(int=2**127).bytes], pa.uuid()))) == (None, None)


@pytest.mark.parametrize(
    ("mode", "wanted", "counts"),
    [
        ("truncate(2)", (b"ab", b"xz"), {1: 2}),
        ("full", (b"abc", b"xyz"), {1: 2}),
        ("counts", (None, None), {1: 2}),
        ("none", (None, None), {}),
    ],
)
def test_metrics_follow_their_mode(adopt, mode, wanted, counts):
    properties = {"write.metadata.metrics.column.x": mode}
    entry = adopt(pa.array(["abc", "xyz"]), properties=properties)

    assert (bounds(entry), entry.value_counts) == (wanted, counts)


def with_ids(**columns):
    fields = [
        pa.field(name, pa.int64(), metadata=number and {"PARQUET:field_id": str(number)})
        for name, number in columns.items()
    ]
    return pa.table([[1]] * len(fields), schema=pa.schema(fields))


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ({"id": ["1"]}, "'id'.*string"),
        ({"id": [[1]]}, "'id'.*list"),
        ({"n": [1]}, "'id' is required"),
        ({"id": [1, None]}, "'id' is required.*null"),
        ({"id": [1], "N": [1]}, "'N'.*the table does not"),
        ({"id": [1], "s": [{"x": 1, "y": 1}]}, "'s.y'.*the table does not"),
        ({"id": [1, 2], "s": [{"x": 1}, {"x": None}]}, "'s.x' is required"),
        ({"id": [1], "items": [[1, None]]}, "'items.element' is required"),
        ({"id": [1], "at": [1]}, "'at'.*int64"),
        ({"id": [1], "at": pa.array([1], pa.timestamp("us", "UTC"))}, "'at'.*with a zone"),
        ({"id": pa.array([2**63], pa.uint64())}, "'id'.*uint64"),
        (pa.table([[1], [2]], names=["id", "id"]), "'id'.*more than once"),
        (with_ids(id=2, n=1), "'id'.*field id 2.*gives it 1"),
        (with_ids(id=1, n=77), "'n'.*field id 77"),
        (with_ids(id=1, n=None), "'n'.*no field id"),
    ],
)
@pytest.mark.parametrize("has_statistics", [True, False])
def test_a_file_that_does_not_fit_is_refused_with_its_column(file, create, rows, words, has_statistics):
    table = create(
        Schema(
            NestedField(1, "id", "long", required=True),
            NestedField(2, "n", "long"),
            NestedField(3, "at", "timestamp"),
            NestedField(4, "s", StructType(NestedField(6, "x", "long", required=True))),
            NestedField(5, "items", ListType(7, "long")),
        )
    )
    good = file(
        {"id": [1, 2], "s": [None, {"x": 1}], "items": [None, [1]]},
        "good.parquet",
        write_statistics=has_statistics,
    )

    assert_refused(table, [good, file(rows, write_statistics=has_statistics)], f"a.parquet.*{words}")
    table.add_files([good])
    assert ids(table.scan()) == [1, 2]


def test_files_of_an_earlier_schema_are_taken_by_their_ids(make_table, catalog):
    rows = pa.table({"id": [1], "a#b": [2], "old": [3], "gone": [4]})
    table = catalog.create_table("db.t", rows.schema)
    table.update_schema().rename_column("old", "new").delete_column("gone").commit()

    table.add_files(entries(make_table(rows)))

    assert table.scan().to_arrow().to_pylist() == [{"id": 1, "a#b": 2, "new": 3}]


def test_an_existing_name_mapping_is_used_and_kept(file, create):
    mapping = '[{"field-id": 1, "names": ["id", "ID"]}]'
    table = create(pa.schema({"id": pa.int64(), "n": pa.int64()}), **{MAPPING: mapping})

    table.add_files([file({"ID": [5]})])

    assert (ids(table.scan("id = 5")), table.properties[MAPPING]) == ([5], mapping)
    assert_refused(table, [file({"n": [1]}, "b.parquet")], "'n'.*name mapping")


def test_missing_and_damaged_files_are_named(file, create, tmp_path):
    table = create(orders().schema)
    (tmp_path / "text.parquet").write_text("not a Parquet file at all")

    with pytest.raises(FileNotFoundError, match=r"gone\.parquet"):
        table.add_files([file(orders()), tmp_path / "gone.parquet"])
    with pytest.raises(Exception, match=r"text\.parquet.*not Parquet"):
        table.add_files([tmp_path / "text.parquet"])
    assert table.refresh().current_snapshot() is None


def test_a_file_is_taken_once_under_any_spelling(file, create, tmp_path, monkeypatch):
    table = create(orders().schema)
    path = file(orders())
    (tmp_path / "link").symlink_to("in")
    monkeypatch.chdir(tmp_path)

    for other in [
        path,
        f"file://{path}",
        "in/a.parquet",
        "link/a.parquet",
        f"{tmp_path}/in/../in//a.parquet",
    ]:
        with pytest.raises(ValueError, match="named twice"):
            table.add_files([path, other], check_duplicate_files=False)
    table.add_files(["in/../in/a.parquet"])

    assert list(entries(table)) == [f"file://{path}"]
    assert_refused(table, ["in/a.parquet"], "a.parquet")


def test_a_retry_keeps_both_writers_files_and_a_failed_commit_deletes_none(file, create, catalog):
    table = create(orders().schema)
    first, second, third = (file(orders(6 * number), f"{number}.parquet") for number in range(3))
    stale = [catalog.load_table("db.t") for _ in range(3)]

    table.add_files([first])
    stale[0].add_files([second])
    with pytest.raises((ValueError, CommitFailedException), match=r"0\.parquet"):
        stale[1].add_files([first, third])
    table.refresh().update_schema().rename_column("region", "area").commit()
    with pytest.raises(CommitFailedException, match="schema"):
        stale[2].add_files([third])

    assert ids(table.refresh().scan()) == list(range(12))
    assert os.path.exists(third)


def test_many_files_and_an_empty_one(file, create):
    table = create(pa.schema({"id": pa.int64()}), ("id", "bucket[3]"), **{"format-version": "3"})
    paths = [file({"id": [number]}, f"{number}.parquet") for number in range(300)]

    table.add_files([*paths, file({"id": pa.array([], pa.int64())})])

    assert ids(table.scan()) == list(range(300))
    assert ids(table.scan("id = 299")) == [299]


@pytest.mark.parametrize(
    ("change", "row"),
    [
        (
            lambda update: update.rename_column("b", "old").add_column("b", LongType()),
            {"a": 1, "old": 2, "b": None},
        ),
        (lambda update: update.delete_column("b").add_column("b", LongType()), {"a": 1, "b": None}),
        (lambda update: update.rename_column("a", "b").rename_column("b", "a"), {"a": 2, "b": 1}),
    ],
    ids=["renamed", "dropped", "swapped"],
)
def test_adopted_values_stay_with_their_column_when_its_name_passes_on(file, create, change, row):
    rows = pa.table({"a": [1], "b": [2]})
    table = create(rows.schema)
    table.add_files([file(rows)])

    change(table.update_schema()).commit()

    assert table.scan().to_arrow().to_pylist() == [row]
    assert StaticTable.from_metadata(table.metadata_location).scan().to_arrow().to_pylist() == [row]
    with pytest.raises(ValueError, match="keeps that name for another column"):
        table.add_files([file(rows, "later.parquet")])
