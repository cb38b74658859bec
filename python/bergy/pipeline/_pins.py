"""Choosing the versions that a run reads, and reading them, however the tables have moved since."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from bergy.exceptions import NoSuchTableError
from bergy.expressions import AlwaysFalse
from bergy.pipeline._definition import Input
from bergy.pipeline._graph import Graph
from bergy.pipeline._ledger import Ledger, Uuids
from bergy.pipeline._records import Pin
from bergy.table import Table
from bergy.table._scan import BaseScan
from bergy.table.metadata import TableMetadata
from bergy.table.snapshots import Snapshot, ancestors_of

if TYPE_CHECKING:
    from bergy.catalog import Catalog

_ROUNDS_TO_SETTLE = 3
_MILLISECOND = timedelta(milliseconds=1)


def load_if_exists(catalog: Catalog, name: str) -> Table | None:
    with suppress(NoSuchTableError):
        return catalog.load_table(name)
    return None


def uuid_of(table: Table) -> str | None:
    return str(table.metadata.table_uuid) if table.metadata.table_uuid else None


def load_together(catalog: Catalog, names: Iterable[str]) -> dict[str, Table]:
    """Loads them until none has moved meanwhile, so that a commit to several shows in all or in none."""
    tables = {name: catalog.load_table(name) for name in names}
    for _ in range(_ROUNDS_TO_SETTLE if len(tables) > 1 else 0):
        before = [table.metadata_location for table in tables.values()]
        if [table.refresh().metadata_location for table in tables.values()] == before:
            break
    return tables


def _position_of(catalog: Catalog, pipeline: str, graph: Graph, source: str, uuids: Uuids) -> int | None:
    for _ in range(_ROUNDS_TO_SETTLE):
        ledgers = {name: Ledger(load_if_exists(catalog, name), pipeline) for name in graph.keepers_of(source)}
        positions = {name: ledger.position_of(source, uuids) for name, ledger in ledgers.items()}
        # One that a run failed to publish to is still at the start. One that is new joins the others.
        expected = {name for found in positions.values() if found for name in found.keepers}
        known = {
            name: found.snapshot_id if found else None
            for name, found in positions.items()
            if found or (name in expected and not graph.replaces(name))
        }
        if len(set(known.values())) <= 1:
            return next(iter(known.values()), None)
    places = ", ".join(
        f"{name} not at all" if position is None else f"{name} through snapshot {position}"
        for name, position in known.items()
    )
    raise ValueError(
        f"the outputs have read {source} to different points: {places}; resume the run that published only "
        "some of them, roll them back to the same run, or run once with incremental=False and "
        "mode='overwrite'"
    )


def take(
    catalog: Catalog, pipeline: str, graph: Graph, names: list[str]
) -> tuple[dict[str, Pin], dict[str, Table]]:
    """Pins those sources as they are now."""
    changing = [name for name in names if graph.sources[name]]
    uuids = {name: uuid_of(catalog.load_table(name)) for name in graph.sources if changing}
    # First, since a position that was read after its source might lie beyond it.
    starts = {name: _position_of(catalog, pipeline, graph, name, uuids) for name in changing}
    tables = load_together(catalog, names)
    pins = {
        name: Pin(
            name,
            uuid_of(table),
            table.metadata.current_snapshot_id,
            table.metadata.current_schema_id,
            name in starts,
            starts.get(name),
        )
        for name, table in tables.items()
    }
    return pins, tables


def range_of(table: Table, pin: Pin) -> list[Snapshot]:
    """The snapshots whose changes an incremental pin covers, as far as they are kept. The newest is first."""
    covered = []
    head = None if pin.snapshot_id is None else table.snapshot_by_id(pin.snapshot_id)
    for snapshot in ancestors_of(head, table.metadata):
        if snapshot.snapshot_id == pin.from_snapshot_id:
            break
        covered.append(snapshot)
    return covered


def find_loss(table: Table, pin: Pin) -> str | None:
    """What keeps the pin from being read, if anything."""
    name, start = pin.table_name, pin.from_snapshot_id
    if pin.table_uuid and uuid_of(table) != pin.table_uuid:
        return f"snapshot {pin.snapshot_id} of {name} is gone, since the table has been replaced"
    if pin.snapshot_id is not None and not table.snapshot_by_id(pin.snapshot_id):
        return f"snapshot {pin.snapshot_id} of {name} has expired"
    if not table.metadata.schema_by_id(pin.schema_id):
        return f"schema {pin.schema_id} of {name} has been removed"
    if start is None or start == pin.snapshot_id:
        return None

    covered = range_of(table, pin)
    reached = covered[-1].parent_snapshot_id if covered else None
    if reached == start:
        return None
    cause = (
        "it is no known ancestor of the present one" if reached is None else f"snapshot {reached} has expired"
    )
    return (
        f"the changes of {name} since snapshot {start} cannot be read: {cause}; run the pipeline once with "
        "incremental=False and mode='overwrite' to start afresh"
    )


def _with_pinned_schema(table: Table, pin: Pin) -> Table:
    """Left alone, a snapshot would read with the schema that it was written in, and changes with today's."""
    snapshot = None if pin.snapshot_id is None else table.snapshot_by_id(pin.snapshot_id)
    if (
        table.metadata.current_schema_id
        == pin.schema_id
        == (snapshot.schema_id if snapshot else pin.schema_id)
    ):
        return table
    document = table.metadata.model_dump()
    for stored in document.get("snapshots", ()):
        if stored["snapshot-id"] == pin.snapshot_id:
            stored["schema-id"] = pin.schema_id
    document["current-schema-id"] = pin.schema_id
    return Table._restore(
        table._origin, TableMetadata._from_json(json.dumps(document), table.metadata_location)
    )


def scan(table: Table, pin: Pin, wanted: Input) -> BaseScan:
    if loss := find_loss(table, pin):
        raise ValueError(loss)
    table = _with_pinned_schema(table, pin)
    row_filter = AlwaysFalse() if pin.snapshot_id is None else wanted.row_filter
    if wanted.incremental:
        return table.changes(
            pin.from_snapshot_id,
            pin.snapshot_id,
            row_filter=row_filter,
            selected_fields=wanted.selected_fields,
        )
    return table.scan(row_filter, wanted.selected_fields, snapshot_id=pin.snapshot_id)


def tag(table: Table, pin: Pin, run_id: str, retention: timedelta) -> None:
    """Keeps what the pin reads from expiring. Only a branch can keep a range."""
    snapshot = None if pin.snapshot_id is None else table.snapshot_by_id(pin.snapshot_id)
    if not snapshot:
        return
    # Expiry dates a ref by its snapshot, which on a quiet table is old.
    age_ms = retention // _MILLISECOND + max(int(time.time() * 1000) - snapshot.timestamp_ms, 0)
    name, refs = f"run-{run_id}", table.manage_snapshots()
    if pin.is_incremental:
        refs.create_branch(snapshot.snapshot_id, name, age_ms, None, len(range_of(table, pin)) + 1).commit()
    else:
        refs.create_tag(snapshot.snapshot_id, name, age_ms).commit()
