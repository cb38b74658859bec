"""Changing which statistics files a table lists."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bergy import _native
from bergy.table.statistics import StatisticsFile
from bergy.table.update._builder import Builder

if TYPE_CHECKING:
    from bergy.table import Transaction

__all__ = ["UpdateStatistics"]


class UpdateStatistics(Builder):
    """Changes that commit together, in their order."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._changes: list[tuple[str | None, int]] = []

    def set_statistics(self, statistics_file: StatisticsFile) -> UpdateStatistics:
        """In place of any that its snapshot has. The file is deleted when the snapshot expires."""
        self._changes.append((statistics_file.model_dump_json(), 0))
        return self

    def remove_statistics(self, snapshot_id: int) -> UpdateStatistics:
        """The snapshot must have some. Their file stays, as an orphan."""
        self._changes.append((None, snapshot_id))
        return self

    def commit(self) -> None:
        changes, self._changes = tuple(self._changes), []
        if changes:
            self._transaction._stage(_native.transaction_update_statistics, changes)
