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

    def _details(self) -> tuple[int, str, int, int, list[tuple[int, Any]]]:
        return _native.file_details(self._plan.handle, self._index)

    def _statistic(self, position: int) -> dict[int, Any]:
        columns = _native.file_statistics(self._plan.handle_with_statistics, self._index)
        return {column[0]: column[position] for column in columns if column[position] not in (None, _ABSENT)}

    @property
    def content(self) -> DataFileContent:
        return DataFileContent(self._details()[0])

    @property
    def file_format(self) -> FileFormat:
        return FileFormat(self._details()[1])

    @property
    def spec_id(self) -> int:
        return self._details()[2]

    @property
    def sort_order_id(self) -> int | None:
        order_id = self._details()[3]
        return None if order_id == _ABSENT else order_id

    @property
    def partition(self) -> Record:
        """Dates and times are numbers since 1970, as the manifest holds them."""
        return Record(*(_stored_value(kind, value) for kind, value in self._details()[4]))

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
        return isinstance(other, DataFile) and self.file_path == other.file_path

    def __hash__(self) -> int:
        return hash(self.file_path)

    def __repr__(self) -> str:
        return f"DataFile(file_path={self.file_path!r}, record_count={self.record_count})"
