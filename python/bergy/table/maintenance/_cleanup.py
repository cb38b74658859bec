"""Deleting what a table no longer needs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta, timezone
from typing import TYPE_CHECKING, Any, TypeAlias

from bergy import _convert, _native
from bergy.table.maintenance._base import MaintenanceReport, OfTable

if TYPE_CHECKING:
    from bergy.table._table import Table

# A timedelta is an age, an int is milliseconds since 1970, and a time with no zone is UTC.
_Moment: TypeAlias = date | timedelta | str | int


def _clean(
    function: Callable[..., Any],
    table: Table,
    older_than: _Moment | None,
    dry_run: bool,
    delete_outside: bool,
    *,
    force: bool = False,
    retain_last: int = 0,
    snapshot_ids: tuple[int, ...] | None = None,
    prefix: str | None = None,
) -> MaintenanceReport:
    if isinstance(older_than, timedelta):
        if older_than < timedelta():
            raise ValueError(f"an age cannot be negative: {older_than}")
        older_than = datetime.now(timezone.utc) - older_than
    older_than_ms = None if older_than is None else _convert.epoch_ms(older_than)
    counts, names, left, failure = function(
        table._handle, dry_run, older_than_ms, delete_outside, force, retain_last, snapshot_ids, prefix
    )
    return MaintenanceReport(
        **counts,
        dry_run=dry_run,
        names=names,
        files_left_outside=left,
        failure=failure.decode(errors="replace"),
    )


class ExpireSnapshots:
    """With no setting, the table's `history.expire.*` decide. With only ids, only those go.

    A `with` block commits unless it raises.
    """

    def __init__(self, table: Table, dry_run: bool = False, delete_outside: bool = False) -> None:
        self._table = table
        self._dry_run = dry_run
        self._delete_outside = delete_outside
        self._older_than: _Moment | None = None
        self._retain_last = 0
        self._ids: tuple[int, ...] | None = None

    def older_than(self, dt: _Moment) -> ExpireSnapshots:
        self._older_than = dt
        return self

    def retain_last(self, count: int) -> ExpireSnapshots:
        """Each branch keeps so many snapshots, however old, unless it has its own minimum."""
        if count < 1:
            raise ValueError(f"the number of snapshots to retain must be at least 1, not {count}")
        self._retain_last = count
        return self

    def by_id(self, snapshot_id: int) -> ExpireSnapshots:
        return self.by_ids([snapshot_id])

    def by_ids(self, snapshot_ids: Iterable[int]) -> ExpireSnapshots:
        ids = tuple(snapshot_ids)
        # PyIceberg refuses these here, not at the commit.
        heads = {ref.snapshot_id for ref in self._table.refs().values()}
        for snapshot_id in ids:
            if self._table.snapshot_by_id(snapshot_id) is None:
                raise ValueError(f"Snapshot with ID {snapshot_id} does not exist.")
            if snapshot_id in heads:
                raise ValueError(f"Snapshot with ID {snapshot_id} is protected and cannot be expired.")
        self._ids = (*(self._ids or ()), *ids)
        return self

    expire_snapshots_older_than = older_than
    expire_snapshot_by_id = by_id

    def commit(self, dry_run: bool = False) -> MaintenanceReport:
        """Removes the snapshots, and then deletes the files that only they reached."""
        return _clean(
            _native.table_expire_snapshots,
            self._table,
            self._older_than,
            dry_run or self._dry_run,
            self._delete_outside,
            retain_last=self._retain_last,
            snapshot_ids=self._ids,
        )

    def __enter__(self) -> ExpireSnapshots:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.commit()


class Cleanup(OfTable):
    def expire_snapshots(self, *, dry_run: bool = False, delete_outside: bool = False) -> ExpireSnapshots:
        """Files outside the table's own locations, such as adopted ones, stay unless `delete_outside`."""
        return ExpireSnapshots(self.tbl, dry_run, delete_outside)

    def remove_orphan_files(
        self,
        older_than: _Moment | None = None,
        *,
        force: bool = False,
        delete_outside: bool = False,
        dry_run: bool = False,
    ) -> MaintenanceReport:
        """Deletes the files in the table's folder that it does not reach, by default after 3 days.

        An age under a day needs `force`, since the files of a running write look like orphans.
        """
        return _clean(
            _native.table_remove_orphan_files, self.tbl, older_than, dry_run, delete_outside, force=force
        )

    def sweep_branches(
        self,
        older_than: _Moment | None = None,
        prefix: str | None = None,
        *,
        force: bool = False,
        delete_outside: bool = False,
        dry_run: bool = False,
    ) -> MaintenanceReport:
        """Removes the branches of killed jobs with their snapshots and files, by default after 3 days.

        With no `prefix`, only those of audits. Others with no commit of their own need `force`.
        """
        function = _native.table_sweep_branches
        return _clean(function, self.tbl, older_than, dry_run, delete_outside, force=force, prefix=prefix)
