"""Measuring one contender in a process of its own, and judging the results."""

import multiprocessing
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

# A slow contender stops repeating after this long, once it has the fewest runs that give a median.
TIME_CAP_SECONDS = 4
FEWEST_RUNS = 3


class Result(NamedTuple):
    seconds: float
    peak_bytes: int
    answer: object
    file_bytes: int


class Prepared(NamedTuple):
    """A job that needs untimed set-up before every run: `run(*prepare())`."""

    prepare: Callable
    run: Callable


def peak_bytes():
    # Not ru_maxrss, which starts from the parent's size.
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def run_here(contender, summarise, repeats):
    job = contender()
    prepare, run = job if isinstance(job, Prepared) else (tuple, job)
    times = []
    while len(times) < repeats and (len(times) < FEWEST_RUNS or sum(times) < TIME_CAP_SECONDS):
        output = None  # freed before the clock starts
        arguments = prepare()
        started = time.perf_counter()
        output = run(*arguments)
        times.append(time.perf_counter() - started)

    # Read before summarising, which needs memory of its own.
    peak = peak_bytes()
    return Result(statistics.median(times), peak, *summarise(output))


def measure(contender, summarise, repeats):
    """`contender()` does the untimed set-up and returns the function to time, or a Prepared.

    `summarise(output)` gives the answer to compare, and the size of any files written.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(run_here, contender, summarise, repeats).result()


class Faster(NamedTuple):
    """The first contender must be `ratio` times as fast as `rival`, or as the fastest of the others."""

    ratio: float
    rival: str | None = None

    def judge(self, results):
        ours, *others = results
        rival = self.rival or min(others, key=lambda label: results[label].seconds)
        found = results[rival].seconds / results[ours].seconds
        return found >= self.ratio, f"{found:.2f}x as fast as {rival}; at least {self.ratio:g}x is required"


class Within(NamedTuple):
    """The first contender's `quantity`, a field of Result, must be at most `ratio` times that of `rival`."""

    ratio: float
    rival: str
    quantity: str

    def judge(self, results):
        found = getattr(next(iter(results.values())), self.quantity) / getattr(
            results[self.rival], self.quantity
        )
        what = self.quantity.replace("_", " ")
        return (
            found <= self.ratio,
            f"{found:.3f}x the {what} of {self.rival}; at most {self.ratio:g}x is allowed",
        )


class Row(NamedTuple):
    """Contenders and `summarise` go to another process, so they are top-level functions or partials."""

    description: str
    contenders: dict[str, Callable]  # Bergy first
    summarise: Callable
    goals: list
    expected: object = None  # the answer, where it is known without any contender
    runs_once: bool = False
