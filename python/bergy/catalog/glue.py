"""The AWS Glue Data Catalog."""

from __future__ import annotations

from typing import Any

from bergy.catalog._catalog import Catalog, open_as
from bergy.typedef import EMPTY_DICT, Properties

__all__ = ["GlueCatalog"]


class GlueCatalog(Catalog):
    """`GlueCatalog("lake", warehouse="s3://bucket/lake")`, or with a dict."""

    def __init__(self, name: str, properties: Properties = EMPTY_DICT, **more_properties: Any) -> None:
        super().__init__(open_as("glue", name, properties, more_properties))
