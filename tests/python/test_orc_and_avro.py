"""Reading ORC and Avro data files. tests/interop/ has those that Java writes."""

import contextlib
import datetime as dt
import json
import math
import struct
import tempfile
from decimal import Decimal
from pathlib import Path
from random import Random

import fastavro
import pyarrow as pa
import pyarrow.orc
import pytest
from hypothesis import given, note
from hypothesis import strategies as st

from bergy.exceptions import CorruptFileError
from bergy.expressions import GreaterThan, LessThanOrEqual
from bergy.schema import Schema
from bergy.table import StaticTable
from bergy.types import ListType, NestedField, StructType
from support.every_type import ROWS, SCHEMA
from support.filters import matching_ids
from support.other_formats import crafted_table_over, table_over, transform, within_orc, write_avro, write_orc
from support.random_tables import random_case, random_filter
from support.rows import by_id, ids, to_arrow
from support.samples import output_of, start_python

ID = NestedField(1, "id", "long", required=True)
WRITERS = {"orc": write_orc, "avro": write_avro}
each_format = pytest.mark.parametrize("file_format", WRITERS)


def random_options(file_format, random):
    if file_format == "avro":
        return {"codec": random.choice(["null", "deflate"]), "sync_interval": random.choice([1, 300, 64_000])}
    return {
        "file_version": random.choice(["0.11", "0.12"]),
        "compression": random.choice(["uncompressed", "zlib", "snappy", "lz4", "zstd"]),
        "compression_strategy": random.choice(["speed", "compression"]),
        "dictionary_key_size_threshold": random.choice([0.0, 1.0]),
        "batch_size": random.choice([70, 1024]),
        "stripe_size": random.choice([1, 2**26]),
    }


@each_format
@given(seed=st.integers(0, 2**32))
def test_any_rows_read_back_with_any_filter_and_deletes(file_format, seed):
    case = random_case(seed, depth=2)
    rows = [transform(case.schema.as_struct(), row, within_orc) for row in case.rows]
    options = random_options(file_format, case.random)
    deleted = {row["id"] for row in rows if case.random.random() < 0.3 or row["id"] // 300 == 1}
    live = [row for row in rows if row["id"] not in deleted]
    note(f"{case.schema}\n{options}")

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"rows.{file_format}")
        WRITERS[file_format](path, case.schema, rows, **options)
        crafted, entry = crafted_table_over(path, case.schema, len(rows))
        whole = StaticTable.from_metadata(crafted.commit(entry))
        thinned = StaticTable.from_metadata(crafted.commit(*crafted.vectors([(entry, deleted)])))

        for table, wanted in [(whole, rows), (thinned, live)]:
            found = table.scan().to_arrow()
            found.validate(full=True)
            assert found.schema == to_arrow(case.schema, []).schema
            assert by_id(found) == by_id(wanted)
            assert by_id(table.scan(limit=5).to_arrow()) == by_id(wanted[:5])
            for _ in range(4):
                row_filter = random_filter(case.schema, rows, case.random)
                matching = matching_ids(row_filter, wanted)
                scan = table.scan(row_filter.expression())
                assert by_id(scan.to_arrow()) == by_id([rows[n] for n in matching]), row_filter
                assert scan.select("_pos").to_arrow()["_pos"].to_pylist() == matching, row_filter
                assert scan.count() == len(matching), row_filter


INTEGER_PATTERNS = {
    "constant": lambda _, __: -5,
    "short repeats": lambda i, _: i // 4 * 1_000_003 % 1009 - 500,
    "even steps": lambda i, _: 10**6 - 7 * i,
    "falling": lambda i, random: -i * 1000 - random.randrange(900),
    "outliers": lambda i, random: 2**45 + i if i % 301 in (0, 299) else random.randrange(100) - 4000,
    "all widths": lambda i, random: random.getrandbits(i // 512 % 64 + 1) - 2 ** (i // 512 % 64),
}


@pytest.mark.parametrize(
    "options", [{"file_version": "0.11"}, {}, {"compression_strategy": "compression"}], ids=str
)
@pytest.mark.parametrize("pattern", INTEGER_PATTERNS)
def test_each_kind_of_integer_run(tmp_path, pattern, options):
    random = Random(1)
    values = [INTEGER_PATTERNS[pattern](i, random) for i in range(64 * 512)]
    pyarrow.orc.write_table(pa.table({"id": values}), tmp_path / "a.orc", **options)

    assert (
        table_over(tmp_path / "a.orc", Schema(ID), len(values)).scan().to_arrow()["id"].to_pylist() == values
    )


def test_stripes_are_pruned_by_each_type_of_statistics(tmp_path):
    numbers = range(4000)
    columns = {
        "id": ("long", numbers, "id = 2500"),
        "real": ("double", [n / 2 for n in numbers], "real = 1250"),
        "word": ("string", [f"w{n:04}" for n in numbers], "word LIKE 'w2500%'"),
        "price": ("decimal(9, 2)", [Decimal(n) / 100 for n in numbers], "price = 25.00"),
        "day": ("date", [dt.date(1965, 1, 1) + dt.timedelta(n) for n in numbers], "day = '1971-11-06'"),
        "at": (
            "timestamp",
            [dt.datetime(1965, 1, 1) + dt.timedelta(n) for n in numbers],
            "at = '1971-11-06T00:00'",
        ),
        "rare": ("int", [None if n == 2500 else 1 for n in numbers], "rare IS NULL"),
    }
    schema = Schema(
        *(NestedField(i, name, kind) for i, (name, (kind, _, _)) in enumerate(columns.items(), 1))
    )
    rows = [{name: values[n] for name, (_, values, _) in columns.items()} for n in numbers]
    write_orc(tmp_path / "a.orc", schema, rows, batch_size=1000, stripe_size=1)
    assert pyarrow.orc.ORCFile(tmp_path / "a.orc").nstripes == 4

    for _, _, row_filter in columns.values():
        scan = table_over(tmp_path / "a.orc", schema, len(rows)).scan(row_filter)
        assert ids(scan) == [2500], row_filter
        assert (scan.metrics().row_groups_read, scan.metrics().row_groups_skipped_by_statistics) == (1, 3), (
            row_filter
        )


def with_bounds(crafted, entry, field_id, lower, upper):
    bounds = {"lower_bounds": lower, "upper_bounds": upper}
    entry |= {name: [{"key": field_id, "value": value}] for name, value in bounds.items()}
    return StaticTable.from_metadata(crafted.commit(entry))


def test_a_nan_that_starts_a_row_group_hides_no_rows(tmp_path):
    """The stripe's bounds, which add_files copies to the manifest, then leave that whole group out."""
    reals = [math.nan if n == 10_000 else float(n) for n in range(20_000)]
    pyarrow.orc.write_table(pa.table({"id": range(len(reals)), "x": reals}), tmp_path / "a.orc")
    crafted, entry = crafted_table_over(
        tmp_path / "a.orc", Schema(ID, NestedField(2, "x", "double")), len(reals)
    )

    assert ids(
        with_bounds(crafted, entry, 2, struct.pack("<d", 0), struct.pack("<d", 9999)).scan("x = 15000")
    ) == [15_000]


@pytest.mark.parametrize(("kind", "micros_off"), [("timestamp", 999), ("timestamptz", 8 * 3600 * 10**6)])
def test_timestamp_bounds_in_milliseconds_or_on_the_writers_clock(tmp_path, kind, micros_off):
    schema = Schema(ID, NestedField(2, "at", kind))
    write_orc(tmp_path / "a.orc", schema, [{"id": 1, "at": 10**15 + 999}])
    bound = struct.pack("<q", 10**15 + 999 - micros_off)
    table = with_bounds(*crafted_table_over(tmp_path / "a.orc", schema, 1), 2, bound, bound)

    assert (ids(table.scan(GreaterThan("at", 10**15))), ids(table.scan(LessThanOrEqual("at", 10**15)))) == (
        [1],
        [],
    )
    assert table.scan(GreaterThan("at", 2 * 10**15)).explain().files_planned == 0


@each_format
def test_with_no_ids_and_no_mapping_columns_go_by_name(tmp_path, file_format):
    path = tmp_path / f"a.{file_format}"
    WRITERS[file_format](path, Schema(ID), [{"id": 7}])
    crafted, entry = crafted_table_over(path, Schema(ID, NestedField(2, "renamed", "long")), 1)
    crafted.properties.clear()
    table = StaticTable.from_metadata(crafted.commit(entry))

    assert ids(table.scan(selected_fields=["id"])) == [7]
    with pytest.raises(CorruptFileError, match="'renamed' cannot be found"):
        table.scan().to_arrow()


@each_format
def test_a_few_late_rows_of_a_large_file(tmp_path, file_format):
    """Columns that the filter does not name pass over the earlier slices."""
    rows = [transform(SCHEMA.as_struct(), row, within_orc) for row in ROWS] * 2000
    rows = [row | {"id": n * 7919 % len(rows)} for n, row in enumerate(rows)]
    path = tmp_path / f"a.{file_format}"
    WRITERS[file_format](path, SCHEMA, rows)
    wanted = [rows[70_001], rows[-1]]

    scan = table_over(path, SCHEMA, len(rows)).scan(f"id IN ({wanted[0]['id']}, {wanted[1]['id']})")
    assert by_id(scan.to_arrow()) == by_id(wanted)


@each_format
def test_promoted_and_missing_fields(tmp_path, file_format):
    def schema(whole, real, decimal, day, *added):
        members = [NestedField(10 + i, f"m{i}", kind) for i, kind in enumerate([whole, real, decimal, day])]
        return Schema(ID, NestedField(2, "many", ListType(3, StructType(*added, *members), False)))

    old = {"m0": -1, "m1": 1.5, "m2": Decimal("-1.28"), "m3": dt.date(1969, 12, 31)}
    path = tmp_path / f"a.{file_format}"
    WRITERS[file_format](
        path, schema("int", "float", "decimal(5, 2)", "date"), [{"id": 1, "many": [old, None]}]
    )
    added = NestedField(20, "added", "string", initial_default="x")
    table = table_over(path, schema("long", "double", "decimal(30, 2)", "timestamp", added), 1)

    new = {"added": "x", **old, "m3": dt.datetime(1969, 12, 31)}
    assert table.scan().to_arrow().to_pylist() == [{"id": 1, "many": [new, None]}]


@each_format
@pytest.mark.parametrize(
    ("stored", "value", "wanted", "words"),
    [
        ("string", "a", NestedField(2, "c", "long"), "column 'c': the file has string"),
        ("long", 2**40, NestedField(2, "c", "int"), "column 'c': the file has int64"),
        ("long", None, NestedField(2, "c", "long", required=True), "column 'c': it is required"),
        ("binary", b"abc", NestedField(2, "c", "uuid"), "column 'c': it holds a value that does not fit"),
    ],
)
def test_values_that_do_not_fit_are_an_error(tmp_path, file_format, stored, value, wanted, words):
    path = tmp_path / f"a.{file_format}"
    WRITERS[file_format](path, Schema(ID, NestedField(2, "c", stored)), [{"id": 1, "c": value}])

    with pytest.raises(CorruptFileError, match=f"{path.name}: {words}"):
        table_over(path, Schema(ID, wanted), 1).scan().to_arrow()


@pytest.mark.parametrize(
    ("file_format", "options"),
    [("orc", {}), ("orc", {"compression": "zstd", "dictionary_key_size_threshold": 1.0}), ("avro", {})],
)
def test_a_cut_file_is_an_error_and_a_damaged_one_does_no_harm(tmp_path, file_format, options):
    path = tmp_path / f"a.{file_format}"
    WRITERS[file_format](path, SCHEMA, ROWS, **options)
    table = table_over(path, SCHEMA, len(ROWS))
    content = path.read_bytes()
    random = Random(1)

    for size in random.sample(range(len(content)), 50):
        path.write_bytes(content[:size])
        with pytest.raises(CorruptFileError, match=path.name):
            table.scan().to_arrow()
    for at in random.sample(range(len(content)), 1500):
        path.write_bytes(content[:at] + random.randbytes(1) + content[at + 1 :])
        with contextlib.suppress(CorruptFileError, NotImplementedError):
            table.scan("c_long != 3 OR c_string > 'a'").to_arrow().validate()


STREAM_IN_LITTLE_MEMORY = """
import sys
from bergy.table import StaticTable
scan = StaticTable.from_metadata(sys.argv[1]).scan(sys.argv[2])
sizes = [batch.nbytes for batch in scan.to_arrow_batch_reader()]
print(sum(sizes) // 10**6, max(sizes) < 2**21)
"""


@pytest.mark.parametrize("row_filter", ["id >= 0", "text != 'x'"])
def test_a_dictionary_of_long_strings_comes_in_small_batches(tmp_path, row_filter):
    rows = pa.table({"id": range(3000), "text": ["a" * 10_000, "b" * 10_000] * 1500})
    pyarrow.orc.write_table(rows, tmp_path / "a.orc", dictionary_key_size_threshold=1.0)
    table = table_over(tmp_path / "a.orc", Schema(ID, NestedField(2, "text", "string")), len(rows))

    process = start_python(
        STREAM_IN_LITTLE_MEMORY, table.metadata_location, row_filter, BERGY_MEMORY_LIMIT="16MB"
    )
    assert output_of(process) == "30 True"


def test_variants_and_geometries_in_orc(tmp_path):
    true = {"metadata": b"\x01\x00\x00", "value": b"\x04"}
    rows = [{"id": 1, "v": true, "shape": b"\x01\x07" + bytes(7)}, {"id": 2, "v": None, "shape": None}]
    pair = StructType(NestedField(10, "metadata", "binary"), NestedField(11, "value", "binary"))
    stored = Schema(ID, NestedField(2, "v", pair), NestedField(3, "shape", "binary"))
    write_orc(tmp_path / "a.orc", stored, rows)

    location = Path(table_over(tmp_path / "a.orc", stored, 2).metadata_location)
    document = json.loads(location.read_text())
    for field, kind in zip(document["schemas"][0]["fields"][1:], ["variant", "geometry"], strict=True):
        field["type"] = kind
    location.write_text(json.dumps(document))
    assert StaticTable.from_metadata(str(location)).scan().to_arrow().to_pylist() == rows


def test_avro_types_that_iceberg_does_not_write(tmp_path):
    kinds = {
        "id": "long",
        "unread": ["int", "string", {"type": "map", "values": "double"}],
        "suit": {"type": "enum", "name": "suit", "symbols": ["hearts", "spades"]},
        "at": {"type": "long", "logicalType": "timestamp-millis"},
    }
    row = {"id": 1, "suit": "spades", "at": dt.datetime(1969, 1, 1, 0, 0, 0, 5000, dt.timezone.utc)}
    with (tmp_path / "a.avro").open("wb") as file:
        fields = [{"name": name, "type": kind} for name, kind in kinds.items()]
        fastavro.writer(
            file, {"type": "record", "name": "r", "fields": fields}, [row | {"unread": {"k": 1.0}}]
        )

    schema = Schema(ID, NestedField(2, "suit", "string"), NestedField(3, "at", "timestamptz"))
    assert table_over(tmp_path / "a.avro", schema, 1).scan().to_arrow().to_pylist() == [row]


@pytest.mark.parametrize("dictionary_threshold", [0.0, 1.0])
@pytest.mark.parametrize(
    "first", [True, 0, "", {"inner": 0}, pa.scalar(None, pa.int64())], ids=lambda value: repr(value)[:15]
)
def test_a_long_orc_list_gives_a_field_that_the_file_lacks(tmp_path, first, dictionary_threshold):
    count, path = 1_200_000, tmp_path / "a.orc"
    items = pa.StructArray.from_arrays([pa.repeat(first, count)], ["first"])
    rows = pa.table({"items": pa.ListArray.from_arrays([0, count], items)})
    pyarrow.orc.write_table(
        rows, path, compression="zstd", dictionary_key_size_threshold=dictionary_threshold
    )
    schema = Schema(NestedField(1, "items", ListType(2, StructType(NestedField(3, "added", "long")))))

    found = table_over(path, schema, 1).scan().to_arrow()["items"][0].values

    assert (len(found), found.null_count, found.field("added").null_count) == (count, 0, count)
