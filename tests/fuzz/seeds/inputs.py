"""Putting an input together, as harness/fuzz.h takes it apart."""

import json

from bergy import types

SEPARATOR = b"\n%%\n"


def as_bytes(part):
    if isinstance(part, (dict, list)):
        part = json.dumps(part, separators=(",", ":"))
    return part.encode() if isinstance(part, str) else part


def seed(choices, *parts):
    return bytes(choices) + SEPARATOR.join(map(as_bytes, parts))


def type_text(kind):
    def field_text(field):
        return type_text(field.field_type) + " not null" * field.required

    match kind:
        case types.StructType():
            return f"struct<{','.join(f'{field.name}:{field_text(field)}' for field in kind.fields)}>"
        case types.ListType():
            return f"list<{field_text(kind.element_field)}>"
        case types.MapType():
            return f"map<{type_text(kind.key_type)},{field_text(kind.value_field)}>"
    return str(kind)


def avro_parts(content):
    """The header and the blocks, since the first is much the longer."""
    header_size = content.index(content[-16:]) + 16
    return content[:header_size], content[header_size:]
