"""Files of statistics about a snapshot, which query engines write and read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from bergy._model import Document

__all__ = ["BlobMetadata", "PartitionStatisticsFile", "StatisticsFile"]


class BlobMetadata(Document):
    """One blob of a Puffin file, such as an "apache-datasketches-theta-v1" sketch of the columns `fields`."""

    _fields = ("type", "snapshot_id", "sequence_number", "fields", "properties")

    def __init__(
        self,
        *,
        type: str,
        snapshot_id: int,
        sequence_number: int,
        fields: Iterable[int],
        properties: Mapping[str, str] | None = None,
    ) -> None:
        self.type = type
        self.snapshot_id = snapshot_id
        self.sequence_number = sequence_number
        self.fields = list(fields)
        self.properties = None if properties is None else dict(properties)


class PartitionStatisticsFile(Document):
    _fields = ("snapshot_id", "statistics_path", "file_size_in_bytes")

    def __init__(self, *, snapshot_id: int, statistics_path: str, file_size_in_bytes: int) -> None:
        self.snapshot_id = snapshot_id
        self.statistics_path = statistics_path
        self.file_size_in_bytes = file_size_in_bytes


class StatisticsFile(Document):
    _fields = (*PartitionStatisticsFile._fields, "file_footer_size_in_bytes", "key_metadata", "blob_metadata")

    def __init__(
        self,
        *,
        snapshot_id: int,
        statistics_path: str,
        file_size_in_bytes: int,
        file_footer_size_in_bytes: int,
        key_metadata: str | None = None,
        blob_metadata: Iterable[BlobMetadata | dict[str, Any]],
    ) -> None:
        self.snapshot_id = snapshot_id
        self.statistics_path = statistics_path
        self.file_size_in_bytes = file_size_in_bytes
        self.file_footer_size_in_bytes = file_footer_size_in_bytes
        self.key_metadata = key_metadata
        self.blob_metadata = [BlobMetadata.model_validate(blob) for blob in blob_metadata]
