import datetime as dt
import operator
from decimal import Decimal
from functools import reduce
from random import Random

import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import bergy
from bergy._polars import to_frame
from support.edge_table import PATHS, random_condition, write_edge_table
from support.random_tables import seeds
from support.samples import files_of

COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
EARLY = dt.datetime(2026, 1, 1)


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    table, rows = write_edge_table(bergy.connect(tmp_path_factory.mktemp("warehouse")))
    return table.to_polars(), to_frame(rows).lazy()


def agree(twins, predicate):
    ours, theirs = (sorted(frame.filter(predicate).select("id").collect()["id"]) for frame in twins)
    assert ours == theirs, predicate
    return len(ours)


def operands(path):
    column = reduce(lambda parent, name: parent.struct.field(name), path[1:], pl.col(path[0]))
    values = PATHS[path]
    series = pl.from_arrow(getattr(values, "storage", values))
    if isinstance(values, pa.ExtensionArray) and hasattr(column, "ext"):
        column = column.ext.storage()
    if series.dtype.is_temporal():
        return column, series, [pl.lit(value).cast(series.dtype) for value in series.to_physical()]
    return column, series, [pl.lit(value, series.dtype) for value in series]


def test_the_frame_has_the_tables_rows(twins):
    ours, theirs = twins
    assert ours.collect_schema() == theirs.collect_schema()
    assert_frame_equal(ours.collect().sort("id"), theirs.collect())
    assert ours.select(pl.len()).collect().item() == 342
    assert ours.filter(pl.col("id") < 0).collect().schema == theirs.collect_schema()


@pytest.mark.parametrize("path", PATHS, ids=".".join)
def test_every_comparison_with_every_edge_value(twins, path):
    column, _, constants = operands(path)
    assert (
        len({agree(twins, compare(column, constant)) for compare in COMPARISONS for constant in constants})
        > 1
    )


@pytest.mark.parametrize("seed", seeds("1-3"))
def test_random_filters(twins, seed):
    random = Random(seed)

    def predicate(path, values):
        column, series, constants = operands(path)
        first, second = random.choices(constants, k=2)
        members = series.gather(random.choices(range(len(series)), k=3))
        members = members.extend_constant(None, random.random() < 0.2).implode()
        forms = [compare(column, first) for compare in COMPARISONS]
        forms += [first < column, column.is_null(), column.is_not_null(), column.eq_missing(first)]
        forms += [column.is_in(members, nulls_equal=nulls_equal) for nulls_equal in (False, True)]
        forms += [column.is_between(first, second, random.choice(["both", "left", "right", "none"]))]
        if series.dtype.is_float():
            forms += [column.is_nan(), column.is_not_nan(), column.abs() > 1]
        if series.dtype.is_numeric() and path != ("wide",):
            forms += [random.choice(COMPARISONS)(column, other) for other in (0.1, 1, 16777217, 2.0**53)]
        if series.dtype == pl.Datetime and not series.dtype.time_zone:
            forms += [random.choice(COMPARISONS)(column, dt.datetime(1970, 1, 1, microsecond=1))] * 2
        forms += [column.str.starts_with("a")] * 2 if series.dtype == pl.String else []
        return random.choice(forms + [column] * 4 * (series.dtype == pl.Boolean))

    joiners = (operator.invert, operator.and_, operator.or_)
    found = [agree(twins, random_condition(random, predicate, *joiners)) for _ in range(150)]
    assert sum(0 < count < 342 for count in found) > 75


def part(number):
    moment = EARLY + dt.timedelta(days=9 * number)
    row = {"id": number, "x": number / 2, "name": "ab"[number], "at": moment, "day": moment.date()}
    row |= {"utc": moment.replace(tzinfo=dt.timezone.utc), "price": Decimal(f"{number}.50")}
    return pa.Table.from_pylist([row | {"flag": number == 0, "s": {"n": number}}] * 3)


@pytest.fixture
def half_lost(make_table):
    """The file of part 1 is gone."""
    table = make_table(part(1))
    (lost,) = files_of(table, "*.parquet")
    table.append(part(0))
    lost.unlink()
    return table


@pytest.mark.parametrize(
    "predicate",
    [
        pl.col("id") == 0,
        pl.col("id").is_in([0, 5]),
        ~(pl.col("id") > 0),
        pl.col("x") < 0.25,
        pl.col("x").is_between(-1, 0) | pl.col("x").is_null(),
        pl.col("name").str.starts_with("a"),
        (pl.col("name") == "a") & (pl.col("id").abs() < 9),
        pl.col("at") <= EARLY,
        pl.col("utc") <= EARLY.replace(tzinfo=dt.timezone.utc),
        pl.col("day") == EARLY.date(),
        pl.col("price") < 1,
        pl.col("flag"),
        pl.col("s").struct.field("n") == 0,
    ],
    ids=str,
)
def test_pruned_files_are_never_opened(half_lost, predicate):
    assert half_lost.to_polars().filter(predicate).select("id").collect()["id"].to_list() == [0, 0, 0]


def test_a_limit_stops_the_read_and_comes_before_a_later_filter(half_lost):
    frame = half_lost.to_polars()

    assert len(frame.head(2).collect()) == 2
    assert frame.head(3).filter(pl.col("id") == 1).collect().is_empty()
    with pytest.raises(Exception, match=r"\.parquet"):
        frame.collect()


def test_only_the_selected_columns_are_read(make_table):
    scan = make_table(
        pa.table({"id": [1] * 99_999, "noise": [str(hash((n,))) for n in range(99_999)]})
    ).scan()

    scan._to_lazy_frame().select("noise").collect()
    with_noise = scan.metrics().bytes_read
    scan._to_lazy_frame().select("id").collect()

    assert 0 < scan.metrics().bytes_read < with_noise / 10


def test_a_frame_keeps_its_snapshot_and_can_be_written_back(make_table):
    table = make_table(pa.table({"id": [1, 2]}))
    frame = table.to_polars()

    table.append(frame.with_columns(pl.col("id") + 2))
    table.upsert(frame.join(frame, on="id").with_columns(pl.col("id") * 4), ["id"])

    assert frame.filter(pl.col("id").map_elements(bool, pl.Boolean)).collect()["id"].to_list() == [1, 2]
    assert sorted(table.scan("id > 1").to_polars()["id"]) == [2, 3, 4, 8]
