"""The base of the small value classes that mirror the specification's JSON."""

from __future__ import annotations

import json
from enum import Enum
from typing import Any, ClassVar, TypeVar

_DocumentT = TypeVar("_DocumentT", bound="Document")


def dump(value: Any) -> Any:
    if isinstance(value, Model):
        return value.model_dump()
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, (list, tuple)):
        return [dump(item) for item in value]
    return value


class Model:
    """Compares, prints and serialises by the attributes that `_fields` names.

    An attribute's JSON key is its name with dashes for underscores.
    """

    _fields: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def _arguments(cls, document: dict[str, Any]) -> dict[str, Any]:
        """The members of a JSON object that are this class's attributes, by attribute name."""
        members = ((key.replace("-", "_"), value) for key, value in document.items())
        return {name: value for name, value in members if name in cls._fields}

    def _key(self) -> tuple[Any, ...]:
        """What equality and the hash look at."""
        return tuple(getattr(self, name) for name in self._fields)

    def model_dump(self) -> Any:
        """The specification's JSON form, as Python values."""
        members = ((name, getattr(self, name)) for name in self._fields)
        return {name.replace("_", "-"): dump(value) for name, value in members if value is not None}

    def model_dump_json(self) -> str:
        """The specification's JSON form, as text."""
        return json.dumps(self.model_dump(), separators=(",", ":"), ensure_ascii=False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        members = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._fields)
        return f"{type(self).__name__}({members})"


class Document(Model):
    """A model that can also be read from its JSON form."""

    @classmethod
    def _parse(cls: type[_DocumentT], document: dict[str, Any]) -> _DocumentT:
        return cls(**cls._arguments(document))

    @classmethod
    def model_validate(cls: type[_DocumentT], value: Any) -> _DocumentT:
        """From the specification's JSON form, as Python values. An instance is returned as it is."""
        try:
            return value if isinstance(value, cls) else cls._parse(value)
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"{value!r} is no {cls.__name__}: {error!r}") from None

    @classmethod
    def model_validate_json(cls: type[_DocumentT], text: str | bytes) -> _DocumentT:
        return cls.model_validate(json.loads(text))


def bracketed_lines(items: Any) -> str:
    """How a partition spec or a sort order prints."""
    return "[" + "".join(f"\n  {item}" for item in items) + ("\n]" if items else "]")
