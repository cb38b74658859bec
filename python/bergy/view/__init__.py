"""Views: named queries that a catalog keeps for engines to run."""

from __future__ import annotations

from uuid import UUID

from bergy import _html
from bergy.schema import Schema
from bergy.typedef import Identifier
from bergy.view.metadata import SQLViewRepresentation, ViewHistoryEntry, ViewMetadata, ViewVersion

__all__ = ["SQLViewRepresentation", "View", "ViewHistoryEntry", "ViewMetadata", "ViewVersion"]


class View:
    """A view as it was when it was loaded. Get one from a catalog."""

    def __init__(
        self, identifier: Identifier, metadata: ViewMetadata, metadata_location: str | None = None
    ) -> None:
        self._identifier = identifier
        self.metadata = metadata
        self.metadata_location = metadata_location

    def name(self) -> Identifier:
        return self._identifier

    def uuid(self) -> UUID:
        return UUID(self.metadata.view_uuid)

    def location(self) -> str:
        return self.metadata.location

    @property
    def properties(self) -> dict[str, str]:
        return self.metadata.properties

    @property
    def versions(self) -> list[ViewVersion]:
        return self.metadata.versions

    def _versions_by_id(self) -> dict[int, ViewVersion]:
        return {version.version_id: version for version in reversed(self.versions)}

    def version(self, version_id: int) -> ViewVersion | None:
        return self._versions_by_id().get(version_id)

    def current_version(self) -> ViewVersion:
        return self._versions_by_id()[self.metadata.current_version_id]

    def history(self) -> list[ViewHistoryEntry]:
        return self.metadata.version_log

    def schemas(self) -> dict[int, Schema]:
        return {schema.schema_id: schema for schema in self.metadata.schemas}

    def schema(self) -> Schema:
        return self.schemas()[self.current_version().schema_id]

    def _queries(self) -> list[SQLViewRepresentation]:
        return [item.root for item in self.current_version().representations]

    def sql_for(self, dialect: str) -> SQLViewRepresentation | None:
        """The current query in a dialect, whose case is ignored."""
        matches = [query for query in self._queries() if query.dialect.lower() == dialect.lower()]
        return matches[0] if matches else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and (self.name(), self.metadata) == (other.name(), other.metadata)

    def __hash__(self) -> int:
        return hash(self.name())

    def __repr__(self) -> str:
        return f"View({'.'.join(self.name())!r}, version_id={self.metadata.current_version_id})"

    def _repr_html_(self) -> str:
        queries = _html.facts((query.dialect, query.sql) for query in self._queries())
        return _html.titled(f"View {'.'.join(self.name())}", queries, self.schema()._repr_html_())
