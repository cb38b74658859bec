"""The table of runs, with one row for each attempt.

This is a stored format. A later release may add columns and fields, which this one passes over. One that
changes what they mean raises `format_version`.
"""

from __future__ import annotations

import dataclasses
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

from bergy import _arrow
from bergy.exceptions import NoSuchTableError
from bergy.expressions import BooleanExpression, EqualTo, In, IsNull
from bergy.pipeline import _parameters
from bergy.pipeline._records import PARTIAL, RUNNING, SUCCEEDED, UNKNOWN, Pin, Publication, Run, StepRun
from bergy.table._scan import ALWAYS_TRUE

if TYPE_CHECKING:
    import pyarrow as pa

    from bergy.catalog import Catalog

_Part = TypeVar("_Part", Pin, Publication, StepRun)

_FORMAT_VERSION = 1
_PROPERTIES = {
    # Ids that are cut to 16 letters would look alike, and so conflict.
    "write.metadata.metrics.column.run_id": "full",
    "write.metadata.delete-after-commit.enabled": "true",
}


def _schema() -> pa.Schema:
    arrow = _arrow.require("pyarrow")
    text, integer, long, truth = arrow.string(), arrow.int32(), arrow.int64(), arrow.bool_()
    moment = arrow.timestamp("us", "UTC")

    def list_of(**fields: pa.DataType) -> pa.DataType:
        return arrow.list_(arrow.struct(fields.items()))

    columns = {
        "run_id": text,
        "attempt": integer,
        "pipeline": text,
        "parameters": arrow.map_(text, text),
        "started_at": moment,
        "ended_at": moment,
        "outcome": text,
        "error": text,
        "branch": text,
        "replay_of": text,
        "inputs": list_of(
            table_name=text,
            table_uuid=text,
            snapshot_id=long,
            schema_id=integer,
            is_incremental=truth,
            from_snapshot_id=long,
        ),
        "outputs": list_of(
            table_name=text,
            step=text,
            is_published=truth,
            snapshot_id=long,
            parent_snapshot_id=long,
            audit_branch=text,
            publications_before=long,
        ),
        "steps": list_of(
            name=text, outcome=text, rows_in=long, rows_out=long, seconds=arrow.float64(), code_hash=text
        ),
        "typed_parameters": text,
        "format_version": integer,
    }
    return arrow.schema(columns.items())


def _as_utf8(value: object) -> str:
    return str(value).encode(errors="backslashreplace").decode()


def to_row(run: Run) -> dict[str, Any]:
    """With no type that JSON lacks, but for the times."""
    return {
        "run_id": run.id,
        "attempt": run.attempt,
        "pipeline": run.pipeline,
        "parameters": {name: _as_utf8(value) for name, value in run.params.items()},
        "started_at": run.started_at,
        "ended_at": run.ended_at,
        "outcome": run.outcome,
        "error": run.error and _as_utf8(run.error),
        "branch": run.branch,
        "replay_of": run.replay_of,
        "inputs": [dataclasses.asdict(pin) for pin in run.inputs.values()],
        "outputs": [dataclasses.asdict(output) for output in run.outputs.values()],
        "steps": [dataclasses.asdict(step) for step in run.steps.values()],
        "typed_parameters": _parameters.dumps(run.params),
        "format_version": _FORMAT_VERSION,
    }


def _parts(kind: type[_Part], key: str, rows: list[dict[str, Any]]) -> dict[str, _Part]:
    names = [field.name for field in dataclasses.fields(kind)]
    return {row[key]: kind(**{name: row[name] for name in names}) for row in rows}


def _moment(value: datetime | str) -> datetime:
    return datetime.fromisoformat(value) if isinstance(value, str) else value


def from_row(row: dict[str, Any]) -> Run:
    if row["format_version"] != _FORMAT_VERSION:
        raise NotImplementedError(f"run {row['run_id']} was recorded by a later release of Bergy; upgrade")
    return Run(
        id=row["run_id"],
        params=_parameters.loads(row["typed_parameters"]),
        started_at=_moment(row["started_at"]),
        ended_at=row["ended_at"] and _moment(row["ended_at"]),
        inputs=_parts(Pin, "table_name", row["inputs"]),
        outputs=_parts(Publication, "table_name", row["outputs"]),
        steps=_parts(StepRun, "name", row["steps"]),
        **{name: row[name] for name in ("pipeline", "attempt", "replay_of", "branch", "outcome", "error")},
    )


class History:
    """Of one pipeline."""

    def __init__(self, catalog: Catalog, table_name: str, pipeline: str) -> None:
        self._catalog = catalog
        self.table_name = table_name
        self._pipeline = pipeline

    def save(self, run: Run) -> None:
        """Replaces the attempt's row, so it is safe to repeat."""
        self._catalog.write(
            self.table_name,
            _arrow.require("pyarrow").Table.from_pylist([to_row(run)], _schema()),
            "overwrite",
            where=EqualTo("run_id", run.id) & EqualTo("started_at", run.started_at),
            table_properties={} if self._catalog.table_exists(self.table_name) else _PROPERTIES,
        )

    def find(self, row_filter: BooleanExpression = ALWAYS_TRUE) -> list[Run]:
        """The oldest first."""
        try:
            table = self._catalog.load_table(self.table_name)
        except NoSuchTableError:
            return []
        if missing := set(_schema().names) - set(table.schema().column_names):
            raise ValueError(
                f"{self.table_name} is no history of runs, since it lacks the column {min(missing)}; "
                "name another table with history="
            )
        rows = table.scan(EqualTo("pipeline", self._pipeline) & row_filter).to_arrow().to_pylist()
        return sorted(map(from_row, rows), key=lambda run: run.started_at)

    def attempts(self, *run_ids: str) -> list[Run]:
        return sorted(self.find(In("run_id", run_ids)), key=lambda run: run.attempt) if run_ids else []

    def find_unfinished(self) -> list[list[Run]]:
        """The attempts of each run that may have published without its caller hearing of it."""
        is_untold = EqualTo("outcome", SUCCEEDED) & IsNull("ended_at")
        found = self.find(In("outcome", (RUNNING, UNKNOWN, PARTIAL)) | is_untold)
        runs: dict[str, list[Run]] = {run.id: [] for run in found}
        for attempt in self.attempts(*runs):
            runs[attempt.id].append(attempt)
        return [
            attempts
            for attempts in runs.values()
            if attempts and not any(run.outcome == SUCCEEDED and run.ended_at for run in attempts)
        ]
