"""Calling one step's function, in whichever process that happens."""

from __future__ import annotations

import pickle
import threading
import uuid
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from bergy import _arrow, _frames
from bergy.pipeline import _annotations, _results, _returned, _sharing
from bergy.pipeline._annotations import Form
from bergy.pipeline._results import Facts
from bergy.table._scan import BaseScan

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection

# A query on a connection ends the one before it, and `duckdb.sql` has one connection for all threads.
_default_connection_lock = threading.RLock()
# With the usual buffer of 1 MB, a query's threads mostly wait for its reader.
_DUCKDB_SETTINGS = "SET enable_progress_bar = false; SET streaming_buffer_size = '16MB'"
_LAZY_FORMS = (_annotations.RELATION, _annotations.LAZY_FRAME, _annotations.SCAN)


class Stored(NamedTuple):
    """The rows of an earlier step."""

    path: Path
    rows: int


class Task(NamedTuple):
    name: str
    function: Callable[..., Any] | bytes  # pickled, for another process
    values: dict[str, Any]
    tables: dict[str, tuple[Form, BaseScan | Stored]]
    libraries: frozenset[str]  # that its code reaches
    requirements: tuple[str, ...] | None
    target: Path


def _view(name: str, scan: BaseScan, connection: DuckDBPyConnection, cleanup: ExitStack) -> Any:
    from bergy._duckdb._views import unregister

    view = f"bergy_input_{uuid.uuid4().hex}"
    cleanup.callback(unregister, view, scan.to_duckdb(view, connection))
    return connection.view(view).set_alias(name)


def _argument(
    name: str,
    form: Form,
    source: BaseScan | Stored,
    mapped: Mapping[Path, pa.Table],
    connect: Callable[[], DuckDBPyConnection],
    cleanup: ExitStack,
) -> Any:
    kind = getattr(_arrow.require(form.module), form.name)
    if form.is_stream:
        reader = (
            _results.stream(source.path) if isinstance(source, Stored) else source.to_arrow_batch_reader()
        )
        # So a step that yields for each batch shows its columns even for no rows.
        batches = _returned.with_a_batch(reader)
        if form.is_batched:
            return (_frames.read_as(kind, batch, name) for batch in batches)
        return kind.from_batches(reader.schema, batches)
    if isinstance(source, Stored):
        rows = mapped[source.path]
        return rows if form == _annotations.TABLE else _frames.read_as(kind, rows, name, connect)
    if form == _annotations.RELATION:
        return _view(name, source, connect(), cleanup)
    return _frames.read_as(kind, source, name)


def _schema_of(source: BaseScan | Stored) -> pa.Schema:
    return (
        _results.stream(source.path).schema if isinstance(source, Stored) else source.projection().as_arrow()
    )


def _store(task: Task, returned: Any, mapped: Mapping[Path, pa.Table], on_rows: Callable[[int], None]) -> int:
    schemas = cache(lambda: [_schema_of(source) for _, source in task.tables.values()])
    rows = _returned.as_arrow(returned, schemas)
    if not _arrow.is_instance(rows, "pyarrow", "Table"):
        # A query may go on while its last batch is written, but Python code might fill that memory again.
        is_query = _arrow.is_instance(returned, "duckdb", "DuckDBPyRelation")
        return _results.write_batches(rows, task.target, on_rows, overlaps=is_query)
    earlier = [_sharing.Earlier(given, _results.holders_of(path)) for path, given in mapped.items()]
    _results.write_table(_sharing.leave_out(rows, earlier), task.target)
    return len(rows)


def _count(form: Form, source: BaseScan | Stored) -> int:
    if isinstance(source, Stored):
        return source.rows
    return source.count() if form in _LAZY_FORMS else source.metrics().rows_returned


def execute(task: Task, on_rows: Callable[[int], None] = lambda count: None) -> Facts:
    function = pickle.loads(task.function) if isinstance(task.function, bytes) else task.function
    with ExitStack() as cleanup:
        # Only there can `duckdb.sql` name the step's relations.
        uses_default = not task.libraries.isdisjoint(("duckdb", "_duckdb"))
        if uses_default:
            cleanup.enter_context(_default_connection_lock)

        @cache
        def connect() -> DuckDBPyConnection:
            duckdb = _arrow.require("duckdb")
            if uses_default:
                return duckdb.default_connection()
            return duckdb.connect(":memory:").execute(_DUCKDB_SETTINGS)

        mapped = {
            source.path: _results.read(source.path)
            for form, source in task.tables.values()
            if isinstance(source, Stored) and not form.is_stream
        }
        rows = function(
            **task.values,
            **{
                name: _argument(name, *table, mapped, connect, cleanup) for name, table in task.tables.items()
            },
        )
        types = _returned.duckdb_types(rows)
        rows_out = None if rows is None else _store(task, rows, mapped, on_rows)
    return Facts(sum(_count(*table) for table in task.tables.values()), rows_out, types)
