"""What an output table remembers of a pipeline: which runs have published to it, and how far they had read.

This is a stored format, and each publication writes it in the commit that moves main. It is a table
property, which outlives expiry and compaction. The snapshot's summary repeats the positions, so that they
follow a rollback.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping

from bergy.pipeline._records import Publication, Run
from bergy.table import Table
from bergy.table.snapshots import Snapshot, ancestors_of

_PIPELINE = "bergy.pipeline"
_RUN_ID = "bergy.run-id"
_POSITIONS = "bergy.positions"
_FORMAT_VERSION = 1
_RUNS_REMEMBERED = 20

Positions = Mapping[str, int | None]


def summary_of(run: Run, positions: Positions) -> dict[str, str]:
    return {_PIPELINE: run.pipeline, _RUN_ID: run.id, _POSITIONS: json.dumps(positions)}


class Ledger:
    """At the version that the table shows now. The table is None if it does not exist."""

    def __init__(self, table: Table | None, pipeline: str) -> None:
        self._table = table
        self._metadata = table.metadata if table else None
        self._pipeline = pipeline
        self.key = f"{_PIPELINE}.{pipeline}"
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

    def positions(self) -> Positions:
        """The snapshot of each source that main's rows were last made from."""
        if not self._stored:
            return {}
        for _, summary in self._own_snapshots():
            return dict(json.loads(summary[_POSITIONS]))
        if any((older.sequence_number or 0) < self._stored["sequence-number"] for older in self._ancestors()):
            assert self._table
            raise ValueError(
                f"{'.'.join(self._table.name())} was rolled back to before any run of {self._pipeline} "
                f"that it still knows; remove its property {self.key} to read the changes from the start"
            )
        return dict(self._stored["positions"])

    def after(self, run: Run, positions: Positions, snapshot: Snapshot) -> str:
        """The property, once the run has published the snapshot."""
        changed = {
            "format-version": _FORMAT_VERSION,
            "publications": self.publications + 1,
            "runs": [*self._runs, run.id][-_RUNS_REMEMBERED:],
            "positions": positions,
            # A retry of the commit may raise it.
            "sequence-number": snapshot.sequence_number or 0,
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
