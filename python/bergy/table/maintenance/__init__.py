"""Keeping a table quick and small. Each operation starts from the table's newest version."""

from bergy.table.maintenance._base import MaintenanceReport
from bergy.table.maintenance._cleanup import Cleanup
from bergy.table.maintenance._compaction import Compaction
from bergy.table.maintenance._health import (
    Finding,
    Health,
    HealthReport,
    Problem,
    RunReport,
    Step,
    VerifyReport,
)

__all__ = [
    "Finding",
    "HealthReport",
    "MaintenanceReport",
    "MaintenanceTable",
    "Problem",
    "RunReport",
    "Step",
    "VerifyReport",
]


class MaintenanceTable(Compaction, Cleanup, Health):
    """Get one from `table.maintenance`. With `dry_run`, a method only reports what it would do."""
