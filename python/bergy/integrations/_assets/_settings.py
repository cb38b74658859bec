"""An asset's `iceberg/*` metadata, and what it makes of a write."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict

PREFIX = "iceberg/"
_NAMES = ("namespace", "table", "mode", "schema_mode", "join_cols", "table_properties", "snapshot_properties")
_KEYS = tuple(PREFIX + name for name in (*_NAMES, "partition_expr", "columns", "snapshot_id"))
Metadata: TypeAlias = Mapping[str, Any] | None
_Value = TypeVar("_Value", list[Any], dict[str, Any])


class UpsertConfig(BaseModel):  # type: ignore[misc, unused-ignore]
    """How the mode "upsert" matches rows. With no `join_cols`, by the table's identifier fields."""

    model_config = ConfigDict(extra="forbid")

    join_cols: list[str] | None = None
    when_matched_update_all: bool = True
    when_not_matched_insert_all: bool = True


class WriteSettings(NamedTuple):
    mode: str
    schema_mode: str | None
    upsert: UpsertConfig
    table_properties: dict[str, str]
    snapshot_properties: dict[str, str]


def check_keys(metadata: Metadata) -> None:
    """A misspelt key would leave a default in force, and the default mode overwrites."""
    for key in metadata or ():
        if key.startswith(PREFIX) and key not in _KEYS:
            raise ValueError(f"the metadata {key} is no setting; there are {', '.join(_KEYS)}")


def setting(metadata: Metadata, key: str, default: Any = None) -> Any:
    return (metadata or {}).get(PREFIX + key, default)


def json_setting(metadata: Metadata, key: str, kind: type[_Value]) -> _Value | None:
    """From JSON text, or from the value itself where the framework allows one."""
    given = value = setting(metadata, key)
    if isinstance(given, str):
        with suppress(json.JSONDecodeError):
            value = json.loads(given)
    if given is not None and not isinstance(value, kind):
        raise ValueError(
            f"{PREFIX}{key} must be a JSON {'array' if kind is list else 'object'}, not {given!r}"
        )
    return value  # type: ignore[no-any-return]


def choice_setting(metadata: Metadata, key: str, default: str | None, choices: tuple[str | None, ...]) -> Any:
    value = setting(metadata, key, default)
    if value not in choices:
        raise ValueError(f"{PREFIX}{key} must be one of {[name for name in choices if name]}, got {value!r}")
    return value


def snapshot_id_setting(metadata: Metadata) -> int | None:
    value = setting(metadata, "snapshot_id")
    try:
        return None if value is None else int(str(value))
    except ValueError:
        raise ValueError(f"{PREFIX}snapshot_id must be a whole number, not {value!r}") from None


def partition_columns(metadata: Metadata, dimensions: list[str | None]) -> list[str]:
    """The column of each dimension. That of a partition with just one has no name."""
    key = f"{PREFIX}partition_expr"
    value = setting(metadata, "partition_expr")
    if value is None:
        raise ValueError(f"a partitioned asset needs the metadata {key}, to tell which rows are whose")
    if isinstance(value, str) and value.lstrip().startswith(("{", '"')):
        with suppress(json.JSONDecodeError):
            value = json.loads(value)

    if dimensions == [None]:
        if not isinstance(value, str):
            raise ValueError(f"{key} must be one column, since the partitions have one dimension: {value!r}")
        return [value]
    if not isinstance(value, Mapping) or not all(name in value for name in dimensions):
        raise ValueError(f"{key} must be a JSON object with a column for each of {dimensions}: {value!r}")
    return [value[name] for name in dimensions]
