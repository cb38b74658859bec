"""Gives rows to a function as the type that its parameter is annotated with."""

from __future__ import annotations

import itertools
import sys
import threading
import types
import typing
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bergy import _arrow
from bergy.table._scan import BaseScan

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_LARGEST_EXACT_FLOAT = 2**53
_view_numbers = itertools.count()
_per_thread = threading.local()


def plain_type(annotation: Any) -> Any:
    """Without `Annotated`, `Optional` or type arguments."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        arguments = tuple(argument for argument in arguments if argument is not type(None))
        return plain_type(arguments[0]) if len(arguments) == 1 else annotation
    return plain_type(arguments[0]) if origin is typing.Annotated else origin or annotation


def names(annotation: Any, module: str, name: str) -> bool:
    """Whether it is that class or a subclass. If nobody has imported the module, it is neither."""
    wanted = plain_type(annotation)
    return (
        module in sys.modules
        and isinstance(wanted, type)
        and issubclass(wanted, getattr(sys.modules[module], name))
    )


def shared_connection(
    key: object = None, connect: Callable[[], DuckDBPyConnection] | None = None
) -> DuckDBPyConnection:
    """This thread's connection for `key`, since DuckDB joins only relations of one. It goes with the last."""
    connections = vars(_per_thread).setdefault("connections", weakref.WeakValueDictionary())
    connection = connections.get(key)
    if connection is None:
        connection = connections[key] = connect() if connect else _arrow.require("duckdb").connect(":memory:")
    return connection


def _reader(rows: Any) -> Any:
    if isinstance(rows, BaseScan):
        return rows.to_arrow_batch_reader()
    return _arrow.require("pyarrow").RecordBatchReader.from_stream(rows)


def _polars_frame(rows: Any) -> Any:
    if isinstance(rows, BaseScan):
        return rows.to_polars()
    return _arrow.require("polars").from_arrow(_reader(rows).read_all())


def _would_round(column: Any) -> bool:
    if not (column.null_count and _arrow.require("pyarrow").types.is_int64(column.type)):
        return False
    extremes = _arrow.require("pyarrow.compute").min_max(column).as_py().values()
    return any(abs(value or 0) > _LARGEST_EXACT_FLOAT for value in extremes)


def _pandas_frame(rows: Any) -> Any:
    """Integers with nulls become floats, as is usual there, unless that would change one."""
    table = _reader(rows).read_all()
    frame = table.to_pandas()
    for place, column in enumerate(table.columns):
        if _would_round(column):
            frame.isetitem(place, _arrow.require("pandas").Int64Dtype().__from_arrow__(column))
    return frame


_READERS: dict[tuple[str, str], Callable[[Any], Any]] = {
    ("pyarrow", "Table"): lambda rows: _reader(rows).read_all(),
    ("pyarrow", "RecordBatchReader"): _reader,
    ("pandas", "DataFrame"): _pandas_frame,
    ("polars", "DataFrame"): _polars_frame,
    ("polars", "LazyFrame"): lambda rows: (
        rows._to_lazy_frame() if isinstance(rows, BaseScan) else _polars_frame(rows).lazy()
    ),
}
_RELATION = ("duckdb", "DuckDBPyRelation")
_SCAN = ("bergy.table._scan", "BaseScan")
KINDS = (*_READERS, _RELATION, _SCAN)
TYPE_NAMES = (*map(".".join, (*_READERS, _RELATION)), "bergy.table.DataScan")


def is_frame(annotation: Any) -> bool:
    """Whether it needs no table behind it, and can do without columns."""
    return any(names(annotation, *kind) for kind in _READERS)


def is_readable(annotation: Any) -> bool:
    return any(names(annotation, *kind) for kind in KINDS)


def read_as(
    annotation: Any, rows: Any, name: str, connect: Callable[[], DuckDBPyConnection] = shared_connection
) -> Any:
    """`rows` is a scan, which the lazy types leave unread, or anything that offers an Arrow C stream.

    `name` is for errors, and is a DuckDB relation's alias.
    """
    if names(annotation, *_SCAN):
        if not isinstance(rows, BaseScan):
            raise TypeError(f"{name} is no table, so it cannot be given as a scan")
        return rows
    if names(annotation, *_RELATION):
        if not isinstance(rows, BaseScan):
            return connect().from_arrow(_reader(rows).read_all()).set_alias(name)
        view = f"bergy_input_{next(_view_numbers)}"
        return rows.to_duckdb(view, connect()).view(view).set_alias(name)
    for kind, read in _READERS.items():
        if names(annotation, *kind):
            return read(rows)
    raise TypeError(f"cannot give {name} as {annotation!r}; annotate it with one of {', '.join(TYPE_NAMES)}")
