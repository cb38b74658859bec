"""Constants, And, Or and Not.

A chain such as `a | b | c ...` is a tree as deep as it is long, so nothing here recurses along one.
Constructors simplify, so they may return an object of another class; that is why they work in __new__.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, ClassVar, cast

from bergy import _native


class BooleanExpression(ABC):
    @abstractmethod
    def _compile(self) -> _native.Filter: ...

    @abstractmethod
    def _arguments(self) -> tuple[Any, ...]:
        """Those from which the class makes an equal expression."""

    def __and__(self, other: BooleanExpression) -> BooleanExpression:
        return And._join([self, as_expression(other)])

    def __or__(self, other: BooleanExpression) -> BooleanExpression:
        return Or._join([self, as_expression(other)])

    def __invert__(self) -> BooleanExpression:
        return cast(BooleanExpression, Not(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._arguments() == other._arguments()

    def __hash__(self) -> int:
        return hash((type(self), self._arguments()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments()


@cache
def _only_instance(kind: type) -> Any:
    return object.__new__(kind)


class _Constant(BooleanExpression):
    _value: ClassVar[bool]

    def __new__(cls) -> Any:
        return _only_instance(cls)

    def _compile(self) -> _native.Filter:
        return _native.filter_constant(self._value)

    def _arguments(self) -> tuple[Any, ...]:
        return ()

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class AlwaysTrue(_Constant):
    _value = True


class AlwaysFalse(_Constant):
    _value = False


def as_expression(value: str | BooleanExpression) -> BooleanExpression:
    if isinstance(value, str):
        from bergy.expressions.parser import parse

        return parse(value)
    if not isinstance(value, BooleanExpression):
        raise ValueError(f"Expected BooleanExpression, got: {value}")
    return value


class _Compound(BooleanExpression):
    _combine: ClassVar[Callable[..., _native.Filter]]

    def _compile(self) -> _native.Filter:
        compiled: list[_native.Filter] = []
        pending: list[tuple[BooleanExpression, int]] = [(self, 0)]  # with the count of its compiled terms
        while pending:
            expression, count = pending.pop()
            if not isinstance(expression, _Compound):
                compiled.append(expression._compile())
            elif count:
                compiled[-count:] = [type(expression)._combine(*compiled[-count:])]
            else:
                terms = expression._arguments()
                pending += [(expression, len(terms)), *((term, 0) for term in reversed(terms))]
        return compiled[0]


class _Junction(_Compound):
    """Two junctions are equal when they join equal terms in the same order, however those are grouped."""

    _neutral: ClassVar[bool]
    left: BooleanExpression
    right: BooleanExpression

    def __new__(cls, left: BooleanExpression, right: BooleanExpression, *rest: BooleanExpression) -> Any:
        return cls._join([as_expression(term) for term in (left, right, *rest)])

    @classmethod
    def _join(cls, terms: Sequence[BooleanExpression]) -> BooleanExpression:
        if len(terms) == 1:
            return terms[0]
        middle = len(terms) // 2
        left, right = cls._join(terms[:middle]), cls._join(terms[middle:])

        for term, other in ((left, right), (right, left)):
            if isinstance(term, _Constant):
                return other if term._value == cls._neutral else term
        junction = object.__new__(cls)
        junction.left, junction.right = left, right
        return junction

    def _arguments(self) -> tuple[BooleanExpression, ...]:
        terms = []
        pending: list[BooleanExpression] = [self]
        while pending:
            term = pending.pop()
            if isinstance(term, type(self)):
                pending += (term.right, term.left)
            else:
                terms.append(term)
        return tuple(terms)

    def __repr__(self) -> str:
        parts = []
        pending: list[BooleanExpression | str] = [self]
        while pending:
            part = pending.pop()
            if isinstance(part, _Junction):
                pending += (")", part.right, ", right=", part.left, f"{type(part).__name__}(left=")
            else:
                parts.append(part if isinstance(part, str) else repr(part))
        return "".join(parts)


class And(_Junction):
    _neutral = True
    _combine = _native.filter_and

    def __invert__(self) -> BooleanExpression:
        return Or._join([~term for term in self._arguments()])


class Or(_Junction):
    _neutral = False
    _combine = _native.filter_or

    def __invert__(self) -> BooleanExpression:
        return And._join([~term for term in self._arguments()])


class Not(_Compound):
    _combine = _native.filter_not
    child: BooleanExpression

    def __new__(cls, child: BooleanExpression) -> Any:
        child = as_expression(child)
        if isinstance(child, _Constant):
            return AlwaysFalse() if child._value else AlwaysTrue()
        if isinstance(child, Not):
            return child.child
        negation = object.__new__(cls)
        negation.child = child
        return negation

    def _arguments(self) -> tuple[Any, ...]:
        return (self.child,)

    def __repr__(self) -> str:
        return f"Not(child={self.child!r})"
