"""Java Iceberg's REST catalog, over its JDBC catalog on SQLite."""

import contextlib
import hashlib
import os
from pathlib import Path

import pytest

from support.servers.install import from_debian, installed, run
from support.servers.process import HOST, accepts, free_port, running

SOURCES = Path(__file__).parent / "rest_java"


def _install(folder):
    from_debian("javac=default-jdk-headless", "mvn=maven")
    pom = SOURCES / "pom.xml"
    run("mvn", "--batch-mode", "--file", pom, "dependency:copy-dependencies", f"-DoutputDirectory={folder}")
    run("javac", "-classpath", folder / "*", "-d", folder, SOURCES / "LoopbackServer.java")


def _backing(folder, warehouse, store_properties):
    properties = {
        "type": "jdbc",
        "uri": f"jdbc:sqlite:{folder}/rest.db",
        "clients": 1,
        "warehouse": warehouse,
    }
    properties |= {"jdbc.strict-mode": "true", "jdbc.schema-version": "V1"}
    if not warehouse.startswith("s3"):
        return properties
    return properties | {
        "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
        "s3.path-style-access": "true",
        "client.region": store_properties.get("s3.region", "us-east-1"),
        **store_properties,
    }


@contextlib.contextmanager
def rest_catalog(folder, warehouse=None, store_properties=None):
    """Yields the properties for `load_catalog`. The warehouse is local or on S3."""
    sources = b"".join(path.read_bytes() for path in sorted(SOURCES.glob("*.*")))
    jars = installed(f"iceberg-rest-{hashlib.sha256(sources).hexdigest()[:8]}", _install)
    store_properties, port = store_properties or {}, free_port()
    backing = _backing(folder, warehouse or f"file://{folder}/warehouse", store_properties)
    java = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx512m", "-classpath"]
    command = [*java, f"{jars}{os.pathsep}{jars}/*", "LoopbackServer", port]
    command += [f"{key}={value}" for key, value in backing.items()]
    with running(command, folder, lambda: accepts(port), {"AWS_EC2_METADATA_DISABLED": "true"}):
        yield {"type": "rest", "uri": f"http://{HOST}:{port}", **store_properties}


@pytest.fixture(scope="session")
def rest_server(tmp_path_factory):
    with rest_catalog(tmp_path_factory.mktemp("rest")) as properties:
        yield properties
