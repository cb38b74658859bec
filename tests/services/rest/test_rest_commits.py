"""Commits that meet a rival or a fault between our last look at the table and the server's."""

import json
import threading

import pytest

from bergy.exceptions import (
    BadRequestError,
    CommitFailedException,
    CommitStateUnknownException,
    ForbiddenError,
)
from bergy.types import LongType, StringType
from support.reachable import reachable, soon
from support.rest_gateway import amended, is_commit, is_config, refusal, rows
from support.rows import ids
from support.samples import files_of, press_ctrl_c
from support.servers.proxy import Reply

LOSSES = {
    "500": lambda reply: refusal(500),
    "503": lambda reply: refusal(503),
    "504": lambda reply: Reply(504, b"<html>"),
    "dropped": lambda reply: None,
    "cut": lambda reply: reply._replace(is_cut=True),
    "garbled": lambda reply: Reply(200, b"<html>"),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_commit_that_landed_is_found_and_never_resent(gateway, direct, name, loss):
    def land(request):
        reply = gateway.forward(request)
        direct.write(name, rows(3))
        return LOSSES[loss](reply)

    table = gateway.catalog().load_table(name)
    gateway.on_next_commit(land)
    table.append(rows(2))
    assert (len(gateway.commits()), ids(table)) == (1, [1, 2, 3])


@pytest.mark.parametrize(
    ("status", "kind"),
    [(503, "RESTException"), (400, "CommitStateUnknownException"), (400, "OperationTimeoutException")],
)
def test_a_commit_that_may_yet_land_keeps_its_files(gateway, direct, name, status, kind):
    table, held = gateway.catalog().load_table(name), []
    gateway.on_next_commit(lambda request: held.append(request) or refusal(status, kind=kind))
    with pytest.raises(CommitStateUnknownException, match=f"{status} {kind}"):
        table.append(rows(2))

    assert len(gateway.commits()) == 1
    assert gateway.forward(*held).status == 200
    assert ids(direct.load_table(name)) == [1, 2]


def test_ctrl_c_says_that_the_commit_had_landed(gateway, direct, name):
    table = gateway.catalog().load_table(name)
    gateway.on_next_commit(lambda request: (gateway.forward(request), press_ctrl_c())[0])
    with pytest.raises(KeyboardInterrupt) as caught:
        table.append(rows(2))

    assert caught.value.__notes__ == ["the interrupt came too late: the commit has landed"]
    assert ids(table) == ids(direct.load_table(name)) == [1, 2]


def test_ctrl_c_with_a_commit_under_way_leaves_it_unknown_and_whole(gateway, direct, name):
    table, held, is_over = gateway.catalog().load_table(name), [], threading.Event()

    def sit_on(request):
        held.append(request)
        press_ctrl_c()
        is_over.wait()

    gateway.on_next_commit(sit_on)
    with pytest.raises(CommitStateUnknownException) as caught:
        table.append(rows(2))
    is_over.set()

    assert isinstance(caught.value.__cause__, KeyboardInterrupt)
    assert gateway.forward(*held).status == 200
    assert ids(direct.load_table(name)) == [1, 2]


CHANGES = {
    "property": lambda table: table.transaction().set_properties(a="b").commit_transaction(),
    "schema": lambda table: table.update_schema().add_column("x", LongType()).commit(),
    "rollback": lambda table: (
        table.manage_snapshots().rollback_to_snapshot(table.snapshots()[0].snapshot_id).commit()
    ),
    "expiry": lambda table: table.expire_snapshots().older_than(soon()).commit(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_with_no_snapshot_is_judged_by_its_effect(gateway, direct, name, change):
    direct.write(name, rows(2))
    table = gateway.catalog().load_table(name)
    files = files_of(table)
    gateway.on_next_commit(lambda request: refusal(503))
    with pytest.raises(CommitStateUnknownException):
        CHANGES[change](table)
    assert files_of(table) == files

    gateway.on_next_commit(lambda request: gateway.forward(request) and refusal(503))
    CHANGES[change](table)
    assert table.metadata_location == direct.load_table(name).metadata_location


def test_a_commit_that_a_gateway_sends_twice_counts_once(gateway, name):
    table = gateway.catalog().load_table(name)
    gateway.on_next_commit(lambda request: gateway.forward(request) and gateway.forward(request))
    table.append(rows(2))
    assert (len(gateway.commits()), ids(table)) == (1, [1, 2])


def test_a_refusal_that_cannot_be_confirmed_keeps_its_files(gateway, direct, name):
    def send_twice_and_go_down(request):
        gateway.forward(request)
        gateway.answer = lambda request: refusal(503)
        return gateway.forward(request)

    table = gateway.catalog(**{"max-attempts": 1}).load_table(name)
    gateway.on_next_commit(send_twice_and_go_down)
    with pytest.raises(CommitStateUnknownException, match="confirm the refusal"):
        table.append(rows(2))
    assert ids(direct.load_table(name)) == [1, 2]


def test_a_refused_commit_leaves_no_file(gateway, name):
    table = gateway.catalog().load_table(name)
    files = files_of(table)
    gateway.on_next_commit(lambda request: refusal(403))
    with pytest.raises(ForbiddenError):
        table.append(rows(2))
    gateway.answer = lambda request: refusal(409) if is_commit(request) else gateway.forward(request)
    with pytest.raises(CommitFailedException, match="after 5 attempts"):
        table.append(rows(2))
    assert files_of(table) == files


def test_lost_races_do_not_use_up_the_default_retries(gateway, direct, name):
    rivals = list(range(10, 18))

    def race(request):
        if is_commit(request) and rivals:
            direct.write(name, rows(rivals.pop()))
        return gateway.forward(request)

    gateway.answer = race
    gateway.catalog().write(name, rows(2))
    assert ids(direct.load_table(name)) == [1, 2, *range(10, 18)]


@pytest.mark.parametrize("status", [400, 409])
def test_numbers_that_a_new_branch_took_are_taken_anew(gateway, direct, name, status):
    def stale(request):
        direct.write(name, rows(9), branch="side")
        reply = gateway.forward(request)
        assert b"sequence number" in reply.body
        return reply._replace(status=status)

    direct.load_table(name).transaction().upgrade_table_version(3).commit_transaction()
    table = gateway.catalog().load_table(name)
    gateway.on_next_commit(stale)
    table.append(rows(2))
    assert [snapshot.sequence_number for snapshot in table.snapshots()] == [1, 2, 3]
    assert (ids(table), ids(table, ref="side")) == ([1, 2], [1, 9])


def test_two_new_columns_never_share_an_id(gateway, direct, name):
    gateway.let_in_first(
        lambda: direct.load_table(name).update_schema().add_column("a", StringType()).commit()
    )
    with pytest.raises(CommitFailedException, match="changed the schema"):
        gateway.catalog().load_table(name).update_schema().add_column("b", LongType()).commit()


def test_expiry_spares_what_a_tag_moves_to(gateway, direct, name):
    other = direct.load_table(name)
    first = other.current_snapshot().snapshot_id
    other.overwrite(rows(2))
    other.manage_snapshots().create_tag(other.current_snapshot().snapshot_id, "kept").commit()

    gateway.let_in_first(lambda: other.manage_snapshots().create_tag(first, "kept").commit())
    table = gateway.catalog().load_table(name)
    table.expire_snapshots().older_than(soon()).commit()
    assert ids(table, ref="kept") == [1]


def test_expiry_spares_the_files_of_a_branch_that_it_could_not_assert(gateway, direct, name):
    other = direct.load_table(name)
    first = other.current_snapshot().snapshot_id
    other.overwrite(rows(2))

    def branch_off():
        other.manage_snapshots().create_branch(first, "side").commit()
        other.append(rows(3), branch="side")

    gateway.let_in_first(branch_off)
    table = gateway.catalog().load_table(name)
    table.expire_snapshots().older_than(soon()).commit()
    assert (table.snapshot_by_id(first), ids(table, ref="side")) == (None, [1, 3])
    assert files_of(table) == reachable(table)


def test_a_rival_that_creates_the_table_first_is_joined(gateway, direct, space):
    gateway.let_in_first(lambda: direct.write(f"{space}.t", rows(1)))
    gateway.catalog().write(f"{space}.t", rows(2))
    assert ids(direct.load_table(f"{space}.t")) == [1, 2]


def test_files_of_a_staged_table_have_the_servers_ids_and_location(gateway, direct, space, tmp_path):
    def stage(request):
        reply = gateway.forward(request)
        if b'"stage-create":true' not in request.body:
            return reply
        metadata = json.loads(reply.body)["metadata"] | {
            "location": f"file://{tmp_path}",
            "last-column-id": 7,
        }
        metadata["schemas"][0]["fields"][0]["id"] = 7
        return amended(reply, metadata=metadata)

    gateway.answer = stage
    gateway.catalog().write(f"{space}.t", rows(5))
    table = direct.load_table(f"{space}.t")
    assert (table.schema().fields[0].field_id, ids(table)) == (7, [5])
    assert len(list(tmp_path.rglob("*.parquet"))) == 1


def test_a_write_creates_at_once_where_the_server_cannot_stage(gateway, direct, space):
    gateway.answer = lambda request: (
        refusal(400, "Stage-create is currently not supported")
        if b'"stage-create":true' in request.body
        else gateway.forward(request)
    )
    gateway.catalog().write(f"{space}.t", rows(5))
    assert ids(direct.load_table(f"{space}.t")) == [5]


def test_a_server_that_chooses_no_location_gets_one_in_the_namespaces_folder(
    gateway, direct, space, tmp_path
):
    def as_glue(request):
        asked = json.loads(request.body or "{}")
        if asked.get("stage-create"):
            return refusal(400, "Stage create is not supported")
        if "schema" in asked and "location" not in asked:
            return refusal(400, "Location information cannot be null while creating an iceberg table")
        reply = gateway.forward(request)
        return amended(reply, properties=folder) if request.path.endswith(space) else reply

    gateway.answer, folder = as_glue, {}
    catalog = gateway.catalog()
    with pytest.raises(BadRequestError, match="Location information"):
        catalog.write(f"{space}.t", rows(5))
    folder["location"] = f"file://{tmp_path}"
    catalog.write(f"{space}.t", rows(5))
    table = direct.load_table(f"{space}.t")
    assert (table.location(), ids(table)) == (f"file://{tmp_path}/t", [5])


def test_a_commit_of_which_a_server_takes_half_keeps_its_files(gateway, direct, space, name):
    def take_half(request):
        first = json.dumps({"table-changes": json.loads(request.body)["table-changes"][:1]}).encode()
        request.headers.replace_header("Content-Length", str(len(first)))
        assert gateway.forward(request._replace(body=first)).status < 300
        return refusal(409)

    direct.write(f"{space}.other", rows(1))
    gateway.on_next_commit(take_half)
    with (
        pytest.raises(CommitStateUnknownException, match="took a part"),
        gateway.catalog().transaction() as both,
    ):
        both.table(name).append(rows(2))
        both.table(f"{space}.other").append(rows(2))
    assert ids(direct.load_table(name)) == [1, 2]


def test_a_catalog_that_cannot_commit_several_tables_says_so_at_the_second(gateway, space, name):
    endpoints = ["GET /v1/{prefix}/namespaces/{namespace}/tables/{table}"]
    gateway.answer = lambda request: (
        amended(gateway.forward(request), endpoints=endpoints)
        if is_config(request)
        else gateway.forward(request)
    )
    catalog = gateway.catalog()
    both = catalog.transaction()
    assert both.table(name) is both.table(name)
    gateway.requests.clear()
    with pytest.raises(NotImplementedError, match="cannot commit to several tables"):
        both.create_table(f"{space}.other", rows().schema)
    with pytest.raises(NotImplementedError, match=r"does not offer POST /v1/\{prefix\}/tables/rename"):
        catalog.rename_table(name, f"{space}.other")
    assert gateway.requests == []


def test_a_commit_that_aws_throttles_with_400_is_sent_again(gateway, direct, name):
    gateway.on_next_commit(lambda request: refusal(400, "Rate exceeded", "ThrottlingException"))
    gateway.catalog().write(name, rows(2))
    assert (ids(direct.load_table(name)), len(gateway.commits())) == ([1, 2], 2)
