"""Parquet files as Arrow streams."""

from __future__ import annotations

import os

from bergy import _native


class _ParquetRows:
    """The rows of a Parquet file. Each consumer reads them from the start."""

    def __init__(self, location: str) -> None:
        self._location = location
        # Opened now, so that a missing or broken file is reported by read_parquet itself.
        self._unused_streams = [_native.read_parquet(location)]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        try:
            return self._unused_streams.pop()
        except IndexError:
            return _native.read_parquet(self._location)

    def __repr__(self) -> str:
        return f"read_parquet({self._location!r})"


def read_parquet(path: str | os.PathLike[str]) -> _ParquetRows:
    """Any Parquet file as an Arrow C stream, for `Table.append`, `pyarrow.table`, Polars or DuckDB."""
    return _ParquetRows(os.fspath(path))
