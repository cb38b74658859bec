"""A pyarrow expression as a tree.

pyarrow offers no way to look into one, and its text loses types and quotes. Its pickled form loses nothing:
an IPC file of one row, whose columns are the constants, and whose metadata lists the nodes in prefix order.
"""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa

from bergy._pushdown import Path, UntranslatableError


class Field(NamedTuple):
    path: Path


class Constant(NamedTuple):
    values: pa.Array  # of one


class Call(NamedTuple):
    function: str
    arguments: list[Node]
    options: pa.StructScalar | None


Node = Field | Constant | Call


class _ArrowSchema(ctypes.Structure):
    """The start of the C data interface's struct."""

    _fields_ = (("format", ctypes.c_void_p), ("name", ctypes.c_void_p), ("metadata", ctypes.c_void_p))


_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_LENGTH = struct.Struct("=i")


def _metadata_pairs(schema: pa.Schema) -> list[tuple[str, str]]:
    """Keys repeat, so `schema.metadata`, which is a dict, would lose most of them."""
    capsule = schema.__arrow_c_schema__()
    address = _ArrowSchema.from_address(_capsule_pointer(capsule, b"arrow_schema")).metadata
    if not address:
        raise UntranslatableError

    def take(size: int) -> bytes:
        nonlocal address
        address += size
        return ctypes.string_at(address - size, size)

    def take_length() -> int:
        return int(_LENGTH.unpack(take(_LENGTH.size))[0])

    return [(take(take_length()).decode(), take(take_length()).decode()) for _ in range(take_length())]


def _build(pairs: Iterator[tuple[str, str]], constants: pa.RecordBatch) -> Node:
    """With a stack, since a chain of terms is as deep as it is long."""
    open_calls = [Call("", [], None)]
    for key, value in pairs:
        arguments = open_calls[-1].arguments
        if key == "call":
            open_calls.append(Call(value, [], None))
        elif key == "options":
            open_calls[-1] = open_calls[-1]._replace(options=constants.column(int(value))[0])
        elif key == "end":
            call = open_calls.pop()
            open_calls[-1].arguments.append(call)
        elif key == "literal":
            arguments.append(Constant(constants.column(int(value))))
        elif key == "field_ref":
            arguments.append(Field((value,)))
        elif key == "nested_field_ref":
            arguments.append(Field(tuple(next(pairs)[1] for _ in range(int(value)))))
        else:
            raise UntranslatableError
    return open_calls[0].arguments[0]


def parse(expression: pa.compute.Expression) -> Node:
    _, (serialized,) = expression.__reduce__()
    file = pa.ipc.open_file(serialized)
    return _build(iter(_metadata_pairs(file.schema)), file.get_batch(0))


def terms_of(node: Node, function: str) -> list[Node]:
    """The operands of a chain of calls to one function, from left to right."""
    terms = []
    pending = [node]
    while pending:
        term = pending.pop()
        if isinstance(term, Call) and term.function == function:
            pending += reversed(term.arguments)
        else:
            terms.append(term)
    return terms
