"""One warehouse, whose catalog.db Bergy, Spark and PyIceberg all open. A missing engine is a failure."""

import duckdb
import duckdb_extensions
import pyiceberg.catalog.sql
import pytest

import bergy
from support.every_type import ENGINE_SCHEMAS, LAYOUTS, ROWS, SCHEMA, spec_of
from support.rows import to_arrow
from support.spark import FOR_SHORT_QUERIES, start_spark


@pytest.fixture(scope="session")
def warehouse(tmp_path_factory):
    return tmp_path_factory.mktemp("warehouse")


@pytest.fixture(scope="session")
def catalog(warehouse):
    catalog = bergy.connect(warehouse)
    catalog.create_namespace("db")
    return catalog


@pytest.fixture(scope="session")
def pyiceberg_catalog(catalog):
    return pyiceberg.catalog.sql.SqlCatalog(catalog.name, **catalog.properties)


@pytest.fixture(scope="session")
def spark(catalog, warehouse, tmp_path_factory):
    session = start_spark(warehouse, tmp_path_factory.mktemp("spark"), threads=2, settings=FOR_SHORT_QUERIES)
    yield session
    session.stop()


@pytest.fixture(scope="session")
def spark_rows(spark):
    """The name of a view of the shared rows. Spark takes UUIDs as text."""
    data = to_arrow(ENGINE_SCHEMAS["spark"], ROWS)
    text = [row["c_uuid"] and str(row["c_uuid"]) for row in ROWS]
    data = data.set_column(data.column_names.index("c_uuid"), "c_uuid", [text])
    frame = spark.createDataFrame(data)
    frame = frame.withColumn("c_timestamp", frame.c_timestamp.cast("timestamp_ntz"))
    frame.coalesce(1).localCheckpoint().createOrReplaceTempView("shared_rows")
    return "shared_rows"


@pytest.fixture(scope="session")
def java_table(spark, catalog):
    """Loads a table as an org.apache.iceberg.Table."""
    iceberg = spark._jvm.org.apache.iceberg
    java_catalog = iceberg.spark.Spark3Util.loadIcebergCatalog(spark._jsparkSession, catalog.name)
    return lambda name: java_catalog.loadTable(iceberg.catalog.TableIdentifier.parse(name))


@pytest.fixture(scope="session")
def duck(tmp_path_factory):
    """The extensions come from their PyPI packages, never from the network."""
    folder = tmp_path_factory.mktemp("duckdb")
    with duckdb.connect(
        config={"autoinstall_known_extensions": False, "extension_directory": str(folder)}
    ) as duck:
        for extension in ("avro", "iceberg"):
            duckdb_extensions.import_extension(extension, con=duck)
            duck.load_extension(extension)
        duck.execute("SET TimeZone = 'UTC'")
        yield duck


@pytest.fixture(scope="session", params=LAYOUTS, ids=str)
def layout(request):
    return request.param


@pytest.fixture(scope="session")
def our_table(catalog, layout):
    """The layout's column and `id`, written by Bergy."""
    schema = SCHEMA.select("id", layout.top_column)
    table = catalog.create_table(f"db.ours_{layout}", schema, partition_spec=spec_of(layout))
    table.append(to_arrow(schema, ROWS))
    return table
