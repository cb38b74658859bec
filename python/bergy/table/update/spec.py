"""Changing how new files are partitioned."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bergy import _native
from bergy.table.update._builder import Builder
from bergy.transforms import IdentityTransform, Transform

if TYPE_CHECKING:
    from bergy.table import Transaction

__all__ = ["UpdateSpec"]

# bergy_spec_change_kind
_ADD, _REMOVE, _RENAME = range(3)


class UpdateSpec(Builder):
    """Gathers changes into one new spec, on `commit()` or at the end of a `with` block.

    Files that are already written keep their spec.
    """

    def __init__(self, transaction: Transaction, case_sensitive: bool = True) -> None:
        self._transaction = transaction
        self._case_sensitive = case_sensitive
        self._changes: list[tuple[int, str, str | None, str | None]] = []

    def add_field(
        self, source_column_name: str, transform: str | Transform, partition_field_name: str | None = None
    ) -> UpdateSpec:
        schema = self._transaction.table_metadata.schema()
        column = schema._full_name(source_column_name, self._case_sensitive)
        self._changes.append((_ADD, column, str(transform), partition_field_name))
        return self

    def add_identity(self, source_column_name: str) -> UpdateSpec:
        return self.add_field(source_column_name, IdentityTransform())

    # As PyIceberg's guide spells it.
    identity = add_identity

    def remove_field(self, name: str) -> UpdateSpec:
        self._changes.append((_REMOVE, name, None, None))
        return self

    def rename_field(self, name: str, new_name: str) -> UpdateSpec:
        self._changes.append((_RENAME, name, None, new_name))
        return self

    def commit(self) -> None:
        changes, self._changes = tuple(self._changes), []
        if changes:
            self._transaction._stage(_native.transaction_update_spec, changes)
