"""Handing out a scan's text and binary columns as Arrow dictionaries."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from bergy import _arrow

if TYPE_CHECKING:
    import pyarrow as pa


def with_dictionaries(reader: pa.RecordBatchReader, names: Collection[str]) -> pa.RecordBatchReader:
    """Encodes batch by batch. As in PyIceberg, a name of no such column is passed over."""
    pyarrow = _arrow.require("pyarrow")
    schema = reader.schema
    chosen = [
        index
        for index, field in enumerate(schema)
        if field.name in names and field.type in (pyarrow.string(), pyarrow.binary())
    ]
    for index in chosen:
        field = schema.field(index)
        schema = schema.set(index, field.with_type(pyarrow.dictionary(pyarrow.int32(), field.type)))

    def encoded(batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = batch.columns
        for index in chosen:
            columns[index] = columns[index].dictionary_encode()
        return pyarrow.RecordBatch.from_arrays(columns, schema=schema)

    # Not a generator, which would look finished after a failure of the reader.
    return pyarrow.RecordBatchReader.from_batches(schema, map(encoded, iter(reader.read_next_batch, None)))
