"""Variants that Spark writes, and initial defaults and nanoseconds that Java's API adds."""

import datetime as dt
import json
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pyarrow.parquet as pq
import pytest

from bergy.expressions import EqualTo
from support import variants
from support.rows import ids
from support.samples import local_path

DOCUMENTS = [
    '{"a":1,"b":{"c":"x","d":[1,2,null]},"e":1.50}',
    '{"a":300,"b":{"c":"é","d":[]},"é":true}',
    '{"a":"no number","b":{"z":{}},"e":null}',
    '{"b":7,"long":"' + "x" * 100 + '"}',
    '[1,{"a":2}]',
    "12345678901234567890.5",
    "null",
    None,
]


def parsed(text):
    return json.loads(text, parse_float=Decimal)


@pytest.mark.parametrize("layout_name", ["parquet", "shredded", "avro"])
def test_variants(spark, catalog, layout_name):
    """Java 1.12 fails to write them to ORC."""
    name, is_shredded = f"db.variants_{layout_name}", layout_name == "shredded"
    spark.sql(f"""
        CREATE TABLE {name} (id int, v variant, box struct<v: variant>, many array<variant>) TBLPROPERTIES (
            'format-version' = '3', 'write.format.default' = '{"parquet" if is_shredded else layout_name}',
            'write.parquet.shred-variants' = '{is_shredded}')
    """)
    rows = ", ".join(f"({i}, {'NULL' if text is None else repr(text)})" for i, text in enumerate(DOCUMENTS))
    # Java shreds only where all of a file's values are of one kind.
    for part in ("id < 3", "id >= 3"):
        spark.sql(f"""
            INSERT INTO {name} SELECT /*+ COALESCE(1) */ id, v, named_struct('v', v), array(v, v)
            FROM (SELECT id, parse_json(text) AS v FROM VALUES {rows} AS t(id, text)) WHERE {part}
        """)
    table = catalog.load_table(name)
    if is_shredded:
        [task] = table.scan("id < 3").plan_files()
        stored = pq.read_metadata(local_path(task.file.file_path)).schema
        assert "v.typed_value.b.typed_value.c.typed_value" in [column.path for column in stored]

    wanted = [text and parsed(text) for text in DOCUMENTS]
    found = table.scan().to_arrow()
    found.validate(full=True)
    for row, value, text in zip(found.sort_by("id").to_pylist(), wanted, DOCUMENTS, strict=True):
        for cell in (row["v"], row["box"]["v"], *row["many"]):
            assert (cell is None) if text is None else variants.to_json(variants.decode(cell)) == value
    assert (ids(table.scan("v IS NULL")), ids(table.scan("box.v IS NOT NULL"))) == ([7], [*range(7)])

    command = [Path(sys.executable).with_name("bergy"), "scan", table.metadata_location, "--format", "json"]
    printed = parsed(subprocess.run(command, capture_output=True, check=True).stdout)
    assert [row["v"] for row in sorted(printed, key=lambda row: row["id"])] == wanted


DEFAULTS = {
    "boolean": (True, True),
    "int": (-7, -7),
    "long": (2**40, 2**40),
    "float": (1.5, 1.5),
    "double": (-0.1, -0.1),
    "decimal(9, 2)": (Decimal("-1.28"), Decimal("-1.28")),
    "date": ("1969-12-31", dt.date(1969, 12, 31)),
    "time": ("01:02", dt.time(1, 2)),
    "timestamp": ("2024-02-29T01:02:03.000004", dt.datetime(2024, 2, 29, 1, 2, 3, 4)),
    "timestamptz": ("2024-02-29T01:00:00+01:00", dt.datetime(2024, 2, 29, tzinfo=dt.timezone.utc)),
    "timestamp_ns": ("2024-02-29T01:02:03.000004", dt.datetime(2024, 2, 29, 1, 2, 3, 4)),
    "string": ("é'", "é'"),
    "uuid": (str(UUID(int=2**127 + 1)), UUID(int=2**127 + 1)),
    "binary": (b"\x00\xff", b"\x00\xff"),
    "fixed[2]": (b"\x80\x01", b"\x80\x01"),
}


@pytest.mark.parametrize("file_format", ["parquet", "avro", "orc"])
def test_initial_defaults_fill_older_rows_only(spark, java_table, catalog, file_format):
    name = f"db.defaults_{file_format}"
    spark.sql(f"""
        CREATE TABLE {name} (id int, box struct<x: int>, many array<struct<x: int>>)
        TBLPROPERTIES ('format-version' = '3', 'write.format.default' = '{file_format}')
    """)
    spark.sql(f"INSERT INTO {name} VALUES (0, struct(1), array(struct(1), NULL)), (1, NULL, NULL)")
    iceberg = spark._jvm.org.apache.iceberg
    literal, kind = iceberg.expressions.Expressions.lit, iceberg.types.Types.fromPrimitiveString

    update = java_table(name).updateSchema()
    update.addColumn("box", "y", kind("string"), literal("old"))
    update.addRequiredColumn("many", "y", kind("int"), literal(5))
    update.addColumn("late", kind("int"), literal(3)).commit()
    java_table(name).updateSchema().updateColumnDefault("late", literal(4)).commit()
    spark.sql(f"INSERT INTO {name} VALUES (2, struct(1, NULL), array(struct(1, 6)), NULL)")

    update = java_table(name).updateSchema()
    for number, (type_name, (given, _)) in enumerate(DEFAULTS.items()):
        update.addColumn(f"c{number}", kind(type_name), literal(given))
    update.commit()

    table = catalog.load_table(name)
    added = {f"c{number}": value for number, (_, value) in enumerate(DEFAULTS.values())}
    assert table.scan().to_arrow().sort_by("id").to_pylist() == [
        {"id": 0, "box": {"x": 1, "y": "old"}, "many": [{"x": 1, "y": 5}, None], "late": 3, **added},
        {"id": 1, "box": None, "many": None, "late": 3, **added},
        {"id": 2, "box": {"x": 1, "y": None}, "many": [{"x": 1, "y": 6}], "late": None, **added},
    ]
    for text, wanted in {
        "late = 3": [0, 1],
        "late IS NULL": [2],
        "box.y = 'old'": [0],
        "box.y IS NULL": [1, 2],
    }.items():
        assert (ids(table.scan(text)), table.scan(text).count()) == (wanted, len(wanted)), text
    for column, value in added.items():
        assert ids(table.scan(EqualTo(column, value))) == [0, 1, 2], column


def test_a_variant_that_a_rewrite_shreds_is_no_change(spark, catalog):
    spark.sql("""
        CREATE TABLE db.reshredded
        TBLPROPERTIES ('format-version' = '3', 'read.parquet.vectorization.enabled' = 'false')
        AS SELECT id, v, array(v) AS many FROM (
            SELECT id, parse_json(concat('{"z":', id, ',"a":"x","m":{"q":1.50,"b":[1,300]}}')) AS v
            FROM range(0, 6, 1, 1))
    """)
    spark.sql("ALTER TABLE db.reshredded SET TBLPROPERTIES ('write.parquet.shred-variants' = 'true')")
    spark.sql(
        """UPDATE db.reshredded
        SET v = parse_json('{"z":1,"a":"x","m":{"q":1.50,"b":[300,1]}}') WHERE id = 1"""
    )
    table = catalog.load_table("db.reshredded")

    changes = table.changes(table.snapshots()[0].snapshot_id).to_arrow()
    assert changes.select(["id", "_change_type"]).to_pydict() == {
        "id": [1, 1],
        "_change_type": ["DELETE", "INSERT"],
    }
