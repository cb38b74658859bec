"""fake-gcs-server, an emulator of Google Cloud Storage. It checks no credentials."""

import contextlib
import os
import re
import shutil
import time

import pytest

from support.servers.install import from_conda_forge, installed, run
from support.servers.process import HOST, Store, accepts, free_port, running

VERSION = "v1.56.1"
GO_RELEASE = 26
BUCKET = "lake"


def _go():
    """Debian 12's is too old."""
    found = shutil.which("go") and re.search(r"go1\.(\d+)", run("go", "version"))
    if found and int(found[1]) >= GO_RELEASE:
        return "go"
    return from_conda_forge(f"go-nocgo=1.{GO_RELEASE}.*") / "bin" / "go"


def _install(folder):
    variables = os.environ | {"GOBIN": str(folder), "CGO_ENABLED": "0", "GOTOOLCHAIN": "local"}
    run(_go(), "install", f"github.com/fsouza/fake-gcs-server@{VERSION}", env=variables)


@contextlib.contextmanager
def gcs(folder):
    program = installed(f"fake-gcs-server-{VERSION}", _install) / "fake-gcs-server"
    port = free_port()
    url = f"http://{HOST}:{port}"
    (folder / "data" / BUCKET).mkdir(parents=True)
    command = [program, "-scheme", "http", "-host", HOST, "-port", port, "-external-url", url]
    command += ["-backend", "memory", "-data", folder / "data", "-log-level", "error"]
    with running(command, folder, lambda: accepts(port)):
        yield Store(
            f"gs://{BUCKET}",
            {
                "gcs.service.host": url,
                "gcs.oauth2.token": "ya29.token-of-the-emulator",
                "gcs.oauth2.token-expires-at": str(int(time.time() + 86400) * 1000),
            },
        )


@pytest.fixture(scope="session")
def gcs_server(tmp_path_factory):
    with gcs(tmp_path_factory.mktemp("gcs")) as store:
        yield store
