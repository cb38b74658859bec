"""Reading, writing and compacting on a Ray cluster. The library makes the tasks, and Ray moves them."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from bergy import _arrow, _convert, _given_rows, _native
from bergy.typedef import Properties

if TYPE_CHECKING:
    import pyarrow as pa
    import ray

    from bergy.table import DataScan, IncrementalAppendScan
else:
    ray = _arrow.require("ray")

from ray.data import Dataset, Datasink, Datasource, ReadTask
from ray.data.block import BlockAccessor, BlockMetadata

__all__ = ["read_scan"]

_Result = TypeVar("_Result")

# How much larger rows are in memory than in their files. Ray sizes its blocks by this guess.
_EXPANSION = 4


def _read_part(task: bytes, storage_properties: Properties) -> Iterator[pa.Table]:
    scan = _native.task_open_scan(task, _convert.properties(storage_properties))
    reader = _arrow.import_stream(_native.scan_read(scan))
    pyarrow = _arrow.require("pyarrow")
    is_empty = True
    for batch in reader:
        is_empty = False
        yield pyarrow.Table.from_batches([batch])
    if is_empty:
        yield reader.schema.empty_table()


class _ScanSource(Datasource):  # type: ignore[misc]
    def __init__(self, scan: DataScan | IncrementalAppendScan) -> None:
        super().__init__()
        self._scan = scan
        self._schema = scan.projection().as_arrow()

    def get_name(self) -> str:
        return "Iceberg"

    def estimate_inmemory_data_size(self) -> int:
        return self._scan.explain().bytes_planned * _EXPANSION

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: Any = None
    ) -> list[ReadTask]:
        def read_task(read: Callable[[], Iterable[pa.Table]], row_count: int, file_bytes: int) -> ReadTask:
            facts = BlockMetadata(
                num_rows=None if row_count < 0 else row_count,
                size_bytes=file_bytes * _EXPANSION,
                input_files=None,
                exec_stats=None,
            )
            # Ray names a task after its function, which a partial does not allow.
            return ReadTask(lambda: read(), facts, self._schema, per_task_row_limit)  # noqa: PLW0108

        origin = self._scan.table_metadata._origin
        properties = origin.storage_properties if origin else {}
        parts = _native.scan_split(self._scan._handle, max(parallelism, 1))
        tasks = [read_task(partial(_read_part, task, properties), *counts) for task, *counts in parts]
        return tasks or [read_task(partial(list, [self._schema.empty_table()]), 0, 0)]


def read_scan(scan: DataScan | IncrementalAppendScan, **kwargs: Any) -> Dataset:
    """The scan's rows as a lazy dataset. It is planned here, once, and the workers read the files.

    `kwargs` go to `ray.data.read_datasource`, such as `override_num_blocks` or `concurrency`.
    """
    return ray.data.read_datasource(_ScanSource(scan), **kwargs)


class _Answer(NamedTuple):
    """What the attempt that Ray kept gives back."""

    results: list[bytes]
    is_retry: bool

    @classmethod
    def of(cls, results: list[bytes]) -> _Answer:
        attempt = 0
        # Ray has no public way to ask. Without it, a dead worker's files stay as orphans.
        with suppress(AttributeError):
            attempt = ray._private.worker.global_worker.core_worker.get_current_task_attempt_number()
        return cls(results, attempt > 0)

    def for_job(self) -> list[bytes | None]:
        return [*self.results, None] if self.is_retry else [*self.results]


def _tasks_at_once() -> int:
    """Ray runs a task for each core."""
    return len(os.sched_getaffinity(0))


class _FileSink(Datasink):  # type: ignore[misc]
    def __init__(self, task: bytes) -> None:
        self._task = task
        self.answers: list[_Answer] = []

    def get_name(self) -> str:
        return "Iceberg"

    def write(self, blocks: Iterable[Any], ctx: Any) -> _Answer:
        accessors = map(BlockAccessor.for_block, blocks)
        tables = (accessor.to_arrow() for accessor in accessors if accessor.num_rows() > 0)
        write = partial(_native.task_run, self._task, _tasks_at_once())
        # Ray infers types block by block, while a stream has one schema.
        runs = itertools.groupby(tables, key=lambda table: table.schema)
        return _Answer.of([_given_rows.write_rows(run, write, schema.empty_table) for schema, run in runs])

    def on_write_complete(self, write_result: Any) -> None:
        self.answers = write_result.write_returns


def _batches(dataset: Dataset) -> Iterator[pa.Table]:
    return (table for table in dataset.iter_batches(batch_size=None, batch_format="pyarrow") if len(table))


def _schema_of(dataset: Dataset, schema_if_empty: Callable[[], pa.Schema]) -> pa.Schema:
    known = getattr(dataset.schema(), "base_schema", None)
    if isinstance(known, _arrow.require("pyarrow").Schema) and known.names:
        return known
    first = next(_batches(dataset), None)
    return schema_if_empty() if first is None else first.schema


def _write_dataset(
    dataset: Dataset,
    write: Callable[[object], _Result],
    table_schema: Callable[[], pa.Schema],
    mode: str,
    schema_mode: str | None,
) -> _Result:
    """As `_given_rows.write_rows`. `table_schema` raises ValueError where there is no table yet."""
    if mode == "upsert":
        return _given_rows.write_rows(_batches(dataset), write, table_schema)

    def run_tasks(tasks: tuple[bytes, ...]) -> list[bytes | None]:
        sink = _FileSink(*tasks)
        dataset.write_datasink(sink)
        return [result for answer in sink.answers for result in answer.for_job()]

    # Asking a dataset for its schema runs a part of it, so that is the last resort.
    schema = None
    if schema_mode is None:
        with suppress(ValueError):
            schema = table_schema()
    if schema is None:
        schema = _schema_of(dataset, table_schema)
    no_rows = _arrow.require("pyarrow").RecordBatchReader.from_batches(schema, [])
    return write((no_rows.__arrow_c_stream__(), run_tasks))


def _rewrite_group(task: bytes) -> _Answer:
    return _Answer.of([_native.task_run(task, _tasks_at_once())])


def _rewrite_groups(tasks: tuple[bytes, ...]) -> Iterator[bytes | None]:
    rewrite = ray.remote(_rewrite_group).options(scheduling_strategy="SPREAD")
    waiting = [rewrite.remote(task) for task in tasks]
    try:
        while waiting:
            (done,), waiting = ray.wait(waiting)
            yield from ray.get(done).for_job()
    finally:
        # They must have stopped before their files are looked for.
        for running in waiting:
            ray.cancel(running, force=True)
        if waiting:
            ray.wait(waiting, num_returns=len(waiting))
