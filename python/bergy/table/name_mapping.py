"""The field ids of columns in files that have none."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from bergy._model import Model, bracketed_lines, dump

if TYPE_CHECKING:
    from bergy.schema import Schema
    from bergy.types import NestedField

__all__ = ["MappedField", "NameMapping", "create_mapping_from_schema", "parse_mapping_from_json"]


class MappedField(Model):
    _fields = ("field_id", "names", "fields")

    def __init__(
        self, *, field_id: int | None = None, names: Iterable[str] = (), fields: Iterable[MappedField] = ()
    ) -> None:
        self.field_id = field_id
        self.names = list(names)
        self.fields = list(fields)

    def model_dump(self) -> Any:
        return {key: value for key, value in super().model_dump().items() if key != "fields" or value}

    def __len__(self) -> int:
        return len(self.fields)

    def __str__(self) -> str:
        inner = " " + ", ".join(map(str, self.fields)) if self.fields else ""
        return f"([{', '.join(self.names)}] -> {'?' if self.field_id is None else self.field_id}{inner})"


class NameMapping(Model):
    _fields = ("root",)

    def __init__(self, root: Iterable[MappedField]) -> None:
        self.root = list(root)

    def model_dump(self) -> Any:
        return dump(self.root)

    def __len__(self) -> int:
        return len(self.root)

    def __iter__(self) -> Iterator[MappedField]:
        return iter(self.root)

    def __str__(self) -> str:
        return bracketed_lines(self.root)


def _parse_fields(items: list[dict[str, Any]] | None) -> Iterator[MappedField]:
    for item in items or ():
        yield MappedField(
            field_id=item.get("field-id"),
            names=item.get("names", ()),
            fields=_parse_fields(item.get("fields")),
        )


def parse_mapping_from_json(mapping: str) -> NameMapping:
    return NameMapping(_parse_fields(json.loads(mapping)))


def _map_fields(fields: Iterable[NestedField]) -> Iterator[MappedField]:
    for field in fields:
        children = _map_fields(field.field_type._children())
        yield MappedField(field_id=field.field_id, names=[field.name], fields=children)


def create_mapping_from_schema(schema: Schema) -> NameMapping:
    return NameMapping(_map_fields(schema.fields))
