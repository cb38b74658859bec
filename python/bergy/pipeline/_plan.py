"""What a run would do, found without running a step or writing anything."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bergy.pipeline import _pins
from bergy.pipeline._definition import Input
from bergy.pipeline._graph import Graph
from bergy.pipeline._records import Pin
from bergy.table import DataScan, Table
from bergy.table.snapshots import Operation

if TYPE_CHECKING:
    from bergy.catalog import Catalog


@dataclass(frozen=True)
class PlannedInput:
    argument: str
    table_name: str
    snapshot_id: int | None
    is_incremental: bool
    from_snapshot_id: int | None
    files_planned: int
    bytes_planned: int

    def __str__(self) -> str:
        version = "with no snapshot" if self.snapshot_id is None else f"at snapshot {self.snapshot_id}"
        if self.is_incremental:
            version += f", changes since {self.from_snapshot_id or 'the start'}"
        files = f"{self.files_planned:,} file{'' if self.files_planned == 1 else 's'}"
        return f"reads {self.table_name} {version}: {files}, {self.bytes_planned:,} bytes"


@dataclass(frozen=True)
class PlannedStep:
    name: str
    needs: list[str]
    inputs: list[PlannedInput]
    writes: str | None
    mode: str | None
    requirements: list[str] | None


@dataclass(frozen=True)
class Plan:
    """The steps in an order that they can run in. It prints well."""

    pipeline: str
    steps: list[PlannedStep]

    def __str__(self) -> str:
        lines = []
        for step in self.steps:
            lines.append(f"{step.name} <- {', '.join(step.needs)}" if step.needs else step.name)
            lines += [f"  {planned}" for planned in step.inputs]
            lines += [f"  requires {', '.join(step.requirements)}"] if step.requirements else []
            lines += [f"  writes {step.writes} ({step.mode})"] if step.writes else []
        return "\n".join(lines)


def _size_of_changes(table: Table, pin: Pin, given: Input) -> tuple[int, int]:
    """Changes have no single plan. Snapshots that do not only append count all the files they touched."""
    covered = _pins.range_of(table, pin)
    if not covered:
        return 0, 0
    appended = table.incremental_append_scan(
        from_snapshot_id_exclusive=pin.from_snapshot_id,
        to_snapshot_id_inclusive=pin.snapshot_id,
        row_filter=given.row_filter,
    ).explain()
    summaries = [snapshot.summary for snapshot in covered if snapshot.summary]
    others = [
        summary for summary in summaries if summary.operation in (Operation.OVERWRITE, Operation.DELETE)
    ]

    def total(*keys: str) -> int:
        return sum(int(summary[key] or 0) for summary in others for key in keys)

    return (
        appended.files_planned + total("added-data-files", "added-delete-files", "deleted-data-files"),
        appended.bytes_planned + total("added-files-size", "removed-files-size"),
    )


def _plan_input(argument: str, given: Input, table: Table, pin: Pin) -> PlannedInput:
    scan = _pins.scan(table, pin, given)
    if isinstance(scan, DataScan):
        found = scan.explain()
        return PlannedInput(
            argument, given.table, pin.snapshot_id, False, None, found.files_planned, found.bytes_planned
        )
    size = _size_of_changes(table, pin, given)
    return PlannedInput(argument, given.table, pin.snapshot_id, True, pin.from_snapshot_id, *size)


def make(catalog: Catalog, pipeline: str, graph: Graph) -> Plan:
    pins, tables = _pins.take(catalog, pipeline, graph, list(graph.sources))
    steps = []
    for name, node in graph.nodes.items():
        step, output = node.step, node.step.output
        inputs = [
            _plan_input(key, given, tables[given.table], pins[given.table])
            for key, given in step.reads.items()
        ]
        writes, mode = (output.table, output.mode) if output else (None, None)
        requirements = None if step.requirements is None else list(step.requirements)
        steps.append(PlannedStep(name, node.needs, inputs, writes, mode, requirements))
    return Plan(pipeline, steps)
