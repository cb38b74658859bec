"""What a manifest records about a file."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, Any

from bergy import _native
from bergy.expressions.literals import _stored_value
from bergy.typedef import Record

if TYPE_CHECKING:
    from bergy.table._plan import Plan

__all__ = ["DataFile", "DataFileContent", "FileFormat"]

_ABSENT = -1


class DataFileContent(int, Enum):
    DATA = 0
    POSITION_DELETES = 1
    EQUALITY_DELETES = 2

    def __repr__(self) -> str:
        return f"DataFileContent.{self.name}"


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

    def _detail(self, name: str) -> Any:
        return _native.file_details(self._plan.handle, *self._place())[name]

    def _number(self, name: str) -> int | None:
        number: int = self._detail(name)
        return None if number == _ABSENT else number

    def _statistic(self, position: int) -> dict[int, Any]:
        columns = _native.file_statistics(self._plan.handle_with_statistics, *self._place())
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
