"""Changing several tables at once."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bergy import _native
from bergy.exceptions import TableAlreadyExistsError
from bergy.table._transaction import Transaction, commit_all
from bergy.typedef import Identifier

if TYPE_CHECKING:
    from bergy.catalog import Catalog


class CatalogTransaction:
    """Changes to several tables that commit all or none. A `with` block commits unless it raises."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._members: dict[Identifier, Transaction] = {}
        self._lock = threading.RLock()

    def _join(self, name: Identifier, begin: Callable[[], Transaction]) -> Transaction:
        if self._members and not _native.catalog_can_commit_all(self._catalog._handle):
            raise NotImplementedError(f"catalog {self._catalog.name} cannot commit to several tables at once")
        member = begin()
        member._is_in_group = True
        self._members[name] = member
        return member

    def table(self, identifier: str | Identifier) -> Transaction:
        """The table's part in this transaction; the same one each time."""
        name = self._catalog.identifier_to_tuple(identifier)
        with self._lock:
            return self._members.get(name) or self._join(
                name, lambda: self._catalog.load_table(name).transaction()
            )

    def create_table(self, identifier: str | Identifier, *arguments: Any, **options: Any) -> Transaction:
        """Takes what `Catalog.create_table` takes. The table appears at the commit."""
        name = self._catalog.identifier_to_tuple(identifier)
        with self._lock:
            if name in self._members:
                raise TableAlreadyExistsError(f"Table {'.'.join(name)} is already in this transaction")
            return self._join(
                name, lambda: self._catalog.create_table_transaction(name, *arguments, **options)
            )

    def commit_transaction(self) -> None:
        with self._lock:
            commit_all(list(self._members.values()))

    def __enter__(self) -> CatalogTransaction:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.commit_transaction()
            return
        with self._lock:
            for member in self._members.values():
                member._handle, member._has_failed = None, True
