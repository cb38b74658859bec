"""Filter strings as expressions. The library parses them."""

from __future__ import annotations

import re
from decimal import Decimal, InvalidOperation
from typing import Any

from bergy import _native
from bergy.expressions._logic import AlwaysFalse, AlwaysTrue, And, BooleanExpression, Not, Or
from bergy.expressions._predicates import LiteralPredicate, SetPredicate, UnaryPredicate
from bergy.expressions._spatial import BBoxIntersects
from bergy.expressions.literals import BooleanLiteral, DecimalLiteral, Literal, _plain_literal, literal
from bergy.types import LongType

__all__ = ["parse"]

# bergy_filter_kind
_TRUE, _FALSE, _AND, _OR, _PREDICATE = range(5)

_INTEGER = re.compile(r"[+-]?\d{1,19}")

_PREDICATES: dict[int, Any] = {
    kind._operator: kind
    for family in (UnaryPredicate, LiteralPredicate, SetPredicate)
    for kind in family.__subclasses__()
}


def _literal(kind: int, value: Any) -> Literal:
    if kind == DecimalLiteral._kind:
        if _INTEGER.fullmatch(value) and LongType.min <= int(value) <= LongType.max:
            return _plain_literal(int(value))
        try:
            return DecimalLiteral(Decimal(value))
        except InvalidOperation:
            raise ValueError(f"cannot read the filter: the exponent of {value} is too large") from None
    return literal(bool(value) if kind == BooleanLiteral._kind else value)


def _expression(kind: int, is_negated: int, column: str, operator: int, parts: list[Any]) -> Any:
    if kind == _PREDICATE and operator == BBoxIntersects._operator:
        return BBoxIntersects(column, [number for _, number in parts])
    if kind == _PREDICATE:
        predicate, literals = _PREDICATES[operator], [_literal(*part) for part in parts]
        return predicate(column, *([literals] if issubclass(predicate, SetPredicate) else literals))
    if kind in (_TRUE, _FALSE):
        return AlwaysTrue() if kind == _TRUE else AlwaysFalse()
    joined = (And if kind == _AND else Or)._join([_expression(*part) for part in parts])
    return Not(joined) if is_negated else joined


def parse(expr: str) -> BooleanExpression:
    """Such as "day >= '2026-07-01' AND region IN ('eu', 'us')". Bad syntax is a ValueError."""
    expression: BooleanExpression = _expression(*_native.filter_parse(expr))
    return expression
