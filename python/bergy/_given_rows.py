"""Whatever a write is given as rows, as one Arrow stream."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from bergy import _exact
from bergy._arrow import is_instance, require

if TYPE_CHECKING:
    import pyarrow as pa

_Result = TypeVar("_Result")


def typed_like_table(no_rows: pa.Table, table_schema: Callable[[], pa.Schema]) -> pa.Table:
    """The types of an empty frame are guesses. `table_schema` raises ValueError where there is no table."""
    try:
        known = {field.name: field for field in table_schema()}
    except ValueError:
        return no_rows
    pyarrow = require("pyarrow")
    schema = pyarrow.schema([known.get(field.name, field) for field in no_rows.schema])
    return pyarrow.Table.from_batches([], schema)


def _fitted(data: Any, table_schema: Callable[[], pa.Schema] | None = None) -> Any:
    """Ready for export, which would change some names and values unseen."""
    if is_instance(data, "duckdb", "DuckDBPyRelation"):
        from bergy._duckdb._results import fitted

        return fitted(data, table_schema)
    if is_instance(data, "polars", "DataFrame"):
        _exact.check_polars(data)
    if is_instance(data, "pandas", "DataFrame"):
        data = _exact.from_pandas(_exact.with_named_index(data))
    if any(is_instance(data, "pyarrow", name) for name in ("Table", "RecordBatch", "RecordBatchReader")):
        _exact.check_fields(data.schema)
    return data


def as_reader(data: Any, table_schema: Callable[[], pa.Schema] | None = None) -> pa.RecordBatchReader:
    return _reader_of(_fitted(data, table_schema))


def _reader_of(data: Any) -> pa.RecordBatchReader:
    pyarrow = require("pyarrow")
    if isinstance(data, pyarrow.RecordBatchReader):
        return data
    if hasattr(data, "__arrow_c_stream__"):
        return pyarrow.RecordBatchReader.from_stream(data)
    if hasattr(data, "__arrow_c_array__"):
        batch = pyarrow.record_batch(data)
        return pyarrow.RecordBatchReader.from_batches(batch.schema, [batch])
    raise not_rows(data)


def not_rows(data: object) -> TypeError:
    return TypeError(f"expected Arrow data, a data frame, or an iterator of them; got {type(data).__name__}")


def _conform(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """A stream has one schema. Later batches may order their columns otherwise, or have untyped nulls."""
    if batch.schema.equals(schema):
        return batch
    if sorted(batch.schema.names) != sorted(schema.names):
        raise ValueError(f"a batch has the columns {batch.schema.names}, but the first had {schema.names}")
    for field in batch.schema:
        first_type = schema.field(field.name).type
        if field.type not in (first_type, require("pyarrow").null()):
            raise ValueError(f"column {field.name} is {field.type} in a batch, but {first_type} in the first")
    return batch.select(schema.names).cast(schema)


def frames_of(lazy_frame: Any) -> Iterator[Any]:
    """The first is empty, so that a query that gives no rows still has its columns."""
    if hasattr(lazy_frame, "collect_batches"):
        yield require("polars").DataFrame(schema=lazy_frame.collect_schema())
        yield from lazy_frame.collect_batches()
    else:
        yield lazy_frame.collect()


def _readers_of(
    items: Iterable[Any], table_schema: Callable[[], pa.Schema]
) -> Iterator[pa.RecordBatchReader]:
    for item in items:
        frames = frames_of(item) if is_instance(item, "polars", "LazyFrame") else [item]
        yield from map(as_reader, frames, itertools.repeat(table_schema))


def _chain_readers(items: Iterable[Any], table_schema: Callable[[], pa.Schema]) -> pa.RecordBatchReader:
    readers = _readers_of(items, table_schema)
    first = next(readers, None)
    schema = table_schema() if first is None else first.schema
    # An iterator over the first, since chain() would hold on to a list, and so to its rows.
    all_readers = itertools.chain(iter([] if first is None else [first]), readers)
    batches = (_conform(batch, schema) for reader in all_readers for batch in reader)
    return require("pyarrow").RecordBatchReader.from_batches(schema, batches)


def _export(data: Any) -> object:
    try:
        return data.__arrow_c_stream__()
    except RuntimeError as error:
        # DuckDB starts its query here, and turns Ctrl-C into an error that a retry would swallow.
        interrupt = error.__cause__ or error.__context__
        if isinstance(interrupt, KeyboardInterrupt) and str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise


def write_rows(
    data: Any, write: Callable[[object], _Result], table_schema: Callable[[], pa.Schema]
) -> _Result:
    """Calls `write` with a stream capsule of the rows.

    Only an error code crosses a C stream, so what Python code raises while it makes the rows is kept
    here, and raised in place of the write's own error.
    """
    data = [data] if is_instance(data, "polars", "LazyFrame") else _fitted(data, table_schema)
    runs_python = is_instance(data, "pyarrow", "RecordBatchReader")
    if hasattr(data, "__arrow_c_stream__") and not runs_python:
        return write(_export(data))

    if runs_python or hasattr(data, "__arrow_c_array__"):
        reader = _reader_of(data)
    elif isinstance(data, Iterable) and not isinstance(data, (str, bytes, Mapping)):
        reader = _chain_readers(data, table_schema)
    else:
        raise not_rows(data)

    failures: list[BaseException] = []

    def watched() -> Iterator[pa.RecordBatch]:
        try:
            yield from reader
        except GeneratorExit:
            raise
        except BaseException as failure:
            failures.append(failure)
            raise

    try:
        return write(
            require("pyarrow").RecordBatchReader.from_batches(reader.schema, watched()).__arrow_c_stream__()
        )
    except Exception:
        if not failures:
            raise
    raise failures.pop()
