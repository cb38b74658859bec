"""A relation's rows, for a write.

DuckDB exports a UUID as text, gives a sum of integers 38 digits, and takes 1.5 for a decimal. A table that
has a uuid, a long or a double there would refuse them. Its casts to floats round, and its export changes
the values of a few types, so both are checked.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from bergy import _arrow
from bergy._duckdb._views import quote

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyRelation

# The export drops a time's offset, and gives DuckDB's own bytes for the others.
_UNSTORABLE = ("time with time zone", "bit", "bignum", "varint")
_WIDE_INTEGERS = ("hugeint", "uhugeint")
_DIGITS_ALWAYS_KEPT = {"FLOAT": 6, "DOUBLE": 15}


class _Cast(NamedTuple):
    """To one type and then to another, which may both be the value's own."""

    through: str
    to: str
    losses: tuple[str, ...] = ()  # conditions, of which one is true when digits would be lost


def _direct(kind: Any) -> _Cast:
    return _Cast(str(kind), str(kind))


def _to_floating(value: str, kind: Any, to: str) -> _Cast:
    """An integer must stay the same. A decimal may also become the float that prints as its digits."""
    if kind.id in _WIDE_INTEGERS:
        return _Cast(to, to, (f"TRY_CAST({value}::{to} AS {kind}) IS DISTINCT FROM {value}",))
    if dict(kind.children)["precision"] <= _DIGITS_ALWAYS_KEPT[to]:
        return _Cast(to, to)

    # Only the cast from text is sure to give the nearest float.
    nearest = f"{value}::VARCHAR::{to}"
    readings = (f"{nearest}::VARCHAR", f"TRY_CAST({nearest} AS HUGEINT)")
    differences = (f"TRY_CAST({reading} AS {kind}) IS DISTINCT FROM {value}" for reading in readings)
    return _Cast("VARCHAR", to, (" AND ".join(differences),))


def _of_items(items: str, kind: Any, target: pa.DataType | None) -> _Cast:
    cast = _cast_for("item", kind, target)
    return cast._replace(
        losses=tuple(f"list_contains([{loss} FOR item IN {items}], true)" for loss in cast.losses)
    )


def _of_struct(value: str, kind: Any, target: pa.DataType | None) -> _Cast:
    targets = {} if target is None else {field.name: field.type for field in _arrow.children_of(target)}
    casts = [
        (quote(name), _cast_for(f"({value}).{quote(name)}", child, targets.get(name)))
        for name, child in kind.children
    ]
    if all(cast == _direct(child) for (_, cast), (_, child) in zip(casts, kind.children, strict=True)):
        return _direct(kind)
    return _Cast(
        f"STRUCT({', '.join(f'{name} {cast.through}' for name, cast in casts)})",
        f"STRUCT({', '.join(f'{name} {cast.to}' for name, cast in casts)})",
        tuple(loss for _, cast in casts for loss in cast.losses),
    )


def _cast_for(value: str, kind: Any, target: pa.DataType | None) -> _Cast:
    """DuckDB itself refuses an integer that does not fit an integer or a decimal."""
    if kind.id in _UNSTORABLE:
        raise ValueError(f"Iceberg has no type for DuckDB's {kind}; cast it, such as to VARCHAR")
    if kind.id == "struct":
        return _of_struct(value, kind, target)
    if kind.id in ("list", "array"):
        child = kind.children[0][1]
        item = _of_items(value, child, getattr(target, "value_type", None))
        return (
            _direct(kind)
            if item == _direct(child)
            else _Cast(f"{item.through}[]", f"{item.to}[]", item.losses)
        )
    if kind.id == "map":
        key = _of_items(f"map_keys({value})", kind.children[0][1], getattr(target, "key_type", None))
        item = _of_items(f"map_values({value})", kind.children[1][1], getattr(target, "item_type", None))
        through, to = f"MAP({key.through}, {item.through})", f"MAP({key.to}, {item.to})"
        return _Cast(through, to, key.losses + item.losses)

    wanted = str(target)
    if kind.id == "uuid" and "uuid" in wanted:
        return _direct("BLOB")
    if kind.id in _WIDE_INTEGERS and wanted in ("int32", "int64"):
        return _direct("BIGINT")
    if kind.id in (*_WIDE_INTEGERS, "decimal") and wanted in ("float", "double"):
        return _to_floating(value, kind, wanted.upper())
    # The export would take the highest bit for a sign.
    return _direct("DECIMAL(38,0)" if kind.id == "uhugeint" else kind)


def _column(value: str, name: str, kind: Any, target: pa.DataType | None) -> str:
    try:
        cast = _cast_for(value, kind, target)
    except ValueError as error:
        raise ValueError(f"column '{name}': {error}") from None
    converted = value if cast == _direct(kind) else f"{value}::{cast.through}::{cast.to}"
    if not cast.losses:
        return converted
    words = f"column '{name}': a value would lose digits as {cast.to}; to round it, cast it in the query"
    refusal = "error('" + words.replace("'", "''") + "')"
    return f"CASE WHEN {' OR '.join(cast.losses)} THEN {refusal} ELSE {converted} END"


def fitted(rows: DuckDBPyRelation, table_schema: Callable[[], pa.Schema] | None = None) -> DuckDBPyRelation:
    targets = {}
    if table_schema and any(
        name in str(kind) for kind in rows.types for name in ("UUID", "HUGEINT", "DECIMAL")
    ):
        with suppress(ValueError):  # there is no table yet
            targets = {field.name: field.type for field in table_schema()}

    names = rows.columns
    plain = [f"#{number}" for number in range(1, len(names) + 1)]
    columns = [
        _column(value, name, kind, targets.get(name))
        for value, name, kind in zip(plain, names, rows.types, strict=True)
    ]
    if columns == plain:
        return rows
    return rows.project(
        ", ".join(f"{column} AS {quote(name)}" for column, name in zip(columns, names, strict=True))
    )
