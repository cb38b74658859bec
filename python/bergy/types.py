"""Iceberg's types."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, ClassVar
from uuid import UUID

from bergy._model import Model
from bergy.exceptions import ValidationError

_MAX_PRECISION = 38
_DEFAULT_CRS = "OGC:CRS84"
_DEFAULT_ALGORITHM = "spherical"


class IcebergType(Model):
    _since_format_version: ClassVar[int] = 1

    @property
    def is_primitive(self) -> bool:
        return isinstance(self, PrimitiveType)

    @property
    def is_struct(self) -> bool:
        return isinstance(self, StructType)

    def minimum_format_version(self) -> int:
        return self._since_format_version

    def _children(self) -> tuple[NestedField, ...]:
        return ()


class _NamedType(IcebergType):
    """A type whose JSON form is its name."""

    _name: ClassVar[str]

    def model_dump(self) -> str:
        return str(self)

    def __str__(self) -> str:
        return self._name


class PrimitiveType(_NamedType):
    pass


class BooleanType(PrimitiveType):
    _name = "boolean"


class IntegerType(PrimitiveType):
    _name = "int"
    min: ClassVar[int] = -(2**31)
    max: ClassVar[int] = 2**31 - 1


class LongType(PrimitiveType):
    _name = "long"
    min: ClassVar[int] = -(2**63)
    max: ClassVar[int] = 2**63 - 1


class FloatType(PrimitiveType):
    _name = "float"
    min: ClassVar[float] = -3.4028235e38
    max: ClassVar[float] = 3.4028235e38


class DoubleType(PrimitiveType):
    _name = "double"


class DateType(PrimitiveType):
    _name = "date"


class TimeType(PrimitiveType):
    _name = "time"


class TimestampType(PrimitiveType):
    _name = "timestamp"


class TimestamptzType(PrimitiveType):
    _name = "timestamptz"


class TimestampNanoType(PrimitiveType):
    _name = "timestamp_ns"
    _since_format_version = 3


class TimestamptzNanoType(PrimitiveType):
    _name = "timestamptz_ns"
    _since_format_version = 3


class StringType(PrimitiveType):
    _name = "string"


class UUIDType(PrimitiveType):
    _name = "uuid"


class BinaryType(PrimitiveType):
    _name = "binary"


class UnknownType(PrimitiveType):
    _name = "unknown"
    _since_format_version = 3


class VariantType(_NamedType):
    _name = "variant"
    _since_format_version = 3


class FixedType(PrimitiveType):
    _fields = ("length",)

    def __init__(self, length: int) -> None:
        self.length = length

    def __len__(self) -> int:
        return self.length

    def __str__(self) -> str:
        return f"fixed[{self.length}]"


class DecimalType(PrimitiveType):
    _fields = ("precision", "scale")

    def __init__(self, precision: int, scale: int) -> None:
        if not 1 <= precision <= _MAX_PRECISION:
            raise ValidationError(f"a decimal's precision is from 1 to {_MAX_PRECISION}, not {precision}")
        self.precision = precision
        self.scale = scale

    def __str__(self) -> str:
        return f"decimal({self.precision}, {self.scale})"


class _SpatialType(PrimitiveType):
    _since_format_version = 3

    def _parameters(self) -> dict[str, str]:
        """Those up to the last that is not the default."""
        parameters = dict(zip(self._fields, self._key(), strict=True))
        for name, default in (("algorithm", _DEFAULT_ALGORITHM), ("crs", _DEFAULT_CRS)):
            if parameters.get(name, default) != default:
                break
            parameters.pop(name, None)
        return parameters

    def _spell(self, parameters: Iterable[str]) -> str:
        joined = ", ".join(parameters)
        return f"{self._name}({joined})" if joined else self._name

    def model_dump(self) -> str:
        return self._spell(self._parameters().values())

    def __str__(self) -> str:
        return self._spell(map(repr, self._parameters().values()))

    def __repr__(self) -> str:
        parameters = ", ".join(f"{name}={value!r}" for name, value in self._parameters().items())
        return f"{type(self).__name__}({parameters})"


class GeometryType(_SpatialType):
    _name = "geometry"
    _fields = ("crs",)

    def __init__(self, crs: str = _DEFAULT_CRS) -> None:
        self.crs = crs


class GeographyType(_SpatialType):
    _name = "geography"
    _fields = ("crs", "algorithm")

    def __init__(self, crs: str = _DEFAULT_CRS, algorithm: str = _DEFAULT_ALGORITHM) -> None:
        self.crs = crs
        self.algorithm = algorithm


class NestedField(IcebergType):
    """A column, or a field of a struct. `field_type` may be a type's name, such as "long"."""

    _fields = ("field_id", "name", "field_type", "required", "doc", "initial_default", "write_default")

    def __init__(
        self,
        field_id: int,
        name: str,
        field_type: IcebergType | str | None = None,
        required: bool = False,
        doc: str | None = None,
        initial_default: Any = None,
        write_default: Any = None,
        *,
        type: IcebergType | str | None = None,
    ) -> None:
        self.field_id = field_id
        self.name = name
        self.field_type = _parse_type(type if field_type is None else field_type)
        self.required = required
        self.doc = doc
        self.initial_default = _parse_default(name, self.field_type, initial_default)
        self.write_default = _parse_default(name, self.field_type, write_default)

    @property
    def optional(self) -> bool:
        return not self.required

    def _defaults(self) -> dict[str, Any]:
        defaults = {"initial_default": self.initial_default, "write_default": self.write_default}
        return {name: value for name, value in defaults.items() if value is not None}

    def model_dump(self) -> dict[str, Any]:
        document = {
            "id": self.field_id,
            "name": self.name,
            "type": self.field_type.model_dump(),
            "required": self.required,
        }
        if self.doc is not None:
            document["doc"] = self.doc
        return document | {
            name.replace("_", "-"): _dump_default(value) for name, value in self._defaults().items()
        }

    def __hash__(self) -> int:
        return hash((self.field_id, self.name))

    def __str__(self) -> str:
        doc = f" ({self.doc})" if self.doc else ""
        presence = "required" if self.required else "optional"
        return f"{self.field_id}: {self.name}: {presence} {self.field_type}{doc}"

    def __repr__(self) -> str:
        defaults = "".join(f", {name}={value!r}" for name, value in self._defaults().items())
        return (
            f"NestedField(field_id={self.field_id}, name={self.name!r}, field_type={self.field_type!r}, "
            f"required={self.required}{defaults})"
        )


class StructType(IcebergType):
    _fields = ("type", "fields")
    type = "struct"

    def __init__(self, *members: NestedField, fields: Iterable[NestedField] = ()) -> None:
        self.fields = (*members, *fields)

    def field(self, field_id: int) -> NestedField | None:
        return next((field for field in self.fields if field.field_id == field_id), None)

    def field_by_name(self, name: str, case_sensitive: bool = True) -> NestedField | None:
        fold: Callable[[str], str] = str if case_sensitive else str.lower
        return next((field for field in self.fields if fold(field.name) == fold(name)), None)

    def _children(self) -> tuple[NestedField, ...]:
        return self.fields

    def __len__(self) -> int:
        return len(self.fields)

    def __str__(self) -> str:
        return f"struct<{', '.join(map(str, self.fields))}>"

    def __repr__(self) -> str:
        return f"StructType(fields=({', '.join(map(repr, self.fields))},))"


class ListType(IcebergType):
    _fields = ("type", "element_id", "element_type", "element_required")
    type = "list"

    def __init__(
        self,
        element_id: int,
        element: IcebergType | None = None,
        element_required: bool = True,
        *,
        element_type: IcebergType | None = None,
    ) -> None:
        self.element_id = element_id
        self.element_type = _parse_type(element_type if element is None else element)
        self.element_required = element_required

    @property
    def element_field(self) -> NestedField:
        return NestedField(self.element_id, "element", self.element_type, self.element_required)

    def _children(self) -> tuple[NestedField, ...]:
        return (self.element_field,)

    def model_dump(self) -> dict[str, Any]:
        return {key.removesuffix("-type"): value for key, value in super().model_dump().items()}

    def __str__(self) -> str:
        return f"list<{self.element_type}>"


class MapType(IcebergType):
    _fields = ("type", "key_id", "key_type", "value_id", "value_type", "value_required")
    type = "map"

    def __init__(
        self,
        key_id: int,
        key_type: IcebergType,
        value_id: int,
        value_type: IcebergType,
        value_required: bool = True,
    ) -> None:
        self.key_id = key_id
        self.key_type = _parse_type(key_type)
        self.value_id = value_id
        self.value_type = _parse_type(value_type)
        self.value_required = value_required

    @property
    def key_field(self) -> NestedField:
        return NestedField(self.key_id, "key", self.key_type, required=True)

    @property
    def value_field(self) -> NestedField:
        return NestedField(self.value_id, "value", self.value_type, self.value_required)

    def _children(self) -> tuple[NestedField, ...]:
        return (self.key_field, self.value_field)

    def model_dump(self) -> dict[str, Any]:
        return {key.removesuffix("-type"): value for key, value in super().model_dump().items()}

    def __str__(self) -> str:
        return f"map<{self.key_type}, {self.value_type}>"


_TYPES_BY_NAME: dict[str, Callable[..., IcebergType]] = {
    kind._name: kind
    for kind in (*PrimitiveType.__subclasses__(), *_SpatialType.__subclasses__(), VariantType)
    if hasattr(kind, "_name")
}

_DEFAULT_PARSERS: dict[type, Callable[[str], Any]] = {
    BinaryType: bytes.fromhex,
    DateType: date.fromisoformat,
    DecimalType: Decimal,
    DoubleType: float,
    FixedType: bytes.fromhex,
    FloatType: float,
    TimeType: time.fromisoformat,
    TimestampType: datetime.fromisoformat,
    TimestamptzType: datetime.fromisoformat,
    UUIDType: UUID,
}


def _check_zone(value: Any, column: str, kind: IcebergType | None) -> None:
    """For a value that is to be stored. Its literal no longer tells whether it had a zone."""
    is_numpy = type(value).__name__ == "datetime64"
    if not (isinstance(value, datetime) or is_numpy) or not str(kind).startswith(("timestamp", "date")):
        return
    has_zone = getattr(value, "tzinfo", None) is not None
    if value == value and has_zone != str(kind).startswith("timestamptz"):
        raise ValueError(f"column '{column}' is a {kind}, but {value} has {'a' if has_zone else 'no'} zone")


def _parse_default(name: str, field_type: IcebergType, value: Any) -> Any:
    _check_zone(value, name, field_type)
    parse = _DEFAULT_PARSERS.get(type(field_type))
    return parse(value) if parse and isinstance(value, str) else value


def _dump_default(value: Any) -> Any:
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if isinstance(value, (list, tuple)):
        return [_dump_default(item) for item in value]
    if isinstance(value, dict):
        return {key: _dump_default(item) for key, item in value.items()}
    return str(value) if isinstance(value, (Decimal, UUID)) else value


def _parse_type_name(text: str) -> IcebergType:
    if text in _TYPES_BY_NAME:
        return _TYPES_BY_NAME[text]()
    if match := re.fullmatch(r"fixed\[\s*(\d+)\s*\]", text):
        return FixedType(int(match[1]))
    if match := re.fullmatch(r"decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)", text):
        return DecimalType(int(match[1]), int(match[2]))
    if match := re.fullmatch(r"(geometry)\((.+)\)|(geography)\((.+?)(?:,\s*(['\"]?\w+['\"]?))?\)", text):
        name, *parameters = (group.strip(" '\"") for group in match.groups() if group)
        return _TYPES_BY_NAME[name](*parameters)
    raise ValidationError(f"{text!r} is not an Iceberg type")


def _parse_field(document: dict[str, Any]) -> NestedField:
    return NestedField(document["id"], type=document["type"], **NestedField._arguments(document))


def _parse_type(value: Any) -> IcebergType:
    """From a type, or its JSON form."""
    match value:
        case IcebergType():
            return value
        case str():
            return _parse_type_name(value)
        case {"type": "struct"}:
            return StructType(*map(_parse_field, value["fields"]))
        case {"type": "list"}:
            return ListType(value["element-id"], value["element"], value["element-required"])
        case {"type": "map"}:
            return MapType(
                value["key-id"], value["key"], value["value-id"], value["value"], value["value-required"]
            )
    raise ValidationError(f"{value!r} is not an Iceberg type")
