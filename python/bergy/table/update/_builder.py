"""The base of the builders that gather changes to a table and commit them as one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TypeVar

_Self = TypeVar("_Self")


class Builder(ABC):
    """A `with` block commits unless it raises."""

    @abstractmethod
    def commit(self) -> None:
        """Stages what was gathered; outside a transaction, commits it too."""

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.commit()
