"""The object that DuckDB scans. It asks a dataset only for `schema` and `scanner(...).to_reader()`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.dataset as ds

from bergy import _arrow
from bergy._duckdb._filters import translate
from bergy._pushdown import ALL_ROWS
from bergy.table._source import Source

_EXTENSION_NAME = b"ARROW:extension:name"
_EXTENSION_METADATA = b"ARROW:extension:metadata"


class _Stream(NamedTuple):
    capsule: object

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.capsule


class _Scanner(NamedTuple):
    reader: pa.RecordBatchReader

    def to_reader(self) -> pa.RecordBatchReader:
        return self.reader


def _for_duckdb(field: pa.Field) -> pa.Field:
    """DuckDB has no geography, and refuses curved edges. It gets the same coordinates as a geometry."""
    metadata = field.metadata or {}
    if metadata.get(_EXTENSION_NAME) != b"geoarrow.wkb":
        return field
    details = json.loads(metadata[_EXTENSION_METADATA])
    if details.pop("edges", None) is None:
        return field
    return field.with_metadata(metadata | {_EXTENSION_METADATA: json.dumps(details)})


def _finish(stream: object, schema: pa.Schema, row_filter: ds.Expression | None) -> pa.RecordBatchReader:
    reader = _arrow.import_stream(stream)
    names = schema.names

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in reader:
            rows = pa.table(batch)
            yield from (rows if row_filter is None else rows.filter(row_filter)).select(names).to_batches()

    return pa.RecordBatchReader.from_batches(schema, batches())


class ScanDataset(ds.Dataset):  # type: ignore[misc]
    def __init__(self, source: Source) -> None:
        self._source = source
        self._schema = _arrow.map_fields(source.arrow_schema(), _for_duckdb)

    @property
    def schema(self) -> pa.Schema:
        return self._schema

    def scanner(self, columns: list[str] | None = None, filter: ds.Expression | None = None) -> _Scanner:
        """DuckDB does not apply the filter again."""
        source = self._source
        names = columns or source.names
        schema = pa.schema(map(self._schema.field, names))
        # What reaches a source that takes no filters are hints from joins, which DuckDB does not rely on.
        if filter is None or not source.takes_filters:
            row_filter, is_exact = ALL_ROWS, True
        else:
            row_filter, is_exact = translate(filter, source, names)

        if not is_exact:
            # A form that we do not know. DuckDB wrote it for pyarrow to apply.
            return _Scanner(_finish(source.read(source.names, row_filter), schema, filter))
        stream = source.read(names, row_filter)
        if not _arrow.stream_schema(stream).equals(schema, check_metadata=True):
            return _Scanner(_finish(stream, schema, None))
        # With no Python in the stream, DuckDB's threads never wait for the GIL.
        return _Scanner(pa.RecordBatchReader.from_stream(_Stream(stream)))
