"""Scans of tables whose files other engines wrote: filters, pruning, and old or other types."""

import datetime as dt
import io
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bergy.expressions import In, NotIn
from support.filters import matching_ids
from support.random_tables import random_case, random_filter
from support.rows import by_id, ids, to_arrow

COUNT = 40_000


def random_options(random):
    return {
        "row_group_size": random.choice([100, 700, 10_000]),
        "max_rows_per_page": random.choice([5, 64, 10_000]),
        "write_batch_size": random.choice([5, 1024]),
        "use_dictionary": random.random() < 0.7,
        "dictionary_pagesize_limit": random.choice([100, 2**20]),
        "data_page_version": random.choice(["1.0", "2.0"]),
        "compression": random.choice(["none", "snappy", "zstd"]),
        "write_page_index": random.random() < 0.6,
        "write_statistics": random.random() < 0.8,
        "store_decimal_as_integer": random.random() < 0.5,
    }


@pytest.mark.parametrize("seed", range(60))
def test_filtered_scans_of_random_pyarrow_files_equal_the_filtered_rows(table_over, path, seed):
    case = random_case(seed, depth=2)
    rows = to_arrow(case.schema, case.rows)
    pq.write_table(rows, path, **random_options(case.random))
    table = table_over(rows.schema, path)

    for _ in range(12):
        row_filter = random_filter(case.schema, case.rows, case.random)
        found = table.scan(row_filter=row_filter.expression()).to_arrow()
        found.validate(full=True)
        pq.write_table(found, io.BytesIO())
        assert by_id(found) == by_id([case.rows[i] for i in matching_ids(row_filter, case.rows)]), row_filter


def write_with_duckdb(rows, path):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as duck:
        duck.register("rows", rows)
        duck.execute(f"COPY rows TO '{path}' (ROW_GROUP_SIZE 10240)")


def write_with_polars(rows, path):
    pl.from_arrow(rows).write_parquet(path, row_group_size=10_000, data_page_size=4000)


@pytest.mark.parametrize("write", [write_with_duckdb, write_with_polars])
def test_filters_on_files_of_other_engines(table_over, path, write):
    real = [float("nan") if i % 9000 < 1500 else None if i % 7 == 0 else i % 50 - 25.0 for i in range(COUNT)]
    word = [None if i % 11 == 0 else f"é{i // 100 % 90 * 2}" for i in range(COUNT)]
    rows = pa.table({"id": range(COUNT), "real": real, "word": word})
    write(rows, path)
    table = table_over(rows.schema, path)

    for text, holds in {
        "id >= 12345 AND id < 12400": lambda i: 12345 <= i < 12400,
        "real IS NAN": lambda i: real[i] != real[i],
        "real IS NULL": lambda i: real[i] is None,
        "real > -100": lambda i: real[i] is not None and real[i] > -100,
        "real = 0": lambda i: real[i] == 0,
        "word = 'é42'": lambda i: word[i] == "é42",
        "word = 'é43'": lambda _: False,
        "word > 'z'": lambda i: word[i] is not None,
    }.items():
        assert ids(table.scan(row_filter=text)) == list(filter(holds, range(COUNT))), text


def metrics_of(table, row_filter, wanted_ids):
    scan = table.scan(row_filter=row_filter)
    assert ids(scan) == wanted_ids
    return scan.metrics()


def test_each_level_of_pruning_skips_what_it_can(table_over, path):
    spread = [i * 7919 % COUNT for i in range(COUNT)]
    word = ["b" if i == 25_000 else "ac"[i % 2] for i in range(COUNT)]
    rows = pa.table({"id": range(COUNT), "spread": spread, "word": word})
    options = {"row_group_size": 10_000, "max_rows_per_page": 1000, "write_page_index": True}
    pq.write_table(
        rows,
        path,
        use_dictionary=["word"],
        bloom_filter_options={"spread": {"ndv": 10_000, "fpp": 1e-4}},
        **options,
    )
    table = table_over(rows.schema, path)

    by_key = metrics_of(table, "id = 12345", [12345])
    assert (by_key.row_groups_skipped_by_statistics, by_key.rows_skipped_by_page_index, by_key.rows_read) == (
        3,
        9000,
        1000,
    )
    assert metrics_of(table, "word = 'b'", [25_000]).row_groups_skipped_by_dictionary == 3
    assert metrics_of(table, "spread = 20000", [spread.index(20_000)]).row_groups_skipped_by_bloom_filter == 3


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_page_headers_prune_where_there_is_no_page_index(table_over, path, version):
    rows = pa.table({"id": range(COUNT), "word": [None if i % 7 else f"w{i:05}" for i in range(COUNT)]})
    pq.write_table(rows, path, max_rows_per_page=1000, write_page_index=False, data_page_version=version)
    table = table_over(rows.schema, path)

    assert metrics_of(table, "id = 12345", [12345]).rows_read == 1000
    assert metrics_of(table, "word = 'w00700' OR word = 'w35000'", [700, 35_000]).rows_read == 2000
    assert table.scan(row_filter="word IS NULL").count() == rows["word"].null_count


@pytest.mark.parametrize("distinct", [2, 256, 257, 1024, 1025, 2049, 4096, 4097, 9000])
def test_filters_on_dictionaries_of_any_size(table_over, path, distinct):
    values = [None if i % 101 == 0 else i * 7919 % distinct for i in range(COUNT)]
    rows = pa.table({"id": range(COUNT), "value": values})
    pq.write_table(rows, path)
    wanted = set(range(0, distinct, 3)) | {distinct - 1}

    scan = table_over(rows.schema, path).scan(row_filter=In("value", wanted))
    assert ids(scan) == [i for i, value in enumerate(values) if value in wanted]


@pytest.mark.parametrize(
    ("stored", "wanted", "values", "text"),
    [
        (pa.int32(), pa.int64(), [-5, 7, 9], "x = -5"),
        (pa.uint32(), pa.int64(), [2**32 - 1, 1, 2], "x = 4294967295"),
        (pa.uint8(), pa.int32(), [255, 1, 2], "x = 255"),
        (pa.float32(), pa.float64(), [-0.0, 1.5, -2.5], "x = 0"),
        (pa.decimal128(5, 2), pa.decimal128(30, 2), [Decimal("-1.28"), Decimal(1), Decimal(-9)], "x = -1.28"),
        (pa.timestamp("ms"), pa.timestamp("us"), [-1, 5, -9], "x = '1969-12-31T23:59:59.999'"),
        (pa.time32("ms"), pa.time64("us"), [1000, 5, 9000], "x = '00:00:01'"),
        (pa.date32(), pa.timestamp("us"), [1, 0, 2], "x = '1970-01-02T00:00:00'"),
        (pa.binary(), pa.string(), [b"b", b"a", b"c"], "x = 'b'"),
    ],
    ids=str,
)
@pytest.mark.parametrize("use_dictionary", [False, True])
def test_values_bounds_and_bloom_filters_are_promoted(
    table_over, path, stored, wanted, values, text, use_dictionary
):
    rows = pa.table({"id": [0, 1, 2], "x": pa.array(values, stored)})
    pq.write_table(rows, path, use_dictionary=use_dictionary, bloom_filter_options={"x": {"ndv": 100}})
    schema = pa.schema({"id": pa.int64(), "x": wanted})
    table = table_over(schema, path)

    assert table.scan().to_arrow()["x"].equals(rows.cast(schema)["x"])
    assert ids(table.scan(row_filter=text)) == [0]


@pytest.mark.parametrize("as_int96", [False, True])
def test_nanoseconds_are_floored_before_the_filter(table_over, path, as_int96):
    rows = pa.table({"id": [0, 1, 2], "at": pa.array([-1, 1999, 2000], pa.timestamp("ns"))})
    pq.write_table(rows, path, row_group_size=1, use_deprecated_int96_timestamps=as_int96)
    table = table_over(pa.schema({"id": pa.int64(), "at": pa.timestamp("us")}), path)

    assert table.scan().to_arrow()["at"].cast("int64").to_pylist() == [-1, 1, 2]
    assert ids(table.scan(row_filter="at <= '1970-01-01T00:00:00.000001'")) == [0, 1]
    assert ids(table.scan(row_filter="at = '1969-12-31T23:59:59.999999'")) == [0]


@pytest.mark.parametrize("spell", [int, str, float, Decimal, lambda i: dt.date.fromordinal(i + 1)])
def test_lists_of_100_000_values(table_over, path, spell):
    rows = pa.table({"id": range(COUNT), "x": [spell(i) for i in range(COUNT)]})
    pq.write_table(rows, path, row_group_size=30_000)
    table = table_over(rows.schema, path)
    members = [spell(3 * i) for i in range(100_000)]

    assert ids(table.scan(row_filter=In("x", members))) == list(range(0, COUNT, 3))
    assert ids(table.scan(row_filter=NotIn("x", members))) == [i for i in range(COUNT) if i % 3]


@pytest.mark.parametrize(
    ("field", "mapped", "words"),
    [
        (pa.field("x", pa.int64()), False, "lacks field ids.*name mapping"),
        (pa.field("x", pa.int32()), True, "column 'x': the file has int64, which cannot be read as int32"),
        (pa.field("x", pa.list_(pa.int64())), True, "column 'x'.*cannot be read as a list"),
        (pa.field("x", pa.int64(), nullable=False), True, "column 'x': it is required, but holds a null"),
        (pa.field("y", pa.int64(), nullable=False), True, "column 'y' is required, but the file lacks it"),
    ],
)
def test_a_file_that_does_not_fit_its_table_is_an_error(table_over, path, field, mapped, words):
    pq.write_table(pa.table({"x": [1, None]}), path)
    with pytest.raises(Exception, match=rf"rows\.parquet: .*{words}"):
        table_over(pa.schema([field]), path, mapped=mapped).scan().to_arrow()
