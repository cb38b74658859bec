"""The files that a scan will read."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from bergy import _native
from bergy.expressions import BooleanExpression
from bergy.manifest import DataFile, _DeleteFile


class Plan:
    """What the files of one planned scan share."""

    def __init__(
        self,
        handle: _native.Scan,
        row_filter: BooleanExpression,
        scan_with_statistics: Callable[[], _native.Scan],
    ) -> None:
        self.handle = handle
        self.row_filter = row_filter
        self._scan_with_statistics = scan_with_statistics

    @cached_property
    def handle_with_statistics(self) -> _native.Scan:
        """The same files in the same order. Few callers want statistics, so the first plan skips them."""
        handle = self._scan_with_statistics()
        _native.scan_explain(handle)
        return handle

    def tasks(self) -> list[FileScanTask]:
        count = _native.scan_explain(self.handle)["files_planned"]
        return _native.plan_tasks(self.handle, count, self, FileScanTask, DataFile)


class FileScanTask:
    """One data file of a plan."""

    # python/native/plan.c fills it.
    __slots__ = ("file",)
    file: DataFile

    @property
    def delete_files(self) -> set[DataFile]:
        """The delete files and deletion vectors that apply. Whoever reads the file must apply them."""
        deletes = _native.file_deletes(self.file._plan.handle, self.file._index)
        return {_DeleteFile(self.file, index, *facts) for index, facts in enumerate(deletes)}

    @property
    def residual(self) -> BooleanExpression:
        """The filter to apply to the file's rows, which is the scan's whole filter."""
        return self.file._plan.row_filter

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FileScanTask) and self.file == other.file

    def __hash__(self) -> int:
        return hash(self.file)

    def __repr__(self) -> str:
        return f"FileScanTask(file={self.file!r})"
