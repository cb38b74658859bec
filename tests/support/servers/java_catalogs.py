"""Java's own catalogs, without Spark."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support.servers.install import ROOT, installed, run

DRIVERS = ["org.postgresql:postgresql:42.7.7", "org.mariadb.jdbc:mariadb-java-client:3.5.3"]
# Short runs gain nothing from the optimising compiler.
JAVA = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m"]


def spark_jars():
    import pyspark

    return Path(pyspark.__file__).parent / "jars"


def _drivers():
    def install(folder):
        run(ROOT / "tools" / "fetch_jars.sh", folder / "cache", folder, *DRIVERS)

    return installed("-".join(["jdbc", *(driver.split(":")[2] for driver in DRIVERS)]), install)


@pytest.fixture(scope="session")
def java_catalog_server(tmp_path_factory):
    """`append(properties, table, id)` has Java add a row, making the table if need be, and gives all ids."""
    folder = tmp_path_factory.mktemp("java")
    jars = os.pathsep.join(f"{path}/*" for path in (ROOT / "build" / "jars", _drivers(), spark_jars()))
    command = [*JAVA, "-cp", jars, ROOT / "tests" / "support" / "JavaCatalogUser.java"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}

    def append(properties, table, row_id):
        settings = properties | {"table": table, "id": row_id}
        print(*(f"{key}={value}" for key, value in settings.items()), sep="\t", file=java.stdin, flush=True)
        output = []
        for line in java.stdout:
            if line.startswith("ids "):
                return json.loads(line.removeprefix("ids "))
            output.append(line)
            if line.startswith("Exception in thread"):
                java.terminate()
        raise RuntimeError("".join(output[-60:]))

    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as java:
        yield append
        java.kill()
