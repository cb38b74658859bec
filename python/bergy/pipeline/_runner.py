"""Deciding what a call asks for: a new run, a further attempt at one, or nothing more."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Mapping
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple

from bergy import _native
from bergy.pipeline import _fingerprint, _parameters, _recovery
from bergy.pipeline._attempt import Attempt
from bergy.pipeline._computation import Work
from bergy.pipeline._definition import Step
from bergy.pipeline._graph import Graph
from bergy.pipeline._progress import Progress
from bergy.pipeline._publishing import Site
from bergy.pipeline._records import CACHED, PENDING, SUCCEEDED, Publication, Run, StepRun, new_run_id, now
from bergy.pipeline._retry import Retry
from bergy.pipeline._state import RunFolder

LAST_RUN = "last"


class Options(NamedTuple):
    forced: frozenset[str]
    is_on_ray: bool
    most_at_once: int | None
    retries: int
    retention: timedelta | None  # of the inputs
    keep_intermediates: timedelta


def _inherit(run: Run, earlier: list[Run]) -> None:
    """From the earlier attempts."""
    last = earlier[-1]
    run.attempt, run.replay_of, run.branch = last.attempt + 1, last.replay_of, last.branch
    for attempt in earlier:
        run.inputs = copy.deepcopy(attempt.inputs) or run.inputs
        for name, output in attempt.outputs.items():
            if output.is_published or name not in run.outputs:
                run.outputs[name] = dataclasses.replace(output, audit_branch=None)


class Runner:
    def __init__(
        self, name: str, steps: Mapping[str, Step], site: Site, options: Options, progress: Progress
    ) -> None:
        self._name = name
        self._steps = steps
        self._site = site
        self._options = options
        self._progress = progress
        self._retry = Retry(options.retries, progress.note)
        self._scope = str(site.state.path)

    def _prepare(self, params: Mapping[str, Any]) -> Work:
        graph, catalog, options = Graph(self._steps, params), self._site.catalog, self._options
        if (
            len(graph.outputs) > 1
            and self._site.is_atomic
            and not _native.catalog_can_commit_all(catalog._handle)
        ):
            raise NotImplementedError(
                f"catalog {catalog.name} cannot publish {' and '.join(graph.outputs)} in one atomic commit; "
                "give the pipeline atomic=False to publish them one by one"
            )
        code = {
            name: _fingerprint.before_run(self._scope, name, step.function)
            for name, step in self._steps.items()
        }
        return Work(
            graph, code, options.forced, options.is_on_ray, options.most_at_once, self._retry, self._progress
        )

    def _find(self, run_id: str) -> list[Run]:
        history = self._site.history
        if run_id == LAST_RUN:
            runs = [run for run in self._retry(history.find) if not run.replay_of]
            run_id = runs[-1].id if runs else run_id
        if attempts := self._retry(partial(history.attempts, run_id)):
            return attempts
        raise ValueError(f"{history.table_name} has no run {run_id} of the pipeline {self._name}")

    def _acknowledge(self, run: Run) -> Run:
        if run.ended_at is None:
            run.ended_at = now()
            self._retry(partial(self._site.history.save, run))
        self._progress.note(f"Run {run.id} of {self._name} has succeeded already")
        return run

    def _attempt(self, run: Run, work: Work, folder: RunFolder, earlier: list[Run], keeps_pins: bool) -> Run:
        if earlier:
            _inherit(run, earlier)
        if earlier or run.replay_of:
            # The run may have been forced, so only what it has done itself can be trusted.
            steps = [step for attempt in earlier for step in attempt.steps.values()]
            latest = {step.name: step.outcome for step in steps if step.outcome != PENDING}
            done = {name for name, outcome in latest.items() if outcome in (SUCCEEDED, CACHED)}
            work = work._replace(forced=work.forced | (self._steps.keys() - done))
        run.steps = {name: StepRun(name, work.code[name].code_hash) for name in work.graph.nodes}

        again = f", attempt {run.attempt}" if earlier else ""
        self._progress.note(f"Run {run.id} of {self._name}{again}")
        try:
            return Attempt(self._site, work, run, folder, self._options.retention).carry_out(keeps_pins)
        finally:
            for name, step in self._steps.items():
                _fingerprint.after_run(self._scope, name, step.function, work.code[name])

    def _settle(self, run_id: str, folder: RunFolder) -> list[Run]:
        return [_recovery.settle(self._site, run, folder) for run in self._site.history.attempts(run_id)]

    def _carry_out(self, run: Run, work: Work, *, is_new: bool, keeps_pins: bool) -> Run:
        with ExitStack() as held:
            held.callback(self._site.state.clean, self._options.keep_intermediates)
            folder = held.enter_context(self._site.state.open_run(run.id, waits=False))
            if folder is None:
                self._progress.note(f"Waiting for the process that works on run {run.id}")
                folder = held.enter_context(self._site.state.open_run(run.id))
            assert folder

            earlier = [] if is_new else self._retry(partial(self._settle, run.id, folder))
            if earlier and _parameters.dumps(earlier[0].params) != _parameters.dumps(run.params):
                raise ValueError(
                    f"run {run.id} has the parameters {earlier[0].params}, and cannot take others"
                )
            for attempt in earlier:
                if attempt.outcome == SUCCEEDED:
                    return self._acknowledge(attempt)
            held.enter_context(self._site.state.making_room(folder))
            run.started_at = now()
            return self._attempt(run, work, folder, earlier, keeps_pins)

    def start(self, params: Mapping[str, Any], run_id: str | None) -> Run:
        work = self._prepare(params)
        work.graph.warn_of_unused_parameters(stacklevel=3)
        twin = self._retry(partial(_recovery.settle_all, self._site, work.graph, work.code))
        run = Run(run_id or twin or new_run_id(), self._name, work.graph.params)
        return self._carry_out(run, work, is_new=not (run_id or twin), keeps_pins=False)

    def resume(self, run_id: str, params: Mapping[str, Any]) -> Run:
        first = self._find(run_id)[0]
        work = self._prepare({**first.params, **params})
        return self._carry_out(
            Run(first.id, self._name, work.graph.params), work, is_new=False, keeps_pins=True
        )

    def replay(self, run_id: str) -> Run:
        attempts = self._find(run_id)
        original = max(attempts, key=lambda run: (run.outcome == SUCCEEDED, bool(run.inputs), run.attempt))
        work = self._prepare(original.params)
        changed = [
            name
            for name, found in work.code.items()
            if name not in original.steps or original.steps[name].code_hash != found.code_hash
        ]
        if changed:
            self._progress.note(f"The code or the libraries of {', '.join(changed)} differ from the run's")

        run = Run(new_run_id(), self._name, work.graph.params, replay_of=original.id, inputs=original.inputs)
        run.branch = f"replay-{run.id}"
        run.outputs = {
            name: Publication(name, output.step, parent_snapshot_id=output.parent_snapshot_id)
            for name, output in original.outputs.items()
        }
        return self._carry_out(run, work, is_new=True, keeps_pins=True)
