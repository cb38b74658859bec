"""One attempt at a run, from its pins to its record."""

from __future__ import annotations

import warnings
from contextlib import suppress
from datetime import timedelta
from functools import partial

from bergy.pipeline import _pins
from bergy.pipeline._computation import Computation, Work
from bergy.pipeline._publishing import Publisher, Site
from bergy.pipeline._records import FAILED, PARTIAL, RUNNING, SUCCEEDED, UNKNOWN, Run, now
from bergy.pipeline._retry import OvertakenError
from bergy.pipeline._state import RunFolder
from bergy.table import Table

_MOST_ERROR_CHARACTERS = 10_000


class Attempt:
    """`run` comes with the pins and outputs that it inherits, if any."""

    def __init__(
        self, site: Site, work: Work, run: Run, folder: RunFolder, retention: timedelta | None
    ) -> None:
        self._site = site
        self._work = work
        self._run = run
        self._folder = folder
        self._retention = retention
        self._publisher = Publisher(site, work.graph, run, partial(folder.save, run))

    def _pin(self) -> dict[str, Table]:
        run, catalog, sources = self._run, self._site.catalog, self._work.graph.sources
        for name, is_incremental in sources.items():
            pin = run.inputs.get(name)
            if (is_incremental and not pin.is_incremental) if pin else run.replay_of:
                how = "the changes of " if pin else ""
                raise ValueError(
                    f"the pipeline now reads {how}{name}, which run {run.replay_of or run.id} did not"
                )

        self._publisher.begin()
        tables = {name: catalog.load_table(name) for name in sources if name in run.inputs}
        # A resume may have kept the results of the steps that read what is lost.
        losses = [_pins.find_loss(table, run.inputs[name]) for name, table in tables.items() if run.replay_of]
        if any(losses):
            raise ValueError(f"cannot replay run {run.replay_of}: {'; '.join(filter(None, losses))}")

        pins, more = _pins.take(
            catalog, run.pipeline, self._work.graph, [name for name in sources if name not in tables]
        )
        run.inputs = run.inputs | pins
        return tables | more

    def _tag(self, retention: timedelta, name: str) -> None:
        _pins.tag(self._site.catalog.load_table(name), self._run.inputs[name], self._run.id, retention)

    def _record(self) -> None:
        self._work.retry(partial(self._site.history.save, self._run))

    def _compute_and_publish(self) -> None:
        retry = self._work.retry
        sources = retry(self._pin)
        self._folder.save(self._run)
        self._record()
        if self._retention:
            for name in sources:
                retry(partial(self._tag, self._retention, name))

        if retry(self._publisher.find_pending) or not self._run.outputs:
            results = Computation(self._work, self._run, self._folder, sources).results()
            if self._run.outputs:
                self._publisher.publish(results, retry)

    def _work_through(self, keeps_pins: bool) -> None:
        for _ in range(0 if keeps_pins else self._work.retry.retries):
            try:
                return self._compute_and_publish()
            except OvertakenError:
                if self._publisher.doubt or self._run._count_published():
                    raise
            self._work.progress.note("Another run has published first, so this one starts over with new pins")
            self._run.inputs = {}
        return self._compute_and_publish()

    def _judge_failure(self, error: BaseException) -> None:
        run = self._run
        with suppress(Exception):
            self._work.retry(self._publisher.settle)
        if run._is_published():
            run.outcome = SUCCEEDED
            return
        run.outcome = UNKNOWN if self._publisher.doubt else PARTIAL if run._count_published() else FAILED
        run.error = f"{type(error).__name__}: {error}".removesuffix(": ")[:_MOST_ERROR_CHARACTERS]
        for step in run.steps.values():
            step.outcome = FAILED if step.outcome == RUNNING else step.outcome

    def _conclude(self, is_told: bool = True) -> None:
        """To fail for want of a record would invite publishing again. The next run makes it up."""
        self._run.ended_at = now() if is_told else None
        with suppress(OSError):
            self._folder.save(self._run)
        try:
            self._record()
        except Exception as error:
            table = self._site.history.table_name
            warnings.warn(
                f"the end of run {self._run.id} could not be recorded in {table}: {error}", stacklevel=1
            )

    def _explain(self, error: BaseException) -> None:
        run = self._run
        failed = [step.name for step in run.steps.values() if step.outcome == FAILED]
        published = [name for name, output in run.outputs.items() if output.is_published]
        note = f"Run {run.id} stopped" + (f" in step {', '.join(failed)}" if failed else "")
        if published:
            note += f" after it had published to {', '.join(published)}."
        else:
            note += ", and may have published." if run.outcome == UNKNOWN else ", and published nothing."
        # Python 3.10 has no add_note.
        vars(error).update(run_id=run.id, __notes__=[*getattr(error, "__notes__", ()), note])

    def carry_out(self, keeps_pins: bool) -> Run:
        try:
            self._work_through(keeps_pins)
            self._run.outcome = SUCCEEDED
        except BaseException as error:
            self._judge_failure(error)
            if self._run.outcome != SUCCEEDED or not isinstance(error, Exception):
                # Its caller does not hear of a success, so a repeat of the run must find that.
                self._conclude(is_told=self._run.outcome != SUCCEEDED)
                self._explain(error)
                raise
        self._conclude()
        return self._run
