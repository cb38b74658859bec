"""What writes and scans report about themselves."""

from dataclasses import dataclass
from typing import NamedTuple

from bergy import _html


def _values(report: NamedTuple) -> list[str]:
    return [f"{value:,}" if isinstance(value, int) else f"{value:.4f}" for value in report]


def _as_html(title: str, report: NamedTuple) -> str:
    return _html.titled(title, _html.facts(zip(report._fields, _values(report), strict=True)))


def _aligned(report: NamedTuple) -> str:
    values = _values(report)
    name_width, value_width = max(map(len, report._fields)), max(map(len, values))
    lines = zip(report._fields, values, strict=True)
    return "\n".join(f"{name:<{name_width}}  {value:>{value_width}}" for name, value in lines)


class WriteResult(NamedTuple):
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


class ScanExplanation(NamedTuple):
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

    def __str__(self) -> str:
        return _aligned(self)

    def _repr_html_(self) -> str:
        return _as_html("What planning kept", self)


class ScanMetrics(NamedTuple):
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

    def __str__(self) -> str:
        return _aligned(self)

    def _repr_html_(self) -> str:
        return _as_html("What the last read did", self)
