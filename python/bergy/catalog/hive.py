"""The Hive Metastore."""

from __future__ import annotations

from typing import Any

from bergy.catalog._catalog import Catalog, open_as
from bergy.typedef import EMPTY_DICT, Properties

__all__ = ["HiveCatalog"]


class HiveCatalog(Catalog):
    """`HiveCatalog("lake", uri="thrift://metastore:9083")`, or with a dict."""

    def __init__(self, name: str, properties: Properties = EMPTY_DICT, **more_properties: Any) -> None:
        super().__init__(open_as("hive", name, properties, more_properties))
