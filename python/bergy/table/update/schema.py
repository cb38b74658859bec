"""Changing a table's columns."""

from __future__ import annotations

import json
from contextlib import suppress
from enum import IntEnum
from typing import TYPE_CHECKING, Any, TypeAlias

from bergy import _native
from bergy.exceptions import ValidationError
from bergy.expressions.literals import Literal
from bergy.schema import Schema
from bergy.table.update._builder import Builder
from bergy.types import IcebergType, _check_zone, _dump_default, _parse_type

if TYPE_CHECKING:
    import pyarrow as pa

    from bergy.table import Transaction

__all__ = ["UpdateSchema"]

_Path: TypeAlias = str | tuple[str, ...]


class _Kind(IntEnum):
    """bergy_schema_change_kind"""

    ADD = 0
    DROP = 1
    RENAME = 2
    PROMOTE = 3
    MAKE_OPTIONAL = 4
    MAKE_REQUIRED = 5
    SET_DOC = 6
    SET_DEFAULT = 7
    MOVE_FIRST = 8
    MOVE_BEFORE = 9
    MOVE_AFTER = 10
    SET_IDENTIFIERS = 11
    UNION_BY_NAME = 12


def _dotted(path: _Path) -> str:
    return path if isinstance(path, str) else ".".join(path)


def _default_text(value: Any) -> str | None:
    value = _dump_default(value.value if isinstance(value, Literal) else value)
    return value if value is None or isinstance(value, str) else json.dumps(value)


class UpdateSchema(Builder):
    """Gathers changes, and checks and makes them on `commit()` or at the end of a `with` block.

    A path is a dotted name or a tuple, and means the column that had it before these changes.
    """

    def __init__(
        self, transaction: Transaction, allow_incompatible_changes: bool = False, case_sensitive: bool = True
    ) -> None:
        self._transaction = transaction
        self._allows_incompatible = allow_incompatible_changes
        self._case_sensitive = case_sensitive
        self._changes: list[tuple[Any, ...]] = []
        self._added_types: dict[str, IcebergType] = {}

    def _add(
        self,
        kind: _Kind,
        path: _Path = (),
        name: str | None = None,
        *,
        field_type: IcebergType | None = None,
        doc: str | None = None,
        required: bool = False,
        default: Any = None,
        columns: tuple[str, ...] = (),
        arrow_schema: object = None,
    ) -> UpdateSchema:
        flags = (self._case_sensitive, self._allows_incompatible, required)
        parsed = None if field_type is None else _parse_type(field_type)
        type_json = None if parsed is None else parsed.model_dump_json()
        if default is not None:
            _check_zone(default, name or _dotted(path), self._type_of(path) if parsed is None else parsed)
        texts = (_dotted(path) or None, name, type_json, doc, _default_text(default))
        self._changes.append((kind, *flags, *texts, _native.texts(*columns), arrow_schema))
        return self

    def _type_of(self, path: _Path) -> IcebergType | None:
        with suppress(ValueError):
            return self._transaction._schema().find_type(_dotted(path), self._case_sensitive)
        return self._added_types.get(_dotted(path))

    def case_sensitive(self, case_sensitive: bool) -> UpdateSchema:
        """For the changes that follow."""
        self._case_sensitive = case_sensitive
        return self

    def union_by_name(self, new_schema: Schema | pa.Schema, format_version: int = 2) -> UpdateSchema:
        """Adds the new columns as optional, and widens the others.

        Arrow types follow the table's own format version, whatever `format_version` is.
        """
        if isinstance(new_schema, Schema):
            return self._add(_Kind.UNION_BY_NAME, field_type=new_schema.as_struct())
        return self._add(_Kind.UNION_BY_NAME, arrow_schema=new_schema.__arrow_c_schema__())

    def add_column(
        self,
        path: _Path,
        field_type: IcebergType,
        doc: str | None = None,
        required: bool = False,
        default_value: Any = None,
    ) -> UpdateSchema:
        """A nested field's path is a tuple. A default, which old rows get too, needs format version 3."""
        if isinstance(path, str) and "." in path:
            raise ValueError(f"Cannot add column with ambiguous name: {path}, provide a tuple instead")
        *parent, name = (path,) if isinstance(path, str) else path
        self._added_types[_dotted(path)] = field_type
        return self._add(
            _Kind.ADD,
            tuple(parent),
            name,
            field_type=field_type,
            doc=doc,
            required=required,
            default=default_value,
        )

    def delete_column(self, path: _Path) -> UpdateSchema:
        return self._add(_Kind.DROP, path)

    def set_default_value(self, path: _Path, default_value: Any) -> UpdateSchema:
        """For rows that are written from now on without the column."""
        return self._add(_Kind.SET_DEFAULT, path, default=default_value)

    def rename_column(self, path_from: _Path, new_name: str) -> UpdateSchema:
        return self._add(_Kind.RENAME, path_from, new_name)

    def make_column_optional(self, path: _Path) -> UpdateSchema:
        return self._add(_Kind.MAKE_OPTIONAL, path)

    def set_identifier_fields(self, *fields: str) -> UpdateSchema:
        """By the names that they have after all changes."""
        return self._add(_Kind.SET_IDENTIFIERS, columns=fields)

    def update_column(
        self,
        path: _Path,
        field_type: IcebergType | None = None,
        required: bool | None = None,
        doc: str | None = None,
    ) -> UpdateSchema:
        """The type can only widen. Making a column required is an incompatible change."""
        if field_type is not None:
            self._add(_Kind.PROMOTE, path, field_type=field_type)
        if required is not None:
            self._add(_Kind.MAKE_REQUIRED if required else _Kind.MAKE_OPTIONAL, path)
        if doc is not None:
            self._add(_Kind.SET_DOC, path, doc=doc)
        return self

    def move_first(self, path: _Path) -> UpdateSchema:
        return self._add(_Kind.MOVE_FIRST, path)

    def move_before(self, path: _Path, before_path: _Path) -> UpdateSchema:
        return self._add(_Kind.MOVE_BEFORE, path, _dotted(before_path))

    def move_after(self, path: _Path, after_name: _Path) -> UpdateSchema:
        return self._add(_Kind.MOVE_AFTER, path, _dotted(after_name))

    def commit(self) -> None:
        changes, self._changes = tuple(self._changes), []
        try:
            self._transaction._stage(_native.transaction_update_schema, changes)
        except ValueError as error:
            # PyIceberg raises one or the other, and this is both.
            if type(error) is ValueError:
                raise ValidationError(str(error)) from None
            raise
