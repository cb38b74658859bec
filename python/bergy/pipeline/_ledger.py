"""What an output table remembers of a pipeline: which runs have published to it, and how far they had read.

This is a stored format, and each publication writes it in the commit that moves main. It is a table
property, which outlives expiry and compaction. The snapshot's summary repeats the positions, so that they
follow a rollback. A rollback by Bergy copies them from there to a second property, or null if it finds none,
and the next publication removes that.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from bergy.pipeline._records import Publication, Run
from bergy.table import Table
from bergy.table.snapshots import Snapshot, ancestors_of

_PIPELINE = "bergy.pipeline"
_ROLLED_BACK = "bergy.rolled-back"
_RUN_ID = "bergy.run-id"
_POSITIONS = "bergy.positions"
_FORMAT_VERSION = 1
_RUNS_REMEMBERED = 20


class Position(NamedTuple):
    """How far an output has read a source."""

    table_name: str
    table_uuid: str | None
    snapshot_id: int | None
    keepers: list[str]  # the outputs that the run made from its changes; none if it was read whole


_POSITION_KEYS = ("table-name", "table-uuid", "snapshot-id", "keepers")
Uuids = Mapping[str, str | None]  # of a run's sources, by their present names


def _dump(positions: list[Position]) -> list[dict[str, Any]]:
    return [dict(zip(_POSITION_KEYS, position, strict=True)) for position in positions]


def _load(stored: list[dict[str, Any]]) -> list[Position]:
    return [Position(*(entry[key] for key in _POSITION_KEYS)) for entry in stored]


def _find(positions: list[Position], source: str, uuids: Uuids) -> Position | None:
    """The table's own, under this name or an earlier one. Else that of a table which it has replaced."""
    uuid = uuids[source]
    own = [found for found in positions if (found.table_name, found.table_uuid) == (source, uuid)]
    moved = [found for found in positions if uuids.get(found.table_name) != found.table_uuid]
    renamed = [found for found in moved if uuid and found.table_uuid == uuid]
    replaced = [
        found for found in moved if found.table_name == source and found.table_uuid not in uuids.values()
    ]
    return next(iter(own + renamed + replaced), None)


def uuids_of(run: Run) -> Uuids:
    return {name: pin.table_uuid for name, pin in run.inputs.items()}


def summary_of(run: Run, positions: list[Position]) -> dict[str, str]:
    return {_PIPELINE: run.pipeline, _RUN_ID: run.id, _POSITIONS: json.dumps(_dump(positions))}


def positions_in(snapshot: Snapshot) -> list[Position]:
    assert snapshot.summary
    return _load(json.loads(snapshot.summary[_POSITIONS] or "[]"))


class Ledger:
    """At the version that the table shows now. The table is None if it does not exist."""

    def __init__(self, table: Table | None, pipeline: str) -> None:
        self._table = table
        self._metadata = table.metadata if table else None
        self._pipeline = pipeline
        self.key = f"{_PIPELINE}.{pipeline}"
        self.rollback_key = f"{_ROLLED_BACK}.{pipeline}"
        self.text = self._metadata.properties.get(self.key) if self._metadata else None
        self._stored = json.loads(self.text) if self.text else {}
        if self._stored.get("format-version", _FORMAT_VERSION) != _FORMAT_VERSION:
            raise NotImplementedError(f"the property {self.key} is from a later release of Bergy; upgrade")
        self.publications: int = self._stored.get("publications", 0)
        self._runs: list[str] = self._stored.get("runs", [])

    def _ancestors(self) -> Iterator[Snapshot]:
        if self._metadata:
            yield from ancestors_of(self._metadata.current_snapshot(), self._metadata)

    def _own_snapshots(self) -> Iterator[tuple[Snapshot, Mapping[str, str]]]:
        for snapshot in self._ancestors():
            if snapshot.summary and snapshot.summary[_PIPELINE] == self._pipeline:
                yield snapshot, snapshot.summary

    def _is_before_the_last_run(self, snapshot: Snapshot) -> bool:
        """Format version 1 has no sequence numbers."""
        if self._stored["sequence-number"]:
            return bool((snapshot.sequence_number or 0) < self._stored["sequence-number"])
        return bool(snapshot.timestamp_ms < self._stored["timestamp-ms"])

    def _find_positions(self) -> list[Position] | None:
        """None after a rollback to where they are not known."""
        if not self._metadata or not self._stored:
            return []
        for snapshot, _ in self._own_snapshots():
            return positions_in(snapshot)
        if self.rollback_key in self._metadata.properties:
            noted = json.loads(self._metadata.properties[self.rollback_key])
            return None if noted is None else _load(noted)
        is_rolled_back = any(map(self._is_before_the_last_run, self._ancestors()))
        return None if is_rolled_back else _load(self._stored["positions"])

    def position_of(self, source: str, uuids: Uuids) -> Position | None:
        """What main's rows were last made from."""
        if (found := self._find_positions()) is None:
            assert self._table
            raise ValueError(
                f"{'.'.join(self._table.name())} was rolled back to before any run of {self._pipeline} "
                f"that it still knows; remove its property {self.key} to read the changes from the start"
            )
        return _find(found, source, uuids)

    def positions_besides(self, sources: Iterable[str], uuids: Uuids) -> list[Position]:
        """In the changes of other tables, as far as they are known."""
        known = self._find_positions() or []
        taken = [_find(known, source, uuids) for source in sources]
        return [position for position in known if position.keepers and position not in taken]

    def after(self, run: Run, snapshot: Snapshot) -> str:
        """The property, once the run has published the snapshot."""
        changed = {
            "format-version": _FORMAT_VERSION,
            "publications": self.publications + 1,
            "runs": [*self._runs, run.id][-_RUNS_REMEMBERED:],
            "positions": _dump(positions_in(snapshot)),
            # A retry of the commit may raise these.
            "sequence-number": snapshot.sequence_number or 0,
            "timestamp-ms": snapshot.timestamp_ms,
        }
        return json.dumps(self._stored | changed)

    def update(self, run: Run, output: Publication) -> bool:
        """Notes in `output` whether the run has published here. False if that is forgotten."""
        if run.replay_of:
            head = self._metadata.snapshot_by_name(run.branch) if self._metadata else None
            if head:
                output.is_published, output.snapshot_id = True, head.snapshot_id
            return True

        for snapshot, summary in self._own_snapshots():
            if summary[_RUN_ID] == run.id:
                output.is_published = True
                output.snapshot_id, output.parent_snapshot_id = (
                    snapshot.snapshot_id,
                    snapshot.parent_snapshot_id,
                )
                break
        output.is_published |= run.id in self._runs
        return output.is_published or 0 <= self.publications - output.publications_before <= len(self._runs)
