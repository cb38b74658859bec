"""Enough of DuckDB's syntax to find the names of tables, and parameters, in any statement.

DuckDB's own parser shows only SELECT statements, and in version 1 refuses names of four parts.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_LETTER = r"A-Za-z_\x80-\U0010ffff"
_PART = rf'(?:"(?:[^"]|"")*"|[{_LETTER}][{_LETTER}0-9$]*)'
_TOKEN = re.compile(
    rf"""(?P<space>\s+|--[^\n\r]*)
    |(?P<comment>/\*)
    |(?P<constant>[eE]'(?:[^'\\]|\\.|'')*'|'(?:[^']|'')*'|[0-9][0-9_]*(?:\.[0-9_]*)?(?:[eE][0-9]+)?
        |(?P<tag>\$(?:[{_LETTER}][{_LETTER}0-9]*)?\$).*?(?P=tag))
    |(?P<parameter>\?[0-9]*|\$[{_LETTER}0-9]+)
    |(?P<name>{_PART}(?:\s*\.\s*{_PART})*)
    |(?P<symbol>.)""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")

_JOINS = {"from", "join", "using", "pivot", "unpivot", "pivot_wider", "pivot_longer"}
# After these stands a table that takes no alias.
_SHOWS = {"describe", "desc", "summarize", "show", "table"}
_CLAUSES = {"select", "where", "group", "having", "order", "limit", "offset", "qualify", "window", "values"}
_CLAUSES |= {"union", "except", "intersect", "returning", "set", "fetch", "for", "with", ";"}
_NO_ALIAS = _CLAUSES - {"set", "values"} | _JOINS | {"on", "tablesample", "at", "when", "natural", "cross"}
_NO_ALIAS |= {"inner", "left", "right", "full", "semi", "anti", "asof", "positional"}
_FUNCTIONS_WITH_FROM = {"extract", "substring", "trim", "overlay"}


class Token(NamedTuple):
    kind: str
    text: str
    start: int

    @property
    def word(self) -> str:
        return self.text.lower()

    @property
    def parts(self) -> tuple[str, ...]:
        """Of a dotted name."""
        found = re.findall(_PART, self.text)
        return tuple(part[1:-1].replace('""', '"') if part[0] == '"' else part for part in found)


class TableName(NamedTuple):
    token: Token
    needs_alias: bool


def _end_of_comment(query: str, start: int) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(query, start):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    return len(query)


def tokenize(query: str) -> list[Token]:
    """A dotted name is one token."""
    tokens = []
    position = 0
    while found := _TOKEN.match(query, position):
        position = _end_of_comment(query, position) if found.lastgroup == "comment" else found.end()
        if found.lastgroup not in ("space", "comment"):
            tokens.append(Token(found.lastgroup or "", found[0], found.start()))
    return tokens


class _Scope:
    """What stands between two brackets."""

    def __init__(self, opener: str = "", *, lists_tables: bool = False) -> None:
        self.opener = opener
        self.lists_tables = lists_tables


def table_names(tokens: list[Token]) -> Iterator[TableName]:
    """The dotted names that stand where a table is read."""
    end = Token("symbol", ";", 0)
    scopes = [_Scope()]
    expects_table = has_alias = False
    for previous, token, following in zip([end, *tokens], tokens, [*tokens[1:], end], strict=False):
        scope, word = scopes[-1], token.word
        if expects_table and ":" in (word, following.text):
            has_alias = True  # as in `FROM o: shop.orders`
            continue
        if expects_table and token.kind == "name" and len(token.parts) > 1 and following.text != "(":
            has_alias |= following.kind in ("name", "constant") and following.word not in _NO_ALIAS
            yield TableName(token, not has_alias and previous.word not in _SHOWS)

        if word in ("(", "[", "{"):
            # `USING (` lists columns, and `PIVOT (` aggregates.
            expects_table &= previous.word in ("from", "join", ",", "(")
            scopes.append(_Scope(previous.word, lists_tables=expects_table))
        elif word in (")", "]", "}"):
            expects_table = False
            scopes = scopes[:-1] or scopes
        elif word == "from":
            is_operator = previous.word == "distinct" or scope.opener in _FUNCTIONS_WITH_FROM
            expects_table = not is_operator
            scope.lists_tables |= expects_table
        else:
            scope.lists_tables &= word not in _CLAUSES
            expects_table = word in _JOINS or word in _SHOWS or (word == "," and scope.lists_tables)
            # The targets of CREATE TABLE and DROP TABLE are DuckDB's own.
            expects_table &= word != "table" or previous.word not in ("create", "replace", "drop", "alter")
        has_alias = False
