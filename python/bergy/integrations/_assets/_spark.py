"""PySpark frames, through Spark's own Iceberg connector. Bergy only makes the table and shapes its schema."""

from __future__ import annotations

import json
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import reduce
from operator import and_, eq, ge, lt, or_
from typing import TYPE_CHECKING, Any

from pyspark.sql import Column, DataFrame, SparkSession, functions
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from bergy import _native, expressions
from bergy.exceptions import TableAlreadyExistsError
from bergy.integrations._assets._writing import Outcome, Plan, Write
from bergy.table import DataScan, Table

if TYPE_CHECKING:
    import pyarrow as pa

# Spark does not say which snapshot it made, and others may commit at the same time.
_WRITE_ID = "bergy.write-id"
_PROPERTY_OPTION = "snapshot-property."
_PROPERTY_SETTING = f"spark.sql.iceberg.{_PROPERTY_OPTION}"
# A merge takes snapshot properties only from its session, which threads share.
_session_settings_lock = threading.Lock()
_NULLABILITY_KEYS = ("nullable", "containsNull", "valueContainsNull")
_COMPARISONS = {expressions.EqualTo: eq, expressions.GreaterThanOrEqual: ge, expressions.LessThan: lt}


def _quoted(*levels: str) -> str:
    return ".".join("`" + level.replace("`", "``") + "`" for level in levels)


def _condition(rows: Any, frame: DataFrame) -> Column:
    """Of a partition's filter, whose values are all text."""
    if isinstance(rows, (expressions.AlwaysTrue, expressions.AlwaysFalse)):
        return functions.lit(isinstance(rows, expressions.AlwaysTrue))
    if isinstance(rows, (expressions.And, expressions.Or)):
        combine = and_ if isinstance(rows, expressions.And) else or_
        return reduce(combine, (_condition(term, frame) for term in rows._arguments()))

    name = rows.term.name
    column = functions.col(_quoted(name) if name in frame.columns else name)
    kind = frame.select(column).schema[0].dataType
    if isinstance(rows, expressions.In):
        return column.isin([functions.lit(literal.value).cast(kind) for literal in rows.literals])
    return _COMPARISONS[type(rows)](column, functions.lit(rows.literal.value).cast(kind))


def _fresh_name(session: SparkSession, catalog: str, table: Table) -> str:
    name = _quoted(catalog, *table.name())
    session.catalog.refreshTable(name)
    return name


def read(session: SparkSession | None, catalog: str, table: Table, scan: DataScan) -> DataFrame:
    session = session or SparkSession.getActiveSession()
    if session is None:
        raise RuntimeError(
            "a PySpark input needs an active session, or handler_config={'spark_session': ...}"
        )
    version = "" if scan.snapshot_id is None else f" VERSION AS OF {scan.snapshot_id}"
    frame = session.sql(f"SELECT * FROM {_fresh_name(session, catalog, table)}{version}")
    columns = [_quoted(field.name) for field in scan.projection().fields]
    return frame.where(_condition(scan.row_filter, frame)).select(columns)


def _schema_of(frame: DataFrame, table: Table | None) -> pa.Schema:
    """Spark infers from one query that a column has no nulls, which is no reason to require it for good."""

    def relax(node: dict[str, Any]) -> dict[str, Any]:
        return node | {key: True for key in _NULLABILITY_KEYS if key in node}

    schema = StructType.fromJson(json.loads(frame.schema.json(), object_hook=relax))
    required = {field.name for field in table.schema().fields if field.required} if table else set()
    for field in schema:
        field.nullable = field.name not in required
    return to_arrow_schema(schema)


def _prepare_table(write: Write, plan: Plan, schema: pa.Schema) -> Table:
    if write.table is None:
        definition = write.definition(plan, schema)
        with suppress(TableAlreadyExistsError):
            _native.transaction_commit(
                _native.transaction_begin_create(write.catalog._handle, write.name, definition)
            )
    table = write.catalog.load_table(write.name)
    wanted = write.settings.table_properties
    present = table.properties | {"format-version": str(table.format_version)}
    with table.transaction() as transaction:
        if changed := {key: value for key, value in wanted.items() if present.get(key) != str(value)}:
            transaction.set_properties(changed)
        if plan.schema_mode:
            transaction.update_schema().union_by_name(schema).commit()
    return table


def _with_all_columns(frame: DataFrame, target: DataFrame) -> DataFrame:
    missing = [field for field in target.schema if field.name not in frame.columns]
    return frame.select(
        "*", *(functions.lit(None).cast(field.dataType).alias(field.name) for field in missing)
    )


@contextmanager
def _session_settings(session: SparkSession, settings: Mapping[str, str]) -> Iterator[None]:
    with _session_settings_lock:
        before = {key: session.conf.get(key, None) for key in settings}
        try:
            for key, value in settings.items():
                session.conf.set(key, value)
            yield
        finally:
            for key, old in before.items():
                session.conf.unset(key) if old is None else session.conf.set(key, old)


def _merge(
    write: Write, table: Table, name: str, frame: DataFrame, properties: dict[str, str]
) -> tuple[int, int]:
    """Returns the numbers of rows inserted and updated."""
    session, upsert = frame.sparkSession, write.settings.upsert
    keys = upsert.join_cols or sorted(table.schema().identifier_field_names())
    if not keys:
        raise ValueError(f"an upsert into {write.name} needs join_cols, or identifier fields")
    if not (upsert.when_matched_update_all or upsert.when_not_matched_insert_all):
        raise ValueError(f"an upsert into {write.name} must update or insert")
    if frame.select([_quoted(key) for key in keys]).distinct().count() != frame.count():
        raise ValueError(f"Duplicate rows found in source dataset based on the key columns {keys}")

    def same(column: str, as_text: bool = False) -> str:
        # Spark cannot compare maps.
        side = "to_json(array({}))" if as_text else "{}"
        return " <=> ".join(side.format(_quoted(alias, column)) for alias in ("old", "new"))

    matches = " AND ".join(map(same, keys))
    fields = session.table(name).schema
    is_same = " AND ".join(same(field.name, "map<" in field.dataType.simpleString()) for field in fields)
    # Spark fills in {rows} by str.format.
    name, matches, is_same = (text.replace("{", "{{").replace("}", "}}") for text in (name, matches, is_same))
    inserted = updated = 0
    clauses = ""
    if upsert.when_matched_update_all:
        query = f"SELECT * FROM {{rows}} new JOIN {name} old ON {matches} WHERE NOT ({is_same})"
        updated = session.sql(query, rows=frame).count()
        clauses += f" WHEN MATCHED AND NOT ({is_same}) THEN UPDATE SET *"
    if upsert.when_not_matched_insert_all:
        query = f"SELECT * FROM {{rows}} new ANTI JOIN {name} old ON {matches}"
        inserted = session.sql(query, rows=frame).count()
        clauses += " WHEN NOT MATCHED THEN INSERT *"
    if inserted or updated:
        with _session_settings(
            session, {_PROPERTY_SETTING + key: value for key, value in properties.items()}
        ):
            session.sql(f"MERGE INTO {name} old USING {{rows}} new ON {matches}{clauses}", rows=frame)
    return inserted, updated


def _write_held(write: Write, catalog: str, frame: DataFrame) -> Outcome:
    schema = _schema_of(frame, write.table)
    plan = write.plan(schema)
    if (
        plan.own_rows is not None
        and not frame.where(~_condition(plan.own_rows, frame).eqNullSafe(True)).isEmpty()
    ):
        raise write.refusal(plan)

    table = _prepare_table(write, plan, schema)
    name = _fresh_name(frame.sparkSession, catalog, table)
    rows = _with_all_columns(frame, frame.sparkSession.table(name))
    write_id = str(uuid.uuid4())
    properties = {key: str(value) for key, value in write.settings.snapshot_properties.items()}
    properties[_WRITE_ID] = write_id
    writer = rows.writeTo(name).options(
        **{_PROPERTY_OPTION + key: value for key, value in properties.items()}
    )
    counts = 0, 0
    if write.settings.mode == "upsert":
        counts = _merge(write, table, name, rows, properties)
    elif write.settings.mode == "append":
        writer.append()
    else:
        writer.overwrite(_condition(plan.own_rows or expressions.AlwaysTrue(), rows))

    # Only now, so that a write that fails loses no column.
    dropped = [field.name for field in table.refresh().schema().fields if field.name not in frame.columns]
    if plan.schema_mode == "overwrite" and dropped:
        with table.update_schema() as update:
            for column in dropped:
                update.delete_column((column,))
    own = (
        snapshot
        for snapshot in table.snapshots()
        if snapshot.summary and snapshot.summary.get(_WRITE_ID) == write_id
    )
    return Outcome(next((snapshot.snapshot_id for snapshot in own), None), *counts)


def write_frame(write: Write, catalog: str, frame: DataFrame) -> Outcome:
    """The rows that are checked and counted must be those that are written, so they are computed once."""
    is_read_again = write.settings.mode == "upsert" or write.is_partitioned
    return _write_held(write, catalog, frame.localCheckpoint() if is_read_again else frame)
