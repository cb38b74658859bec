"""Rows in and out, through Arrow's capsule protocol. pyarrow is imported only where a method needs it."""

from __future__ import annotations

import importlib
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from bergy import _native
from bergy.exceptions import NotInstalledError

if TYPE_CHECKING:
    import pyarrow as pa

_Result = TypeVar("_Result")


def require(package: str) -> Any:
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError as error:
        raise NotInstalledError(f"this needs {package}: pip install {package}", name=package) from error


class _SchemaCapsule:
    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_schema__(self) -> object:
        return self._capsule


class _BatchCapsule:
    def __init__(self, schema: pa.Schema, capsule: object) -> None:
        self._schema = schema
        self._capsule = capsule

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._schema.__arrow_c_schema__(), self._capsule


def import_schema(capsule: object) -> pa.Schema:
    return require("pyarrow").schema(_SchemaCapsule(capsule))


def map_fields(schema: pa.Schema, change: Callable[[pa.Field], pa.Field]) -> pa.Schema:
    """Changes every field, nested ones too, each before its children."""
    pyarrow = require("pyarrow")

    def visit(given: pa.Field) -> pa.Field:
        field = change(given)
        kind = field.type
        if pyarrow.types.is_struct(kind):
            return field.with_type(pyarrow.struct([visit(child) for child in kind]))
        if pyarrow.types.is_map(kind):
            return field.with_type(pyarrow.map_(visit(kind.key_field), visit(kind.item_field)))
        return (
            field.with_type(pyarrow.list_(visit(kind.value_field))) if pyarrow.types.is_list(kind) else field
        )

    return pyarrow.schema([visit(field) for field in schema])


def stream_schema(stream: object) -> pa.Schema:
    return import_schema(_native.stream_schema(stream))


def import_stream(stream: object) -> pa.RecordBatchReader:
    """Pulls the batches from Python, so that a failure keeps its type and Ctrl-C is heard."""
    pyarrow = require("pyarrow")
    schema = stream_schema(stream)

    is_at_end = False

    def batches() -> Iterator[pa.RecordBatch]:
        nonlocal is_at_end
        while (capsule := _native.stream_next(stream)) is not None:
            yield pyarrow.record_batch(_BatchCapsule(schema, capsule))
        is_at_end = True

    def end() -> None:
        """A generator that has raised looks finished, and the rows after that would go missing unseen."""
        if not is_at_end:
            raise ValueError("the stream failed or was interrupted; read the scan again")

    return pyarrow.RecordBatchReader.from_batches(schema, itertools.chain(batches(), iter(end, None)))


def _is_instance(value: object, package: str, name: str) -> bool:
    """Without importing the package: if nobody has, the value is not one of its own."""
    return package in sys.modules and isinstance(value, getattr(sys.modules[package], name))


def children_of(kind: pa.DataType) -> list[pa.Field]:
    return [kind.field(place) for place in range(kind.num_fields)]


def _fitted(data: Any, table_schema: Callable[[], pa.Schema] | None = None) -> Any:
    """Ready for export, which would change some names and values unseen."""
    from bergy import _exact

    if _is_instance(data, "duckdb", "DuckDBPyRelation"):
        from bergy._duckdb._results import fitted

        return fitted(data, table_schema)
    if _is_instance(data, "polars", "DataFrame"):
        _exact.check_polars(data)
    if _is_instance(data, "pandas", "DataFrame"):
        data = _exact.from_pandas(data)
    if any(_is_instance(data, "pyarrow", name) for name in ("Table", "RecordBatch", "RecordBatchReader")):
        _exact.check_fields(data.schema)
    return data


def _as_reader(data: Any, table_schema: Callable[[], pa.Schema] | None = None) -> pa.RecordBatchReader:
    pyarrow, data = require("pyarrow"), _fitted(data, table_schema)
    if isinstance(data, pyarrow.RecordBatchReader):
        return data
    if hasattr(data, "__arrow_c_stream__"):
        return pyarrow.RecordBatchReader.from_stream(data)
    if hasattr(data, "__arrow_c_array__"):
        batch = pyarrow.record_batch(data)
        return pyarrow.RecordBatchReader.from_batches(batch.schema, [batch])
    raise _not_rows(data)


def _not_rows(data: object) -> TypeError:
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


def _frames_of(lazy_frame: Any) -> Iterator[Any]:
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
        frames = _frames_of(item) if _is_instance(item, "polars", "LazyFrame") else [item]
        yield from map(_as_reader, frames, itertools.repeat(table_schema))


def _chain_readers(items: Iterable[Any], schema_if_empty: Callable[[], pa.Schema]) -> pa.RecordBatchReader:
    readers = _readers_of(items, schema_if_empty)
    first = next(readers, None)
    schema = schema_if_empty() if first is None else first.schema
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
    data: Any, write: Callable[[object], _Result], schema_if_empty: Callable[[], pa.Schema]
) -> _Result:
    """Calls `write` with a stream capsule of the rows.

    Only an error code crosses a C stream, so what Python code raises while it makes the rows is kept
    here, and raised in place of the write's own error.
    """
    data = [data] if _is_instance(data, "polars", "LazyFrame") else _fitted(data, schema_if_empty)
    runs_python = _is_instance(data, "pyarrow", "RecordBatchReader")
    if hasattr(data, "__arrow_c_stream__") and not runs_python:
        return write(_export(data))

    if runs_python or hasattr(data, "__arrow_c_array__"):
        reader = _as_reader(data)
    elif isinstance(data, Iterable) and not isinstance(data, (str, bytes, Mapping)):
        reader = _chain_readers(data, schema_if_empty)
    else:
        raise _not_rows(data)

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
