"""Catalogs from .pyiceberg.yaml, variables and arguments."""

import pytest

import bergy
from bergy.catalog import load_catalog
from bergy.catalog.sql import SqlCatalog

LAKE = """
default-catalog: my_lake
catalog:
  My_Lake:
    type: in-memory   # a comment
    pin: 007
    flag: yes
    unset:
    s3.region: eu-west-1
    header.X-Realm: file
    ssl:
      client:
        cert: "/a b/#c.pem"
    auth:
      oauth2:
        client_id: file
"""


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """In the order in which they are searched."""
    found = [tmp_path / name for name in ("configured", "home", "working")]
    for folder in found:
        folder.mkdir()
    monkeypatch.setenv("PYICEBERG_HOME", str(found[0]))
    monkeypatch.setenv("HOME", str(found[1]))
    monkeypatch.chdir(found[2])
    return found


@pytest.fixture
def file(folders):
    return folders[0] / ".pyiceberg.yaml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_nested_keys_are_joined_and_values_stay_text(file, encoding):
    file.write_text(LAKE, encoding, newline="\r\n")
    for catalog in (load_catalog(), bergy.connect(), bergy.connect("my_lake")):
        assert catalog.name == "my_lake"
        assert catalog.properties == {
            "type": "in-memory",
            "pin": "007",
            "flag": "yes",
            "s3.region": "eu-west-1",
            "header.x-realm": "file",
            "ssl.client.cert": "/a b/#c.pem",
            "auth.oauth2.client_id": "file",
        }


def test_the_first_file_with_content_counts_alone(folders):
    for folder in folders:
        (folder / ".pyiceberg.yaml").write_text(f"catalog:\n a:\n  type: in-memory\n  {folder.name}: x\n")
    for folder in folders:
        assert set(load_catalog("a").properties) == {"type", folder.name}
        (folder / ".pyiceberg.yaml").write_text("# nothing\n")


def test_arguments_win_over_variables_and_those_over_the_file(file, monkeypatch):
    file.write_text(LAKE)
    for key in ("PIN", "S3__REGION", "AUTH__OAUTH2__CLIENT_ID", "HEADER__X_REALM"):
        monkeypatch.setenv(f"PYICEBERG_CATALOG__MY_LAKE__{key}", "variable")
    monkeypatch.setenv("PYICEBERG_CATALOG__MY_LAKE__FLAG", "")

    given = {"pin": "argument", "s3": {"region": None}, "header.X-Realm": "argument"}
    assert load_catalog(**given).properties == {
        "type": "in-memory",
        "pin": "argument",
        "flag": "yes",
        "s3.region": "variable",
        "header.X-Realm": "argument",
        "ssl.client.cert": "/a b/#c.pem",
        "auth.oauth2.client-id": "variable",
    }


def test_a_class_takes_nothing_from_the_file(file):
    file.write_text(LAKE)
    assert SqlCatalog("my_lake", uri="sqlite://").properties == {"type": "sql", "uri": "sqlite://"}


def test_a_default_catalog_that_is_not_configured_is_an_error(file, monkeypatch):
    file.write_text(LAKE)
    monkeypatch.setenv("PYICEBERG_DEFAULT_CATALOG", "prod")
    with pytest.raises(ValueError, match="URI missing for catalog 'prod'"):
        bergy.connect()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"catalog:\n\tdefault: hunter2\n", "line 2: .* indent with spaces"),
        (b"```yaml\ncatalog:\n```\n", "line 1: .*Markdown"),
        ("catalog:\n\xa0default: hunter2\n".encode(), "line 2: .*no-break space"),
        ("a:\xa0hunter2\ncatalog:\n".encode(), "line 2: .*no-break space"),
        (b"catalog:\n default:\n  token: 'hunter2\n", "line 4: found unexpected end"),
        (b"catalog:\n default:\n  token: a\n  token: hunter2\n", "line 4: this key was given before"),
        (b"catalog:\n default:\n  token:hunter2\n", "line 2: expected lines of 'key: value'"),
        (b"catalog:\n - default\n", "line 1: expected lines"),
        (b"catalog:\n default:\n  token: [hunter2]\n", "line 3: a property takes one value"),
        (b"catalog:\n default:\n  token: *hunter2\n", "line 3: aliases"),
        (b"catalog:\n default:\n  token: hunter2\xe9\n\n\n", r"byte \d+: .*UTF-8"),
        (b"a: b\n---\nc: d\n", "line 3: a second document"),
        (b"a: " + b"[" * 100, "line 1: the settings are nested"),
    ],
)
def test_a_broken_file_is_named_with_its_line_and_no_value(file, content, cause):
    file.write_bytes(content)
    with pytest.raises(ValueError, match=rf"\.pyiceberg\.yaml: {cause}") as caught:
        bergy.connect()
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("properties", [{"type": "dynamodb"}, {"py-catalog-impl": "my.Catalog"}])
def test_other_catalogs_are_refused_by_name(properties):
    with pytest.raises(NotImplementedError, match=r"dynamodb|py-catalog-impl"):
        load_catalog("a", **properties)


@pytest.mark.parametrize(
    ("uri", "cause"),
    [
        ("jdbc:postgresql://127.0.0.1:1/db;password=hunter2", "must follow"),
        ("jdbc:mysql://127.0.0.1:1/db&password=hunter2", "must follow"),
        ("host=127.0.0.1 password=hunter2", "starts with 'host'"),
        ("http://localhost:hunter2/x@127.0.0.1:1", "not percent-encoded"),
    ],
)
def test_a_malformed_uri_does_not_show_its_password(uri, cause):
    with pytest.raises((ValueError, NotImplementedError), match=cause) as caught:
        load_catalog("a", uri=uri)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("key", ["botocore_session", "client"])
def test_objects_of_boto3_are_refused_by_name(key):
    with pytest.raises(NotImplementedError, match=f"property {key} is not"):
        load_catalog("a", type="glue", **{key: object()})
