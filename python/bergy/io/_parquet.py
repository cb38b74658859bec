"""Parquet files as Arrow streams."""

from __future__ import annotations

import os

from bergy import _convert, _native
from bergy.typedef import EMPTY_DICT, Properties


class _ParquetRows:
    """The rows of a Parquet file. Each consumer reads them from the start."""

    def __init__(self, location: str, properties: Properties) -> None:
        self._storage = _native.storage_open(None, _convert.properties(properties))
        self._location = location
        # Opened now, so that a missing or broken file is reported by read_parquet itself.
        self._unused_streams = [_native.read_parquet(self._storage, location)]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        try:
            return self._unused_streams.pop()
        except IndexError:
            return _native.read_parquet(self._storage, self._location)

    def __repr__(self) -> str:
        return f"read_parquet({self._location!r})"


def read_parquet(path: str | os.PathLike[str], properties: Properties = EMPTY_DICT) -> _ParquetRows:
    """Any Parquet file as an Arrow C stream, for `Table.append`, `pyarrow.table`, Polars or DuckDB.

    `properties`, such as a catalog's, say how to reach an object store.
    """
    return _ParquetRows(os.fspath(path), properties)
