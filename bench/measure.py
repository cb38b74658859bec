"""Measuring each contender in a process of its own, and judging the results."""

import multiprocessing
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

# A slow contender stops repeating after this long, once it has the fewest runs that give a median.
TIME_CAP_SECONDS = 8
FEWEST_RUNS = 3
# Lets the threads of the last contender stop spinning.
PAUSE_SECONDS = 0.01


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


class Runner:
    """A contender, in its own process."""

    job = None
    output = None

    @classmethod
    def set_up(cls, contender):
        job = contender()
        cls.job = job if isinstance(job, Prepared) else Prepared(tuple, job)

    @classmethod
    def time_once(cls):
        cls.output = None  # freed before the clock starts
        arguments = cls.job.prepare()
        started = time.perf_counter()
        cls.output = cls.job.run(*arguments)
        return time.perf_counter() - started

    @classmethod
    def conclude(cls, summarise):
        # The peak is read first, since summarising needs memory of its own.
        return peak_bytes(), *summarise(cls.output)


def measure(contenders, summarise, repeats):
    """Runs the contenders in turns, so that a slow spell of the machine falls on all of them.

    Each `contender()` does the untimed set-up and returns the function to time, or a Prepared.
    `summarise(output)` gives the answer to compare, and the size of any files written.
    """
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        processes = {label: stack.enter_context(ProcessPoolExecutor(1, spawn)) for label in contenders}
        for label, process in processes.items():
            process.submit(Runner.set_up, contenders[label]).result()

        times = {label: [] for label in contenders}
        for turn in range(repeats):
            for label, process in processes.items():
                if turn < FEWEST_RUNS or sum(times[label]) < TIME_CAP_SECONDS:
                    time.sleep(PAUSE_SECONDS)
                    times[label].append(process.submit(Runner.time_once).result())

        return {
            label: Result(
                statistics.median(times[label]), *process.submit(Runner.conclude, summarise).result()
            )
            for label, process in processes.items()
        }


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
    yardstick: str | None = None  # a contender that does another job, and so has another answer
