"""Spark and Java read the types of format version 3 as Bergy writes them."""

import json

import pyarrow as pa

from bergy.schema import Schema
from bergy.types import (
    GeographyType,
    GeometryType,
    ListType,
    LongType,
    NestedField,
    StructType,
    TimestampNanoType,
    TimestamptzNanoType,
    UnknownType,
    VariantType,
)
from support import variants
from support.shapes import line, point

V3 = {"format-version": "3"}
ID = NestedField(1, "id", LongType())


def test_variants(spark, catalog):
    documents = [{"a": 1, "b": [True, {"é": "x"}]}, "text", [1.5], {"a": 7}]
    cells = [*map(variants.cell_of, documents), None]
    schema = Schema(
        ID,
        NestedField(2, "v", VariantType()),
        NestedField(3, "box", StructType(NestedField(6, "v", VariantType()))),
        NestedField(4, "many", ListType(7, VariantType(), False)),
        NestedField(5, "nothing", UnknownType()),
    )
    table = catalog.create_table("db.our_variants", schema, properties=V3)
    table.append(
        pa.Table.from_pylist(
            [{"id": n, "v": v, "box": {"v": v}, "many": [None, v]} for n, v in enumerate(cells)]
        )
    )
    table.delete("id = 1")

    found = spark.sql("""
        SELECT to_json(v), to_json(box.v), to_json(many[1]), variant_get(v, '$.a', 'int'), nothing
        FROM db.our_variants ORDER BY id
    """).collect()
    wanted = [documents[0], *documents[2:], None]
    assert [[text and json.loads(text) for text in row[:3]] for row in found] == [[one] * 3 for one in wanted]
    assert [row[3:] for row in found] == [(1, None), (None, None), (7, None), (None, None)]


def test_a_variant_in_the_vectorised_reader(spark, catalog):
    """Java 1.12's fails on any file with a list of variants, its own too."""
    table = catalog.create_table(
        "db.our_flat_variants", Schema(ID, NestedField(2, "v", VariantType())), properties=V3
    )
    table.append(pa.table({"id": [0, 1], "v": [variants.cell_of({"a": 1}), None]}))
    for condition, wanted in (("NOT NULL", (0, '{"a":1}')), ("NULL", (1, None))):
        assert spark.sql(
            f"SELECT id, to_json(v) FROM db.our_flat_variants WHERE v IS {condition}"
        ).collect() == [wanted]


def test_shapes(spark, catalog, java_table):
    shapes = [point(1, 2), None, line((-7, 1), (3, 9))]
    schema = Schema(ID, NestedField(2, "flat", GeometryType()), NestedField(3, "round", GeographyType()))
    table = catalog.create_table("db.our_shapes", schema, properties=V3)
    table.append(pa.table({"id": range(3), "flat": shapes, "round": shapes}))

    spark.conf.set("spark.sql.geospatial.enabled", "true")
    found = spark.sql("SELECT ST_AsBinary(flat), ST_AsBinary(round) FROM db.our_shapes ORDER BY id").collect()
    assert found == [(shape, shape) for shape in shapes]

    [task] = java_table("db.our_shapes").newScan().includeColumnStats().planFiles().iterator()
    decode = spark._jvm.org.apache.iceberg.types.Conversions.fromByteBuffer
    kind = java_table("db.our_shapes").schema().findType("flat")
    corners = [decode(kind, bounds[2]) for bounds in (task.file().lowerBounds(), task.file().upperBounds())]
    assert [(corner.x(), corner.y(), corner.hasZ()) for corner in corners] == [(-7, 1, False), (3, 9, False)]


def test_nanoseconds(spark, catalog, java_table):
    """Spark has no such type."""
    schema = Schema(
        ID, NestedField(2, "at", TimestampNanoType()), NestedField(3, "zoned", TimestamptzNanoType())
    )
    table = catalog.create_table("db.our_nanoseconds", schema, properties=V3)
    for number, moment in enumerate([-1, 1_700_000_000_123_456_789]):
        at, zoned = (pa.array([moment], pa.timestamp("ns", zone)) for zone in (None, "UTC"))
        table.append(pa.table({"id": [number], "at": at, "zoned": zoned}))

    iceberg = spark._jvm.org.apache.iceberg
    for text in ("1969-12-31T23:59:59.999999999", "2023-11-14T22:13:20.123456789"):
        scan = iceberg.data.IcebergGenerics.read(java_table("db.our_nanoseconds"))
        records = scan.where(iceberg.expressions.Expressions.equal("at", text)).build()
        found = [(record.get(1).toString(), record.get(2).toString()) for record in records.iterator()]
        records.close()
        assert found == [(text, f"{text}Z")]
