"""Between Iceberg's schemas and pyarrow's."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from bergy import _arrow, _native
from bergy.io._files import FileIO
from bergy.schema import Schema
from bergy.table.name_mapping import MappedField, NameMapping
from bergy.typedef import EMPTY_DICT
from bergy.types import IcebergType, NestedField

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["PyArrowFileIO", "pyarrow_to_schema", "schema_to_pyarrow"]

_FIELD_ID = b"PARQUET:field_id"


class PyArrowFileIO(FileIO):
    """`FileIO` under PyIceberg's name. It does not use pyarrow."""


def _children(kind: pa.DataType) -> list[pa.Field]:
    if _arrow.require("pyarrow").types.is_map(kind):
        return [kind.key_field, kind.item_field]
    return [kind.field(index) for index in range(kind.num_fields)]


def _without_id(field: pa.Field) -> pa.Field:
    pyarrow = _arrow.require("pyarrow")
    kind, children = field.type, [_without_id(child) for child in _children(field.type)]
    if pyarrow.types.is_struct(kind):
        kind = pyarrow.struct(children)
    elif children:
        kind = (pyarrow.map_ if pyarrow.types.is_map(kind) else pyarrow.list_)(*children)
    metadata = {key: value for key, value in (field.metadata or {}).items() if key != _FIELD_ID}
    return pyarrow.field(field.name, kind, field.nullable, metadata or None)


def schema_to_pyarrow(
    schema: Schema | IcebergType, metadata: Any = EMPTY_DICT, include_field_ids: bool = True
) -> Any:
    """The Arrow schema or type in which scans return it."""
    if isinstance(schema, Schema):
        whole = schema
    else:
        whole = Schema(schema if isinstance(schema, NestedField) else NestedField(0, "value", schema))
    fields = [field if include_field_ids else _without_id(field) for field in whole.as_arrow()]
    if isinstance(schema, Schema):
        return _arrow.require("pyarrow").schema(fields, dict(metadata) or None)
    return fields[0] if isinstance(schema, NestedField) else fields[0].type


def _has_ids(fields: list[pa.Field]) -> bool:
    return all(_FIELD_ID in (field.metadata or {}) and _has_ids(_children(field.type)) for field in fields)


def _apply_mapping(kind: Any, mapped: list[MappedField], path: str) -> None:
    """Replaces the ids in a type's JSON form."""
    if isinstance(kind, str):
        return
    if kind["type"] == "struct":
        slots = [(field["name"], field, "id", field["type"]) for field in kind["fields"]]
    else:
        slots = [
            (name, kind, f"{name}-id", kind[name]) for name in ("element", "key", "value") if name in kind
        ]

    for name, holder, key, child in slots:
        found = next((field for field in mapped if name in field.names and field.field_id is not None), None)
        if found is None:
            raise ValueError(f"the name mapping has no field id for {path}{name}")
        holder[key] = found.field_id
        _apply_mapping(child, found.fields, f"{path}{name}.")


def pyarrow_to_schema(
    schema: pa.Schema,
    name_mapping: NameMapping | None = None,
    downcast_ns_timestamp_to_us: bool = False,
    format_version: int = 2,
) -> Schema:
    """Field ids come from the fields' metadata if all have one, else from `name_mapping`, else afresh.

    Before format version 3, nanosecond timestamps always become microsecond ones.
    """
    document = json.loads(_native.schema_from_arrow(schema.__arrow_c_schema__(), format_version))
    if name_mapping is not None and not _has_ids(list(schema)):
        _apply_mapping(document, name_mapping.root, "")
    if downcast_ns_timestamp_to_us:
        _downcast(document)
    return Schema._parse(document)


def _downcast(kind: dict[str, Any]) -> None:
    for field in kind.get("fields", ()):
        _downcast(field)
    for key in kind.keys() & {"type", "element", "key", "value"}:
        if isinstance(kind[key], dict):
            _downcast(kind[key])
        elif kind[key] in ("timestamp_ns", "timestamptz_ns"):
            kind[key] = kind[key].removesuffix("_ns")
