"""Azurite, Microsoft's emulator of Blob Storage, which checks shared keys and SAS tokens."""

import base64
import contextlib

import pytest

from support.servers.install import from_debian, installed, run
from support.servers.process import HOST, Store, accepts, free_port, running

VERSION = "3.37.0"
ACCOUNT = "bergytests"
ACCOUNT_KEY = base64.b64encode(b"the key of the account that azurite serves").decode()
CONTAINER = "lake"


def _install(folder):
    run("npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", f"azurite@{VERSION}")


def connection_string(url):
    return f"AccountName={ACCOUNT};AccountKey={ACCOUNT_KEY};BlobEndpoint={url}/{ACCOUNT};"


def azure_client(store):
    """Microsoft's, for a view of the container that owes nothing to Bergy."""
    from azure.storage.blob import ContainerClient

    return ContainerClient.from_connection_string(store.properties["adls.connection-string"], CONTAINER)


@contextlib.contextmanager
def azurite(folder):
    from_debian("npm=npm")
    program = installed(f"azurite-{VERSION}", _install) / "node_modules" / ".bin" / "azurite-blob"
    port = free_port()
    command = [program, "--blobHost", HOST, "--blobPort", port, "--inMemoryPersistence", "--silent"]
    command += ["--disableTelemetry", "--skipApiVersionCheck"]
    with running(command, folder, lambda: accepts(port), {"AZURITE_ACCOUNTS": f"{ACCOUNT}:{ACCOUNT_KEY}"}):
        store = Store(
            f"abfss://{CONTAINER}@{ACCOUNT}.dfs.core.windows.net",
            {"adls.connection-string": connection_string(f"http://{HOST}:{port}")},
        )
        azure_client(store).create_container()
        yield store


@pytest.fixture(scope="session")
def azurite_server(tmp_path_factory):
    with azurite(tmp_path_factory.mktemp("azurite")) as store:
        yield store
