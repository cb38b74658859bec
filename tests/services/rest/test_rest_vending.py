"""Keys that the catalog vends, and requests that it signs, on MinIO."""

import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from bergy.catalog import load_catalog
from bergy.exceptions import ForbiddenError
from support.reachable import soon
from support.rest_gateway import Gateway, amended, as_json, query_of, refusal, rows
from support.rows import ids
from support.servers.minio import KEY_ID, SECRET
from support.servers.proxy import Reply, Server
from support.servers.vending import WRONG_KEYS, vending


@pytest.fixture
def name():
    return f"db.t{uuid.uuid4().hex[:12]}"


@pytest.fixture
def vendor(rest_on_s3_server, minio_server):
    with vending(rest_on_s3_server["uri"], minio_server) as vendor:
        yield vendor


@pytest.mark.parametrize("place", ["storage-credentials", "config", "endpoint"])
def test_vended_keys_win_over_static_ones(vendor, rest_on_s3_server, name, place):
    vendor.place = place
    catalog = vendor.gateway.catalog(**WRONG_KEYS, **{"s3.endpoint": vendor.store.url})
    catalog.write(name, rows(1))
    catalog.write(name, rows(2))
    assert (
        ids(catalog.load_table(name))
        == ids(load_catalog("static", **rest_on_s3_server).load_table(name))
        == [1, 2]
    )
    assert vendor.refusals == 0


@pytest.mark.parametrize("has_endpoint", [False, True])
def test_keys_that_expire_in_the_middle_of_a_scan_are_renewed(vendor, name, has_endpoint):
    vendor.has_endpoint = has_endpoint
    catalog = vendor.gateway.catalog()
    catalog.write(name, rows(*range(20)), partition_by=["id"])
    table, reads = catalog.load_table(name), []

    def expire(request):
        reads.append(request.path.endswith(".parquet"))
        if reads[-1] and sum(reads) == 1:
            vendor.valid.clear()
        return vendor.guard(request)

    vendor.store.answer = expire
    vendor.gateway.requests.clear()
    assert ids(table) == list(range(20))
    assert vendor.refusals > 0
    assert [request.path.endswith("/credentials") for request in vendor.gateway.requests] == [has_endpoint]


def test_keys_are_renewed_before_they_expire(vendor, name):
    catalog = vendor.gateway.catalog()
    catalog.write(name, rows(1))
    vendor.life_ms = 1000
    table = catalog.load_table(name)
    assert ids(table) == [1]
    vendor.valid.clear()
    time.sleep(0.7)
    assert (ids(table), vendor.refusals) == ([1], 0)


def test_each_table_keeps_its_own_keys(vendor, name):
    catalog = vendor.gateway.catalog()
    tables = []
    for each in (name, name + "b"):
        catalog.write(each, rows(1))
        tables.append((catalog.load_table(each), vendor.issued[-1]["SessionToken"]))
    for table, token in tables:
        vendor.valid = {token}
        assert (ids(table), vendor.refusals) == ([1], 0)


def test_describe_names_the_credentials_and_hides_them(vendor, name):
    vendor.gateway.catalog().write(name, rows(1))
    variables = {
        "PYICEBERG_CATALOG__MY_LAKE__URI": vendor.gateway.url,
        "PYICEBERG_CATALOG__MY_LAKE__TOKEN": SECRET,
    }
    command = [Path(sys.executable).with_name("bergy"), "describe", name, "--catalog", "my_lake"]
    text, data = (
        subprocess.check_output(command + more, env=os.environ | variables, text=True)
        for more in ([], ["--json"])
    )
    sources = {"catalog": "a bearer token", "storage": "credentials vended by the catalog"}
    assert json.loads(data)["credentials"] == sources
    assert all(source in text for source in sources.values())
    secrets = [
        SECRET,
        *(given[key] for given in vendor.issued for key in ("SecretAccessKey", "SessionToken")),
    ]
    assert not any(secret in text + data for secret in secrets)


def signed(asked):
    from botocore.auth import S3SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    request = AWSRequest(
        asked["method"], asked["uri"], {key: value for key, (value,) in asked["headers"].items()}
    )
    signer = S3SigV4Auth(Credentials(KEY_ID, SECRET), "s3", asked["region"])
    signer.payload = lambda request: "UNSIGNED-PAYLOAD"
    signer.add_auth(request)
    return as_json({"uri": asked["uri"], "headers": {key: [value] for key, value in request.headers.items()}})


SIGNERS = {
    "/v1/aws/s3/sign": {"config": {"s3.signer": "S3V4RestSigner"}},
    "/v1/own/sign": {"config": {"s3.remote-signing-enabled": "true", "s3.signer.endpoint": "v1/own/sign"}},
    "/v1/namespaces/db/tables/{}/sign": {"remote_signing_config": {"properties": {"id": "7"}}},
}


@pytest.mark.parametrize("path", SIGNERS)
def test_the_catalog_signs_for_a_client_with_no_keys(rest_on_s3_server, name, path):
    asked = []

    def answer(request):
        if request.path != path.format(name[3:]):
            reply = gateway.forward(request)
            return amended(reply, **SIGNERS[path]) if b'"metadata"' in reply.body else reply
        asked.append(json.loads(request.body))
        return signed(asked[-1]) if request.headers["Authorization"] == "Bearer allowed" else refusal(403)

    with Gateway(rest_on_s3_server["uri"]) as gateway:
        gateway.answer = answer
        catalog = gateway.catalog(token="allowed", **{"s3.endpoint": rest_on_s3_server["s3.endpoint"]})
        catalog.write(name, rows(1))
        catalog.write(name, rows(2), mode="overwrite")
        table = catalog.load_table(name)
        table.expire_snapshots().older_than(soon()).commit()
        table.maintenance.remove_orphan_files(soon(), force=True)
        assert ids(table) == [2]
        with pytest.raises(ForbiddenError, match="did not sign"):
            gateway.catalog(token="other", **{"s3.endpoint": rest_on_s3_server["s3.endpoint"]}).write(
                name, rows(3)
            )

    assert {each["method"] for each in asked if "<Key>" in each.get("body", "")} == {"POST"}
    assert asked[0].get("properties") == SIGNERS[path].get("remote_signing_config", {}).get("properties")


def test_a_sas_token_serves_every_spelling_of_its_azure_prefix(gateway, space):
    host, empty = "account.blob.core.windows.net", b"<EnumerationResults><Blobs/></EnumerationResults>"
    grant = {"prefix": f"wasbs://lake@{host}/t", "config": {f"adls.sas-token.{host}": "sig=vended"}}

    def vend(request):
        reply = gateway.forward(request)
        if b'"metadata"' not in reply.body:
            return reply
        metadata = json.loads(reply.body)["metadata"] | {"location": grant["prefix"]}
        return amended(reply, metadata=metadata, storage_credentials=[grant])

    with Server(lambda request: Reply(200, empty)) as store:
        loopback = {
            "blob-storage-authority": store.url.removeprefix("http://"),
            "blob-storage-scheme": "http",
        }
        catalog = gateway.catalog(adls=loopback | {"sas-token": "sig=static"})
        catalog.create_table(f"{space}.t", rows().schema)
        gateway.answer = vend
        catalog.load_table(f"{space}.t").maintenance.remove_orphan_files(soon(), force=True, dry_run=True)
    assert {query_of(request)["sig"] for request in store.requests} == {"vended"}
