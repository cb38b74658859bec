"""A run's parameters: storing them with their types, and reading them from text."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path, PosixPath
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from bergy import _arrow

_MICROSECOND = timedelta(microseconds=1)
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# By the name of the type, which is also the tag of a stored value.
_FROM_TEXT: dict[str, Callable[[str], Any]] = {
    "bool": lambda text: _TRUTHS[text.lower()],
    "int": int,
    "float": float,
    "Decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": lambda text: datetime.fromisoformat(text.replace("Z", "+00:00")),
    "time": time.fromisoformat,
    "UUID": UUID,
    "Path": Path,
}
_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset, "dict": dict}
_SEQUENCES = {"list": list, "sequence": list, "tuple": tuple, "set": set, "frozenset": frozenset}


def _plain(value: Any) -> Any:
    """pandas and orchestrators have their own kinds of date."""
    if isinstance(value, datetime):
        is_exact = getattr(value, "nanosecond", 0) == 0
        return datetime.combine(value, value.timetz()) if is_exact else value
    if isinstance(value, date):
        return date.fromordinal(value.toordinal())
    is_number = _arrow.is_instance(value, "numpy", "generic") and value.dtype.kind in "biufU"
    return value.item() if is_number else value


def _encode(given: Any) -> Any:
    """As JSON, where an object's one key names a type that JSON lacks."""
    value = _plain(given)
    kind = type(value)
    if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
        return value
    if kind is list:
        return [_encode(item) for item in value]
    if kind in (set, frozenset):
        return {kind.__name__: sorted(map(_encode, value), key=json.dumps)}
    if kind in (tuple, dict):
        return {
            kind.__name__: [_encode(item) for item in (map(list, value.items()) if kind is dict else value)]
        }
    if kind is datetime and isinstance(value.tzinfo, ZoneInfo) and value.tzinfo.key:
        return {"zoned": [value.isoformat(), value.tzinfo.key]}
    if kind in (float, Decimal, date, datetime, time, UUID):
        return {kind.__name__: str(value)}
    if kind is PosixPath:
        return {"Path": str(value)}
    if kind is timedelta:
        return {"timedelta": value // _MICROSECOND}
    if kind is bytes:
        return {"bytes": value.hex()}
    raise TypeError(
        f"its type {kind.__name__} cannot be recorded; use numbers, text, dates, or lists and dicts of them"
    )


def _decode(stored: Any) -> Any:
    if isinstance(stored, list):
        return [_decode(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    ((tag, value),) = stored.items()
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](_decode(value))
    if tag == "zoned":
        return datetime.fromisoformat(value[0]).astimezone(ZoneInfo(value[1]))
    if tag == "timedelta":
        return value * _MICROSECOND
    return bytes.fromhex(value) if tag == "bytes" else _FROM_TEXT[tag](value)


def dumps(params: Mapping[str, Any]) -> str:
    """Equal for equal parameters."""
    stored = {}
    for name, value in params.items():
        if not isinstance(name, str):
            raise TypeError(f"a parameter is named by a string, not by {name!r}")
        try:
            stored[name] = _encode(value)
        except TypeError as error:
            raise TypeError(f"parameter {name}: {error}") from None
    return json.dumps(stored, sort_keys=True)


def loads(text: str) -> dict[str, Any]:
    return {name: _decode(stored) for name, stored in json.loads(text).items()}


def list_from_text(name: str, text: str) -> list[Any]:
    with suppress(json.JSONDecodeError):
        if isinstance(items := json.loads(text), list):
            return items
    raise ValueError(f"""parameter {name} is {text!r}, which is no list; write one as ["a", "b"] or [1, 2]""")


def convert(name: str, value: Any, type_name: str) -> Any:
    """Text, as the command line gives it, becomes the type that a step asks for."""
    if isinstance(value, str) and type_name.lower() in _SEQUENCES:
        return _SEQUENCES[type_name.lower()](list_from_text(name, value))
    if not isinstance(value, str) or type_name not in _FROM_TEXT:
        return value
    try:
        return _FROM_TEXT[type_name](value)
    except (ArithmeticError, KeyError, ValueError):
        raise ValueError(f"parameter {name} is {value!r}, which is no {type_name}") from None
