"""Columns keep their values and types on the way through pandas and DuckDB."""

import datetime as dt
from collections.abc import Iterator
from decimal import Decimal

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

from bergy.pipeline import Input
from support.pipelines import numbers

ROWS = pa.table(
    {
        "id": [1, 2, 3],
        "day": [None, dt.date(2026, 7, 1), None],
        "amount": pa.array([Decimal("1.50"), Decimal("100.25"), None], pa.decimal128(9, 2)),
        "tags": pa.array([[("a", "b")], [], None], pa.map_(pa.string(), pa.string())),
        "large": [2**60 + 1, None, 1],
    }
)


def rows_of(catalog, name):
    return catalog.load_table(name).scan().to_arrow()


@pytest.mark.parametrize("most", [0, 1, 3])
def test_a_frame_keeps_the_types_of_its_input_however_few_its_rows(pipe, catalog, most):
    catalog.write("db.typed", ROWS)

    @pipe.step(reads={"typed": "db.typed"})
    def some(typed: pd.DataFrame):
        return typed[typed.id <= most]

    @pipe.step(writes="db.out")
    def out(some: pd.DataFrame):
        return some

    pipe.run()
    assert rows_of(catalog, "db.out").equals(rows_of(catalog, "db.typed")[:most])


def test_a_stream_of_frames_may_begin_with_empty_ones(pipe, catalog):
    pipe.step(lambda: ROWS.select(["id", "day", "amount"]).to_batches(1), name="batches")

    @pipe.step(writes="db.out")
    def out(batches: Iterator[pd.DataFrame]):
        yield from (pd.DataFrame(), pd.DataFrame({"id": []}))
        for frame in batches:
            yield frame[frame.id > 1]

    pipe.run()
    assert rows_of(catalog, "db.out").equals(ROWS.select(["id", "day", "amount"])[1:])


@pytest.mark.parametrize(
    "values", [[None, "a", None], [1, 2.5, 3], [Decimal("1.5"), Decimal("100.25")], [[], [1], None]], ids=str
)
def test_batches_get_the_type_that_holds_them_all(pipe, catalog, values):
    pipe.step(lambda: (pa.table({"value": [value]}) for value in values), name="out", writes="db.out")
    pipe.run()
    assert rows_of(catalog, "db.out")["value"].to_pylist() == values


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, "a"], "value is string in a batch, but int64 before"),
        ([Decimal("0.1"), 0.5], "value is double in a batch"),
        ([2**60 + 1, 0.5], str(2**60 + 1)),
    ],
)
def test_batches_that_no_type_holds_are_an_error(pipe, values, message):
    pipe.step(lambda: (pa.table({"value": [value]}) for value in values), name="out")
    with pytest.raises(ValueError, match=message):
        pipe.run()


def test_a_series_with_a_name_is_a_column(pipe, catalog):
    frame = pd.DataFrame({"word": ["a", "a"], "id": [1, 2]})
    pipe.step(lambda name: frame.groupby("word").id.sum().rename(name), name="out", writes="db.out")
    pipe.run({"name": "total"})
    assert rows_of(catalog, "db.out").to_pylist() == [{"word": "a", "total": 3}]
    with pytest.raises(TypeError, match="needs a name"):
        pipe.run({"name": None})


def test_a_sum_from_duckdb_is_an_integer_where_it_fits(pipe, catalog):
    pipe.step(lambda: numbers(2**62, 2**62, 3), name="made")

    @pipe.step
    def summed(made: duckdb.DuckDBPyRelation):
        return made.aggregate("sum(id % 4) AS small, sum(id) AS large")

    @pipe.step(writes="db.out")
    def halved(summed: pd.DataFrame):
        return summed.assign(small=summed.small * 0.5)

    pipe.run()
    assert rows_of(catalog, "db.out").to_pylist() == [{"small": 1.5, "large": 2**63 + 3}]


def test_a_frame_with_no_rows_takes_the_tables_types(pipe, catalog):
    @pipe.step(reads={"source": Input("db.source", incremental=True)}, writes="db.out")
    def labelled(source: pd.DataFrame):
        return source[["id"]].assign(label=source.id.map(str))

    assert [pipe.run().steps["labelled"].rows_out for _ in range(2)] == [3, 0]
    catalog.write("db.out", pd.DataFrame({"id": [], "label": []}), mode="overwrite")
    assert catalog.load_table("db.out").scan().count() == 0
    with pytest.raises(ValueError, match="other"):
        catalog.write("db.out", pd.DataFrame({"other": []}))
