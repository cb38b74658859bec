"""The catalog in a SQL database, in the layout that PyIceberg and Java's JdbcCatalog share."""

from __future__ import annotations

from typing import Any

from bergy.catalog._catalog import Catalog, open_as
from bergy.exceptions import NoSuchPropertyException
from bergy.typedef import EMPTY_DICT, Properties

__all__ = ["SqlCatalog"]


class SqlCatalog(Catalog):
    """`SqlCatalog("default", uri="sqlite:///catalog.db", warehouse="warehouse")`, or with a dict of them."""

    def __init__(self, name: str, properties: Properties = EMPTY_DICT, **more_properties: Any) -> None:
        if not {**properties, **more_properties}.get("uri"):
            raise NoSuchPropertyException(
                "a SQL catalog needs the property uri, such as sqlite:///catalog.db"
            )
        super().__init__(open_as("sql", name, properties, more_properties))
