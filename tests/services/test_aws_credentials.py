"""Each source of AWS keys, against MinIO. Mocks of the issuers that it lacks hand out its keys."""

import json
import time
from datetime import datetime, timedelta, timezone
from urllib.parse import parse_qsl, quote

import pytest

from support.servers import minio
from support.servers.proxy import Proxy, Reply, Server
from support.stores import ROWS, S3, lake_of

ROLE = "arn:aws:iam::123456789012:role/lake"
KEYS = f"aws_access_key_id = {minio.KEY_ID}\naws_secret_access_key = {minio.SECRET}\n"


@pytest.fixture
def lake(request):
    with lake_of(S3, request) as lake:
        del lake.properties["s3.access-key-id"], lake.properties["s3.secret-access-key"]
        yield lake


@pytest.fixture(autouse=True)
def sts(minio_server, monkeypatch):
    with Proxy(minio_server.properties["s3.endpoint"]) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL_STS", proxy.url)
        yield proxy


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file, and names it in a variable."""

    def write(variable, text):
        (tmp_path / variable).write_text(text)
        monkeypatch.setenv(variable, str(tmp_path / variable))

    return write


def forms(server):
    return [dict(parse_qsl(request.body.decode())) for request in server.requests]


def key_ids(lake):
    return {request.headers["Authorization"].split("=")[1].split("/")[0] for request in lake.proxy.requests}


class Issuer:
    def __init__(self, lake):
        self.client = minio.s3_client(lake.store, "sts")
        self.seconds = 3600
        self.issued = []

    def issue(self):
        keys = self.client.assume_role(RoleArn=ROLE, RoleSessionName="tests")["Credentials"]
        end = datetime.now(timezone.utc) + timedelta(seconds=self.seconds)
        self.issued.append(keys["AccessKeyId"])
        return keys | {"Expiration": end.isoformat()}

    def as_json(self):
        keys = self.issue()
        return Reply(200, json.dumps({"Token": keys.pop("SessionToken")} | keys).encode())

    def for_web_identity(self, request):
        form = dict(parse_qsl(request.body.decode()))
        assert (form["Action"], form["RoleArn"], form["WebIdentityToken"]) == (
            "AssumeRoleWithWebIdentity",
            ROLE,
            "a.jwt",
        )
        keys = "".join(f"<{name}>{value}</{name}>" for name, value in self.issue().items())
        result = f"<{form['Action']}Result><Credentials>{keys}</Credentials></{form['Action']}Result>"
        return Reply(200, f"<Response>{result}</Response>".encode())

    def for_container(self, request):
        return self.as_json() if request.headers["Authorization"] == "agent" else Reply(401)

    def for_instance(self, request):
        if (request.method, request.path) == ("PUT", "/latest/api/token"):
            return (
                Reply(200, b"hop") if request.headers["x-aws-ec2-metadata-token-ttl-seconds"] else Reply(400)
            )
        if request.headers["x-aws-ec2-metadata-token"] != "hop":
            return Reply(401)
        role = request.path.removeprefix("/latest/meta-data/iam/security-credentials/")
        return self.as_json() if role == "lake" else Reply(404 if role else 200, b"lake\n")


@pytest.fixture(params=["web_identity", "container", "instance"])
def issuer(request, lake, monkeypatch, write):
    issuer = Issuer(lake)
    with Server(getattr(issuer, f"for_{request.param}")) as server, monkeypatch.context() as patch:
        if request.param == "web_identity":
            patch.setenv("AWS_ENDPOINT_URL_STS", server.url)
            patch.setenv("AWS_ROLE_ARN", ROLE)
            write("AWS_WEB_IDENTITY_TOKEN_FILE", "a.jwt\n")
        elif request.param == "container":
            patch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", f"{server.url}/keys")
            write("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "agent\n")
        else:
            # Only while the override points at the mock.
            patch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", server.url)
            patch.setenv("AWS_EC2_METADATA_DISABLED", "false")
        yield issuer


def test_issued_keys_are_kept_until_they_are_refused(lake, issuer):
    table = lake.round_trip()
    (first,) = issuer.issued
    expired = Reply(400, b"<Error><Code>ExpiredToken</Code></Error>")
    with lake.answering(lambda request: expired if first in request.headers["Authorization"] else None):
        table.append(ROWS)
    assert len(issuer.issued) == 2
    assert key_ids(lake) == set(issuer.issued)


def test_issued_keys_are_renewed_before_they_expire(lake, issuer):
    issuer.seconds = 0.6
    table = lake.table()
    old, issuer.seconds = set(issuer.issued), 3600
    time.sleep(0.35)
    lake.proxy.requests.clear()
    table.append(ROWS)
    assert not key_ids(lake) & old


@pytest.mark.parametrize("prefix", ["s3.", "client."])
def test_properties_win_and_carry_a_session_token(lake, monkeypatch, prefix):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "wrong")
    keys = Issuer(lake).issue()
    names = {
        "access-key-id": "AccessKeyId",
        "secret-access-key": "SecretAccessKey",
        "session-token": "SessionToken",
    }
    wrong = {f"client.{name}": "wrong" for name in names}
    lake.round_trip(wrong | {prefix + name: keys[field] for name, field in names.items()})


def test_the_environment_wins_over_a_profile_unless_a_property_names_it(lake, monkeypatch, write):
    keys = Issuer(lake).issue()
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", keys["AccessKeyId"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", keys["SecretAccessKey"])
    monkeypatch.setenv("AWS_SESSION_TOKEN", keys["SessionToken"])
    write("AWS_SHARED_CREDENTIALS_FILE", f"[default]\n{KEYS}")
    lake.round_trip()
    assert key_ids(lake) == {keys["AccessKeyId"]}
    lake.proxy.requests.clear()
    lake.round_trip({"s3.profile-name": "default"})
    assert key_ids(lake) == {minio.KEY_ID}


def test_a_profile_is_gathered_from_both_files(lake, monkeypatch, write):
    monkeypatch.setenv("AWS_PROFILE", "dev")
    config = f"""
        [profile dev] # at work
        region = eu-west-3 ; far away
        aws_secret_access_key = outdated
        services = local
        s3 =
            region = nested
        [dev]
        region = no-profile
        [services local]
        s3 =
            endpoint_url = {lake.proxy.url}
    """
    write("AWS_CONFIG_FILE", config.replace("\n        ", "\r\n"))
    write("AWS_SHARED_CREDENTIALS_FILE", f"[default]\naws_access_key_id=other\n[dev]\n{KEYS}")
    lake.round_trip({"s3.region": None, "s3.endpoint": None, "s3.proxy-uri": lake.proxy.url})
    assert "/eu-west-3/" in lake.proxy.requests[0].headers["Authorization"]


def test_rotated_keys_in_a_profile_are_read_again(lake, write):
    write("AWS_SHARED_CREDENTIALS_FILE", f"[default]\n{KEYS.replace(minio.KEY_ID, 'retired')}")
    catalog = lake.catalog()
    catalog.create_namespace("db")
    with pytest.raises(OSError, match="InvalidAccessKeyId.*the AWS profile default"):
        catalog.create_table("db.t", ROWS.schema)
    write("AWS_SHARED_CREDENTIALS_FILE", f"[default]\n{KEYS}")
    catalog.create_table("db.t", ROWS.schema)


@pytest.mark.parametrize(
    "source",
    ["source_profile = base", f"source_profile = default\n{KEYS}", "credential_source = Environment"],
)
def test_a_profile_assumes_a_role(lake, sts, monkeypatch, write, source):
    if "Environment" in source:
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", minio.KEY_ID)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", minio.SECRET)
    role = f"role_arn = {ROLE}\nexternal_id = x y\nduration_seconds = 900\nrole_session_name = night"
    write("AWS_CONFIG_FILE", f"[default]\n{role}\n{source}\n[profile base]\n{KEYS}")
    lake.round_trip({"client.profile-name": "default"})
    (form,) = forms(sts)
    assert form.items() >= {"ExternalId": "x y", "DurationSeconds": "900", "RoleSessionName": "night"}.items()
    assert minio.KEY_ID not in key_ids(lake)


@pytest.mark.parametrize("name", ["s3.role-arn", "client.role-arn", "client.assume-role.arn"])
def test_a_property_assumes_a_role_again_when_it_is_refused(lake, sts, name):
    table = lake.round_trip(lake.store.properties | lake.properties | {name: ROLE})
    (first,) = key_ids(lake)
    assert first != minio.KEY_ID
    with lake.answering(lambda request: Reply(403) if first in request.headers["Authorization"] else None):
        table.append(ROWS)
    assert [form["RoleArn"] for form in forms(sts)] == [ROLE, ROLE]


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        ("sso_session = work", "sso_session is not supported"),
        ("credential_process = vault", "credential_process is not supported"),
        (f"role_arn = {ROLE}\nsource_profile = default\nmfa_serial = 1", "mfa_serial is not supported"),
        (f"role_arn = {ROLE}\nsource_profile = default", "circle"),
        (f"role_arn = {ROLE}\nsource_profile = absent", "profile absent"),
        (f"role_arn = {ROLE}\ncredential_source = Environment", "has no keys"),
        (f"role_arn = {ROLE}", "needs a source_profile"),
    ],
)
def test_a_profile_that_cannot_be_used_says_why(lake, write, profile, words):
    write("AWS_CONFIG_FILE", f"[default]\n{profile}")
    with pytest.raises((ValueError, NotImplementedError), match=f"the AWS profile default: .*{words}"):
        lake.table()


def test_the_instance_is_not_asked_when_that_is_turned_off(lake, monkeypatch):
    with Server(lambda _: Reply(500)) as instance:
        monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", instance.url)
        with pytest.raises(OSError, match="no AWS credentials.*s3.access-key-id"):
            lake.table()
    assert not instance.requests


def test_a_container_agent_in_the_clear_must_be_near(lake, monkeypatch):
    with Server(lambda _: Reply(500)) as agent:
        # The name is of loopback too, but is not one that is trusted.
        monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", f"http://far.localhost:{agent.server_port}")
        with pytest.raises(ValueError, match="must use https"):
            lake.table()
    assert not agent.requests


@pytest.mark.parametrize("role", [None, ROLE])
def test_a_wrong_secret_is_a_prompt_error(lake, sts, role):
    with pytest.raises(OSError, match="403 .*signature .* does not match") as raised:
        lake.table(
            {"s3.access-key-id": minio.KEY_ID, "s3.secret-access-key": "hunter2!", "s3.role-arn": role}
        )
    assert "hunter2" not in str(raised.value)
    assert len(lake.proxy.requests + sts.requests) <= 2


@pytest.mark.parametrize("spell", [str, lambda token: quote(token, "")])
def test_a_token_that_the_server_quotes_is_blanked(lake, spell):
    token = "Sesame+open/" * 100
    reply = Reply(
        403, f"<Error><Code>InvalidToken</Code><Message>Bad: {spell(token)}</Message></Error>".encode()
    )
    with (
        lake.answering(lambda _: reply),
        pytest.raises(OSError, match=r"InvalidToken: Bad: \*+ \(") as raised,
    ):
        lake.table(lake.store.properties | lake.properties | {"s3.session-token": token})
    assert "Sesame" not in str(raised.value)


@pytest.mark.parametrize("code", ["Throttling", "IDPCommunicationError"])
def test_sts_is_asked_again_after_a_passing_refusal(lake, sts, code):
    refusals = [Reply(400, f"<ErrorResponse><Error><Code>{code}</Code></Error></ErrorResponse>".encode())] * 2
    sts.answer = lambda request: refusals.pop() if refusals else sts.forward(request)
    lake.round_trip(lake.store.properties | {"s3.role-arn": ROLE})
    assert len(sts.requests) == 3
