"""Apache Iceberg tables with no JVM and no cluster. The API follows PyIceberg's.

>>> catalog = bergy.connect("warehouse")
>>> catalog.write("shop.orders", orders, partition_by=["day(ts)"])
>>> catalog.load_table("shop.orders").scan("amount > 100").to_arrow()
"""

import importlib
from typing import TYPE_CHECKING

from bergy import (
    catalog,
    checks,
    exceptions,
    expressions,
    io,
    partitioning,
    schema,
    table,
    transforms,
    types,
    view,
)
from bergy._native import VERSION as __version__
from bergy.catalog import connect

if TYPE_CHECKING:
    from bergy import pipeline

__all__ = [
    "__version__",
    "catalog",
    "checks",
    "connect",
    "exceptions",
    "expressions",
    "io",
    "partitioning",
    "pipeline",
    "schema",
    "table",
    "transforms",
    "types",
    "view",
]


def __getattr__(name: str) -> object:
    """Pipelines load when first used, so that they do not slow every start."""
    if name != "pipeline":
        raise AttributeError(f"module 'bergy' has no attribute {name!r}")
    return importlib.import_module("bergy.pipeline")
