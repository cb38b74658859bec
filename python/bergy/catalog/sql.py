"""The catalog in a SQL database, in the layout that PyIceberg and Java's JdbcCatalog share."""

from __future__ import annotations

from typing import Any

from bergy.catalog._catalog import Catalog, open_as
from bergy.exceptions import NoSuchPropertyException
from bergy.typedef import EMPTY_DICT, Identifier, Properties

__all__ = ["SqlCatalog"]


class SqlCatalog(Catalog):
    """`SqlCatalog("default", uri="sqlite:///catalog.db", warehouse="warehouse")`, or with a dict of them."""

    def __init__(self, name: str, properties: Properties = EMPTY_DICT, **more_properties: Any) -> None:
        if not {**properties, **more_properties}.get("uri"):
            raise NoSuchPropertyException(
                "a SQL catalog needs the property uri, such as sqlite:///catalog.db"
            )
        super().__init__(open_as("sql", name, properties, more_properties))

    def namespace_exists(
        self, namespace: str | Identifier = (), *, identifier: str | Identifier = ()
    ) -> bool:
        """PyIceberg names the argument `identifier` in this class."""
        return super().namespace_exists(namespace or identifier)
