"""Filters as plain trees, which tests evaluate in Python and spell for each engine."""

import datetime as dt
import operator
from decimal import Decimal
from typing import NamedTuple
from uuid import UUID

import bergy.expressions

# By the name of the expression class: how a filter string spells it, and what it asks of a value.
OPERATORS = {
    "IsNull": ("IS NULL", lambda value: False),
    "NotNull": ("IS NOT NULL", lambda value: True),
    "IsNaN": ("IS NAN", lambda value: value != value),
    "NotNaN": ("IS NOT NAN", lambda value: value == value),
    "EqualTo": ("=", operator.eq),
    "NotEqualTo": ("!=", operator.ne),
    "LessThan": ("<", operator.lt),
    "LessThanOrEqual": ("<=", operator.le),
    "GreaterThan": (">", operator.gt),
    "GreaterThanOrEqual": (">=", operator.ge),
    "In": ("IN", lambda value, *members: any(value == member for member in members)),
    "NotIn": ("NOT IN", lambda value, *members: all(value != member for member in members)),
    "StartsWith": ("LIKE", str.startswith),
    "NotStartsWith": ("NOT LIKE", lambda value, prefix: not value.startswith(prefix)),
}
COMPARISONS = ["EqualTo", "NotEqualTo", "LessThan", "LessThanOrEqual", "GreaterThan", "GreaterThanOrEqual"]


def value_at(row, column):
    for name in column.split("."):
        row = None if row is None else row[name]
    return row


def spell_literal(value):
    """As a filter string has it, or None for a value that only expression objects can hold."""
    match value:
        case bool():
            return str(value).lower()
        case int():
            return str(value)
        case Decimal():
            return f"{value:f}"
        case dt.date() | dt.time():
            return f"'{value.isoformat()}'"
        case str() | UUID():
            return "'" + str(value).replace("'", "''") + "'"
        case float() if abs(value) < float("inf"):
            return repr(value)
    return None


class Predicate(NamedTuple):
    name: str
    column: str
    literals: tuple = ()

    def evaluate(self, row):
        """True, False, or None for SQL's unknown."""
        value = value_at(row, self.column)
        if value is None:
            return {"IsNull": True, "NotNull": False}.get(self.name)
        return OPERATORS[self.name][1](value, *self.literals)

    def expression(self, module=bergy.expressions):
        arguments = [self.literals] if self.name.endswith("In") else self.literals
        return getattr(module, self.name)(self.column, *arguments)

    def text(self):
        literals = self.literals
        if self.name.endswith("StartsWith"):
            literals = [literals[0].replace("%", "\\%") + "%"]
        spelled = [spell_literal(value) for value in literals]
        if None in spelled:
            return None
        operand = f"({', '.join(spelled)})" if self.name.endswith("In") else "".join(spelled)
        return f"{self.column} {OPERATORS[self.name][0]} {operand}"


class Logic(NamedTuple):
    name: str  # And, Or or Not
    terms: tuple

    def evaluate(self, row):
        results = [term.evaluate(row) for term in self.terms]
        if self.name == "Not":
            return None if results[0] is None else not results[0]
        deciding = self.name == "Or"
        if deciding in results:
            return deciding
        return None if None in results else not deciding

    def expression(self, module=bergy.expressions):
        return getattr(module, self.name)(*(term.expression(module) for term in self.terms))

    def text(self):
        parts = [term.text() for term in self.terms]
        if None in parts:
            return None
        joined = f" {self.name.upper()} ".join(f"({part})" for part in parts)
        return f"NOT {joined}" if self.name == "Not" else joined


def matching_ids(row_filter, rows):
    return sorted(row["id"] for row in rows if row_filter.evaluate(row))
