"""Tokens, passwords, signatures and certificates, at a gateway before the real server."""

import base64
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl

import pytest

from bergy.catalog import load_catalog
from bergy.exceptions import OAuthError, RESTError, UnauthorizedError
from support.rest_gateway import Gateway, as_json, is_commit, refusal, rows
from support.rows import ids
from support.servers.install import run
from support.servers.proxy import Reply, Server

SECRET = "s3cr3t/+&=:value"


class Issuer:
    """Gives tokens, of which only the last is valid."""

    def __init__(self, gateway, life=3600, refusal_status=401):
        self.gateway, self.life, self.refusal_status = gateway, life, refusal_status
        self.forms, self.valid, self.refusals = [], None, 0
        gateway.answer = self.guard

    def issue(self, request):
        self.forms.append(dict(parse_qsl(request.body.decode())))
        self.valid = f"token-{len(self.forms)}"
        return as_json({"access_token": self.valid, "token_type": "bearer", "expires_in": self.life})

    def guard(self, request):
        if request.path == "/v1/oauth/tokens":
            return self.issue(request)
        if request.headers["Authorization"] != f"Bearer {self.valid}":
            self.refusals += 1
            return refusal(self.refusal_status)
        return self.gateway.forward(request)


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


@pytest.mark.parametrize(
    ("properties", "header"),
    [
        ({}, None),
        ({"token": "abc"}, "Bearer abc"),
        ({"token": "abc", "auth": {"type": "noop"}}, None),
        ({"auth": {"type": "basic", "basic": {"username": "me", "password": SECRET}}}, basic("me", SECRET)),
        ({"header.Authorization": "Custom x"}, "Custom x"),
    ],
)
def test_every_request_carries_the_headers(gateway, name, properties, header):
    gateway.catalog(**properties, **{"header.X-Realm": "eu"}).write(name, rows(2))
    wanted = ("Authorization", "X-Realm", "X-Iceberg-Access-Delegation")
    sent = {tuple(request.headers[key] for key in wanted) for request in gateway.requests}
    assert sent == {(header, "eu", "vended-credentials")}


@pytest.mark.parametrize("status", [401, 419])
def test_a_refused_token_is_renewed_once_for_all_threads(gateway, name, status):
    issuer = Issuer(gateway, refusal_status=status)
    catalog = gateway.catalog(credential=f"me:{SECRET}", scope="ROLE:ALL other", audience="lake")
    form = {"client_id": "me", "client_secret": SECRET, "scope": "ROLE:ALL other", "audience": "lake"}
    assert issuer.forms == [form | {"grant_type": "client_credentials"}]

    issuer.valid = None
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(catalog.table_exists, [name] * 4))
    assert len(issuer.forms) == 2


def test_a_commit_outlives_its_token(gateway, name):
    issuer = Issuer(gateway)

    def expire(request):
        if is_commit(request) and len(issuer.forms) == 1:
            issuer.valid = None
        return issuer.guard(request)

    gateway.answer = expire
    table = gateway.catalog(token="stale", credential=SECRET).load_table(name)
    table.append(rows(2))
    assert (ids(table), issuer.refusals, issuer.forms[0]["scope"]) == ([1, 2], 2, "catalog")


def test_a_token_is_renewed_before_it_expires(gateway):
    issuer = Issuer(gateway, life="1")
    with Server(issuer.issue) as elsewhere:
        oauth2 = {"client_id": "me", "client_secret": SECRET, "token_url": elsewhere.url, "scope": "read"}
        catalog = gateway.catalog(auth={"type": "oauth2", "oauth2": oauth2}, **{"header.X-Key": "private"})
        time.sleep(0.6)
        catalog.list_namespaces()
    assert (len(issuer.forms) > 1, issuer.refusals) == (True, 0)
    assert issuer.forms[0] == {"grant_type": "client_credentials", "scope": "read"}
    headers = elsewhere.requests[0].headers
    assert (headers["Authorization"], headers["X-Key"]) == (basic("me", SECRET), None)


def test_credentials_never_follow_a_redirect():
    with Server(lambda request: as_json({})) as elsewhere:
        redirect = Reply(307, headers=(("location", elsewhere.url + "/v1/config"),))
        with Server(lambda request: redirect) as server, pytest.raises(RESTError, match="not followed"):
            load_catalog("lake", uri=server.url, token=SECRET)
    assert elsewhere.requests == []


@pytest.mark.parametrize(
    ("properties", "kind"),
    [
        ({"token": SECRET}, UnauthorizedError),
        ({"header.X-Api-Key": SECRET}, UnauthorizedError),
        ({"credential": f"me:{SECRET}"}, OAuthError),
        (
            {"auth.type": "basic", "auth.basic.username": "me", "auth.basic.password": SECRET},
            UnauthorizedError,
        ),
    ],
)
def test_no_secret_shows_when_the_server_quotes_it(gateway, properties, kind):
    def quote(request):
        said = f"{request.headers['Authorization']} {request.headers['X-Api-Key']} {request.body.decode()}"
        return refusal(401, f"rejected {said} {SECRET}")

    gateway.answer = lambda request: as_json({"access_token": "t"})
    shown = repr(gateway.catalog(**properties))
    gateway.answer = quote
    with pytest.raises(kind, match="rejected") as caught:
        gateway.catalog(**properties)
    for spelling in ("s3cr3t", basic("me", SECRET)[6:]):
        assert spelling not in shown + str(caught.value)


def test_an_unknown_way_to_authenticate_is_refused_by_name(gateway):
    with pytest.raises(NotImplementedError, match=r"auth\.type 'custom'"):
        gateway.catalog(auth={"type": "custom", "impl": "my.Manager"})
    assert gateway.requests == []


def test_sigv4_signatures_are_those_of_botocore(gateway, direct, space):
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    signer = SigV4Auth(Credentials("key-id", SECRET, "session"), "glue", "eu-west-1")

    def verify(request):
        fields = dict(
            part.split("=") for part in request.headers["Authorization"].replace(",", " ").split()[1:]
        )
        headers = {name: request.headers[name] for name in fields["SignedHeaders"].split(";")}
        theirs = AWSRequest(request.method, gateway.url + request.path, headers, request.body)
        theirs.context["timestamp"] = request.headers["X-Amz-Date"]
        wanted = signer.signature(signer.string_to_sign(theirs, signer.canonical_request(theirs)), theirs)
        is_right = fields["Signature"] == wanted and headers["x-amz-security-token"] == "session"
        return gateway.forward(request) if is_right else refusal(403)

    gateway.answer = verify
    properties = {
        "rest": {"sigv4-enabled": True, "signing-region": "eu-west-1", "signing-name": "glue"},
        "client": {"access-key-id": "key-id", "secret-access-key": SECRET, "session-token": "session"},
    }
    catalog = gateway.catalog(warehouse="1234:s3tablescatalog/my bucket", token="abc", **properties)
    catalog.write((space, "a b", "t"), rows(1))
    assert catalog.list_namespaces(space) == [(space, "a b")]
    assert ids(direct.load_table((space, "a b", "t"))) == [1]
    assert gateway.requests[-1].headers["Original-Authorization"] == "Bearer abc"


def test_a_private_authority_and_a_client_certificate(rest_server, name, tmp_path):
    for side in ("server", "client"):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{side}.key"]
        subject = ["-subj", f"/CN={side}", "-addext", "subjectAltName=IP:127.0.0.1"]
        run("openssl", "req", "-x509", *key, *subject, "-out", f"{side}.pem", cwd=tmp_path)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "client.pem")
    tls.load_cert_chain(tmp_path / "server.pem", tmp_path / "server.key")
    tls.verify_mode = ssl.CERT_REQUIRED
    trusting = {"cabundle": tmp_path / "server.pem"}
    known = {"client": {"cert": tmp_path / "client.pem", "key": tmp_path / "client.key"}}

    with Gateway(rest_server["uri"], tls) as gateway:
        with pytest.raises(OSError, match=r"ssl\.cabundle"):
            gateway.catalog(ssl=known)
        with pytest.raises(OSError, match="cannot open catalog"):
            gateway.catalog(ssl=trusting, **{"max-attempts": 1})
        assert gateway.requests == []
        assert ids(gateway.catalog(ssl=trusting | known).load_table(name)) == [1]
        assert gateway.catalog(ssl={"cabundle": False} | known).table_exists(name)
