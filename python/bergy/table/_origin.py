"""Where a table comes from: all that another process needs, beside its metadata, to open it again."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from bergy import _convert, _native

if TYPE_CHECKING:
    from bergy.catalog import Catalog


class Origin(NamedTuple):
    catalog: Catalog | None
    name: str  # with no catalog, the location
    storage_properties: dict[str, Any]  # of a table with no catalog

    def open_at(self, metadata: _native.Metadata) -> _native.Table:
        """A handle at that version, whatever has been committed since."""
        if self.catalog is None:
            return _native.table_open_at(self.name, _convert.properties(self.storage_properties), metadata)
        return _native.catalog_load_table_at(self.catalog._handle, self.name, metadata)
