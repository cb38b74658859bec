"""Scans as Polars frames."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bergy import _arrow
from bergy._pushdown import ALL_ROWS
from bergy.table._source import Source

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa

    from bergy.table._scan import BaseScan


def _as_stored(field: pa.Field) -> pa.Field:
    return field.with_type(getattr(field.type, "storage_type", field.type)).remove_metadata()


def to_frame(rows: pa.Table | pa.RecordBatch) -> pl.DataFrame:
    polars = _arrow.require("polars")
    # Releases that have no extension types fail on one, such as a UUID.
    if not hasattr(polars, "Extension"):
        rows = rows.cast(_arrow.map_fields(rows.schema, _as_stored))
    return polars.from_arrow(rows, rechunk=False)


def lazy_frame(scan: BaseScan) -> pl.LazyFrame:
    polars = _arrow.require("polars")
    from bergy._polars._predicates import translate

    source = Source(scan)
    schema = to_frame(source.arrow_schema().empty_table()).schema

    def read(
        with_columns: list[str] | None, predicate: pl.Expr | None, n_rows: int | None, batch_size: int | None
    ) -> Iterator[pl.DataFrame]:
        names = source.names if with_columns is None else with_columns
        needed = list(dict.fromkeys([*names, *([] if predicate is None else predicate.meta.root_names())]))
        row_filter = ALL_ROWS
        # The limit counts rows before the predicate.
        if predicate is not None and n_rows is None and source.takes_filters:
            row_filter = translate(predicate, source)

        yield polars.DataFrame(schema=schema)[names]
        for batch in _arrow.import_stream(source.read(needed or source.names[:1], row_filter, n_rows)):
            frame = to_frame(batch)
            yield (frame if predicate is None else frame.filter(predicate))[names]

    return importlib.import_module("polars.io.plugins").register_io_source(read, schema=schema)
