"""Glue's tables, versions and faults."""

import json
import ssl

import pyiceberg.catalog
import pytest

from bergy import exceptions
from bergy.catalog import load_catalog
from bergy.types import StringType
from support.servers.certificates import certify
from support.servers.glue import PAGE_SIZE, action_of, refusal
from support.servers.process import HOST, free_port
from support.servers.proxy import Proxy, Reply
from support.shared_catalogs import SCHEMA, files_of, fresh_name, ids, rows


@pytest.fixture
def properties(glue_server, tmp_path):
    return glue_server | {"warehouse": f"file://{tmp_path}"}


@pytest.fixture
def direct(properties):
    return load_catalog("default", **properties)


@pytest.fixture
def boto(properties):
    return pyiceberg.catalog.load_catalog("default", **properties).glue


@pytest.fixture
def proxy(properties):
    with Proxy(properties["glue.endpoint"]) as proxy:
        yield proxy


@pytest.fixture
def catalog(properties, proxy):
    return load_catalog("default", **properties | {"glue.endpoint": proxy.url})


@pytest.fixture
def db(direct):
    name = fresh_name()
    direct.write((name, "t"), rows(1))
    return name


def sent(proxy, action):
    return [json.loads(request.body) for request in proxy.requests if action_of(request) == action]


def once(proxy, action, answer):
    def strike(request):
        if action_of(request) != action:
            return proxy.forward(request)
        proxy.answer = proxy.forward
        return answer(request)

    proxy.answer = strike


def after_a_commit(proxy, direct, db):
    def answer(request):
        direct.write((db, "t"), rows(2))
        return proxy.forward(request)

    return answer


def test_a_commit_that_comes_between_is_not_written_over(catalog, direct, proxy, db):
    once(proxy, "UpdateTable", after_a_commit(proxy, direct, db))
    table = catalog.load_table((db, "t"))
    table.append(rows(3))
    assert ids(table) == [1, 2, 3]
    first, second = sent(proxy, "UpdateTable")
    assert first["VersionId"] != second["VersionId"] and first["SkipArchive"] is True
    assert len(files_of(table, "*.json")) == 3


def test_the_id_and_archiving_can_be_set(properties, proxy, db):
    settings = {"glue.endpoint": proxy.url, "glue.id": "123456789012", "glue.skip-archive": "false"}
    load_catalog("default", **properties | settings).write((db, "t"), rows(2))
    assert {json.loads(request.body)["CatalogId"] for request in proxy.requests} == {"123456789012"}
    assert sent(proxy, "UpdateTable")[0]["SkipArchive"] is False


def test_the_table_repeats_the_schema_and_keeps_what_others_put_there(catalog, boto, db):
    found = boto.get_table(DatabaseName=db, Name="t")["Table"]
    theirs = {key: found[key] for key in ("Name", "TableType", "Parameters", "StorageDescriptor")}
    theirs["Parameters"]["crawler"] = "7"
    theirs["StorageDescriptor"]["InputFormat"] = "their.Format"
    theirs["StorageDescriptor"]["Columns"][0] |= {"Comment": "theirs", "Parameters": {"pii": "no"}}
    boto.update_table(DatabaseName=db, TableInput=theirs | {"Owner": "etl", "Description": "Orders"})

    table = catalog.load_table((db, "t"))
    table.update_schema().add_column("old", StringType()).commit()
    table.update_schema().delete_column("old").add_column("note", StringType(), "a\n" + "é" * 300).commit()

    found = boto.get_table(DatabaseName=db, Name="t")["Table"]
    assert (found["Owner"], found["Description"], found["Parameters"]["crawler"]) == ("etl", "Orders", "7")
    assert found["StorageDescriptor"]["InputFormat"] == "their.Format"
    columns = found["StorageDescriptor"]["Columns"]
    assert [
        (c["Name"], c["Type"], c.get("Comment"), c["Parameters"]["iceberg.field.current"]) for c in columns
    ] == [
        ("id", "bigint", "theirs", "true"),
        ("note", "string", "a " + "é" * 253, "true"),
        ("old", "string", None, "false"),
    ]
    assert columns[0]["Parameters"]["pii"] == "no"


def test_listings_follow_pages_and_leave_other_tables_alone(catalog, boto, db):
    for number in range(2 * PAGE_SIZE):
        boto.create_table(DatabaseName=db, TableInput={"Name": f"plain{number}"})
        catalog.create_namespace(f"{db}_{number}")
    assert catalog.list_tables(db) == [(db, "t")]
    assert sum(name.startswith(db) for (name,) in catalog.list_namespaces()) == 2 * PAGE_SIZE + 1
    for call in (catalog.load_table, catalog.drop_table):
        with pytest.raises(exceptions.NoSuchTableError, match="not an Iceberg table"):
            call((db, "plain0"))
    catalog.drop_table((db, "t"))
    with pytest.raises(exceptions.NamespaceNotEmptyError, match="plain0"):
        catalog.drop_namespace(db)


def test_a_listing_that_goes_in_circles_ends(catalog, proxy):
    proxy.answer = lambda request: Reply(200, b'{"DatabaseList": [], "NextToken": "again"}')
    with pytest.raises(OSError, match="repeated a page token"):
        catalog.list_namespaces()


@pytest.mark.parametrize(
    "reply",
    [
        None,
        Reply(503),
        refusal("OperationTimeoutException"),
        refusal("FederationSourceException"),
        refusal("ConcurrentModificationException"),
    ],
    ids=["lost", "503", "timeout", "federation", "sent twice"],
)
def test_a_commit_that_landed_is_found_whatever_the_reply(catalog, direct, proxy, db, reply):
    def land_then_fail(request):
        proxy.forward(request)
        direct.write((db, "t"), rows(3))
        return reply

    once(proxy, "UpdateTable", land_then_fail)
    table = catalog.load_table((db, "t"))
    table.append(rows(2))
    assert (ids(table), len(sent(proxy, "UpdateTable"))) == ([1, 2, 3], 1)


def test_an_unknown_outcome_keeps_its_files(catalog, proxy, db):
    once(proxy, "UpdateTable", lambda request: refusal("InternalServiceException", status=500))
    table = catalog.load_table((db, "t"))
    with pytest.raises(exceptions.CommitStateUnknownException):
        table.append(rows(2))
    assert (ids(table), len(files_of(table, "*.parquet"))) == ([1], 2)


@pytest.mark.parametrize("name", ["ThrottlingException", "ExpiredTokenException"])
def test_a_commit_that_was_turned_away_is_sent_again(catalog, proxy, db, name):
    once(proxy, "UpdateTable", lambda request: refusal(name))
    catalog.write((db, "t"), rows(2))
    assert ids(catalog.load_table((db, "t"))) == [1, 2]


def test_a_rename_gives_way_to_a_commit(catalog, direct, proxy, db):
    once(proxy, "CreateTable", after_a_commit(proxy, direct, db))
    with pytest.raises(exceptions.CommitFailedException):
        catalog.rename_table((db, "t"), (db, "u"))
    assert (catalog.list_tables(db), ids(catalog.load_table((db, "t")))) == ([(db, "t")], [1, 2])


def test_errors_name_the_cause_and_no_secret(properties, proxy):
    secret = properties["glue.secret-access-key"]
    proxy.answer = lambda request: refusal(
        "InvalidSignatureException", f"{secret} {request.headers['X-Amz-Security-Token']}"
    )
    for changes, cause in [
        ({"glue.endpoint": proxy.url, "glue.session-token": "a-s3cret-session-token"}, "InvalidSignature"),
        ({"glue.endpoint": f"http://{HOST}:{free_port()}"}, "onnect"),
        ({"glue.lakeformation-enabled": "true"}, "lakeformation-enabled is not supported"),
    ]:
        with pytest.raises(Exception, match=cause) as raised:
            load_catalog("default", **properties | changes).create_table("db.t", SCHEMA)
        assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    "reply",
    [
        refusal("OperationTimeoutException"),
        refusal("InternalServiceException"),
        refusal("FederationSourceRetryableException"),
        refusal("RequestLimitExceeded"),
        Reply(400, b"{}", (("X-Amzn-ErrorType", "ThrottlingException:http://internal.invalid/"),)),
    ],
)
def test_a_read_is_sent_again_after_a_passing_failure(catalog, proxy, db, reply):
    once(proxy, "GetTable", lambda request: reply)
    assert ids(catalog.load_table((db, "t"))) == [1]


def test_what_glue_cannot_hold_is_left_out_of_its_entry(catalog, boto, db):
    table = catalog.load_table((db, "t"))
    with table.transaction() as transaction:
        transaction.set_properties({"a\nb": "1", "comment": "one\ntwo\x07" + "😀" * 2000})
        with transaction.update_schema() as update:
            for name in ("line\nbreak", "c" * 256, "é" * 255):
                update.add_column(name, StringType())

    found = boto.get_table(DatabaseName=db, Name="t")["Table"]
    assert [column["Name"] for column in found["StorageDescriptor"]["Columns"]] == ["id", "é" * 255]
    assert found["Description"] == "one\ntwo " + "😀" * 1020
    assert "a\nb" not in found["Parameters"]
    assert (len(table.refresh().schema().fields), table.properties["a\nb"]) == (4, "1")


def test_the_authority_of_aws_is_trusted(properties, monkeypatch, tmp_path):
    certificate = certify(tmp_path / "certificates")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, tmp_path / "certificates" / "private.key")
    with Proxy(properties["glue.endpoint"], tls) as proxy:
        with pytest.raises(OSError, match="certificate"):
            load_catalog("default", **properties | {"glue.endpoint": proxy.url}).list_namespaces()
        monkeypatch.setenv("AWS_CA_BUNDLE", certificate)
        load_catalog("default", **properties | {"glue.endpoint": proxy.url}).list_namespaces()
