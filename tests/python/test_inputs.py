"""Every kind of rows, through every method that writes."""

import datetime as dt
import time
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from polars.io.plugins import register_io_source

from bergy import checks
from support.samples import files_of

KINDS = {
    "table": lambda rows: rows,
    "reader": lambda rows: rows.to_reader(max_chunksize=1),
    "pandas": lambda rows: rows.to_pandas().set_axis(range(7, 7 + len(rows))),
    "polars": pl.from_arrow,
    "lazy frame": lambda rows: pl.from_arrow(rows).lazy(),
    "relation": lambda rows: duckdb.connect().from_arrow(rows),
}


def rows_of(ids, note):
    columns = {
        "id": pa.array(ids, pa.int64()),
        "part": pa.array([n % 2 for n in ids], pa.int32()),
        "note": pa.array([note if n != 4 else None for n in ids], pa.string()),
        "at": pa.array([dt.datetime(2026, 7, n) for n in ids], pa.timestamp("us", "UTC")),
        "price": pa.array([n + Decimal("0.25") for n in ids], pa.decimal128(9, 2)),
        "tags": pa.array([["a"] * n for n in ids], pa.list_(pa.string())),
    }
    return pa.table(columns)


def in_transaction(table, data):
    with table.transaction() as transaction:
        transaction.append(data)


def in_catalog_transaction(table, data):
    with table.catalog.transaction() as transaction:
        transaction.table(table.name()).upsert(data, ["id"])


def in_audit(table, data):
    with table.audit(checks=[checks.not_empty()]) as staged:
        staged.overwrite(data)


# Each with the rows of 1, 2 and 6 that it leaves, when it writes 2 and 4.
METHODS = {
    "append": (lambda table, data: table.append(data), [1, 2, 6]),
    "overwrite": (lambda table, data: table.overwrite(data, "id < 3"), [6]),
    "partitions": (lambda table, data: table.dynamic_partition_overwrite(data), [1]),
    "upsert": (lambda table, data: table.upsert(data, ["id"]), [1, 6]),
    "equality": (lambda table, data: table.upsert(data, ["id", "part"], equality_deletes=True), [1, 6]),
    "write": (lambda table, data: table.catalog.write(table.name(), data, schema_mode="merge"), [1, 2, 6]),
    "transaction": (in_transaction, [1, 2, 6]),
    "catalog transaction": (in_catalog_transaction, [1, 6]),
    "audit": (in_audit, []),
}


def content_of(rows):
    return sorted(rows.to_pylist(), key=lambda row: (row["id"], str(row["note"])))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", METHODS)
def test_each_method_takes_each_kind(make_table, method, kind):
    write, kept = METHODS[method]
    table = make_table(rows_of([1, 2, 6], "old"), ["part"])
    new = rows_of([2, 4], "new")

    write(table, KINDS[kind](new))

    expected = pa.concat_tables([rows_of(kept, "old"), new])
    assert content_of(table.refresh().scan().to_arrow()) == content_of(expected)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_makes_a_table_and_empties_it(make_table, kind):
    rows = rows_of([2, 4], "new")

    table = make_table(KINDS[kind](rows), ["day(at)"])
    assert content_of(table.scan().to_arrow()) == content_of(rows)

    table.overwrite(KINDS[kind](rows[:0]))
    assert table.scan().count() == 0


@pytest.mark.parametrize("engine", ["duckdb", "polars"])
@pytest.mark.parametrize("method", METHODS)
def test_a_query_over_a_table_goes_back_into_it(make_table, catalog, method, engine):
    write, kept = METHODS[method]
    table = make_table(rows_of([1, 2, 6], "old"), ["part"])
    if engine == "duckdb":
        result = catalog.sql("select * replace ('new' as note) from db.t0 where id = 2")
    else:
        result = table.to_polars().filter(id=2).with_columns(note=pl.lit("new"))

    write(table, result)

    expected = pa.concat_tables([rows_of(kept, "old"), rows_of([2], "new")])
    assert content_of(table.refresh().scan().to_arrow()) == content_of(expected)


IDS = pa.schema({"id": pa.int64()})
LAZY_KINDS = {
    "reader": lambda batches: pa.RecordBatchReader.from_batches(IDS, batches),
    "lazy frame": lambda batches: register_io_source(
        lambda *pushed_down: map(pl.from_arrow, batches), schema={"id": pl.Int64}
    ),
    "relation": lambda batches: duckdb.connect().from_arrow(pa.RecordBatchReader.from_batches(IDS, batches)),
}


@pytest.mark.parametrize("kind", LAZY_KINDS)
@pytest.mark.parametrize("method", ["append", "overwrite", "write", "audit"])
def test_lazy_rows_are_written_before_the_last_are_made(make_table, method, kind):
    if kind == "lazy frame" and not hasattr(pl.LazyFrame, "collect_batches"):
        pytest.skip("this Polars cannot stream a result")
    table = make_table(pa.table({"id": [5]}), properties={"write.target-file-size-bytes": 100_000})
    batch = pa.record_batch(
        {"id": pl.int_range(200_000, eager=True).hash().reinterpret(signed=True).to_arrow()}
    )
    file_counts = []

    def batches():
        while len(file_counts) < 500 and file_counts[-1:] <= [1]:
            file_counts.append(len(files_of(table, "*.parquet")))
            # DuckDB's reader runs ahead as fast as it can, and could be done before the write has begun.
            time.sleep(0.1 if len(file_counts) > 100 else 0)
            yield batch

    METHODS[method][0](table, LAZY_KINDS[kind](batches()))

    assert file_counts[-1] > 1
    assert table.refresh().scan("id != 5").count() == 200_000 * len(file_counts)


@pytest.mark.parametrize("kind", LAZY_KINDS)
def test_lazy_rows_that_fail_halfway_commit_nothing(make_table, kind):
    table = make_table(pa.table({"id": [5]}))
    before = files_of(table)

    def batches():
        yield from [pa.record_batch({"id": range(200_000)})] * 15
        raise OSError("the source broke")

    with pytest.raises(Exception, match="the source broke"):
        table.append(LAZY_KINDS[kind](batches()))

    assert (table.refresh().scan().count(), files_of(table)) == (1, before)
