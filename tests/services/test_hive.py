"""The Hive Metastore's records, locks and faults."""

import contextlib
import json
import socket
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pyarrow as pa
import pyiceberg.catalog
import pytest
from hive_metastore import ttypes

import bergy
from bergy import exceptions
from bergy.catalog import load_catalog
from support.servers.hive import VERSION
from support.servers.process import HOST, free_port
from support.servers.tcp_proxy import LOSE_REPLY, LOSE_REQUEST, STALL, TcpProxy
from support.shared_catalogs import SCHEMA, files_of, fresh_name, ids, rows

ALTER = b"alter_table_with_environment_context"


def method(name):
    """As it is on the wire, so that `lock` is not found in `unlock`."""
    return struct.pack(">i", len(name)) + name.encode()


@pytest.fixture
def properties(hive_server, tmp_path):
    return hive_server | {"warehouse": f"file://{tmp_path}"}


@pytest.fixture
def catalog(properties):
    return load_catalog("default", **properties)


@pytest.fixture
def metastore(properties):
    with pyiceberg.catalog.load_catalog("default", **properties)._client as client:
        yield client


@pytest.fixture
def db(catalog, metastore):
    """No test may leave a lock behind."""
    name = fresh_name()
    catalog.write((name, "t"), rows(1))
    yield name
    assert locks(metastore, name) == []


@pytest.fixture
def proxy(properties):
    with TcpProxy(urlsplit(properties["uri"]).port) as proxy:
        yield proxy


def behind(proxy, db, **properties):
    return load_catalog("default", uri=f"thrift://{HOST}:{proxy.port}", **properties).load_table((db, "t"))


def calls(proxy):
    return [request[8 : 8 + request[7]].decode() for request in proxy.requests]


def locks(metastore, db):
    return metastore.show_locks(ttypes.ShowLocksRequest(dbname=db)).locks


@contextlib.contextmanager
def locked(metastore, db):
    component = ttypes.LockComponent(ttypes.LockType.EXCLUSIVE, ttypes.LockLevel.TABLE, db, "t")
    lock = metastore.lock(ttypes.LockRequest([component], user="other", hostname="other"))
    assert lock.state == ttypes.LockState.ACQUIRED
    yield
    metastore.unlock(ttypes.UnlockRequest(lock.lockid))


def test_java_shares_tables(catalog, properties, db, java_catalog_server):
    assert java_catalog_server(properties, f"{db}.t", 2) == ids(catalog.load_table((db, "t"))) == [1, 2]
    assert java_catalog_server(properties, f"{db}.theirs", 3) == [3]
    catalog.load_table((db, "theirs")).append(rows(4))
    assert java_catalog_server(properties, f"{db}.theirs", 5) == [3, 4, 5]


def test_the_record_repeats_the_schema_and_keeps_what_others_put_there(catalog, metastore, db):
    record = metastore.get_table(db, "t")
    record.owner, record.parameters["atlas.id"], record.sd.parameters = "etl", "7", {"a": "b"}
    record.sd.cols[0].comment = "theirs"
    metastore.alter_table(db, "t", record)

    table = catalog.load_table((db, "t"))
    table.transaction().set_properties({"kept": "1", "gone": "2", "gc.enabled": "false"}).commit_transaction()
    table.transaction().remove_properties("gone").commit_transaction()
    before = table.metadata_location
    with table.update_schema() as update:
        nested = pa.struct([("at", pa.timestamp("us", "UTC")), ("by", pa.list_(pa.decimal128(9, 2)))])
        update.union_by_name(pa.schema([("event", nested)]))
        update.add_column("note", bergy.types.StringType(), doc="é" * 300)

    record = metastore.get_table(db, "t")
    assert (record.owner, record.sd.parameters, record.tableType) == ("etl", {"a": "b"}, "EXTERNAL_TABLE")
    zoned = "timestamp" if VERSION == 2 else "timestamp with local time zone"
    assert [(column.name, column.type, column.comment) for column in record.sd.cols] == [
        ("id", "bigint", "theirs"),
        ("event", f"struct<at:{zoned},by:array<decimal(9,2)>>", None),
        ("note", "string", "é" * 255),
    ]
    expected = {
        "atlas.id": "7",
        "kept": "1",
        "gone": None,
        "numRows": "1",
        "external.table.purge": "false",
        "previous_metadata_location": before,
        "current-snapshot-id": str(table.current_snapshot().snapshot_id),
    }
    assert {key: record.parameters.get(key) for key in expected} == expected
    assert len(json.loads(record.parameters["current-schema"])["fields"]) == 3


def test_other_tables_are_left_alone(catalog, metastore, db):
    record = metastore.get_table(db, "t")
    record.tableName, record.parameters = "plain", {"EXTERNAL": "TRUE"}
    metastore.create_table(record)
    assert catalog.list_tables(db) == [(db, "t")]
    for call in (catalog.load_table, catalog.drop_table):
        with pytest.raises(exceptions.NoSuchTableError, match="not an Iceberg table"):
            call((db, "plain"))
    with pytest.raises(exceptions.TableAlreadyExistsError):
        catalog.create_table((db, "plain"), SCHEMA)


def test_a_namespace_has_a_comment_and_a_location(catalog, metastore, tmp_path):
    name = fresh_name()
    catalog.create_namespace(name, {"comment": "sales", "location": f"file:{tmp_path}/here"})
    database = metastore.get_database(name)
    assert (database.description, database.locationUri) == ("sales", f"file:{tmp_path}/here")
    assert catalog.create_table((name, "t"), SCHEMA).location().endswith("/here/t")
    refusal = pytest.raises(NotImplementedError, match="did not change the 'location'")
    with refusal if VERSION == 2 else contextlib.nullcontext():
        catalog.update_namespace_properties(name, updates={"location": f"file:{tmp_path}/there"})
    assert metastore.get_database(name).locationUri.endswith("/here" if VERSION == 2 else "/there")
    with pytest.raises(ValueError, match="not a valid"):
        catalog.create_namespace("a`b\\")


def test_a_commit_locks_reloads_heartbeats_writes_and_unlocks(proxy, db):
    behind(proxy, db).append(rows(2))
    assert calls(proxy)[-5:] == ["lock", "get_table_req", "heartbeat", ALTER.decode(), "unlock"]
    assert proxy.connections == 1


def test_heartbeats_go_on_while_the_lock_is_held(proxy, db):
    table = behind(proxy, db, **{"iceberg.hive.lock-heartbeat-interval-ms": "10"})
    beats = threading.Semaphore(0)
    seen = []

    def hold_the_write(request):
        if method("heartbeat") in request:
            beats.release()
        elif ALTER in request:
            seen.extend(beats.acquire(timeout=30) for _ in range(5))

    proxy.fault = hold_the_write
    table.append(rows(2))
    assert seen == [True] * 5


def test_a_writer_that_lost_its_lock_does_not_write_over_another(catalog, metastore, proxy, db):
    def expire_and_commit():
        metastore.unlock(ttypes.UnlockRequest(locks(metastore, db)[0].lockid))
        catalog.load_table((db, "t")).append(rows(2))

    table = behind(proxy, db)
    proxy.once(method("heartbeat"), expire_and_commit)
    table.append(rows(3))
    assert ids(table) == [1, 2, 3]


def test_a_lock_that_another_holds_is_waited_for_and_given_up(metastore, proxy, db):
    table = behind(proxy, db, **{"iceberg.hive.lock-timeout-ms": "50"})
    before = files_of(table)
    with locked(metastore, db), pytest.raises(exceptions.CommitFailedException, match="still holds"):
        table.append(rows(2))
    assert "check_lock" in calls(proxy)
    assert (ids(table), files_of(table)) == ([1], before)


@pytest.mark.skipif(VERSION == 4, reason="on Derby, Hive 4.0.1 deadlocks under racing requests for locks")
def test_one_retry_is_enough_among_racing_writers(catalog, db):
    retries = {"commit.retry.num-retries": "1", "commit.retry.min-wait-ms": "1"}
    table = catalog.create_table((db, "raced"), SCHEMA, properties=retries)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: catalog.load_table((db, "raced")).append(rows(number)), range(12)))
    assert ids(table) == list(range(12))


@pytest.mark.xfail(VERSION == 3, reason="Hive 3.1.3 lacks HIVE-26882, and ignores the condition", strict=True)
@pytest.mark.skipif(VERSION == 4, reason="Hive 4.0.1 compares with a statement that Derby cannot run")
def test_without_locks_the_metastore_compares(catalog, proxy, db):
    rival = catalog.load_table((db, "t"))
    rival.transaction().set_properties({"engine.hive.lock-enabled": "false"}).commit_transaction()
    table = behind(proxy, db)
    proxy.once(ALTER, lambda: rival.append(rows(2)))
    table.append(rows(3))
    assert ids(table) == [1, 2, 3]
    assert "lock" not in calls(proxy)


@pytest.mark.parametrize("name", ["lock", "heartbeat", ALTER.decode(), "unlock"])
def test_a_lost_reply_is_made_up_for(proxy, db, name):
    table = behind(proxy, db)
    proxy.once(method(name), LOSE_REPLY)
    table.append(rows(2))
    assert (ids(table), calls(proxy).count(ALTER.decode())) == ([1, 2], 1)
    assert proxy.connections > 1


def test_an_unknown_outcome_keeps_its_files(proxy, db):
    table = behind(proxy, db)
    proxy.once(ALTER, LOSE_REQUEST)
    with pytest.raises(exceptions.CommitStateUnknownException):
        table.append(rows(2))
    assert (ids(table), len(files_of(table, "*.parquet"))) == ([1], 2)


def test_the_next_uri_is_tried_and_ugi_is_sent(metastore, proxy, db, tmp_path):
    uri = f"thrift://{HOST}:{free_port()}, thrift://{HOST}:{proxy.port}"
    load_catalog("default", uri=uri, ugi="etl:staff").create_table((db, "owned"), SCHEMA)
    assert calls(proxy)[0] == "set_ugi" and b"staff" in proxy.requests[0]
    assert metastore.get_table(db, "owned").owner == "etl"
    assert ids(bergy.connect(uri).load_table((db, "t"))) == [1]


def test_a_server_that_hangs_up_is_passed_over(properties, proxy):
    proxy.fault = lambda request: LOSE_REQUEST
    uri = f"thrift://{HOST}:{proxy.port}"
    with pytest.raises(OSError, match="Kerberos"):
        load_catalog("default", uri=uri).create_namespace(fresh_name())
    catalog = load_catalog("default", uri=f"{uri},{properties['uri']}")
    assert ("default",) in catalog.list_namespaces()


def test_errors_name_the_cause(properties, proxy):
    proxy.fault = lambda request: STALL
    for changes, cause in [
        ({"hive.kerberos-authentication": "true"}, "Kerberos is not supported"),
        ({"uri": f"thrift://{HOST}:{free_port()}"}, "cannot reach the Hive Metastore at 127.*refused"),
        ({"uri": f"thrift://{HOST}:{proxy.port}", "connect-timeout": "0.1"}, "no answer in time"),
        ({"uri": f"thrift://etl:s3cret@{HOST}"}, "must have the form"),
    ]:
        with pytest.raises(Exception, match=cause) as raised:
            load_catalog("default", **properties | changes).list_namespaces()
        assert "s3cret" not in str(raised.value)


HEAD = b"\x80\x01\x00\x02" + method("getVersion") + bytes(4)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (b"HTTP/1.1 400 Bad Request\r\n\r\n", "not in Thrift's plain binary protocol"),
        (HEAD + b"\x0b\x00\x00\xff\xff\xff\xff", "larger than the limit"),
        (HEAD + b"\x0c\x00\x00" * 100, "nested too deeply"),
        (HEAD + b"\x0f\x00\x00\x63\x7f\xff\xff\xff", "unknown type"),
        (HEAD + b"\x0f\x00\x00\x0b\x00\x00\x00\x02" + method("only_one"), "closed the connection"),
    ],
    ids=range(5),
)
def test_a_damaged_reply_is_an_error(reply, cause):
    with socket.create_server((HOST, 0)) as listener, ThreadPoolExecutor(1) as pool:
        listing = pool.submit(bergy.connect(f"thrift://{HOST}:{listener.getsockname()[1]}").list_namespaces)
        with listener.accept()[0] as connection:
            connection.recv(1000)
            connection.sendall(reply)
        with pytest.raises(OSError, match=cause):
            listing.result()
