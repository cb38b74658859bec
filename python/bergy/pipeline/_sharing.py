"""A column that a step hands on unchanged is not written again.

Its result has a column of the null type in that place, whose metadata names the file with the values. That
lies in the same folder, since a result is only ever used with the very results that it was made from.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from bergy import _arrow

if TYPE_CHECKING:
    import pyarrow as pa

_KEY = b"bergy.shared"
# A small result stays whole, since a second file would cost more than it saves.
_FEWEST_ROWS = 2**16


class _Reference(NamedTuple):
    file: str  # whose column of the same name has the values
    is_nullable: bool


class Earlier(NamedTuple):
    """A result that the step was given."""

    rows: pa.Table
    holders: Mapping[str, str]  # for each column, the name of the file with its values


def _reference_of(field: pa.Field) -> _Reference | None:
    stored = (field.metadata or {}).get(_KEY)
    return _Reference(*json.loads(stored)) if stored else None


def holders_of(path: Path, stored: pa.Schema) -> dict[str, str]:
    references = {field.name: _reference_of(field) for field in stored}
    return {name: reference.file if reference else path.name for name, reference in references.items()}


def is_whole(stored: pa.Schema) -> bool:
    return not any(map(_reference_of, stored))


def _layout(column: pa.ChunkedArray) -> list[Any]:
    return [
        (chunk.offset, len(chunk), [buffer and buffer.address for buffer in chunk.buffers()])
        for chunk in column.chunks
    ]


def _as_bits(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow takes -0.0 for 0.0, and no NaN for itself."""
    pyarrow = _arrow.require("pyarrow")
    if not pyarrow.types.is_floating(column.type):
        return column
    bits = pyarrow.type_for_alias(f"uint{column.type.bit_width}")
    return pyarrow.chunked_array([chunk.view(bits) for chunk in column.chunks], bits)


def _is_flat(kind: pa.DataType) -> bool:
    """Whether its own buffers hold all of a value."""
    pyarrow = _arrow.require("pyarrow")
    return kind.num_fields == 0 and not isinstance(kind, (pyarrow.DictionaryType, pyarrow.BaseExtensionType))


def _holds(earlier: pa.Table, name: str, column: pa.ChunkedArray) -> bool:
    """pandas hands on copies, and to compare is much faster than to write."""
    place = earlier.schema.get_field_index(name)
    if place < 0 or earlier.num_rows != len(column) or not _is_flat(column.type):
        return False
    other = earlier.column(place)
    return other.type == column.type and (
        _layout(other) == _layout(column) or _as_bits(other).equals(_as_bits(column))
    )


def leave_out(rows: pa.Table, earlier: list[Earlier]) -> pa.Table:
    """The table to store."""
    if rows.num_rows < _FEWEST_ROWS:
        return rows
    pyarrow = _arrow.require("pyarrow")
    for place, field in enumerate(rows.schema):
        found = next((other for other in earlier if _holds(other.rows, field.name, rows.column(place))), None)
        if found:
            reference = json.dumps(_Reference(found.holders[field.name], field.nullable))
            metadata = {**(field.metadata or {}), _KEY: reference}
            gap = pyarrow.field(field.name, pyarrow.null(), metadata=metadata)
            rows = rows.set_column(place, gap, pyarrow.nulls(rows.num_rows))
    return rows


def fill_in(stored: pa.Table, read_file: Callable[[str], pa.Table]) -> pa.Table:
    pyarrow = _arrow.require("pyarrow")
    for place, gap in enumerate(stored.schema):
        if reference := _reference_of(gap):
            column = read_file(reference.file).column(gap.name)
            metadata = {key: value for key, value in gap.metadata.items() if key != _KEY}
            field = pyarrow.field(gap.name, column.type, reference.is_nullable, metadata or None)
            stored = stored.set_column(place, field, column)
    return stored
