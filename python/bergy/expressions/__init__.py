"""Row filters, combined with `&`, `|` and `~`.

They follow SQL: only IsNull is true of a null. NaN is unequal to everything, and neither less nor greater.
"""

from bergy.expressions._logic import AlwaysFalse, AlwaysTrue, And, BooleanExpression, Not, Or
from bergy.expressions._predicates import (
    EqualTo,
    GreaterThan,
    GreaterThanOrEqual,
    In,
    IsNaN,
    IsNull,
    LessThan,
    LessThanOrEqual,
    LiteralPredicate,
    NotEqualTo,
    NotIn,
    NotNaN,
    NotNull,
    NotStartsWith,
    Reference,
    SetPredicate,
    StartsWith,
    UnaryPredicate,
    UnboundPredicate,
)
from bergy.expressions._spatial import BBoxIntersects
from bergy.expressions.literals import Literal, literal

__all__ = [
    "AlwaysFalse",
    "AlwaysTrue",
    "And",
    "BBoxIntersects",
    "BooleanExpression",
    "EqualTo",
    "GreaterThan",
    "GreaterThanOrEqual",
    "In",
    "IsNaN",
    "IsNull",
    "LessThan",
    "LessThanOrEqual",
    "Literal",
    "LiteralPredicate",
    "Not",
    "NotEqualTo",
    "NotIn",
    "NotNaN",
    "NotNull",
    "NotStartsWith",
    "Or",
    "Reference",
    "SetPredicate",
    "StartsWith",
    "UnaryPredicate",
    "UnboundPredicate",
    "literal",
]
