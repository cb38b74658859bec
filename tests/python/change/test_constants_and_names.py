"""A constant or a name that could mean something else changes no row."""

import pickle
from datetime import date, datetime, time, timedelta, timezone

import numpy
import polars as pl
import pyarrow as pa
import pytest

from bergy import checks
from bergy.expressions import EqualTo, In
from bergy.expressions.parser import parse
from bergy.pipeline._filters import bind
from bergy.schema import Schema
from bergy.types import DateType, NestedField, TimestampType, TimestamptzType

NOON = datetime(2026, 1, 1, 12)
ZONED = NOON.replace(tzinfo=timezone(timedelta(hours=2)))
ROW = {"d": date(2022, 1, 8), "t": time(12), "ts": NOON, "tz": ZONED, "times": [NOON]}


@pytest.fixture
def table(make_table):
    return make_table(pa.Table.from_pylist([ROW]), properties={"format-version": "3"})


@pytest.fixture
def twins(make_table):
    return make_table(
        pa.table({"a.b": [1, 2], "a": [{"b": 2}, {"b": 1}], "l.x": [3, 4], "l": [[{"x": 4}], []]})
    )


@pytest.mark.parametrize("column", ["d", "t", "ts", "tz"])
def test_a_number_is_no_date_or_time(table, column):
    for change in [
        lambda: table.delete(f"{column} < 20260301"),
        lambda: table.delete(f"{column} NOT IN (1, 2)"),
        lambda: table.delete(pickle.loads(pickle.dumps(~parse(f"{column} = 1")))),
        lambda: table.delete(bind(f"{column} > :since", lambda _: 2027)),
        lambda: table.update({column: 1782950400}),
        lambda: table.update({column: "20260301"}),
        lambda: checks.between(column, 0, 20260301)(table.scan().to_arrow()),
    ]:
        with pytest.raises(ValueError, match=r"write a \w+ as '"):
            change()
    assert table.scan().to_arrow().to_pylist() == [ROW]


def test_an_expression_takes_an_integer_for_days(table):
    assert table.scan(EqualTo("d", 19000)).count() == 1
    assert parse("x IN (1, -2)") == In("x", [1, -2])
    assert repr(parse("x = 1")) == repr(EqualTo("x", 1))


@pytest.mark.parametrize(
    "values",
    [{"ts": ZONED}, {"tz": NOON}, {"tz": numpy.datetime64(NOON)}, {"times": [NOON, ZONED]}, {"d": ZONED}],
)
def test_an_update_neither_drops_a_zone_nor_makes_one_up(table, values):
    with pytest.raises(ValueError, match=r"has (a|no) zone"):
        table.update(values)

    table.update({"ts": NOON, "tz": ZONED})
    assert table.scan().to_arrow().to_pylist() == [ROW]


@pytest.mark.parametrize(
    ("column", "kind", "default"),
    [("ts", TimestampType(), ZONED), ("tz", TimestamptzType(), NOON), ("d", DateType(), 20260301)],
)
def test_a_default_follows_the_same_rules(table, column, kind, default):
    with pytest.raises(ValueError, match=r"zone|Invalid default"):
        table.update_schema().add_column("new", kind, default_value=default).commit()
    with pytest.raises(ValueError, match=r"zone|Invalid default"):
        table.update_schema().set_default_value(column, default).commit()
    with pytest.raises(ValueError, match=r"zone|Invalid default"):
        table.update_schema().add_column("new", kind).set_default_value("new", default).commit()
    with pytest.raises(ValueError, match=r"zone|Invalid default|not a"):
        table.update_schema().union_by_name(
            Schema(NestedField(1, "new", kind, write_default=default))
        ).commit()

    table.update_schema().add_column("new", kind, default_value=ROW[column]).commit()
    assert table.scan().to_arrow()["new"].to_pylist() == [ROW[column]]


def test_an_underscore_in_like_is_itself_escaped_or_not(make_table):
    table = make_table(pa.table({"s": ["a_b", "axb"]}))

    for like in ["s LIKE 'a_%'", r"s LIKE 'a\_%'", bind("s LIKE :p", lambda _: r"a\_%")]:
        assert table.scan(like).to_arrow()["s"].to_pylist() == ["a_b"]


def test_a_name_that_fits_two_fields_is_refused_until_one_is_renamed(twins):
    for use in [
        lambda: twins.delete('"a"."b" = 1'),
        lambda: twins.delete('"a.b" = 1'),
        lambda: twins.scan(selected_fields=["a.b"]).to_arrow(),
        lambda: twins.update({"a.b": 5}),
        lambda: twins.upsert(twins.scan().to_arrow(), join_cols=["a.b"]),
        lambda: twins.update_schema().delete_column(("a", "b")).commit(),
    ]:
        with pytest.raises(ValueError, match="fits several columns"):
            use()

    twins.update_schema().rename_column("a", "s").commit()
    twins.delete("s.b = 1")
    assert twins.scan('"a.b" > 0').to_arrow()["a.b"].to_pylist() == [1]


def test_engines_tell_such_fields_apart(twins):
    query = twins.scan().to_duckdb("t").sql
    assert query('select "a.b", "l.x" from t where a.b = 1').fetchall() == [(2, 4)]
    assert query('select a.b from t where "a.b" = 1 and "l.x" = 3').fetchall() == [(2,)]

    frame = twins.to_polars().filter(pl.col("a").struct.field("b") == 1)
    assert frame.select("a.b", "l.x").collect().rows() == [(2, 4)]
