"""Putting an input together, as harness/fuzz.h takes it apart."""

import json

from bergy import types

SEPARATOR = b"\n%%\n"
AVRO_BYTES, PARQUET_FOOTER, ORC_FOOTER = b"\xf5", b"\xf6", b"\xf7"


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


def varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def split_varint(data):
    size = next(index for index, byte in enumerate(data, 1) if byte < 0x80)
    return sum((byte & 0x7F) << 7 * index for index, byte in enumerate(data[:size])), data[size:]


def split_avro_bytes(data):
    """The first value as a part whose size may change, and what follows it."""
    doubled, rest = split_varint(data)
    return AVRO_BYTES + rest[: doubled // 2], rest[doubled // 2 :]


def avro_parts(content):
    """The schema and the first block are parts of their own."""
    start, key, rest = content.partition(b"avro.schema")
    schema, rest = split_avro_bytes(rest)
    more_header, sync, blocks = rest.partition(content[-16:])
    count, blocks = split_varint(blocks)
    return start + key, schema, more_header + sync + varint(count), *split_avro_bytes(blocks)


def parquet_parts(content):
    start = -8 - int.from_bytes(content[-8:-4], "little")
    return content[:start], PARQUET_FOOTER + content[start:-8], content[-4:]


def orc_parts(content):
    end = -1 - content[-1]
    footer_size, postscript = split_varint(content[end + 1 : -1])
    start = end - footer_size
    return content[:start], ORC_FOOTER + content[start:end], postscript + bytes([len(postscript) + 3])
