"""What is known of a run. The names of these fields are those of the history table."""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any

from bergy.table.refs import MAIN_BRANCH

# Outcomes of runs and of steps.
RUNNING = "running"
SUCCEEDED = "succeeded"
FAILED = "failed"
# Of runs.
KILLED = "killed"
PARTIAL = "partial"
UNKNOWN = "unknown"
# Of steps.
PENDING = "pending"
CACHED = "cached"


def now() -> datetime:
    return datetime.now(timezone.utc)


def new_run_id() -> str:
    return f"{now():%Y%m%d-%H%M%S}-{secrets.token_hex(5)}"


@dataclass
class Pin:
    """The version of a table that a run reads."""

    table_name: str
    table_uuid: str | None
    snapshot_id: int | None  # None for a table that had no snapshot
    schema_id: int
    is_incremental: bool = False
    from_snapshot_id: int | None = None  # None for changes from the start


@dataclass
class Publication:
    """A run's part in one output table."""

    table_name: str
    step: str
    is_published: bool = False
    snapshot_id: int | None = None
    parent_snapshot_id: int | None = None  # until it is published, the head when the run began
    audit_branch: str | None = None
    publications_before: int = 0  # by this pipeline, when the run began


@dataclass
class StepRun:
    name: str
    code_hash: str
    outcome: str = PENDING
    rows_in: int | None = None
    rows_out: int | None = None
    seconds: float | None = None


@dataclass
class Run:
    """One attempt at a run. `inputs` and `outputs` are by table, and `steps` by name."""

    id: str
    pipeline: str
    params: dict[str, Any]
    attempt: int = 1
    replay_of: str | None = None
    branch: str = MAIN_BRANCH  # that it publishes to
    outcome: str = RUNNING
    error: str | None = None
    started_at: datetime = field(default_factory=now)
    ended_at: datetime | None = None
    inputs: dict[str, Pin] = field(default_factory=dict)
    outputs: dict[str, Publication] = field(default_factory=dict)
    steps: dict[str, StepRun] = field(default_factory=dict)

    def _count_published(self) -> int:
        return sum(output.is_published for output in self.outputs.values())

    def _is_published(self) -> bool:
        return 0 < len(self.outputs) == self._count_published()
