"""Type aliases, and the record that holds a file's partition values."""

from collections.abc import Mapping
from typing import Any, TypeAlias

__all__ = ["EMPTY_DICT", "Identifier", "Properties", "Record"]

Identifier: TypeAlias = tuple[str, ...]
Properties: TypeAlias = Mapping[str, Any]


class _FrozenDict(dict[str, Any]):
    def _refuse(self, *_: Any, **__: Any) -> Any:
        raise AttributeError("EMPTY_DICT is shared, and cannot be changed")

    __setitem__ = __ior__ = update = setdefault = _refuse


EMPTY_DICT: Properties = _FrozenDict()


class Record:
    """Values by position."""

    __slots__ = ("_values",)

    def __init__(self, *values: Any) -> None:
        self._values = values

    def __getitem__(self, position: int) -> Any:
        return self._values[position]

    def __len__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._values == other._values

    def __hash__(self) -> int:
        return hash(self._values)

    def __repr__(self) -> str:
        return f"Record[{', '.join(map(str, self._values))}]"
