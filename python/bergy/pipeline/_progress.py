"""Telling what a run is doing: a line for each event, and on a terminal a last line that keeps up."""

from __future__ import annotations

import os
import threading
import time
from contextlib import suppress
from typing import TextIO

from bergy.pipeline._records import CACHED, RUNNING, SUCCEEDED, StepRun

_REDRAW_SECONDS = 0.2
_CLEAR_LINE = "\r\x1b[K"
_USUAL_WIDTH = 80


class Progress:
    """With no stream it is silent."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self._is_live = stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"
        self._lock = threading.Lock()
        self._running: dict[str, tuple[StepRun, float]] = {}
        self._closed = threading.Event()

    def __enter__(self) -> Progress:
        if self._is_live:
            threading.Thread(target=self._keep_up, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        with self._lock:
            self._running.clear()
            self._draw("")
            self._stream = None

    def _keep_up(self) -> None:
        while not self._closed.wait(_REDRAW_SECONDS):
            with self._lock:
                if self._running:
                    self._draw("")

    def _status(self, stream: TextIO) -> str:
        parts = [
            f"{step.name} {time.monotonic() - start:.0f} s"
            + (f", {step.rows_out:,} rows" if step.rows_out else "")
            for step, start in self._running.values()
        ]
        width = os.get_terminal_size(stream.fileno()).columns or _USUAL_WIDTH
        return f"  {' | '.join(parts)}"[: width - 1] if parts else ""

    def _draw(self, lines: str) -> None:
        # A reader that has gone is no reason to fail the run.
        with suppress(OSError):
            if self._stream:
                self._stream.write(
                    _CLEAR_LINE + lines + self._status(self._stream) if self._is_live else lines
                )
                self._stream.flush()

    def note(self, text: str) -> None:
        with self._lock:
            self._draw(f"{text}\n")

    def step_changed(self, step: StepRun) -> None:
        text = f"  {step.name}: {step.outcome}"
        if step.outcome in (SUCCEEDED, CACHED):
            text += f", {step.rows_in:,} rows in, {step.rows_out or 0:,} out"
        if step.outcome not in (RUNNING, CACHED):
            text += f", {step.seconds:.2f} s"
        with self._lock:
            if step.outcome == RUNNING:
                self._running[step.name] = step, time.monotonic()
            else:
                self._running.pop(step.name, None)
            self._draw("" if self._is_live and step.outcome == RUNNING else f"{text}\n")
