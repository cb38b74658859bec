"""Changing a table."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, TypeVar

from bergy import _convert, _native
from bergy.table._row_changes import RowChanges
from bergy.table.metadata import TableMetadata
from bergy.table.update.schema import UpdateSchema
from bergy.table.update.snapshot import ManageSnapshots
from bergy.table.update.sorting import UpdateSortOrder
from bergy.table.update.spec import UpdateSpec
from bergy.table.update.statistics import UpdateStatistics
from bergy.typedef import EMPTY_DICT, Properties

if TYPE_CHECKING:
    from bergy.schema import Schema
    from bergy.table._table import Table

_Result = TypeVar("_Result")


class Transaction(RowChanges):
    """Changes that commit together, or not at all. A `with` block commits unless it raises.

    If another writer commits first, the changes are rebuilt on the new version and tried again.
    """

    def __init__(self, table: Table, autocommit: bool = False) -> None:
        self._set_up(lambda: table, autocommit)

    def _set_up(self, get_table: Callable[[], Table], autocommit: bool) -> None:
        self._get_table = get_table
        self._autocommit = autocommit
        self._has_failed = False
        self._is_in_group = False
        # The library's transaction, while changes are staged. Dropping it deletes their files.
        self._handle: _native.Transaction | None = None
        self._lock = threading.RLock()
        self._is_in_library = False

    def _check_usable(self) -> None:
        if self._has_failed:
            raise RuntimeError("this transaction failed to commit, or was interrupted; start a new one")
        if self._is_in_library:
            raise RuntimeError("a transaction cannot be used by the iterator that it is reading")

    def _call(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """The library's transactions take one call at a time."""
        with self._lock:
            self._check_usable()
            if self._handle is None:
                self._handle = _native.transaction_begin(self._get_table()._handle)
            self._is_in_library = True
            try:
                return function(self._handle, *arguments)
            finally:
                self._is_in_library = False

    def _change(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        result = self._call(function, *arguments)
        if self._autocommit:
            self.commit_transaction()
        return result

    def _stage(self, function: Callable[..., None], *arguments: Any) -> Transaction:
        self._change(function, *arguments)
        return self

    def _schema(self) -> Schema:
        return self.table_metadata.schema()

    @property
    def table_metadata(self) -> TableMetadata:
        """The table as it would be after the changes so far."""
        if self._handle is None:
            return self._get_table().metadata
        return TableMetadata(self._call(_native.transaction_metadata))

    def set_properties(self, properties: Properties = EMPTY_DICT, **kwargs: Any) -> Transaction:
        if properties and kwargs:
            raise ValueError("Cannot pass both properties and kwargs")
        updates = _convert.properties(properties or kwargs)
        return self._stage(_native.transaction_update_properties, updates, _native.texts())

    def remove_properties(self, *removals: str) -> Transaction:
        return self._stage(
            _native.transaction_update_properties, _convert.properties(None), _native.texts(*removals)
        )

    def upgrade_table_version(self, format_version: int) -> Transaction:
        """Cannot be undone, and engines that lack the version can then no longer read the table."""
        if format_version == self.table_metadata.format_version:
            return self
        try:
            return self.set_properties({"format-version": format_version})
        except NotImplementedError as error:
            raise ValueError(str(error)) from None

    def update_schema(
        self, allow_incompatible_changes: bool = False, case_sensitive: bool = True
    ) -> UpdateSchema:
        return UpdateSchema(self, allow_incompatible_changes, case_sensitive)

    def update_sort_order(self, case_sensitive: bool = True) -> UpdateSortOrder:
        return UpdateSortOrder(self, case_sensitive)

    def update_spec(self, case_sensitive: bool = True) -> UpdateSpec:
        return UpdateSpec(self, case_sensitive)

    def update_statistics(self) -> UpdateStatistics:
        return UpdateStatistics(self)

    def manage_snapshots(self) -> ManageSnapshots:
        return ManageSnapshots(self)

    def commit_transaction(self) -> Table:
        """Commits, and returns the table at its new version."""
        self._refuse_if_in_group()
        commit_all([self])
        return self._get_table()

    def _refuse_if_in_group(self) -> None:
        if self._is_in_group:
            raise RuntimeError("this table commits with the others of its catalog transaction, not alone")

    def __enter__(self) -> Transaction:
        self._refuse_if_in_group()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.commit_transaction()
        else:
            self._handle = None


def commit_all(transactions: list[Transaction]) -> None:
    with ExitStack() as locks:
        for transaction in transactions:
            locks.enter_context(transaction._lock)
            transaction._check_usable()

        handles = [transaction._handle for transaction in transactions if transaction._handle is not None]
        for transaction in transactions:
            transaction._handle, transaction._has_failed = None, True
        try:
            _native.transaction_commit(*handles)
        finally:
            # A traceback would keep them, and with them the files of a failed commit.
            del handles
        for transaction in transactions:
            transaction._has_failed = False


class CreateTableTransaction(Transaction):
    """A transaction whose commit also creates the table."""

    def __init__(self, handle: _native.Transaction, load_table: Callable[[], Table]) -> None:
        self._set_up(load_table, autocommit=False)
        self._handle = handle
