"""Rows and schemas, through Arrow's capsule protocol. pyarrow is imported only where a method needs it."""

from __future__ import annotations

import importlib
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from bergy import _native
from bergy.exceptions import NotInstalledError

if TYPE_CHECKING:
    import pyarrow as pa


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


def is_instance(value: object, package: str, name: str) -> bool:
    """Without importing the package: if nobody has, the value is not one of its own."""
    return package in sys.modules and isinstance(value, getattr(sys.modules[package], name))


def children_of(kind: pa.DataType) -> list[pa.Field]:
    return [kind.field(place) for place in range(kind.num_fields)]
