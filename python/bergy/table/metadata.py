"""One version of a table's metadata."""

from __future__ import annotations

import json
from functools import cached_property
from typing import Any
from uuid import UUID

from bergy import _native
from bergy.partitioning import PartitionSpec
from bergy.schema import Schema
from bergy.table._origin import Origin
from bergy.table.name_mapping import NameMapping, parse_mapping_from_json
from bergy.table.refs import SnapshotRef
from bergy.table.snapshots import MetadataLogEntry, Snapshot, SnapshotLogEntry
from bergy.table.sorting import SortOrder
from bergy.table.statistics import PartitionStatisticsFile, StatisticsFile

__all__ = ["TableMetadata"]

_NO_SNAPSHOT = -1


class TableMetadata:
    """It never changes. Each part is parsed when first asked for, so commits do not pay for it."""

    def __init__(self, handle: _native.Metadata, origin: Origin | None = None) -> None:
        self._handle = handle
        self._file = _native.metadata_file(handle)
        # For scans, which pickle it. The metadata's own pickle leaves it out, since it holds secrets.
        self._origin = origin

    @classmethod
    def _from_json(cls, text: str, file: str) -> TableMetadata:
        return cls(_native.metadata_from_json(text, file or None))

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_json, (self.model_dump_json(), self._file)

    def model_dump_json(self) -> str:
        """The specification's JSON form, as text."""
        return _native.metadata_json(self._handle)

    def model_dump(self) -> dict[str, Any]:
        """The specification's JSON form, as Python values."""
        return dict(json.loads(self.model_dump_json()))

    @cached_property
    def _document(self) -> dict[str, Any]:
        return self.model_dump()

    @property
    def format_version(self) -> int:
        return int(self._document["format-version"])

    @property
    def table_uuid(self) -> UUID | None:
        text = self._document.get("table-uuid")
        return UUID(text) if text else None

    @property
    def location(self) -> str:
        return str(self._document["location"])

    @property
    def last_updated_ms(self) -> int:
        return int(self._document["last-updated-ms"])

    @property
    def last_sequence_number(self) -> int:
        return int(self._document.get("last-sequence-number", 0))

    @property
    def next_row_id(self) -> int | None:
        """None before format version 3."""
        return self._document.get("next-row-id")

    @property
    def last_column_id(self) -> int:
        return int(self._document["last-column-id"])

    @property
    def last_partition_id(self) -> int:
        return int(self._document["last-partition-id"])

    @property
    def current_schema_id(self) -> int:
        return int(self._document["current-schema-id"])

    @property
    def default_spec_id(self) -> int:
        return int(self._document["default-spec-id"])

    @property
    def default_sort_order_id(self) -> int:
        return int(self._document["default-sort-order-id"])

    @property
    def current_snapshot_id(self) -> int | None:
        snapshot_id = self._document.get("current-snapshot-id")
        return None if snapshot_id == _NO_SNAPSHOT else snapshot_id

    @cached_property
    def properties(self) -> dict[str, str]:
        return dict(self._document.get("properties", {}))

    @cached_property
    def schemas(self) -> list[Schema]:
        return [Schema._parse(schema) for schema in self._document["schemas"]]

    @cached_property
    def partition_specs(self) -> list[PartitionSpec]:
        return [PartitionSpec._parse(spec) for spec in self._document["partition-specs"]]

    @cached_property
    def sort_orders(self) -> list[SortOrder]:
        return [SortOrder._parse(order) for order in self._document["sort-orders"]]

    @cached_property
    def snapshots(self) -> list[Snapshot]:
        snapshots = self._parse_list(Snapshot, "snapshots")
        for snapshot in snapshots:
            snapshot._table_metadata = self._handle
        return snapshots

    @cached_property
    def statistics(self) -> list[StatisticsFile]:
        return self._parse_list(StatisticsFile, "statistics")

    @cached_property
    def partition_statistics(self) -> list[PartitionStatisticsFile]:
        return self._parse_list(PartitionStatisticsFile, "partition-statistics")

    @cached_property
    def snapshot_log(self) -> list[SnapshotLogEntry]:
        return self._parse_list(SnapshotLogEntry, "snapshot-log")

    @cached_property
    def metadata_log(self) -> list[MetadataLogEntry]:
        return self._parse_list(MetadataLogEntry, "metadata-log")

    @cached_property
    def refs(self) -> dict[str, SnapshotRef]:
        return {
            name: SnapshotRef(snapshot_ref_type=ref["type"], **SnapshotRef._arguments(ref))
            for name, ref in self._document.get("refs", {}).items()
        }

    @cached_property
    def _snapshots_by_id(self) -> dict[int | None, Snapshot]:
        return {snapshot.snapshot_id: snapshot for snapshot in self.snapshots}

    def _parse_list(self, kind: Any, key: str) -> list[Any]:
        return [kind(**kind._arguments(item)) for item in self._document.get(key) or ()]

    def schema(self) -> Schema:
        return next(schema for schema in self.schemas if schema.schema_id == self.current_schema_id)

    def schema_by_id(self, schema_id: int) -> Schema | None:
        return next((schema for schema in self.schemas if schema.schema_id == schema_id), None)

    def name_mapping(self) -> NameMapping | None:
        text = self.properties.get("schema.name-mapping.default")
        return parse_mapping_from_json(text) if text else None

    def spec(self) -> PartitionSpec:
        return self.specs()[self.default_spec_id]

    def specs(self) -> dict[int, PartitionSpec]:
        return {spec.spec_id: spec for spec in self.partition_specs}

    def sort_order(self) -> SortOrder:
        return next(order for order in self.sort_orders if order.order_id == self.default_sort_order_id)

    def current_snapshot(self) -> Snapshot | None:
        return self._snapshots_by_id.get(self.current_snapshot_id)

    def snapshot_by_id(self, snapshot_id: int) -> Snapshot | None:
        return self._snapshots_by_id.get(snapshot_id)

    def snapshot_by_name(self, name: str) -> Snapshot | None:
        ref = self.refs.get(name)
        return None if ref is None else self.snapshot_by_id(ref.snapshot_id)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TableMetadata) and self._document == other._document

    def __hash__(self) -> int:
        return hash((self.location, self.last_updated_ms))

    def __repr__(self) -> str:
        return f"TableMetadata(location={self.location!r}, current_snapshot_id={self.current_snapshot_id})"
