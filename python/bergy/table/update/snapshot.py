"""Changing branches and tags, and expiring snapshots."""

from __future__ import annotations

from datetime import date
from enum import IntEnum
from typing import TYPE_CHECKING

from bergy import _convert, _native
from bergy.table.maintenance._cleanup import ExpireSnapshots
from bergy.table.refs import MAIN_BRANCH
from bergy.table.update._builder import Builder

if TYPE_CHECKING:
    from bergy.table._transaction import Transaction

__all__ = ["ExpireSnapshots", "ManageSnapshots"]

_Retention = tuple[int | None, int | None, int | None]


class _Kind(IntEnum):
    """bergy_ref_change_kind"""

    CREATE = 0
    REPLACE = 1
    CREATE_OR_REPLACE = 2
    SET_RETENTION = 3
    RENAME = 4
    REMOVE_IF_EXISTS = 6
    FAST_FORWARD = 7
    ROLL_BACK = 8
    ROLL_BACK_TO_TIME = 9


class ManageSnapshots(Builder):
    """Changes to refs, which commit together. Each sees those before it.

    If another writer moves a ref that is being replaced, rolled back or removed, the commit fails.
    """

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction

    def _update(
        self,
        kind: _Kind,
        name: str,
        snapshot_id: int | None = None,
        retention: _Retention = (None, None, None),
        *,
        is_tag: bool = False,
        target_ref: str | None = None,
        timestamp_ms: int = 0,
        new_name: str | None = None,
    ) -> ManageSnapshots:
        # The library takes 0 for a setting that is not given.
        if 0 in retention:
            raise ValueError(f"the retention of {name} must be positive")
        settings = tuple(setting or 0 for setting in retention)
        arguments = (kind, name, is_tag, snapshot_id, target_ref, timestamp_ms, new_name, settings)
        self._transaction._call(_native.transaction_update_ref, *arguments)
        return self

    def create_tag(
        self,
        snapshot_id: int | None,
        tag_name: str,
        max_ref_age_ms: int | None = None,
        *,
        replace: bool = True,
    ) -> ManageSnapshots:
        """None is the current snapshot. An existing tag moves, as in PyIceberg, unless `replace` is off."""
        kind = _Kind.CREATE_OR_REPLACE if replace else _Kind.CREATE
        return self._update(kind, tag_name, snapshot_id, (max_ref_age_ms, None, None), is_tag=True)

    def create_branch(
        self,
        snapshot_id: int | None,
        branch_name: str,
        max_ref_age_ms: int | None = None,
        max_snapshot_age_ms: int | None = None,
        min_snapshots_to_keep: int | None = None,
        *,
        replace: bool = True,
    ) -> ManageSnapshots:
        """As `create_tag`. On a table with no current snapshot, None makes an empty one."""
        retention = (max_ref_age_ms, max_snapshot_age_ms, min_snapshots_to_keep)
        return self._update(
            _Kind.CREATE_OR_REPLACE if replace else _Kind.CREATE, branch_name, snapshot_id, retention
        )

    def replace_tag(self, snapshot_id: int, tag_name: str) -> ManageSnapshots:
        """The tag must exist, and keeps its retention."""
        return self._update(_Kind.REPLACE, tag_name, snapshot_id, is_tag=True)

    def replace_branch(self, snapshot_id: int, branch_name: str) -> ManageSnapshots:
        """The branch must exist, and keeps its retention."""
        return self._update(_Kind.REPLACE, branch_name, snapshot_id)

    def rename_tag(self, tag_name: str, new_name: str) -> ManageSnapshots:
        return self._update(_Kind.RENAME, tag_name, is_tag=True, new_name=new_name)

    def rename_branch(self, branch_name: str, new_name: str) -> ManageSnapshots:
        return self._update(_Kind.RENAME, branch_name, new_name=new_name)

    def remove_tag(self, tag_name: str) -> ManageSnapshots:
        """A missing tag is no error. Snapshots stay until they expire."""
        return self._update(_Kind.REMOVE_IF_EXISTS, tag_name, is_tag=True)

    def remove_branch(self, branch_name: str) -> ManageSnapshots:
        """A missing branch is no error. Snapshots stay until they expire."""
        return self._update(_Kind.REMOVE_IF_EXISTS, branch_name)

    def set_retention(
        self,
        ref_name: str,
        max_ref_age_ms: int | None = None,
        max_snapshot_age_ms: int | None = None,
        min_snapshots_to_keep: int | None = None,
    ) -> ManageSnapshots:
        """Changes the settings that are given. A tag has only the first."""
        retention = (max_ref_age_ms, max_snapshot_age_ms, min_snapshots_to_keep)
        return self._update(_Kind.SET_RETENTION, ref_name, retention=retention)

    def set_current_snapshot(
        self, snapshot_id: int | None = None, ref_name: str | None = None
    ) -> ManageSnapshots:
        """Points main at any snapshot."""
        if (snapshot_id is None) == (ref_name is None):
            raise ValueError("Either snapshot_id or ref_name must be provided, not both")
        return self._update(_Kind.CREATE_OR_REPLACE, MAIN_BRANCH, snapshot_id, target_ref=ref_name)

    def rollback_to_snapshot(self, snapshot_id: int, *, branch: str = MAIN_BRANCH) -> ManageSnapshots:
        """The snapshot must be an ancestor of the head."""
        return self._update(_Kind.ROLL_BACK, branch, snapshot_id)

    def rollback_to_timestamp(
        self, timestamp_ms: int | date | str, *, branch: str = MAIN_BRANCH
    ) -> ManageSnapshots:
        """To the latest ancestor from before that time."""
        return self._update(_Kind.ROLL_BACK_TO_TIME, branch, timestamp_ms=_convert.epoch_ms(timestamp_ms))

    def fast_forward(self, from_branch: str, to_branch: str) -> ManageSnapshots:
        """Moves `from_branch` up to the head of `to_branch`, unless it has a commit which that lacks."""
        return self._update(_Kind.FAST_FORWARD, from_branch, target_ref=to_branch)

    def cherry_pick(self, snapshot_id: int) -> ManageSnapshots:
        """Publishes one snapshot on main: an append, an overwrite of partitions, or any child of its head."""
        self._transaction._call(_native.transaction_cherry_pick, snapshot_id)
        return self

    def commit(self) -> None:
        if self._transaction._autocommit:
            self._transaction.commit_transaction()
