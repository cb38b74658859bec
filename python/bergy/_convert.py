"""Python arguments in the forms that the C library takes."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date, datetime, timedelta, timezone

from bergy import _native
from bergy.typedef import Identifier, Properties

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def properties(mapping: Properties | None) -> _native.Properties:
    """Values of any type become text, and booleans are spelled as Java spells them."""
    mapping = mapping or {}
    values = []
    for key, value in mapping.items():
        if value is None:
            raise ValueError(f"property {key} is None; remove it, or give it a value")
        values.append(str(value).lower() if isinstance(value, bool) else str(value))
    return _native.properties(_native.texts(*mapping), _native.texts(*values))


def names(items: str | Iterable[str]) -> tuple[str, ...]:
    """A lone string is one name, not a sequence of letters."""
    return (items,) if isinstance(items, str) else tuple(items)


def choice(name: str, value: str | None, choices: tuple[str | None, ...]) -> int:
    """The place of the value among the choices."""
    if value not in choices:
        raise ValueError(f"unknown {name} {value!r}; use one of {', '.join(map(repr, choices))}")
    return choices.index(value)


def dotted(identifier: str | Identifier) -> str:
    return identifier if isinstance(identifier, str) else _native.names_join(_native.texts(*identifier))


def epoch_microseconds(moment: datetime) -> int:
    """A datetime with no zone counts as UTC."""
    fields = moment.timetuple()[:6]
    wall_clock = datetime(*fields, moment.microsecond, timezone.utc)
    return (wall_clock - EPOCH - (moment.utcoffset() or timedelta())) // timedelta(microseconds=1)


def epoch_ms(moment: date | str | int) -> int:
    if isinstance(moment, datetime):
        return epoch_microseconds(moment) // 1000
    return _native.time_parse(str(moment)) if isinstance(moment, (date, str)) else moment
