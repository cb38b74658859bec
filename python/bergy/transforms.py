"""The transforms of partition specs and sort orders. These only name them: the library applies them."""

from __future__ import annotations

import re
from typing import ClassVar

from bergy._model import Model


class Transform(Model):
    _name: ClassVar[str]

    def model_dump(self) -> str:
        return str(self)

    def __str__(self) -> str:
        return self._name + "".join(f"[{parameter}]" for parameter in self._key())


class IdentityTransform(Transform):
    _name = "identity"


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


class BucketTransform(Transform):
    _name = "bucket"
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

    _fields = ("transform",)

    def __init__(self, transform: str) -> None:
        self.transform = transform

    def __str__(self) -> str:
        return self.transform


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
