"""Changing the order of rows in new files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bergy import _native
from bergy.table.sorting import NullOrder, SortDirection, SortField, SortOrder
from bergy.table.update._builder import Builder
from bergy.transforms import Transform

if TYPE_CHECKING:
    from bergy.table import Transaction

__all__ = ["UpdateSortOrder"]


class UpdateSortOrder(Builder):
    """Gathers the fields of an order that replaces the table's. With none, the table is unsorted."""

    def __init__(self, transaction: Transaction, case_sensitive: bool = True) -> None:
        self._transaction = transaction
        self._case_sensitive = case_sensitive
        self._fields: list[SortField] = []

    def _add(
        self, name: str, transform: Transform, direction: SortDirection, null_order: NullOrder
    ) -> UpdateSortOrder:
        column = self._transaction.table_metadata.schema().find_field(name, self._case_sensitive)
        self._fields.append(SortField(column.field_id, transform, direction, null_order))
        return self

    def asc(
        self, source_column_name: str, transform: Transform, null_order: NullOrder = NullOrder.NULLS_LAST
    ) -> UpdateSortOrder:
        return self._add(source_column_name, transform, SortDirection.ASC, null_order)

    def desc(
        self, source_column_name: str, transform: Transform, null_order: NullOrder = NullOrder.NULLS_LAST
    ) -> UpdateSortOrder:
        return self._add(source_column_name, transform, SortDirection.DESC, null_order)

    def commit(self) -> None:
        order = SortOrder(*self._fields)
        self._transaction._stage(_native.transaction_update_sort_order, order.model_dump_json())
