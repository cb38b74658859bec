"""What the export of a frame or a table would change unseen is kept as it is, or refused."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date, datetime, time
from typing import TYPE_CHECKING, Any

from bergy import _arrow

if TYPE_CHECKING:
    import pyarrow as pa


def with_named_index(frame: Any) -> Any:
    """A pandas index with names holds data, as after `groupby`. A column of the same name stands for it."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels and frame.columns.nlevels > 1:
        # Named as Arrow would name them, or else the index would get a tuple for a name too.
        frame = frame.set_axis([str(tuple(map(str, column))) for column in frame.columns], axis="columns")
    return frame.reset_index(levels) if levels else frame


def _kind_of(value: object) -> str:
    if isinstance(value, (datetime, time)):
        noun = "datetime" if isinstance(value, datetime) else "time"
        return f"a {noun} with {'no' if value.tzinfo is None else 'a'} zone"
    if type(value).__name__ == "datetime64":
        return "a datetime with no zone"
    return "a date" if isinstance(value, date) else f"a value of type {type(value).__name__}"


def _check_moments(name: str, objects: Any) -> None:
    """Arrow gives such a column the type of its first value, and forces the others into it."""
    values = objects.dropna().to_numpy()
    if set(map(type, values)) == {date}:
        return
    examples = {(type(value), getattr(value, "tzinfo", None) is None): value for value in values}
    kinds = sorted({_kind_of(value) for value in examples.values()})
    if len(kinds) > 1:
        raise ValueError(f"column '{name}' has both {kinds[0]} and {kinds[1]}; convert it to one type")
    if kinds == ["a time with a zone"]:
        raise ValueError(f"column '{name}' has {kinds[0]}, for which Iceberg has no type")


def from_pandas(frame: Any) -> pa.Table:
    """Leaves the index out."""
    pyarrow = _arrow.require("pyarrow")
    rows = pyarrow.Table.from_pandas(frame, preserve_index=False)
    for place, (field, kind) in enumerate(zip(rows.schema, frame.dtypes, strict=True)):
        is_moment = pyarrow.types.is_temporal(field.type) and not pyarrow.types.is_duration(field.type)
        if is_moment and kind.name == "object":
            _check_moments(field.name, frame.iloc[:, place])
    return rows


def check_polars(frame: Any) -> None:
    """Python objects would be exported as their addresses in memory."""
    for name, kind in frame.schema.items():
        if kind == _arrow.require("polars").Object:
            raise ValueError(f"column '{name}' holds Python objects; convert them, such as to strings")


def check_fields(fields: Iterable[pa.Field]) -> None:
    for field in fields:
        # Arrow's C interface would end the name there, and so make it another column's.
        if "\0" in field.name:
            raise ValueError(f"the column name {field.name!r} has a NUL character")
        # A period is stored as a number that means nothing without its frequency.
        if getattr(field.type, "extension_name", None) == "pandas.period":
            raise ValueError(f"column '{field.name}' holds periods; convert them with .dt.to_timestamp()")
        check_fields(_arrow.children_of(field.type))
