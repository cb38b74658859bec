"""DuckDB reads scans lazily, through a pyarrow dataset that receives each query's columns and filters."""

from bergy._duckdb._query import run_sql
from bergy._duckdb._views import register

__all__ = ["register", "run_sql"]
