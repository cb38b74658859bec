"""The built-in checks. On a table and on plain rows they must find the same."""

import datetime as dt
import math
import random
import uuid
from decimal import Decimal

import pyarrow as pa
import pytest

from bergy import checks
from bergy.exceptions import AuditFailedError
from support.audits import rows
from support.samples import files_of, output_of, start_python

NAN = math.nan


def on_table(table, check, change=lambda staged: None):
    audit = table.audit([check])
    try:
        with audit as staged:
            change(staged)
    except AuditFailedError:
        assert not audit.results[0]
    return audit.results[0]


@pytest.fixture(params=["rows", "full", "counts", "none"])
def judge(request, make_table):
    """Runs a check on plain rows, or on a table with so much statistics."""
    if request.param == "rows":
        return lambda check, data: check(data)
    properties = {"write.metadata.metrics.default": request.param}
    return lambda check, data: on_table(make_table(data, properties=properties), check)


CASES = [
    (checks.not_null("x"), [1, None, None], 2),
    (checks.not_null("x"), [1.0, NAN], 0),
    (checks.between("x", 0, 1), [0.0, -0.0, 1.0, None], 0),
    (checks.between("x", 0, 1), [0.25, 0.5, NAN], 1),
    (checks.between("x", 0.5, None), [0, 1, 2], 1),
    (checks.between("x", upper="b"), ["a", "b", "b" + "z" * 40], 1),
    (checks.between("x", dt.date(2026, 1, 1), "2026-01-31"), [dt.date(2026, 1, 31), dt.date(2026, 2, 1)], 1),
    (checks.holds("x > 0"), [1, 2, None], 1),
    (checks.holds("x > 0"), [1.0, 2.0, NAN], 1),
    (checks.holds("x > 0 OR x IS NULL"), [1, 2, None], 0),
    (checks.holds("NOT (x > 5)"), [1.0, NAN, None, 6.0], 2),
    (checks.holds("NOT (x < 1 OR x IN (3, 4)) AND x != 9"), [0, 1, 3, 9, None], 4),
    (checks.holds("x.a IS NOT NULL"), [{"a": 1}, {"a": None}, None], 2),
    (checks.holds("true"), [None, 1], 0),
    (checks.unique("x"), [1, 2, None, None], 0),
    (checks.unique("x"), [1, 1, 1, 2, 2, 3], 3),
    (checks.unique("x"), [NAN, NAN, 1.0], 1),
    (checks.unique("x"), ["", "", "a", "a\0", "a\0"], 2),
    (checks.unique("x"), [True, False, True], 1),
    (checks.unique("x"), [Decimal("1.5"), Decimal("1.50"), Decimal("-1.5")], 1),
    (checks.unique("x"), pa.array([uuid.UUID(int=n).bytes for n in (1, 2, 1)], pa.uuid()), 1),
    (checks.unique("x"), pa.array(["a", "b", "a"]).dictionary_encode(), 1),
    (checks.unique("x.a"), [{"a": 1}, None, None, {"a": 1}], 1),
    (checks.unique("x.a", "x.b"), [{"a": "ab", "b": "c"}, {"a": "a", "b": "bc"}, {"a": "a", "b": "c"}], 0),
    (checks.unique(["x.a", "x.b"]), [{"a": 1, "b": None}, {"a": 1, "b": None}, {"a": 1, "b": 0}], 1),
]


def test_offending_rows_are_counted(judge):
    for check, values, count in CASES:
        result = judge(check, pa.table({"x": values}))
        assert (result.count, result.passed, bool(result.rows)) == (count, not count, bool(count)), check


def test_a_filter_fails_on_exactly_the_rows_that_a_scan_with_it_leaves_out(make_table):
    chance = random.Random(1)
    values = [None, NAN, -1.0, 0.0, 1.0, 2.5]
    data = pa.table({"a": [a for a in values for _ in values], "b": values * len(values)})
    table = make_table(data, partition_by=["a"])

    def condition(depth):
        if depth == 0:
            tests = ["> 0", "<= 1", "!= 0", "IN (1, 2.5)", "NOT IN (0, 1)", "IS NULL", "IS NAN", "IS NOT NAN"]
            return f"{chance.choice('ab')} {chance.choice(tests)}"
        joined = f"({condition(depth - 1)} {chance.choice(['AND', 'OR'])} {condition(depth - 1)})"
        return chance.choice(["", "NOT "]) + joined

    conditions = [condition(chance.randrange(4)) for _ in range(100)]
    with pytest.raises(AuditFailedError), table.audit(conditions) as audit:
        pass
    for text, result in zip(conditions, audit.results, strict=True):
        assert result.count == checks.holds(text)(data).count == len(data) - table.scan(text).count(), text


def test_statistics_that_decide_spare_the_reading(table):
    for file in files_of(table, "*.parquet"):
        file.write_bytes(b"unreadable")
    decided = [checks.not_empty(), checks.not_null("id"), checks.between("id", 1, 4), "word = 'a'"]

    with table.audit([*decided, checks.row_count_within(2)]) as staged:
        staged.append(rows(4))
    with pytest.raises(OSError, match="parquet"), table.audit([checks.between("id", 2, 4)]):
        pass


@pytest.mark.parametrize("version", [2, 3])
def test_deleted_rows_do_not_count(make_table, version):
    properties = {"format-version": version, "write.delete.mode": "merge-on-read"}
    table = make_table(rows(1, 5, 5, None), properties=properties)
    table.delete("id = 5 OR id IS NULL")
    for check in (checks.unique("id"), checks.not_null("id"), checks.between("id", 0, 1)):
        assert on_table(table, check)

    assert not on_table(table, checks.row_count_within(2), lambda staged: staged.append(rows(2, 3)))
    table.upsert(rows(1), join_cols=["id"], equality_deletes=True)
    assert on_table(table, checks.unique("id"))
    assert not on_table(table, checks.not_empty(), lambda staged: staged.delete("id = 1"))


@pytest.mark.parametrize(
    ("before", "after", "factor", "passes"),
    [
        (4, 8, 2, True),
        (4, 9, 2, False),
        (4, 2, 2, True),
        (5, 2, 2, False),
        (1, 0, 2, False),
        (0, 9, 2, True),
        (100, 115, 1.15, True),
    ],
)
def test_the_row_count_is_compared_both_ways(make_table, before, after, factor, passes):
    check, data = checks.row_count_within(factor), rows(*range(after))
    assert check(data, rows_before=before).passed == passes
    result = on_table(make_table(rows(*range(before))), check, lambda staged: staged.overwrite(data))
    assert result.message == ("" if passes else f"the row count would go from {before} to {after}")


def test_each_difference_from_the_expected_schema_is_named(judge, make_table):
    data = pa.table({"id": [1], "extra": ["a"], "point": [{"x": 1.0}], "tags": [["a"]]})
    expected = pa.schema(
        [
            pa.field("id", pa.int64(), nullable=False),
            ("tags", pa.list_(pa.int32())),
            ("point", pa.struct([("x", pa.float64()), ("y", pa.float64())])),
        ]
    )
    result = judge(checks.schema(expected), data)
    assert result.message.split("; ") == [
        "id is optional, not required",
        "tags.element is string, not int",
        "point.y is missing",
        "extra is not expected",
    ]
    assert result.count == 4
    assert judge(checks.schema(data.select([3, 2, 1, 0]).schema), data)
    assert judge(checks.schema(make_table(data).schema()), data)


def test_plain_rows_come_in_any_form():
    data = rows(1, 2, 2)
    for form in (data.to_pandas(), data.to_batches()[0], iter(data.to_batches(1)), data.to_reader()):
        assert checks.unique("id")(form).rows == [{"id": 2}]
    assert not checks.not_empty()(rows())
    assert checks.unique("id")(rows())


@pytest.mark.parametrize(
    "make",
    [
        checks.unique,
        lambda: checks.between("x"),
        lambda: checks.row_count_within(0.5),
        lambda: checks.row_count_within(NAN),
        lambda: checks.holds("x >"),
        lambda: checks.unique("x")(pa.table({"x": [[1]]})),
    ],
)
def test_a_check_that_makes_no_sense_is_refused(make):
    with pytest.raises(ValueError):
        make()


UNIQUE = """
import sys, bergy
def peak():
    return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM")) * 1024
before = peak()
try:
    with bergy.connect(sys.argv[1]).load_table("db.t0").audit([bergy.checks.unique("id", "text")]):
        pass
except bergy.exceptions.AuditFailedError as error:
    print(error.failures[0].count, peak() - before)
"""


def test_unique_spills_to_stay_within_the_memory_limit(make_table, warehouse):
    keys = pa.array(range(3_000_000)).cast("int64")
    data = pa.table({"id": keys, "text": keys.cast("string")})
    table = make_table(data)
    table.append(data.take(list(range(0, len(data), 1000))))

    process = start_python(UNIQUE, warehouse, BERGY_THREADS="2", BERGY_MEMORY_LIMIT="32MB")
    count, growth = map(int, output_of(process).split())
    assert count == 3000
    assert growth < 1.5 * 2**25 < data.nbytes
