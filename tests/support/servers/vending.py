"""Java's REST server over MinIO, and a gateway that makes it vend temporary keys."""

import contextlib
import json
import time

import pytest

from support.rest_gateway import Gateway, amended, as_json, is_config
from support.servers.minio import REGION, s3_client
from support.servers.proxy import Proxy, Reply
from support.servers.rest import rest_catalog

WRONG_KEYS = {"s3.access-key-id": "nobody", "s3.secret-access-key": "wrong-secret"}
CREDENTIALS_ENDPOINT = "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials"
EXPIRED = Reply(400, b"<Error><Code>ExpiredToken</Code><Message>expired</Message></Error>")


class Vendor:
    """Adds keys from MinIO's STS to the real server's tables. The store takes only those that are `valid`."""

    def __init__(self, gateway, store, minio):
        self.gateway, self.store, self.sts = gateway, store, s3_client(minio, "sts")
        self.place, self.life_ms, self.has_endpoint = "storage-credentials", 3_600_000, False
        self.valid, self.issued, self.refusals = set(), [], 0
        gateway.answer, store.answer = self.vend, self.guard

    def keys(self):
        given = self.sts.assume_role(RoleArn="arn:aws:iam::0:role/any", RoleSessionName="vended")[
            "Credentials"
        ]
        self.valid.add(given["SessionToken"])
        self.issued.append(given)
        return {
            "s3.access-key-id": given["AccessKeyId"],
            "s3.secret-access-key": given["SecretAccessKey"],
            "s3.session-token": given["SessionToken"],
            "s3.session-token-expires-at-ms": str(int(time.time() * 1000) + self.life_ms),
        }

    def grants(self):
        return [
            {"prefix": "s3", "config": WRONG_KEYS},
            {"prefix": "s3://lake/vending/db", "config": self.keys()},
            {"prefix": "s3://lake/", "config": WRONG_KEYS},
            {"prefix": "s3://lake/vending/db/another-table", "config": WRONG_KEYS},
        ]

    def vend(self, request):
        if request.path.endswith("/credentials"):
            return as_json({"storage-credentials": self.grants()})
        reply = self.gateway.forward(request)
        if is_config(request) and self.has_endpoint:
            return amended(reply, endpoints=[*json.loads(reply.body)["endpoints"], CREDENTIALS_ENDPOINT])
        if b'"metadata"' not in reply.body:
            return reply
        config = {"s3.endpoint": self.store.url, "client.region": REGION}
        if self.place == "endpoint":
            return amended(reply, config=config | {"client.refresh-credentials-endpoint": "own/credentials"})
        if self.place == "config":
            return amended(reply, config=config | self.keys())
        return amended(reply, config=config | WRONG_KEYS, storage_credentials=self.grants())

    def guard(self, request):
        if request.headers["X-Amz-Security-Token"] in self.valid:
            return self.store.forward(request)
        self.refusals += 1
        return EXPIRED


@contextlib.contextmanager
def vending(catalog_uri, minio):
    with Gateway(catalog_uri) as gateway, Proxy(minio.properties["s3.endpoint"]) as store:
        yield Vendor(gateway, store, minio)


@pytest.fixture(scope="session")
def rest_on_s3_server(minio_server, tmp_path_factory):
    warehouse = f"{minio_server.root}/vending"
    with rest_catalog(tmp_path_factory.mktemp("vending"), warehouse, minio_server.properties) as properties:
        yield properties


@pytest.fixture(scope="session")
def vending_server(rest_on_s3_server, minio_server):
    """Its store takes vended keys only."""
    with vending(rest_on_s3_server["uri"], minio_server) as vendor:
        yield {"type": "rest", "uri": vendor.gateway.url}
