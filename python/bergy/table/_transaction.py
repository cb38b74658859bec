"""Changing a table."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from bergy import _convert, _native
from bergy.table._row_changes import RowChanges
from bergy.table.metadata import TableMetadata
from bergy.table.update.spec import UpdateSpec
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
        # The library's transaction, while changes are staged. Dropping it deletes their files.
        self._handle: _native.Transaction | None = None
        self._lock = threading.RLock()
        self._is_in_library = False

    def _call(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """The library's transactions take one call at a time."""
        with self._lock:
            if self._has_failed:
                raise RuntimeError("this transaction failed to commit; start a new one")
            if self._is_in_library:
                raise RuntimeError("a transaction cannot be used by the iterator that it is reading")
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

    def update_spec(self, case_sensitive: bool = True) -> UpdateSpec:
        return UpdateSpec(self, case_sensitive)

    def commit_transaction(self) -> Table:
        """Commits, and returns the table at its new version."""
        with self._lock:
            if self._handle is not None or self._has_failed:
                self._call(self._commit)
        return self._get_table()

    def _commit(self, handle: _native.Transaction) -> None:
        self._handle = None
        self._has_failed = True
        try:
            _native.transaction_commit(handle)
        finally:
            # A traceback would keep it, and with it the files of a failed commit.
            del handle
        self._has_failed = False

    def __enter__(self) -> Transaction:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.commit_transaction()
        else:
            self._handle = None


class CreateTableTransaction(Transaction):
    """A transaction whose commit also creates the table."""

    def __init__(self, handle: _native.Transaction, load_table: Callable[[], Table]) -> None:
        self._set_up(load_table, autocommit=False)
        self._handle = handle
