"""The catalog behind Iceberg's REST protocol."""

from __future__ import annotations

from typing import Any

from bergy.catalog._catalog import Catalog, open_as
from bergy.typedef import EMPTY_DICT, Identifier, Properties

__all__ = ["RestCatalog"]


class RestCatalog(Catalog):
    """`RestCatalog("lake", uri="https://catalog.example.com", credential="id:secret")`, or with a dict."""

    def __init__(self, name: str, properties: Properties = EMPTY_DICT, **more_properties: Any) -> None:
        super().__init__(open_as("rest", name, properties, more_properties))

    def drop_table(self, identifier: str | Identifier, purge_requested: bool = False) -> None:
        """With `purge_requested`, the same as `purge_table`."""
        (self.purge_table if purge_requested else super().drop_table)(identifier)
