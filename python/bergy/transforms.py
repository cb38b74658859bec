"""The transforms of partition specs and sort orders. The library applies them."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, ClassVar

from bergy import _native
from bergy._model import Model
from bergy.expressions.literals import _stored_value, literal
from bergy.types import IcebergType, StringType, _parse_type


class Transform(Model):
    _name: ClassVar[str]
    preserves_order: ClassVar[bool] = True

    def can_transform(self, source: IcebergType) -> bool:
        try:
            _native.transform_result_type(str(self), source.model_dump_json())
        except ValueError:
            return False
        return True

    def result_type(self, source: IcebergType) -> IcebergType:
        return _parse_type(_native.transform_result_type(str(self), source.model_dump_json()))

    def transform(self, source: IcebergType) -> Callable[[Any], Any]:
        """A function from a column's value to its partition value, in which dates and times are numbers."""
        name, kind = str(self), source.model_dump_json()
        _native.transform_result_type(name, kind)

        def apply(value: Any) -> Any:
            if value is None:
                return None
            return _stored_value(*_native.transform_apply(name, kind, literal(value)._to_native()))

        return apply

    def model_dump(self) -> str:
        return str(self)

    def __str__(self) -> str:
        return self._name + "".join(f"[{parameter}]" for parameter in self._key())


class IdentityTransform(Transform):
    _name = "identity"

    def transform(self, source: IcebergType) -> Callable[[Any], Any]:
        return lambda value: value


class YearTransform(Transform):
    _name = "year"


class MonthTransform(Transform):
    _name = "month"


class DayTransform(Transform):
    _name = "day"


class HourTransform(Transform):
    _name = "hour"


class VoidTransform(Transform):
    _name = "void"
    preserves_order = False

    def result_type(self, source: IcebergType) -> IcebergType:
        return source


class BucketTransform(Transform):
    _name = "bucket"
    preserves_order = False
    _fields = ("num_buckets",)

    def __init__(self, num_buckets: int) -> None:
        self.num_buckets = num_buckets


class TruncateTransform(Transform):
    _name = "truncate"
    _fields = ("width",)

    def __init__(self, width: int) -> None:
        self.width = width


class UnknownTransform(Transform):
    """One from a later specification. A table that uses it can be read, but not written."""

    _fields = ("_text",)
    preserves_order = False

    def __init__(self, transform: str) -> None:
        self._text = transform

    def result_type(self, source: IcebergType) -> IcebergType:
        return StringType()

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"UnknownTransform(transform={self._text!r})"


_BY_NAME = {kind._name: kind for kind in Transform.__subclasses__() if kind is not UnknownTransform}


def parse_transform(transform: str | Transform) -> Transform:
    """From the specification's spelling, such as "day" or "bucket[8]"."""
    if isinstance(transform, Transform):
        return transform
    if match := re.fullmatch(r"(\w+)(?:\[(\d+)\])?", transform):
        kind = _BY_NAME.get(match[1])
        parameters = [int(match[2])] if match[2] else []
        if kind is not None and len(kind._fields) == len(parameters):
            return kind(*parameters)
    return UnknownTransform(transform)
