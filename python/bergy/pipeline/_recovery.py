"""Finishing the record of attempts that could not: those that were killed, or never learned their outcome."""

from __future__ import annotations

from collections.abc import Mapping

from bergy.pipeline import _parameters, _pins
from bergy.pipeline._fingerprint import Fingerprint
from bergy.pipeline._graph import Graph
from bergy.pipeline._ledger import Ledger
from bergy.pipeline._publishing import Site, remove_audit_branch
from bergy.pipeline._records import FAILED, KILLED, PARTIAL, RUNNING, SUCCEEDED, UNKNOWN, Run
from bergy.pipeline._state import RunFolder


def settle(site: Site, recorded: Run, folder: RunFolder) -> Run:
    """The run's folder is held, so an attempt that it knows has ended. One of another machine may be alive.

    A success that is found only here has no `ended_at`, since its caller has not heard of it.
    """
    if recorded.outcome in (SUCCEEDED, KILLED):
        return recorded
    local = folder.load()
    is_local = local is not None and local.started_at == recorded.started_at
    outcome = recorded.outcome
    run = local if local and is_local and outcome == RUNNING else recorded

    for output in run.outputs.values():
        if is_local or outcome != RUNNING:
            table = remove_audit_branch(site.catalog, output)
        else:
            table = _pins.load_if_exists(site.catalog, output.table_name)
        if run.outcome in (RUNNING, UNKNOWN):
            Ledger(table, run.pipeline).update(run, output)

    if run.outcome in (RUNNING, UNKNOWN) and run._is_published():
        run.outcome, run.error, run.ended_at = SUCCEEDED, None, None
    elif run.outcome == RUNNING and is_local:
        run.outcome, run.error = PARTIAL if run._count_published() else KILLED, "the process died"
        for step in run.steps.values():
            step.outcome = FAILED if step.outcome == RUNNING else step.outcome
    if run.outcome != outcome:
        site.history.save(run)
    return run


def _reads_the_same(site: Site, run: Run) -> bool:
    for name, pin in run.inputs.items():
        table = _pins.load_if_exists(site.catalog, name)
        own = (
            [run.outputs[name].snapshot_id] if name in run.outputs and run.outputs[name].is_published else []
        )
        if not table or table.metadata.current_snapshot_id not in (pin.snapshot_id, *own):
            return False
    return True


def _is_twin(site: Site, run: Run, graph: Graph, code: Mapping[str, Fingerprint]) -> bool:
    return (
        not run.replay_of
        and (run.outcome == UNKNOWN or run._count_published() > 0)
        and _parameters.dumps(run.params) == _parameters.dumps(graph.params)
        and (set(run.inputs), set(run.outputs)) == (set(graph.sources), set(graph.outputs))
        and {name: step.code_hash for name, step in run.steps.items()}
        == {name: found.code_hash for name, found in code.items()}
        and _reads_the_same(site, run)
    )


def settle_all(site: Site, graph: Graph, code: Mapping[str, Fingerprint]) -> str | None:
    """Gives the id of a run that this one would repeat, and that may have published without saying so."""
    twin = None
    for attempts in site.history.find_unfinished():
        with site.state.tidying(), site.state.open_run(attempts[0].id, waits=False) as folder:
            # Read again, since the run may have ended before the lock was taken.
            settled = (
                [settle(site, run, folder) for run in site.history.attempts(attempts[0].id)] if folder else []
            )
        is_told = any(run.outcome == SUCCEEDED and run.ended_at for run in settled)
        if not is_told and any(_is_twin(site, run, graph, code) for run in settled):
            twin = attempts[0].id
    return twin
