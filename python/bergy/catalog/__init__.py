"""Catalogs: namespaces, and the tables in them."""

from __future__ import annotations

import os
from typing import Any

from bergy import _native
from bergy.catalog._catalog import Catalog, PropertiesUpdateSummary, catalog_properties
from bergy.catalog._transaction import CatalogTransaction
from bergy.catalog.glue import GlueCatalog
from bergy.catalog.hive import HiveCatalog
from bergy.catalog.memory import InMemoryCatalog
from bergy.catalog.rest import RestCatalog
from bergy.catalog.sql import SqlCatalog

__all__ = [
    "Catalog",
    "CatalogTransaction",
    "PropertiesUpdateSummary",
    "connect",
    "list_catalogs",
    "load_catalog",
]


_CLASSES: dict[str, type[Catalog]] = {
    "rest": RestCatalog,
    "glue": GlueCatalog,
    "hive": HiveCatalog,
    "in-memory": InMemoryCatalog,
}


def _wrap(handle: _native.Catalog) -> Catalog:
    catalog = object.__new__(_CLASSES.get(_native.catalog_type(handle), SqlCatalog))
    Catalog.__init__(catalog, handle)
    return catalog


def load_catalog(name: str | None = None, **properties: Any) -> Catalog:
    """Opens a catalog from PyIceberg's properties, such as `type`, `uri` and `warehouse`.

    PYICEBERG_CATALOG__<NAME>__<KEY> variables, and then .pyiceberg.yaml, supply those that are left out.
    """
    return _wrap(_native.catalog_load(name, catalog_properties(properties)))


def list_catalogs() -> list[str]:
    """The names that .pyiceberg.yaml and the PYICEBERG_CATALOG__ variables configure, sorted."""
    return list(_native.catalog_list_configured())


def connect(target: str | os.PathLike[str] | None = None, **properties: Any) -> Catalog:
    """Opens a catalog URI, a configured name, or a warehouse folder, whose catalog the first write makes.

    A path object is always a folder. With no target: the configured default catalog, else ./warehouse.
    """
    if isinstance(target, os.PathLike):
        return _wrap(_native.catalog_open_folder(os.fspath(target), catalog_properties(properties)))
    return _wrap(_native.catalog_connect(target, catalog_properties(properties)))
