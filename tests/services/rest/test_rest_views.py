"""Views and statistics on Java's REST server, with PyIceberg as the other client."""

import json

import pyiceberg.catalog
import pyiceberg.view
import pytest

import bergy
from bergy.exceptions import CommitStateUnknownException, TableAlreadyExistsError
from support.rest_gateway import amended, is_config, refusal
from support.shared_catalogs import SCHEMA, statistics_file, view_version


@pytest.fixture
def theirs(rest_server):
    return pyiceberg.catalog.load_catalog("theirs", **rest_server)


def described(view):
    return json.loads(view.metadata.model_dump_json()), repr(view.current_version()), repr(view.schema())


def test_each_client_reads_and_drops_the_others_view(direct, theirs, space):
    version = view_version(dialects=("spark", "trino"), default_catalog="lake")
    direct.create_view(f"{space}.ours", SCHEMA, version, properties={"comment": "ü"})
    theirs.create_view(f"{space}.theirs", SCHEMA, pyiceberg.view.ViewVersion(**version.model_dump()))

    names = [(space, "ours"), (space, "theirs")]
    assert direct.list_views(space) == sorted(theirs.list_views(space)) == names
    for name in names:
        assert described(direct.load_view(name)) == described(theirs.load_view(name))
    theirs.drop_view(names[0])
    direct.drop_view(names[1])
    assert direct.list_views(space) == theirs.list_views(space) == []


def test_the_server_registers_a_view_that_a_sql_catalog_wrote(direct, theirs, space, tmp_path):
    embedded = bergy.connect(tmp_path)
    embedded.create_namespace("db")
    view = embedded.create_view("db.v", SCHEMA, view_version(summary={"engine-name": "test"}))
    assert direct.register_view(f"{space}.v", view.metadata_location).metadata == view.metadata
    assert described(theirs.load_view(f"{space}.v")) == described(view)


def test_a_server_that_advertises_nothing_has_views_only_if_the_user_says_so(direct, gateway, space):
    def silent(request):
        reply = gateway.forward(request)
        return amended(reply, endpoints=None) if is_config(request) else reply

    direct.create_view(f"{space}.v", SCHEMA, view_version())
    gateway.answer = silent
    assert gateway.catalog().list_views(space) == []
    with pytest.raises(NotImplementedError, match="does not offer GET .*/views/"):
        gateway.catalog().load_view(f"{space}.v")
    assert gateway.catalog(**{"view-endpoints-supported": "true"}).list_views(space) == [(space, "v")]


def test_statistics_whose_reply_is_lost_count_only_if_they_landed(gateway, theirs, name):
    table = gateway.catalog().load_table(name)
    file = statistics_file(table.current_snapshot().snapshot_id)
    gateway.on_next_commit(lambda request: refusal(503))
    with pytest.raises(CommitStateUnknownException):
        table.update_statistics().set_statistics(file).commit()

    gateway.on_next_commit(lambda request: (gateway.forward(request), refusal(503))[1])
    table.update_statistics().set_statistics(file).commit()
    assert (
        repr(theirs.load_table(name).metadata.statistics) == repr(table.metadata.statistics) == repr([file])
    )


def test_an_older_server_that_ignores_the_request_to_overwrite_is_named(gateway, direct, name):
    catalog = gateway.catalog()
    gateway.answer = lambda request: refusal(409, kind="AlreadyExistsException")
    with pytest.raises(TableAlreadyExistsError, match="does not overwrite, so drop"):
        catalog.register_table(name, direct.load_table(name).metadata_location, overwrite=True)
    assert json.loads(gateway.requests[-1].body)["overwrite"] is True
