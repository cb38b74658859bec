"""Bergy reads what Spark and PyIceberg write, and partitions and describes files as Java does."""

import pyarrow.parquet as pq
import pytest
from pyiceberg.partitioning import PartitionSpec as TheirSpec
from pyiceberg.schema import Schema as TheirSchema

import bergy
from support.agreement import assert_reads
from support.engines import ApiReader, skip_unless_java_supports
from support.every_type import ENGINE_SCHEMAS, ROWS, SCHEMA, schema_without, spec_of
from support.reachable import soon
from support.rows import ids, to_arrow
from support.samples import local_path

SPARK_SCHEMA = ENGINE_SCHEMAS["spark"]


def assert_we_read(table, schema):
    assert_reads(ApiReader(table, bergy.expressions), schema)


def describe_files(table):
    files = [task.file for task in table.scan().plan_files()]
    return sorted(
        (local_path(file.file_path).parent.name, repr([*file.partition]), file.record_count) for file in files
    )


def test_spark_writes_each_transform_as_we_do(spark, spark_rows, catalog, our_table, layout):
    if layout.column == "c_time":
        pytest.skip("Spark has no time type")
    skip_unless_java_supports(layout)
    schema = SCHEMA.select("id", layout.top_column)
    theirs = catalog.create_table(f"db.spark_{layout}", schema, partition_spec=spec_of(layout))
    spark.sql(f"INSERT INTO db.spark_{layout} SELECT id, {layout.top_column} FROM {spark_rows}")

    assert_we_read(theirs.refresh(), schema)
    assert describe_files(our_table) == describe_files(theirs)


def test_java_puts_each_row_in_the_folder_that_we_did(spark, java_table, our_table, layout):
    skip_unless_java_supports(layout)
    if layout.transform == "void":
        pytest.skip("a spec of void fields has no folders")
    iceberg = spark._jvm.org.apache.iceberg
    table = java_table(".".join(our_table.name()))
    key = iceberg.PartitionKey(table.spec(), table.schema())
    wrapper = iceberg.data.InternalRecordWrapper(table.schema().asStruct())

    wanted = {}
    for record in iceberg.data.IcebergGenerics.read(table).build().iterator():
        key.partition(wrapper.wrap(record))
        wanted[record.get(0)] = key.toPath()

    found = {}
    for task in table.newScan().planFiles().iterator():
        path = local_path(task.file().location())
        assert path.parent.name == table.spec().partitionToPath(task.file().partition())
        found |= dict.fromkeys(pq.ParquetFile(path).read()["id"].to_pylist(), path.parent.name)
    assert found == wanted


@pytest.mark.parametrize("version", [1, 2, 3])
def test_spark_creates_and_writes_each_format_version(spark, spark_rows, catalog, version):
    name = f"db.spark_v{version}"
    spark.sql(f"""
        CREATE TABLE {name} USING iceberg PARTITIONED BY (c_boolean, bucket(2, c_string))
        TBLPROPERTIES ('format-version' = '{version}', 'write.parquet.page-row-limit' = '2')
        AS SELECT * FROM {spark_rows} WHERE id < 10
    """)
    spark.sql(f"ALTER TABLE {name} CREATE TAG first")
    spark.sql(f"ALTER TABLE {name} DROP PARTITION FIELD c_boolean")
    spark.sql(f"ALTER TABLE {name} ADD PARTITION FIELD years(c_timestamptz)")
    spark.sql(f"INSERT INTO {name} SELECT * FROM {spark_rows} WHERE id >= 10")

    table = catalog.load_table(name)
    assert table.format_version == version
    assert table.scan(ref="first").count() == 10
    spark.sql(f"ALTER TABLE {name} DROP COLUMN c_uuid")
    assert_we_read(table.refresh(), schema_without("c_time", "c_uuid"))


def test_we_find_a_row_whose_truncation_overflowed_in_java(spark, catalog):
    spark.sql("CREATE TABLE db.overflow (id int) PARTITIONED BY (truncate(10, id))")
    spark.sql(f"INSERT INTO db.overflow VALUES ({-(2**31)}), (5)")
    table = catalog.load_table("db.overflow")

    assert (ids(table.scan("id < 0")), ids(table.scan("id > 0"))) == ([-(2**31)], [5])


def test_our_column_statistics_equal_javas(spark, spark_rows, catalog):
    ours, theirs = (catalog.create_table(f"db.statistics_{who}", SPARK_SCHEMA) for who in ("ours", "spark"))
    ours.append(to_arrow(SPARK_SCHEMA, ROWS))
    spark.sql(f"INSERT INTO db.statistics_spark SELECT * FROM {spark_rows}")

    [our_task], [their_task] = ours.scan().plan_files(), theirs.refresh().scan().plan_files()
    # UUID bounds are left out where Java's order and Parquet's disagree, as they do here.
    fields = [field for field in ours.schema().fields if field.name != "c_uuid"]
    top_level = [field.field_id for field in fields if field.field_type.is_primitive]
    for name in ("value_counts", "null_value_counts", "nan_value_counts", "lower_bounds", "upper_bounds"):
        found, wanted = (
            {field_id: getattr(task.file, name).get(field_id) for field_id in top_level}
            for task in (our_task, their_task)
        )
        assert found == wanted, name


def write_with_pyiceberg(pyiceberg_catalog, name, schema, **definition):
    their_schema = TheirSchema.model_validate_json(schema.model_dump_json())
    table = pyiceberg_catalog.create_table(name, their_schema, **definition)
    for part in (ROWS[:7], ROWS[7:]):
        table.append(to_arrow(schema, part))


def test_pyiceberg_writes_each_transform(pyiceberg_catalog, catalog, layout):
    if str(layout) in ("c_float_identity", "c_double_identity", "c_time_bucket4", "c_uuid_identity"):
        pytest.skip("PyIceberg fails to write these partitions")
    schema = SCHEMA.select("id", layout.top_column)
    spec = TheirSpec.model_validate_json(spec_of(layout).model_dump_json())
    write_with_pyiceberg(pyiceberg_catalog, f"db.pyiceberg_{layout}", schema, partition_spec=spec)

    assert_we_read(catalog.load_table(f"db.pyiceberg_{layout}"), schema)


@pytest.mark.parametrize("version", [1, 2])
def test_pyiceberg_writes_every_type(pyiceberg_catalog, catalog, version):
    name = f"db.pyiceberg_v{version}"
    properties = {"format-version": version, "write.parquet.row-group-limit": 8}
    write_with_pyiceberg(pyiceberg_catalog, name, ENGINE_SCHEMAS["pyiceberg"], properties=properties)

    assert_we_read(catalog.load_table(name), ENGINE_SCHEMAS["pyiceberg"])


@pytest.mark.parametrize(
    ("old", "new", "value"),
    [("string", "dec(9, 2)", "1"), ("dec(5, 2)", "string", 1), ("string", "int", "1"), ("int", "string", 1)],
)
def test_the_past_of_a_table_whose_partition_column_was_replaced(spark, catalog, old, new, value):
    name = f"db.replaced_{old[:3]}_{new[:3]}"
    for verb, kind in [("CREATE", old), ("REPLACE", new)]:
        spark.sql(
            f"{verb} TABLE {name} USING iceberg PARTITIONED BY (p) "
            f"AS SELECT id, CAST(id AS {kind}) p FROM range(3)"
        )
    table = catalog.load_table(name)
    past = table.snapshots()[0].snapshot_id

    assert ids(table.scan(f"p = {value!r}", snapshot_id=past)) == [1]
    assert ids(table.changes(to_snapshot_id=past)) == ids(table.scan()) == [0, 1, 2]
    assert {"p": value} in table.inspect.files(past)["partition"].to_pylist()
    assert table.maintenance.remove_orphan_files(soon(), force=True).names == ()
    assert table.expire_snapshots().by_id(past).commit().data_files_removed == 3
