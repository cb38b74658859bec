"""SeaweedFS: a second REST catalog, with a prefix, and its own S3 store."""

import contextlib
import json

import pytest

from support.servers.install import from_conda_forge, run
from support.servers.process import HOST, accepts, free_port, running

BUCKET = "tables"
KEY_ID = "bergy-tests"
SECRET = "secret-of-seaweedfs"
REGION = "us-east-1"
PARTS = ("master", "volume", "filer", "s3")


@contextlib.contextmanager
def seaweedfs(folder):
    """Yields the properties for `load_catalog`."""
    program = from_conda_forge("seaweedfs=4.18") / "bin" / "weed"
    ports = {f"{part}.port{more}": free_port() for part in PARTS for more in ("", ".grpc")}
    ports["s3.port.iceberg"] = free_port()
    keys = [{"accessKey": KEY_ID, "secretKey": SECRET}]
    identity = {"name": "admin", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = [
        program,
        "server",
        f"-dir={folder}",
        f"-ip={HOST}",
        f"-ip.bind={HOST}",
        "-master.telemetry=false",
    ]
    command += [
        "-s3",
        "-s3.config=s3.json",
        "-master.volumeSizeLimitMB=64",
        "-volume.max=64",
        "-master.peers=none",
    ]
    command += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock", "-volume.preStopSeconds=0"]
    command += [f"-{option}={port}" for option, port in ports.items()]

    with running(command, folder, lambda: all(map(accepts, ports.values())), {"HOME": str(folder)}):
        master = f"-master={HOST}:{ports['master.port']}.{ports['master.port.grpc']}"
        run(
            program,
            "shell",
            master,
            input=f"s3tables.bucket -create -name {BUCKET} -account admin\n",
            cwd=folder,
        )
        yield {
            "type": "rest",
            "uri": f"http://{HOST}:{ports['s3.port.iceberg']}",
            "warehouse": f"s3://{BUCKET}/",
            "prefix": BUCKET,
            "rest.sigv4-enabled": "true",
            "rest.signing-name": "s3",
            "rest.signing-region": REGION,
            "s3.endpoint": f"http://{HOST}:{ports['s3.port']}",
            "client.region": REGION,
            "client.access-key-id": KEY_ID,
            "client.secret-access-key": SECRET,
        }


@pytest.fixture(scope="session")
def seaweedfs_server(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as properties:
        yield properties
