"""The filters that DuckDB pushes down, as ours.

They come as pyarrow expressions, but stand for DuckDB's own, so NaN is the highest number. DuckDB 1 loses
something in writing three kinds, which are mended here: lists of times, nanoseconds with a zone, `x <= NaN`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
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


def _places_of(terms: Iterable[Node], names: list[str]) -> Iterator[int]:
    """Of the columns that the terms test."""
    for term in terms:
        if isinstance(term, Field) and term.path[0] in names:
            yield names.index(term.path[0])
        elif isinstance(term, Call):
            yield from _places_of(term.arguments, names)


def _at_most_nan(
    terms: list[Node], place: int, others: BooleanExpression, source: Source, names: list[str]
) -> BooleanExpression:
    """DuckDB 1 writes `x <= NaN` as `true`, though it is not true of a null.

    Its terms follow the order of the columns, which narrows x down. Often the rows then leave no doubt.
    """
    first = max(_places_of(terms[:place], names), default=0)
    last = min(_places_of(terms[place + 1 :], names), default=len(names))
    candidates = [
        column.name
        for column in source.columns.values()
        if column.is_floating and column.path[0] in names[first : last + 1]
    ]
    has_value = any_of([NotNull(name) for name in candidates])
    in_doubt = others & has_value & any_of([IsNull(name) for name in candidates])
    if len(candidates) > 1 and source.scan.filter(in_doubt).update(limit=1).count():
        raise NotImplementedError(
            f"DuckDB 1 does not say whether it compares {' or '.join(candidates)} with NaN; write "
            "IS NOT NULL for <= 'NaN', or keep NaN out of the join or subquery that it comes from"
        )
    return has_value if candidates else ALL_ROWS


def translate(
    expression: pa.compute.Expression, source: Source, names: list[str]
) -> tuple[BooleanExpression, bool]:
    """Our filter, and whether it is exact. If not, it lets more rows pass."""
    try:
        terms = terms_of(parse(expression), "and_kleene")
    except UntranslatableError:
        return ALL_ROWS, False

    translated = {}
    for place, term in enumerate(terms):
        with suppress(UntranslatableError):
            translated[place] = _exactly(term, source)
    known = all_of(list(translated.values()))
    lost = [
        _at_most_nan(terms, place, known, source, names)
        for place, found in translated.items()
        if _IS_DUCKDB_1 and isinstance(terms[place], Constant) and found == ALL_ROWS
    ]
    return known & all_of(lost), len(translated) == len(terms)
