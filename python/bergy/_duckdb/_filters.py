"""The filters that DuckDB pushes down, as ours.

They come as pyarrow expressions, but stand for DuckDB's own, so NaN is the highest number. DuckDB 1 loses
something in writing three kinds, which are mended here: lists of times, nanoseconds with a zone, `x <= NaN`.
"""

from __future__ import annotations

from contextlib import suppress
from datetime import date, datetime
from typing import Any

import duckdb
import pyarrow as pa

from bergy._duckdb._expression import Call, Constant, Field, Node, parse, terms_of
from bergy._pushdown import ALL_ROWS, Column, UntranslatableError, all_of, any_of, compare, is_among
from bergy.expressions import BooleanExpression, IsNaN, IsNull, NotNull, literals
from bergy.table._source import Source
from bergy.types import LongType

_IS_DUCKDB_1 = duckdb.__version__.startswith("1.")
_NANOS_PER_MICRO = 1000
_COMPARISONS = {
    "equal": "==",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}
_TESTS = {"is_null": IsNull, "is_valid": NotNull, "is_nan": IsNaN}
_TEMPORAL_LITERALS = {
    "date32[day]": literals.DateLiteral,
    "time64[us]": literals.TimeLiteral,
    "timestamp[us]": literals.TimestampLiteral,
    "timestamp[ns]": literals.TimestampNanoLiteral,
}
# What DuckDB 1 puts in a list for infinite dates and timestamps.
_STAND_INS = {literals.literal(value) for kind in (date, datetime) for value in (kind.min, kind.max)}


def _literals(values: pa.Array) -> list[literals.Literal]:
    kind = values.type
    if values.null_count or not len(values):
        raise UntranslatableError
    if pa.types.is_temporal(kind):
        make = _TEMPORAL_LITERALS.get(str(pa.timestamp(kind.unit) if pa.types.is_timestamp(kind) else kind))
        if make is None:
            raise UntranslatableError
        return list(map(make, values.view(f"int{kind.bit_width}").to_pylist()))
    try:
        return list(map(literals.literal, values.to_pylist()))
    except TypeError:
        raise UntranslatableError from None


def _nanos(value: int) -> literals.Literal:
    return literals.TimestampNanoLiteral(max(LongType.min, min(value, LongType.max)))


def _compare_truncated(column: Column, operator: str, nanos: int) -> BooleanExpression:
    """As if the column were cut to microseconds, towards zero."""
    first = _nanos(nanos if nanos > 0 else nanos - (_NANOS_PER_MICRO - 1))
    last = _nanos(nanos if nanos < 0 else nanos + (_NANOS_PER_MICRO - 1))
    if operator in ("==", "!="):
        within = compare(column, ">=", first) & compare(column, "<=", last)
        return within if operator == "==" else ~within
    return compare(column, operator, first if operator in ("<", ">=") else last)


def _comparison(column: Column, operator: str, constant: pa.Array) -> BooleanExpression:
    (value,) = _literals(constant)
    if _IS_DUCKDB_1 and str(column.kind) == "timestamptz_ns":
        return _compare_truncated(column, operator, value.value)
    return compare(column, operator, value)


def _hinted_list(column: Column, values: pa.Array) -> BooleanExpression:
    """DuckDB 1 tests lists again, so more rows may pass. Its times have been through Python's datetime."""
    if not str(column.kind).startswith(("date", "time")):
        return is_among(column, _literals(values))
    if not pa.types.is_temporal(values.type) or not _STAND_INS.isdisjoint(members := _literals(values)):
        return ALL_ROWS
    if not str(column.kind).endswith("_ns"):
        return is_among(column, members)
    return any_of([_compare_truncated(column, "==", member.value * _NANOS_PER_MICRO) for member in members])


def _list_of(options: Any) -> pa.Array:
    return options["value_set"].values


def _exactly(node: Node, source: Source) -> BooleanExpression:
    match node:
        case Constant(values) if values.type == pa.bool_() and not values.null_count:
            return ALL_ROWS if values[0].as_py() else ~ALL_ROWS
        case Call("and_kleene" | "or_kleene" as function):
            terms = [_exactly(term, source) for term in terms_of(node, function)]
            return all_of(terms) if function == "and_kleene" else any_of(terms)
        case Call("invert", [term]):
            return ~_exactly(term, source)
        case Call(function, [Field(path), Constant(values)]) if function in _COMPARISONS:
            return _comparison(source.column(path), _COMPARISONS[function], values)
        case Call(function, [Field(path)], options) if function in _TESTS:
            if options is None or not options["nan_is_null"].as_py():
                return _TESTS[function](source.column(path).name)
        case Call("is_in", [Field(path)], options) if _IS_DUCKDB_1:
            return _hinted_list(source.column(path), _list_of(options))
        case Call(
            "if_else",
            [Call("is_valid", [Field(tested)]), Call("is_in", [Field(path)], options), Constant(other)],
        ) if tested == path and other.null_count:
            return is_among(source.column(path), _literals(_list_of(options)))
    raise UntranslatableError


def _at_most_nan(earlier: list[Node], source: Source, names: list[str]) -> BooleanExpression:
    """DuckDB 1 writes `x <= NaN` as `true`, though it is not true of a null. This finds x."""
    candidates = [column for column in source.columns.values() if column.is_floating]
    candidates = [column for column in candidates if column.path[0] in names]
    # A range's lower end, as from BETWEEN or a join, stands just before, and has ruled the nulls out.
    match earlier[-1:]:
        case [Call("greater_equal" | "is_nan", [Field(path), *_])] if source.column(path).is_floating:
            return ALL_ROWS
    if len(candidates) > 1:
        listed = " or ".join(column.name for column in candidates)
        raise NotImplementedError(
            f"DuckDB 1 does not say whether it compares {listed} with NaN; write IS NOT NULL for <= 'NaN'"
        )
    return all_of([NotNull(column.name) for column in candidates])


def translate(
    expression: pa.compute.Expression, source: Source, names: list[str]
) -> tuple[BooleanExpression, bool]:
    """Our filter, and whether it is exact. If not, it lets more rows pass."""
    try:
        terms = terms_of(parse(expression), "and_kleene")
    except UntranslatableError:
        return ALL_ROWS, False

    translated = []
    for place, term in enumerate(terms):
        with suppress(UntranslatableError):
            found = _exactly(term, source)
            has_lost_column = _IS_DUCKDB_1 and isinstance(term, Constant) and found == ALL_ROWS
            translated.append(_at_most_nan(terms[:place], source, names) if has_lost_column else found)
    return all_of(translated), len(translated) == len(terms)
