"""The hash of a step's code: its function, and all of the user's own that it can reach.

A difference that is missed would publish a stale result, while a needless one only costs time.
Line numbers and file names are left out. A library counts by the file that it is installed as.
"""

from __future__ import annotations

import dis
import hashlib
import importlib.util
import inspect
import os
import pickle
import re
import sys
import types
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

_ATOMS = (type(None), bool, int, float, complex, str)
_PROTOCOL = 5
# Python's own bookkeeping, which differs between processes or changes as a class is used.
_CLASS_NOISE = {
    "__dict__",
    "__firstlineno__",
    "__module__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
}
# DuckDB finds variables by the names in a query, and pandas by those after an @.
_QUERY = re.compile(r"\bfrom\b|@", re.IGNORECASE)


class Fingerprint(NamedTuple):
    code_hash: str
    libraries: frozenset[str]  # the top-level modules that the code reaches


def is_installed(path: str) -> bool:
    return bool({"site-packages", "dist-packages"}.intersection(Path(path).parts))


def home_of(function: Callable[..., Any]) -> str:
    """The module that a step is written in."""
    return getattr(inspect.unwrap(getattr(function, "func", function)), "__module__", None) or ""


def _file_of(module: str) -> str | None:
    if module in sys.modules:
        return getattr(sys.modules[module], "__file__", None)
    with suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(module)
        return spec.origin if spec else None
    return None


def _codes_in(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _codes_in(constant)


class _Uses:
    """What a function's code looks up when it runs."""

    def __init__(self, function: types.FunctionType) -> None:
        codes = list(_codes_in(function.__code__))
        self.attributes = {name for code in codes for name in code.co_names}
        self.imports: list[tuple[str, Any, int]] = []
        names: set[str] = set()
        for code in codes:
            steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
            for place, step in enumerate(steps):
                if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"):
                    names.add(step.argval)
                elif step.opname == "IMPORT_NAME":
                    self.imports.append((step.argval, steps[place - 1].argval, steps[place - 2].argval))

        known = function.__globals__
        texts = [*(constant for code in codes for constant in code.co_consts), *map(known.get, names)]
        queries = [text for text in texts if isinstance(text, str) and _QUERY.search(text)]
        words = set(re.findall(r"\w+", " ".join(queries))) - set(function.__code__.co_varnames)
        names.update(word for word in words if not callable(known.get(word)))
        self.variables = {name: known[name] for name in sorted(names) if name in known}


class _Walk:
    def __init__(self, home: str) -> None:
        self._home = home.partition(".")[0]
        # By id. The objects are held, so that no id is used twice.
        self._seen: dict[int, tuple[object, bytes]] = {}
        self.libraries: set[str] = set()

    def _is_own(self, module: str | None) -> bool:
        top = (module or "").partition(".")[0]
        if not module or top in ("__main__", self._home):
            return True
        if top == "bergy" or top in sys.stdlib_module_names:
            return False
        return not is_installed((module in sys.modules and _file_of(module)) or _file_of(top) or "")

    def _of_library(self, module: str, name: str = "") -> tuple[str, str]:
        self.libraries.add(module.partition(".")[0])
        return module, name

    def digest(self, value: Any) -> bytes:
        kind = type(value)
        if kind in _ATOMS:
            text = (hex(value) if kind is int else repr(value)).encode(errors="backslashreplace")
            return b"%d:%b" % (len(text), text)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, b"cycle %d;" % len(self._seen)
            hasher = hashlib.sha256(kind.__qualname__.encode())
            if kind in (bytes, bytearray, memoryview, pickle.PickleBuffer):
                view = memoryview(value)
                hasher.update(view if view.c_contiguous else view.tobytes())
            else:
                for part in self._parts(value):
                    hasher.update(self.digest(part))
            self._seen[id(value)] = value, hasher.digest()
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> Iterable[Any]:
        kind = type(value)
        if kind in (tuple, list):
            return tuple(value)
        if kind in (dict, types.MappingProxyType):
            return list(value.items())
        if kind in (set, frozenset):
            return sorted(map(self.digest, list(value)))
        if kind is types.FunctionType:
            return self._of_function(value)
        if kind is types.CodeType:
            names = value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars
            shape = value.co_argcount, value.co_kwonlyargcount, value.co_flags
            return value.co_code, value.co_consts, names, shape, getattr(value, "co_exceptiontable", None)
        if kind in (types.MethodType, staticmethod, classmethod):
            return value.__func__, getattr(value, "__self__", None)
        if kind is property:
            return value.fget, value.fset
        if kind is cached_property:
            return (value.func,)
        if isinstance(value, types.ModuleType):
            return self._of_module(value, [name for name in vars(value) if not name.startswith("__")], ())
        return self._of_class(value) if isinstance(value, type) else self._of_object(value)

    def _of_class(self, kind: type) -> Iterable[Any]:
        if not self._is_own(kind.__module__):
            return self._of_library(kind.__module__, kind.__qualname__)
        members = {name: member for name, member in vars(kind).items() if name not in _CLASS_NOISE}
        return kind.__qualname__, kind.__bases__, members

    def _of_module(
        self, module: types.ModuleType, names: Iterable[str], outer: tuple[Any, ...]
    ) -> Iterable[Any]:
        if not self._is_own(module.__name__):
            return self._of_library(module.__name__)
        members = vars(module)
        return [
            (name, self._narrowed(members[name], names, (*outer, module)))
            for name in sorted(names)
            if name in members
        ]

    def _narrowed(self, value: Any, names: Iterable[str], outer: tuple[Any, ...] = ()) -> Any:
        """A module counts by the members that the code names."""
        if not isinstance(value, types.ModuleType):
            return value
        return None if value in outer else self._of_module(value, names, outer)

    def _of_import(
        self, function: types.FunctionType, uses: _Uses, name: str, members: Any, level: int
    ) -> Any:
        if not level and not self._is_own(name):
            return self._of_library(name)
        try:
            return self._narrowed(
                __import__(name, function.__globals__, None, members, level), uses.attributes
            )
        except Exception:
            # It may need the step's own environment.
            file = None if level else _file_of(name.partition(".")[0])
            if not file:
                return self._of_library(name)
            files = Path(file).parent.rglob("*.py") if "__init__" in file else [Path(file)]
            return [path.read_bytes() for path in sorted(files)]

    def _of_function(self, function: types.FunctionType) -> Iterable[Any]:
        cells = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not assigned yet
                cells.append(cell.cell_contents)
        module = function.__globals__.get("__name__")
        if not self._is_own(module):
            # It may be a decorator's, around the user's function.
            name = self._of_library(str(module), function.__qualname__)
            return name, cells, vars(function).get("__wrapped__"), vars(function).get("registry")

        uses = _Uses(function)
        return (
            function.__code__,
            function.__defaults__,
            function.__kwdefaults__,
            vars(function),
            [self._narrowed(value, uses.attributes) for value in (*cells, *uses.variables.values())],
            [self._of_import(function, uses, *statement) for statement in uses.imports],
        )

    def _of_object(self, value: Any) -> Iterable[Any]:
        """By what pickling would keep. What cannot be pickled, such as a connection, counts by its class."""
        kind = type(value)
        if kind.__module__.startswith("bergy.pipeline") and kind.__name__ == "Pipeline":
            return ()
        if isinstance(value, re.Pattern):
            return value.pattern, value.flags
        try:
            reduced = value.__reduce_ex__(_PROTOCOL)
        except Exception:
            return kind, getattr(value, "__dict__", None) if self._is_own(kind.__module__) else None
        if isinstance(reduced, str):
            module = getattr(value, "__module__", None)
            name = reduced if self._is_own(module) else self._of_library(str(module), reduced)
            return kind, name, getattr(value, "__wrapped__", None)
        return kind, *(list(part) if isinstance(part, Iterator) else part for part in reduced)


def _installation_of(library: str) -> Any:
    file = None if library in sys.stdlib_module_names else _file_of(library)
    if file is None or not os.path.exists(file):
        return library
    facts = os.stat(file)
    return file, facts.st_size, facts.st_mtime_ns


def take(function: Callable[..., Any]) -> Fingerprint:
    walk = _Walk(home_of(function))
    try:
        code = walk.digest(function)
    except (RecursionError, RuntimeError):
        # It is nested too deeply, or another thread is changing it.
        code = uuid.uuid4().bytes
    libraries = [_installation_of(name) for name in sorted(walk.libraries)]
    return Fingerprint(walk.digest((sys.version, code, libraries)).hex(), frozenset(walk.libraries))


# By pipeline and step: the hash after the last run in this process, and the one that the run went by.
_after_runs: dict[tuple[str, str], tuple[str, str]] = {}


def before_run(scope: str, step: str, function: Callable[..., Any]) -> Fingerprint:
    """What a run itself changes, such as a counter or a memo, does not make the next one differ."""
    found = take(function)
    after, before = _after_runs.get((scope, step), ("", ""))
    return found._replace(code_hash=before) if found.code_hash == after else found


def after_run(scope: str, step: str, function: Callable[..., Any], before: Fingerprint) -> None:
    _after_runs[scope, step] = take(function).code_hash, before.code_hash
