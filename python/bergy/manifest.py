"""Manifests, and what they record about files."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple

from bergy import _native
from bergy.expressions.literals import _stored_value
from bergy.typedef import Record

if TYPE_CHECKING:
    from bergy.io import FileIO
    from bergy.table._plan import Plan

__all__ = [
    "DataFile",
    "DataFileContent",
    "FileFormat",
    "ManifestContent",
    "ManifestEntry",
    "ManifestEntryStatus",
    "ManifestFile",
    "PartitionFieldSummary",
]

_ABSENT = -1


class _Code(int, Enum):
    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


class DataFileContent(_Code):
    DATA = 0
    POSITION_DELETES = 1
    EQUALITY_DELETES = 2


class ManifestContent(_Code):
    DATA = 0
    DELETES = 1


class ManifestEntryStatus(_Code):
    EXISTING = 0
    ADDED = 1
    DELETED = 2


class FileFormat(str, Enum):
    AVRO = "AVRO"
    PARQUET = "PARQUET"
    ORC = "ORC"
    PUFFIN = "PUFFIN"

    def __repr__(self) -> str:
        return f"FileFormat.{self.name}"


class DataFile:
    """A file in a scan's plan. Its statistics, by field id, are read for the whole plan on first use."""

    # python/native/plan.c fills these.
    __slots__ = ("_index", "_plan", "file_path", "file_size_in_bytes", "record_count")
    _plan: Plan
    _index: int
    file_path: str
    record_count: int
    file_size_in_bytes: int

    def _place(self) -> tuple[int, int]:
        return self._index, _ABSENT

    def _details(self) -> dict[str, Any]:
        return _native.file_details(self._plan.handle, *self._place())

    def _columns(self) -> list[Any]:
        return _native.file_statistics(self._plan.handle_with_statistics, *self._place())

    def _detail(self, name: str) -> Any:
        return self._details()[name]

    def _number(self, name: str) -> int | None:
        number: int = self._detail(name)
        return None if number == _ABSENT else number

    def _statistic(self, position: int) -> dict[int, Any]:
        columns = self._columns()
        return {column[0]: column[position] for column in columns if column[position] not in (None, _ABSENT)}

    @property
    def content(self) -> DataFileContent:
        return DataFileContent(self._detail("content"))

    @property
    def file_format(self) -> FileFormat:
        return FileFormat(self._detail("format"))

    @property
    def spec_id(self) -> int:
        return int(self._detail("spec_id"))

    @property
    def sort_order_id(self) -> int | None:
        return self._number("sort_order_id")

    @property
    def first_row_id(self) -> int | None:
        return self._number("first_row_id")

    @property
    def split_offsets(self) -> list[int] | None:
        return list(self._detail("split_offsets")) or None

    @property
    def key_metadata(self) -> bytes | None:
        """Always None, since planning refuses encrypted files."""
        return None

    @property
    def equality_ids(self) -> list[int] | None:
        """The key columns of an equality delete file."""
        return list(self._detail("equality_ids")) or None

    @property
    def referenced_data_file(self) -> str | None:
        """The one data file that a delete file refers to, if it is known."""
        path: str | None = self._detail("referenced_data_file")
        return path

    @property
    def content_offset(self) -> int | None:
        """Where a deletion vector starts in its Puffin file."""
        return self._number("content_offset")

    @property
    def content_size_in_bytes(self) -> int | None:
        return self._number("content_size_in_bytes")

    @property
    def partition(self) -> Record:
        """Dates and times are numbers since 1970, as the manifest holds them."""
        return Record(*(_stored_value(kind, value) for kind, value in self._detail("partition")))

    @property
    def column_sizes(self) -> dict[int, int]:
        return self._statistic(1)

    @property
    def value_counts(self) -> dict[int, int]:
        return self._statistic(2)

    @property
    def null_value_counts(self) -> dict[int, int]:
        return self._statistic(3)

    @property
    def nan_value_counts(self) -> dict[int, int]:
        return self._statistic(4)

    @property
    def lower_bounds(self) -> dict[int, bytes]:
        return self._statistic(5)

    @property
    def upper_bounds(self) -> dict[int, bytes]:
        return self._statistic(6)

    def __reduce__(self) -> tuple[Any, ...]:
        counts = (self.record_count, self.file_size_in_bytes)
        return _DetachedFile, (self.file_path, *counts, self._details(), self._columns())

    def __eq__(self, other: object) -> bool:
        # One Puffin file may hold many deletion vectors.
        return (
            isinstance(other, DataFile)
            and self.file_path == other.file_path
            and self.content_offset == other.content_offset
        )

    def __hash__(self) -> int:
        return hash(self.file_path)

    def __repr__(self) -> str:
        return f"DataFile(file_path={self.file_path!r}, record_count={self.record_count})"


class _DeleteFile(DataFile):
    """It is reached through a data file that it applies to."""

    __slots__ = ("_delete_index",)

    def __init__(self, data_file: DataFile, index: int, path: str, record_count: int, size: int) -> None:
        self._plan, self._index, self._delete_index = data_file._plan, data_file._index, index
        self.file_path, self.record_count, self.file_size_in_bytes = path, record_count, size

    def _place(self) -> tuple[int, int]:
        return self._index, self._delete_index


class _DetachedFile(DataFile):
    """It holds all that is known of it, and needs no plan."""

    __slots__ = ("_own_columns", "_own_details")

    def __init__(
        self, path: str, record_count: int, size: int, details: dict[str, Any], columns: list[Any]
    ) -> None:
        self.file_path, self.record_count, self.file_size_in_bytes = path, record_count, size
        self._own_details, self._own_columns = details, columns

    def _details(self) -> dict[str, Any]:
        return self._own_details

    def _columns(self) -> list[Any]:
        return self._own_columns


class ManifestEntry(NamedTuple):
    status: ManifestEntryStatus
    snapshot_id: int
    sequence_number: int
    file_sequence_number: int
    data_file: DataFile


class PartitionFieldSummary(NamedTuple):
    """The range of one partition field in a manifest."""

    contains_null: bool
    contains_nan: bool | None
    lower_bound: bytes | None
    upper_bound: bytes | None


class ManifestFile:
    """What a manifest list says of a manifest. Get them from `Snapshot.manifests`."""

    def __init__(self, handle: _native.Manifests, index: int, facts: tuple[Any, ...]) -> None:
        self._handle, self._index = handle, index
        self.manifest_path, self.manifest_length, self.partition_spec_id, content = facts[:4]
        self.sequence_number, self.min_sequence_number, self.added_snapshot_id, files, rows, ranges = facts[
            4:
        ]
        self.content = ManifestContent(content)
        self.existing_files_count, self.added_files_count, self.deleted_files_count = files
        self.existing_rows_count, self.added_rows_count, self.deleted_rows_count = rows
        self.partitions = [
            PartitionFieldSummary(bool(has_null), None if has_nan == _ABSENT else bool(has_nan), *bounds)
            for has_null, has_nan, *bounds in ranges
        ]

    def has_added_files(self) -> bool:
        return bool(self.added_files_count)

    def has_existing_files(self) -> bool:
        return bool(self.existing_files_count)

    def fetch_manifest_entry(self, io: FileIO, discard_deleted: bool = True) -> list[ManifestEntry]:
        """Reads the manifest, through the storage that read its list."""
        return [
            ManifestEntry(ManifestEntryStatus(status), snapshot_id, number, file_number, _DetachedFile(*file))
            for status, snapshot_id, number, file_number, file in _native.manifest_entries(
                self._handle, self._index
            )
            if not (discard_deleted and status == ManifestEntryStatus.DELETED)
        ]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ManifestFile) and self.manifest_path == other.manifest_path

    def __hash__(self) -> int:
        return hash(self.manifest_path)

    def __repr__(self) -> str:
        return f"ManifestFile(manifest_path={self.manifest_path!r}, content={self.content!r})"


def _read_manifests(
    storage: _native.Storage, metadata: _native.Metadata, snapshot_id: int
) -> list[ManifestFile]:
    handle, manifests = _native.manifests_read(storage, metadata, snapshot_id)
    return [ManifestFile(handle, index, facts) for index, facts in enumerate(manifests)]
