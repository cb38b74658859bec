"""Google's credentials and uploads. The emulator checks no token, so mocks issue and check them."""

import base64
import json

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from support.servers.proxy import Reply
from support.stores import Gcs, TokenServer, check_renewal, lake_of, large_rows

USER = {"client_id": "app", "client_secret": "app-s+cret", "refresh_token": "1//refresh-me"}


@pytest.fixture
def lake(request):
    with lake_of(Gcs, request) as lake:
        yield lake


@pytest.fixture
def tokenless(lake):
    del lake.properties["gcs.oauth2.token"]
    return lake


@pytest.mark.parametrize(
    "where", ["GOOGLE_APPLICATION_CREDENTIALS", "gcs.credentials-file", "gcs.oauth2.token"]
)
def test_a_service_account_signs_for_its_tokens(tokenless, monkeypatch, tmp_path, where):
    key = rsa.generate_private_key(65537, 2048)

    def accepts(_, fields):
        signed = fields["assertion"].rsplit(".", 1)[0]
        head, claims, signature = (
            base64.urlsafe_b64decode(f"{part}==") for part in fields["assertion"].split(".")
        )
        key.public_key().verify(signature, signed.encode(), padding.PKCS1v15(), hashes.SHA256())
        claims = json.loads(claims)
        return (
            fields["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
            and not set("+/=") & set(fields["assertion"])
            and json.loads(head) == {"alg": "RS256", "typ": "JWT", "kid": "one"}
            and (claims["iss"], claims["aud"], claims["exp"] - claims["iat"])
            == ("robot@lake", server.url, 3600)
            and claims["scope"] == "https://www.googleapis.com/auth/devstorage.read_write"
        )

    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"type": "service_account", "client_email": "robot@lake", "private_key_id": "one"}
    path = tmp_path / "account.json"
    if where.isupper():
        monkeypatch.setenv(where, str(path))
    with TokenServer(accepts) as server:
        path.write_text(json.dumps(account | {"private_key": pem.decode(), "token_uri": server.url}))
        check_renewal(
            tokenless, server, {} if where.isupper() else {where: str(path)}, tokenless.proxy.forward
        )


def log_in(folder, monkeypatch, content):
    monkeypatch.setenv("CLOUDSDK_CONFIG", str(folder))
    (folder / "application_default_credentials.json").write_text(json.dumps(content))


def test_a_users_login_is_refreshed(tokenless, monkeypatch, tmp_path):
    with TokenServer(lambda _, fields: fields == USER | {"grant_type": "refresh_token"}) as server:
        log_in(tmp_path, monkeypatch, USER | {"type": "authorized_user", "token_uri": server.url})
        check_renewal(tokenless, server, {}, tokenless.proxy.forward)

        server.accepts = lambda *_: False
        with pytest.raises(OSError, match="401 invalid_client") as raised:
            tokenless.table()
    assert "s+cret" not in str(raised.value)
    assert "refresh-me" not in str(raised.value)


def test_the_metadata_server_is_asked_unless_turned_off(tokenless, monkeypatch):
    def accepts(request, _):
        path = "/computeMetadata/v1/instance/service-accounts/default/token"
        return (request.path, request.headers["Metadata-Flavor"]) == (path, "Google")

    with TokenServer(accepts) as server, monkeypatch.context() as patch:
        patch.setenv("GCE_METADATA_HOST", server.url.removeprefix("http://"))
        with pytest.raises(OSError, match="no Google credentials"):
            tokenless.table()
        assert not server.requests
        # Only while the override points at the mock.
        patch.setenv("NO_GCE_CHECK", "false")
        check_renewal(tokenless, server, {}, tokenless.proxy.forward)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ({"type": "external_account"}, "external_account are not supported"),
        ({"type": "authorized_user"}, "has no client_id"),
        ({"type": "service_account", "client_email": "a", "private_key": "junk", "token_uri": "none"}, "key"),
        ([], "has no type"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(tokenless, monkeypatch, tmp_path, content, words):
    log_in(tmp_path, monkeypatch, content)
    with pytest.raises((ValueError, NotImplementedError), match=f"credentials.json: .*{words}"):
        tokenless.table()


def test_access_may_be_anonymous(tokenless):
    tokenless.round_trip({"gcs.no-auth": "true"})
    assert not any("Authorization" in request.headers for request in tokenless.proxy.requests)


def test_a_wrong_token_is_a_prompt_error_that_does_not_show_it(lake):
    def refuse(request):
        error = {
            "message": f"Invalid: {request.headers['Authorization']}",
            "errors": [{"reason": "authError"}],
        }
        return Reply(401, json.dumps({"error": error}).encode())

    with (
        lake.answering(refuse),
        pytest.raises(OSError, match=r"401 authError: Invalid: Bearer \*+ .*gcs.oauth2.token"),
    ):
        lake.table()
    assert len(lake.proxy.requests) == 2


def test_an_upload_goes_on_from_what_the_store_has_kept(lake):
    kept = 1 << 20

    def keep_less(request):
        if not request.headers.get("Content-Range", "").startswith("bytes 0-"):
            return None
        request.headers.replace_header("Content-Range", f"bytes 0-{kept - 1}/*")
        request.headers.replace_header("Content-Length", str(kept))
        return lake.proxy.forward(request._replace(body=request.body[:kept]))

    with lake.answering(keep_less):
        lake.round_trip(rows=large_rows())
    assert lake.sent("PUT")[1].headers["Content-Range"] == f"bytes {kept}-{(8 << 20) - 1}/*"


@pytest.mark.parametrize("piece", [0, 1, 2])
def test_a_piece_of_which_nothing_was_kept_is_sent_again(lake, piece):
    start = piece * (8 << 20)
    replies = [Reply(308, headers=(("Range", f"bytes=0-{start - 1}"),) if start else ())] * 2

    def keep_nothing(request):
        is_piece = request.headers.get("Content-Range", "").startswith(f"bytes {start}-")
        return replies.pop() if is_piece and replies else None

    with lake.answering(keep_nothing):
        lake.round_trip(rows=large_rows())
    assert len(lake.sent("PUT")) == 3 + 2


def test_an_upload_that_never_advances_fails(lake):
    with (
        lake.answering(lambda request: Reply(308) if request.method == "PUT" else None),
        pytest.raises(OSError, match="does not keep the bytes"),
    ):
        lake.round_trip({"gcs.max-attempts": "2"}, large_rows())
