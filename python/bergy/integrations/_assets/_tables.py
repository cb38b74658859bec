"""The options and methods that both handlers have."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from bergy import _arrow, _convert, _frames, _native
from bergy.catalog import Catalog, load_catalog
from bergy.exceptions import NoSuchTableError
from bergy.expressions import AlwaysTrue, BooleanExpression
from bergy.integrations._assets import _settings
from bergy.integrations._assets._partitions import Partition, Rows
from bergy.integrations._assets._settings import Metadata, UpsertConfig, WriteSettings
from bergy.integrations._assets._writing import Write, refuse_if_shared
from bergy.schema import Schema
from bergy.table import Table
from bergy.table._row_changes import write_options
from bergy.table.maintenance import MaintenanceReport
from bergy.table.refs import MAIN_BRANCH
from bergy.table.snapshots import Snapshot

_SPARK_FRAME = ("pyspark.sql", "DataFrame")


class Written(NamedTuple):
    metadata: dict[str, str | int | float]
    schema: Schema
    data_version: str | None  # None while the table has no snapshot


def _count_rows(table: Table, snapshot: Snapshot) -> int:
    """The summary's total takes no account of delete files."""
    summary = snapshot.summary
    if summary and summary.get("total-records") and summary.get("total-delete-files") == "0":
        return int(summary["total-records"] or 0)
    return table.scan(snapshot_id=snapshot.snapshot_id).count()


def _count_bytes(table: Table, snapshot: Snapshot) -> int:
    total = snapshot.summary.get("total-files-size") if snapshot.summary else None
    return int(total or table.scan(snapshot_id=snapshot.snapshot_id).explain().bytes_planned)


class AssetTables:
    """It holds nothing open, so it can go to other processes."""

    if TYPE_CHECKING:
        # Each framework has its own way to declare them.
        namespace: str
        catalog_name: str
        catalog_properties: dict[str, str] | None
        mode: Any
        schema_mode: Any
        upsert_config: UpsertConfig | None
        table_properties: dict[str, str] | None
        snapshot_properties: dict[str, str] | None
        handler_config: dict[str, Any] | None

    def _partition_of(self, partition: Any) -> Partition:
        """From the framework's own form."""
        raise NotImplementedError

    def catalog(self) -> Catalog:
        """Opens the catalog, as `load_catalog` does."""
        return load_catalog(self.catalog_name, **(self.catalog_properties or {}))

    def table_identifier(self, asset_name: str, asset_metadata: Metadata = None) -> tuple[str, ...]:
        _settings.check_keys(asset_metadata)
        namespace = _settings.setting(asset_metadata, "namespace", self.namespace)
        return (*_native.names_split(namespace), _settings.setting(asset_metadata, "table", asset_name))

    def load_table(self, asset_name: str, asset_metadata: Metadata = None) -> Table:
        """Raises NoSuchTableError before the asset's first write."""
        return self.catalog().load_table(self.table_identifier(asset_name, asset_metadata))

    def _rows_of(self, metadata: Metadata, partition: Any, schema: Schema) -> Rows:
        keys = self._partition_of(partition)
        return keys.on(_settings.partition_columns(metadata, [each.name for each in keys.dimensions]), schema)

    def partition_filter(self, asset_metadata: Metadata, partition: Any, schema: Schema) -> BooleanExpression:
        """The rows of the partition's keys, in a table that has `schema`."""
        if partition is None:
            raise ValueError("partition_filter needs a partition, and this run has no partition key")
        return self._rows_of(asset_metadata, partition, schema).filter()

    def resolved_snapshot_properties(self, asset_metadata: Metadata) -> dict[str, str]:
        """The handler's snapshot properties, with the asset's set over them."""
        own = _settings.json_setting(asset_metadata, "snapshot_properties", dict)
        return {**(self.snapshot_properties or {}), **(own or {})}

    def _config(self, key: str) -> Any:
        return (self.handler_config or {}).get(key)

    def _write_settings(self, metadata: Metadata) -> WriteSettings:
        mode = _settings.choice_setting(metadata, "mode", self.mode, ("overwrite", "append", "upsert"))
        schema_mode = _settings.choice_setting(
            metadata, "schema_mode", self.schema_mode, (None, "merge", "overwrite")
        )
        if (mode, schema_mode) == ("append", "overwrite"):
            raise ValueError("schema_mode 'overwrite' drops columns, so it needs mode 'overwrite'")

        upsert = UpsertConfig()
        if mode == "upsert":
            schema_mode = None
            upsert = UpsertConfig(**dict(self.upsert_config or {}))
            upsert.join_cols = _settings.json_setting(metadata, "join_cols", list) or upsert.join_cols
        elif _settings.setting(metadata, "join_cols") and not _settings.setting(metadata, "mode"):
            raise ValueError(f"{_settings.PREFIX}join_cols needs the mode 'upsert', but the mode is {mode!r}")
        own_properties = _settings.json_setting(metadata, "table_properties", dict)
        properties = {**(self.table_properties or {}), **(own_properties or {})}
        return WriteSettings(
            mode, schema_mode, upsert, properties, self.resolved_snapshot_properties(metadata)
        )

    def _write(self, asset_name: Any, metadata: Metadata, partition: Any, data: Any) -> Written:
        started = time.perf_counter()
        settings = self._write_settings(metadata)
        keys, columns = None, []
        # Only an overwrite cannot do without knowing the partition's rows.
        if partition is not None and (
            settings.mode == "overwrite" or _settings.setting(metadata, "partition_expr")
        ):
            keys = self._partition_of(partition)
            columns = _settings.partition_columns(metadata, [each.name for each in keys.dimensions])

        name = _convert.dotted(self.table_identifier(asset_name, metadata))
        write = Write(self.catalog(), name, settings, keys, columns)
        if _arrow.is_instance(data, *_SPARK_FRAME):
            from bergy.integrations._assets._spark import write_frame

            outcome = write_frame(write, self._config("spark_catalog") or self.catalog_name, data)
        else:
            outcome = write.run(data)
        seconds = time.perf_counter() - started

        table = write.catalog.load_table(name)
        snapshot = None if outcome.snapshot_id is None else table.snapshot_by_id(outcome.snapshot_id)
        snapshot = snapshot or table.current_snapshot()
        facts: dict[str, str | int | float] = {
            "table": name,
            "mode": settings.mode,
            "num_rows": _count_rows(table, snapshot) if snapshot else 0,
            "size_bytes": _count_bytes(table, snapshot) if snapshot else 0,
            "write_duration_s": round(seconds, 6),
            "metadata_location": table.metadata_location,
        }
        if snapshot:
            facts["snapshot_id"] = snapshot.snapshot_id
        if settings.mode == "upsert":
            facts |= {"rows_updated": outcome.rows_updated, "rows_inserted": outcome.rows_inserted}
        recorded = {_settings.PREFIX + key: value for key, value in facts.items()}
        return Written(recorded, table.schema(), str(snapshot.snapshot_id) if snapshot else None)

    def _duckdb_connection(self) -> Any:
        given = self._config("duckdb")
        if given is None:
            return _frames.shared_connection()
        if isinstance(given, (str, os.PathLike)):
            return _frames.shared_connection(given, lambda: _arrow.require("duckdb").connect(given))
        return given.shared_connection() if hasattr(given, "shared_connection") else given

    def _read(self, asset_name: Any, metadata: Metadata, partition: Any, annotation: Any) -> Any:
        identifier = self.table_identifier(asset_name, metadata)
        is_table = _frames.names(annotation, "bergy.table", "Table")
        is_spark = _frames.names(annotation, *_SPARK_FRAME)
        if not (is_table or is_spark or _frames.is_readable(annotation)):
            choices = ", ".join((*_frames.TYPE_NAMES, "bergy.table.Table", ".".join(_SPARK_FRAME)))
            raise TypeError(
                f"the input {identifier[-1]} has the type_hint {annotation!r}; "
                f"annotate it with one of {choices}"
            )

        try:
            table = self.catalog().load_table(identifier)
        except NoSuchTableError:
            # The first partition of an asset that reads its own earlier ones.
            if partition is None or self._partition_of(partition).keys or not _frames.is_frame(annotation):
                raise
            return _frames.read_as(annotation, _arrow.require("pyarrow").table({}), identifier[-1])
        if is_table:
            return table
        scan = table.scan(snapshot_id=_settings.snapshot_id_setting(metadata))
        if partition is not None:
            scan = scan.filter(self.partition_filter(metadata, partition, scan.projection()))
        if columns := _settings.json_setting(metadata, "columns", list):
            scan = scan.select(*columns)
        if is_spark:
            from bergy.integrations._assets._spark import read

            return read(
                self._config("spark_session"), self._config("spark_catalog") or self.catalog_name, table, scan
            )
        return _frames.read_as(annotation, scan, identifier[-1], self._duckdb_connection)

    def _maintain(
        self, asset_name: str, metadata: Metadata, run: Callable[[Table], MaintenanceReport], **counts: str
    ) -> dict[str, int]:
        """Gives the report's counts under other names. They are all 0 where there is no table."""
        try:
            table = self.load_table(asset_name, metadata)
        except NoSuchTableError:
            return dict.fromkeys(counts, 0)
        report = run(table)
        return {name: getattr(report, count) for name, count in counts.items()}

    def delete(
        self, asset_name: str, asset_metadata: Metadata = None, partition: Any = None
    ) -> dict[str, int]:
        """Deletes the rows of the partition, or all."""
        try:
            table = self.load_table(asset_name, asset_metadata)
        except NoSuchTableError:
            return {"rows_deleted": 0}
        where: BooleanExpression = AlwaysTrue()
        if partition is not None:
            rows = self._rows_of(asset_metadata, partition, table.schema())
            refuse_if_shared(table, rows)
            where = rows.filter()
        options = write_options(MAIN_BRANCH, self.resolved_snapshot_properties(asset_metadata), where=where)
        return {"rows_deleted": table._change(_native.transaction_delete, options)[3]}

    def expire_snapshots(
        self,
        asset_name: str,
        asset_metadata: Metadata = None,
        *,
        retention_hours: float | None = None,
        retain_last: int | None = None,
    ) -> dict[str, int]:
        """Removes old snapshots, and the files that only they reach. The defaults are `history.expire.*`."""

        def run(table: Table) -> MaintenanceReport:
            expiry = table.maintenance.expire_snapshots()
            if retention_hours is not None:
                expiry.older_than(timedelta(hours=retention_hours))
            if retain_last is not None:
                expiry.retain_last(retain_last or 1)  # the newest always stays
            return expiry.commit()

        return self._maintain(asset_name, asset_metadata, run, snapshots_expired="snapshots_removed")

    def optimize(
        self,
        asset_name: str,
        asset_metadata: Metadata = None,
        partition: Any = None,
        *,
        target_size: int | None = None,
        z_order_by: Iterable[str] | None = None,
    ) -> dict[str, int]:
        """Joins the small files of the partition, or of the table, and folds deletes in."""

        def run(table: Table) -> MaintenanceReport:
            return table.maintenance.rewrite_data_files(
                None
                if partition is None
                else self.partition_filter(asset_metadata, partition, table.schema()),
                "zorder" if z_order_by else "binpack",
                z_order_by,
                target_size,
                min_input_files=2,
                delete_file_threshold=1,
                snapshot_properties=self.resolved_snapshot_properties(asset_metadata),
            )

        counts = {"files_added": "data_files_added", "files_removed": "data_files_removed"}
        return self._maintain(asset_name, asset_metadata, run, **counts)

    def vacuum(
        self,
        asset_name: str,
        asset_metadata: Metadata = None,
        *,
        retention_hours: float | None = None,
        enforce_retention_duration: bool = True,
    ) -> dict[str, int]:
        """Deletes old files that no snapshot reaches, by default after 3 days.

        A retention under a day, which could take a running write's files, is refused unless not enforced.
        """

        def run(table: Table) -> MaintenanceReport:
            age = None if retention_hours is None else timedelta(hours=retention_hours)
            return table.maintenance.remove_orphan_files(age, force=not enforce_retention_duration)

        return self._maintain(asset_name, asset_metadata, run, files_deleted="other_files_removed")
