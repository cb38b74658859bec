"""The pieces of what a notebook shows. Every value is escaped."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;"})
_MOST_ROWS = 100


def _escape(value: object) -> str:
    return str(value).translate(_ENTITIES)


def _cell(tag: str, value: object) -> str:
    text = f"{value:,}" if type(value) is int else "" if value is None else value
    return f'<{tag} style="text-align: left">{_escape(text)}</{tag}>'


def _body(lines: Iterable[str]) -> str:
    return "<tbody>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</tbody>"


def grid(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A long one is cut off, and says so."""
    lines = ["".join(_cell("td", value) for value in row) for row in rows]
    if len(lines) > _MOST_ROWS:
        lines[_MOST_ROWS:] = [_cell("td", f"and {len(lines) - _MOST_ROWS:,} more")]
    head = "".join(_cell("th", name) for name in header)
    return f"<table><thead><tr>{head}</tr></thead>{_body(lines)}</table>"


def facts(pairs: Iterable[tuple[str, object]]) -> str:
    """Leaves out those whose value is None."""
    lines = (_cell("th", name) + _cell("td", value) for name, value in pairs if value is not None)
    return f"<table>{_body(lines)}</table>"


def titled(title: str, *parts: str) -> str:
    """`parts` are already HTML."""
    return f"<div><p><strong>{_escape(title)}</strong></p>{''.join(parts)}</div>"


def shown_location(location: str) -> str:
    """Without a URL's password and query, which may be a token."""
    if "://" not in location or location.startswith("file:"):
        return location
    return re.sub(r"://[^/]*:.*@", "://", location).partition("?")[0]
