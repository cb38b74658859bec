"""WKB, written without a library. A code is the kind, plus 1000 for Z, 2000 for M or 3000 for both."""

import json
import struct

import pyarrow as pa


def header(code, order="<"):
    return struct.pack(f"{order}BI", order == "<", code)


def coordinates(points, order="<"):
    return b"".join(struct.pack(f"{order}{len(point)}d", *point) for point in points)


def point(*position, code=1, order="<"):
    return header(code, order) + coordinates([position], order)


def line(*points, code=2, order="<"):
    return header(code, order) + struct.pack(f"{order}I", len(points)) + coordinates(points, order)


def polygon(*ring):
    return header(3) + struct.pack("<II", 1, len(ring)) + coordinates(ring)


def collection(*members, code=7):
    return header(code) + struct.pack("<I", len(members)) + b"".join(members)


def geoarrow_field(name, **metadata):
    marks = {"ARROW:extension:name": "geoarrow.wkb", "ARROW:extension:metadata": json.dumps(metadata)}
    return pa.field(name, pa.binary(), metadata=marks)
