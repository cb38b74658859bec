"""From the start of a process to a table's first five rows, printed."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

from bench.measure import Faster, Row

PROGRAM = """
import json
from {package}.catalog.sql import SqlCatalog

table = SqlCatalog("default", uri="sqlite:///{warehouse}/catalog.db").load_table("bench.t")
for row in table.scan(limit=5).to_arrow().to_pylist():
    print(json.dumps(row, default=str))
"""


def started(command):
    return lambda: subprocess.run(command, check=True, capture_output=True).stdout


def summarise_lines(output):
    """Any five rows will do."""
    return tuple(tuple(json.loads(line)) for line in output.splitlines()), 0


def first_rows(by_command, workspace):
    warehouse = Path(workspace.table("lineitem", "pyiceberg").removeprefix("file://")).parents[3]
    commands = {
        package: [sys.executable, "-c", PROGRAM.format(package=package, warehouse=warehouse)]
        for package in ("bergy", "pyiceberg")
    }
    if by_command:
        options = ["--warehouse", warehouse, "--limit", "5", "--format", "jsonl"]
        commands["bergy"] = [Path(sys.executable).with_name("bergy"), "scan", "bench.t", *options]
    return Row(
        f"five rows of lineitem as pyiceberg wrote it, by a new {'command' if by_command else 'Python'}",
        {label: partial(started, command) for label, command in commands.items()},
        summarise_lines,
        [Faster(100 if by_command else 5)],
    )


ROWS = {"start-command": partial(first_rows, True), "start-python": partial(first_rows, False)}
