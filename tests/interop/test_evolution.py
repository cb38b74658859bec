"""Bergy evolves a table to the same metadata as PyIceberg, and Spark reads and writes what it evolved."""

import importlib
import itertools
import json
from datetime import date

import pyarrow as pa
import pytest

from bergy.transforms import BucketTransform, IdentityTransform
from bergy.types import DoubleType, IntegerType, LongType, StringType

POINT = pa.struct([pa.field("x", pa.int32(), nullable=False), ("y", pa.float32())])
COLUMNS = pa.schema(
    [
        pa.field("id", pa.int32(), nullable=False),
        ("name", pa.string()),
        ("price", pa.decimal128(5, 2)),
        ("ts", pa.timestamp("us")),
        ("at", POINT),
        ("path", pa.list_(POINT)),
        ("marks", pa.map_(pa.string(), POINT)),
    ]
)
WIDER = pa.schema(
    [
        ("new", pa.list_(POINT)),
        ("id", pa.int64()),
        ("at", pa.struct([("z", pa.string()), ("y", pa.float64())])),
        ("path", pa.list_(pa.struct([("w", POINT)]))),
    ]
)
MAPPING = "schema.name-mapping.default"
NUMBERS = itertools.count()

# Each line is one commit.
SCHEMA_HISTORIES = [
    ["add_column('a', LongType(), 'doc').add_column(('at', 'z'), StringType()).move_first('a')"],
    ["add_column(('path', 'z'), LongType()).add_column(('marks', 'z'), LongType())"],
    ["add_column('m', MapType(1, StringType(), 2, ListType(3, StructType(NestedField(4, 'a', 'long')))))"],
    ["rename_column('name', 'price').rename_column('price', 'name').rename_column('at.x', 'w')"],
    ["delete_column('name').add_column('name', LongType()).delete_column(('path', 'element', 'y'))"],
    ["update_column('id', LongType(), False, 'key').update_column('price', DecimalType(9, 2))"],
    ["update_column('marks.value.y', DoubleType()).make_column_optional('path.x')"],
    ["move_after('id', 'at').move_before('marks', 'name').move_first('at.y').move_after('ts', 'price')"],
    ["case_sensitive(False).rename_column('NAME', 'title').delete_column('AT.Y')"],
    ["add_column('a', LongType())", "delete_column('a')", "add_column('b', LongType())"],
    ["union_by_name(WIDER)"],
]
SPEC_HISTORIES = [
    ["add_field('ts', DayTransform()).add_field('id', BucketTransform(4)).add_identity('at.x')"],
    ["add_identity('name').add_field('ts', DayTransform())", "remove_field('name')", "add_identity('id')"],
    ["add_field('ts', DayTransform())", "remove_field('ts_day').add_field('ts', HourTransform())"],
    ["add_field('name', TruncateTransform(2), 'start')", "rename_field('start', 'initials')"],
]
ORDER_HISTORIES = [
    ["asc('id', IdentityTransform()).desc('ts', DayTransform(), NullOrder.NULLS_FIRST)"],
    [
        "asc('at.x', BucketTransform(3))",
        "desc('name', IdentityTransform())",
        "asc('at.x', BucketTransform(3))",
    ],
]
HISTORIES = [
    *(("update_schema", history, 2) for history in SCHEMA_HISTORIES),
    *(("update_spec", history, version) for history in SPEC_HISTORIES for version in (1, 2)),
    *(("update_sort_order", history, 2) for history in ORDER_HISTORIES),
]


def by_id(fields):
    """Java and Bergy keep a field that has lost all its names, which maps nothing."""
    return {field.field_id: (set(field.names), by_id(field.fields)) for field in fields if field.names}


def evolve(package, catalog, builder, history, properties):
    names = {"WIDER": WIDER}
    for module in ("types", "transforms", "table.sorting"):
        names |= vars(importlib.import_module(f"{package}.{module}"))
    table = catalog.create_table(f"db.evolved_{next(NUMBERS)}", COLUMNS, properties=properties)
    for step in history:
        eval(f"table.{builder}().{step}.commit()", names | {"table": table})
    return table.name()


@pytest.fixture(scope="module")
def mapping(pyiceberg_catalog):
    return pyiceberg_catalog.create_table("db.mapped", COLUMNS).schema().name_mapping.model_dump_json()


@pytest.mark.parametrize(("builder", "history", "version"), HISTORIES)
def test_the_same_calls_give_the_same_metadata(
    catalog, pyiceberg_catalog, mapping, builder, history, version
):
    properties = {"format-version": str(version), MAPPING: mapping}

    ours = pyiceberg_catalog.load_table(evolve("bergy", catalog, builder, history, dict(properties)))
    theirs = pyiceberg_catalog.load_table(
        evolve("pyiceberg", pyiceberg_catalog, builder, history, properties)
    )

    ours_json, theirs_json = (json.loads(table.metadata.model_dump_json()) for table in (ours, theirs))
    for key in (
        "schemas",
        "current-schema-id",
        "last-column-id",
        "partition-specs",
        "default-spec-id",
        "last-partition-id",
        "sort-orders",
        "default-sort-order-id",
    ):
        assert ours_json[key] == theirs_json[key], key
    assert by_id(ours.name_mapping()) == by_id(theirs.name_mapping())


def test_spark_reads_and_writes_a_table_evolved_from_version_1_to_3(catalog, spark):
    def rows(number, **columns):
        return pa.table({"id": pa.array([number], pa.int32())} | {k: [v] for k, v in columns.items()})

    def spark_sees(columns):
        return [tuple(row) for row in spark.sql(f"SELECT {columns} FROM db.grown ORDER BY id").collect()]

    first = rows(1, region="eu", day=date(2026, 7, 1)).append_column(
        "at", pa.array([{"x": 1, "y": 0.5}], POINT)
    )
    catalog.write("db.grown", first, partition_by=["region", "id"], table_properties={"format-version": 1})
    table = catalog.load_table("db.grown")
    table.update_spec().remove_field("region").add_field("day", "month").commit()
    with table.update_schema() as update:
        update.rename_column("region", "zone").update_column("id", LongType())
        update.update_column("at.y", DoubleType()).add_column(("at", "z"), StringType())
    table.append(rows(2, zone="us", day=date(2026, 8, 1)))
    assert spark_sees("id, zone, at.y, at.z") == [(1, "eu", 0.5, None), (2, "us", None, None)]

    with table.transaction() as transaction:
        transaction.upgrade_table_version(2)
        transaction.update_spec().remove_field("region").remove_field("id").add_field(
            "id", BucketTransform(2)
        ).commit()
        transaction.update_sort_order().desc("id", IdentityTransform()).commit()
        transaction.update_schema().delete_column("zone").commit()
        transaction.append(rows(3))
        transaction.append(rows(0))
        transaction.delete("id = 0 OR id = 2")
    assert spark_sees("id, at.x") == [(1, 1), (3, None)]

    with table.transaction() as transaction:
        transaction.upgrade_table_version(3)
        transaction.update_schema().add_column("n", IntegerType(), required=True, default_value=7).commit()
        transaction.append(rows(4, n=8))
    spark.sql("INSERT INTO db.grown VALUES (5, NULL, NULL, 9)")

    ours = table.refresh().scan(selected_fields=("id", "n", "_row_id")).to_arrow().sort_by("id")
    assert spark_sees("id, n, _row_id") == [tuple(row.values()) for row in ours.to_pylist()]
    assert ours["n"].to_pylist() == [7, 7, 8, 9]
    assert len(set(ours["_row_id"].drop_null().to_pylist())) == 4
