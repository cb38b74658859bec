"""Writing an asset's rows."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, NamedTuple

from bergy import _arrow, _convert, _native
from bergy.exceptions import NoSuchTableError
from bergy.expressions import BooleanExpression
from bergy.integrations._assets._partitions import Partition, Rows
from bergy.integrations._assets._settings import WriteSettings
from bergy.schema import Schema
from bergy.table import Table, WriteResult
from bergy.table._row_changes import write_data, write_options

if TYPE_CHECKING:
    import pyarrow as pa

    from bergy.catalog import Catalog

# It has every type.
_NEWEST_FORMAT_VERSION = 3


class Outcome(NamedTuple):
    snapshot_id: int | None  # None when nothing changed
    rows_inserted: int = 0
    rows_updated: int = 0


class Plan(NamedTuple):
    """What a write does, once the columns of its data are known."""

    schema_mode: str | None
    own_rows: BooleanExpression | None  # None for an asset with no partitions
    partition_by: list[str]  # of a new table


def refuse_if_shared(table: Table, rows: Rows) -> None:
    if not rows.are_exclusive() and table.scan(rows.filter(), limit=1).count():
        raise ValueError(
            f"the rows of these keys in {_convert.dotted(table.name())} cannot be told from other keys' "
            "rows, since several time windows share a date or a time on the wall; partition on a "
            "timestamptz column, or run whole days"
        )


def _schema_of(data: pa.Schema) -> Schema:
    return Schema._parse(
        json.loads(_native.schema_from_arrow(data.__arrow_c_schema__(), _NEWEST_FORMAT_VERSION))
    )


class Write:
    def __init__(
        self,
        catalog: Catalog,
        name: str,
        settings: WriteSettings,
        partition: Partition | None,
        columns: list[str],
    ) -> None:
        self.catalog = catalog
        self.name = name
        self.settings = settings
        self._partition = partition
        self.is_partitioned = partition is not None
        self._columns = columns
        self.table: Table | None
        try:
            self.table = catalog.load_table(name)
        except NoSuchTableError:
            self.table = None

    def plan(self, data: pa.Schema) -> Plan:
        schema_mode = self.settings.schema_mode
        if self._partition is None:
            return Plan(schema_mode, None, [])
        if self.table is None:
            rows = self._partition.on(self._columns, _schema_of(data))
            return Plan(schema_mode and "merge", rows.filter(), rows.partition_by())

        schema = self.table.schema()
        is_known = set(self._columns) <= set(schema.column_names)
        rows = self._partition.on(self._columns, schema, *([] if is_known else [_schema_of(data)]))
        if self.settings.mode == "overwrite":
            refuse_if_shared(self.table, rows)
        dropped = [field.name for field in schema.fields if field.name not in data.names]
        if schema_mode == "overwrite" and dropped:
            raise ValueError(
                f"a write to some partitions of {self.name} cannot drop {dropped} from all of them"
            )
        return Plan(schema_mode and "merge", rows.filter(), [])

    def refusal(self, plan: Plan) -> ValueError:
        return ValueError(
            f"cannot write to {self.name}: the data has rows outside its partition keys, which a later run "
            f"would not replace; every row must match {plan.own_rows}"
        )

    def definition(self, plan: Plan, schema: pa.Schema | None = None) -> _native.Definition:
        columns = None if schema is None else schema.__arrow_c_schema__()
        terms = _native.texts(*plan.partition_by)
        properties = _convert.properties(self.settings.table_properties)
        return _native.table_definition(None, columns, None, terms, None, _native.texts(), None, properties)

    def _table_schema(self) -> pa.Schema:
        if self.table is None:
            raise ValueError(f"cannot create {self.name} from data that has no columns")
        return self.table.schema().as_arrow()

    def _commit(self, rows: object) -> Outcome:
        settings = self.settings
        plan = self.plan(_arrow.stream_schema(rows[0] if isinstance(rows, tuple) else rows))
        upsert = settings.upsert
        options = write_options(
            "main",
            settings.snapshot_properties,
            mode=settings.mode,
            schema_mode=plan.schema_mode,
            where=plan.own_rows if settings.mode == "overwrite" else None,
            join_cols=upsert.join_cols,
            updates=upsert.when_matched_update_all,
            inserts=upsert.when_not_matched_insert_all,
            constraint=plan.own_rows,
        )
        try:
            counts = _native.catalog_write(
                self.catalog._handle, self.name, rows, self.definition(plan), options
            )
        except ValueError as error:
            if str(error).endswith("outside the write's constraint"):
                raise self.refusal(plan) from None
            raise
        result = WriteResult(*counts, seconds=0)
        return Outcome(result.snapshot_id, result.rows_inserted, result.rows_updated)

    def run(self, data: Any) -> Outcome:
        """In one commit, which also makes the table."""
        rows = data.scan() if isinstance(data, Table) else data
        return write_data(
            rows, self._commit, self._table_schema, self.settings.mode, self.settings.schema_mode
        )
