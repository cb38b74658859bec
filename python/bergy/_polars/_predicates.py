"""Our filter for a Polars predicate. Polars applies the predicate too, so the filter may let more rows pass.

The JSON form of an expression says what kind each node is. Constants are taken from Polars itself, since
their JSON differs between releases and has no NaN.
"""

from __future__ import annotations

import json
from typing import Any, NamedTuple

import polars as pl

from bergy._pushdown import ALL_ROWS, Column, Path, UntranslatableError, all_of, any_of, compare, is_among
from bergy.expressions import (
    BooleanExpression,
    IsNaN,
    IsNull,
    NotNaN,
    NotNull,
    StartsWith,
    literals,
)
from bergy.table._source import Source

_COMPARISONS = {"Eq": "==", "NotEq": "!=", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">="}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_NEGATED = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_JUNCTIONS = {"And": True, "LogicalAnd": True, "Or": False, "LogicalOr": False}
_TESTS = {"IsNull": IsNull, "IsNotNull": NotNull, "IsNan": IsNaN, "IsNotNan": NotNaN}
_BETWEEN = {"Both": (">=", "<="), "Left": (">=", "<"), "Right": (">", "<="), "None": (">", "<")}
_LOSSLESS_CASTS = {("int", "Int64"), ("int", "Int128"), ("long", "Int128"), ("float", "Float64")}
_NANOS_PER_MICRO = 1000


class _Node(NamedTuple):
    expression: pl.Expr
    form: Any

    @classmethod
    def of(cls, expression: pl.Expr) -> _Node:
        return cls(expression, json.loads(expression.meta.serialize(format="json")))

    def inputs(self, *forms: Any) -> list[_Node]:
        """Those that have the forms. Polars gives them last first."""
        nodes = [_Node.of(expression) for expression in reversed(self.expression.meta.pop())]
        if [node.form for node in nodes] != list(forms):
            raise UntranslatableError
        return nodes

    @property
    def is_constant(self) -> bool:
        match self.form:
            case {"Literal": _}:
                return True
            case {"Cast": {"expr": form}}:
                return self.inputs(form)[0].is_constant
            case {"Function": {"input": forms, "function": {"TemporalExpr": _}}}:
                return all(node.is_constant for node in self.inputs(*forms))
        return False

    def values(self) -> pl.Series:
        if not self.is_constant:
            raise UntranslatableError
        return pl.select(self.expression).to_series()


def _path(form: Any) -> Path:
    match form:
        case {"Column": str(name)}:
            return (name,)
        case {"Function": {"input": [parent], "function": {"StructExpr": {"FieldByName": str(name)}}}}:
            return (*_path(parent), name)
    raise UntranslatableError


def _column(form: Any, source: Source) -> Column:
    match form:
        case {"Cast": {"expr": inner, "dtype": str(target) | {"Literal": str(target)}}}:
            column = source.column(_path(inner))
            if (str(column.kind), target) not in _LOSSLESS_CASTS:
                raise UntranslatableError
            return column
    return source.column(_path(form))


def _literals(values: pl.Series, column: Column) -> list[literals.Literal]:
    """Only of types that Polars compares with the column's exactly."""
    dtype, kind = values.dtype, str(column.kind).partition("(")[0]
    if values.null_count():
        raise UntranslatableError
    if kind.startswith("timestamp") and dtype == pl.Datetime:
        unit = "ns" if kind.endswith("_ns") else "us"
        if dtype.time_unit == unit and (dtype.time_zone is not None) == ("tz" in kind):
            make = literals.TimestampNanoLiteral if unit == "ns" else literals.TimestampLiteral
            return list(map(make, values.to_physical()))
    elif kind == "date" and dtype == pl.Date:
        return list(map(literals.DateLiteral, values.to_physical()))
    elif kind == "time" and dtype == pl.Time:
        if not any(nanos % _NANOS_PER_MICRO for nanos in values.to_physical()):
            return [literals.TimeLiteral(nanos // _NANOS_PER_MICRO) for nanos in values.to_physical()]
    elif (
        (kind in ("int", "long", "decimal") and (dtype.is_integer() or dtype.is_decimal()))
        or (kind == "double" and dtype.is_float())
        or (kind == "float" and dtype.is_float() and (values.cast(pl.Float32).cast(dtype) == values).all())
        or {"string": pl.String, "binary": pl.Binary, "boolean": pl.Boolean}.get(kind) == dtype
    ):
        return list(map(literals.literal, values))
    raise UntranslatableError


def _literal(node: _Node, column: Column) -> literals.Literal:
    found = _literals(node.values(), column)
    if len(found) != 1:
        raise UntranslatableError
    return found[0]


def _comparison(
    left: _Node, operator: str, right: _Node, is_negated: bool, source: Source
) -> BooleanExpression:
    if left.is_constant:
        left, operator, right = right, _MIRRORED[operator], left
    column = _column(left.form, source)
    return compare(column, _NEGATED[operator] if is_negated else operator, _literal(right, column))


def _membership(column: Column, members: _Node) -> BooleanExpression:
    values = members.values()
    if values.dtype == pl.List and len(values) == 1 and not values.null_count():
        values = values[0]
    return is_among(column, _literals(values, column))


def _function(inputs: list[_Node], function: Any, is_negated: bool, source: Source) -> BooleanExpression:
    match function, inputs:
        case {"Boolean": "Not"}, [term]:
            return _widened(term, not is_negated, source)
        case {"Boolean": "AllHorizontal" | "AnyHorizontal" as name}, terms:
            return _junction(terms, name == "AllHorizontal", is_negated, source)
        case {"Boolean": {"IsBetween": {"closed": closed}}}, [tested, *ends] if closed in _BETWEEN:
            pairs = zip(_BETWEEN[closed], ends, strict=True)
            halves = [_comparison(tested, operator, end, is_negated, source) for operator, end in pairs]
            return any_of(halves) if is_negated else all_of(halves)
        case {"Boolean": str(name)}, [tested] if name in _TESTS:
            found: BooleanExpression = _TESTS[name](_column(tested.form, source).name)
        case {"Boolean": {"IsIn": _} | "IsIn"}, [tested, members]:
            column = _column(tested.form, source)
            # With nulls_equal, a null is not in the list, rather than unknown.
            found = _membership(column, members) & NotNull(column.name)
        case {"StringExpr": "StartsWith"}, [tested, prefix]:
            column = _column(tested.form, source)
            found = StartsWith(column.name, _literal(prefix, column))
        case _:
            raise UntranslatableError
    return ~found if is_negated else found


def _junction(terms: list[_Node], needs_all: bool, is_negated: bool, source: Source) -> BooleanExpression:
    translated = [_widened(term, is_negated, source) for term in terms]
    return all_of(translated) if needs_all != is_negated else any_of(translated)


def _widened(node: _Node, is_negated: bool, source: Source) -> BooleanExpression:
    """Passes all rows for which the node is true or, if negated, false."""
    try:
        match node.form:
            case {"BinaryExpr": {"left": left, "op": str(name), "right": right}} if name in _JUNCTIONS:
                return _junction(node.inputs(left, right), _JUNCTIONS[name], is_negated, source)
            case {"BinaryExpr": {"left": left, "op": str(name), "right": right}} if name in _COMPARISONS:
                first, second = node.inputs(left, right)
                return _comparison(first, _COMPARISONS[name], second, is_negated, source)
            case {"Function": {"input": forms, "function": function}} if "StructExpr" not in function:
                return _function(node.inputs(*forms), function, is_negated, source)
        column = source.column(_path(node.form))
        if str(column.kind) == "boolean":
            return compare(column, "==", literals.BooleanLiteral(not is_negated))
    except UntranslatableError:
        pass
    return ALL_ROWS


def translate(predicate: pl.Expr, source: Source) -> BooleanExpression:
    try:
        return _widened(_Node.of(predicate), False, source)
    except (pl.exceptions.PolarsError, RecursionError):
        # Such as a Python function, which has no JSON.
        return ALL_ROWS
