"""Variants worked out without the library: their encoding, and their shredding into Arrow columns.

A value is a dict, a list, or a Primitive, which keeps the encoding's type and bytes.
"""

import struct
from decimal import Decimal
from typing import NamedTuple

import pyarrow as pa

NULL, TRUE, FALSE, INT8, INT64, DOUBLE, BINARY, STRING = 0, 1, 2, 3, 6, 7, 15, 16
SIZES = [0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17, 4, 8, 8, 4, None, None, 8, 8, 8, 16]


class Primitive(NamedTuple):
    type: int
    content: bytes = b""


def numbers(data, start, width, count):
    found = [
        int.from_bytes(data[start + i * width : start + (i + 1) * width], "little") for i in range(count)
    ]
    return found, start + width * count


def split_metadata(data):
    """The names of the metadata at the start of `data`, and the bytes after it."""
    width = (data[0] >> 6) + 1
    [count], at = numbers(data, 1, width, 1)
    offsets, at = numbers(data, at, width, count + 1)
    return [data[at + offsets[i] : at + offsets[i + 1]].decode() for i in range(count)], data[
        at + offsets[-1] :
    ]


def decode_value(names, data):
    basic, header = data[0] & 3, data[0] >> 2
    if basic == 1:
        return Primitive(STRING, data[1 : 1 + header])
    if basic == 0:
        [size], at = numbers(data, 1, 4, 1) if SIZES[header] is None else ([SIZES[header]], 1)
        return Primitive(header, data[at : at + size])

    [count], at = numbers(data, 1, 4 if header & (16 if basic == 2 else 4) else 1, 1)
    ids, at = numbers(data, at, (header >> 2 & 3) + 1, count if basic == 2 else 0)
    offsets, at = numbers(data, at, (header & 3) + 1, count + 1)
    members = [decode_value(names, data[at + offset : at + offsets[-1]]) for offset in offsets[:-1]]
    keys = [names[i] for i in ids]
    assert keys == sorted(set(keys)), "an object's fields are distinct, and in the order of their names"
    return dict(zip(keys, members, strict=True)) if basic == 2 else members


def decode(cell):
    """From a row of the Arrow struct."""
    return cell and decode_value(split_metadata(cell["metadata"])[0], cell["value"])


def pack(*values):
    return struct.pack(f"<{len(values)}I", *values)


def offsets_and_bytes(parts):
    ends = [0]
    for part in parts:
        ends.append(ends[-1] + len(part))
    return pack(*ends) + b"".join(parts)


def encode_metadata(names):
    """This and `encode_value` take the widest forms."""
    header = 0xD1 if names == sorted(names) else 0xC1
    return bytes([header]) + pack(len(names)) + offsets_and_bytes([name.encode() for name in names])


def encode_value(names, value):
    if isinstance(value, Primitive):
        length = pack(len(value.content)) if SIZES[value.type] is None else b""
        return bytes([value.type << 2]) + length + value.content
    if isinstance(value, list):
        return b"\x1f" + pack(len(value)) + offsets_and_bytes([encode_value(names, item) for item in value])
    keys = sorted(value)
    members = offsets_and_bytes([encode_value(names, value[key]) for key in keys])
    return b"\x7e" + pack(len(keys), *map(names.index, keys)) + members


def from_json(value):
    match value:
        case dict():
            return {key: from_json(member) for key, member in value.items()}
        case list():
            return [from_json(item) for item in value]
        case bool():
            return Primitive(TRUE if value else FALSE)
        case int():
            return Primitive(INT64, struct.pack("<q", value))
        case float():
            return Primitive(DOUBLE, struct.pack("<d", value))
        case str():
            return Primitive(STRING, value.encode())
    return Primitive(NULL)


def to_json(value):
    """For the types that JSON text is parsed into."""
    match value:
        case dict():
            return {key: to_json(member) for key, member in value.items()}
        case list():
            return [to_json(item) for item in value]
        case Primitive(0 | 1 | 2):
            return [None, True, False][value.type]
        case Primitive(3 | 4 | 5 | 6):
            return int.from_bytes(value.content, "little", signed=True)
        case Primitive(7):
            return struct.unpack("<d", value.content)[0]
        case Primitive(8 | 9 | 10):
            return Decimal(f"{int.from_bytes(value.content[1:], 'little', signed=True)}e-{value.content[0]}")
    assert value.type == STRING
    return value.content.decode()


# A shredding is None for no typed value, one of these, a list of one shredding, or a dict of them.
SHREDDED_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}


def pair_fields(shredding):
    def group(name, inner):
        return pa.field(name, pa.struct(pair_fields(inner)), nullable=False)

    match shredding:
        case None:
            return [("value", pa.binary())]
        case dict():
            typed = pa.struct(group(name, inner) for name, inner in shredding.items())
        case [inner]:
            typed = pa.list_(group("element", inner))
        case _:
            typed = SHREDDED_TYPES[shredding]
    return [("typed_value", typed), ("value", pa.binary())]


def group_type(shredding):
    return pa.struct([*pair_fields(shredding), pa.field("metadata", pa.binary(), nullable=False)])


def shred_pair(names, shredding, value):
    if isinstance(shredding, dict) and isinstance(value, dict):
        rest = {key: member for key, member in value.items() if key not in shredding}
        typed = {
            key: shred_pair(names, inner, value[key]) if key in value else {}
            for key, inner in shredding.items()
        }
        return {"typed_value": typed, "value": encode_value(names, from_json(rest)) if rest else None}
    if isinstance(shredding, list) and isinstance(value, list):
        return {"typed_value": [shred_pair(names, shredding[0], item) for item in value]}
    return (
        {"typed_value": value}
        if type(value) is shredding
        else {"value": encode_value(names, from_json(value))}
    )


def shred(names, shredding, value):
    """A row of `group_type(shredding)`, from a JSON value whose keys are among the names."""
    return {"metadata": encode_metadata(names), **shred_pair(names, shredding, value)}


def names_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(names_in, value.values()))
    return set().union(*map(names_in, value)) if isinstance(value, list) else set()


def cell_of(document):
    """A row of the Arrow struct, for what JSON text is parsed into."""
    names = sorted(names_in(document))
    return {"metadata": encode_metadata(names), "value": encode_value(names, from_json(document))}
