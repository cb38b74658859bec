"""Reading a table: one snapshot of it, or what a range of snapshots did."""

from __future__ import annotations

import importlib
import json
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

from bergy import _arrow, _convert, _native
from bergy.expressions import AlwaysTrue, BooleanExpression
from bergy.expressions._logic import as_expression
from bergy.schema import Schema
from bergy.table._dictionaries import with_dictionaries
from bergy.table._origin import Origin
from bergy.table._plan import FileScanTask, Plan
from bergy.table._reports import ScanExplanation, ScanMetrics
from bergy.table.metadata import TableMetadata
from bergy.table.snapshots import Snapshot
from bergy.typedef import Properties

if TYPE_CHECKING:
    import duckdb
    import pandas as pd
    import polars as pl
    import pyarrow as pa
    import ray.data

ALWAYS_TRUE = AlwaysTrue()

# bergy_scan_kind
_ROWS, _APPENDS, _CHANGES = range(3)

_ScanT = TypeVar("_ScanT", bound="BaseScan")


class _Snapshots(NamedTuple):
    """The options of the C library that say what a scan covers."""

    kind: int
    snapshot_id: int | None
    as_of_ms: int | None = None
    ref: str | None = None
    from_snapshot_id: int | None = None
    is_from_inclusive: bool = False


class BaseScan:
    """What all scans share. Methods that narrow one return a new scan of the same table version."""

    _SETTINGS: ClassVar[tuple[str, ...]] = (
        "row_filter",
        "selected_fields",
        "case_sensitive",
        "options",
        "limit",
    )

    row_filter: BooleanExpression
    selected_fields: tuple[str, ...]
    case_sensitive: bool
    options: Properties
    limit: int | None
    _last_query: _native.Scan | None = None  # if the last read was an engine's

    def __init__(self, table: _native.Table, table_metadata: TableMetadata, **settings: Any) -> None:
        self._table = table
        self.table_metadata = table_metadata
        self._apply(settings)

    def _apply(self, settings: dict[str, Any]) -> None:
        for name, value in settings.items():
            if name not in self._SETTINGS:
                raise TypeError(f"{type(self).__name__} has no setting {name!r}")
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        """A changed setting drops the plans that were made with the old one."""
        if name == "row_filter":
            value = as_expression(value)
        elif name == "selected_fields":
            value = _convert.names(value)
        if name in self._SETTINGS:
            vars(self).pop("_handle", None)
            vars(self).pop("_handle_with_statistics", None)
        super().__setattr__(name, value)

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._SETTINGS}

    @classmethod
    def _restore(cls, origin: Origin, metadata: TableMetadata, settings: dict[str, Any]) -> BaseScan:
        return cls(origin.open_at(metadata._handle), TableMetadata(metadata._handle, origin), **settings)

    def __reduce__(self) -> tuple[Any, ...]:
        """The copy reads the same version of the table, and plans for itself."""
        if self.table_metadata._origin is None:
            raise TypeError("a scan of staged rows cannot be pickled; publish them first")
        return self._restore, (self.table_metadata._origin, self.table_metadata, self._settings())

    def _snapshots(self) -> _Snapshots:
        raise NotImplementedError

    def _file_count(self) -> int | None:
        """The most data files that a plan can have, where the metadata tells."""
        return None

    def _create(
        self,
        keep_statistics: bool = False,
        keep_column_order: bool = False,
        planned_from: _native.Scan | None = None,
    ) -> _native.Scan:
        if not self.selected_fields:
            raise ValueError('the scan selects no columns; name some, or "*"')
        return _native.scan_create(
            self._table,
            self.table_metadata._handle,
            self.row_filter._compile(),
            _native.texts(*self.selected_fields),
            self.case_sensitive,
            self.limit,
            keep_statistics,
            self._snapshots(),
            keep_column_order,
            planned_from,
        )

    @cached_property
    def _handle(self) -> _native.Scan:
        # Not made at once, since with_case_sensitive or use_ref may yet change what the names mean.
        return self._create()

    @cached_property
    def _handle_with_statistics(self) -> _native.Scan:
        return self._create(keep_statistics=True)

    def update(self: _ScanT, **overrides: Any) -> _ScanT:
        """A scan that differs in some settings."""
        return type(self)(self._table, self.table_metadata, **self._settings() | overrides)

    def filter(self: _ScanT, expr: str | BooleanExpression) -> _ScanT:
        """Keeps the rows that also pass `expr`."""
        return self.update(row_filter=self.row_filter & as_expression(expr))

    def select(self: _ScanT, *field_names: str) -> _ScanT:
        """Keeps those of the selected columns that are named."""
        if "*" in self.selected_fields:
            return self.update(selected_fields=field_names)
        return self.update(selected_fields=[name for name in field_names if name in self.selected_fields])

    def with_case_sensitive(self: _ScanT, case_sensitive: bool = True) -> _ScanT:
        return self.update(case_sensitive=case_sensitive)

    def projection(self) -> Schema:
        """The selected columns."""
        return Schema._parse(json.loads(_native.scan_schema_json(self._handle)))

    def metrics(self) -> ScanMetrics:
        """What the last read or count did, one by DuckDB too."""
        return ScanMetrics(**_native.scan_metrics(self._last_query or self._handle))

    def count(self) -> int:
        """The number of rows that a read would give. No file is opened where metadata decides."""
        self._last_query = None
        return _native.scan_count(self._handle)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        self._last_query = None
        return _native.scan_read(self._handle)

    def to_arrow_batch_reader(self, dictionary_columns: tuple[str, ...] = ()) -> pa.RecordBatchReader:
        """Streams the rows, in bounded memory.

        The string and binary columns among `dictionary_columns` come as Arrow dictionaries.
        """
        reader = _arrow.import_stream(self.__arrow_c_stream__())
        return with_dictionaries(reader, _convert.names(dictionary_columns)) if dictionary_columns else reader

    def to_arrow(self, dictionary_columns: tuple[str, ...] = ()) -> pa.Table:
        return self.to_arrow_batch_reader(dictionary_columns).read_all()

    def to_pandas(self, **kwargs: Any) -> pd.DataFrame:
        """`kwargs` go to `pyarrow.Table.to_pandas`."""
        _arrow.require("pandas")
        return self.to_arrow().to_pandas(**kwargs)

    def to_duckdb(
        self, table_name: str, connection: duckdb.DuckDBPyConnection | None = None
    ) -> duckdb.DuckDBPyConnection:
        """Makes the scan a view on the connection, or on a new one, and returns that.

        Nothing is read until a query runs, and then only the columns and files that it needs.
        """
        from bergy._duckdb import register

        return register(self, table_name, connection)

    def to_polars(self) -> pl.DataFrame:
        """Reads the rows. For a LazyFrame, see `Table.to_polars`."""
        from bergy._polars import to_frame

        _arrow.require("polars")
        return to_frame(self.to_arrow())

    def _to_lazy_frame(self) -> pl.LazyFrame:
        from bergy._polars import lazy_frame

        return lazy_frame(self)

    def __repr__(self) -> str:
        settings = ((name, getattr(self, name)) for name in self._SETTINGS if name != "options")
        shown = ", ".join(f"{name}={value!r}" for name, value in settings if value is not None)
        return f"{type(self).__name__}({shown})"


class _PlannedScan(BaseScan):
    """It is planned once, when first needed, and can be read many times."""

    def plan_files(self) -> list[FileScanTask]:
        """The data files that may hold matching rows."""
        return Plan(self._handle, self.row_filter, lambda: self._handle_with_statistics).tasks()

    def to_ray(self, **kwargs: Any) -> ray.data.Dataset:
        """A lazy Ray dataset, whose workers read the planned files."""
        return importlib.import_module("bergy.integrations.ray").read_scan(self, **kwargs)

    def explain(self) -> ScanExplanation:
        """How many files planning kept, and what ruled out the others."""
        return ScanExplanation(**_native.scan_explain(self._handle))


class DataScan(_PlannedScan):
    """Rows of one snapshot. Make one with `Table.scan`."""

    _SETTINGS = (*BaseScan._SETTINGS, "snapshot_id", "ref", "as_of")

    snapshot_id: int | None
    ref: str | None
    as_of: date | str | int | None

    def _snapshots(self) -> _Snapshots:
        as_of_ms = None if self.as_of is None else _convert.epoch_ms(self.as_of)
        return _Snapshots(_ROWS, self.snapshot_id, as_of_ms, self.ref)

    def _file_count(self) -> int | None:
        snapshot = self.snapshot()
        total = snapshot.summary["total-data-files"] if snapshot and snapshot.summary else None
        return int(total) if total and total.isdecimal() else None

    def use_ref(self, name: str) -> DataScan:
        """Reads a branch or a tag."""
        if (self.snapshot_id, self.ref, self.as_of) != (None, None, None):
            raise ValueError(f"Cannot override ref with {name}: the scan already names its snapshot")
        if name not in self.table_metadata.refs:
            raise ValueError(f"Cannot scan unknown ref={name}")
        return self.update(ref=name)

    def snapshot(self) -> Snapshot | None:
        """None for a table that has no snapshot yet."""
        snapshot_id = _native.scan_snapshot_id(self._handle)
        return None if snapshot_id is None else self.table_metadata.snapshot_by_id(snapshot_id)


class IncrementalAppendScan(_PlannedScan):
    """Rows that the appends in a range of snapshots added. Make one with `Table.incremental_append_scan`."""

    _SETTINGS = (*BaseScan._SETTINGS, "from_snapshot_id", "from_snapshot_inclusive", "to_snapshot_id")

    from_snapshot_id: int | None
    from_snapshot_inclusive: bool
    to_snapshot_id: int | None

    def _snapshots(self) -> _Snapshots:
        return _Snapshots(
            _APPENDS,
            self.to_snapshot_id,
            from_snapshot_id=self.from_snapshot_id,
            is_from_inclusive=self.from_snapshot_inclusive,
        )

    def from_snapshot_id_exclusive(self, from_snapshot_id: int) -> IncrementalAppendScan:
        return self.update(from_snapshot_id=from_snapshot_id, from_snapshot_inclusive=False)

    def from_snapshot_id_inclusive(self, from_snapshot_id: int) -> IncrementalAppendScan:
        return self.update(from_snapshot_id=from_snapshot_id, from_snapshot_inclusive=True)

    def to_snapshot_id_inclusive(self, to_snapshot_id: int) -> IncrementalAppendScan:
        return self.update(to_snapshot_id=to_snapshot_id)


class ChangesScan(BaseScan):
    """Rows that a range of snapshots inserted and deleted. Make one with `Table.changes`."""

    _SETTINGS = (*BaseScan._SETTINGS, "from_snapshot_id", "to_snapshot_id", "ref")

    from_snapshot_id: int | None
    to_snapshot_id: int | None
    ref: str | None

    def _snapshots(self) -> _Snapshots:
        return _Snapshots(_CHANGES, self.to_snapshot_id, ref=self.ref, from_snapshot_id=self.from_snapshot_id)
