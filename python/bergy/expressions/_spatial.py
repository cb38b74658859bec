"""The test of a bounding box."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from bergy import _native
from bergy.expressions._logic import BooleanExpression
from bergy.expressions._predicates import Reference, as_reference


class BBoxIntersects(BooleanExpression):
    """Keeps the rows whose bounding box meets or touches `bbox`, which is (xmin, ymin, xmax, ymax).

    `term` is a geometry or geography column, or four columns of numbers in the order of `bbox`.
    An xmin above xmax crosses the antimeridian, which a geometry refuses.
    """

    _operator = 14  # a bergy_operator

    def __init__(self, term: str | Reference | Sequence[str | Reference], bbox: Iterable[Any]) -> None:
        self.term = (
            as_reference(term) if isinstance(term, (str, Reference)) else tuple(map(as_reference, term))
        )
        self.bbox = tuple(map(float, bbox))
        if len(self.bbox) != 4:
            raise ValueError(f"a box is (xmin, ymin, xmax, ymax), not {self.bbox}")
        self._compile()  # so that a bad box fails where it is written

    def _compile(self) -> _native.Filter:
        columns = self.term if isinstance(self.term, tuple) else (self.term,)
        return _native.filter_box_intersects(_native.texts(*(column.name for column in columns)), self.bbox)

    def _arguments(self) -> tuple[Any, ...]:
        return self.term, self.bbox

    def __repr__(self) -> str:
        return f"BBoxIntersects(term={self.term!r}, bbox={self.bbox!r})"
