"""explain() and metrics() name the cause of poor pruning, and a remedy that works."""

import random

import pyarrow as pa
import pytest

from bergy.expressions import BBoxIntersects

NO_BOUNDS = {"write.metadata.metrics.default": "counts"}


@pytest.fixture
def table_of(make_table):
    """Of eight files."""

    def make(*, is_shuffled, properties=None):
        numbers = list(range(80_000))
        if is_shuffled:
            random.Random(1).shuffle(numbers)
        rows = pa.table({"x": numbers, "y": [number * 7 % 1000 for number in numbers]})
        table = make_table(rows[:10_000], properties=properties)
        for first in range(10_000, len(rows), 10_000):
            table.append(rows[first : first + 10_000])
        return table

    return make


def causes(table, row_filter):
    scan = table.scan(row_filter)
    scan.to_arrow()
    return scan.explain().cause, scan.metrics().cause


def test_missing_statistics(table_of):
    table = table_of(is_shuffled=False, properties=NO_BOUNDS)
    plan = table.scan("x = 5").explain()
    assert causes(table, "x = 5") == ("missing statistics",) * 2
    assert plan.files_without_statistics == 8
    assert "write.metadata.metrics.column.x=full" in plan.remedy
    assert plan.remedy in str(plan)

    table.transaction().set_properties({"write.metadata.metrics.column.x": "full"}).commit_transaction()
    table.maintenance.rewrite_data_files(rewrite_all=True)
    assert causes(table, "x = 5") == (None, None)


def test_unsorted_files(table_of):
    table = table_of(is_shuffled=True)
    plan = table.scan("x = 40000").explain()
    assert causes(table, "x = 40000") == ("unsorted files",) * 2
    assert plan.files_without_statistics == 0
    assert 'rewrite_data_files(strategy="sort", sort_by=["x"])' in plan.remedy

    table.maintenance.rewrite_data_files(strategy="sort", sort_by=["x"])
    assert causes(table, "x = 40000") == (None, None)


def test_several_columns_need_a_curve(table_of):
    box = BBoxIntersects(("x", "y", "x", "y"), (40_000, 500, 40_100, 510))
    assert 'strategy="hilbert", sort_by=["x", "y"]' in table_of(is_shuffled=True).scan(box).explain().remedy


def test_only_a_read_shows_disorder_inside_one_file(table_of):
    table = table_of(is_shuffled=True)
    table.maintenance.rewrite_data_files()
    assert causes(table, "x BETWEEN 40000 AND 40010") == (None, "unsorted files")


@pytest.mark.parametrize("row_filter", ["x = 5", "x > 5", "x != 5", "x IS NOT NULL", "TRUE"])
def test_sorted_files_are_blamed_for_nothing(table_of, row_filter):
    assert causes(table_of(is_shuffled=False), row_filter) == (None, None)
