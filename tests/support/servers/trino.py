"""Trino, on a catalog in PostgreSQL and files in MinIO."""

import contextlib
import json
import time
import urllib.request

import pytest

from support.servers import databases
from support.servers.install import from_conda_forge
from support.servers.process import HOST, free_port, running

CATALOG_NAME = "trino"


def _execute(url, statement):
    request = urllib.request.Request(
        f"{url}/v1/statement", statement.encode(), {"X-Trino-User": "tests", "X-Trino-Catalog": "lake"}
    )
    rows = []
    while request:
        with urllib.request.urlopen(request) as reply:
            page = json.load(reply)
        if "error" in page:
            raise RuntimeError(f"{statement}: {page['error']['message']}")
        rows += page.get("data", [])
        request = page.get("nextUri")
    return rows


def _is_ready(url):
    with contextlib.suppress(OSError, RuntimeError):
        return _execute(url, "SELECT count(*) FROM system.runtime.nodes WHERE state = 'active'") == [[1]]
    time.sleep(1)
    return False


def _write_properties(path, properties):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
    return path


def _describe_catalog(database, store):
    return {
        "connector.name": "iceberg",
        "iceberg.catalog.type": "jdbc",
        "iceberg.jdbc-catalog.catalog-name": CATALOG_NAME,
        "iceberg.jdbc-catalog.driver-class": "org.postgresql.Driver",
        "iceberg.jdbc-catalog.connection-url": f"jdbc:postgresql://{HOST}:{database.port}/{databases.DATABASE}",
        "iceberg.jdbc-catalog.connection-user": databases.USER,
        "iceberg.jdbc-catalog.connection-password": databases.PASSWORD,
        "iceberg.jdbc-catalog.default-warehouse-dir": f"{store.root}/{CATALOG_NAME}",
        "fs.hadoop.enabled": "false",
        "fs.native-s3.enabled": "true",
        "s3.endpoint": store.properties["s3.endpoint"],
        "s3.region": store.properties["s3.region"],
        "s3.aws-access-key": store.properties["s3.access-key-id"],
        "s3.aws-secret-key": store.properties["s3.secret-access-key"],
        "s3.path-style-access": "true",
    }


@pytest.fixture(scope="session")
def trino_server(postgresql_database_server, minio_server, tmp_path_factory):
    """A function from a statement to its rows."""
    prefix = from_conda_forge("trino-server=434")
    home, folder, port = prefix / "opt" / "trino-server", tmp_path_factory.mktemp("trino"), free_port()
    url = f"http://{HOST}:{port}"
    (folder / "plugin").mkdir()
    (folder / "plugin" / "iceberg").symlink_to(home / "plugin" / "iceberg")
    _write_properties(
        folder / "etc/catalog/lake.properties", _describe_catalog(postgresql_database_server, minio_server)
    )
    settings = {
        "node.environment": "tests",
        "node.bind-ip": HOST,
        "node.internal-address": HOST,
        "http-server.http.port": port,
        "http-server.log.enabled": "false",
        "discovery.uri": url,
        "web-ui.enabled": "false",
    }
    command = [
        prefix / "lib/jvm/bin/java",
        "-Xmx3G",
        "-XX:+UseG1GC",
        "-Djdk.attach.allowAttachSelf=true",
        "-Duser.timezone=UTC",
    ]
    command += [f"-Dconfig={_write_properties(folder / 'etc/config.properties', settings)}"]
    command += ["-cp", home / "lib" / "*", "io.trino.server.TrinoServer"]
    with running(command, folder, lambda: _is_ready(url)):
        yield lambda statement: _execute(url, statement)
