"""Giving every step its result: one that is kept, or a new one."""

from __future__ import annotations

import copy
import hashlib
import os
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bergy import checks
from bergy.checks import Check
from bergy.exceptions import AuditFailedError
from bergy.expressions import BooleanExpression
from bergy.pipeline import _environments, _parameters, _pins, _ray, _results, _schedule, _task
from bergy.pipeline._annotations import TABLE, Form
from bergy.pipeline._fingerprint import Fingerprint
from bergy.pipeline._graph import Graph, Node
from bergy.pipeline._progress import Progress
from bergy.pipeline._records import CACHED, FAILED, RUNNING, SUCCEEDED, Run
from bergy.pipeline._results import Facts
from bergy.pipeline._retry import Retry
from bergy.pipeline._state import Result, RunFolder
from bergy.pipeline._task import Stored, Task
from bergy.table import Table
from bergy.table._scan import BaseScan

# Steps that wait for a server overlap well on few cores too.
_FEWEST_AT_ONCE = 4


class Work(NamedTuple):
    """What an attempt has to do, and with what."""

    graph: Graph
    code: Mapping[str, Fingerprint]
    forced: frozenset[str]
    is_on_ray: bool
    most_at_once: int | None
    retry: Retry
    progress: Progress


class _StoppedError(Exception):
    """The run has been interrupted."""


class Computation:
    def __init__(self, work: Work, run: Run, folder: RunFolder, sources: Mapping[str, Table]) -> None:
        self._work = work
        self._run = run
        self._folder = folder
        self._sources = sources
        self._results: dict[str, Result] = {}
        self._is_stopped = False

    def results(self) -> dict[str, Result]:
        nodes = self._work.graph.nodes
        if self._work.is_on_ray:
            _ray.connect()
        usual = len(nodes) if self._work.is_on_ray else max(len(os.sched_getaffinity(0)), _FEWEST_AT_ONCE)
        needs = {name: node.needs for name, node in nodes.items()}
        try:
            _schedule.run_in_order(needs, self._do, self._work.most_at_once or usual)
        finally:
            self._is_stopped = True
        return self._results

    def _key(self, node: Node) -> str:
        """An earlier step counts by its very result, since running it again may give other rows."""
        step = node.step
        parts: list[object] = [
            step.name,
            self._work.code[step.name].code_hash,
            None if step.is_cached else self._run.id,
            None if step.requirements is None else _environments.identity_of(step.requirements),
            _parameters.dumps(node.values),
            node.forms,
            [self._results[name].path.stem for name in node.needs],
        ]
        for name, given in step.reads.items():
            pin = self._run.inputs[given.table]
            start = [pin.from_snapshot_id] if given.incremental else None
            parts.append((name, given, pin.table_uuid, pin.snapshot_id, pin.schema_id, start))
        return hashlib.sha256(ascii(parts).encode()).hexdigest()

    def _table(self, node: Node, name: str) -> tuple[Form, BaseScan | Stored]:
        if name in node.needs:
            result = self._results[name]
            return node.forms[name], Stored(result.path, result.facts.rows_out or 0)
        given = node.step.reads[name]
        return node.forms[name], _pins.scan(self._sources[given.table], self._run.inputs[given.table], given)

    def _count_rows(self, name: str, count: int) -> None:
        if self._is_stopped:
            raise _StoppedError
        self._run.steps[name].rows_out = count

    def _executor(self, node: Node) -> Callable[[Task], Facts]:
        if self._work.is_on_ray:
            return _ray.execute
        if node.step.requirements is not None:
            return _environments.execute
        return partial(_task.execute, on_rows=partial(self._count_rows, node.step.name))

    def _execute(self, node: Node) -> Result:
        step, target = node.step, self._folder.new_file()
        rowless = [name for name in node.needs if self._results[name].facts.rows_out is None]
        values = copy.deepcopy(node.values) | dict.fromkeys(rowless)
        tables = {name: self._table(node, name) for name in node.forms if name not in rowless}
        libraries = self._work.code[step.name].libraries
        task = Task(step.name, step.function, values, tables, libraries, step.requirements, target)
        try:
            return Result(target, self._executor(node)(task))
        except BaseException:
            target.unlink(missing_ok=True)
            raise

    def _require_rows(self, node: Node, result: Result) -> None:
        """A step that only waits for this one has no annotation for it, and gets the None."""
        step, nodes = node.step, self._work.graph.nodes.values()
        is_needed = any(other.forms[step.name] != TABLE for other in nodes if step.name in other.needs)
        if result.facts.rows_out is None and (step.output or step.checks or is_needed):
            raise TypeError(f"step {step.name} returned None, but its rows are needed")

    def _check(self, node: Node, path: Path) -> None:
        """An output's checks are its audit's."""
        given = [
            checks.holds(check) if isinstance(check, BooleanExpression) else check
            for check in node.step.checks
        ]
        results = [check(_results.stream(path)) for check in given if isinstance(check, Check)]
        if failures := [result for result in results if not result]:
            count = f"{len(failures)} of {len(results)}"
            heading = f"step {node.step.name} failed {count} checks, so nothing was published:"
            raise AuditFailedError("\n".join([heading, *(f"  {failure}" for failure in failures)]), failures)

    def _obtain(self, node: Node) -> tuple[Result, str]:
        key, record = self._key(node), self._run.steps[node.step.name]
        if node.step.name not in self._work.forced and (kept := self._folder.find(key)):
            return kept, CACHED
        record.outcome = RUNNING
        self._work.progress.step_changed(record)
        result = self._work.retry(partial(self._execute, node))
        self._folder.keep(key, result)
        return result, SUCCEEDED

    def _do(self, name: str) -> None:
        node, record = self._work.graph.nodes[name], self._run.steps[name]
        started = time.perf_counter()
        outcome = FAILED
        try:
            result, obtained = self._obtain(node)
            record.rows_in, record.rows_out = result.facts.rows_in, result.facts.rows_out
            self._require_rows(node, result)
            if not node.step.output:
                self._check(node, result.path)
            self._results[name], outcome = result, obtained
        finally:
            if not self._is_stopped:
                record.outcome, record.seconds = outcome, time.perf_counter() - started
                self._work.progress.step_changed(record)
        if not self._is_stopped:
            self._folder.save(self._run)
