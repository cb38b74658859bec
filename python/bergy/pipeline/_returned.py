"""What a step returns, as an Arrow table or as batches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from bergy import _arrow, _exact, _given_rows
from bergy._arrow import is_instance
from bergy.table._scan import BaseScan

if TYPE_CHECKING:
    import pyarrow as pa

InputSchemas = Callable[[], Iterable["pa.Schema"]]


def _common_field(first: pa.Field, second: pa.Field) -> pa.Field | None:
    """One that holds the values of both."""
    pyarrow = _arrow.require("pyarrow")
    with suppress(pyarrow.ArrowException):
        schemas = [pyarrow.schema([first]), pyarrow.schema([second])]
        common = pyarrow.unify_schemas(schemas, promote_options="permissive").field(0)
        # A cast from a decimal to a float would round unseen.
        if all(
            str(common.type).count("decimal") >= str(one.type).count("decimal") for one in (first, second)
        ):
            return common
    return None


def common_schema(earlier: pa.Schema, later: pa.Schema) -> pa.Schema:
    """For the batches of one step, whose types pandas chooses by the values in each."""
    if sorted(later.names) != sorted(earlier.names):
        raise ValueError(f"a batch has the columns {later.names}, but the first had {earlier.names}")
    fields = []
    for field in earlier:
        other = later.field(field.name)
        fields.append(_common_field(field, other))
        if fields[-1] is None:
            raise ValueError(f"column {field.name} is {other.type} in a batch, but {field.type} before it")
    return _arrow.require("pyarrow").schema(fields)


def _maps_of(frame: Any, known: Mapping[str, pa.Field]) -> dict[str, pa.Array]:
    """pandas has a map as a list of pairs, which Arrow would not take for one."""
    pyarrow, maps = _arrow.require("pyarrow"), {}
    for name, field in known.items():
        if "map<" in str(field.type):
            with suppress(pyarrow.ArrowException):  # the step has made something else of it
                maps[name] = pyarrow.array(frame[name], field.type, from_pandas=True)
    return maps


def _sharpened(column: pa.ChunkedArray, known: pa.Field) -> pa.ChunkedArray:
    """Python objects do not tell a decimal's precision, and None tells no type at all."""
    is_vague = any(word in str(column.type) for word in ("null", "decimal"))
    common = _common_field(known.with_type(column.type), known) if is_vague else None
    return column if common is None else column.cast(common.type)


def _from_pandas(frame: Any, inputs: InputSchemas) -> pa.Table:
    """Inputs lend their types to columns of objects."""
    frame = _exact.with_named_index(frame)
    objects = {name for name, kind in frame.dtypes.items() if kind.name == "object"}
    known = {field.name: field for schema in inputs() for field in schema if field.name in objects}
    maps = _maps_of(frame, known)

    frame = frame.assign(**dict.fromkeys(maps)) if maps else frame
    rows = _exact.from_pandas(frame)
    for name, field in known.items():
        column = maps[name] if name in maps else _sharpened(rows[name], field)
        rows = rows.set_column(rows.schema.get_field_index(name), name, column)
    return rows


def _whole(rows: Any, inputs: InputSchemas) -> Any:
    """A frame as a table. Polars' own string views would be written with the bytes that they leave out."""
    if is_instance(rows, "pandas", "Series") or is_instance(rows, "polars", "Series"):
        if not rows.name:
            raise TypeError("a series needs a name to be a column; give it one with rename()")
        rows = rows.to_frame()
    if is_instance(rows, "pandas", "DataFrame"):
        return _from_pandas(rows, inputs)
    if is_instance(rows, "polars", "DataFrame"):
        _exact.check_polars(rows)
        return rows.to_arrow()
    return rows.to_arrow_batch_reader() if isinstance(rows, BaseScan) else rows


def _pieces(rows: Any) -> Iterator[Any]:
    is_arrow = hasattr(rows, "__arrow_c_stream__") or hasattr(rows, "__arrow_c_array__")
    if is_arrow or is_instance(rows, "polars", "LazyFrame"):
        rows = [rows]
    elif not isinstance(rows, Iterable) or isinstance(rows, (str, bytes, Mapping)):
        raise _given_rows.not_rows(rows)
    for item in rows:
        yield from _given_rows.frames_of(item) if is_instance(item, "polars", "LazyFrame") else [item]


def _without_dictionary(field: pa.Field) -> pa.Field:
    return field.with_type(field.type.value_type) if hasattr(field.type, "index_type") else field


def _with_plain_sums(batch: pa.RecordBatch, places: list[int]) -> pa.RecordBatch:
    """DuckDB exports a sum of integers as a decimal, which pandas cannot even halve."""
    pyarrow = _arrow.require("pyarrow")
    for place in places:
        with suppress(pyarrow.ArrowException):  # it is too large
            column = batch.column(place).cast(pyarrow.int64())
            batch = batch.set_column(place, batch.field(place).with_type(column.type), column)
    return batch


def duckdb_types(rows: Any) -> list[str] | None:
    return [str(kind) for kind in rows.types] if is_instance(rows, "duckdb", "DuckDBPyRelation") else None


def with_a_batch(reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    """An empty one if there is none, which shows the columns."""
    pyarrow, schema, is_empty = _arrow.require("pyarrow"), reader.schema, True
    for batch in reader:
        is_empty = False
        yield batch
    if is_empty:
        yield pyarrow.record_batch([pyarrow.nulls(0, field.type) for field in schema], schema=schema)


def _batches(rows: Any, inputs: InputSchemas) -> Iterator[pa.RecordBatch]:
    for piece in _pieces(rows):
        sums = [place for place, kind in enumerate(duckdb_types(piece) or ()) if kind == "HUGEINT"]
        reader = _given_rows.as_reader(_whole(piece, inputs))
        # A file has one dictionary for each column, and a stream need not.
        has_dictionaries = any("dictionary<" in str(field.type) for field in reader.schema)
        plain = _arrow.map_fields(reader.schema, _without_dictionary) if has_dictionaries else None
        for batch in with_a_batch(reader):
            yield _with_plain_sums(batch.cast(plain) if has_dictionaries else batch, sums)


def as_arrow(rows: Any, inputs: InputSchemas) -> Any:
    """A table, or an iterator of batches, which may differ in their schemas."""
    rows = _whole(rows, inputs)
    return rows if is_instance(rows, "pyarrow", "Table") else _batches(rows, inputs)
