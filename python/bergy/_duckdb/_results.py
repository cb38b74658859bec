"""A relation's rows, for a write.

DuckDB exports a UUID as text, gives a sum of integers 38 digits, and takes 1.5 for a decimal. A table that
has a uuid, a long or a double there would refuse them.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bergy import _arrow
from bergy._duckdb._views import quote

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyRelation


def _cast_for(kind: Any, target: pa.DataType | None) -> str:
    """The type to cast to, which may be the same. DuckDB refuses an integer that does not fit."""
    types = _arrow.require("pyarrow").types
    if target is None:
        return str(kind)
    if kind.id == "uuid" and "uuid" in str(target):
        return "BLOB"
    if kind.id == "hugeint" and types.is_integer(target):
        return "BIGINT"
    if kind.id in ("hugeint", "decimal") and types.is_floating(target):
        return "DOUBLE" if types.is_float64(target) else "FLOAT"
    if kind.id == "list" and types.is_list(target):
        return _cast_for(kind.children[0][1], target.value_type) + "[]"
    if kind.id == "map" and types.is_map(target):
        (_, key), (_, value) = kind.children
        return f"MAP({_cast_for(key, target.key_type)}, {_cast_for(value, target.item_type)})"
    if kind.id == "struct" and types.is_struct(target):
        targets = {field.name: field.type for field in target}
        fields = [(name, child, _cast_for(child, targets.get(name))) for name, child in kind.children]
        if any(cast != str(child) for _, child, cast in fields):
            return f"STRUCT({', '.join(f'{quote(name)} {cast}' for name, _, cast in fields)})"
    return str(kind)


def fitted(rows: DuckDBPyRelation, table_schema: Callable[[], pa.Schema]) -> DuckDBPyRelation:
    if not any(name in str(kind) for kind in rows.types for name in ("UUID", "HUGEINT", "DECIMAL")):
        return rows
    try:
        targets = {field.name: field.type for field in table_schema()}
    except ValueError:  # there is no table yet
        return rows

    columns = []
    for number, (name, kind) in enumerate(zip(rows.columns, rows.types, strict=True), 1):
        cast = _cast_for(kind, targets.get(name))
        columns.append(f"#{number}{'' if cast == str(kind) else f'::{cast}'} AS {quote(name)}")
    return rows.project(", ".join(columns))
