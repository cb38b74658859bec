"""A small table of orders, and looking at a warehouse from outside."""

import datetime as dt
import os
import signal
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pyarrow as pa


def orders(start=0, count=6):
    """Order `n` is from region eu, us or null in turn, on day `n` of 2026, for `n` and a half."""
    numbers = range(start, start + count)
    return pa.table(
        {
            "id": pa.array(numbers, pa.int64()),
            "region": pa.array([("eu", "us", None)[n % 3] for n in numbers], pa.string()),
            "ts": pa.array(
                [dt.datetime(2026, 1, 1, 12) + dt.timedelta(n) for n in numbers], pa.timestamp("us")
            ),
            "amount": pa.array([n + Decimal("0.50") for n in numbers], pa.decimal128(9, 2)),
        }
    )


def local_path(location):
    return Path(location.removeprefix("file://").removeprefix("file:"))


def files_of(table, pattern="*"):
    return {path for path in local_path(table.location()).rglob(pattern) if path.is_file()}


def press_ctrl_c():
    """From any thread."""
    signal.raise_signal(signal.SIGINT)


def start_python(script, *arguments, **variables):
    """Runs a script in a new interpreter that can import `support`."""
    search_path = os.pathsep.join(filter(None, [str(Path(__file__).parent.parent), os.getenv("PYTHONPATH")]))
    return subprocess.Popen(
        [sys.executable, "-c", script, *map(str, arguments)],
        env=os.environ | variables | {"PYTHONPATH": search_path},
        stdout=subprocess.PIPE,
        text=True,
    )


def output_of(process, timeout=300):
    """Waits for the process, which must succeed."""
    try:
        output, _ = process.communicate(timeout=timeout)
    finally:
        process.kill()
    assert process.returncode == 0
    return output.strip()
