"""Tables on object stores, reached through a proxy, and a view of each store by its makers' own client."""

import contextlib
import json
import os
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import pyarrow as pa
import requests

from bergy.catalog import load_catalog
from support.servers import azurite, gcs, minio
from support.servers.proxy import Proxy, Reply, Server

ROWS = pa.table({"id": [1, 2, 3]})
WHOLE = {"write.parquet.compression-codec": "uncompressed"}


def large_rows():
    """Three parts of an upload."""
    return pa.table({"bytes": [os.urandom(100_000) for _ in range(180)]})


def remove_orphans(table, **options):
    time.sleep(0.002)
    now = datetime.now(timezone.utc) - timedelta(milliseconds=1)
    return table.maintenance.remove_orphan_files(now, force=True, **options)


class Lake:
    """A folder of its own on a store. A subclass has `url`, `through`, `put` and `stored`."""

    def __init__(self, store, folder):
        self.store = store
        self.prefix = uuid.uuid4().hex
        self.settings = {"uri": f"sqlite:///{folder}/catalog.db", "warehouse": f"{store.root}/{self.prefix}"}
        self.proxy = Proxy(self.url())
        self.properties = store.properties | self.through(self.proxy.url)

    def catalog(self, changes=()):
        """A change to None takes a property away."""
        properties = self.settings | self.properties | dict(changes)
        return load_catalog("lake", **{key: value for key, value in properties.items() if value is not None})

    def table(self, changes=(), schema=ROWS.schema, **options):
        catalog = self.catalog(changes)
        catalog.create_namespace_if_not_exists("db")
        return catalog.create_table(f"db.t{uuid.uuid4().hex}", schema, **options)

    def round_trip(self, changes=(), rows=ROWS):
        table = self.table(changes, rows.schema, properties=WHOLE)
        table.append(rows)
        assert table.scan().to_arrow().to_pydict() == rows.to_pydict()
        return table

    def key(self, location):
        return location.split("/", 3)[3]

    def put_all(self, keys):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda key: self.put(key, b"x"), keys))

    def sent(self, method, word=""):
        return [each for each in self.proxy.requests if each.method == method and word in each.path]

    @contextlib.contextmanager
    def answering(self, answer):
        """`answer(request)` gives a reply, or None to pass the request on."""
        self.proxy.answer = lambda request: answer(request) or self.proxy.forward(request)
        try:
            yield
        finally:
            self.proxy.answer = self.proxy.forward


class S3(Lake):
    SERVER = "minio_server"
    PART, BATCH, NEXT_PAGE = "partNumber", "?delete", "continuation-token"

    def __init__(self, store, folder):
        super().__init__(store, folder)
        self.client = minio.s3_client(store)

    def url(self):
        return self.store.properties["s3.endpoint"]

    def through(self, url):
        return {"s3.endpoint": url}

    def put(self, key, content):
        self.client.put_object(Bucket=minio.BUCKET, Key=key, Body=content)

    def stored(self):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=minio.BUCKET, Prefix=self.prefix)
        return {item["Key"] for page in pages for item in page.get("Contents", ())}

    def has_open_upload(self):
        uploads = self.client.list_multipart_uploads(Bucket=minio.BUCKET).get("Uploads", ())
        return any(upload["Key"].startswith(self.prefix) for upload in uploads)


class Azure(Lake):
    SERVER = "azurite_server"
    PART, BATCH, NEXT_PAGE = "blockid", "comp=batch", "marker"

    def __init__(self, store, folder):
        self.client = azurite.azure_client(store)
        super().__init__(store, folder)

    def url(self):
        return self.client.url

    def through(self, url):
        return {"adls.connection-string": azurite.connection_string(url)}

    def put(self, key, content):
        self.client.upload_blob(key, content, overwrite=True)

    def sas(self, permission="racwdl"):
        from azure.storage.blob import generate_container_sas

        expiry = datetime.now(timezone.utc) + timedelta(hours=1)
        names = (azurite.ACCOUNT, azurite.CONTAINER, azurite.ACCOUNT_KEY)
        return generate_container_sas(*names, permission=permission, expiry=expiry)

    def keyless(self):
        return {"adls.connection-string": None, "adls.account-host": f"{self.proxy.url}/{azurite.ACCOUNT}"}

    def sas_only(self):
        return self.keyless() | {"adls.sas-token": self.sas()}

    def stored(self):
        return set(self.client.list_blob_names(name_starts_with=self.prefix))

    def has_open_upload(self):
        from azure.core.exceptions import ResourceNotFoundError

        name = unquote(urlsplit(self.sent("PUT", self.PART)[0].path).path.split("/", 3)[3])
        with contextlib.suppress(ResourceNotFoundError):
            return any(self.client.get_blob_client(name).get_block_list("uncommitted"))
        return False


class Gcs(Lake):
    SERVER = "gcs_server"
    PART, BATCH, NEXT_PAGE = "upload_id", "/batch/", "pageToken"

    def url(self):
        return self.store.properties["gcs.service.host"]

    def through(self, url):
        return {"gcs.service.host": url}

    def put(self, key, content):
        url = f"{self.url()}/upload/storage/v1/b/{gcs.BUCKET}/o?uploadType=media&name={quote(key, '')}"
        requests.post(url, content).raise_for_status()

    def stored(self):
        page = requests.get(f"{self.url()}/storage/v1/b/{gcs.BUCKET}/o?prefix={self.prefix}").json()
        return {item["name"] for item in page.get("items", ())}

    def has_open_upload(self):
        """The emulator answers a cancellation and forgets nothing, so the request must do."""
        return not self.sent("DELETE", self.sent("PUT", self.PART)[0].path)


@contextlib.contextmanager
def lake_of(kind, request):
    lake = kind(request.getfixturevalue(kind.SERVER), request.getfixturevalue("tmp_path"))
    with lake.proxy:
        yield lake


class TokenServer(Server):
    """Issues numbered OAuth tokens for the requests that `accepts`, and quotes the others back."""

    def __init__(self, accepts):
        super().__init__(self._answer)
        self.accepts = accepts
        self.seconds = 3600
        self.issued = []

    def _answer(self, request):
        fields = dict(parse_qsl(request.body.decode() or urlsplit(request.path).query))
        if not self.accepts(request, fields):
            refusal = {"error": "invalid_client", "error_description": f"Not with {fields}"}
            return Reply(401, json.dumps(refusal).encode())
        self.issued.append(f"issued-token-{len(self.issued)}")
        return Reply(200, json.dumps({"access_token": self.issued[-1], "expires_in": self.seconds}).encode())


def check_renewal(lake, server, changes, forward):
    """The store takes only the newest token. One is replaced as it expires, and one when it is refused."""
    refused = []

    def guard(request):
        if request.headers["Authorization"] == f"Bearer {server.issued[-1]}":
            return forward(request)
        refused.append(request)
        return Reply(401)

    with lake.answering(guard):
        server.seconds = "0"
        table = lake.table(changes)
        count, server.seconds = len(server.issued), 3600
        time.sleep(0.25)
        refused.clear()
        table.append(ROWS)
        assert (len(server.issued), refused) == (count + 1, [])

        server.issued.append("revoked")
        assert table.scan().to_arrow().equals(ROWS)
        assert len(server.issued) == count + 3
