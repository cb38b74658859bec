"""A scan as a query engine sees it: each query asks for some of its columns and rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from bergy import _arrow, _native
from bergy._pushdown import Column, Path, UntranslatableError, columns_of
from bergy.expressions import BooleanExpression
from bergy.types import ListType, MapType

if TYPE_CHECKING:
    import pyarrow as pa

    from bergy.table._scan import BaseScan

# Files times columns. A plan that keeps more statistics than this costs more than it saves later queries.
_MOST_KEPT_STATISTICS = 1_000_000


class Source:
    def __init__(self, scan: BaseScan, *, shares_plan: bool = True) -> None:
        self.scan = scan
        self._shares_plan = shares_plan
        self._fields = scan.projection().fields
        self.names = [field.name for field in self._fields]
        self.columns = {column.path: column for column in columns_of(self._fields)}
        self._is_whole = "*" in scan.selected_fields
        self._selects_whole_columns = all(name in ("*", *self.names) for name in scan.selected_fields)

    @cached_property
    def _ambiguous_names(self) -> set[str]:
        """Scans name a field by dots, so they cannot tell a column `a.b` from the field b of a struct a."""
        everything = self.scan if self._is_whole else self.scan.update(selected_fields="*")
        columns = list(columns_of(everything.projection().fields))
        names = Counter(column.name for column in columns)
        inside = tuple(
            f"{column.name}." for column in columns if isinstance(column.kind, (ListType, MapType))
        )
        return {name for name, count in names.items() if count > 1 or name.startswith(inside)}

    @property
    def takes_filters(self) -> bool:
        """Whether a filter on any column can join the scan's own, which comes before its limit."""
        return self.scan.limit is None and not self._ambiguous_names

    def arrow_schema(self) -> pa.Schema:
        return _arrow.import_schema(_native.scan_arrow_schema(self.scan._handle))

    def column(self, path: Path) -> Column:
        if path not in self.columns:
            raise UntranslatableError
        return self.columns[path]

    def _shared_plan(self) -> _native.Scan | None:
        file_count = self.scan._file_count() if self._shares_plan else None
        if file_count is None or file_count * len(self.columns) > _MOST_KEPT_STATISTICS:
            return None
        return self.scan._handle_with_statistics

    def read(self, names: Sequence[str], row_filter: BooleanExpression, limit: int | None = None) -> object:
        """A stream capsule with at least the columns named; where it can, just those, in that order."""
        is_narrowed = self._selects_whole_columns and bool(names) and "*" not in names
        is_narrowed = is_narrowed and not any("." in name and name in self._ambiguous_names for name in names)
        limits = [given for given in (self.scan.limit, limit) if given is not None]
        narrowed = self.scan.update(
            row_filter=self.scan.row_filter & row_filter,
            selected_fields=names if is_narrowed else self.scan.selected_fields,
            limit=min(limits, default=None),
        )
        handle = narrowed._create(keep_column_order=is_narrowed, planned_from=self._shared_plan())
        self.scan._last_query = handle
        return _native.scan_read(handle)
