"""What writes and scans report about themselves."""

from __future__ import annotations

from dataclasses import dataclass

from bergy import _html


def _numbers(report: ScanExplanation | ScanMetrics) -> dict[str, str]:
    return {
        name: f"{value:,}" if isinstance(value, int) else f"{value:.4f}"
        for name, value in vars(report).items()
        if isinstance(value, (int, float))
    }


def _as_html(title: str, report: ScanExplanation | ScanMetrics) -> str:
    facts = _numbers(report) | {"cause": report.cause, "remedy": report.remedy}
    return _html.titled(title, _html.facts(facts.items()))


def _aligned(report: ScanExplanation | ScanMetrics) -> str:
    numbers = _numbers(report)
    name_width, value_width = max(map(len, numbers)), max(map(len, numbers.values()))
    lines = [f"{name:<{name_width}}  {value:>{value_width}}" for name, value in numbers.items()]
    if report.cause:
        lines.append(f"Little is skipped, because of {report.cause}. {report.remedy}")
    return "\n".join(lines)


@dataclass(frozen=True)
class WriteResult:
    """One commit of rows."""

    snapshot_id: int | None  # None when nothing changed
    rows_inserted: int
    rows_updated: int
    rows_deleted: int
    files_added: int
    bytes_added: int
    seconds: float


@dataclass
class UpsertResult:
    rows_updated: int = 0
    rows_inserted: int = 0


@dataclass(frozen=True)
class ScanExplanation:
    """What planning kept. Totals are of the snapshot's live data."""

    manifests_total: int
    manifests_read: int
    files_total: int
    files_skipped_by_manifest: int
    files_skipped_by_partition: int
    files_skipped_by_statistics: int
    files_planned: int
    delete_files: int
    rows_total: int
    rows_planned: int
    bytes_planned: int
    planning_ratio: float  # files_planned / files_total
    files_without_statistics: int  # planned, with no bounds for a column of the filter
    cause: str | None  # of poor pruning: "missing statistics" or "unsorted files"
    remedy: str | None

    def __str__(self) -> str:
        return _aligned(self)

    def _repr_html_(self) -> str:
        return _as_html("What planning kept", self)


@dataclass(frozen=True)
class ScanMetrics:
    """What a scan's last read or count did, so far."""

    files_opened: int
    row_groups_read: int
    row_groups_skipped_by_statistics: int
    row_groups_skipped_by_dictionary: int
    row_groups_skipped_by_bloom_filter: int
    rows_skipped_by_page_index: int
    rows_read: int  # those that no pruning removed
    rows_returned: int
    bytes_read: int
    refinement_ratio: float  # rows_returned / rows_read
    cause: str | None  # the plan's, or disorder inside the files
    remedy: str | None

    def __str__(self) -> str:
        return _aligned(self)

    def _repr_html_(self) -> str:
        return _as_html("What the last read did", self)
