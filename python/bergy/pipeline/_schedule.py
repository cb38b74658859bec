"""Doing each piece of work once those that it needs are done, several at a time."""

from __future__ import annotations

import contextvars
import graphlib
import queue
import threading
from collections.abc import Callable, Iterable, Mapping


def run_in_order(needs: Mapping[str, Iterable[str]], work: Callable[[str], None], most_at_once: int) -> None:
    """After a failure nothing new starts, and it is raised once the rest has ended. Ctrl-C does not wait."""
    order = graphlib.TopologicalSorter(needs)
    order.prepare()
    ready: list[str] = []
    ended: queue.SimpleQueue[tuple[str, BaseException | None]] = queue.SimpleQueue()
    failures: list[BaseException] = []
    running = 0

    def in_thread(name: str) -> None:
        try:
            work(name)
        except BaseException as error:
            ended.put((name, error))
        else:
            ended.put((name, None))

    while running or (order.is_active() and not failures):
        ready = [] if failures else [*ready, *order.get_ready()]
        if not running and min(len(ready), most_at_once) == 1:
            # In the caller's thread, Ctrl-C and a debugger reach it.
            work(ready[0])
            order.done(ready.pop(0))
            continue

        while ready and running < most_at_once:
            arguments = in_thread, ready.pop(0)
            threading.Thread(target=contextvars.copy_context().run, args=arguments, daemon=True).start()
            running += 1
        name, error = ended.get()
        running -= 1
        if error is None:
            order.done(name)
        else:
            failures.append(error)
    if failures:
        raise failures[0]
