"""Each store behind a proxy that speaks TLS. No request may reach a server that is not trusted."""

import contextlib
import re
import ssl
import uuid

import pytest

import bergy
from support.samples import orders
from support.servers.certificates import certify
from support.servers.process import HOST
from support.servers.proxy import Proxy

PREFIXES = {"minio": "s3", "azurite": "adls", "gcs": "gcs"}
URL = re.compile(rf"http://{HOST}:\d+")


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    names = {"right": f"IP:{HOST}", "misnamed": "DNS:other.invalid"}
    folder = tmp_path_factory.mktemp("certificates")
    return {kind: certify(folder / kind, name) for kind, name in names.items()}


class Lake:
    def __init__(self, store, prefix, folder):
        self.store, self.prefix, self.folder = store, prefix, folder
        self.proxy = None

    @contextlib.contextmanager
    def showing(self, certificate):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, certificate.replace("public.crt", "private.key"))
        with Proxy(URL.search(str(self.store.properties))[0], tls) as self.proxy:
            yield

    def round_trip(self, own):
        moved = {key: URL.sub(self.proxy.url, value) for key, value in self.store.properties.items()}
        name = f"t{uuid.uuid4().hex}"
        catalog = bergy.connect(self.folder, warehouse=f"{self.store.root}/{name}", **moved, **own)
        catalog.write(f"db.{name}", orders(0, 3))
        assert len(catalog.load_table(f"db.{name}").scan().to_arrow()) == 3
        assert self.proxy.requests

    def assert_refused(self, own, words):
        self.proxy.requests.clear()
        with pytest.raises(OSError, match=words):
            self.round_trip(own)
        assert self.proxy.requests == []


@pytest.fixture(params=PREFIXES)
def lake(request, tmp_path):
    return Lake(request.getfixturevalue(f"{request.param}_server"), PREFIXES[request.param], tmp_path)


def test_an_authority_is_trusted_only_where_it_is_named(lake, certificates, monkeypatch):
    own = f"{lake.prefix}.ssl.cabundle"
    with lake.showing(certificates["right"]):
        lake.assert_refused({}, "certificate.*ssl.cabundle")
        lake.round_trip({"ssl.cabundle": certificates["right"]})
        lake.round_trip({own: certificates["right"], "ssl.cabundle": certificates["misnamed"]})
        # The connections of those that trusted it are still open.
        lake.assert_refused({}, "certificate")
        lake.assert_refused({own: certificates["misnamed"]}, "certificate")
        lake.assert_refused({own: str(lake.folder / "missing.crt")}, "missing.crt")
        monkeypatch.delenv("AWS_CA_BUNDLE", raising=False)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", certificates["right"])
        lake.round_trip({})


def test_a_certificate_for_another_host_is_refused(lake, certificates):
    with lake.showing(certificates["misnamed"]):
        lake.assert_refused({"ssl.cabundle": certificates["misnamed"]}, "subject name")


def test_only_the_stores_own_setting_turns_verification_off(lake, certificates):
    with lake.showing(certificates["misnamed"]):
        lake.round_trip({f"{lake.prefix}.ssl.cabundle": "false"})
        lake.assert_refused({"ssl.cabundle": "false"}, "certificate")
        lake.assert_refused({}, "certificate")
