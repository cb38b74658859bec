"""A Hive Metastore 2.3 on Derby, from the jars inside pyspark."""

import contextlib
from pathlib import Path

import pytest

from support.servers.java_catalogs import JAVA, spark_jars
from support.servers.process import HOST, accepts, free_port, running


@contextlib.contextmanager
def hive(folder):
    port = free_port()
    source = Path(__file__).with_name("HiveMetastore.java")
    command = [*JAVA, "-cp", f"{spark_jars()}/*", source, HOST, port, f"file://{folder}/warehouse"]
    with running(command, folder, lambda: accepts(port)):
        yield {"type": "hive", "uri": f"thrift://{HOST}:{port}"}


@pytest.fixture(scope="session")
def hive_server(tmp_path_factory):
    with hive(tmp_path_factory.mktemp("hive")) as properties:
        yield properties
