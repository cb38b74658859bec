"""Scans as views of a DuckDB connection."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bergy import _arrow
from bergy.table._source import Source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from bergy.table._scan import BaseScan

_NO_LIMIT = 2**60
_UNFILTERED = "@unfiltered"


def connect(connection: DuckDBPyConnection | None) -> DuckDBPyConnection:
    return _arrow.require("duckdb").connect(":memory:") if connection is None else connection


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def register(
    scan: BaseScan, name: str, connection: DuckDBPyConnection | None, *, shares_plan: bool = True
) -> DuckDBPyConnection:
    _arrow.require("pyarrow")
    from bergy._duckdb._dataset import ScanDataset

    connection = connect(connection)
    source = Source(scan, shares_plan=shares_plan)
    rows = ScanDataset(source)
    connection.register(name, rows)
    if not source.takes_filters:
        # DuckDB moves no filter below a limit, and so applies them itself.
        inner = name + _UNFILTERED
        connection.register(inner, rows)
        connection.execute(
            f"CREATE OR REPLACE TEMP VIEW {quote(name)} AS FROM {quote(inner)} LIMIT {_NO_LIMIT}"
        )
    return connection


def unregister(name: str, connection: DuckDBPyConnection) -> None:
    for view in (name, name + _UNFILTERED):
        connection.unregister(view)
