"""Trying again after the failures that may pass: the network's, and conflicts."""

from __future__ import annotations

import random
import socket
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from bergy import exceptions

_Result = TypeVar("_Result")

_FIRST_WAIT_SECONDS = 0.2
_LONGEST_WAIT_SECONDS = 30
_PASSING = (
    ConnectionError,
    TimeoutError,
    socket.gaierror,
    exceptions.CommitFailedException,
    exceptions.CommitStateUnknownException,
    exceptions.ServerError,
    exceptions.ServiceUnavailableError,
    exceptions.TooManyRequestsError,
)
# Set on an error from another process, where its traceback and causes stayed.
IS_PASSING = "_bergy_is_passing"


class OvertakenError(exceptions.CommitFailedException):
    """An output has changed what the run read. Only new pins help."""


def _chain(error: BaseException | None, handled: BaseException | None) -> Iterator[BaseException]:
    seen = set() if handled is error else {id(handled)}
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _is_failed_request(error: BaseException) -> bool:
    """The library gives a server that it cannot reach as a plain OSError."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    is_ours = bool(frames) and frames[-1].f_globals.get("__name__", "").startswith("bergy.")
    return type(error) is OSError and error.errno is None and is_ours


def is_passing(error: BaseException, handled: BaseException | None = None) -> bool:
    """`handled` is an earlier error, in whose `except` block the work began. It is no cause."""
    if hasattr(error, IS_PASSING):
        return bool(getattr(error, IS_PASSING))
    causes = list(_chain(error, handled))
    if isinstance(error, (exceptions.AuditFailedError, OvertakenError)) or any(
        isinstance(cause, KeyboardInterrupt) for cause in causes
    ):
        return False
    return any(isinstance(cause, _PASSING) or _is_failed_request(cause) for cause in causes)


class Retry(NamedTuple):
    retries: int
    note: Callable[[str], None]

    def __call__(self, work: Callable[[], _Result]) -> _Result:
        handled = sys.exc_info()[1]
        for turn in range(self.retries):
            try:
                return work()
            except Exception as error:
                if not is_passing(error, handled):
                    raise
                self.note(f"Trying again after {type(error).__name__}: {error}")
            time.sleep(min(_FIRST_WAIT_SECONDS * 2**turn, _LONGEST_WAIT_SECONDS) * random.uniform(0.5, 1))
        return work()
