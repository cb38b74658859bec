"""Catalogs, tables and scans in other processes."""

import copy
import multiprocessing
import pickle

import pyarrow as pa
import pytest

import bergy
from bergy.catalog import load_catalog
from bergy.catalog.sql import SqlCatalog
from bergy.exceptions import NoSuchTableError
from bergy.expressions import GreaterThan, In
from bergy.table import StaticTable
from support.rows import ids

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def rows(*ids):
    return pa.table({"id": pa.array(ids, pa.int64())})


def copied(value):
    return pickle.loads(pickle.dumps(value))


@pytest.fixture
def table(make_table):
    return make_table(rows(1, 2), partition_by=["bucket(2, id)"])


def use_all(catalog, table, scan):
    seen = [ids(scan), ids(table.scan()), ids(table.refresh().scan())]
    table.append(rows(4))
    catalog.write("db.other", rows(5))
    return seen


@pytest.mark.parametrize("method", ["spawn", "fork"])
def test_they_work_in_another_process(catalog, table, method):
    scan = table.scan("id > 1")
    assert ids(scan) == [2]
    catalog.write(table.name(), rows(3))
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply(use_all, (catalog, table, scan)) == [[2], [1, 2], [1, 2, 3]]
    assert ids(table.refresh().scan()) == [1, 2, 3, 4]
    assert ids(catalog.load_table("db.other").scan()) == [5]


def test_a_table_keeps_its_version_though_that_file_is_gone(catalog, make_table):
    properties = {
        "write.metadata.delete-after-commit.enabled": True,
        "write.metadata.previous-versions-max": 1,
    }
    table = make_table(rows(1), properties=properties)
    saved = pickle.dumps(table)
    for number in (2, 3, 4):
        catalog.write(table.name(), rows(number))

    restored = pickle.loads(saved)
    assert (restored, restored.metadata, ids(restored.scan())) == (table, table.metadata, [1])
    restored.append(rows(5))
    assert ids(restored.scan()) == [1, 2, 3, 4, 5]


def test_a_restored_table_does_not_commit_to_its_namesake(catalog, table):
    saved = pickle.dumps(table)
    catalog.drop_table(table.name())
    catalog.write(table.name(), rows(7))
    with pytest.raises(NoSuchTableError, match="another table has its name"):
        pickle.loads(saved).append(rows(8))


def test_scans_keep_their_settings_and_snapshot(table):
    first = table.current_snapshot().snapshot_id
    table.manage_snapshots().create_branch(first, "side").commit()
    table.append(rows(3))
    scans = [
        table.scan(In("ID", [1, 3]) & GreaterThan("id", 0), ("id",), case_sensitive=False, limit=5),
        table.scan(ref="side"),
        table.scan(snapshot_id=first),
        table.incremental_append_scan(from_snapshot_id_exclusive=first),
        table.changes(first),
    ]
    table.append(rows(4), branch="side")
    table.append(rows(1))
    restored = copied(copied(scans))
    assert [ids(scan) for scan in restored] == [[1, 3], [1, 2], [1, 2], [3], [3]]
    assert list(map(repr, restored)) == list(map(repr, scans))


@pytest.mark.parametrize(
    "open_catalog",
    [
        lambda: bergy.connect("lake"),
        lambda: bergy.connect("sqlite:///lake.db", warehouse="lake"),
        lambda: SqlCatalog("mine", uri="sqlite:///lake.db", warehouse="lake"),
    ],
)
def test_relative_paths_keep_their_meaning(tmp_path, monkeypatch, open_catalog):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path)
    catalog = open_catalog()
    monkeypatch.chdir(elsewhere)
    restored = copied(catalog)
    assert (type(restored), restored.name, restored.properties) == (
        SqlCatalog,
        catalog.name,
        catalog.properties,
    )
    restored.write("db.t", rows(1))
    assert ids(catalog.load_table("db.t").scan()) == [1]
    assert list(elsewhere.iterdir()) == []


def test_restoring_makes_no_warehouse(warehouse):
    assert copied(bergy.connect(warehouse)).list_namespaces() == []
    assert not warehouse.exists()


def test_a_static_table_from_a_relative_folder(table, warehouse, monkeypatch):
    monkeypatch.chdir(warehouse)
    static = StaticTable.from_metadata("db/t0")
    monkeypatch.chdir(warehouse.parent)
    table.append(rows(3))
    restored = copied(static)
    assert (type(restored), ids(restored.scan()), ids(copied(static.scan()))) == (StaticTable, [1, 2], [1, 2])
    assert ids(restored.refresh().scan()) == [1, 2, 3]


def read_then_append(table):
    assert ids(table.scan()) == [1, 2]
    table.append(rows(3))


def test_a_catalog_in_memory_is_shared_in_its_process_and_refuses_commits_elsewhere(warehouse):
    catalog = load_catalog("here", type="in-memory", warehouse=str(warehouse))
    catalog.write("db.t", rows(1))
    copy.deepcopy(catalog).write("db.t", rows(2))
    with (
        multiprocessing.get_context("spawn").Pool(1) as pool,
        pytest.raises(NotImplementedError, match="memory of another process"),
    ):
        pool.apply(read_then_append, (catalog.load_table("db.t"),))


def test_the_model_pickles_without_the_catalogs_secrets(warehouse):
    catalog = bergy.connect(warehouse, **{"s3.secret-access-key": "hunter2"})
    catalog.write("db.t", rows(1), partition_by=["truncate(4, id)"], sort_by=["id desc"])
    table = catalog.load_table("db.t")
    values = [table.metadata, table.schema(), table.spec(), table.sort_order(), table.snapshots()]
    values += [table.refs(), table.history(), table.metadata.metadata_log, table.scan().explain()]
    assert copied(values) == values
    assert b"hunter2" not in pickle.dumps(values)
