"""Snapshots, and the logs of how a table got to its present state."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from enum import Enum
from typing import TYPE_CHECKING, Any

from bergy._convert import EPOCH
from bergy._model import Model
from bergy.manifest import ManifestFile, _read_manifests

if TYPE_CHECKING:
    from bergy import _native
    from bergy.io import FileIO
    from bergy.table.metadata import TableMetadata

__all__ = [
    "MetadataLogEntry",
    "Operation",
    "Snapshot",
    "SnapshotLogEntry",
    "Summary",
    "ancestors_between",
    "ancestors_of",
]


class Operation(Enum):
    APPEND = "append"
    REPLACE = "replace"
    OVERWRITE = "overwrite"
    DELETE = "delete"

    def __repr__(self) -> str:
        return f"Operation.{self.name}"


class Summary(Model, Mapping[str, Any]):
    """What a snapshot changed, such as `summary["added-records"]`. A key that is not set gives None."""

    def __init__(self, operation: Operation | str | None = None, /, **properties: Any) -> None:
        # With none recorded, assume the operation that promises least.
        self.operation = Operation(properties.pop("operation", operation) or Operation.OVERWRITE)
        self.additional_properties: dict[str, str] = properties

    def get(self, key: str, default: Any = None) -> Any:
        return self.operation if key == "operation" else self.additional_properties.get(key, default)

    def model_dump(self) -> dict[str, str]:
        return {"operation": self.operation.value, **self.additional_properties}

    def _key(self) -> tuple[Any, ...]:
        return self.operation, frozenset(self.additional_properties.items())

    def __getitem__(self, key: str) -> Any:
        return self.get(key)

    def __contains__(self, key: object) -> bool:
        return key == "operation" or key in self.additional_properties

    def __iter__(self) -> Iterator[str]:
        return iter(("operation", *self.additional_properties))

    def __len__(self) -> int:
        return 1 + len(self.additional_properties)

    def __repr__(self) -> str:
        properties = f", **{self.additional_properties!r}" if self.additional_properties else ""
        return f"Summary({self.operation!r}{properties})"


class Snapshot(Model):
    _always_shown = ("snapshot_id", "parent_snapshot_id", "sequence_number", "timestamp_ms", "manifest_list")
    _fields = (*_always_shown, "summary", "schema_id", "first_row_id", "added_rows")
    _table_metadata: _native.Metadata | None = None  # that it was read from

    def __init__(
        self,
        *,
        snapshot_id: int,
        parent_snapshot_id: int | None = None,
        sequence_number: int = 0,
        timestamp_ms: int,
        manifest_list: str | None = None,
        summary: Mapping[str, Any] | None = None,
        schema_id: int | None = None,
        first_row_id: int | None = None,
        added_rows: int | None = None,
    ) -> None:
        self.snapshot_id = snapshot_id
        self.parent_snapshot_id = parent_snapshot_id
        self.sequence_number = sequence_number
        self.timestamp_ms = timestamp_ms
        self.manifest_list = manifest_list
        self.summary = None if summary is None else Summary(**summary)
        self.schema_id = schema_id
        self.first_row_id = first_row_id
        self.added_rows = added_rows

    def manifests(self, io: FileIO) -> list[ManifestFile]:
        """Reads the manifest list. `io` is the table's, as a rule."""
        metadata = self._table_metadata
        if metadata is None:
            if io._table is None:
                raise ValueError(f"snapshot {self.snapshot_id} came from no table, so pass its table's io")
            metadata = io._table.metadata._handle
        return _read_manifests(io._storage, metadata, self.snapshot_id)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    def __str__(self) -> str:
        operation = f"{self.summary.operation}: " if self.summary else ""
        parent = "" if self.parent_snapshot_id is None else f", parent_id={self.parent_snapshot_id}"
        schema = "" if self.schema_id is None else f", schema_id={self.schema_id}"
        return f"{operation}id={self.snapshot_id}{parent}{schema}"

    def __repr__(self) -> str:
        members = zip(self._fields, self._key(), strict=True)
        shown = (
            f"{name}={value!r}" for name, value in members if value is not None or name in self._always_shown
        )
        return f"Snapshot({', '.join(shown)})"


class SnapshotLogEntry(Model):
    """A moment at which a snapshot became the current one."""

    _fields = ("snapshot_id", "timestamp_ms")

    def __init__(self, snapshot_id: int, timestamp_ms: int) -> None:
        self.snapshot_id = snapshot_id
        self.timestamp_ms = timestamp_ms

    @property
    def made_current_at(self) -> datetime:
        return EPOCH + timedelta(milliseconds=self.timestamp_ms)


class MetadataLogEntry(Model):
    """An earlier metadata file."""

    _fields = ("metadata_file", "timestamp_ms")

    def __init__(self, metadata_file: str, timestamp_ms: int) -> None:
        self.metadata_file = metadata_file
        self.timestamp_ms = timestamp_ms


def ancestors_of(current_snapshot: Snapshot | None, table_metadata: TableMetadata) -> Iterator[Snapshot]:
    """The snapshot itself, then its parent, and so on as far as the table keeps them."""
    seen = set()
    while current_snapshot and current_snapshot.snapshot_id not in seen:
        seen.add(current_snapshot.snapshot_id)
        yield current_snapshot
        current_snapshot = table_metadata._snapshots_by_id.get(current_snapshot.parent_snapshot_id)


def ancestors_between(
    from_snapshot: Snapshot | None, to_snapshot: Snapshot, table_metadata: TableMetadata
) -> Iterator[Snapshot]:
    """The ancestors of `to_snapshot`, back to and with `from_snapshot`."""
    for ancestor in ancestors_of(to_snapshot, table_metadata):
        yield ancestor
        if ancestor == from_snapshot:
            return
