"""Each store behind a proxy that counts requests, and breaks some. Nothing may be lost or doubled."""

import itertools
import json
import multiprocessing
import os
import re
import time
import uuid
from random import Random

import pyarrow as pa
import pytest

import bergy
from support.reachable import soon
from support.samples import orders, output_of, start_python
from support.servers.process import HOST, free_port
from support.servers.proxy import Proxy, Reply

PREFIXES = {"minio": "s3", "azurite": "adls", "gcs": "gcs"}
ADDRESS = re.compile(rf"{HOST}:\d+")


class Lake:
    """One catalog, as `direct`, and as `open()` through the proxy."""

    def __init__(self, store, prefix, folder):
        self.store, self.prefix, self.folder = store, prefix, folder
        self.proxy = Proxy(f"http://{ADDRESS.search(str(store.properties))[0]}")
        self.warehouse = f"{store.root}/{uuid.uuid4()}"
        self.direct = bergy.connect(folder, warehouse=self.warehouse, **store.properties)

    def properties(self, address=None, **own):
        address = address or self.proxy.url.removeprefix("http://")
        moved = {key: ADDRESS.sub(address, value) for key, value in self.store.properties.items()}
        return moved | {f"{self.prefix}.{key.replace('_', '-')}": value for key, value in own.items()}

    def open(self, address=None, **own):
        return bergy.connect(self.folder, warehouse=self.warehouse, **self.properties(address, **own))

    def reads_of(self, text):
        return [
            request for request in self.proxy.requests if request.method == "GET" and text in request.path
        ]


@pytest.fixture(params=PREFIXES)
def lake(request, tmp_path):
    lake = Lake(request.getfixturevalue(f"{request.param}_server"), PREFIXES[request.param], tmp_path)
    with lake.proxy:
        yield lake


# The readers above the store are the same for all.
on_one_store = pytest.mark.parametrize("lake", ["minio"], indirect=True)


@pytest.fixture(scope="module")
def large():
    """About 19 MB in a file, which takes three parts."""
    random, count = Random(0), 600_000
    noise = {
        name: pa.Array.from_buffers(pa.int64(), count, [None, pa.py_buffer(random.randbytes(8 * count))])
        for name in "abcd"
    }
    return pa.table({"id": pa.array(range(count))} | noise)


def breaking(lake):
    """Each request meets the next fault, and then gets through."""
    replies = {}

    def forward(request):
        """GCS passes over a piece of an upload that it has already, but its emulator adds it again."""
        if not request.headers["Content-Range"]:
            return lake.proxy.forward(request)
        key = request.path, request.headers["Content-Range"]
        replies[key] = replies.get(key) or lake.proxy.forward(request)
        return replies[key]

    faults = itertools.cycle(
        [
            lambda request: None,
            lambda request: forward(request) and None,
            lambda request: forward(request)._replace(is_cut=True),
            lambda request: Reply(429, headers=(("Retry-After", 0),)),
            lambda request: Reply(503, b"<Error><Code>SlowDown</Code></Error>"),
            lambda request: forward(request) and Reply(500),
            forward,
        ]
    )
    seen = set()

    def answer(request):
        key = (
            request.method,
            request.path,
            request.headers["Range"] or request.headers["Content-Range"],
            request.body[:200],
        )
        is_first = key not in seen
        seen.add(key)
        return (next(faults) if is_first else forward)(request)

    return answer


def test_dropped_cut_and_throttled_requests_change_nothing(lake, large):
    lake.proxy.answer = breaking(lake)
    catalog = lake.open()

    catalog.write("db.t", large)
    table = catalog.load_table("db.t")
    table.append(large[:10].set_column(0, "id", [range(-10, 0)]))
    table.delete("id < -5 OR id = 7")
    table.maintenance.rewrite_data_files(rewrite_all=True)
    assert table.expire_snapshots().older_than(soon()).commit().files_failed == 0

    found = table.scan().to_arrow().sort_by("id")
    assert found[5:] == pa.concat_tables([large[:7], large[8:]])
    assert found["id"][:5].to_pylist() == list(range(-5, 0))
    assert table.maintenance.remove_orphan_files(soon(), force=True).names == ()
    assert lake.direct.load_table("db.t").maintenance.verify(deep=True).problems == ()


@pytest.mark.parametrize("failing", [".parquet", "-m", "snap-", ".metadata.json"])
def test_a_write_that_keeps_failing_leaves_nothing(lake, failing):
    lake.direct.write("db.t", orders(0, 3))
    table = lake.open(max_attempts=2).load_table("db.t")

    def answer(request):
        reply = lake.proxy.forward(request)
        return (
            Reply(503)
            if request.method in ("PUT", "POST") and failing in request.path.split("%2F")[-1].split("/")[-1]
            else reply
        )

    lake.proxy.answer = answer
    with pytest.raises(OSError, match="cannot write .*503"):
        table.append(orders(3, 3))

    table = lake.direct.load_table("db.t")
    assert table.scan().count() == 3
    assert table.maintenance.remove_orphan_files(soon(), force=True).names == ()


def test_a_scan_fails_rather_than_end_early(lake, large):
    lake.direct.write("db.t", large)
    reads = itertools.count()

    def answer(request):
        return lake.proxy.forward(request)._replace(is_cut=".parquet" in request.path and next(reads) > 1)

    lake.proxy.answer = answer
    with pytest.raises(OSError, match=r"cannot read .*\.parquet"):
        lake.open(max_attempts=2).load_table("db.t").scan().to_arrow()


def test_an_unreachable_or_silent_store_is_an_error(lake):
    lake.direct.write("db.t", orders())
    port = free_port()

    with pytest.raises(OSError, match=f"{HOST}:{port}.*connect"):
        lake.open(f"{HOST}:{port}").load_table("db.t")
    lake.proxy.answer = lambda request: time.sleep(5)
    with pytest.raises(OSError, match="timed out"):
        lake.open(request_timeout=0.1, max_attempts=1).load_table("db.t")


@on_one_store
def test_a_server_that_mistakes_ranges_gives_no_wrong_row(lake, large):
    lake.direct.write("db.t", large[:100_000])
    table = lake.open(max_attempts=2).load_table("db.t")
    lake.proxy.answer = lambda request: lake.proxy.forward(request)._replace(
        headers=(("Content-Range", "bytes 1-2/3"),)
    )

    with pytest.raises(OSError, match="another range"):
        table.scan().to_arrow()


@on_one_store
def test_a_scan_asks_for_few_bytes_in_few_requests(lake, large):
    lake.direct.write("db.t", large)
    lake.direct.write("db.small", orders(), partition_by=["region"])
    table = lake.open().load_table("db.t")

    def cost(scan, expected):
        lake.proxy.requests.clear()
        assert scan.to_arrow() == expected
        spans = [re.findall(r"\d+", request.headers["Range"]) for request in lake.reads_of(".parquet")]
        return len(spans), sum(int(last) + 1 - int(first) for first, last in spans)

    size = table.scan().plan_files()[0].file.file_size_in_bytes
    requests, fetched = cost(table.scan(), large)
    assert requests <= 10
    assert fetched < 1.02 * size
    assert cost(table.scan(selected_fields=["b"]), large.select(["b"]))[1] < 0.3 * size
    assert cost(table.scan("id >= 300000 AND id < 300010"), large[300_000:300_010])[1] < 0.15 * size
    assert cost(table.scan(f"c = {large['c'][400_000]}"), large[400_000:400_001])[1] < 0.45 * size
    assert cost(table.scan(limit=5), large[:5])[1] < 0.15 * size
    assert (
        cost(lake.open().load_table("db.small").scan(), lake.direct.load_table("db.small").scan().to_arrow())[
            0
        ]
        == 3
    )


@on_one_store
def test_connections_are_reused_but_not_across_a_fork(lake):
    lake.direct.write("db.t", orders())
    table = lake.open().load_table("db.t")
    for _ in range(5):
        table.scan().to_arrow()
    ports = {request.port for request in lake.proxy.requests}
    assert len(ports) <= 2 < len(lake.proxy.requests)
    lake.proxy.requests.clear()

    child = multiprocessing.get_context("fork").Process(target=lambda: os._exit(table.scan("id > 0").count()))
    child.start()
    child.join()

    assert child.exitcode == 5
    assert not ports & {request.port for request in lake.proxy.requests}


SCANNER = """
import json, sys
import bergy

table = bergy.connect(sys.argv[1], **json.loads(sys.argv[2])).load_table("db.t")
print(sum(sum(batch["id"].to_pylist()) for batch in table.scan().to_arrow_batch_reader()))
"""


@on_one_store
@pytest.mark.parametrize(
    "variables", [{"BERGY_THREADS": "1"}, {"BERGY_THREADS": "8", "BERGY_MEMORY_LIMIT": "16MB"}]
)
def test_reading_ahead_needs_neither_threads_nor_memory(lake, large, variables):
    lake.direct.write("db.t", large, table_properties={"write.parquet.row-group-limit": 250_000})

    scanner = start_python(SCANNER, lake.folder, json.dumps(lake.properties()), **variables)

    assert int(output_of(scanner)) == sum(range(len(large)))


@on_one_store
@pytest.mark.parametrize(
    "body", [b"", b"<ListBucketResult><Conte", b"<Error><Code>InternalError</Code></Error>"]
)
def test_a_listing_that_breaks_after_its_200_is_asked_for_again(lake, body):
    lake.direct.write("db.t", orders())
    broken = [Reply(200, body)]
    lake.proxy.answer = lambda request: (
        broken.pop() if broken and "list-type" in request.path else lake.proxy.forward(request)
    )

    assert lake.open().load_table("db.t").maintenance.remove_orphan_files().names == ()
    assert len(lake.reads_of("list-type")) == 2


@on_one_store
def test_a_wait_until_a_date_is_kept(lake):
    lake.direct.write("db.t", orders())
    dates = (("Date", "Sun, 30 Aug 2015 12:36:00 GMT"), ("Retry-After", "Sun, 30 Aug 2015 12:36:01 GMT"))
    arrivals = []

    def closed_for_a_second(request):
        arrivals.append(time.monotonic())
        return Reply(503, headers=dates) if arrivals[-1] < arrivals[0] + 1 else lake.proxy.forward(request)

    lake.proxy.answer = closed_for_a_second
    assert lake.open(max_attempts=2).load_table("db.t").current_snapshot()
