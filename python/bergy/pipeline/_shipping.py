"""A step on its way to another process, and its outcome on the way back."""

from __future__ import annotations

import importlib
import io
import marshal
import pickle
import sys
import threading
import traceback
import types
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

from bergy.pipeline import _fingerprint, _retry
from bergy.pipeline._results import Facts
from bergy.pipeline._task import Task

# cloudpickle has one list of the modules that go by value.
_registry_lock = threading.Lock()


def _without_annotations(function: Callable[..., Any]) -> Callable[..., Any]:
    """They name classes of this process's libraries, and have been read already."""
    if not isinstance(function, types.FunctionType):
        return function
    bare = types.FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    bare.__kwdefaults__ = function.__kwdefaults__
    return bare


def _import_or_stand_in(name: str) -> types.ModuleType:
    """Code names modules that it may never use, as does every `assert` that pytest has rewritten."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        missing = error

    def fail(attribute: str) -> None:
        raise AttributeError(attribute) if attribute.startswith("__") else missing

    stand_in = types.ModuleType(name)
    vars(stand_in)["__getattr__"] = fail
    return stand_in


def _dumps(value: Any, cloudpickle: Any) -> bytes:
    class Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
        def reducer_override(self, part: Any) -> Any:
            if isinstance(part, types.CodeType):
                # cloudpickle would drop the file's name, which a traceback needs.
                return marshal.loads, (marshal.dumps(part),)
            if isinstance(part, types.ModuleType) and _fingerprint.is_installed(
                vars(part).get("__file__") or ""
            ):
                return _import_or_stand_in, (part.__name__,)
            return super().reducer_override(part)

    file = io.BytesIO()
    Pickler(file).dump(value)
    return file.getvalue()


def with_pickled_function(task: Task, cloudpickle: Any) -> Task:
    """What the step needs of its own module goes along, since importing that would run the user's script."""
    if isinstance(task.function, bytes):
        return task
    module = sys.modules.get(_fingerprint.home_of(task.function))
    with _registry_lock, ExitStack() as registered:
        if module and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            registered.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return task._replace(function=_dumps(_without_annotations(task.function), cloudpickle))
        except (TypeError, pickle.PicklingError) as error:
            raise TypeError(
                f"step {task.name} runs in another process, but uses what cannot be sent there: {error}"
            ) from error


class _RemoteTracebackError(Exception):
    """Shows where an error from another process arose."""


class Failure(NamedTuple):
    pickled: bytes
    summary: str
    traceback: str
    is_passing: bool

    def error(self) -> BaseException:
        """Its class may exist only where it was raised."""
        error: BaseException = RuntimeError(self.summary)
        with suppress(Exception):
            error = pickle.loads(self.pickled)
        error.__cause__ = _RemoteTracebackError(f"\n{self.traceback}")
        setattr(error, _retry.IS_PASSING, self.is_passing)
        return error


def attempt(work: Callable[[], Facts], cloudpickle: Any) -> Facts | Failure:
    try:
        return work()
    except Exception as error:
        pickled = b""
        with suppress(Exception):
            pickled = cloudpickle.dumps(error)
        summary = f"{type(error).__name__}: {error}"
        return Failure(pickled, summary, traceback.format_exc(), _retry.is_passing(error))


def accept(outcome: Facts | Failure) -> Facts:
    if isinstance(outcome, Failure):
        raise outcome.error()
    return outcome
