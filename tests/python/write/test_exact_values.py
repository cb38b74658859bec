"""What DuckDB, pandas and Polars hand over is stored as it is, or refused."""

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import uuid4

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

FLOAT, DOUBLE = pa.float32(), pa.float64()
LARGEST_UNSIGNED = f"'{2**128 - 1}'::uhugeint"


def values_of(table):
    return table.scan().to_arrow()["x"].to_pylist()


@pytest.mark.parametrize(
    ("value", "kind", "stored"),
    [
        ("0.1", DOUBLE, 0.1),
        ("0.1", FLOAT, 0.1),
        ("0.1::decimal(38, 20)", FLOAT, 0.1),
        ("-0.00000015::decimal(38, 20)", DOUBLE, -1.5e-7),
        ("0.30000000000000004", DOUBLE, 0.30000000000000004),
        ("1234567.89", DOUBLE, 1234567.89),
        ("null::decimal(38, 2)", DOUBLE, None),
        (f"{2**70}::decimal(38, 2)", DOUBLE, 2.0**70),
        (f"{-(2**70)}::hugeint", DOUBLE, -(2.0**70)),
        ("sum(16777216)", FLOAT, 16777216.0),
        ("sum(9007199254740993)", pa.int64(), 9007199254740993),
        ("7::uhugeint", pa.int64(), 7),
        ("7::uhugeint", pa.decimal128(38, 0), Decimal(7)),
        ("[[sum(1), null], null]", pa.list_(pa.list_(DOUBLE)), [[1.0, None], None]),
        ("{'a b': [0.1::decimal(30, 9)]}", pa.struct({"a b": pa.list_(DOUBLE)}), {"a b": [0.1]}),
        ("map {'k': sum(2)}", pa.map_(pa.string(), DOUBLE), [("k", 2.0)]),
    ],
)
def test_a_duckdb_number_that_keeps_its_digits_is_stored(catalog, value, kind, stored):
    table = catalog.create_table("db.t", pa.schema({"x": kind}))

    table.append(duckdb.sql(f"select {value} x"))

    assert values_of(table) == pa.array([stored], kind).to_pylist()


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ("sum(9007199254740993)", DOUBLE),
        ("9007199254740993::uhugeint", DOUBLE),
        ("0.12345678901234567891", DOUBLE),
        ("sum(16777217)", FLOAT),
        ("16777217", FLOAT),
        ("1234567.89::decimal(9, 2)", FLOAT),
        ("[[1, sum(16777217)]]", pa.list_(pa.list_(FLOAT))),
        ("array_value(sum(16777217))", pa.list_(FLOAT)),
        ("[{'a': 1234567.89}]", pa.list_(pa.struct({"a": FLOAT}))),
        ("map {'k': 1234567.89}", pa.map_(pa.string(), FLOAT)),
    ],
)
def test_a_duckdb_number_that_would_be_rounded_is_refused(catalog, value, kind):
    table = catalog.create_table("db.t", pa.schema({"x": kind}))

    with pytest.raises((ValueError, OSError, duckdb.Error), match=r"column 'x'.*(lose digits|fit|exact)"):
        table.append(duckdb.sql(f"select {value} x"))
    assert table.refresh().snapshots() == []


@pytest.mark.parametrize("is_in_iterator", [False, True])
@pytest.mark.parametrize(
    ("value", "words"),
    [
        (LARGEST_UNSIGNED, "cast"),
        (f"[{{'a': {LARGEST_UNSIGNED}}}]", "cast"),
        (f"'{2**127 - 1}'::hugeint", "column 'x'"),
        ("'12:00:00+02'::timetz", "column 'x'.*TIME WITH TIME ZONE"),
        ("{'a': ['12:00:00+02'::timetz]}", "column 'x'.*TIME WITH TIME ZONE"),
        ("'101'::bit", "column 'x'.*BIT"),
    ],
)
def test_a_duckdb_value_that_no_column_holds_makes_no_table(catalog, value, words, is_in_iterator):
    rows = duckdb.sql(f"select {value} x")

    with pytest.raises((ValueError, OSError, duckdb.Error), match=words):
        catalog.write("db.t", [rows] if is_in_iterator else rows)
    assert catalog.list_tables("db") == []


@pytest.mark.parametrize(
    "shape",
    [
        lambda frame: frame.groupby("k").sum(),
        lambda frame: frame.set_index(["k", "x"]),
        lambda frame: frame.set_index("k", append=True),
        lambda frame: frame.set_index("k", drop=False),
        lambda frame: [frame[:1].set_index("k"), frame[1:]],
    ],
)
def test_named_levels_of_a_pandas_index_are_columns(make_table, shape):
    columns = {"k": [7, 8], "x": [1, 2]}

    assert make_table(shape(pd.DataFrame(columns))).scan().to_arrow().to_pydict() == columns


@pytest.mark.parametrize(
    "rows",
    [
        pa.table({"x\0b": [2]}),
        pa.record_batch({"s": [{"y\0b": 2}]}),
        [pa.table({"x\0b": [2]})],
        pd.DataFrame({"x\0b": [2]}),
    ],
)
def test_a_name_with_a_nul_fills_no_other_column(make_table, rows):
    table = make_table(pa.table({"x": [1], "s": [{"y": 1}]}))

    with pytest.raises(ValueError, match="NUL"):
        table.append(rows)
    assert values_of(table) == [1]


def test_an_index_keeps_its_name_under_columns_of_several_levels(make_table):
    frame = pd.DataFrame({"k": [7], "x": [1]}).groupby("k").agg({"x": ["sum"]})
    assert make_table(frame).scan().to_arrow().to_pydict() == {"k": [7], "('x', 'sum')": [1]}


def test_relations_in_an_iterator_are_fitted_to_the_table(make_table):
    table = make_table(pa.table({"x": [1.0]}))
    table.append([duckdb.sql("select 1.5 x"), duckdb.sql("select 2.25 x")])
    assert sorted(values_of(table)) == [1.0, 1.5, 2.25]


DAY, NAIVE, ZONE = date(2020, 1, 1), datetime(2020, 1, 1, 17, 30), timezone(timedelta(hours=2))
AWARE = NAIVE.replace(tzinfo=ZONE)


def objects(*values):
    return pd.DataFrame({"x": pd.Series(values, dtype=object)})


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (objects(DAY, NAIVE), "both a date and a datetime"),
        (objects(DAY, 20200102), "both a date and a value of type int"),
        (objects(NAIVE, 0), "a value of type int"),
        (objects(NAIVE, AWARE), "a zone and a datetime with no zone"),
        (objects(AWARE, NAIVE), "a zone and a datetime with no zone"),
        (objects(time(1, tzinfo=ZONE)), "a time with a zone"),
        (pd.DataFrame({"x": pd.period_range("2020-01", periods=2, freq="M")}), "periods"),
        (pl.DataFrame({"x": pl.Series([uuid4()], dtype=pl.Object)}), "Python objects"),
        (pl.LazyFrame({"x": pl.Series([uuid4()], dtype=pl.Object)}), "Python objects"),
    ],
)
def test_a_frame_whose_values_would_change_is_refused(catalog, rows, words):
    with pytest.raises(ValueError, match=f"column 'x' .*{words}"):
        catalog.write("db.t", rows)
    assert catalog.list_tables("db") == []


@pytest.mark.parametrize(
    "values",
    [
        [DAY, None],
        [NAIVE, pd.Timestamp(NAIVE), None],
        [AWARE, AWARE.astimezone(timezone.utc)],
        [time(1), None],
    ],
)
def test_objects_of_one_kind_are_stored(make_table, values):
    assert values_of(make_table(objects(*values))) == values
