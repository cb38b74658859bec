"""Checks for `Table.audit`. Each also runs on plain rows, as in a unit test:

>>> assert checks.unique("id")(pyarrow.table({"id": [1, 2]}))
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from bergy import _convert, _given_rows, _native
from bergy.expressions import BooleanExpression
from bergy.expressions._logic import as_expression
from bergy.expressions.literals import _plain_literal
from bergy.schema import Schema

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = [
    "Check",
    "CheckResult",
    "between",
    "holds",
    "not_empty",
    "not_null",
    "row_count_within",
    "schema",
    "unique",
]

# bergy_check_kind
_NOT_EMPTY, _NOT_NULL, _UNIQUE, _BETWEEN, _HOLDS, _ROW_COUNT_WITHIN, _SCHEMA, _FUNCTION = range(8)
_MOST_SHOWN_CHARACTERS = 300


@dataclass(frozen=True)
class CheckResult:
    """It is true if the check passed. `rows` has a few offending ones, with their values as in JSON."""

    name: str
    passed: bool
    count: int = 0
    message: str = ""
    rows: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def _from_native(cls, result: _native._CheckResult) -> CheckResult:
        name, passed, count, message, rows = result
        return cls(name, passed, count, message, [json.loads(row) for row in rows])

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        shown = [json.dumps(row, ensure_ascii=False, default=str) for row in self.rows]
        most = _MOST_SHOWN_CHARACTERS
        lines = [f"  {row[:most]}{'...' if len(row) > most else ''}" for row in shown]
        return "\n".join([f"{self.name}: {'passed' if self.passed else self.message}", *lines])


class Check:
    """Make one with the functions of this module."""

    def __init__(self, kind: int, name: str, **settings: Any) -> None:
        self.name = name
        self._kind = kind
        self._settings = settings
        self._compile()

    def _compile(self) -> _native.Check:
        return _create(self._kind, self.name, **self._settings)

    def __call__(self, data: Any, rows_before: int = 0) -> CheckResult:
        """Checks rows, as `Table.append` takes them. `rows_before` is for `row_count_within`."""
        result = _given_rows.write_rows(
            data, lambda rows: _native.check_run(self._compile(), rows, rows_before), _fail_without_schema
        )
        return CheckResult._from_native(result)

    def __repr__(self) -> str:
        return self.name


def _fail_without_schema() -> pa.Schema:
    raise ValueError("cannot check an empty iterator, which has no schema")


def _create(
    kind: int,
    name: str,
    *,
    columns: tuple[str, ...] = (),
    bounds: tuple[Any, Any] = (None, None),
    condition: BooleanExpression | None = None,
    factor: float = 0,
    expected: Any = None,
    function: Callable[[], bool | None] | None = None,
) -> _native.Check:
    lower, upper = ((0, None) if bound is None else _plain_literal(bound)._to_native() for bound in bounds)
    is_iceberg = isinstance(expected, Schema)
    return _native.check_create(
        kind,
        name,
        _native.texts(*columns),
        lower,
        upper,
        None if condition is None else condition._compile(),
        factor,
        expected.model_dump_json() if is_iceberg else None,
        None if is_iceberg or expected is None else expected.__arrow_c_schema__(),
        function,
    )


def _on_columns(kind: int, name: str, columns: tuple[str | Iterable[str], ...]) -> Check:
    names = tuple(column for given in columns for column in _convert.names(given))
    return Check(kind, f"{name}({', '.join(names)})", columns=names)


def not_empty() -> Check:
    """There is a row."""
    return Check(_NOT_EMPTY, "not_empty")


def not_null(*columns: str | Iterable[str]) -> Check:
    """None of the columns has a null."""
    return _on_columns(_NOT_NULL, "not_null", columns)


def unique(*columns: str | Iterable[str]) -> Check:
    """No two rows agree in all the columns. Rows that are null in all of them are passed over."""
    return _on_columns(_UNIQUE, "unique", columns)


def between(column: str, lower: Any = None, upper: Any = None) -> Check:
    """Values lie from `lower` through `upper`, where None is no bound. Nulls pass, and NaN does not."""
    return Check(_BETWEEN, f"between({column}, {lower}, {upper})", columns=(column,), bounds=(lower, upper))


def holds(row_filter: str | BooleanExpression) -> Check:
    """The filter is true of every row. A comparison with null is not true."""
    return Check(_HOLDS, f"holds({row_filter})", condition=as_expression(row_filter))


def row_count_within(factor: float) -> Check:
    """The number of rows grows or shrinks by at most a factor. Any number may follow none."""
    return Check(_ROW_COUNT_WITHIN, f"row_count_within({factor})", factor=factor)


def schema(expected: Schema | pa.Schema) -> Check:
    """There are these columns and no others, in any order, with these types, and required where these are."""
    if not hasattr(expected, "__arrow_c_schema__"):
        raise TypeError(f"expected an Iceberg or Arrow schema; got {type(expected).__name__}")
    return Check(_SCHEMA, "schema", expected=expected)
