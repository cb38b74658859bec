"""How a table's rows are divided among files."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from bergy._model import Document, Model, bracketed_lines
from bergy.schema import Schema
from bergy.transforms import Transform, parse_transform
from bergy.types import NestedField, StructType, UnknownType

__all__ = ["UNPARTITIONED_PARTITION_SPEC", "PartitionField", "PartitionSpec"]

_FIRST_FIELD_ID = 1000


class PartitionField(Model):
    _fields = ("source_id", "field_id", "transform", "name")

    def __init__(self, source_id: int, field_id: int, transform: Transform | str, name: str) -> None:
        self.source_id = source_id
        self.field_id = field_id
        self.transform = parse_transform(transform)
        self.name = name

    def _as_column(self, schema: Schema) -> NestedField:
        if self.source_id not in schema.field_ids:
            return NestedField(self.field_id, self.name, UnknownType())
        source = schema.find_field(self.source_id)
        kind = self.transform.result_type(source.field_type)
        return NestedField(self.field_id, self.name, kind, source.required)

    def __str__(self) -> str:
        return f"{self.field_id}: {self.name}: {self.transform}({self.source_id})"


class PartitionSpec(Document):
    _fields = ("spec_id", "fields")

    def __init__(
        self, *members: PartitionField, fields: Iterable[PartitionField] = (), spec_id: int = 0
    ) -> None:
        self.spec_id = spec_id
        self.fields = (*members, *fields)

    @classmethod
    def _parse(cls, document: dict[str, Any]) -> PartitionSpec:
        fields = (PartitionField(**PartitionField._arguments(field)) for field in document["fields"])
        return cls(fields=fields, spec_id=document["spec-id"])

    def is_unpartitioned(self) -> bool:
        return not self.fields

    @property
    def last_assigned_field_id(self) -> int:
        return max((field.field_id for field in self.fields), default=_FIRST_FIELD_ID - 1)

    def fields_by_source_id(self, field_id: int) -> list[PartitionField]:
        return [field for field in self.fields if field.source_id == field_id]

    def compatible_with(self, other: PartitionSpec) -> bool:
        """Whether the two differ in nothing but ids."""
        ours, theirs = (
            [(field.source_id, field.transform, field.name) for field in spec.fields]
            for spec in (self, other)
        )
        return ours == theirs

    def partition_type(self, schema: Schema) -> StructType:
        """The type of a file's partition. A field whose column was dropped is of the unknown type."""
        return StructType(fields=(field._as_column(schema) for field in self.fields))

    def __str__(self) -> str:
        return bracketed_lines(self.fields)

    def __repr__(self) -> str:
        return f"PartitionSpec({''.join(f'{field!r}, ' for field in self.fields)}spec_id={self.spec_id})"


UNPARTITIONED_PARTITION_SPEC = PartitionSpec()
