"""Reading a table."""

from __future__ import annotations

import json
from collections.abc import Iterable
from datetime import date, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from bergy import _arrow, _convert, _native
from bergy.expressions import AlwaysTrue, BooleanExpression
from bergy.expressions._logic import as_expression
from bergy.schema import Schema
from bergy.table._plan import FileScanTask, Plan
from bergy.table._reports import ScanExplanation, ScanMetrics
from bergy.table.metadata import TableMetadata
from bergy.table.snapshots import Snapshot
from bergy.typedef import Properties

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

ALWAYS_TRUE = AlwaysTrue()

_SETTINGS = (
    "row_filter",
    "selected_fields",
    "case_sensitive",
    "snapshot_id",
    "options",
    "limit",
    "ref",
    "as_of",
)


def _epoch_ms(moment: date | str | int | None) -> int | None:
    if isinstance(moment, datetime):
        return _convert.epoch_microseconds(moment) // 1000
    return _native.time_parse(str(moment)) if isinstance(moment, (date, str)) else moment


class DataScan:
    """Rows of one snapshot. It is planned once, when first needed, and can be read many times.

    Make one with `Table.scan`. Methods that narrow it return a new scan of the same table version.
    """

    def __init__(
        self,
        table: _native.Table,
        table_metadata: TableMetadata,
        *,
        row_filter: str | BooleanExpression,
        selected_fields: Iterable[str],
        case_sensitive: bool,
        snapshot_id: int | None,
        options: Properties,
        limit: int | None,
        ref: str | None,
        as_of: date | str | int | None,
    ) -> None:
        self._table = table
        self.table_metadata = table_metadata
        self.row_filter = as_expression(row_filter)
        self.selected_fields = _convert.names(selected_fields)
        self.case_sensitive = case_sensitive
        self.snapshot_id = snapshot_id
        self.options = options
        self.limit = limit
        self.ref = ref
        self.as_of = as_of

    def _create(self, keep_statistics: bool) -> _native.Scan:
        if not self.selected_fields:
            raise ValueError('the scan selects no columns; name some, or "*"')
        return _native.scan_create(
            self._table,
            self.table_metadata._handle,
            self.row_filter._compile(),
            _native.texts(*self.selected_fields),
            self.case_sensitive,
            self.limit,
            self.snapshot_id,
            _epoch_ms(self.as_of),
            self.ref,
            keep_statistics,
        )

    @cached_property
    def _handle(self) -> _native.Scan:
        # Not made at once, since with_case_sensitive or use_ref may yet change what the names mean.
        return self._create(keep_statistics=False)

    def update(self, **overrides: Any) -> DataScan:
        """A scan that differs in some arguments of `Table.scan`."""
        settings = {name: getattr(self, name) for name in _SETTINGS}
        return DataScan(self._table, self.table_metadata, **(settings | overrides))

    def filter(self, expr: str | BooleanExpression) -> DataScan:
        """Keeps the rows that also pass `expr`."""
        return self.update(row_filter=self.row_filter & as_expression(expr))

    def select(self, *field_names: str) -> DataScan:
        """Keeps those of the selected columns that are named."""
        if "*" in self.selected_fields:
            return self.update(selected_fields=field_names)
        return self.update(selected_fields=[name for name in field_names if name in self.selected_fields])

    def with_case_sensitive(self, case_sensitive: bool = True) -> DataScan:
        return self.update(case_sensitive=case_sensitive)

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

    def projection(self) -> Schema:
        """The selected columns."""
        return Schema._parse(json.loads(_native.scan_schema_json(self._handle)))

    def plan_files(self) -> list[FileScanTask]:
        """The data files that may hold matching rows."""
        return Plan(self._handle, self.row_filter, lambda: self._create(keep_statistics=True)).tasks()

    def explain(self) -> ScanExplanation:
        """How many files planning kept, and what ruled out the others."""
        return ScanExplanation(**_native.scan_explain(self._handle))

    def metrics(self) -> ScanMetrics:
        """What the last read or count did."""
        return ScanMetrics(**_native.scan_metrics(self._handle))

    def count(self) -> int:
        """The number of rows that a read would give. Files whose rows all match are not opened."""
        return _native.scan_count(self._handle)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.scan_read(self._handle)

    def to_arrow_batch_reader(self) -> pa.RecordBatchReader:
        """Streams the rows, in bounded memory."""
        return _arrow.import_stream(self.__arrow_c_stream__())

    def to_arrow(self) -> pa.Table:
        return self.to_arrow_batch_reader().read_all()

    def to_pandas(self, **kwargs: Any) -> pd.DataFrame:
        """`kwargs` go to `pyarrow.Table.to_pandas`."""
        _arrow.require("pandas")
        return self.to_arrow().to_pandas(**kwargs)

    def __repr__(self) -> str:
        settings = ((name, getattr(self, name)) for name in _SETTINGS if name != "options")
        return f"DataScan({', '.join(f'{name}={value!r}' for name, value in settings if value is not None)})"
