"""Dagster assets as Iceberg tables."""

# Annotations are evaluated, since Dagster makes the config schema from them.

from datetime import datetime
from functools import partial
from typing import Any, Literal

import dagster

from bergy.integrations._assets import AssetTables, Dimension, Metadata, Partition, TimeGrid, UpsertConfig
from bergy.integrations._assets._settings import PREFIX, setting
from bergy.schema import Schema

__all__ = ["IcebergIOManager", "UpsertConfig"]

# An input that has metadata of its own still reads the same table.
_PLACE_KEYS = tuple(PREFIX + key for key in ("namespace", "table", "partition_expr"))


def _grid_of(definition: dagster.PartitionsDefinition) -> TimeGrid | None:
    if not isinstance(definition, dagster.TimeWindowPartitionsDefinition):
        return None

    def window_of(key: str) -> tuple[datetime, datetime]:
        window = definition.time_window_for_partition_key(key)
        return window.start, window.end

    return TimeGrid(window_of, definition.fmt, definition.get_partition_keys)


def _own_keys(metadata: Metadata) -> dict[str, Any]:
    found = {key: value for key, value in (metadata or {}).items() if key.startswith(PREFIX)}
    return {
        key: value.value if isinstance(value, dagster.MetadataValue) else value
        for key, value in found.items()
    }


def _described(schema: Schema) -> dagster.MetadataValue:
    columns = [
        dagster.TableColumn(
            field.name,
            str(field.field_type),
            field.doc,
            dagster.TableColumnConstraints(nullable=not field.required),
        )
        for field in schema.fields
    ]
    return dagster.MetadataValue.table_schema(dagster.TableSchema(columns))


def _asset_of(context: dagster.InputContext | dagster.OutputContext, metadata: Metadata) -> Any:
    if context.has_asset_key:
        return context.asset_key
    if setting(metadata, "table") is None:
        raise ValueError(f"the output of an op needs the metadata {PREFIX}table, to name its table")
    return setting(metadata, "table")


class IcebergIOManager(AssetTables, dagster.ConfigurableIOManager):  # type: ignore[misc]
    """Keeps each asset in the table `{namespace}.{asset}`. Its `iceberg/*` metadata overrides these.

    The methods for maintenance take an asset's name or key. As a partition they take the context of a step,
    an input or an output, or a pair of a partitions definition and keys.
    """

    namespace: str
    catalog_name: str = "default"
    catalog_properties: dict[str, str] | None = None
    mode: Literal["overwrite", "append", "upsert"] = "overwrite"
    schema_mode: str | None = None
    table_properties: dict[str, str] | None = None
    snapshot_properties: dict[str, str] | None = None
    # Objects, which Dagster passes on as they are.
    upsert_config: dagster.ResourceDependency[UpsertConfig | None] = None
    handler_config: dagster.ResourceDependency[dict[str, Any] | None] = None

    def __init__(self, **options: Any) -> None:
        """Dagster would pass over a misspelt option, and the default mode overwrites."""
        if unknown := options.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no option {min(unknown)}")
        super().__init__(**options)

    def __reduce__(self) -> tuple[Any, ...]:
        """What Dagster derives from the options cannot be pickled."""
        return partial(type(self), **{name: getattr(self, name) for name in self.model_fields_set}), ()

    def table_identifier(
        self, asset_name: str | dagster.AssetKey, asset_metadata: Metadata = None
    ) -> tuple[str, ...]:
        """A key's prefix nests in the manager's namespace, so that no two assets share a table."""
        *prefix, name = asset_name.path if isinstance(asset_name, dagster.AssetKey) else [asset_name]
        *namespace, table = super().table_identifier(name, asset_metadata)
        is_placed = setting(asset_metadata, "namespace") or setting(asset_metadata, "table")
        return (*namespace, *([] if is_placed else prefix), table)

    def _partition_of(self, partition: Any) -> Partition:
        if isinstance(partition, tuple):
            definition, keys = partition
        elif isinstance(partition, (dagster.InputContext, dagster.OutputContext)):
            definition, keys = partition.asset_partitions_def, partition.asset_partition_keys
        else:
            definition, keys = partition.assets_def.partitions_def, partition.partition_keys
        keys = [keys] if isinstance(keys, str) else keys

        if not isinstance(definition, dagster.MultiPartitionsDefinition):
            return Partition([Dimension(None, _grid_of(definition))], [(key,) for key in keys])
        parts = definition.partitions_defs
        values = (definition.get_partition_key_from_str(key).keys_by_dimension for key in keys)
        return Partition(
            [Dimension(part.name, _grid_of(part.partitions_def)) for part in parts],
            [tuple(value[part.name] for part in parts) for value in values],
        )

    def _check_output(self, context: dagster.OutputContext, metadata: Metadata) -> None:
        """Each of these would replace rows that are to stay."""
        if context.mapping_key is not None:
            raise ValueError("the values of a dynamic output would share one table; collect them first")
        if late := _own_keys(context.output_metadata):
            raise ValueError(f"a setting such as {min(late)} belongs in the metadata of the definition")
        is_keyless = setting(metadata, "partition_expr") is not None and not context.has_asset_partitions
        if is_keyless and setting(metadata, "mode", self.mode) == "overwrite":
            raise ValueError(
                f"an output with {PREFIX}partition_expr needs an asset's partition key, or else it would "
                "overwrite every partition"
            )

    def handle_output(self, context: dagster.OutputContext, obj: Any) -> None:
        metadata = _own_keys(context.definition_metadata)
        self._check_output(context, metadata)
        partition = context if context.has_asset_partitions else None
        written = self._write(_asset_of(context, metadata), metadata, partition, obj)
        context.add_output_metadata({**written.metadata, "dagster/column_schema": _described(written.schema)})

        # Dagster has no public way for an IO manager to give a data version. One that the asset gave stays.
        step = getattr(context, "_step_context", None)
        if (
            step
            and written.data_version
            and context.has_asset_key
            and not step.has_data_version(context.asset_key)
        ):
            step.set_data_version(context.asset_key, dagster.DataVersion(written.data_version))

    def load_input(self, context: dagster.InputContext) -> Any:
        upstream = context.upstream_output
        metadata = _own_keys(upstream.definition_metadata if upstream else None)
        if own := _own_keys(context.definition_metadata):
            metadata = {key: value for key, value in metadata.items() if key in _PLACE_KEYS} | own
        partition = context if context.has_asset_partitions else None
        return self._read(_asset_of(context, metadata), metadata, partition, context.dagster_type.typing_type)
