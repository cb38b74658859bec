import gc
import weakref

import duckdb
import pyarrow as pa
import pytest

from bergy.schema import Schema
from bergy.types import NestedField
from support.samples import files_of, local_path, orders
from support.shapes import point


def keep_only(table, row_filter):
    kept = {local_path(task.file.file_path) for task in table.scan(row_filter).plan_files()}
    lost = files_of(table, "*.parquet") - kept
    assert lost
    for path in lost:
        path.unlink()


@pytest.fixture
def table(make_table):
    table = make_table(pa.table({"id": range(100), "part": [n // 50 for n in range(100)]}), ["part"])
    table.append(pa.table({"id": range(100, 200), "part": [1] * 100}))
    return table


@pytest.mark.parametrize("condition", ["id < 10", "part = 0", "id in (1, 7, 20)", "id = 3 or id = 30"])
def test_pruned_files_are_never_opened(catalog, table, duck, condition):
    expected = table.scan(condition).count()
    keep_only(table, condition)
    table.scan().to_duckdb("t", duck)

    assert duck.sql(f"select count(id) from t where {condition}").fetchall() == [(expected,)]
    assert catalog.sql(f"select count(id) from db.t0 where {condition}").fetchall() == [(expected,)]
    with pytest.raises(duckdb.Error, match=r"\.parquet"):
        duck.sql("select sum(id) from t").fetchall()


def test_nothing_is_read_before_a_query_runs(catalog, table):
    for path in files_of(table, "*.parquet") | files_of(table, "*.avro"):
        path.unlink()

    assert table.scan().to_duckdb("t").table("t").columns == ["id", "part"]
    assert catalog.sql("select part from db.t0 where id > ?", [1]).columns == ["part"]


def test_only_the_querys_columns_are_read(make_table, duck):
    scan = make_table(
        pa.table({"id": [1] * 99_999, "noise": [str(hash((n,))) for n in range(99_999)]})
    ).scan()
    scan.to_duckdb("t", duck)

    duck.sql("select max(noise) from t").fetchall()
    with_noise = scan.metrics().bytes_read
    duck.sql("select max(id) from t").fetchall()

    assert 0 < scan.metrics().bytes_read < with_noise / 10


@pytest.mark.parametrize("version", [2, 3])
def test_one_plan_serves_many_queries_on_one_snapshot(make_table, duck, version):
    properties = {"format-version": version, "write.delete.mode": "merge-on-read"}
    table = make_table(pa.table({"id": range(100)}), properties=properties)
    table.append(pa.table({"id": range(100, 200)}))
    table.delete("id = 5")
    table.upsert(pa.table({"id": [150]}), ["id"], equality_deletes=True)
    scan = table.scan("id != 6")
    assert scan.to_duckdb("t", duck) is duck
    assert duck.sql("select count(*) from t where id > 140").fetchall() == [(59,)]

    table.append(pa.table({"id": [1]}))
    for path in files_of(table, "*.avro"):
        path.unlink()

    assert duck.sql("select count(*) from t where id < 10").fetchall() == [(8,)]
    assert scan.metrics().files_opened == 1
    assert duck.sql("select count(*) from t a join t b using (id)").fetchall() == [(198,)]


def test_a_view_has_the_scans_own_columns(make_table, duck):
    table = make_table(pa.table({"a": [1, 2], "s": [{"x": 1, "y": 2}, {"x": 3, "y": 4}], "z": ["p", "q"]}))
    table.scan(selected_fields=("Z", "s.y", "_pos"), case_sensitive=False).to_duckdb("t", duck)

    assert duck.sql("from t").columns == ["s", "z", "_pos"]
    assert duck.sql("select z, _pos, s from t where s.y > 2").fetchall() == [("q", 1, {"y": 4})]


def test_changes_and_empty_tables_can_be_queried(catalog, table, duck):
    table.delete("id < 2")
    table.changes().to_duckdb("c", duck)
    catalog.create_table("db.empty", orders().schema).scan().to_duckdb("e", duck)

    assert duck.sql("select id from c where _change_type = 'DELETE' and id > 0").fetchall() == [(1,)]
    assert duck.sql("select count(*) from e where id > 1").fetchall() == [(0,)]


@pytest.mark.parametrize("limit", [None, 5])
def test_a_dropped_connection_lets_its_scan_go(table, limit):
    scan = table.scan(limit=limit)
    connection = scan.to_duckdb("t")
    connection.sql("from t").fetchall()
    held = weakref.ref(scan)

    del scan, connection
    gc.collect()

    assert held() is None


@pytest.mark.parametrize("kind", ["geometry", "geography", "geometry(srid:3857)"])
def test_shapes_arrive_as_geometry(catalog, duck, kind):
    schema = Schema(NestedField(1, "id", "long"), NestedField(2, "shape", kind))
    table = catalog.create_table("db.shapes", schema, properties={"format-version": 3})
    table.append(pa.table({"id": [1, 2], "shape": [point(1, 2), None]}))

    query = "select st_astext(shape) from db.shapes where shape is not null"
    assert catalog.sql(query, connection=duck).fetchall() == [("POINT (1 2)",)]
    table.append(catalog.sql("from db.shapes", connection=duck))
    assert table.scan("id = 1").to_arrow()["shape"].to_pylist() == [point(1, 2)] * 2
