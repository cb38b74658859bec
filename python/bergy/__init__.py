"""Apache Iceberg tables with no JVM and no cluster. The API follows PyIceberg's.

>>> catalog = bergy.connect("warehouse")
>>> catalog.write("shop.orders", orders, partition_by=["day(ts)"])
>>> catalog.load_table("shop.orders").scan("amount > 100").to_arrow()
"""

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

__all__ = [
    "__version__",
    "catalog",
    "checks",
    "connect",
    "exceptions",
    "expressions",
    "io",
    "partitioning",
    "schema",
    "table",
    "transforms",
    "types",
    "view",
]
