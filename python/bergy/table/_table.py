"""A table, at the version last loaded or committed through it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from datetime import date
from typing import TYPE_CHECKING, Any, TypeVar

from bergy import _convert, _html, _native
from bergy.expressions import BooleanExpression
from bergy.io import FileIO
from bergy.partitioning import PartitionSpec
from bergy.schema import Schema
from bergy.table._audit import Audit, CheckLike
from bergy.table._notebook import table_html
from bergy.table._origin import Origin
from bergy.table._row_changes import RowChanges
from bergy.table._scan import ALWAYS_TRUE, ChangesScan, DataScan, IncrementalAppendScan
from bergy.table._transaction import Transaction
from bergy.table.inspect import InspectTable
from bergy.table.maintenance import MaintenanceTable
from bergy.table.metadata import TableMetadata
from bergy.table.name_mapping import NameMapping
from bergy.table.refs import MAIN_BRANCH, SnapshotRef
from bergy.table.snapshots import Snapshot, SnapshotLogEntry
from bergy.table.sorting import SortOrder
from bergy.table.update.schema import UpdateSchema
from bergy.table.update.snapshot import ExpireSnapshots, ManageSnapshots
from bergy.table.update.sorting import UpdateSortOrder
from bergy.table.update.spec import UpdateSpec
from bergy.table.update.statistics import UpdateStatistics
from bergy.typedef import EMPTY_DICT, Identifier, Properties

if TYPE_CHECKING:
    import polars as pl

    from bergy.catalog import Catalog


_Result = TypeVar("_Result")


class Table(RowChanges):
    """Get one from a catalog. Threads may share it. Other writers' commits show after `refresh()`."""

    def __init__(
        self, handle: _native.Table, catalog: Catalog | None, storage_properties: Properties = EMPTY_DICT
    ) -> None:
        self._handle = handle
        self.catalog = catalog
        self._origin = Origin(catalog, _native.table_name(handle), dict(storage_properties))
        self._metadata = TableMetadata(_native.table_metadata(handle), self._origin)

    @classmethod
    def _restore(cls, origin: Origin, metadata: TableMetadata) -> Table:
        return cls(origin.open_at(metadata._handle), origin.catalog, origin.storage_properties)

    def __reduce__(self) -> tuple[Any, ...]:
        """The copy is at this version. The pickle holds the catalog's properties, secrets too."""
        return self._restore, (self._origin, self.metadata)

    @property
    def metadata(self) -> TableMetadata:
        # A commit on any thread moves the handle. While it stays, so does what has been parsed.
        known, current = self._metadata, TableMetadata(_native.table_metadata(self._handle), self._origin)
        if known._file == current._file:
            return known
        self._metadata = current
        return current

    @property
    def metadata_location(self) -> str:
        return self.metadata._file

    @property
    def io(self) -> FileIO:
        """Files, with this table's credentials."""
        return FileIO(
            self.catalog.properties if self.catalog else self._origin.storage_properties, _table=self
        )

    def name(self) -> Identifier:
        return _native.names_split(_native.table_name(self._handle))

    def refresh(self) -> Table:
        """Moves to the newest version."""
        _native.table_refresh(self._handle)
        return self

    def scan(
        self,
        row_filter: str | BooleanExpression = ALWAYS_TRUE,
        selected_fields: Iterable[str] = ("*",),
        case_sensitive: bool = True,
        snapshot_id: int | None = None,
        options: Properties = EMPTY_DICT,
        limit: int | None = None,
        *,
        ref: str | None = None,
        as_of: date | str | int | None = None,
    ) -> DataScan:
        """Rows of the current snapshot, or of the one that `snapshot_id`, `ref` or `as_of` names.

        `as_of` is a datetime, ISO text or milliseconds since 1970; with no zone, it is UTC.
        Columns come in the schema's order. Metadata columns such as `_file` and `_pos` come only when named.
        """
        return DataScan(
            self._handle,
            self.metadata,
            row_filter=row_filter,
            selected_fields=selected_fields,
            case_sensitive=case_sensitive,
            snapshot_id=snapshot_id,
            options=options,
            limit=limit,
            ref=ref,
            as_of=as_of,
        )

    def incremental_append_scan(
        self,
        *,
        from_snapshot_id_exclusive: int | None = None,
        to_snapshot_id_inclusive: int | None = None,
        row_filter: str | BooleanExpression = ALWAYS_TRUE,
        selected_fields: Iterable[str] = ("*",),
        case_sensitive: bool = True,
        options: Properties = EMPTY_DICT,
        limit: int | None = None,
    ) -> IncrementalAppendScan:
        """Rows that appends added in a range, in the current schema. Other snapshots are passed over.

        By default the range runs from the oldest ancestor through the current snapshot.
        """
        return IncrementalAppendScan(
            self._handle,
            self.metadata,
            row_filter=row_filter,
            selected_fields=selected_fields,
            case_sensitive=case_sensitive,
            options=options,
            limit=limit,
            from_snapshot_id=from_snapshot_id_exclusive,
            from_snapshot_inclusive=False,
            to_snapshot_id=to_snapshot_id_inclusive,
        )

    def changes(
        self,
        from_snapshot_id: int | None = None,
        to_snapshot_id: int | None = None,
        *,
        ref: str | None = None,
        row_filter: str | BooleanExpression = ALWAYS_TRUE,
        selected_fields: Iterable[str] = ("*",),
        case_sensitive: bool = True,
        limit: int | None = None,
    ) -> ChangesScan:
        """Rows inserted and deleted after `from_snapshot_id`, through `to_snapshot_id` or the head of `ref`.

        By default the range runs from an empty table through the current snapshot. Rows have the current
        schema, and `_change_type` ("INSERT" or "DELETE"), `_change_ordinal` and `_commit_snapshot_id`. They
        come snapshot by snapshot, deletions first. A row that was merely rewritten is no change.
        """
        return ChangesScan(
            self._handle,
            self.metadata,
            row_filter=row_filter,
            selected_fields=selected_fields,
            case_sensitive=case_sensitive,
            options=EMPTY_DICT,
            limit=limit,
            from_snapshot_id=from_snapshot_id,
            to_snapshot_id=to_snapshot_id,
            ref=ref,
        )

    def to_polars(self) -> pl.LazyFrame:
        """The current snapshot as a lazy frame. A query's columns, filter and limit reach the scan."""
        return self.scan()._to_lazy_frame()

    @property
    def inspect(self) -> InspectTable:
        """Snapshots, manifests, files and the other metadata tables."""
        return InspectTable(self)

    def transaction(self) -> Transaction:
        return Transaction(self)

    def audit(self, checks: Iterable[CheckLike] = (), *, branch: str = MAIN_BRANCH) -> Audit:
        """Stages the writes of a `with` block, and publishes them to `branch` only if every check passes."""
        return Audit(lambda: self, checks, branch)

    def _change(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        with self.transaction() as transaction:
            return transaction._change(function, *arguments)

    def _schema(self) -> Schema:
        return self.schema()

    def update_schema(
        self, allow_incompatible_changes: bool = False, case_sensitive: bool = True
    ) -> UpdateSchema:
        return UpdateSchema(Transaction(self, autocommit=True), allow_incompatible_changes, case_sensitive)

    def update_sort_order(self, case_sensitive: bool = True) -> UpdateSortOrder:
        return UpdateSortOrder(Transaction(self, autocommit=True), case_sensitive)

    @property
    def maintenance(self) -> MaintenanceTable:
        return MaintenanceTable(self)

    def update_statistics(self) -> UpdateStatistics:
        return UpdateStatistics(Transaction(self, autocommit=True))

    def manage_snapshots(self) -> ManageSnapshots:
        return ManageSnapshots(Transaction(self, autocommit=True))

    def expire_snapshots(self) -> ExpireSnapshots:
        """The same as `maintenance.expire_snapshots()`."""
        return ExpireSnapshots(self)

    def update_spec(self, case_sensitive: bool = True) -> UpdateSpec:
        return UpdateSpec(Transaction(self, autocommit=True), case_sensitive)

    @property
    def format_version(self) -> int:
        return self.metadata.format_version

    @property
    def properties(self) -> dict[str, str]:
        return self.metadata.properties

    @property
    def last_sequence_number(self) -> int:
        return self.metadata.last_sequence_number

    def last_partition_id(self) -> int:
        return self.metadata.last_partition_id

    def location(self) -> str:
        return self.metadata.location

    def schema(self) -> Schema:
        return self.metadata.schema()

    def schemas(self) -> dict[int, Schema]:
        return {schema.schema_id: schema for schema in self.metadata.schemas}

    def name_mapping(self) -> NameMapping | None:
        return self.metadata.name_mapping()

    def spec(self) -> PartitionSpec:
        return self.metadata.spec()

    def specs(self) -> dict[int, PartitionSpec]:
        return self.metadata.specs()

    def sort_order(self) -> SortOrder:
        return self.metadata.sort_order()

    def sort_orders(self) -> dict[int, SortOrder]:
        return {order.order_id: order for order in self.metadata.sort_orders}

    def current_snapshot(self) -> Snapshot | None:
        return self.metadata.current_snapshot()

    def snapshots(self) -> list[Snapshot]:
        return self.metadata.snapshots

    def snapshot_by_id(self, snapshot_id: int) -> Snapshot | None:
        return self.metadata.snapshot_by_id(snapshot_id)

    def snapshot_by_name(self, name: str) -> Snapshot | None:
        return self.metadata.snapshot_by_name(name)

    def snapshot_as_of_timestamp(self, timestamp_ms: int, inclusive: bool = True) -> Snapshot | None:
        """The snapshot that was current then, or None."""
        latest_ms = timestamp_ms if inclusive else timestamp_ms - 1
        entries = [entry for entry in self.history() if entry.timestamp_ms <= latest_ms]
        return self.snapshot_by_id(entries[-1].snapshot_id) if entries else None

    def history(self) -> list[SnapshotLogEntry]:
        """The snapshots that have been current, oldest first."""
        return self.metadata.snapshot_log

    def refs(self) -> dict[str, SnapshotRef]:
        return self.metadata.refs

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and (self.name(), self.metadata_location) == (
            other.name(),
            other.metadata_location,
        )

    def __hash__(self) -> int:
        return hash(self.name())

    def _repr_html_(self) -> str:
        return table_html(_html.shown_location(self._origin.name), self.metadata)

    def __repr__(self) -> str:
        columns = ",\n  ".join(map(str, self.schema().columns))
        return (
            f"{self.name()[-1]}(\n  {columns}\n),\n"
            f"partition by: [{', '.join(field.name for field in self.spec().fields)}],\n"
            f"sort order: [{', '.join(map(str, self.sort_order().fields))}],\n"
            f"snapshot: {self.current_snapshot() or 'null'}"
        )


class StaticTable(Table):
    """A table opened for reading, with no catalog."""

    @classmethod
    def from_metadata(
        cls, metadata_location: str | os.PathLike[str], properties: Properties = EMPTY_DICT
    ) -> StaticTable:
        """Opens a metadata file, gzipped or not, or the newest version in a table's folder."""
        location = os.fspath(metadata_location)
        if "://" not in location and not location.startswith("file:"):
            location = location if os.path.isabs(location) else os.path.join(os.getcwd(), location)
        return cls(_native.table_open(location, _convert.properties(properties)), None, properties)

    def name(self) -> Identifier:
        return "static-table", self.metadata_location
