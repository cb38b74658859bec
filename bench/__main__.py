"""Measures Bergy beside its peers, checks that the answers agree, and judges the required ratios."""

import argparse
import fnmatch
import importlib.metadata
import os
import platform
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from bench.measure import measure, try_once
from bench.rows import ROWS
from bench.workspace import Workspace

PACKAGES = ["pyiceberg", "polars", "duckdb", "pyarrow", "pyspark"]


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="python -m bench", description=__doc__, epilog="rows: " + " ".join(ROWS)
    )
    parser.add_argument("rows", nargs="*", default=["*"], help="names, or patterns such as 'scan-*'")
    parser.add_argument("--data", type=Path, default=Path("build/bench"), help="where source data is kept")
    parser.add_argument("--scale", type=float, default=1, help="of generated data, and of files to plan")
    parser.add_argument("--repeats", type=int, default=11, help="runs behind each median")
    parser.add_argument(
        "--no-spark", action="store_true", help="leave out Spark as a rival, which takes minutes"
    )
    arguments = parser.parse_args()

    for pattern in arguments.rows:
        if not fnmatch.filter(ROWS, pattern):
            parser.error(f"no row matches {pattern}")
    return arguments


def print_header(arguments):
    import bergy

    versions = ", ".join(f"{package} {importlib.metadata.version(package)}" for package in PACKAGES)
    print(f"bergy {bergy.__version__}, {versions}")
    print(f"{platform.machine()}, {len(os.sched_getaffinity(0))} cores, scale {arguments.scale:g}")
    print("Times are medians. Peak memory is that of the whole process, its libraries and input included.")


def without_spark(row):
    contenders = {label: contender for label, contender in row.contenders.items() if label != "spark"}
    goals = [goal for goal in row.goals if getattr(goal, "rival", None) != "spark"]
    return row._replace(contenders=contenders, goals=goals)


def run_row(name, workspace, arguments):
    """Prints the row, and returns whether its answers agree and its goals are met."""
    row = ROWS[name](workspace)
    row = without_spark(row) if arguments.no_spark else row
    print(f"\n{name}: {row.description}")

    reliable = {label: contender for label, contender in row.contenders.items() if label != row.doubtful}
    results = measure(reliable, row.summarise, 1 if row.runs_once else arguments.repeats, row.is_close)
    if row.doubtful:
        results[row.doubtful] = try_once(row.contenders[row.doubtful], row.summarise)
    for label, result in results.items():
        ratio = result.seconds / next(iter(results.values())).seconds
        size = f"{result.file_bytes / 1e6:9.2f} MB of files" if result.file_bytes else ""
        peak = f"  {result.failure}" if result.failure else f"{result.peak_bytes / 1e6:8.0f} MB peak"
        requests = f"{len(row.relays[label].requests) / result.runs:7.0f} requests" if row.relays else ""
        print(f"  {label:<18}{result.seconds * 1000:10.1f} ms{ratio:8.2f}x{peak}{requests}{size}")
    if row.floor:
        print(f"  {'the codec alone':<18}{row.floor() * 1000:10.1f} ms")

    answers = {
        label: result.answer
        for label, result in results.items()
        if label != row.yardstick and not result.failure
    }
    if row.expected is not None:
        answers["the source"] = row.expected
    is_good = len(set(answers.values())) == 1
    if not is_good:
        print(f"  ANSWERS DIFFER: {answers}")

    for goal in row.goals:
        is_met, verdict = goal.judge(results)
        print(f"  {'met' if is_met else 'MISSED'}: {verdict}")
        is_good &= is_met
    return is_good


def main():
    arguments = parse_arguments()
    os.environ.update(AWS_EC2_METADATA_DISABLED="true", NO_GCE_CHECK="true")
    sys.stdout.reconfigure(line_buffering=True)
    print_header(arguments)

    names = [name for name in ROWS if any(fnmatch.fnmatch(name, pattern) for pattern in arguments.rows)]
    arguments.data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.data) as scratch, ExitStack() as servers:
        workspace = Workspace(arguments.data.resolve(), Path(scratch).resolve(), arguments.scale, servers)
        failed = [name for name in names if not run_row(name, workspace, arguments)]

    print(
        f"\n{len(names) - len(failed)} of {len(names)} rows hold."
        + "".join(f"\n  not {name}" for name in failed)
    )
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
