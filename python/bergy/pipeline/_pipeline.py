"""Declaring a pipeline, and the ways to run it."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar, overload

from bergy import _convert
from bergy.catalog import Catalog, connect
from bergy.checks import _ROW_COUNT_WITHIN, Check
from bergy.expressions import BooleanExpression
from bergy.pipeline import _fingerprint, _plan, _state
from bergy.pipeline._definition import Input, Output, Step, table_name
from bergy.pipeline._graph import Graph, did_you_mean
from bergy.pipeline._history import History
from bergy.pipeline._plan import Plan
from bergy.pipeline._progress import Progress
from bergy.pipeline._publishing import Site
from bergy.pipeline._records import Run
from bergy.pipeline._runner import LAST_RUN, Options, Runner
from bergy.table._audit import CheckLike
from bergy.table._row_changes import write_options
from bergy.typedef import EMPTY_DICT, Identifier, Properties

_Function = TypeVar("_Function", bound=Callable[..., Any])

_EXECUTORS = (None, "local", "ray")
# A name is also a file's, once it is quoted.
_NAME = re.compile(r"[^\x00-\x1f]+")
_MOST_NAME_BYTES = 80
_NO_OUTPUT = Output("", "append", None, (), None, (), (), {}, {})

# A file that runs its pipeline by itself would publish twice, and even for --dry-run.
is_loading_file = ContextVar("is_loading_file", default=False)


def _require_name(what: str, name: object) -> None:
    if not (isinstance(name, str) and _NAME.fullmatch(name) and len(name.encode()) <= _MOST_NAME_BYTES):
        raise ValueError(f"{what} must be text of 1 to {_MOST_NAME_BYTES} bytes; got {name!r}")


def _require_age(what: str, age: object) -> None:
    if not isinstance(age, timedelta) or age < timedelta():
        raise ValueError(f"{what} must be a timedelta that is not negative; got {age!r}")


def _id_of(run: str | Run) -> str:
    if not isinstance(run, (str, Run)):
        raise TypeError(f"expected a run, its id, or {LAST_RUN!r}; got {run!r}")
    return run.id if isinstance(run, Run) else run


def _is_interactive(step: Step) -> bool:
    """As in a notebook, where a cell is run again to change its step."""
    return _fingerprint.home_of(step.function) == "__main__" and not hasattr(
        sys.modules["__main__"], "__file__"
    )


def _check_step(step: Step) -> None:
    for check in step.checks:
        is_built_in = isinstance(check, (Check, str, BooleanExpression))
        if not is_built_in and not (callable(check) and step.output):
            raise TypeError(
                f"a check of step {step.name} must be from bergy.checks, a filter or, if the step writes a "
                f"table, a function of its scan; got {check!r}"
            )
        if isinstance(check, Check) and check._kind == _ROW_COUNT_WITHIN and not step.output:
            raise ValueError(f"step {step.name} writes no table, so {check} has no earlier count to go by")
    if output := step.output:
        write_options(None, output.snapshot_properties, mode=output.mode, schema_mode=output.schema_mode)
        for option, given, mode in (
            ("where", output.where, "overwrite"),
            ("join_cols", output.join_cols, "upsert"),
        ):
            if given and output.mode != mode:
                raise ValueError(f"step {step.name} has {option}=, which needs mode={mode!r}")


class Pipeline:
    """Steps that run as one job. With no catalog, it takes the one of `bergy run`, or else `bergy.connect()`.

    `history` names the table of runs, and `state_dir` the folder of intermediates. With `atomic=False`,
    several outputs are published one by one. `retries` is for network errors and conflicts.
    """

    def __init__(
        self,
        name: str,
        catalog: Catalog | None = None,
        *,
        history: str | Identifier = "ops.run_history",
        state_dir: str | os.PathLike[str] | None = None,
        keep_intermediates: timedelta = timedelta(days=7),
        atomic: bool = True,
        retries: int = 3,
        max_parallel: int | None = None,
    ) -> None:
        _require_name("a pipeline's name", name)
        _require_age("keep_intermediates", keep_intermediates)
        if catalog is not None and not isinstance(catalog, Catalog):
            raise TypeError(f"expected a catalog, as from bergy.connect; got {type(catalog).__name__}")
        if retries < 0 or (max_parallel is not None and max_parallel < 1):
            raise ValueError("retries must be at least 0, and max_parallel at least 1")
        self.name = name
        self._catalog = catalog
        self._history_table = table_name(history)
        self._state_dir = None if state_dir is None else Path(state_dir).absolute()
        self._keep_intermediates = keep_intermediates
        self._is_atomic = atomic
        self._retries = retries
        self._max_parallel = max_parallel
        self._steps: dict[str, Step] = {}

    @property
    def catalog(self) -> Catalog:
        if self._catalog is None:
            self._catalog = connect()
        return self._catalog

    @catalog.setter
    def catalog(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def _add(self, step: Step) -> None:
        _check_step(step)
        if step.name in self._steps and not _is_interactive(step):
            raise ValueError(f"the pipeline has a step {step.name} already; give one of them another name=")
        others = [other for other in self._steps.values() if other.name != step.name]
        writers = {other.output.table: f"step {other.name}" for other in others if other.output}
        writers[self._history_table] = "the history of runs"
        if step.output and step.output.table in writers:
            raise ValueError(
                f"step {step.name} writes {step.output.table}, and so does {writers[step.output.table]}"
            )
        self._steps[step.name] = step

    @overload
    def step(self, function: _Function, /, **options: Any) -> _Function: ...

    @overload
    def step(self, /, **options: Any) -> Callable[[_Function], _Function]: ...

    def step(  # type: ignore[misc]
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        name: str | None = None,
        reads: Mapping[str, Input | str] = EMPTY_DICT,
        writes: str | Identifier | None = None,
        mode: str = "append",
        where: str | BooleanExpression | None = None,
        join_cols: Iterable[str] | None = None,
        schema_mode: str | None = None,
        partition_by: Iterable[str] | None = None,
        sort_by: Iterable[str] | None = None,
        table_properties: Properties = EMPTY_DICT,
        snapshot_properties: Properties = EMPTY_DICT,
        checks: CheckLike | Iterable[CheckLike] = (),
        requirements: Iterable[str] | None = None,
        cache: bool = True,
    ) -> Any:
        """Adds a function as a step, and gives it back unchanged.

        Each of its parameters is a key of `reads`, another step, or a parameter of the run. With `writes`,
        its rows go to that table as by `Catalog.write`. `cache=False` is for one that reads from elsewhere.
        """
        if not isinstance(reads, Mapping):
            raise TypeError("reads maps the function's parameters to tables, as in {'orders': 'shop.orders'}")
        inputs = {key: given if isinstance(given, Input) else Input(given) for key, given in reads.items()}
        output = Output(
            table="" if writes is None else table_name(writes),
            mode=mode,
            where=where,
            join_cols=_convert.names(join_cols or ()),
            schema_mode=schema_mode,
            partition_by=_convert.names(partition_by or ()),
            sort_by=_convert.names(sort_by or ()),
            table_properties=dict(table_properties),
            snapshot_properties=dict(snapshot_properties),
        )
        if writes is None and output != _NO_OUTPUT:
            raise ValueError("the options of a write need writes=, which names the table")
        needed = None if requirements is None else _convert.names(requirements)
        rules = (checks,) if isinstance(checks, str) or not isinstance(checks, Iterable) else tuple(checks)

        def add(function: _Function) -> _Function:
            own_name = name or getattr(function, "__name__", "")
            if not callable(function) or not own_name.isidentifier():
                raise TypeError(
                    f"a step is a function whose name, or name=, is an identifier; got {function!r}"
                )
            self._add(
                Step(own_name, function, inputs, None if writes is None else output, rules, needed, cache)
            )
            return function

        return add if function is None else add(function)

    def _forced(self, force: bool | Iterable[str]) -> frozenset[str]:
        names = (self._steps if force else ()) if isinstance(force, bool) else _convert.names(force)
        for name in names:
            if name not in self._steps:
                raise ValueError(f"there is no step {name} to force{did_you_mean(name, self._steps)}")
        return frozenset(names)

    @contextmanager
    def _runner(
        self,
        force: bool | Iterable[str],
        executor: str | None,
        retention: timedelta | None,
        shows_progress: bool,
    ) -> Iterator[Runner]:
        if is_loading_file.get():
            raise RuntimeError('`bergy run` starts the run; put this call under `if __name__ == "__main__":`')
        _convert.choice("executor", executor, _EXECUTORS)
        options = Options(
            self._forced(force),
            executor == "ray",
            self._max_parallel,
            self._retries,
            retention,
            self._keep_intermediates,
        )
        state = _state.State(self._state_dir or _state.default_folder(self.catalog), self.name)
        site = Site(self.catalog, self._history(), state, self._is_atomic)
        with Progress(sys.stderr if shows_progress else None) as progress:
            yield Runner(self.name, dict(self._steps), site, options, progress)

    def run(
        self,
        params: Mapping[str, Any] | None = None,
        *,
        resume: str | Run | None = None,
        run_id: str | None = None,
        force: bool | Iterable[str] = False,
        tag_inputs: timedelta | None = None,
        executor: str | None = None,
        progress: bool = False,
    ) -> Run:
        """Runs the steps and publishes their outputs. A failure raises its cause, which gains a `run_id`.

        `resume` goes on with a run, or with the "last". `run_id` names the run, so that repeating the call
        resumes it. `force` runs all steps, or those named, even where nothing has changed. `tag_inputs` keeps
        the inputs for replays. `executor="ray"` runs the steps on Ray. `progress` prints to standard error.
        """
        if run_id is not None:
            _require_name("run_id", run_id)
            if resume is not None or run_id == LAST_RUN:
                raise ValueError(f"run_id cannot be {LAST_RUN!r}, nor go with resume")
        if tag_inputs is not None:
            _require_age("tag_inputs", tag_inputs)
        with self._runner(force, executor, tag_inputs, progress) as runner:
            if resume is None:
                return runner.start(params or {}, run_id)
            return runner.resume(_id_of(resume), params or {})

    def replay(self, run_id: str | Run, *, executor: str | None = None, progress: bool = False) -> Run:
        """Runs today's steps on that run's snapshots and parameters, and writes to the result's `branch`."""
        with self._runner(False, executor, None, progress) as runner:
            return runner.replay(_id_of(run_id))

    def plan(self, params: Mapping[str, Any] | None = None) -> Plan:
        """The graph, and the files and bytes that each input would read."""
        graph = Graph(self._steps, params or {})
        graph.warn_of_unused_parameters(stacklevel=2)
        return _plan.make(self.catalog, self.name, graph)

    def _history(self) -> History:
        return History(self.catalog, self._history_table, self.name)

    def history(self) -> list[Run]:
        """Every attempt at a run, the oldest first."""
        return self._history().find()

    def __repr__(self) -> str:
        return f"Pipeline({self.name!r}, steps=[{', '.join(self._steps)}])"
