"""A table's columns."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from bergy import _arrow, _html, _native
from bergy._model import Document
from bergy.types import IcebergType, ListType, MapType, NestedField, StructType, _parse_field

if TYPE_CHECKING:
    import pyarrow as pa

    from bergy.table.name_mapping import NameMapping

__all__ = ["Schema"]


def _walk(
    parent: IcebergType, prefix: str = "", short_prefix: str = ""
) -> Iterator[tuple[str, str, NestedField]]:
    """Every field, after its children, with its full name and its short one.

    The short name leaves out `element` or `value` before the fields of a struct.
    """
    for field in parent._children():
        name, short_name = prefix + field.name, short_prefix + field.name
        is_skipped = not parent.is_struct and field.name != "key" and field.field_type.is_struct
        yield from _walk(field.field_type, f"{name}.", short_prefix if is_skipped else f"{short_name}.")
        yield name, short_name, field


def _in_order(fields: Iterable[NestedField], prefix: str = "") -> Iterator[tuple[str, NestedField]]:
    """Every field, before its children, with its full name."""
    for field in fields:
        yield prefix + field.name, field
        yield from _in_order(field.field_type._children(), f"{prefix}{field.name}.")


def _prune(field: NestedField, ids: set[int]) -> NestedField | None:
    """The field with only the chosen parts, or None if it has none."""
    if field.field_id in ids:
        return field
    kind = field.field_type
    kept = [child for child in (_prune(child, ids) for child in kind._children()) if child is not None]
    if not kept:
        return None

    pruned = copy.copy(field)
    if isinstance(kind, StructType):
        pruned.field_type = StructType(*kept)
    elif isinstance(kind, ListType):
        pruned.field_type = ListType(kind.element_id, kept[0].field_type, kind.element_required)
    elif isinstance(kind, MapType) and kept[-1].field_id == kind.value_id:
        pruned.field_type = MapType(
            kind.key_id, kind.key_type, kind.value_id, kept[-1].field_type, kind.value_required
        )
    return pruned


class Schema(Document):
    """Two schemas are equal when their fields and identifier fields are, whatever their ids."""

    _fields = ("type", "fields", "schema_id", "identifier_field_ids")
    type = "struct"

    def __init__(
        self,
        *columns: NestedField,
        fields: Iterable[NestedField] = (),
        schema_id: int = 0,
        identifier_field_ids: Iterable[int] = (),
        required: bool = False,
    ) -> None:
        """`required` has no effect. PyIceberg's guide passes it."""
        self.fields = (*columns, *fields)
        self.schema_id = schema_id
        self.identifier_field_ids = list(identifier_field_ids)
        for field in self.fields:
            if not isinstance(field, NestedField):
                raise ValueError(f"a schema is made of NestedField objects, not {field!r}")

    @classmethod
    def _parse(cls, document: dict[str, Any]) -> Schema:
        return cls(
            *map(_parse_field, document["fields"]),
            schema_id=document.get("schema-id", 0),
            identifier_field_ids=document.get("identifier-field-ids", ()),
        )

    @cached_property
    def _by_id(self) -> dict[int, tuple[str, NestedField]]:
        return {field.field_id: (name, field) for name, _, field in _walk(self.as_struct())}

    @cached_property
    def _by_name(self) -> dict[str, NestedField]:
        short_names = {short_name: field for _, short_name, field in _walk(self.as_struct())}
        return short_names | dict(self._by_id.values())

    @cached_property
    def _by_lower_name(self) -> dict[str, NestedField]:
        return {name.lower(): field for name, field in self._by_name.items()}

    @property
    def columns(self) -> tuple[NestedField, ...]:
        return self.fields

    @property
    def column_names(self) -> list[str]:
        """The dotted names of all fields, nested ones too."""
        return [name for name, _ in self._by_id.values()]

    @property
    def field_ids(self) -> set[int]:
        return set(self._by_id)

    @property
    def highest_field_id(self) -> int:
        return max(self._by_id, default=0)

    @property
    def name_mapping(self) -> NameMapping:
        """The mapping that gives each field its own name."""
        from bergy.table.name_mapping import create_mapping_from_schema

        return create_mapping_from_schema(self)

    def as_struct(self) -> StructType:
        return StructType(*self.fields)

    def as_arrow(self) -> pa.Schema:
        """The Arrow schema in which scans return these columns."""
        return _arrow.import_schema(self.__arrow_c_schema__())

    def __arrow_c_schema__(self) -> object:
        return _native.schema_to_arrow(self.model_dump_json())

    def find_field(self, name_or_id: str | int, case_sensitive: bool = True) -> NestedField:
        """By id or dotted name. Raises ValueError if there is none."""
        if isinstance(name_or_id, int):
            if name_or_id not in self._by_id:
                raise ValueError(f"Could not find field with id: {name_or_id}")
            return self._by_id[name_or_id][1]

        field = (
            self._by_name.get(name_or_id) if case_sensitive else self._by_lower_name.get(name_or_id.lower())
        )
        if field is None:
            raise ValueError(f"Could not find field with name {name_or_id}, case_sensitive={case_sensitive}")
        return field

    def find_type(self, name_or_id: str | int, case_sensitive: bool = True) -> IcebergType:
        return self.find_field(name_or_id, case_sensitive).field_type

    def find_column_name(self, column_id: int) -> str | None:
        return self._by_id[column_id][0] if column_id in self._by_id else None

    def identifier_field_names(self) -> set[str]:
        return {self._full_name(field_id) for field_id in self.identifier_field_ids}

    def _full_name(self, name_or_id: str | int, case_sensitive: bool = True) -> str:
        return self._by_id[self.find_field(name_or_id, case_sensitive).field_id][0]

    def select(self, *names: str, case_sensitive: bool = True) -> Schema:
        """The named fields, in this schema's order."""
        ids = {self.find_field(name, case_sensitive).field_id for name in names}
        return Schema(
            fields=(field for field in (_prune(field, ids) for field in self.fields) if field is not None),
            schema_id=self.schema_id,
            identifier_field_ids=(field_id for field_id in self.identifier_field_ids if field_id in ids),
        )

    def _key(self) -> tuple[Any, ...]:
        return self.fields, tuple(self.identifier_field_ids)

    def __len__(self) -> int:
        return len(self.fields)

    def _repr_html_(self) -> str:
        rows = []
        for name, field in _in_order(self.fields):
            is_key = field.field_id in self.identifier_field_ids
            presence = "identifier" if is_key else "required" if field.required else "optional"
            kind = getattr(field.field_type, "type", field.field_type)
            rows.append((str(field.field_id), name, kind, presence, field.doc))
        return _html.grid(("Id", "Column", "Type", "Presence", "Description"), rows)

    def __str__(self) -> str:
        return "table {\n" + "\n".join(f"  {field}" for field in self.fields) + "\n}"

    def __repr__(self) -> str:
        fields = ", ".join(map(repr, self.fields))
        return (
            f"Schema({fields}, schema_id={self.schema_id}, identifier_field_ids={self.identifier_field_ids})"
        )
