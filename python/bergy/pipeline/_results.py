"""A step's rows as an Arrow IPC file, which its readers map into memory."""

from __future__ import annotations

import itertools
import mmap
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from bergy import _arrow
from bergy._arrow import _is_instance
from bergy.table._scan import BaseScan

if TYPE_CHECKING:
    import pyarrow as pa

# A stream lets go of the pages that it has read after so many bytes.
_MOST_RESIDENT_BYTES = 32 * 2**20
_PREPARED_BYTES = 2 * 2**20


class Facts(NamedTuple):
    rows_in: int
    rows_out: int | None  # None if the step returned None
    duckdb_types: list[str] | None = None  # of a relation, which Arrow's do not all tell


def _from_pandas(frame: Any) -> pa.Table:
    """An index with names holds data, as after `groupby`."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    rows = frame.reset_index(levels) if levels else frame
    return _arrow.require("pyarrow").Table.from_pandas(rows, preserve_index=False)


def _whole(rows: Any) -> Any:
    """A frame as a table. Polars' own string views would be written with the bytes that they leave out."""
    if _is_instance(rows, "pandas", "DataFrame"):
        return _from_pandas(rows)
    if _is_instance(rows, "polars", "DataFrame"):
        return rows.to_arrow()
    return rows.to_arrow_batch_reader() if isinstance(rows, BaseScan) else rows


def _pieces(rows: Any) -> Iterator[Any]:
    is_arrow = hasattr(rows, "__arrow_c_stream__") or hasattr(rows, "__arrow_c_array__")
    if is_arrow or _is_instance(rows, "polars", "LazyFrame"):
        rows = [rows]
    elif not isinstance(rows, Iterable) or isinstance(rows, (str, bytes, Mapping)):
        raise _arrow._not_rows(rows)
    for item in rows:
        yield from map(
            _whole, _arrow._frames_of(item) if _is_instance(item, "polars", "LazyFrame") else [item]
        )


def _without_dictionary(field: pa.Field) -> pa.Field:
    return field.with_type(field.type.value_type) if hasattr(field.type, "index_type") else field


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


def _write_table(rows: pa.Table, path: Path) -> None:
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


def _write_stream(rows: Any, path: Path, on_rows: Callable[[int], None]) -> int:
    pyarrow = _arrow.require("pyarrow")
    reader = _arrow._chain_readers(_pieces(rows), lambda: pyarrow.schema([]))
    # A file has one dictionary for each column, and a stream need not.
    has_dictionaries = any("dictionary<" in str(field.type) for field in reader.schema)
    schema = _arrow.map_fields(reader.schema, _without_dictionary) if has_dictionaries else reader.schema
    # A query goes on while its last batch is written. Python code might fill the same memory again.
    overlaps = _is_instance(rows, "duckdb", "DuckDBPyRelation")

    count = 0
    with (
        pyarrow.OSFile(str(path), "wb") as file,
        pyarrow.ipc.new_file(file, schema) as out,
        ThreadPoolExecutor(1) as helper,
    ):
        writing = None
        for batch in reader:
            if writing:
                writing.result()
            plain = batch.cast(schema) if has_dictionaries else batch
            writing = helper.submit(out.write_batch, plain) if overlaps else out.write_batch(plain)
            count += batch.num_rows
            on_rows(count)
        if writing:
            writing.result()
    return count


def write(rows: Any, path: Path, on_rows: Callable[[int], None]) -> int:
    """Returns the number of rows. `on_rows` hears it grow."""
    rows = _whole(rows)
    if not _is_instance(rows, "pyarrow", "Table"):
        return _write_stream(rows, path, on_rows)
    _write_table(rows, path)
    return int(rows.num_rows)


def _map(path: Path) -> tuple[mmap.mmap, pa.ipc.RecordBatchFileReader]:
    pyarrow = _arrow.require("pyarrow")
    with path.open("rb") as file:
        memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return memory, pyarrow.ipc.open_file(pyarrow.py_buffer(memory))


def read(path: Path) -> pa.Table:
    pyarrow = _arrow.require("pyarrow")
    with pyarrow.memory_map(str(path)) as file:
        return pyarrow.ipc.open_file(file).read_all()


def stream(path: Path) -> pa.RecordBatchReader:
    memory, file = _map(path)

    def batches() -> Iterator[pa.RecordBatch]:
        resident = 0
        for index in range(file.num_record_batches):
            if resident > _MOST_RESIDENT_BYTES:
                memory.madvise(mmap.MADV_DONTNEED)
                resident = 0
            batch = file.get_batch(index)
            resident += batch.get_total_buffer_size()
            yield batch

    return _arrow.require("pyarrow").RecordBatchReader.from_batches(file.schema, batches())


def with_a_batch(reader: pa.RecordBatchReader) -> pa.RecordBatchReader:
    """An empty one if there is none, so that a step that yields for each batch still shows its columns."""
    pyarrow = _arrow.require("pyarrow")
    first = next(iter(reader), None)
    if first is not None:
        return pyarrow.RecordBatchReader.from_batches(reader.schema, itertools.chain(iter([first]), reader))
    empty = pyarrow.record_batch(
        [pyarrow.nulls(0, field.type) for field in reader.schema], schema=reader.schema
    )
    return pyarrow.RecordBatchReader.from_batches(reader.schema, [empty])
