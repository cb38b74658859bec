"""`bergy run`. The C command has checked the usage."""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import signal
import sys
import traceback
import types
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from bergy import _arrow, _command, _native
from bergy.pipeline import Pipeline, Plan, Run, _history
from bergy.pipeline._pipeline import is_loading_file

_TABLE_FORMAT = 3  # bergy_text_format
_PACKAGE = str(Path(__file__).parents[1]) + os.sep


def _load(path: Path) -> list[Pipeline]:
    """As Python runs a script, but under its own name, so that a guarded main part is left out."""
    name = path.stem if path.stem.isidentifier() and path.stem not in sys.modules else "__pipeline__"
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = str(path.absolute())
    sys.path.insert(0, str(path.absolute().parent))
    sys.argv = [str(path)]
    is_loading_file.set(True)
    exec(compile(path.read_bytes(), module.__file__, "exec", dont_inherit=True), vars(module))
    is_loading_file.set(False)
    return list(dict.fromkeys(value for value in vars(module).values() if isinstance(value, Pipeline)))


def _choose(options: argparse.Namespace) -> Pipeline:
    found = _load(Path(options.file))
    chosen = [pipeline for pipeline in found if options.pipeline in (None, pipeline.name)]
    if not found:
        raise ValueError(f"{options.file} has no variable that holds a bergy.pipeline.Pipeline")
    if len(chosen) != 1:
        names = ", ".join(pipeline.name for pipeline in found)
        raise ValueError(f"{options.file} has the pipelines {names}; choose one with --pipeline")
    if options.warehouse is not None or options.catalog is not None:
        chosen[0].catalog = _command.open_catalog(options)
    return chosen[0]


@contextmanager
def _output_as_errors() -> Iterator[None]:
    """What the user's code prints must not get among the results."""
    results = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(results, 1)
        os.close(results)


def _print_json(value: Any) -> None:
    print(json.dumps(value, default=datetime.isoformat))


def _as_json(run: Run) -> dict[str, Any]:
    row = _history.to_row(run)
    return {key: value for key, value in row.items() if key not in ("typed_parameters", "format_version")}


def _show_plan(plan: Plan, as_json: bool) -> None:
    if as_json:
        _print_json(dataclasses.asdict(plan))
    else:
        print(plan)


def _show_history(runs: list[Run], as_json: bool) -> None:
    if as_json:
        _print_json([_as_json(run) for run in runs])
        return
    rows = [
        {
            "run_id": run.id,
            "attempt": run.attempt,
            "outcome": run.outcome,
            "started_at": f"{run.started_at:%Y-%m-%d %H:%M:%S}",
            "seconds": f"{(run.ended_at - run.started_at).total_seconds():.1f}" if run.ended_at else "",
            "parameters": " ".join(
                f"{name}={value}" for name, value in _history.to_row(run)["parameters"].items()
            ),
            "note": (run.error or (f"replay of {run.replay_of}" if run.replay_of else "")).partition("\n")[0],
        }
        for run in runs
    ]
    if rows:
        stream = _arrow.require("pyarrow").Table.from_pylist(rows).__arrow_c_stream__()
        _native.write_text(stream, _TABLE_FORMAT, sys.stdout.fileno())


def _show_run(run: Run, as_json: bool) -> None:
    if as_json:
        _print_json(_as_json(run))
        return
    print(f"Run {run.id} {run.outcome}.")
    for name, output in run.outputs.items():
        snapshot = "" if output.snapshot_id is None else f"snapshot {output.snapshot_id} "
        print(f"Published {snapshot}to {f'the branch {run.branch} of ' if run.replay_of else ''}{name}.")


def _act(options: argparse.Namespace) -> Plan | Run | list[Run]:
    pipeline = _choose(options)
    params = dict(pair.split("=", 1) for pair in options.param)
    if options.history:
        return pipeline.history()[::-1]
    if options.dry_run:
        return pipeline.plan(params)
    if options.replay is not None:
        return pipeline.replay(options.replay, executor=options.executor, progress=not options.quiet)
    return pipeline.run(
        params,
        resume=options.resume,
        run_id=options.run_id,
        force=options.force or options.force_step,
        tag_inputs=options.tag_inputs,
        executor=options.executor,
        progress=not options.quiet,
    )


def _show_cause(error: BaseException) -> None:
    """The traceback from where the user's code begins, if it has a part in it."""
    frames = error.__traceback__
    while frames and (frames.tb_frame.f_code.co_filename.startswith(_PACKAGE) or _is_standard(frames)):
        frames = frames.tb_next
    notes = vars(error).pop("__notes__", [])
    if frames or type(error.__cause__).__name__ == "_RemoteTracebackError":
        traceback.print_exception(type(error), error, frames)
    for note in notes:
        print(note, file=sys.stderr)
    if hasattr(error, "run_id"):
        print(f"To go on with it, add --resume {error.run_id}", file=sys.stderr)


def _is_standard(frames: types.TracebackType) -> bool:
    return frames.tb_frame.f_globals.get("__name__", "").partition(".")[0] in sys.stdlib_module_names


def _work(options: argparse.Namespace) -> None:
    try:
        with _output_as_errors():
            result = _act(options)
    except BaseException as error:
        _show_cause(error)
        if isinstance(error, (SystemExit, BrokenPipeError)):
            raise RuntimeError(f"the pipeline's code raised {error!r}") from None
        raise
    if isinstance(result, Plan):
        _show_plan(result, options.json)
    elif isinstance(result, list):
        _show_history(result, options.json)
    elif options.json or not options.quiet:
        _show_run(result, options.json)


def _age(text: str) -> timedelta | None:
    """The C command repeats the option, in milliseconds."""
    return timedelta(milliseconds=int(text[:-2])) if text.endswith("ms") else None


def main() -> int:
    parser = _command.make_parser("run")
    parser.add_argument("file")
    for name in ("--param", "--force-step"):
        parser.add_argument(name, action="append", default=[])
    for name in ("--pipeline", "--resume", "--replay", "--run-id", "--executor"):
        parser.add_argument(name)
    for name in ("--dry-run", "--history", "--force", "--quiet"):
        parser.add_argument(name, action="store_true")
    parser.add_argument("--tag-inputs", type=_age)
    options = parser.parse_args()

    # That is how an orchestrator stops a job, which should then clean up and be recorded.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    warnings.formatwarning = lambda message, *_, **__: f"bergy: {message}\n"
    return _command.run(lambda: _work(options))
