"""Tests of one column."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar

from bergy import _native
from bergy._model import Model
from bergy.expressions._logic import AlwaysFalse, AlwaysTrue, BooleanExpression
from bergy.expressions.literals import Literal
from bergy.expressions.literals import literal as to_literal


class Reference(Model):
    """A column, dotted for a field in a struct."""

    _fields = ("name",)

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a column is named by a string, not by {name!r}")
        self.name = name


def as_reference(term: str | Reference) -> Reference:
    return term if isinstance(term, Reference) else Reference(term)


class UnboundPredicate(BooleanExpression):
    _operator: ClassVar[int]  # a bergy_operator
    term: Reference

    def _literals(self) -> Iterable[Literal]:
        return ()

    def _compile(self) -> _native.Filter:
        literals = tuple(literal._to_native() for literal in self._literals())
        return _native.filter_predicate(self.term.name, self._operator, literals)

    def __invert__(self) -> BooleanExpression:
        opposite = _OPPOSITES.get(type(self))
        return opposite(*self._arguments()) if opposite else super().__invert__()


class UnaryPredicate(UnboundPredicate):
    def __init__(self, term: str | Reference) -> None:
        self.term = as_reference(term)

    def _arguments(self) -> tuple[Any, ...]:
        return (self.term,)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(term={self.term!r})"


class LiteralPredicate(UnboundPredicate):
    def __init__(self, term: str | Reference, literal: Any = None, *, value: Any = None) -> None:
        self.term = as_reference(term)
        self.literal = to_literal(value if literal is None else literal)

    def _literals(self) -> Iterable[Literal]:
        return (self.literal,)

    def _arguments(self) -> tuple[Any, ...]:
        return self.term, self.literal

    def __repr__(self) -> str:
        return f"{type(self).__name__}(term={self.term!r}, literal={self.literal!r})"


class SetPredicate(UnboundPredicate):
    literals: set[Literal]

    def __new__(
        cls, term: str | Reference, literals: Iterable[Any] = (), *, values: Iterable[Any] = ()
    ) -> Any:
        if isinstance(literals, (str, bytes)):
            raise TypeError(f"{cls.__name__} takes a collection of values, such as [{literals!r}]")
        members = {to_literal(value) for value in (*literals, *values)}
        if not members:
            return AlwaysFalse() if cls is In else AlwaysTrue()
        if len(members) == 1:
            return (EqualTo if cls is In else NotEqualTo)(term, members.pop())

        predicate = object.__new__(cls)
        predicate.term = as_reference(term)
        predicate.literals = members
        return predicate

    def _literals(self) -> Iterable[Literal]:
        return self.literals

    def _arguments(self) -> tuple[Any, ...]:
        return self.term, frozenset(self.literals)

    def _spell(self, literals: Iterable[str]) -> str:
        return f"{type(self).__name__}({self.term!r}, {{{', '.join(sorted(literals))}}})"

    def __str__(self) -> str:
        return self._spell(map(str, self.literals))

    def __repr__(self) -> str:
        return self._spell(map(repr, self.literals))


class IsNull(UnaryPredicate):
    _operator = 0


class NotNull(UnaryPredicate):
    _operator = 1


class IsNaN(UnaryPredicate):
    _operator = 2


class NotNaN(UnaryPredicate):
    _operator = 3


class EqualTo(LiteralPredicate):
    _operator = 4


class NotEqualTo(LiteralPredicate):
    _operator = 5


class LessThan(LiteralPredicate):
    _operator = 6


class GreaterThanOrEqual(LiteralPredicate):
    _operator = 7


class GreaterThan(LiteralPredicate):
    _operator = 8


class LessThanOrEqual(LiteralPredicate):
    _operator = 9


class StartsWith(LiteralPredicate):
    _operator = 10


class NotStartsWith(LiteralPredicate):
    _operator = 11


class In(SetPredicate):
    _operator = 12


class NotIn(SetPredicate):
    _operator = 13


# The comparisons of order have none: NaN passes `NOT (x > 0)`, and fails `x <= 0`.
_PAIRS: list[tuple[Any, Any]] = [
    (IsNull, NotNull),
    (IsNaN, NotNaN),
    (EqualTo, NotEqualTo),
    (StartsWith, NotStartsWith),
    (In, NotIn),
]
_OPPOSITES: dict[type, type[BooleanExpression]] = dict(_PAIRS) | {second: first for first, second in _PAIRS}
