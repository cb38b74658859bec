"""A Hive Metastore on Derby: 2.3 from the jars inside pyspark, or with BERGY_HIVE=3 or 4, Maven's."""

import contextlib
import os
import tarfile
from pathlib import Path

import pytest

from support.servers.install import installed, run
from support.servers.java_catalogs import JAVA, spark_jars
from support.servers.process import HOST, accepts, free_port, running

VERSION = int(os.getenv("BERGY_HIVE", "2"))
# The artifact, its version, and that of its tables.
STANDALONE = {
    3: ("hive-standalone-metastore", "3.1.3", "3.1.0"),
    4: ("hive-standalone-metastore-server", "4.0.1", "4.0.0"),
}
SCRIPTS = "org.apache.hive:hive-standalone-metastore-server:4.0.1:tar.gz:bin"
# They count on Hadoop's unshaded jars for these.
NEEDED = [
    "org.apache.hadoop:hadoop-hdfs:3.3.6",
    "commons-collections:commons-collections:3.2.2",
    "org.eclipse.jetty:jetty-servlet:9.4.53.v20231009",
]
UNNEEDED = ["jdk.tools", "org.apache.hadoop", "org.apache.curator", "io.grpc", "org.pac4j"]


def _dependency(coordinates):
    exclusions = "".join(
        f"<exclusion><groupId>{group}</groupId><artifactId>*</artifactId></exclusion>" for group in UNNEEDED
    )
    group, artifact, version = coordinates.split(":")
    return f"""<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId>
        <version>{version}</version><exclusions>{exclusions}</exclusions></dependency>"""


def _install_standalone(folder):
    artifact, version, tables = STANDALONE[VERSION]
    dependencies = "".join(map(_dependency, [f"org.apache.hive:{artifact}:{version}", *NEEDED]))
    folder.mkdir()
    (folder / "pom.xml").write_text(f"""<project><modelVersion>4.0.0</modelVersion>
        <groupId>test</groupId><artifactId>test</artifactId><version>1</version>
        <dependencies>{dependencies}</dependencies></project>""")
    goals = ("dependency:copy-dependencies", "dependency:copy", f"-Dartifact={SCRIPTS}")
    run("mvn", "--quiet", "--batch-mode", *goals, "-DoutputDirectory=.", cwd=folder)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        script = next(name for name in archive.getnames() if name.endswith(f"hive-schema-{tables}.derby.sql"))
        (folder / "tables.sql").write_bytes(archive.extractfile(script).read())


def _command(*arguments):
    here = Path(__file__).parent
    if VERSION == 2:
        return [*JAVA, "-cp", f"{spark_jars()}/*", here / "HiveMetastore.java", *arguments]
    folder = installed(f"hive-{STANDALONE[VERSION][1]}", _install_standalone)
    borrowed = [jar for name in ("hadoop-client-*", "commons-cli-*") for jar in spark_jars().glob(name)]
    jars = os.pathsep.join([f"{folder}/*", *map(str, borrowed)])
    return [*JAVA, "-cp", jars, here / "StandaloneMetastore.java", *arguments, folder / "tables.sql"]


@contextlib.contextmanager
def hive(folder):
    port = free_port()
    with running(_command(HOST, port, f"file://{folder}/warehouse"), folder, lambda: accepts(port)):
        yield {"type": "hive", "uri": f"thrift://{HOST}:{port}"}


def _teach_pyiceberg_hive_4(patch):
    """It still makes two calls that Hive 4.0.1 has dropped."""
    from hive_metastore.ThriftHiveMetastore import Client
    from hive_metastore.ttypes import GetTableRequest, GetTablesRequest

    def get_table(client, dbname, tbl_name):
        return client.get_table_req(GetTableRequest(dbname, tbl_name)).table

    def get_tables(client, dbname, tbl_names):
        return client.get_table_objects_by_name_req(GetTablesRequest(dbname, tbl_names)).tables

    patch.setattr(Client, "get_table", get_table)
    patch.setattr(Client, "get_table_objects_by_name", get_tables)


@pytest.fixture(scope="session")
def hive_server(tmp_path_factory):
    with hive(tmp_path_factory.mktemp("hive")) as properties, pytest.MonkeyPatch.context() as patch:
        if VERSION == 4:
            _teach_pyiceberg_hive_4(patch)
        yield properties
