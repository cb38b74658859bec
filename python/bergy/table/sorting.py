"""The order in which a table asks for rows to be written."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from typing import Any

from bergy._model import Document, Model, bracketed_lines
from bergy.transforms import IdentityTransform, Transform, parse_transform

__all__ = ["UNSORTED_SORT_ORDER", "NullOrder", "SortDirection", "SortField", "SortOrder"]


class _Keyword(Enum):
    def __str__(self) -> str:
        return self.name.replace("_", " ")

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


class SortDirection(_Keyword):
    ASC = "asc"
    DESC = "desc"


class NullOrder(_Keyword):
    NULLS_FIRST = "nulls-first"
    NULLS_LAST = "nulls-last"


class SortField(Model):
    """By default ascending, with nulls as the smallest values."""

    _fields = ("source_id", "transform", "direction", "null_order")

    def __init__(
        self,
        source_id: int,
        transform: Transform | str | None = None,
        direction: SortDirection | str | None = None,
        null_order: NullOrder | str | None = None,
    ) -> None:
        self.source_id = source_id
        self.transform = parse_transform(transform or IdentityTransform())
        self.direction = SortDirection(direction or SortDirection.ASC)
        usual_null_order = (
            NullOrder.NULLS_FIRST if self.direction is SortDirection.ASC else NullOrder.NULLS_LAST
        )
        self.null_order = NullOrder(null_order or usual_null_order)

    def __str__(self) -> str:
        is_plain = isinstance(self.transform, IdentityTransform)
        term = self.source_id if is_plain else f"{self.transform}({self.source_id})"
        return f"{term} {self.direction} {self.null_order}"


class SortOrder(Document):
    _fields = ("order_id", "fields")

    def __init__(self, *members: SortField, fields: Iterable[SortField] = (), order_id: int = 1) -> None:
        self.order_id = order_id
        self.fields = [*members, *fields]

    @classmethod
    def _parse(cls, document: dict[str, Any]) -> SortOrder:
        fields = (SortField(**SortField._arguments(field)) for field in document["fields"])
        return cls(fields=fields, order_id=document["order-id"])

    @property
    def is_unsorted(self) -> bool:
        return not self.fields

    def _key(self) -> tuple[Any, ...]:
        return self.order_id, *self.fields

    def __str__(self) -> str:
        return bracketed_lines(self.fields)

    def __repr__(self) -> str:
        return f"SortOrder({''.join(f'{field!r}, ' for field in self.fields)}order_id={self.order_id})"


UNSORTED_SORT_ORDER = SortOrder(order_id=0)
