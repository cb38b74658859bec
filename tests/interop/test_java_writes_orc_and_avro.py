"""Every type and codec that Java Iceberg writes as ORC and Avro, and ORC files that a table adopts."""

import datetime as dt
import zoneinfo
from uuid import UUID

import pytest
from py4j.java_gateway import get_field, set_field

import bergy
from bergy.schema import Schema
from bergy.types import NestedField
from support.agreement import assert_reads
from support.engines import ApiReader
from support.every_type import ENGINE_SCHEMAS, all_filters, rows_of
from support.filters import matching_ids
from support.other_formats import table_over
from support.rows import by_id, ids

CODECS = [
    *(("orc", codec) for codec in ("none", "zlib", "snappy", "lzo", "lz4", "zstd")),
    *(("avro", codec) for codec in ("uncompressed", "gzip", "snappy", "zstd")),
]


@pytest.mark.parametrize("file_format", ["orc", "avro"])
def test_every_type_that_spark_has(spark, spark_rows, catalog, file_format):
    schema = ENGINE_SCHEMAS["spark"]
    name = f"db.every_type_{file_format}"
    table = catalog.create_table(name, schema)
    spark.sql(f"ALTER TABLE {name} SET TBLPROPERTIES ('write.format.default' = '{file_format}')")
    spark.sql(f"INSERT INTO {name} SELECT * FROM {spark_rows}")
    reader = ApiReader(table.refresh(), bergy.expressions)
    assert {task.file.file_format.name for task in table.scan().plan_files()} == {file_format.upper()}

    if file_format == "avro":
        assert_reads(reader, schema)
        return
    # Spark does not get the last second before 1970 back either.
    stored = (
        spark.sql("SELECT id, c_timestamp, c_timestamptz FROM db.every_type_orc")
        .toArrow()
        .sort_by("id")
        .to_pylist()
    )
    rows = [row | own for row, own in zip(rows_of(schema), stored, strict=True)]
    assert by_id(reader.rows()) == by_id(rows)
    for row_filter in all_filters(schema):
        assert reader.ids(row_filter) == matching_ids(row_filter, rows), row_filter


@pytest.mark.parametrize(("file_format", "codec"), CODECS)
def test_every_codec_on_many_blocks(spark, catalog, file_format, codec):
    name = f"db.codec_{file_format}_{codec}"
    spark.sql(f"""
        CREATE TABLE {name} TBLPROPERTIES ('write.format.default' = '{file_format}',
            'write.{file_format}.compression-codec' = '{codec}', 'write.orc.stripe-size-bytes' = '1000000')
        AS SELECT id, IF(id % 97 = 0, id * id * 1000, hash(id) % 100) AS outliers,
            md5(string(id % 900)) AS few,
            IF(id % 5 = 0, NULL, repeat(md5(string(id DIV 3)), int(id % 4))) AS many, sqrt(id) AS real,
            repeat(sha2(string(id % 400), 512), IF(id % 1000 = 0, 40, id % 2)) AS far,
            decimal(id) / 8 AS exact, sequence(0, id % 3) AS items
        FROM range(0, 40000, 1, 1)
    """)
    theirs = spark.table(name).toArrow()

    assert catalog.load_table(name).scan().to_arrow().to_pydict() == theirs.to_pydict()
    assert ids(catalog.load_table(name).scan("id >= 39998")) == [39998, 39999]


@pytest.mark.parametrize("file_format", ["orc", "avro", "parquet"])
def test_the_types_that_spark_lacks(spark, java_table, catalog, file_format):
    name = f"db.java_types_{file_format}"
    spark.sql(
        f"CREATE TABLE {name} (id int) "
        f"TBLPROPERTIES ('format-version' = '3', 'write.format.default' = '{file_format}')"
    )
    jvm, iceberg = spark._jvm, spark._jvm.org.apache.iceberg
    values = {
        "time": jvm.java.time.LocalTime.parse("23:59:59.000001"),
        "timestamp_ns": jvm.java.time.LocalDateTime.parse("1969-01-01T00:00:00.123456789"),
        "timestamptz_ns": jvm.java.time.OffsetDateTime.parse("2262-01-01T01:00:00.000000001+01:00"),
        "uuid": jvm.java.util.UUID.fromString(str(UUID(int=2**127 + 5))),
        "unknown": None,
    }
    update = java_table(name).updateSchema()
    for kind in values:
        update.addColumn(kind, iceberg.types.Types.fromTypeName(kind))
    update.commit()

    table = java_table(name)
    record = iceberg.data.GenericRecord.create(table.schema())
    for kind, value in values.items():
        record.setField(kind, value)
    factory = getattr(iceberg.data, "GenericFileWriterFactory$Builder")(table).build()
    writer = factory.newDataWriter(
        iceberg.io.OutputFileFactory.builderFor(table, 0, 0).build().newOutputFile(), table.spec(), None
    )
    writer.write(record)
    writer.close()
    table.newAppend().appendFile(writer.toDataFile()).commit()

    found = catalog.load_table(name).scan("timestamp_ns = '1969-01-01T00:00:00.123456789'").to_arrow()
    assert found.select(["time", "uuid", "unknown"]).to_pylist() == [
        {"time": dt.time(23, 59, 59, 1), "uuid": UUID(int=2**127 + 5), "unknown": None}
    ]
    assert found["timestamp_ns"][0].value == -365 * 86_400 * 10**9 + 123_456_789
    assert (
        found["timestamptz_ns"][0].value
        == (dt.date(2262, 1, 1) - dt.date(1970, 1, 1)).days * 86_400 * 10**9 + 1
    )


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Australia/Lord_Howe", "Asia/Kolkata", "GMT-03:30"])
def test_timestamps_from_a_writer_in_another_zone(spark, tmp_path, zone):
    """Plain Spark, as Hive does, counts from 2015 on the clock of its JVM."""
    moments = [
        dt.datetime(year, month, day, hour, 30, 1, 250_000, dt.timezone.utc)
        for year in (1950, 2015, 2024, 2100)
        for month, day in [(1, 1), (3, 10), (3, 14), (4, 6), (7, 1), (10, 5), (11, 3), (11, 7)]
        for hour in (0, 8, 9, 10, 15, 23)
    ]
    java_zone = spark._jvm.java.util.TimeZone
    java_zone.setDefault(java_zone.getTimeZone(zone))
    try:
        rows = ", ".join(f"({i}L, TIMESTAMP '{moment.isoformat()}')" for i, moment in enumerate(moments))
        spark.sql(f"SELECT * FROM VALUES {rows} AS t(id, at)").coalesce(1).write.orc(str(tmp_path / "rows"))
    finally:
        java_zone.setDefault(java_zone.getTimeZone("UTC"))
    [path] = (tmp_path / "rows").glob("*.orc")

    clock = dt.timezone(-dt.timedelta(hours=3.5)) if zone.startswith("GMT") else zoneinfo.ZoneInfo(zone)
    on_the_clock = [moment.astimezone(clock).replace(tzinfo=None) for moment in moments]
    for kind, wanted in [("timestamptz", moments), ("timestamp", on_the_clock)]:
        table = table_over(
            path, Schema(NestedField(1, "id", "long"), NestedField(2, "at", kind)), len(moments)
        )
        assert table.scan().to_arrow()["at"].to_pylist() == wanted
        assert ids(table.scan(f"at <= '{wanted[0].isoformat()}'")) == [0]
        assert ids(table.scan(f"at >= '{wanted[-1].isoformat()}'")) == [len(moments) - 1]


def test_small_integers_and_padded_strings(spark, tmp_path):
    orc, jvm = spark._jvm.org.apache.orc, spark._jvm
    kind = orc.TypeDescription.fromString("struct<tiny:tinyint,small:smallint,padded:char(5)>")
    options = orc.OrcFile.writerOptions(jvm.org.apache.hadoop.conf.Configuration()).setSchema(kind)
    writer = orc.OrcFile.createWriter(jvm.org.apache.hadoop.fs.Path(str(tmp_path / "a.orc")), options)
    batch = kind.createRowBatch()
    tiny, small, padded = get_field(batch, "cols")
    tiny.fill(-128)
    small.fill(-32768)
    padded.fill(b"a b")
    set_field(batch, "size", 3)
    writer.addRowBatch(batch)
    writer.close()

    schema = Schema(
        NestedField(1, "tiny", "int"), NestedField(2, "small", "long"), NestedField(3, "padded", "string")
    )
    scan = table_over(tmp_path / "a.orc", schema, 3).scan("padded = 'a b'")
    assert scan.to_arrow().to_pylist() == [{"tiny": -128, "small": -32768, "padded": "a b"}] * 3


def test_we_say_that_we_write_only_parquet(spark, catalog):
    spark.sql("CREATE TABLE db.wants_orc TBLPROPERTIES ('write.format.default' = 'orc') AS SELECT 1 AS id")
    table = catalog.load_table("db.wants_orc")

    with pytest.raises(NotImplementedError, match="writes only Parquet"):
        table.append(table.scan())
    assert table.refresh().scan().count() == 1
