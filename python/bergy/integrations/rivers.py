"""rivers assets as Iceberg tables."""

# Annotations are evaluated, since rivers finds an action's config class in them.

import itertools
from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal, TypeVar

import rivers
from pydantic import BaseModel, ConfigDict

from bergy.integrations._assets import AssetTables, Dimension, Partition, TimeGrid, UpsertConfig

__all__ = [
    "ExpireSnapshotsConfig",
    "IcebergAsset",
    "IcebergIOHandler",
    "OptimizeConfig",
    "UpsertConfig",
    "VacuumConfig",
]

_Method = TypeVar("_Method")


def _grid_of(definition: Any) -> TimeGrid | None:
    if not isinstance(definition, rivers.PartitionsDefinition.TimeWindow):
        return None

    def window_of(key: str) -> tuple[datetime, datetime]:
        start, end = rivers.PartitionContext([rivers.PartitionKey.single(key)], definition).time_window()
        return start, end

    return TimeGrid(
        window_of, definition.fmt, lambda: [key.key[0] for key in definition.get_partition_keys()]
    )


def _combinations(key: Any, dimensions: list[Dimension]) -> list[tuple[str, ...]]:
    """One of rivers' keys may stand for many."""
    if isinstance(key, rivers.PartitionKey.Set):
        return [values for member in key.keys for values in _combinations(member, dimensions)]
    if isinstance(key, rivers.PartitionKey.Single):
        return [(value,) for value in key.key]
    return list(itertools.product(*(key.keys[dimension.name] for dimension in dimensions)))


class IcebergIOHandler(AssetTables, rivers.BaseIOHandler):  # type: ignore[misc]
    """Keeps each asset in the table `{namespace}.{asset}`. Its `iceberg/*` metadata overrides these."""

    namespace: str
    catalog_name: str = "default"
    catalog_properties: dict[str, str] | None = None
    mode: Literal["overwrite", "append", "upsert"] = "overwrite"
    schema_mode: Literal["merge", "overwrite"] | None = None
    upsert_config: UpsertConfig | None = None
    table_properties: dict[str, str] | None = None
    snapshot_properties: dict[str, str] | None = None
    handler_config: dict[str, Any] | None = None

    def _partition_of(self, partition: Any) -> Partition:
        definition = partition.definition
        is_multi = isinstance(definition, rivers.PartitionsDefinition.Multi)
        named: list[Any] = sorted(dict(definition.dimensions).items()) if is_multi else [(None, definition)]
        dimensions = [Dimension(name, _grid_of(each)) for name, each in named]
        return Partition(
            dimensions, [values for key in partition.keys for values in _combinations(key, dimensions)]
        )

    def handle_output(self, context: rivers.OutputContext, obj: Any) -> None:
        written = self._write(context.asset_name, context.asset_metadata, context.partition, obj)
        schema = rivers.MetadataValue.schema(written.schema.as_arrow())
        context.add_output_metadata({**written.metadata, "rivers/schema": schema})
        if written.data_version is not None:
            context.register_data_version(written.data_version)

    def load_input(self, context: rivers.InputContext) -> Any:
        return self._read(context.asset_name, context.asset_metadata, context.partition, context.type_hint)


class _ActionConfig(BaseModel):  # type: ignore[misc, unused-ignore]
    model_config = ConfigDict(extra="forbid")


class ExpireSnapshotsConfig(_ActionConfig):
    """The arguments of `IcebergIOHandler.expire_snapshots`."""

    retention_hours: float | None = None
    retain_last: int | None = None


class OptimizeConfig(_ActionConfig):
    """The arguments of `IcebergIOHandler.optimize`."""

    target_size: int | None = None
    z_order_by: list[str] | None = None


class VacuumConfig(_ActionConfig):
    """The arguments of `IcebergIOHandler.vacuum`."""

    retention_hours: float | None = None
    enforce_retention_duration: bool = True


def _handler_of(context: rivers.ActionContext) -> IcebergIOHandler:
    handler = context.io_handler
    if not isinstance(handler, IcebergIOHandler):
        raise TypeError(
            f"the actions of {context.asset_name} need an IcebergIOHandler, not {type(handler).__name__}"
        )
    return handler


def _exclusive_action(**options: Any) -> Callable[[_Method], _Method]:
    decorator: Callable[[_Method], _Method] = rivers.action(
        concurrency=rivers.ActionConcurrency.Exclusive, **options
    )
    return decorator


def _upkeep(description: str, partitioning: rivers.ActionPartitioning) -> Callable[[_Method], _Method]:
    return _exclusive_action(
        outcome=rivers.Outcome.Unchanged, partitioning=partitioning, description=description
    )


def _options_for_whole_table(context: rivers.ActionContext) -> dict[str, Any]:
    if context.partition is not None:
        raise ValueError(f"{context.action} is table-wide, so it takes no partition key")
    return dict(context.config or {})


class IcebergAsset(rivers.Asset):  # type: ignore[misc]
    """An asset with maintenance actions. A subclass defines `materialize`, and may replace any action."""

    kinds = "iceberg"

    @_exclusive_action(
        outcome=rivers.Outcome.Unmaterialize,
        ordering=rivers.ActionOrdering.DownstreamFirst,
        partitioning=rivers.ActionPartitioning.Optional,
        description="Delete the partition's rows, or all",
    )
    @classmethod
    def delete(cls, ctx: rivers.ActionContext) -> None:
        _handler_of(ctx).delete(ctx.asset_name, ctx.asset_metadata, ctx.partition)

    @_upkeep("Remove old snapshots and their files", rivers.ActionPartitioning.Keyless)
    @classmethod
    def expire_snapshots(cls, ctx: rivers.ActionContext[ExpireSnapshotsConfig]) -> rivers.ActionResult:
        options = _options_for_whole_table(ctx)
        return rivers.ActionResult.unchanged(
            _handler_of(ctx).expire_snapshots(ctx.asset_name, ctx.asset_metadata, **options)
        )

    @_upkeep("Join small files", rivers.ActionPartitioning.Optional)
    @classmethod
    def optimize(cls, ctx: rivers.ActionContext[OptimizeConfig]) -> rivers.ActionResult:
        options = dict(ctx.config or {})
        return rivers.ActionResult.unchanged(
            _handler_of(ctx).optimize(ctx.asset_name, ctx.asset_metadata, ctx.partition, **options)
        )

    @_upkeep("Delete files that no snapshot reaches", rivers.ActionPartitioning.Keyless)
    @classmethod
    def vacuum(cls, ctx: rivers.ActionContext[VacuumConfig]) -> rivers.ActionResult:
        options = _options_for_whole_table(ctx)
        return rivers.ActionResult.unchanged(
            _handler_of(ctx).vacuum(ctx.asset_name, ctx.asset_metadata, **options)
        )
