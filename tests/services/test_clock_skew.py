"""Signatures hold the time, and a machine's clock may be wrong."""

import json
import sys
import time
from datetime import datetime, timezone
from email.utils import formatdate, parsedate_to_datetime

import pytest

from bergy.catalog import load_catalog
from support.rest_gateway import Gateway
from support.servers.glue import action_of, refusal
from support.servers.install import from_debian, run
from support.servers.proxy import Proxy, Reply
from support.shared_catalogs import fresh_name, ids, rows
from support.stores import S3, Azure, lake_of

HOUR = 3600

WRITER = """
import json, sys
from bergy.catalog import load_catalog

table = load_catalog("lake", **json.loads(sys.argv[1])).load_table(sys.argv[2])
table.delete("id = 1")
print(table.maintenance.remove_orphan_files().names)
"""


@pytest.mark.parametrize("shift", ["+5d", "-1h"])
def test_minio_and_its_sts_serve_a_machine_whose_clock_is_wrong(request, monkeypatch, shift):
    from_debian("faketime=faketime")
    with lake_of(S3, request) as lake:
        monkeypatch.setenv("AWS_ENDPOINT_URL_STS", lake.url())
        monkeypatch.setenv("FAKETIME_DONT_FAKE_MONOTONIC", "1")
        table = lake.round_trip()
        lake.put(f"{lake.key(table.location())}/data/being-written.parquet", b"x")
        properties = lake.settings | lake.properties | {"s3.role-arn": "arn:aws:iam::123456789012:role/lake"}

        script = (sys.executable, "-c", WRITER, json.dumps(properties), ".".join(table.name()))
        assert run("faketime", "-f", shift, *script).strip() == "()"
        assert ids(table) == [2, 3]


class ClockAhead:
    """Refuses as a service does whose clock is an hour ahead. The emulator behind it checks no time."""

    def __init__(self, proxy, refusal):
        self.proxy, self.refusal, self.refused = proxy, refusal, 0
        proxy.answer = self

    def __call__(self, request):
        if text := request.headers["X-Amz-Date"]:
            signed = datetime.strptime(text, "%Y%m%dT%H%M%SZ").replace(tzinfo=timezone.utc)
        else:
            signed = parsedate_to_datetime(request.headers["X-Ms-Date"])
        if abs(time.time() + HOUR - signed.timestamp()) < 300:
            return self.proxy.forward(request)
        self.refused += 1
        return dated(self.refusal)


def dated(reply):
    return reply._replace(headers=(("Date", formatdate(time.time() + HOUR, usegmt=True)),))


def test_azures_time_is_learned_once(request):
    with lake_of(Azure, request) as lake:
        clock = ClockAhead(lake.proxy, Reply(403, b"<Error><Code>AuthenticationFailed</Code></Error>"))
        lake.round_trip()
    assert clock.refused == 1


def test_glues_time_is_learned_once(glue_server, tmp_path):
    with Proxy(glue_server["glue.endpoint"]) as proxy:
        clock = ClockAhead(proxy, refusal("InvalidSignatureException", "Signature expired"))
        catalog = load_catalog("lake", **glue_server | {"glue.endpoint": proxy.url}, warehouse=str(tmp_path))
        name = (fresh_name(), "t")
        catalog.write(name, rows(1))
        assert (ids(catalog.load_table(name)), clock.refused) == ([1], 1)


def test_a_wrong_clock_does_not_have_a_commit_sent_twice(glue_server, tmp_path):
    with Proxy(glue_server["glue.endpoint"]) as proxy:
        catalog = load_catalog("lake", **glue_server | {"glue.endpoint": proxy.url}, warehouse=str(tmp_path))
        name = (fresh_name(), "t")
        catalog.write(name, rows(1))

        def time_out(request):
            reply = proxy.forward(request)
            return (
                dated(refusal("OperationTimeoutException")) if action_of(request) == "UpdateTable" else reply
            )

        proxy.answer = time_out
        catalog.write(name, rows(2))
        assert ids(catalog.load_table(name)) == [1, 2]
    assert [action_of(request) for request in proxy.requests].count("UpdateTable") == 1


def test_a_signed_rest_catalogs_time_is_learned_once(rest_server):
    signing = {
        "rest": {"sigv4-enabled": True, "signing-region": "eu-west-1"},
        "client": {"access-key-id": "key-id", "secret-access-key": "secret"},
    }
    with Gateway(rest_server["uri"]) as gateway:
        clock = ClockAhead(gateway, refusal("InvalidSignatureException", "Signature expired", 403))
        catalog, name = gateway.catalog(**signing), (fresh_name(), "t")
        catalog.write(name, rows(1))
        assert (ids(catalog.load_table(name)), clock.refused) == ([1], 1)
