"""Many writers, fork, and Ctrl-C."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

import bergy
from bergy.exceptions import NoSuchTableError
from support.rows import ids
from support.samples import files_of, orders, output_of, start_python

WRITER = """
import sys
import bergy
from support.samples import orders

for step in range(5):
    bergy.connect(sys.argv[1]).write("new.t", orders(int(sys.argv[2]) * 50 + step * 10, 10))
"""


def assert_one_line_of_history(table, length):
    snapshots = table.snapshots()
    assert [snapshot.sequence_number for snapshot in snapshots] == list(range(1, length + 1))
    assert all(
        child.parent_snapshot_id == parent.snapshot_id for parent, child in itertools.pairwise(snapshots)
    )


def test_processes_that_create_and_append_at_once_all_land(warehouse):
    for process in [start_python(WRITER, warehouse, number) for number in range(8)]:
        output_of(process)

    table = bergy.connect(warehouse).load_table("new.t")
    assert ids(table.scan()) == list(range(400))
    assert table.current_snapshot().summary["total-records"] == "400"
    assert_one_line_of_history(table, 40)
    assert len(list(warehouse.rglob("*.parquet"))) == 40


@pytest.mark.parametrize("share_the_handle", [True, False])
def test_threads_that_append_at_once_all_land(catalog, share_the_handle):
    table = catalog.create_table("db.t", orders().schema)

    def append(number):
        (table if share_the_handle else catalog.load_table("db.t")).append(orders(number * 10, 10))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(append, range(40)))

    assert ids((table if share_the_handle else table.refresh()).scan()) == list(range(400))
    assert_one_line_of_history(table, 40)
    assert len(files_of(table, "snap-*.avro")) == 40


def test_threads_share_one_transaction_and_one_scan(catalog):
    table = catalog.create_table("db.t", orders().schema)
    with ThreadPoolExecutor(4) as pool:
        with table.transaction() as transaction:
            list(pool.map(lambda number: transaction.append(orders(number * 10, 10)), range(8)))

        scan = table.scan("id >= 5")
        assert list(pool.map(lambda _: ids(scan), range(8))) == [list(range(5, 80))] * 8


def test_a_stale_handle_appends_after_the_other_writer(catalog):
    first = catalog.create_table("db.t", orders().schema)
    stale = catalog.load_table("db.t")
    first.append(orders(0))
    stale.append(orders(6))

    assert ids(stale.scan()) == list(range(12))
    assert ids(first.scan()) == list(range(6))
    assert ids(first.refresh().scan()) == list(range(12))


def test_an_append_to_a_replaced_table_fails_and_leaves_no_files(catalog):
    old = catalog.create_table("db.t", orders().schema)
    transaction = old.transaction()
    transaction.append(orders())
    catalog.drop_table("db.t")
    new = catalog.create_table("db.t", orders().schema)

    with pytest.raises(NoSuchTableError, match="dropped"):
        transaction.commit_transaction()
    with pytest.raises(RuntimeError, match="failed to commit"):
        transaction.commit_transaction()
    assert new.refresh().snapshots() == []
    assert files_of(old, "*.parquet") == set()


FORKER = """
import multiprocessing, sys
import bergy
from support.samples import orders

catalog = bergy.connect(sys.argv[1])
catalog.write("db.t", orders(0, 20_000), partition_by=["region"])
table = catalog.load_table("db.t")
half_read = table.scan().to_arrow_batch_reader()
first = half_read.read_next_batch()

def work(number):
    assert table.scan("id < 20000").to_arrow().num_rows == 20_000
    table.append(orders(20_000 + number * 100, 100))

with multiprocessing.get_context("fork").Pool(3) as pool:
    pool.map(work, range(6))
print(first.num_rows + half_read.read_all().num_rows, table.refresh().scan().to_arrow().num_rows)
"""


def test_handles_work_after_fork_in_parent_and_children(warehouse):
    assert output_of(start_python(FORKER, warehouse)) == "20000 20600"


# The rows come from C, so only the library's monitor can run the handler.
INTERRUPTED = """
import signal, sys
import pyarrow as pa
import bergy

batch = pa.record_batch({"id": pa.array(range(100_000))})
table = bergy.connect(sys.argv[1]).create_table("db.t", batch.schema)
endless = pa.Table.from_batches([batch] * 20_000)

signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.2)
try:
    table.append(endless)
except KeyboardInterrupt:
    print("interrupted")
"""


def test_ctrl_c_stops_an_append_and_commits_nothing(catalog, warehouse):
    assert output_of(start_python(INTERRUPTED, warehouse)) == "interrupted"

    table = catalog.load_table("db.t")
    assert table.snapshots() == []
    assert files_of(table, "*.parquet") == set()
