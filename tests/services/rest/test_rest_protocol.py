"""Configuration, addresses, pages and failures."""

import json
import re
from pathlib import Path

import pytest

from bergy import exceptions
from bergy.catalog import load_catalog
from bergy.catalog.rest import RestCatalog
from support.reachable import soon
from support.rest_gateway import amended, as_json, is_config, query_of, refusal, rows
from support.rows import ids
from support.servers.process import HOST, free_port
from support.servers.proxy import Reply, Server


def mock(answer, **configuration):
    return Server(lambda request: as_json(configuration) if is_config(request) else answer(request))


def test_overrides_win_over_properties_and_those_over_defaults():
    with mock(None, defaults={"a": "default", "b": "default"}, overrides={"c": "override"}) as server:
        catalog = RestCatalog("lake", uri=server.url + "/", warehouse="arn:x/a b&c", b="own", c="own")
    assert [catalog.properties[key] for key in "abc"] == ["default", "own", "override"]
    assert [request.path for request in server.requests] == ["/v1/config?warehouse=arn%3Ax%2Fa%20b%26c"]


@pytest.mark.parametrize("source", ["file", "variable", "argument"])
def test_an_empty_delegation_header_asks_for_nothing(source, tmp_path, monkeypatch):
    header = "X-Iceberg-Access-Delegation"
    in_file = "" if source == "file" else "remote-signing"
    (tmp_path / ".pyiceberg.yaml").write_text(f"catalog:\n lake:\n  header.{header}: '{in_file}'\n")
    monkeypatch.setenv("PYICEBERG_HOME", str(tmp_path))
    if source == "variable":
        monkeypatch.setenv("PYICEBERG_CATALOG__LAKE__HEADER__X_ICEBERG_ACCESS_DELEGATION", "")
    with mock(None) as server:
        load_catalog("lake", uri=server.url, header={header: "" if source == "argument" else None})
    assert header not in server.requests[0].headers


def test_the_server_may_name_another_uri_and_a_prefix(gateway, name):
    prefix = "/v1/catalogs/main%7Cwh:1/"

    def strip(request):
        assert request.path.startswith(prefix)
        return gateway.forward(request._replace(path=request.path.replace(prefix, "/v1/")))

    gateway.answer = strip
    with mock(None, overrides={"uri": gateway.url, "prefix": "catalogs/main%7Cwh:1"}) as server:
        catalog = load_catalog("lake", uri=server.url)
    catalog.write(name, rows(2))
    assert ids(catalog.load_table(name)) == [1, 2]


@pytest.mark.parametrize(("advertised", "separator"), [(None, "%1F"), ("%2E", "%2E"), ("::", "%3A%3A")])
def test_names_are_encoded_once(advertised, separator):
    with mock(lambda request: as_json({}), overrides={"namespace-separator": advertised}) as server:
        catalog = load_catalog("lake", uri=server.url)
        catalog.drop_table(("a b", "5%+é", "t/?#"))
        catalog.list_namespaces(("a b", "&"))
    assert [request.path for request in server.requests[1:]] == [
        f"/v1/namespaces/a%20b{separator}5%25%2B%C3%A9/tables/t%2F%3F%23?purgeRequested=false",
        f"/v1/namespaces?parent=a%20b{separator}%26",
    ]


def test_odd_names_reach_the_real_server(direct, space, tmp_path):
    name = (space, "a b+é", "5% t")
    direct.create_namespace(name[:2])
    direct.create_table(name, rows().schema, location=tmp_path).append(rows(1))
    assert (direct.list_tables(name[:2]), ids(direct.load_table(name))) == ([name], [1])


@pytest.mark.parametrize("name", [("db", ".."), ("..", "t"), ("a\x1fb", "t")])
def test_a_name_that_would_address_something_else_is_refused(name):
    with mock(None) as server:
        catalog = load_catalog("lake", uri=server.url)
        for call in (catalog.drop_table, lambda name: catalog.rename_table("db.t", name)):
            with pytest.raises(ValueError, match=r"cannot address|separates"):
                call(name)
    assert len(server.requests) == 1


def test_the_real_servers_pages_are_followed(gateway, direct, space):
    for table in "abcde":
        direct.create_table((space, table), rows().schema)
        direct.create_namespace((space, table))
    catalog = gateway.catalog(**{"rest-page-size": 2})
    assert catalog.list_tables(space) == catalog.list_namespaces(space) == [(space, last) for last in "abcde"]
    assert len(gateway.requests) == 1 + 3 + 3


def test_paging_passes_empty_pages_and_stops_on_a_repeat():
    pages = {None: (["a"], "x &y"), "x &y": ([], "2"), "2": (["b"], "x &y")}

    def answer(request):
        names, token = pages[query_of(request).get("pageToken")]
        return as_json({"namespaces": [[name] for name in names], "next-page-token": token})

    with mock(answer) as server:
        assert load_catalog("lake", uri=server.url).list_namespaces() == [("a",), ("b",)]
    assert len(server.requests) == 1 + 3


def test_only_an_absent_ref_is_sent_as_null(gateway, space):
    gateway.catalog().create_table(f"{space}.t", rows().schema).append(rows(1))
    assert b"".join(request.body for request in gateway.requests).count(b"null") == 1
    absent = {"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": None}
    assert absent in gateway.commits()[0]["requirements"]


@pytest.mark.parametrize(
    ("status", "kind"),
    [
        (400, exceptions.BadRequestError),
        (401, exceptions.UnauthorizedError),
        (403, exceptions.ForbiddenError),
        (419, exceptions.AuthorizationExpiredError),
        (422, exceptions.RESTError),
        (429, exceptions.TooManyRequestsError),
        (500, exceptions.ServerError),
        (501, NotImplementedError),
        (503, exceptions.ServiceUnavailableError),
    ],
)
def test_a_status_has_its_exception(status, kind):
    with mock(lambda request: refusal(status, "the cause")) as server:
        catalog = load_catalog("lake", uri=server.url, **{"max-attempts": 2})
        with pytest.raises(kind, match=f"{status} RESTException: the cause") as caught:
            catalog.load_table("db.t")
    assert caught.type is kind


@pytest.mark.parametrize(
    "body",
    [b"", b"<html>", b"[]", b'{"namespaces": 1, "identifiers": [1], "metadata": 1}', b'{"namespaces": [1'],
)
def test_a_reply_that_makes_no_sense_is_an_error(body):
    with mock(lambda request: Reply(200, body)) as server:
        catalog = load_catalog("lake", uri=server.url)
        for call in (catalog.list_namespaces, catalog.list_tables, catalog.load_table):
            with pytest.raises(exceptions.RESTError, match="lacks"):
                call("db.t")


def test_an_unreachable_catalog_is_named():
    port = free_port()
    with pytest.raises(OSError, match=f"cannot open catalog lake: .*{HOST}:{port}") as caught:
        load_catalog("lake", uri=f"http://user:hunter2@{HOST}:{port}")
    assert "hunter2" not in str(caught.value)


def test_a_malformed_uri_does_not_spoil_later_requests():
    with mock(None) as server:
        with pytest.raises(ValueError, match="URL"):
            load_catalog("lake", uri=server.url + "/a b")
        assert load_catalog("lake", uri=server.url).name == "lake"


@pytest.mark.parametrize("service", ["glue", "s3tables"])
def test_aws_refuses_a_second_table_though_it_advertises_nothing(gateway, space, name, service):
    gateway.answer = lambda request: as_json({}) if is_config(request) else gateway.forward(request)
    both = gateway.catalog(
        rest={"sigv4-enabled": True, "signing-region": "eu-west-1", "signing-name": service},
        client={"access-key-id": "key-id", "secret-access-key": "secret"},
    ).transaction()
    both.table(name)
    with pytest.raises(NotImplementedError, match="cannot commit to several tables"):
        both.create_table(f"{space}.other", rows().schema)


def test_a_table_that_the_server_must_plan_is_refused(gateway, name):
    catalog = gateway.catalog()
    gateway.answer = lambda request: amended(
        gateway.forward(request), config={"scan-planning-mode": "server"}
    )
    with pytest.raises(NotImplementedError, match="scan-planning-mode=server"):
        catalog.load_table(name)


def test_a_commit_takes_the_tables_own_token(gateway, name):
    catalog = gateway.catalog(token="of-catalog")
    gateway.answer = lambda request: amended(gateway.forward(request), config={"token": "of-table"})
    catalog.write(name, rows(2))
    catalog.list_namespaces()
    *_, commit, listing = gateway.requests
    assert json.loads(commit.body)["updates"]
    assert commit.headers["Authorization"] == "Bearer of-table"
    assert listing.headers["Authorization"] == "Bearer of-catalog"


def test_orphans_are_found_among_tables_that_we_may_not_see(gateway, direct, space, name):
    direct.create_table(f"{space}.private", rows().schema)
    table = gateway.catalog().load_table(name)
    orphan = Path(table.location().removeprefix("file://")) / "orphan"
    orphan.touch()
    is_open = re.compile(rf"/v1/namespaces(/{space}/tables(/t)?)?").fullmatch
    gateway.answer = lambda request: gateway.forward(request) if is_open(request.path) else refusal(403)
    table.maintenance.remove_orphan_files(soon(), force=True)
    assert (orphan.exists(), ids(table)) == (False, [1])
