"""Whether a table is sound, whether it is in good shape, and keeping it so."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import starmap
from typing import Any

from bergy import _native
from bergy.table.maintenance._base import MaintenanceReport, OfTable

# In the order of bergy_step_outcome.
_OUTCOMES = ("unneeded", "done", "skipped", "failed")


@dataclass(frozen=True)
class Problem:
    file: str
    cause: str

    def __str__(self) -> str:
        return f"{self.file}: {self.cause}"


@dataclass(frozen=True)
class VerifyReport:
    """The counts are of what was checked. A file that several snapshots share counts once."""

    problems: tuple[Problem, ...]
    snapshots: int
    manifests: int
    data_files: int
    delete_files: int
    statistics_files: int
    rows_decoded: int

    @property
    def ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems)) or "No problems"


@dataclass(frozen=True)
class Finding:
    name: str
    message: str
    command: str  # for a shell; it mends the finding
    figures: dict[str, int]

    def __str__(self) -> str:
        return f"{self.name}: {self.message}\n    {self.command}"


@dataclass(frozen=True)
class HealthReport:
    """Files and manifests are those of the head of main."""

    findings: tuple[Finding, ...]
    snapshots: int
    manifests: int
    data_files: int
    data_bytes: int
    data_rows: int  # deleted ones too
    position_delete_files: int
    deletion_vectors: int
    equality_delete_files: int

    @property
    def ok(self) -> bool:
        return not self.findings

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings)) or "Nothing to mend"


@dataclass(frozen=True)
class Step:
    table: str
    name: str
    outcome: str  # "unneeded", "done", "skipped" or "failed"
    reason: str | None  # why it was skipped or failed
    report: MaintenanceReport

    def __str__(self) -> str:
        said = f"{self.outcome}: {self.reason}" if self.reason else self.report
        return f"{self.table} {self.name}: {said}"


@dataclass(frozen=True)
class RunReport:
    steps: tuple[Step, ...]
    dry_run: bool

    @property
    def ok(self) -> bool:
        """False when a step failed. A skipped one is no failure."""
        return all(step.outcome != "failed" for step in self.steps)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "\n".join(str(step) for step in self.steps if step.outcome != "unneeded") or "Nothing to do"


def run_report(steps: list[tuple[str, str, int, str | None, dict[str, Any]]], dry_run: bool) -> RunReport:
    return RunReport(
        tuple(
            Step(table, name, _OUTCOMES[outcome], reason, MaintenanceReport(**counts, dry_run=dry_run))
            for table, name, outcome, reason, counts in steps
        ),
        dry_run,
    )


class Health(OfTable):
    def verify(
        self, *, deep: bool = False, snapshot_id: int | None = None, dry_run: bool = False
    ) -> VerifyReport:
        """Checks that the files of all snapshots, or of one, are there with their recorded sizes.

        `deep` decodes them too, and checks their counts, bounds and partitions. Problems raise nothing.
        It changes nothing, with `dry_run` or without.
        """
        handle = self.tbl._handle
        problems, counts = _native.table_verify(handle, deep, snapshot_id is not None, snapshot_id or 0)
        return VerifyReport(tuple(starmap(Problem, problems)), **counts)

    def health(self, *, dry_run: bool = False) -> HealthReport:
        """Finds what slows the table down or wastes space, from its metadata alone.

        It changes nothing, with `dry_run` or without.
        """
        findings, counts = _native.table_health(self.tbl._handle)
        return HealthReport(tuple(starmap(Finding, findings)), **counts)

    def run(self, *, dry_run: bool = False) -> RunReport:
        """Does the safe operations in order. One that meets another writer or a refusal is skipped."""
        return run_report(_native.table_maintain(self.tbl._handle, dry_run), dry_run)
