"""Azure's credentials and addresses. Azurite checks keys and SAS tokens, and mocks check bearer tokens."""

import base64
from urllib.parse import urlsplit

import pytest

from support.servers.azurite import ACCOUNT, ACCOUNT_KEY, CONTAINER, connection_string
from support.servers.proxy import Reply
from support.stores import Azure, TokenServer, check_renewal, lake_of, large_rows, remove_orphans

HOST = f"{ACCOUNT}.dfs.core.windows.net"
RESOURCE = "https://storage.azure.com/"


@pytest.fixture
def lake(request):
    with lake_of(Azure, request) as lake:
        lake.properties = {
            "adls.blob-storage-authority": urlsplit(lake.proxy.url).netloc,
            "adls.blob-storage-scheme": "http",
        }
        yield lake


def with_sas(lake):
    """Stands in for Azure's acceptance of a bearer token."""
    sas = lake.sas()

    def forward(request):
        del request.headers["Authorization"]
        return lake.proxy.forward(
            request._replace(path=request.path + ("&" if "?" in request.path else "?") + sas)
        )

    return forward


SETTINGS = {
    "key": lambda _: {"adls.account-name": ACCOUNT, "adls.account-key": ACCOUNT_KEY},
    "java_key": lambda _: {
        "adls.auth.shared-key.account.name": ACCOUNT,
        "adls.auth.shared-key.account.key": ACCOUNT_KEY,
    },
    "sas": lambda lake: {"adls.sas-token": f"?{lake.sas()}"},
    "sas_by_host": lambda lake: {
        f"adls.sas-token.{ACCOUNT}2.dfs.core.windows.net": "sig=wrong",
        f"adls.sas-token.{HOST}": lake.sas(),
        f"adls.connection-string.{HOST}": f"{lake.proxy.url}/{ACCOUNT}",
    },
    "sas_in_connection_string": lambda lake: {
        "adls.connection-string": f"BlobEndpoint={lake.proxy.url}/{ACCOUNT}/; "
        f"SharedAccessSignature={lake.sas()}"
    },
    "only_a_container": lambda lake: {
        "adls.connection-string": connection_string(lake.proxy.url),
        "warehouse": f"abfs://{CONTAINER}/{lake.prefix}",
    },
}


@pytest.mark.parametrize("name", SETTINGS)
def test_keys_and_sas_tokens_write_read_and_delete(lake, name):
    table = lake.round_trip(SETTINGS[name](lake), large_rows())
    table.catalog.purge_table(table.name())
    assert not lake.stored()


def test_a_variable_holds_the_connection_string(lake, monkeypatch):
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", connection_string(lake.proxy.url))
    lake.round_trip()


def test_a_given_token_is_sent(lake):
    with lake.answering(with_sas(lake)):
        forward = lake.proxy.answer
        seen = set()
        lake.proxy.answer = lambda request: seen.add(request.headers["Authorization"]) or forward(request)
        lake.round_trip({"adls.token": "given"})
    assert seen == {"Bearer given"}


def is_principal(request, fields):
    is_asserted = fields.get("client_assertion_type", "").endswith("jwt-bearer")
    proof = fields["client_assertion" if is_asserted else "client_secret"]
    return (
        (request.method, request.path) == ("POST", "/tenant/oauth2/v2.0/token")
        and (fields["grant_type"], fields["scope"]) == ("client_credentials", f"{RESOURCE}.default")
        and (fields["client_id"], proof) == ("app", "s+cret&")
    )


@pytest.mark.parametrize("where", ["properties", "variables", "workload"])
def test_a_service_principal_renews_its_token(lake, monkeypatch, tmp_path, where):
    given = {"tenant-id": "tenant", "client-id": "app", "client-secret": "s+cret&"}
    if where == "workload":
        (tmp_path / "token").write_text(given.pop("client-secret"))
        given |= {
            "federated-token-file": str(tmp_path / "token"),
            "token-credentials": "WorkloadIdentityCredential",
        }
    changes = {f"adls.{name}": value for name, value in given.items()} if where == "properties" else {}
    for name, value in () if changes else given.items():
        monkeypatch.setenv(f"AZURE_{name.upper().replace('-', '_')}", value)
    with TokenServer(is_principal) as server:
        monkeypatch.setenv("AZURE_AUTHORITY_HOST", f"{server.url}/")
        check_renewal(lake, server, changes, with_sas(lake))


@pytest.mark.parametrize(
    ("variable", "path", "header"),
    [
        (
            "AZURE_POD_IDENTITY_AUTHORITY_HOST",
            "/metadata/identity/oauth2/token?api-version=2018-02-01",
            ("Metadata", "true"),
        ),
        ("IDENTITY_ENDPOINT", "/?api-version=2019-08-01", ("X-IDENTITY-HEADER", "proof")),
    ],
)
def test_a_managed_identity_renews_its_token_unless_turned_off(lake, monkeypatch, variable, path, header):
    def accepts(request, fields):
        is_wanted = (fields["resource"], fields["client_id"]) == (RESOURCE, "assigned")
        return is_wanted and request.path.startswith(path) and request.headers[header[0]] == header[1]

    with TokenServer(accepts) as server, monkeypatch.context() as patch:
        patch.setenv("AZURE_POD_IDENTITY_AUTHORITY_HOST", server.url)
        patch.setenv(variable, server.url)
        patch.setenv("IDENTITY_HEADER", "proof")
        with pytest.raises(OSError, match="no Azure credentials"):
            lake.table()
        assert not server.requests
        # Only while the override points at the mock.
        patch.setenv("AZURE_TOKEN_CREDENTIALS", "ManagedIdentityCredential")
        check_renewal(lake, server, {"adls.client-id": "assigned"}, with_sas(lake))


@pytest.mark.parametrize(("status", "count"), [(410, 4), (429, 4), (404, 1)])
def test_a_managed_identity_waits_for_a_busy_server(lake, monkeypatch, status, count):
    refusals = [Reply(status)] * count
    with TokenServer(lambda *_: True) as server, monkeypatch.context() as patch:
        issue = server.answer
        server.answer = lambda request: refusals.pop() if refusals else issue(request)
        patch.setenv("AZURE_POD_IDENTITY_AUTHORITY_HOST", server.url)
        # Only while the override points at the mock.
        patch.setenv("AZURE_TOKEN_CREDENTIALS", "ManagedIdentityCredential")
        with lake.answering(with_sas(lake)):
            lake.round_trip()
    assert len(server.requests) == count + 1


def test_wrong_secrets_are_prompt_errors_that_do_not_show_them(lake, monkeypatch):
    secret = base64.b64encode(b"not the key at all").decode()
    cases = [
        ({"adls.account-key": secret}, "403 Authorization.*an account key"),
        ({"adls.sas-token": f"{lake.sas().split('sig=')[0]}sig={secret}"}, "403 Auth.*a SAS token"),
        (
            {"adls.tenant-id": "tenant", "adls.client-id": "app", "adls.client-secret": secret},
            "401 invalid_client",
        ),
    ]
    with TokenServer(is_principal) as server:
        monkeypatch.setenv("AZURE_AUTHORITY_HOST", server.url)
        for changes, words in cases:
            lake.proxy.requests.clear()
            with pytest.raises(OSError, match=words) as raised:
                lake.table(changes)
            assert secret not in str(raised.value)
            assert len(lake.proxy.requests) <= 2


def test_credentials_go_only_where_they_belong(lake):
    key = {"adls.account-name": "another", "adls.account-key": ACCOUNT_KEY}
    for changes in (key, {"adls.sas-token.another.dfs.core.windows.net": "sig=1"}):
        with pytest.raises(OSError, match=f"for another account than {ACCOUNT}"):
            lake.table(changes)
    stranger = f"abfss://lake@{ACCOUNT}.localhost:{lake.proxy.server_port}/w"
    with pytest.raises(ValueError, match="no host of Azure"):
        lake.table({"adls.token": "t", "adls.blob-storage-authority": None, "warehouse": stranger})
    with pytest.raises(ValueError, match="no folder called"):
        lake.catalog({"adls.token": "t"}).register_table("t.t", f"{lake.store.root}/../x.metadata.json")
    assert not lake.proxy.requests


def test_directories_are_not_files(lake):
    table = lake.round_trip({"adls.account-key": ACCOUNT_KEY})
    folder = f"{lake.key(table.location())}/data"
    lake.client.upload_blob(folder, b"", metadata={"hdi_isfolder": "true"})
    lake.put(f"{folder}/empty", b"")
    assert [lake.key(name) for name in remove_orphans(table).names] == [f"{folder}/empty"]
    assert folder in lake.stored()
