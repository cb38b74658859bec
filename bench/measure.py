"""Measuring each contender in a process of its own, and judging the results."""

import multiprocessing
import os
import resource
import signal
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures import TimeoutError as WaitTimedOut
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

# A slow contender stops repeating after this long, once it has the fewest runs that give a median.
TIME_CAP_SECONDS = 8
FEWEST_RUNS = 3
# Lets the threads of the last contender stop spinning.
PAUSE_SECONDS = 0.01
# For a contender that may never finish, or take all memory.
GIVE_UP_SECONDS = 60
GIVE_UP_BYTES = 12 * 2**30
# With the usual 8 MB, PyIceberg crashes on a filter of 10,000 composite keys.
DEEP_STACK_BYTES = 256 * 2**20


class Result(NamedTuple):
    seconds: float
    peak_bytes: int
    answer: object
    file_bytes: int
    base_bytes: int = 0  # held before the first run: libraries and input
    failure: str | None = None  # why it gave no answer, after `seconds`
    runs: int = 1


class Prepared(NamedTuple):
    """A job that needs untimed set-up before every run: `run(*prepare())`."""

    prepare: Callable
    run: Callable


def memory_bytes(name):
    # Not ru_maxrss, which starts from the parent's size.
    status = Path("/proc/self/status").read_text()
    return int(status.partition(f"{name}:")[2].split()[0]) * 1024


class Runner:
    """A contender, in its own process."""

    job = None
    output = None
    base_bytes = 0

    @classmethod
    def set_up(cls, contender):
        job = contender()
        cls.job = job if isinstance(job, Prepared) else Prepared(tuple, job)

    @classmethod
    def time_once(cls):
        cls.output = None  # freed before the clock starts
        arguments = cls.job.prepare()
        cls.base_bytes = cls.base_bytes or memory_bytes("VmRSS")
        started = time.perf_counter()
        cls.output = cls.job.run(*arguments)
        return time.perf_counter() - started

    @classmethod
    def conclude(cls, summarise):
        # The peak is read first, since summarising needs memory of its own.
        return memory_bytes("VmHWM"), *summarise(cls.output), cls.base_bytes

    @staticmethod
    def confine():
        resource.setrlimit(resource.RLIMIT_DATA, (GIVE_UP_BYTES, GIVE_UP_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        return os.getpid()


def try_once(contender, summarise):
    """For a contender that may crash or never finish."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        usual_stack = resource.getrlimit(resource.RLIMIT_STACK)
        resource.setrlimit(resource.RLIMIT_STACK, (DEEP_STACK_BYTES, usual_stack[1]))
        process_id = process.submit(Runner.confine).result()
        resource.setrlimit(resource.RLIMIT_STACK, usual_stack)
        process.submit(Runner.set_up, contender).result()
        started = time.perf_counter()
        try:
            seconds = process.submit(Runner.time_once).result(GIVE_UP_SECONDS)
        except WaitTimedOut:
            os.kill(process_id, signal.SIGKILL)
            failure = "was stopped"
        except (BrokenProcessPool, MemoryError, RecursionError) as error:
            failure = "crashed" if isinstance(error, BrokenProcessPool) else f"raised {type(error).__name__}"
        else:
            return Result(seconds, *process.submit(Runner.conclude, summarise).result())
        return Result(time.perf_counter() - started, 0, None, 0, failure=failure)


def measure(contenders, summarise, repeats, is_close=False):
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
                if is_close or turn < FEWEST_RUNS or sum(times[label]) < TIME_CAP_SECONDS:
                    time.sleep(PAUSE_SECONDS)
                    times[label].append(process.submit(Runner.time_once).result())

        return {
            label: Result(
                statistics.median(times[label]),
                *process.submit(Runner.conclude, summarise).result(),
                runs=len(times[label]),
            )
            for label, process in processes.items()
        }


class Faster(NamedTuple):
    """The first contender must be `ratio` times as fast as `rival`, or as the fastest peer."""

    ratio: float
    rival: str | None = None

    def judge(self, results):
        ours, *others = results
        peers = (label for label in others if not label.startswith("bergy"))
        rival = self.rival or min(peers, key=lambda label: results[label].seconds)
        found = results[rival].seconds / results[ours].seconds
        bound = f", which then {results[rival].failure}" if results[rival].failure else ""
        return (
            found >= self.ratio,
            f"{found:.2f}x as fast as {rival}{bound}; at least {self.ratio:g}x is required",
        )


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


class Frugal(NamedTuple):
    """The first contender's peak, beyond what it held before, must be at most `ratio` times a limit."""

    ratio: float
    limit_bytes: int

    def judge(self, results):
        ours = next(iter(results.values()))
        found = (ours.peak_bytes - ours.base_bytes) / self.limit_bytes
        return (
            found <= self.ratio,
            f"{found:.2f}x the memory limit beyond its input; at most {self.ratio:g}x is allowed",
        )


class Under(NamedTuple):
    """The peak of the first contender's whole process must be under a limit."""

    limit_bytes: int

    def judge(self, results):
        peak = next(iter(results.values())).peak_bytes
        return (
            peak < self.limit_bytes,
            f"{peak / 1e6:.0f} MB; under {self.limit_bytes / 1e6:.0f} MB is required",
        )


class Row(NamedTuple):
    """Contenders and `summarise` go to another process, so they are top-level functions or partials."""

    description: str
    contenders: dict[str, Callable]  # Bergy first
    summarise: Callable
    goals: list
    expected: object = None  # the answer, where it is known without any contender
    runs_once: bool = False
    is_close: bool = False  # its goal lies within the noise of a few runs, so no contender stops early
    yardstick: str | None = None  # a contender that does another job, and so has another answer
    doubtful: str | None = None  # a contender that may not finish, and is tried once
    relays: dict | None = None  # by contender; they count its requests
    floor: Callable | None = None  # gives the seconds that the codec alone needs
