"""Filters with parameters. The text is parsed with stand-ins, and the values then take their place."""

from __future__ import annotations

import re
import uuid
from collections.abc import Callable
from typing import Any

from bergy import _native
from bergy.expressions import BooleanExpression
from bergy.expressions._logic import as_expression
from bergy.expressions.literals import Literal, _plain_literal
from bergy.expressions.parser import _expression
from bergy.pipeline._parameters import list_from_text

_TOKEN = re.compile(
    r"""'[^']*' | "[^"]*" | `[^`]*`
    | (?P<box>\bbbox_intersects\s*\((?:"[^"]*"|`[^`]*`|[^)])*\))
    | (?P<keyword>\b(?:like|in)\s*)? :(?P<name>[^\W\d]\w*)""",
    re.VERBOSE | re.IGNORECASE,
)
_LISTS = (list, tuple, set, frozenset)
_IN, _NOT_IN = 12, 13  # bergy_operator


class _Binder:
    def __init__(self, value_of: Callable[[str], Any]) -> None:
        self._value_of = value_of
        self._bound: dict[str, tuple[str, Any]] = {}

    def _stand_in(self, name: str, value: Any, suffix: str = "") -> str:
        key = uuid.uuid4().hex
        self._bound[key] = name, value
        return f"'{key}{suffix}'"

    def _pattern(self, name: str, value: Any) -> str:
        """As the parser reads one: a final % is the only wildcard."""
        found = re.fullmatch(r"((?:\\%|[^%])*)(%?)", value) if isinstance(value, str) else None
        if not found:
            raise ValueError(f"parameter {name} is {value!r}, but LIKE takes text with % only at its end")
        return self._stand_in(name, re.sub(r"\\([%_])", r"\1", found[1]), found[2])

    def _coordinate(self, token: re.Match[str]) -> str:
        """The parser takes only numbers there, and a float's text is exact."""
        return repr(float(self._value_of(token["name"]))) if token["name"] else token[0]

    def replace(self, token: re.Match[str]) -> str:
        if token["box"]:
            start, rest = token[0].split("(", 1)
            return f"{start}({_TOKEN.sub(self._coordinate, rest)}"
        name, keyword = token["name"], (token["keyword"] or "").strip().upper()
        if not name:
            return token[0]
        value = self._value_of(name)
        if keyword == "LIKE":
            return f"LIKE {self._pattern(name, value)}"
        if keyword and isinstance(value, str):
            value = list_from_text(name, value)
        return f"IN ({self._stand_in(name, value)})" if keyword else self._stand_in(name, value)

    def _literals(self, key: str, takes_list: bool) -> list[Literal]:
        name, value = self._bound[key]
        try:
            return [
                _plain_literal(item)
                for item in (value if takes_list and isinstance(value, _LISTS) else [value])
            ]
        except TypeError as error:
            raise ValueError(f"parameter {name} cannot stand in a filter: {error}") from None

    def fill(self, tree: _native._FilterTree) -> _native._FilterTree:
        kind, is_negated, column, operator, parts = tree
        if column is None:
            return kind, is_negated, column, operator, [self.fill(term) for term in parts]
        filled = []
        for part in parts:
            if part[1] in self._bound:
                filled += [(None, value) for value in self._literals(part[1], operator in (_IN, _NOT_IN))]
            else:
                filled.append(part)
        return kind, is_negated, column, operator, filled


def bind(row_filter: str | BooleanExpression, value_of: Callable[[str], Any]) -> BooleanExpression:
    if not isinstance(row_filter, str):
        return as_expression(row_filter)
    binder = _Binder(value_of)
    tree = _native.filter_parse(_TOKEN.sub(binder.replace, row_filter))
    expression: BooleanExpression = _expression(*binder.fill(tree))
    return expression
