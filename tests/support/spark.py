"""Starts Spark on loopback, with the embedded catalog of a warehouse as its default catalog."""

import os
import sys
from pathlib import Path

from pyspark.sql import SparkSession

JARS = Path(__file__).parents[2] / "build/jars"
CATALOG = "spark.sql.catalog.default"
# Short queries gain nothing from the optimising compiler.
FOR_SHORT_QUERIES = {
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.timezone=UTC",
    "spark.sql.shuffle.partitions": "1",
}


def start_spark(warehouse, scratch, threads, settings):
    jars = sorted(map(str, JARS.glob("*.jar")))
    assert jars, "run `make jars`"
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable
    )

    shared = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraClassPath": os.pathsep.join(jars),
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(scratch),
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.defaultCatalog": "default",
        CATALOG: "org.apache.iceberg.spark.SparkCatalog",
        f"{CATALOG}.type": "jdbc",
        f"{CATALOG}.uri": f"jdbc:sqlite:{warehouse}/catalog.db",
        f"{CATALOG}.warehouse": f"file://{warehouse}",
        f"{CATALOG}.cache-enabled": "false",
    }
    return SparkSession.builder.master(f"local[{threads}]").config(map=shared | settings).getOrCreate()
