"""bergy.io.read_parquet gives what pyarrow gives, whoever wrote the file and however."""

import datetime as dt
from decimal import Decimal
from random import Random

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from bergy.io import read_parquet
from support.rows import comparable

ROW_COUNT = 9000


def column(kind, make, null_rate=0.2):
    random = Random(str(kind))
    return pa.array([None if random.random() < null_rate else make(random) for _ in range(ROW_COUNT)], kind)


def some(random, make):
    return [None if random.random() < 0.1 else make(random) for _ in range(random.choice([0, 1, 2, 7]))]


def text(random):
    return "shared/" * random.choice([0, 1, 12]) + "é" * random.randrange(3) + str(random.randrange(4000))


INTEGERS = {
    "i8": column(pa.int8(), lambda r: r.randrange(-128, 128)),
    "u8": column(pa.uint8(), lambda r: r.randrange(256)),
    "i16": column(pa.int16(), lambda r: r.randrange(-(2**15), 2**15)),
    "u16": column(pa.uint16(), lambda r: r.randrange(2**16)),
    "i32": column(pa.int32(), lambda r: r.randrange(-(2**31), 2**31), 0),
    "u32": column(pa.uint32(), lambda r: r.getrandbits(32)),
    "i64": column(pa.int64(), lambda r: r.randrange(-(2**63), 2**63) >> r.choice([0, 20, 60])),
    "u64": column(pa.uint64(), lambda r: r.getrandbits(64)),
    "day": column(pa.date32(), lambda r: r.randrange(-9000, 9000), 0.99),
    "time": column(pa.time64("us"), lambda r: r.randrange(86_400 * 10**6)),
    "moment": column(pa.timestamp("us", "UTC"), lambda r: r.randrange(-(10**15), 10**15)),
}
FLOATS = {
    "f32": column(pa.float32(), lambda r: r.choice([r.random(), float("nan"), -0.0])),
    "f64": column(pa.float64(), lambda r: r.random(), 0),
}
STRINGS = {
    "text": column(pa.string(), text),
    "bytes": column(pa.binary(), lambda r: r.randbytes(r.choice([0, 3, 70])), 0),
}
DECIMALS = {
    f"d{digits}": column(
        pa.decimal128(digits, 2), lambda r, n=digits: Decimal(f"{r.randrange(1 - 10**n, 10**n)}e-2")
    )
    for digits in (4, 9, 18, 23, 38)
}
POINT = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
OTHERS = {
    "flag": column(pa.bool_(), lambda r: r.random() < 0.5),
    "lists": column(
        pa.list_(pa.list_(pa.bool_())), lambda r: some(r, lambda r: some(r, lambda r: r.random() < 0.5))
    ),
    "points": column(
        pa.list_(POINT), lambda r: some(r, lambda r: {"x": r.choice([None, 1]), "tags": some(r, text)})
    ),
    "map": column(pa.map_(pa.int32(), pa.string()), lambda r: list(enumerate(some(r, text)))),
    "box": column(
        pa.struct([("in", POINT)]), lambda r: {"in": r.choice([None, {"x": r.randrange(9), "tags": None}])}
    ),
}
ROWS = pa.table(INTEGERS | FLOATS | STRINGS | DECIMALS | OTHERS)


def assert_reads_as_pyarrow(path):
    found, wanted = pa.table(read_parquet(path)), pq.read_table(path)
    found.validate(full=True)
    assert found.column_names == wanted.column_names
    for name in wanted.column_names:
        if not found[name].equals(wanted[name]):
            assert comparable(found[name].to_pylist()) == comparable(wanted[name].to_pylist()), name
    return found, wanted


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "zstd", "lz4"])
def test_every_codec_and_page_version(path, codec, version):
    pq.write_table(ROWS, path, compression=codec, data_page_version=version, write_page_checksum=True)
    found, wanted = assert_reads_as_pyarrow(path)
    assert found.schema.types == wanted.schema.types


@pytest.mark.parametrize(
    "options",
    [
        {"use_dictionary": False},
        {"dictionary_pagesize_limit": 2000, "write_batch_size": 100},
        {"data_page_size": 1, "write_batch_size": 7, "write_page_index": True},
        {"row_group_size": 333},
        {"store_decimal_as_integer": True},
        {"use_compliant_nested_type": False},
        {"version": "1.0", "store_schema": False},
    ],
    ids=str,
)
def test_layouts(path, options):
    pq.write_table(ROWS, path, **options)
    assert_reads_as_pyarrow(path)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize(
    ("encoding", "columns"),
    [
        ("DELTA_BINARY_PACKED", INTEGERS),
        ("DELTA_LENGTH_BYTE_ARRAY", STRINGS),
        ("DELTA_BYTE_ARRAY", STRINGS | DECIMALS),
        ("BYTE_STREAM_SPLIT", INTEGERS | FLOATS | DECIMALS),
        ("RLE", {"flag": OTHERS["flag"], "lists": OTHERS["lists"]}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_encodings(path, encoding, columns, version):
    options = {"use_dictionary": False, "data_page_version": version, "data_page_size": 9000}
    pq.write_table(pa.table(columns), path, column_encoding=encoding, **options)
    assert encoding in pq.read_metadata(path).row_group(0).column(0).encodings
    assert_reads_as_pyarrow(path)


def test_types_that_tables_lack(path):
    rows = pa.table(
        {
            "half": column(pa.float32(), lambda r: r.randrange(99) / 4).cast(pa.float16()),
            "nothing": pa.nulls(ROW_COUNT),
            "nothings": column(pa.list_(pa.null()), lambda r: [None] * r.randrange(3)),
            "wide": column(pa.decimal256(60, 0), lambda r: r.randrange(-(10**59), 10**59)),
            "ms": column(pa.timestamp("ms"), lambda r: r.randrange(-(10**12), 10**12)),
            "ns": column(pa.timestamp("ns"), lambda r: r.randrange(-(10**18), 10**18)),
            "time_ms": column(pa.time32("ms"), lambda r: r.randrange(86_400_000)),
            "time_ns": column(pa.time64("ns"), lambda r: r.randrange(86_400 * 10**9)),
            "fixed": column(pa.binary(21), lambda r: r.randbytes(21)),
            "uuid": column(pa.uuid(), lambda r: r.randbytes(16)),
        }
    )
    pq.write_table(rows, path)
    assert pa.table(read_parquet(path)).equals(rows)


def test_int96_keeps_dates_that_nanoseconds_cannot_hold(path):
    rows = pa.table(
        {
            "at": [
                dt.datetime(1, 1, 2),
                dt.datetime(1969, 12, 31, 23, 59, 59, 1),
                None,
                dt.datetime(9999, 1, 1),
            ]
        }
    )
    pq.write_table(rows, path, use_deprecated_int96_timestamps=True)
    assert pa.table(read_parquet(path)).equals(rows)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_files_of_duckdb(path, version):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as duck:
        duck.register("rows", ROWS)
        duck.execute(f"COPY rows TO '{path}' (PARQUET_VERSION {version}, ROW_GROUP_SIZE 4096)")
    # Not against pyarrow's reading, which fails on DuckDB's 33-bit deltas.
    assert comparable(pa.table(read_parquet(path)).to_pylist()) == comparable(ROWS.to_pylist())


def test_files_of_polars(path):
    pl.from_arrow(ROWS).write_parquet(path, data_page_size=5000, row_group_size=4000)
    assert_reads_as_pyarrow(path)


def test_a_file_with_no_rows_keeps_its_schema(path):
    pq.write_table(ROWS[:0], path)
    found, wanted = assert_reads_as_pyarrow(path)
    assert (len(found), found.schema.types) == (0, wanted.schema.types)


def test_required_fields_under_null_structs_can_be_written_again(path):
    kind = pa.struct([pa.field("x", pa.int32(), nullable=False), pa.field("y", pa.string(), nullable=False)])
    rows = pa.table({"point": pa.array([{"x": 1, "y": "a"}, None, {"x": 2, "y": ""}], kind)})
    pq.write_table(rows, path)
    pq.write_table(pa.table(read_parquet(path)), path)
    assert pq.read_table(path).equals(rows)


def test_a_dictionary_that_expands_past_2_gb_comes_in_several_batches(path):
    value_size, count = 2**20, 2100
    values = pa.DictionaryArray.from_arrays(pa.array([0] * count, pa.int32()), ["x" * value_size])
    pq.write_table(
        pa.table({"id": range(count), "text": values}),
        path,
        dictionary_pagesize_limit=2**22,
        store_schema=False,
    )

    ids, size = [], 0
    for batch in pa.RecordBatchReader.from_stream(read_parquet(path)):
        ids += batch["id"].to_pylist()
        size += pc.sum(pc.binary_length(batch["text"])).as_py()
    assert (ids, size) == (list(range(count)), value_size * count)


def test_a_flipped_bit_is_caught_by_the_page_checksum(path):
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    pq.write_table(pa.table({"word": ["intact"]}), path, write_page_checksum=True, **options)
    path.write_bytes(path.read_bytes().replace(b"intact", b"Intact"))
    with pytest.raises(Exception, match=r"rows\.parquet: column 'word': .* checksum"):
        pa.table(read_parquet(path))
