"""A table's metadata, as Arrow tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bergy import _arrow, _native
from bergy.expressions import BooleanExpression
from bergy.expressions._logic import as_expression
from bergy.table._scan import ALWAYS_TRUE

if TYPE_CHECKING:
    import pyarrow as pa

    from bergy.table import Table

__all__ = ["InspectTable"]

# PyIceberg gives these as dictionaries.
_DICTIONARY_COLUMNS = ("type", "file_format")


class InspectTable:
    """Get it as `Table.inspect`. A `snapshot_id` of None is the current snapshot."""

    def __init__(self, tbl: Table) -> None:
        self.tbl = tbl

    def _read(
        self,
        kind: str,
        snapshot_id: int | None = None,
        row_filter: _native.Filter | None = None,
        case_sensitive: bool = True,
    ) -> pa.Table:
        stream = _native.table_inspect(self.tbl._handle, kind, snapshot_id, row_filter, case_sensitive)
        rows = _arrow.import_stream(stream).read_all()
        for index, field in enumerate(rows.schema):
            if field.name in _DICTIONARY_COLUMNS:
                encoded = rows[index].dictionary_encode()
                rows = rows.set_column(index, field.with_type(encoded.type), encoded)
        return rows

    def _require_snapshot(self, snapshot_id: int | None) -> None:
        if snapshot_id is None and self.tbl.current_snapshot() is None:
            raise ValueError("Cannot get a snapshot as the table does not have any.")

    def snapshots(self) -> pa.Table:
        return self._read("snapshots")

    def history(self) -> pa.Table:
        """When each snapshot became current, and whether it is an ancestor of the current one."""
        return self._read("history")

    def refs(self) -> pa.Table:
        return self._read("refs")

    def metadata_log_entries(self) -> pa.Table:
        return self._read("metadata_log_entries")

    def manifests(self, snapshot_id: int | None = None) -> pa.Table:
        return self._read("manifests", snapshot_id)

    def entries(self, snapshot_id: int | None = None) -> pa.Table:
        """Every manifest entry, those of removed files too."""
        self._require_snapshot(snapshot_id)
        return self._read("entries", snapshot_id)

    def partitions(
        self,
        snapshot_id: int | None = None,
        row_filter: str | BooleanExpression = ALWAYS_TRUE,
        case_sensitive: bool = True,
    ) -> pa.Table:
        """Totals for each partition, of the files that may hold rows which pass `row_filter`."""
        self._require_snapshot(snapshot_id)
        return self._read("partitions", snapshot_id, as_expression(row_filter)._compile(), case_sensitive)

    def files(self, snapshot_id: int | None = None) -> pa.Table:
        """Live data files and delete files."""
        return self._read("files", snapshot_id)

    def data_files(self, snapshot_id: int | None = None) -> pa.Table:
        return self._read("data_files", snapshot_id)

    def delete_files(self, snapshot_id: int | None = None) -> pa.Table:
        return self._read("delete_files", snapshot_id)

    def all_manifests(self) -> pa.Table:
        """Each manifest, once for every snapshot that has it."""
        return self._read("all_manifests")

    def all_entries(self) -> pa.Table:
        """This and the other all_ tables cover each manifest of any snapshot once, so a file may repeat."""
        return self._read("all_entries")

    def all_files(self) -> pa.Table:
        return self._read("all_files")

    def all_data_files(self) -> pa.Table:
        return self._read("all_data_files")

    def all_delete_files(self) -> pa.Table:
        return self._read("all_delete_files")
