"""The hash of a step's code: its function, and all of the user's own that it can reach.

A difference that is missed would publish a stale result, while a needless one only costs time.
Line numbers and file names are left out. A library counts by the file that it is installed as.
"""

from __future__ import annotations

import dis
import gc
import hashlib
import importlib.util
import inspect
import itertools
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

from bergy._arrow import is_instance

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
# DuckDB and Polars find frames by the names in a query, and pandas any variable by the name after an @.
_SIGNS_OF_SQL = {"duckdb", "_duckdb", "sql", "sqldf", "query", "execute", "SQLContext"}
_FRAME_LIBRARIES = {"pandas", "polars", "pyarrow", "numpy", "duckdb", "_duckdb"}
_DICT_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))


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


def _is_frame(value: object) -> bool:
    is_of_library = type(value).__module__.partition(".")[0] in _FRAME_LIBRARIES and not callable(value)
    return is_of_library or isinstance(value, dict) or hasattr(type(value), "__arrow_c_stream__")


def _names_of(step: dis.Instruction) -> tuple[str, ...]:
    """Some instructions do the work of two."""
    return step.argval if isinstance(step.argval, tuple) else (step.argval,)


class _Uses:
    """What a function's code looks up when it runs."""

    def __init__(self, function: types.FunctionType) -> None:
        codes = list(_codes_in(function.__code__))
        self.attributes = {name for code in codes for name in code.co_names}
        self.imports: list[tuple[str, Any, int]] = []
        # The names whose value is handed on, so that any part of it may be used.
        self.handed_on: set[str] = set()
        self._globals: set[str] = set()
        self._aliases: list[tuple[str, str]] = []
        for code in codes:
            self._read([step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"])
        self.handed_on |= {name for name, alias in self._aliases if alias in self.handed_on}
        known = function.__globals__
        self.variables = {name: known[name] for name in sorted(self._globals) if name in known}

    def _read(self, steps: list[dis.Instruction]) -> None:
        for place, (step, following) in enumerate(itertools.pairwise(steps)):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"):
                self._globals.add(step.argval)
            if step.opname == "IMPORT_NAME":
                self.imports.append((step.argval, steps[place - 1].argval, steps[place - 2].argval))
            if step.opname in ("IMPORT_NAME", "IMPORT_FROM") and following.opname.startswith("STORE"):
                self._aliases.append((step.argval.partition(".")[0], _names_of(following)[0]))
            elif "LOAD" in step.opname and step.opname not in ("LOAD_CONST", "LOAD_CLOSURE"):
                takes_member = (
                    following.opname in ("LOAD_ATTR", "LOAD_METHOD") and following.argval != "__dict__"
                )
                self.handed_on.update(_names_of(step)[:-1] if takes_member else _names_of(step))


class _Walk:
    def __init__(self, home: str) -> None:
        self._home = home.partition(".")[0]
        # By id. The objects are held, so that no id is used twice.
        self._seen: dict[int, tuple[object, bytes]] = {}
        self._texts: set[str] = set()
        self._functions: list[types.FunctionType] = []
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
        if kind is str:
            self._texts.add(value)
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

    def queried_variables(self) -> list[tuple[str, Any]]:
        """Those that a query may name. Its text may be put together from any that the walk has met."""
        texts = " ".join(self._texts)
        marked = set(re.findall(r"@(\w+)", texts))
        called = {
            name
            for function in self._functions
            for code in _codes_in(function.__code__)
            for name in code.co_names
        }
        words = set(re.findall(r"\w+", texts)) if _SIGNS_OF_SQL & (called | self.libraries) else set()
        return [
            (name, value)
            for function in (self._functions if marked or words else ())
            for name, value in sorted(function.__globals__.items())
            if (name in marked or (name in words and _is_frame(value)))
            and name not in function.__code__.co_varnames
        ]

    def _parts(self, value: Any) -> Iterable[Any]:
        kind = type(value)
        if kind in (tuple, list, *_DICT_VIEWS):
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
            return self._of_module(value)
        return self._of_class(value) if isinstance(value, type) else self._of_object(value)

    def _of_class(self, kind: type) -> Iterable[Any]:
        if not self._is_own(kind.__module__):
            return self._of_library(kind.__module__, kind.__qualname__)
        members = {name: member for name, member in vars(kind).items() if name not in _CLASS_NOISE}
        return kind.__qualname__, kind.__bases__, members

    def _of_module(self, module: types.ModuleType) -> Iterable[Any]:
        if not self._is_own(module.__name__):
            return self._of_library(module.__name__)
        return [(name, member) for name, member in sorted(vars(module).items()) if not name.startswith("__")]

    def _narrowed(self, name: str, value: Any, uses: _Uses, outer: tuple[Any, ...] = ()) -> Any:
        """A module counts by the members that the code names, unless it is handed on."""
        if (
            not isinstance(value, types.ModuleType)
            or name in uses.handed_on
            or not self._is_own(value.__name__)
        ):
            return value
        members = {} if value in outer else vars(value)
        return [
            (member, self._narrowed(member, members[member], uses, (*outer, value)))
            for member in sorted(uses.attributes & members.keys())
        ]

    def _of_import(
        self, function: types.FunctionType, uses: _Uses, name: str, members: Any, level: int
    ) -> Any:
        if not level and not self._is_own(name):
            return self._of_library(name)
        try:
            module = __import__(name, function.__globals__, None, members, level)
            return self._narrowed("" if members else name.partition(".")[0], module, uses)
        except Exception:
            # It may need the step's own environment.
            file = None if level else _file_of(name.partition(".")[0])
            if not file:
                return self._of_library(name)
            files = Path(file).parent.rglob("*.py") if "__init__" in file else [Path(file)]
            return [path.read_bytes() for path in sorted(files)]

    def _of_function(self, function: types.FunctionType) -> Iterable[Any]:
        cells = {}
        for variable, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not assigned yet
                cells[variable] = cell.cell_contents
        module = function.__globals__.get("__name__")
        if not self._is_own(module):
            # It may be a decorator's, around the user's function.
            name = self._of_library(str(module), function.__qualname__)
            return name, cells, vars(function).get("__wrapped__"), vars(function).get("registry")

        self._functions.append(function)
        uses = _Uses(function)
        return (
            function.__code__,
            function.__defaults__,
            function.__kwdefaults__,
            vars(function),
            [self._narrowed(*variable, uses) for variable in (*cells.items(), *uses.variables.items())],
            [self._of_import(function, uses, *statement) for statement in uses.imports],
        )

    def _of_unpicklable(self, value: Any) -> Any:
        """Of a connection, say, there is nothing to go by."""
        if is_instance(value, "duckdb", "DuckDBPyRelation"):
            with suppress(Exception):  # its connection is closed
                return value.sql_query()
        if is_instance(value, "duckdb", "Expression"):
            return str(value)
        if self._is_own(type(value).__module__):
            return getattr(value, "__dict__", None)
        return [held for held in gc.get_referents(value) if isinstance(held, types.FunctionType)]

    def _of_object(self, value: Any) -> Iterable[Any]:
        """By what pickling would keep."""
        kind = type(value)
        if kind.__module__.startswith("bergy.pipeline") and kind.__name__ == "Pipeline":
            return ()
        if isinstance(value, re.Pattern):
            return value.pattern, value.flags
        try:
            reduced = value.__reduce_ex__(_PROTOCOL)
        except Exception:
            return kind, self._of_unpicklable(value)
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
        code = walk.digest(function) + walk.digest(walk.queried_variables())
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
