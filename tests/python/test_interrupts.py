"""Ctrl-C, as a real SIGINT. Each call would go on for many minutes, so one that does not listen times out."""

import re
import socket
import sqlite3
import threading
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bergy
from support.samples import files_of, press_ctrl_c, start_python
from support.servers.proxy import Reply, Server

INTERRUPTER = """
import itertools, os, signal, sys, threading, time
import duckdb, polars, pyarrow as pa, pyarrow.dataset
import bergy
from bergy import checks

catalog = bergy.connect(sys.argv[1])
table = catalog.load_table("db.t")
row = pa.table({"id": [1]})
batch = pa.record_batch({"id": range(100_000)})
# With more threads, DuckDB would go on with an interrupted query in the background.
duck = duckdb.connect(config={"threads": 1})

def audit(check):
    with table.audit(checks=[check]) as staged:
        staged.append(row)

for call in sys.argv[2:]:
    threading.Timer(0.4, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        eval(call)
    except KeyboardInterrupt:
        print(call, flush=True)
"""


def interrupt(warehouse, *calls):
    with start_python(INTERRUPTER, warehouse, *calls) as process:
        try:
            heard, _ = process.communicate(timeout=50)
        finally:
            process.kill()
    assert heard.splitlines() == list(calls)


def store_at(address):
    keys = {"s3.access-key-id": "a", "s3.secret-access-key": "b"}
    return keys | {"s3.endpoint": f"http://{address}", "s3.region": "us-east-1"}


def state_of(table):
    return table.refresh().current_snapshot(), table.refs(), files_of(table, "*.parquet")


@pytest.fixture
def table(catalog):
    catalog.write("db.t", pa.table({"id": [0]}))
    return catalog.load_table("db.t")


def test_work_on_a_huge_table(table, warehouse, tmp_path):
    # No statistic rules out the id 1, and no row has it.
    path = tmp_path / "rows.parquet"
    pq.write_table(
        pa.table({"id": range(0, 8_000_000, 2)}), path, use_dictionary=False, write_statistics=False
    )
    links = [tmp_path / f"{number}.parquet" for number in range(10_000)]
    for link in links:
        link.hardlink_to(path)
    table.add_files(links)
    before = state_of(table)

    interrupt(
        warehouse,
        "table.scan('id = 1').to_arrow()",
        "table.scan('id = 1').count()",
        "table.changes().filter('id = 1').to_arrow()",
        "table.append(table.scan('id = 1'))",
        "table.append(itertools.repeat(batch))",
        "catalog.write('db.new', table.scan(), sort_by=['id'])",
        "table.overwrite(row, 'id = 1')",
        "table.upsert(row, ['id'])",
        "table.delete('id = 1')",
        "table.update({'id': 3}, 'id = 1')",
        "table.append(catalog.sql('select id from range(100000000000000) numbers(id)'))",
        "table.append(catalog.sql('select max(id) id from range(100000000000000) n(id)', connection=duck))",
        "table.append(table.to_polars())",
        "audit(checks.between('id', 0, 10**9))",
        "table.maintenance.rewrite_data_files(strategy='sort', sort_by=['id'])",
    )

    assert state_of(table) == before
    assert not table.catalog.table_exists("db.new")


def test_a_wait_for_the_catalogs_lock(table, warehouse):
    before = state_of(table)

    with closing(sqlite3.connect(warehouse / "catalog.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        interrupt(warehouse, "table.append(row)", "catalog.create_namespace('x')", "table.delete()")

    assert state_of(table) == before


def test_a_wait_for_a_server_that_never_answers(table, warehouse):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        with table.transaction() as transaction:
            transaction.set_properties({"write.data.path": "s3://bucket/data"})
        before = state_of(table)
        remote = f"bergy.connect(sys.argv[1], **{store_at(address)})"

        interrupt(
            warehouse,
            f"bergy.catalog.load_catalog('c', type='rest', uri='http://{address}').list_namespaces()",
            f"bergy.catalog.load_catalog('c', type='hive', uri='thrift://{address}').list_namespaces()",
            f"{remote}.write('db.t', row)",
            f"{remote}.register_table('db.u', 's3://bucket/v1.metadata.json')",
        )

    assert state_of(table) == before


def test_a_pause_before_a_retry(table, warehouse):
    with Server(lambda request: Reply(429, headers=(("retry-after", "3600"),))) as server:
        interrupt(warehouse, f"bergy.connect('{server.url}').list_namespaces()")

    assert len(server.requests) <= 1


class StallingStore(Server):
    """Enough of S3 for one table. It sits on the requests that `stalls` picks."""

    def __init__(self):
        super().__init__(self.serve)
        self.properties = store_at(self.url.removeprefix("http://"))
        self.objects = {}
        self.stalls = lambda request: False
        self.is_over = threading.Event()

    def serve(self, request):
        if self.stalls(request):
            self.is_over.wait()
            return None
        if request.method == "PUT":
            self.objects[request.path] = request.body
            return Reply(headers=(("etag", '"1"'),))
        if request.method == "DELETE":
            self.objects.pop(request.path, None)
            return Reply(204)
        if request.path.endswith("?delete"):
            for key in re.findall("<Key>(.*?)</Key>", request.body.decode()):
                self.objects.pop(f"/bucket/{key}", None)
            return Reply(body=b"<DeleteResult/>")
        content = self.objects[request.path]
        first, _, last = request.headers.get("Range", "0-").removeprefix("bytes=").partition("-")
        start = int(first) if first else max(len(content) - int(last), 0)
        end = min(int(last) + 1, len(content)) if first and last else len(content)
        return Reply(206, content[start:end], (("content-range", f"bytes {start}-{end - 1}/{len(content)}"),))


@pytest.fixture
def store():
    with StallingStore() as store:
        yield store
        store.is_over.set()


def test_a_read_from_a_store_that_stalls(table, warehouse, store):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table({"id": range(2_000_000)}), sink, compression="none", row_group_size=500_000)
    store.objects["/bucket/rows.parquet"] = content = sink.getvalue().to_pybytes()
    bergy.connect(warehouse, **store.properties).load_table("db.t").add_files(["s3://bucket/rows.parquet"])
    # The footer still comes.
    store.stalls = lambda request: not request.headers["Range"].endswith(f"-{len(content) - 1}")
    remote = f"bergy.connect(sys.argv[1], **{store.properties}).load_table('db.t')"

    interrupt(warehouse, f"{remote}.scan().to_arrow()", f"{remote}.delete('id = 5')")


def test_a_scan_whose_planning_was_interrupted_can_be_read_later(warehouse, store):
    catalog = bergy.connect(warehouse, **store.properties)
    catalog.write("db.t", pa.table({"id": [1]}), table_properties={"write.metadata.path": "s3://bucket/m"})
    scan = catalog.load_table("db.t").scan()
    store.stalls = lambda request: press_ctrl_c() or True

    with pytest.raises(KeyboardInterrupt):
        scan.plan_files()

    store.stalls = lambda request: False
    assert scan.to_arrow().to_pylist() == [{"id": 1}]


def test_an_interrupt_just_before_the_swap_commits_nothing(warehouse, store):
    catalog = bergy.connect(warehouse, **store.properties)
    catalog.write("db.t", pa.table({"id": [1]}), table_properties={"write.metadata.path": "s3://bucket/m"})
    table = catalog.load_table("db.t")
    before = state_of(table), set(store.objects)
    store.stalls = lambda request: request.method == "PUT" and ".json" in request.path and press_ctrl_c()

    with pytest.raises(KeyboardInterrupt):
        table.append(pa.table({"id": [2]}))

    assert (state_of(table), set(store.objects)) == before


def test_a_reader_that_failed_does_not_then_look_finished(table):
    for path in files_of(table, "*.parquet"):
        path.unlink()
    reader = table.scan().to_arrow_batch_reader()

    with pytest.raises(FileNotFoundError):
        reader.read_next_batch()
    with pytest.raises(ValueError, match="read the scan again"):
        reader.read_all()
