"""Reads, writes and compactions on a cluster of two nodes."""

import os
import signal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyiceberg.table
import pytest
import ray

import bergy
from bergy import checks
from bergy.exceptions import AuditFailedError, CommitFailedException
from bergy.table import StaticTable
from support.delete_histories import History
from support.examples import run_example
from support.failures import fails_with
from support.orchestrators import Rivers
from support.random_tables import mode_properties, random_case, random_filter
from support.reachable import reachable
from support.rows import by_id

pytestmark = pytest.mark.usefixtures("ray_cluster")


@pytest.fixture
def catalog(tmp_path):
    return bergy.connect(tmp_path / "warehouse")


def numbers(start, end):
    return pa.table(
        {"id": pa.array(range(start, end), pa.int64()), "part": [n % 3 for n in range(start, end)]}
    )


def dataset_of(start, end, blocks=4):
    rows = ray.data.range(end - start, override_num_blocks=blocks)
    return rows.map(lambda row: {"id": row["id"] + start, "part": (row["id"] + start) % 3})


def make_table(catalog, commits=1, properties=None, name="db.t"):
    for number in range(commits):
        rows = numbers(10 * number, 10 * number + 10)
        catalog.write(name, rows, partition_by=["part"], table_properties=properties or {})
    return catalog.load_table(name)


def ids(table):
    """As PyIceberg reads them."""
    peer = pyiceberg.table.StaticTable.from_metadata(table.refresh().metadata_location)
    return sorted(peer.scan().to_arrow()["id"].to_pylist())


def rows_of(dataset):
    return [
        row
        for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow")
        for row in batch.to_pylist()
    ]


def strays(table):
    folder = Path(table.location().removeprefix("file://"))
    return set(folder.rglob("*.parquet")) - reachable(table.refresh())


@pytest.mark.parametrize("seed", [0, 1])
def test_workers_apply_every_kind_of_delete(tmp_path, seed):
    metadata, rows = History(tmp_path, seed).snapshots[-1]
    scan = StaticTable.from_metadata(metadata).scan(selected_fields=list(rows[0]))

    assert by_id(rows_of(scan.to_ray(override_num_blocks=4))) == by_id(rows)


@pytest.mark.parametrize("seed", range(8))
def test_random_filters_give_what_they_give_in_memory(catalog, seed):
    case = random_case(seed, depth=2)
    catalog.create_namespace("db")
    table = case.write(catalog, "db.t")
    for _ in range(3 if case.rows else 0):
        where = random_filter(case.schema, case.rows, case.random)
        found = rows_of(table.scan(where.expression()).to_ray(override_num_blocks=2))

        assert by_id(found) == by_id([row for row in case.rows if where.evaluate(row)]), where


def test_a_dataset_is_lazy_and_its_workers_do_not_plan(catalog):
    table = make_table(catalog, commits=3)
    folder = Path(table.location().removeprefix("file://"))
    (folder / "data").rename(folder / "away")
    dataset = table.scan("part = 1", ["id"]).to_ray()
    assert (dataset.count(), dataset.columns()) == (10, ["id"])

    (folder / "away").rename(folder / "data")
    for file in [*(folder / "metadata").iterdir(), *folder.glob("data/part=[02]/*")]:
        file.unlink()
    assert sorted(row["id"] for row in rows_of(dataset)) == list(range(1, 30, 3))


@pytest.mark.parametrize(("where", "limit"), [("true", 0), ("true", 14), ("id != 25", 17), ("id > 99", 3)])
def test_a_limit_keeps_the_rows_of_a_local_read(catalog, where, limit):
    scan = make_table(catalog, commits=3).scan(where, limit=limit)
    dataset = scan.to_ray(override_num_blocks=5)

    assert by_id(rows_of(dataset)) == by_id(scan.to_arrow().to_pylist())
    assert (dataset.count(), dataset.columns()) == (scan.count(), ["id", "part"])


def test_an_old_snapshot_is_read_with_its_schema(catalog):
    old = pa.table({"id": [1, 2], "part": pa.array([7, 8], pa.int32()), "word": ["a", "b"]})
    first = catalog.write("db.t", old, partition_by=["part"]).snapshot_id
    table = catalog.load_table("db.t")
    table.update_schema().rename_column("word", "text").update_column("part", bergy.types.LongType()).commit()
    catalog.write("db.t", pa.table({"id": [3], "part": [9], "more": [1.5]}), schema_mode="merge")
    table.refresh().update_spec().add_identity("more").commit()

    assert rows_of(table.scan("part = 8", snapshot_id=first).to_ray()) == [{"id": 2, "part": 8, "word": "b"}]
    appended = table.incremental_append_scan(from_snapshot_id_exclusive=first)
    assert rows_of(appended.to_ray()) == [{"id": 3, "part": 9, "text": None, "more": 1.5}]


def test_both_nodes_write_and_the_table_appears_in_one_commit(catalog):
    def with_node(batch):
        return batch.assign(node=ray.get_runtime_context().get_node_id())

    dataset = dataset_of(0, 900, blocks=12).map_batches(with_node, batch_format="pandas", batch_size=None)
    result = catalog.write("db.t", dataset, partition_by=["part"], sort_by=["id desc"])

    table = catalog.load_table("db.t")
    assert (result.rows_inserted, result.snapshot_id) == (900, table.current_snapshot().snapshot_id)
    assert (len(table.snapshots()), len(table.metadata.metadata_log)) == (1, 0)
    assert ids(table) == list(range(900))
    assert len(set(table.scan().to_arrow()["node"].to_pylist())) == 2
    assert table.scan("part = 1").explain().rows_planned == 300
    assert {file.file.sort_order_id for file in table.scan().plan_files()} == {table.sort_order().order_id}


def test_every_mode_takes_a_dataset(catalog):
    table = make_table(catalog)
    table.append(dataset_of(10, 20))
    table.overwrite(dataset_of(100, 102, blocks=2), "id >= 5")
    assert ids(table) == [0, 1, 2, 3, 4, 100, 101]

    table.dynamic_partition_overwrite(ray.data.from_arrow(numbers(7, 8)))
    assert ids(table) == [0, 2, 3, 7, 101]

    result = table.upsert(ray.data.from_items([{"id": 0, "part": 1}, {"id": 8, "part": 1}]), ["id"])
    assert (result.rows_updated, result.rows_inserted) == (1, 1)

    frames = [pd.DataFrame({"id": [50], "word": ["w"]}), pd.DataFrame({"id": [51], "word": [None]})]
    catalog.write("db.t", ray.data.from_pandas(frames), schema_mode="merge")
    assert table.refresh().scan("word = 'w'").to_arrow().to_pylist() == [
        {"id": 50, "part": None, "word": "w"}
    ]

    table.overwrite(dataset_of(0, 4).filter(lambda row: False))
    assert (ids(table), strays(table)) == ([], set())


def test_a_transaction_and_an_audit_decide_on_the_workers_files(catalog):
    table = make_table(catalog)
    with table.transaction() as transaction:
        transaction.update_schema().add_column("word", bergy.types.StringType()).commit()
        transaction.append(ray.data.from_items([{"id": 10, "word": "w"}]))
        catalog.write("db.t", numbers(11, 12))
    assert table.scan("word = 'w'").count() == 1

    with pytest.raises(AuditFailedError), table.audit([checks.unique("id")]) as staged:
        staged.append(dataset_of(11, 15))
    with table.audit([checks.unique("id")]) as staged:
        staged.append(dataset_of(12, 15))
        assert len(rows_of(staged.scan().to_ray())) == 15
    assert (ids(table), strays(table)) == (list(range(15)), set())


def test_a_worker_killed_during_a_write_loses_and_doubles_no_row(catalog, tmp_path):
    table = make_table(catalog)
    data, witness, count = tmp_path / "warehouse/db/t/data", tmp_path / "left behind", 1020
    before = set(data.rglob("*.parquet"))

    def rows_then_death(_):
        """The two types make the task write twice, so the first file is whole when the process dies."""
        yield pa.table({"id": pa.array(range(10, 220), pa.int32())})
        for start in range(220, count, 100):
            yield pa.table({"id": pa.array(range(start, start + 100), pa.int64())})
            if (written := set(data.rglob("*.parquet")) - before) and not witness.exists():
                witness.write_text("\n".join(map(str, written)))
                os.kill(os.getpid(), signal.SIGKILL)

    dataset = ray.data.range(1, override_num_blocks=1)
    dataset.context.target_max_block_size = 800
    table.append(dataset.map_batches(rows_then_death, batch_size=None))

    assert not any(map(os.path.exists, witness.read_text().splitlines()))
    assert ids(table) == list(range(count))
    assert (len(table.snapshots()), strays(table)) == (2, set())


def test_a_retry_that_gives_other_rows_commits_only_its_own(catalog, tmp_path):
    table, witness = make_table(catalog), tmp_path / "has failed"

    def other_rows_each_time(_):
        start = 1000 if witness.exists() else 100
        yield pa.table({"id": pa.array(range(start, start + 210), pa.int32())})
        yield from (numbers(first, first + 100) for first in range(start + 210, start + 810, 100))
        if not witness.exists():
            witness.touch()
            os.kill(os.getpid(), signal.SIGKILL)

    dataset = ray.data.range(1, override_num_blocks=1)
    dataset.context.target_max_block_size = 800
    table.append(dataset.map_batches(other_rows_each_time, batch_size=None))

    assert (ids(table), strays(table)) == ([*range(10), *range(1000, 1810)], set())


def test_an_asset_may_return_a_dataset(tmp_path):
    tool = Rivers(tmp_path)
    asset = {"partitions": tool.static(["0", "1", "2"]), "partition_expr": "part"}
    tool.write(dataset_of(0, 6), keys=["0", "1", "2"], **asset)
    tool.write(ray.data.from_arrow(numbers(7, 8)), keys=["1"], **asset)

    with fails_with(ValueError, "outside its partition keys"):
        tool.write(dataset_of(10, 12, blocks=2), keys=["1"], **asset)
    assert (tool.ids(), strays(tool.table())) == ([0, 2, 3, 5, 7], set())


def test_a_task_that_fails_commits_nothing_and_leaves_no_files(catalog):
    table = make_table(catalog)
    blocks = [numbers(10, 20), numbers(20, 30), numbers(30, 40), pa.table({"id": [1], "unknown": [1]})]
    dataset = ray.data.from_arrow(blocks)
    dataset.context.execution_options.resource_limits = ray.data.ExecutionResources.for_limits(cpu=1)

    with pytest.raises(ValueError, match="db.t.*unknown"):
        table.append(dataset)
    assert (ids(table), strays(table)) == (list(range(10)), set())


@pytest.mark.parametrize(
    ("version", "options"),
    [
        (2, {}),
        (2, {"strategy": "hilbert", "sort_by": ["id", "part"], "where": "part != 2"}),
        (3, {"partial_progress": True, "options": {"partial-progress.max-commits": "2"}}),
    ],
)
def test_a_compaction_does_and_reports_what_a_local_one_does(catalog, version, options):
    columns = ["id", "part", "_row_id"]
    outcomes = []
    for name, executor in ("db.here", None), ("db.away", "ray"):
        table = make_table(catalog, 6, mode_properties(version, "merge-on-read"), name)
        table.delete("id in (4, 17, 33)")
        table.upsert(numbers(5, 9), ["id"], equality_deletes=True)
        before = by_id(table.scan(selected_fields=columns).to_arrow().to_pylist())
        report = table.maintenance.rewrite_data_files(executor=executor, **options)

        assert by_id(table.scan(selected_fields=columns).to_arrow().to_pylist()) == before
        assert strays(table) == set()
        counts = report.data_files_removed, report.data_files_added, report.delete_files_removed
        outcomes.append((counts, report.bytes_added, len(table.snapshots())))
    assert outcomes[0] == outcomes[1]
    assert report.data_files_added > 0


def test_a_delete_during_a_compaction_conflicts(catalog, monkeypatch):
    table = make_table(catalog, 6, mode_properties(2, "merge-on-read"))
    wait = ray.wait

    def delete_and_wait(*arguments):
        monkeypatch.undo()
        catalog.load_table("db.t").delete("id = 4")
        return wait(*arguments)

    monkeypatch.setattr(ray, "wait", delete_and_wait)
    with pytest.raises(CommitFailedException):
        table.maintenance.rewrite_data_files(executor="ray")
    assert (ids(table), strays(table)) == ([n for n in range(60) if n != 4], set())


def test_a_group_that_fails_leaves_the_table_as_it_was(catalog):
    table = make_table(catalog, 6)
    os.unlink(table.scan("part = 2").plan_files()[0].file.file_path.removeprefix("file://"))

    with pytest.raises(FileNotFoundError, match="part=2"):
        table.maintenance.rewrite_data_files(executor="ray")
    assert (strays(table), len(table.snapshots())) == (set(), 6)
    with pytest.raises(ValueError, match="unknown executor 'spark'"):
        table.maintenance.rewrite_data_files(executor="spark")


def test_the_example_runs():
    assert run_example("ray_dataset.py").splitlines()[-3:] == [
        "wrote 100,000 rows as 32 files, in 1 commit",
        "compacted 32 files into 4",
        "sensor 3 has 25,000 readings",
    ]
