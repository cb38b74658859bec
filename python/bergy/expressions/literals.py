"""The constants of filters. A literal gets its column's type when a scan binds it."""

from __future__ import annotations

from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, ClassVar
from uuid import UUID

from bergy._convert import EPOCH, epoch_microseconds
from bergy.types import LongType


class Literal:
    """Dates and times hold their distance from 1970, and a UUID its bytes."""

    __slots__ = ("value",)
    _kind: ClassVar[int]  # a bergy_literal_kind

    def __init__(self, value: Any) -> None:
        self.value = value

    def _to_native(self) -> tuple[int, Any]:
        return self._kind, self.value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and bool(self.value == other.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def __str__(self) -> str:
        return str(self.value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.value!r})"


class BooleanLiteral(Literal):
    _kind = 1


class LongLiteral(Literal):
    _kind = 2

    def _to_native(self) -> tuple[int, Any]:
        if LongType.min <= self.value <= LongType.max:
            return super()._to_native()
        return DecimalLiteral(Decimal(self.value))._to_native()


class _Number(LongLiteral):
    """An integer that never stands for a date or a time. It equals, and prints as, a LongLiteral."""

    def _to_native(self) -> tuple[int, Any]:
        return DecimalLiteral._kind, str(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LongLiteral) and bool(self.value == other.value)

    __hash__ = Literal.__hash__

    def __repr__(self) -> str:
        return repr(LongLiteral(self.value))


class DoubleLiteral(Literal):
    _kind = 3


class DecimalLiteral(Literal):
    _kind = 4

    def _to_native(self) -> tuple[int, Any]:
        return self._kind, str(self.value)


class StringLiteral(Literal):
    _kind = 5

    def __repr__(self) -> str:
        return f"literal({self.value!r})"


class BinaryLiteral(Literal):
    _kind = 6


class UUIDLiteral(Literal):
    _kind = 7


class DateLiteral(Literal):
    _kind = 8


class TimeLiteral(Literal):
    _kind = 9


class TimestampLiteral(Literal):
    _kind = 10


class TimestampNanoLiteral(Literal):
    _kind = 11


def _from_datetime(value: datetime) -> Literal:
    microseconds = epoch_microseconds(value)
    nanoseconds = getattr(value, "nanosecond", 0)  # of a pandas Timestamp
    return (
        TimestampNanoLiteral(microseconds * 1000 + nanoseconds)
        if nanoseconds
        else TimestampLiteral(microseconds)
    )


def _from_numpy(value: Any) -> Literal:
    plain = value.item()
    if value.dtype.kind == "M" and isinstance(plain, int):
        # Too fine or too distant for a datetime.
        if value.dtype.name == "datetime64[ns]":
            return TimestampNanoLiteral(plain)
        return TimestampLiteral(int(value.astype("datetime64[us]").astype("int64")))
    if value.dtype.kind == "m" or type(plain) is type(value):
        raise TypeError(f"Invalid literal value: {value!r}")
    return literal(plain)


def literal(value: Any) -> Literal:
    """The literal of a Python value, a pandas Timestamp or a numpy scalar."""
    match value:
        case Literal():
            return value
        case bool():
            return BooleanLiteral(value)
        case int():
            return LongLiteral(int(value))
        case float():
            return DoubleLiteral(float(value))
        case Decimal():
            return DecimalLiteral(value)
        case str():
            return StringLiteral(str.__str__(value))
        case bytes() | bytearray() | memoryview():
            return BinaryLiteral(bytes(value))
        case UUID():
            return UUIDLiteral(value.bytes)
        # pandas' NaT is a datetime too, and stands for null.
        case datetime() if value == value:
            return _from_datetime(value)
        case date() if value == value:
            return DateLiteral(value.toordinal() - EPOCH.toordinal())
        case time() if value.tzinfo is None:
            return TimeLiteral(epoch_microseconds(datetime.combine(EPOCH, value)))
    if type(value).__module__ == "numpy" and value.shape == ():
        return _from_numpy(value)
    raise TypeError(
        f"Invalid literal value: {value!r}" + ("; use IsNull or NotNull" if value is None else "")
    )


def _plain_literal(value: Any) -> Literal:
    """As `literal`, but an integer is only a number, and not a count of days or microseconds."""
    made = literal(value)
    return _Number(made.value) if isinstance(made, LongLiteral) else made


def _stored_value(kind: int, value: Any) -> Any:
    """A value from the library, as PyIceberg shows it in a partition."""
    if kind == BooleanLiteral._kind:
        return bool(value)
    if kind == DecimalLiteral._kind:
        return Decimal(value)
    return UUID(bytes=value) if kind == UUIDLiteral._kind else value
