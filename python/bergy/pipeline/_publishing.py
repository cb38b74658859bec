"""Publishing a run's outputs, at most once.

The commit that moves main also enters the run in the table's ledger. Before each try at that commit, a guard
looks at a version no older than the one that the commit builds on, and the audit starts over if the table
moves after that. So no two commits build on the same ledger, whichever machines they come from.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from bergy import _native
from bergy.exceptions import (
    AuditFailedError,
    CommitFailedException,
    CommitStateUnknownException,
    TableAlreadyExistsError,
)
from bergy.pipeline import _ledger, _pins
from bergy.pipeline._graph import Graph
from bergy.pipeline._history import History
from bergy.pipeline._ledger import Ledger
from bergy.pipeline._records import FAILED, PARTIAL, Publication, Run
from bergy.pipeline._retry import OvertakenError, Retry, is_passing
from bergy.pipeline._staging import Staging, positions_after
from bergy.pipeline._state import Result, State
from bergy.table import Table
from bergy.table._audit import Audit, publish_all
from bergy.table._function_check import FunctionCheck
from bergy.table.snapshots import Operation, ancestors_of

if TYPE_CHECKING:
    from bergy.catalog import Catalog

_MOST_FREE_RACES = 100


class Site(NamedTuple):
    """Where a pipeline runs."""

    catalog: Catalog
    history: History
    state: State
    is_atomic: bool


def remove_audit_branch(catalog: Catalog, output: Publication) -> Table | None:
    """Of an attempt that has ended, whose commit then fails if it is still on its way. No file is deleted."""
    table = _pins.load_if_exists(catalog, output.table_name)
    if table and output.audit_branch in table.refs():
        assert output.audit_branch
        table.manage_snapshots().remove_branch(output.audit_branch).commit()
    return table


def _has_rows_of(table: Table, snapshot_id: int | None) -> bool:
    """Whether main has seen only compactions since."""
    head = table.metadata.current_snapshot_id
    for snapshot in ancestors_of(table.current_snapshot(), table.metadata):
        if head == snapshot_id or not snapshot.summary or snapshot.summary.operation != Operation.REPLACE:
            break
        head = snapshot.parent_snapshot_id
    return head == snapshot_id


class Publisher:
    def __init__(self, site: Site, graph: Graph, run: Run, save: Callable[[], None]) -> None:
        self._site = site
        self._graph = graph
        self._run = run
        self._save = save
        self._has_tried = False
        self.doubt: CommitStateUnknownException | None = None

    def begin(self) -> None:
        """Notes where the outputs stand that no earlier attempt has noted."""
        outputs = {}
        for name, node in self._graph.outputs.items():
            if name not in self._run.outputs:
                table = _pins.load_if_exists(self._site.catalog, name)
                self._run.outputs[name] = Publication(
                    name,
                    node.step.name,
                    parent_snapshot_id=table.metadata.current_snapshot_id if table else None,
                    publications_before=Ledger(table, self._run.pipeline).publications,
                )
            outputs[name] = self._run.outputs[name]
        self._run.outputs = outputs

    def _require_sole(self, name: str) -> None:
        """For a table whose ledger has forgotten so far back."""
        run = self._run
        others = [
            other for other in self._site.history.attempts(run.id) if other.started_at != run.started_at
        ]
        if self.doubt or any(
            other.outcome not in (FAILED, PARTIAL)
            or (name in other.outputs and other.outputs[name].is_published)
            for other in others
        ):
            raise ValueError(
                f"cannot tell whether run {run.id} has published to {name}, which too many runs have written "
                "to since; look at its rows, and start a new run if these are missing"
            )

    def _require_current(self, name: str, table: Table | None, ledger: Ledger) -> None:
        """What the run has read of this output, its rows or its positions, must still hold."""
        run = self._run
        advice = f"since run {run.id} began; start a new run"
        if table and name in run.inputs and not _has_rows_of(table, run.inputs[name].snapshot_id):
            raise OvertakenError(
                f"{name} is both read and written, and another writer has changed it {advice}"
            )
        is_reset = ledger.publications < run.outputs[name].publications_before
        for source, is_incremental in self._graph.outputs[name].sources.items():
            if not is_incremental:
                continue
            found, start = (
                ledger.position_of(source, _ledger.uuids_of(run)),
                run.inputs[source].from_snapshot_id,
            )
            if found and found.snapshot_id != start:
                raise OvertakenError(f"another run has moved {name} on in the changes of {source} {advice}")
            if not found and is_reset and start is not None:
                raise OvertakenError(f"{name} has lost its position in the changes of {source} {advice}")

    def _inspect(self, name: str, table: Table | None) -> Ledger:
        ledger, output = Ledger(table, self._run.pipeline), self._run.outputs[name]
        if not ledger.update(self._run, output):
            self._require_sole(name)
        if not output.is_published and not self._run.replay_of:
            self._require_current(name, table, ledger)
        return ledger

    def find_pending(self) -> dict[str, Table | None]:
        """The outputs that are not published. Fails if they no longer can be."""
        outputs = {name: output for name, output in self._run.outputs.items() if not output.is_published}
        tables = {name: _pins.load_if_exists(self._site.catalog, name) for name in outputs}
        for name, table in tables.items():
            self._inspect(name, table)
        return {name: table for name, table in tables.items() if not outputs[name].is_published}

    def settle(self) -> None:
        """After a try that failed: removes what it left, and learns what it published."""
        for output in self._run.outputs.values() if self._has_tried else ():
            Ledger(remove_audit_branch(self._site.catalog, output), self._run.pipeline).update(
                self._run, output
            )

    def _lost_race(self, name: str) -> CommitFailedException:
        return CommitFailedException(f"another run of {self._run.pipeline} has just published to {name}")

    def _guard(self, name: str, built_on: str | None, _scan: object) -> None:
        ledger = self._inspect(name, _pins.load_if_exists(self._site.catalog, name))
        if self._run.outputs[name].is_published or (ledger.text != built_on and not self._run.replay_of):
            raise self._lost_race(name)

    def _sign(self, name: str, audit: Audit) -> None:
        """As late as can be, so that little can come between."""
        ledger = Ledger(_pins.load_if_exists(self._site.catalog, name), self._run.pipeline)
        audit._guards.append(FunctionCheck(partial(self._guard, name, ledger.text)))
        if not self._run.replay_of:
            snapshot = audit.table_metadata.current_snapshot()
            assert snapshot
            if _ledger.positions_in(snapshot) != positions_after(self._run, self._graph, ledger, name):
                raise self._lost_race(name)
            audit.set_properties({ledger.key: ledger.after(self._run, snapshot)})
            audit.remove_properties(ledger.rollback_key)

    def _note_branch(self, name: str, branch: str) -> None:
        self._run.outputs[name].audit_branch = branch
        self._save()

    def _commit(self, audits: dict[str, Audit]) -> None:
        tables = {
            name: Table(audit._require_running().table, self._site.catalog) for name, audit in audits.items()
        }
        for name, audit in audits.items():
            self._sign(name, audit)
        try:
            publish_all(list(audits.values()), self._site.is_atomic)
        except CommitStateUnknownException as error:
            self.doubt = error
            raise
        except AuditFailedError:
            for name in (name for name, audit in audits.items() if not all(audit.results)):
                self._run.steps[self._graph.outputs[name].step.name].outcome = FAILED
            raise
        for name, table in tables.items():
            Ledger(table, self._run.pipeline).update(self._run, self._run.outputs[name])
            self._run.outputs[name].is_published = True

    def _try(self, results: Mapping[str, Result]) -> None:
        catalog = self._site.catalog
        with ExitStack() as held:
            # Retries take turns, so that many runs at once do not all write again and again.
            if self._has_tried:
                held.enter_context(self._site.state.publishing())
            self.settle()
            self._has_tried = True
            pending = self.find_pending()
            # Not every server can create a table in a commit to several.
            creates_first = (
                self._site.is_atomic and len(pending) > 1 and _native.catalog_type(catalog._handle) == "rest"
            )

            audits = {}
            for name, table in pending.items():
                node = self._graph.outputs[name]
                staging = Staging(catalog, self._run, self._graph, name, table)
                held.callback(staging.audit._end)
                staging.write(results[node.step.name], creates_first, partial(self._note_branch, name))
                audits[name] = staging.audit
            self._commit(audits)

    def _count_publications(self) -> int:
        tables = [_pins.load_if_exists(self._site.catalog, name) for name in self._run.outputs]
        return sum(Ledger(table, self._run.pipeline).publications for table in tables)

    def _race(self, results: Mapping[str, Result]) -> None:
        """Losing to another run of the pipeline counts as no retry, since one always gets through."""
        for _ in range(_MOST_FREE_RACES):
            before = self._count_publications()
            try:
                return self._try(results)
            except (CommitFailedException, TableAlreadyExistsError) as error:
                if isinstance(error, OvertakenError) or self._count_publications() == before:
                    raise
        return self._try(results)

    def publish(self, results: Mapping[str, Result], retry: Retry) -> None:
        try:
            retry(partial(self._race, results))
        except Exception as error:
            if self.doubt and self.doubt is not error and is_passing(error):
                raise self.doubt from error
            raise
