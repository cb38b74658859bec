"""The files and the write.parquet.* properties, as pyarrow and DuckDB see them."""

import io
import math
import os
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bergy.schema import Schema
from bergy.types import LongType, NestedField

RANDOM = np.random.default_rng(1)
COUNT = 50_000
ROWS = pa.table(
    {
        "id": np.arange(COUNT) * 2,
        "kind": pa.array(
            [f"kind {n}" for n in RANDOM.integers(9, size=COUNT)], mask=np.arange(COUNT) % 7 == 0
        ),
        "score": RANDOM.random(COUNT),
        "flag": pa.array(RANDOM.random(COUNT) < 0.3, mask=np.arange(COUNT) > 30_000),
        "parts": [[n, None][: n % 3] if n % 5 else None for n in range(COUNT)],
    }
)


def chunks(path, column):
    metadata = pq.read_metadata(path)
    return [metadata.row_group(i).column(column) for i in range(metadata.num_row_groups)]


def read(path):
    return pq.ParquetFile(path, page_checksum_verification=True).read()


def query(sql, *parameters):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        return pa.table(connection.sql(sql, params=parameters))


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize("codec", ["zstd", "snappy", "gzip", "brotli", "lz4", "uncompressed"])
def test_others_read_every_codec_and_page_version(write_files, codec, version):
    (path,) = write_files(ROWS, {"parquet.compression-codec": codec, "parquet.page-version": version})

    assert chunks(path, 0)[0].compression.lower().startswith(codec)
    assert read(path) == ROWS
    assert query("from read_parquet(?)", path).cast(ROWS.schema) == ROWS


def test_a_higher_level_gives_a_smaller_file(write_files):
    sizes = [os.path.getsize(*write_files(ROWS, {"parquet.compression-level": level})) for level in (-20, 9)]

    assert sizes[0] > sizes[1]


def test_a_changed_byte_fails_the_page_checksum(write_files):
    (path,) = write_files(ROWS, {"parquet.compression-codec": "uncompressed"})
    content = bytearray(Path(path).read_bytes())
    content[chunks(path, 2)[0].data_page_offset + 500] ^= 1

    with pytest.raises(OSError, match="checksum"):
        read(io.BytesIO(content))


@pytest.mark.parametrize(
    "limit",
    [{"parquet.page-row-limit": 100}, {"parquet.page-size-bytes": 800}, {"parquet.page-size-bytes": 1}],
)
def test_small_pages_let_a_scan_skip_more(make_table, limit):
    table = make_table(ROWS, properties={f"write.{key}": str(value) for key, value in limit.items()})
    scan = table.scan(row_filter="id = 50000")

    assert scan.to_arrow().to_pylist() == ROWS.slice(25_000, 1).to_pylist()
    assert scan.metrics().rows_read <= 100
    (task,) = scan.plan_files()
    assert read(task.file.file_path.removeprefix("file://")) == ROWS


def test_row_groups_have_exact_statistics_and_page_indexes(write_files):
    (path,) = write_files(
        ROWS, {"parquet.row-group-limit": 21_000, "parquet.stats-enabled.column.flag": "false"}
    )

    assert [chunk.num_values for chunk in chunks(path, 0)] == [21_000, 21_000, 8_000]
    for column in range(3):
        for number, chunk in enumerate(chunks(path, column)):
            values = ROWS[column].slice(number * 21_000, 21_000)
            present = values.drop_null().to_pylist()
            assert (chunk.statistics.min, chunk.statistics.max) == (min(present), max(present))
            assert chunk.statistics.null_count == values.null_count
            assert chunk.has_column_index
            assert chunk.has_offset_index
    assert not any(chunk.is_stats_set or chunk.has_column_index for chunk in chunks(path, 3))


def test_bounds_leave_out_nan_and_cover_both_zeros(write_files):
    (path,) = write_files(pa.table({"some": [0.0, math.nan, 2.0], "all": [math.nan, None, math.nan]}))
    some, only_nan = chunks(path, 0)[0], chunks(path, 1)[0]

    assert (repr(some.statistics.min), some.statistics.max) == ("-0.0", 2.0)
    assert not only_nan.statistics.has_min_max
    assert not only_nan.has_column_index


def test_long_values_get_short_bounds_that_hold(write_files):
    values = ["é" * 5000, "a" * 5000]
    statistics = chunks(*write_files(pa.table({"text": values})), 0)[0].statistics

    assert statistics.min <= min(values) < max(values) <= statistics.max
    assert len(statistics.min + statistics.max) < 1000


def test_only_columns_that_repeat_get_a_dictionary(write_files):
    (usual,) = write_files(ROWS)
    (without,) = write_files(ROWS, {"parquet.dict-encoding-enabled.column.kind": "false"})

    assert [chunks(usual, column)[0].has_dictionary_page for column in range(3)] == [False, True, False]
    assert not chunks(without, 1)[0].has_dictionary_page


@pytest.mark.parametrize("repeating", [20_000, 30_000])
def test_a_full_dictionary_gives_way_to_plain_pages(write_files, repeating):
    numbers = [n % 5 if n < repeating else n for n in range(COUNT)]
    rows = pa.table({"number": numbers, "text": [str(n) for n in numbers]})

    (path,) = write_files(rows, {"parquet.dict-size-bytes": 1000})

    assert read(path) == rows
    for column in range(2):
        (chunk,) = chunks(path, column)
        assert 0 < chunk.data_page_offset - chunk.dictionary_page_offset < 1100


def excluded(path, column, value):
    found = query("select bloom_filter_excludes from parquet_bloom_probe(?, ?, ?)", path, column, value)
    return all(found[0].to_pylist())


def test_bloom_filters_hold_every_value_and_exclude_others(write_files):
    (path,) = write_files(
        ROWS, {f"parquet.bloom-filter-enabled.column.{name}": "true" for name in ("id", "kind")}
    )

    assert not any(excluded(path, "id", number) for number in range(0, 2 * COUNT, 9_998))
    assert sum(excluded(path, "id", number) for number in range(1, 21, 2)) >= 9
    assert not excluded(path, "kind", "kind 3")
    assert excluded(path, "kind", "kind 33")
    assert not excluded(path, "score", 0.5)


@pytest.mark.parametrize(
    ("key", "value", "size"),
    [("ndv.column.id", 100, 128), ("max-bytes", 4096, 4096), ("fpp.column.id", 1e-4, 2**18)],
)
def test_bloom_filters_follow_their_properties(write_files, key, value, size):
    properties = {"parquet.bloom-filter-enabled.column.id": "true", f"parquet.bloom-filter-{key}": value}
    (path,) = write_files(ROWS.select(["id"]), properties)

    (length,) = query("select bloom_filter_length from parquet_metadata(?)", path)[0].to_pylist()
    assert size < length < size + 32


def test_identifier_columns_get_a_bloom_filter(catalog):
    schema = Schema(NestedField(1, "id", LongType(), required=True), identifier_field_ids=[1])
    table = catalog.create_table("db.keyed", schema)
    table.append(ROWS.select(["id"]))

    (task,) = table.scan().plan_files()
    assert excluded(task.file.file_path.removeprefix("file://"), "id", 7)


def test_names_are_made_fit_for_avro_and_carry_their_ids(write_files):
    (path,) = write_files(pa.table({"a#b": [1], "9é": [2], "c d": [3], "c_x20d": [4]}))
    schema = pq.read_schema(path)

    assert schema.names == ["a_x23b", "_9é", "c d", "c_x20d"]
    assert [field.metadata[b"PARQUET:field_id"] for field in schema] == [b"1", b"2", b"3", b"4"]


def test_files_go_to_the_data_path_under_encoded_partitions(write_files, tmp_path):
    paths = write_files(pa.table({"p": ["a/b c", "", None]}), {"data.path": tmp_path / "elsewhere"}, ["p"])

    folders = {str(Path(path).parent.relative_to(tmp_path / "elsewhere")) for path in paths}
    assert folders == {"p=a%2Fb+c", "p=", "p=null"}


def test_spilled_partitions_keep_their_rows_in_order(write_files):
    ids = np.arange(1_500_000)
    rows = pa.table({"id": ids, "part": ids * 7 % 11, "text": pa.array(ids).cast(pa.string())})

    found = [read(path) for path in write_files(rows, partition_by=["part"])]

    assert len(found) == 11
    for part in found:
        assert part == rows.filter(ids * 7 % 11 == part["part"][0].as_py())


SHAPES = {
    "doubles": lambda: RANDOM.normal(size=300_000),
    "prices": lambda: RANDOM.normal(50, 20, size=300_000).round(2),
    "long_strings": lambda: [RANDOM.bytes(100).hex() for _ in range(30_000)],
    "tiled_strings": lambda: [RANDOM.bytes(8).hex() for _ in range(30_000)] * 10,
    "skewed": lambda: RANDOM.zipf(1.2, size=300_000),
    "short_runs": lambda: np.repeat(RANDOM.integers(4, size=30_000), RANDOM.integers(1, 40, size=30_000)),
    "sparse": lambda: pa.array(RANDOM.integers(3, size=900_000), mask=RANDOM.random(900_000) < 0.97),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_files_are_about_as_small_as_pyarrows(write_files, shape):
    rows = pa.table({"c": SHAPES[shape]()})
    theirs = io.BytesIO()
    pq.write_table(rows, theirs, compression="zstd")

    (path,) = write_files(rows)

    assert read(path) == rows
    assert os.path.getsize(path) <= theirs.tell() * 1.05
