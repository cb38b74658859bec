"""MinIO, which checks signatures and checksums as S3 does, and has STS and a key for encryption."""

import base64
import contextlib
import ssl
import urllib.request

import pytest

from support.servers.certificates import certify
from support.servers.install import from_conda_forge
from support.servers.process import HOST, Store, free_port, running

BUCKET = "lake"
KEY_ID = "bergy-tests"
SECRET = "secret/of+minio-4f1c9a"
REGION = "us-east-1"
KMS_KEY = "lake-key"


def _is_ready(url, authority):
    context = ssl.create_default_context(cafile=authority) if authority else None
    with contextlib.suppress(OSError), urllib.request.urlopen(f"{url}/minio/health/cluster", context=context):
        return True
    return False


def s3_client(store, service="s3"):
    """Boto's, for a view of the store that owes nothing to Bergy."""
    import boto3

    return boto3.client(
        service,
        endpoint_url=store.properties["s3.endpoint"],
        aws_access_key_id=store.properties["s3.access-key-id"],
        aws_secret_access_key=store.properties["s3.secret-access-key"],
        region_name=store.properties["s3.region"],
        verify=store.properties.get("s3.ssl.cabundle"),
    )


@contextlib.contextmanager
def minio(folder, region=REGION, has_tls=False):
    program = from_conda_forge("minio-server=2025.01.20.14.49.07") / "bin" / "minio"
    port = free_port()
    authority = certify(folder / "certs") if has_tls else None
    url = f"{'https' if has_tls else 'http'}://{HOST}:{port}"
    (folder / "data" / BUCKET).mkdir(parents=True)
    variables = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": KEY_ID,
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_SITE_REGION": region,
        "MINIO_KMS_SECRET_KEY": f"{KMS_KEY}:{base64.b64encode(bytes(range(32))).decode()}",
        "MINIO_DOMAIN": "s3.localhost",
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_CALLHOME_ENABLE": "off",
    }
    command = [
        program,
        "server",
        "--quiet",
        "--certs-dir",
        folder / "certs",
        "--address",
        f"{HOST}:{port}",
        folder / "data",
    ]
    with running(command, folder, lambda: _is_ready(url, authority), variables):
        yield Store(
            f"s3://{BUCKET}",
            {
                "s3.endpoint": url,
                "s3.access-key-id": KEY_ID,
                "s3.secret-access-key": SECRET,
                "s3.region": region,
            }
            | ({"s3.ssl.cabundle": authority} if authority else {}),
        )


@pytest.fixture(scope="session")
def minio_server(tmp_path_factory):
    with minio(tmp_path_factory.mktemp("minio")) as store:
        yield store
