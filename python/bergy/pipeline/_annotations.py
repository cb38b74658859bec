"""What a step's annotations ask for. As text, one may name a library that only its environment has."""

from __future__ import annotations

import inspect
import re
import typing
from collections import abc
from collections.abc import Callable
from typing import Any, NamedTuple

from bergy import _frames

_ALIASES = {"pa": "pyarrow", "pd": "pandas", "pl": "polars"}
# Many libraries have such a class, so its module must be known.
_COMMON_NAMES = ("DataFrame", "Table")
_SCAN_NAMES = ("DataScan", "ChangesScan")
_ITERATORS = (abc.Iterator, abc.Iterable, abc.Generator)
_ITERATOR_TEXT = re.compile(r"(?:[\w.]+\.)?(?:Iterator|Iterable|Generator)\[([\w.]+).*")
_OPTIONAL_TEXT = re.compile(r"(?:[\w.]+\.)?Optional\[(.+)\]|(.+?)\s*\|\s*None|None\s*\|\s*(.+)")
_BATCH = ("pyarrow", "RecordBatch")
_KINDS = (*_frames.KINDS, _BATCH)
_PIECES = (("pyarrow", "Table"), ("pandas", "DataFrame"), ("polars", "DataFrame"))


class Form(NamedTuple):
    """The class that a step takes its rows as."""

    module: str
    name: str
    is_batched: bool = False  # it takes an iterator of them

    @property
    def is_stream(self) -> bool:
        return self.is_batched or self == READER


TABLE = Form("pyarrow", "Table")
READER = Form("pyarrow", "RecordBatchReader")
RELATION = Form("duckdb", "DuckDBPyRelation")
LAZY_FRAME = Form("polars", "LazyFrame")
SCAN = Form("bergy.table._scan", "BaseScan")


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """With their annotations evaluated, each that can be."""
    names = getattr(inspect.unwrap(getattr(function, "func", function)), "__globals__", {})

    def evaluated(annotation: Any) -> Any:
        try:
            return evaluated(eval(annotation, names)) if isinstance(annotation, str) else annotation
        except Exception:
            optional = _OPTIONAL_TEXT.fullmatch(annotation)
            return evaluated("".join(optional.groups(""))) if optional else annotation

    return [
        parameter.replace(annotation=evaluated(parameter.annotation))
        for parameter in inspect.signature(function).parameters.values()
    ]


def _kind_of(annotation: Any) -> tuple[str, str] | None:
    text = getattr(annotation, "__forward_arg__", annotation)
    if not isinstance(text, str):
        return next((kind for kind in _KINDS if _frames.names(annotation, *kind)), None)
    module, _, name = text.rpartition(".")
    if name in _SCAN_NAMES:
        return SCAN.module, SCAN.name
    matches = [kind for kind in _KINDS if kind[1] == name]
    if name in _COMMON_NAMES:
        matches = [kind for kind in matches if _ALIASES.get(module, module) in ("", kind[0])]
    return matches[0] if len(matches) == 1 else None


def _item_of(annotation: Any) -> Any:
    """Of an iterator, and else None."""
    if isinstance(annotation, str):
        found = _ITERATOR_TEXT.fullmatch(annotation)
        return found and found[1]
    if _frames.plain_type(annotation) in _ITERATORS:
        return next(iter(typing.get_args(annotation)), ".".join(_BATCH))
    return None


def form_of(annotation: Any, what: str) -> Form:
    if annotation in (inspect.Parameter.empty, Any, object, None):
        return TABLE
    item = _item_of(annotation)
    kind = _kind_of(item or annotation)
    if item and kind == _BATCH:
        return READER
    if kind is not None and (kind in _PIECES if item else kind != _BATCH):
        return Form(*kind, is_batched=bool(item))
    raise TypeError(
        f"cannot give {what} as {annotation!r}; annotate it with one of {', '.join(_frames.TYPE_NAMES)}, "
        "or an Iterator of batches or frames"
    )


def type_name_of(parameter: inspect.Parameter) -> str:
    """Of a parameter that takes a value: its annotation's, or else its default's."""
    annotation = parameter.annotation
    if annotation is inspect.Parameter.empty:
        return type(parameter.default).__name__
    if isinstance(annotation, str):
        return annotation.partition("|")[0].partition("[")[0].strip().rpartition(".")[2]
    return getattr(_frames.plain_type(annotation), "__name__", "")
