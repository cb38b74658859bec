"""What the adapters to query engines share: their comparisons as our filters.

DuckDB and Polars both order NaN highest and equal to itself, where our filters follow IEEE 754.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bergy import expressions
from bergy.expressions import And, BooleanExpression, In, IsNaN, NotNaN, NotNull, Or
from bergy.expressions.literals import DoubleLiteral, Literal
from bergy.types import DoubleType, FixedType, FloatType, IcebergType, NestedField, StructType

Path = tuple[str, ...]

ALL_ROWS: BooleanExpression = expressions.AlwaysTrue()

_PREDICATES = {
    "==": expressions.EqualTo,
    "!=": expressions.NotEqualTo,
    "<": expressions.LessThan,
    "<=": expressions.LessThanOrEqual,
    ">": expressions.GreaterThan,
    ">=": expressions.GreaterThanOrEqual,
}


class UntranslatableError(Exception):
    """Part of an engine's filter has no counterpart among ours."""


class Column(NamedTuple):
    """A column, or a field in a struct."""

    path: Path
    kind: IcebergType

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def is_floating(self) -> bool:
        return isinstance(self.kind, (FloatType, DoubleType))


def columns_of(fields: Iterable[NestedField], parent: Path = ()) -> Iterator[Column]:
    """All that a filter can reach, in the schema's order."""
    for field in fields:
        path = (*parent, field.name)
        yield Column(path, field.field_type)
        if isinstance(field.field_type, StructType):
            yield from columns_of(field.field_type.fields, path)


def all_of(terms: Sequence[BooleanExpression]) -> BooleanExpression:
    return And._join(terms) if terms else ALL_ROWS


def any_of(terms: Sequence[BooleanExpression]) -> BooleanExpression:
    return Or._join(terms) if terms else ~ALL_ROWS


def _is_nan(value: Literal) -> bool:
    return isinstance(value, DoubleLiteral) and math.isnan(value.value)


def _fits(column: Column, value: Literal) -> bool:
    """Our filters refuse bytes of another length than a fixed column's."""
    return not isinstance(column.kind, FixedType) or len(value.value) == len(column.kind)


def compare(column: Column, operator: str, value: Literal) -> BooleanExpression:
    """Like the engines' comparisons, it is unknown for a null, and so can be negated."""
    name = column.name
    if not _fits(column, value):
        raise UntranslatableError
    if _is_nan(value):
        if operator in ("==", ">="):
            return IsNaN(name)
        if operator in ("!=", "<"):
            return NotNaN(name)
        return NotNull(name) if operator == "<=" else IsNaN(name) & NotNaN(name)

    predicate = _PREDICATES[operator](name, value)
    return predicate | IsNaN(name) if column.is_floating and operator in (">", ">=") else predicate


def is_among(column: Column, values: Sequence[Literal]) -> BooleanExpression:
    if not all(_fits(column, value) for value in values):
        raise UntranslatableError
    numbers = [value for value in values if not _is_nan(value)]
    found: BooleanExpression = In(column.name, numbers)
    return found | IsNaN(column.name) if len(numbers) < len(values) else found
