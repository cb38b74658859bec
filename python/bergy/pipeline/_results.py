"""A step's rows as an Arrow IPC file, which its readers map into memory."""

from __future__ import annotations

import mmap
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from bergy import _arrow
from bergy.pipeline import _returned, _sharing

if TYPE_CHECKING:
    import pyarrow as pa

# A stream lets go of the pages that it has read after so many bytes.
_MOST_RESIDENT_BYTES = 32 * 2**20
_PREPARED_BYTES = 2 * 2**20


class Facts(NamedTuple):
    rows_in: int
    rows_out: int | None  # None if the step returned None
    duckdb_types: list[str] | None = None  # of a relation, which Arrow's do not all tell


def _prepare_pages(path: Path, size: int, written: Callable[[], int]) -> None:
    """Fresh pages are most of a write's cost, so another core gets them, from the end to the writer."""
    with suppress(OSError), path.open("rb") as file:
        for start in reversed(range(0, size, _PREPARED_BYTES)):
            if start <= written():
                return
            os.posix_fadvise(file.fileno(), start, _PREPARED_BYTES, os.POSIX_FADV_WILLNEED)


def _size_of(rows: pa.Table) -> int:
    """Roughly. pyarrow cannot tell for every type."""
    with suppress(TypeError):
        return int(rows.nbytes)
    return 0


def write_table(rows: pa.Table, path: Path) -> None:
    pyarrow = _arrow.require("pyarrow")
    options = pyarrow.ipc.IpcWriteOptions(unify_dictionaries=True)
    with pyarrow.OSFile(str(path), "wb") as file:
        with ThreadPoolExecutor(1) as helper:
            if (size := _size_of(rows)) > _PREPARED_BYTES:
                os.truncate(path, size)
                helper.submit(_prepare_pages, path, size, file.tell)
            with pyarrow.ipc.new_file(file, rows.schema, options=options) as out:
                out.write_table(rows)
        os.truncate(path, file.tell())


class _BatchFile:
    """A file has one schema, so it is written anew when a batch needs wider types."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._opened = ExitStack()
        self._out: Any = None
        self.schema: pa.Schema = None

    def open(self, schema: pa.Schema) -> None:
        pyarrow = _arrow.require("pyarrow")
        file = self._opened.enter_context(pyarrow.OSFile(str(self._path), "wb"))
        self._out, self.schema = self._opened.enter_context(pyarrow.ipc.new_file(file, schema)), schema

    def close(self) -> None:
        self._opened.close()

    def _widen(self, schema: pa.Schema) -> None:
        self.close()
        written = stream(self._path)
        self._path.unlink()
        self.open(schema)
        for batch in written:
            self._out.write_batch(batch.cast(schema))

    def write(self, batch: pa.RecordBatch) -> None:
        if self.schema is None:
            self.open(batch.schema)
        elif not batch.schema.equals(self.schema):
            common = _returned.common_schema(self.schema, batch.schema)
            if not common.equals(self.schema):
                self._widen(common)
            batch = batch.select(common.names).cast(common)
        self._out.write_batch(batch)


def write_batches(
    batches: Iterator[pa.RecordBatch], path: Path, on_rows: Callable[[int], None], overlaps: bool
) -> int:
    """Returns the number of rows, and `on_rows` hears it grow. To overlap is to make the next meanwhile."""
    count, writing, schema_if_empty = 0, None, _arrow.require("pyarrow").schema([])
    with closing(_BatchFile(path)) as file, ThreadPoolExecutor(1) as helper:
        for batch in batches:
            if writing:
                writing.result()
            if batch.num_rows and overlaps:
                writing = helper.submit(file.write, batch)
            elif batch.num_rows:
                file.write(batch)
            elif not schema_if_empty.names:
                # The types of an empty frame are guesses, so they count only if no rows come.
                schema_if_empty = batch.schema
            count += batch.num_rows
            on_rows(count)
        if writing:
            writing.result()
        if not count:
            file.open(schema_if_empty)
    return count


def _open(path: Path) -> pa.ipc.RecordBatchFileReader:
    pyarrow = _arrow.require("pyarrow")
    with pyarrow.memory_map(str(path)) as file:
        return pyarrow.ipc.open_file(file.read_buffer())


def holders_of(path: Path) -> dict[str, str]:
    """For each column, the name of the file with its values."""
    return _sharing.holders_of(path, _open(path).schema)


def read(path: Path) -> pa.Table:
    read_file = cache(lambda name: _open(path.with_name(name)).read_all())
    return _sharing.fill_in(read_file(path.name), read_file)


def stream(path: Path) -> pa.RecordBatchReader:
    pyarrow = _arrow.require("pyarrow")
    with path.open("rb") as opened:
        memory = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
    file = pyarrow.ipc.open_file(pyarrow.py_buffer(memory))
    if not _sharing.is_whole(file.schema):
        return read(path).to_reader()

    def batches() -> Iterator[pa.RecordBatch]:
        resident = 0
        for index in range(file.num_record_batches):
            if resident > _MOST_RESIDENT_BYTES:
                memory.madvise(mmap.MADV_DONTNEED)
                resident = 0
            batch = file.get_batch(index)
            resident += batch.get_total_buffer_size()
            yield batch

    return pyarrow.RecordBatchReader.from_batches(file.schema, batches())
