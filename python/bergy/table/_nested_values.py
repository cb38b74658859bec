"""Python's lists and mappings as Arrow arrays.

pyarrow would cut 2.5 to 2, and drop unknown keys, to reach a given type. So only the shape comes from the
column: the leaves keep their own types, and the library converts them or refuses.
"""

from __future__ import annotations

import struct
from collections.abc import Mapping
from itertools import accumulate
from typing import Any
from uuid import UUID

from bergy import _arrow
from bergy.types import FloatType, IcebergType, ListType, MapType, StructType, _check_zone

_LARGEST_FLOAT = float.fromhex("0x1.fffffep127")


def _all_are(values: list[Any], kinds: type | tuple[type, ...]) -> bool:
    return all(value is None or isinstance(value, kinds) for value in values)


def to_array(values: list[Any], kind: IcebergType | None, column: str) -> Any:
    pyarrow = _arrow.require("pyarrow")
    nulls = pyarrow.array([value is None for value in values], pyarrow.bool_())

    if isinstance(kind, StructType) and _all_are(values, Mapping):
        kinds = {field.name: field.field_type for field in kind.fields}
        names = list(dict.fromkeys([*kinds, *(name for value in values for name in value or ())]))
        fields = [
            to_array([(value or {}).get(name) for value in values], kinds.get(name), column) for name in names
        ]
        return pyarrow.StructArray.from_arrays(fields, names, mask=nulls)

    if isinstance(kind, ListType) and _all_are(values, (list, tuple)):
        elements = to_array(
            [element for value in values for element in value or ()], kind.element_type, column
        )
        return pyarrow.ListArray.from_arrays(_offsets(values), elements, mask=nulls)

    if isinstance(kind, MapType) and _all_are(values, (Mapping, list, tuple)):
        pairs = [pair for value in values for pair in _items(value)]
        keys = to_array([key for key, _ in pairs], kind.key_type, column)
        items = to_array([item for _, item in pairs], kind.value_type, column)
        entries = pyarrow.StructArray.from_arrays([keys, items], ["key", "value"])
        return pyarrow.ListArray.from_arrays(_offsets(values), entries, mask=nulls)

    for value in values:
        _check_zone(value, column, kind)
    return pyarrow.array([_leaf(value, kind) for value in values])


def _leaf(value: Any, kind: IcebergType | None) -> Any:
    # Python has no single precision, so these are rounded, as literals are.
    if isinstance(kind, FloatType) and isinstance(value, float) and abs(value) <= _LARGEST_FLOAT:
        return struct.unpack("f", struct.pack("f", value))[0]
    return value.bytes if isinstance(value, UUID) else value


def _offsets(values: list[Any]) -> list[int]:
    return [0, *accumulate(len(value or ()) for value in values)]


def _items(value: Any) -> Any:
    return value.items() if isinstance(value, Mapping) else value or ()
