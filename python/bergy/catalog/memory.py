"""A catalog that lasts as long as its process. The tables' files are on disk."""

from __future__ import annotations

from typing import Any

from bergy.catalog._catalog import Catalog, open_as
from bergy.catalog.sql import SqlCatalog

__all__ = ["InMemoryCatalog"]


class InMemoryCatalog(SqlCatalog):
    """`InMemoryCatalog("scratch", warehouse="warehouse")`. The default is /tmp/iceberg/warehouse."""

    def __init__(self, name: str, warehouse: str | None = None, **properties: Any) -> None:
        Catalog.__init__(self, open_as("in-memory", name, {"warehouse": warehouse}, properties))
