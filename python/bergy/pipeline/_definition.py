"""What a pipeline is declared with."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from bergy import _convert, _native
from bergy.expressions import BooleanExpression
from bergy.table._audit import CheckLike
from bergy.table._scan import ALWAYS_TRUE
from bergy.typedef import Identifier


def table_name(identifier: str | Identifier) -> str:
    """One spelling for each table."""
    if not isinstance(identifier, (str, tuple)):
        raise TypeError(
            f"a table is named by a string such as 'shop.orders'; got {type(identifier).__name__}"
        )
    return _convert.dotted(_native.names_split(_convert.dotted(identifier)))


@dataclass(frozen=True)
class Input:
    """Rows of a table, at the snapshot that is current when the run starts.

    `:name` in the filter stands for a parameter of the run. An incremental input gives what `Table.changes`
    does, since the pipeline's last successful run.
    """

    table: str
    row_filter: str | BooleanExpression = ALWAYS_TRUE
    selected_fields: Iterable[str] = ("*",)
    _: KW_ONLY
    incremental: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "table", table_name(self.table))
        object.__setattr__(self, "selected_fields", _convert.names(self.selected_fields))


class Output(NamedTuple):
    """The arguments of `Catalog.write`."""

    table: str
    mode: str
    where: str | BooleanExpression | None
    join_cols: tuple[str, ...]
    schema_mode: str | None
    partition_by: tuple[str, ...]
    sort_by: tuple[str, ...]
    table_properties: Mapping[str, Any]
    snapshot_properties: Mapping[str, Any]


class Step(NamedTuple):
    name: str
    function: Callable[..., Any]
    reads: Mapping[str, Input]
    output: Output | None
    checks: tuple[CheckLike, ...]
    requirements: tuple[str, ...] | None  # None for this process
    is_cached: bool
