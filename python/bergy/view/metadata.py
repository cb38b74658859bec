"""The metadata of views, as the view specification has it."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from typing import Any

from bergy._model import Document, Model
from bergy.schema import Schema
from bergy.typedef import EMPTY_DICT

__all__ = ["SQLViewRepresentation", "ViewHistoryEntry", "ViewMetadata", "ViewRepresentation", "ViewVersion"]


class SQLViewRepresentation(Document):
    """A view's query in one dialect, such as "spark" or "trino"."""

    _fields = ("type", "sql", "dialect")

    def __init__(self, *, type: str = "sql", sql: str, dialect: str) -> None:
        if type != "sql":
            raise ValueError(f"the type of a SQL representation is 'sql', not {type!r}")
        self.type = type
        self.sql = sql
        self.dialect = dialect


class ViewRepresentation(Model):
    """Holds one as `root`."""

    _fields = ("root",)

    def __init__(self, root: ViewRepresentation | SQLViewRepresentation | dict[str, Any]) -> None:
        self.root: SQLViewRepresentation = SQLViewRepresentation.model_validate(getattr(root, "root", root))

    def model_dump(self) -> Any:
        return self.root.model_dump()


class ViewVersion(Document):
    """A catalog gives a new view's version its own ids and time."""

    _fields = (
        "version_id",
        "schema_id",
        "timestamp_ms",
        "summary",
        "representations",
        "default_catalog",
        "default_namespace",
    )

    def __init__(
        self,
        *,
        version_id: int = 1,
        schema_id: int = 0,
        timestamp_ms: int | None = None,
        summary: Mapping[str, str] | None = EMPTY_DICT,
        representations: Iterable[ViewRepresentation | SQLViewRepresentation | dict[str, Any]],
        default_catalog: str | None = None,
        default_namespace: Iterable[str],
    ) -> None:
        if isinstance(default_namespace, str):
            raise ValueError(f"default_namespace is a list of levels, such as [{default_namespace!r}]")
        self.version_id = version_id
        self.schema_id = schema_id
        self.timestamp_ms = time.time_ns() // 1_000_000 if timestamp_ms is None else timestamp_ms
        self.summary = dict(summary or {})
        self.representations = [ViewRepresentation(item) for item in representations]
        self.default_catalog = default_catalog
        self.default_namespace = tuple(default_namespace)

    @classmethod
    def _parse(cls, document: dict[str, Any]) -> ViewVersion:
        """Representations that are not SQL are for other engines."""
        known = [
            item | {"type": "sql"} for item in document["representations"] if item["type"].lower() == "sql"
        ]
        return cls(**cls._arguments(document | {"representations": known}))


class ViewHistoryEntry(Document):
    """A moment at which a version became the current one."""

    _fields = ("timestamp_ms", "version_id")

    def __init__(self, *, timestamp_ms: int, version_id: int) -> None:
        self.timestamp_ms = timestamp_ms
        self.version_id = version_id


class ViewMetadata(Document):
    _fields = (
        "view_uuid",
        "format_version",
        "location",
        "schemas",
        "current_version_id",
        "versions",
        "version_log",
        "properties",
    )

    def __init__(
        self,
        *,
        view_uuid: str,
        format_version: int,
        location: str,
        schemas: Iterable[Any],
        current_version_id: int,
        versions: Iterable[Any],
        version_log: Iterable[Any],
        properties: Mapping[str, str] | None = EMPTY_DICT,
    ) -> None:
        self.view_uuid = view_uuid
        self.format_version = format_version
        self.location = location
        self.schemas = [Schema.model_validate(schema) for schema in schemas]
        self.current_version_id = current_version_id
        self.versions = [ViewVersion.model_validate(version) for version in versions]
        self.version_log = [ViewHistoryEntry.model_validate(entry) for entry in version_log]
        self.properties = dict(properties or {})
