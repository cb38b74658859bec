"""Bergy, Spark and PyIceberg use one catalog file, and take turns writing one table."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyiceberg.catalog.sql

import bergy
from support.rows import ids
from support.samples import orders


def numbered(*numbers):
    return pa.table(
        {"id": pa.array(numbers, pa.int64()), "half": pa.array([n % 2 for n in numbers], pa.int64())}
    )


def test_writers_take_turns(catalog, spark, pyiceberg_catalog):
    catalog.write(
        "db.turns",
        numbered(0, 1),
        partition_by=["half"],
        table_properties={"commit.manifest.min-count-to-merge": 3},
    )
    ours = catalog.load_table("db.turns")

    spark.sql("INSERT INTO db.turns VALUES (2, 0), (3, 1)")
    ours.append(numbered(4, 5))
    pyiceberg_catalog.load_table("db.turns").append(numbered(6, 7))
    ours.append(numbered(8, 9))
    spark.sql("DELETE FROM db.turns WHERE id = 4")
    ours.append(numbered(10))

    wanted = [0, 1, 2, 3, 5, 6, 7, 8, 9, 10]
    assert ids(ours.scan()) == ids(pyiceberg_catalog.load_table("db.turns").scan()) == wanted
    assert sorted(row.id for row in spark.table("db.turns").collect()) == wanted
    assert ours.current_snapshot().summary["total-records"] == "10"

    for sequence_number, snapshot in enumerate(ours.snapshots(), 1):
        then = spark.sql(f"SELECT id FROM db.turns VERSION AS OF {snapshot.snapshot_id}").collect()
        assert sorted(row.id for row in then) == ids(ours.scan(snapshot_id=snapshot.snapshot_id))
        assert snapshot.sequence_number == sequence_number

    entries = spark.sql("SELECT sequence_number FROM db.turns.entries WHERE status < 2").collect()
    assert sorted(entry.sequence_number for entry in entries) == [1, 1, 2, 2, 3, 4, 4, 5, 5, 7]


def test_we_race_with_spark(catalog, spark):
    catalog.write("db.race", numbered(0), table_properties={"commit.retry.num-retries": 30})

    with ThreadPoolExecutor(1) as pool:
        inserts = pool.submit(
            lambda: [spark.sql(f"INSERT INTO db.race VALUES ({-n}, 0)") for n in range(1, 6)]
        )
        count = 1
        while count < 300 and not inserts.done():
            catalog.write("db.race", numbered(count))
            count += 1
        inserts.result()

    assert ids(catalog.load_table("db.race").scan()) == list(range(-5, count))


def test_we_append_to_tables_that_others_made(catalog, spark, pyiceberg_catalog):
    spark.sql("CREATE TABLE db.by_spark (id bigint NOT NULL, half bigint) PARTITIONED BY (bucket(2, id))")
    pyiceberg_catalog.create_table("db.by_pyiceberg", numbered().schema)

    for name in ("db.by_spark", "db.by_pyiceberg"):
        catalog.write(name, numbered(1, 2, 3))
        catalog.write(name, numbered(4), branch="side")
        assert [row.id for row in spark.table(name).where("id = 2").collect()] == [2]
        assert spark.table(f"{name}.branch_side").count() == 4
        assert ids(pyiceberg_catalog.load_table(name).scan()) == [1, 2, 3]


def test_namespaces_are_shared_both_ways(catalog, spark, pyiceberg_catalog):
    catalog.create_namespace("ours.inner", {"owner": "bergy"})
    spark.sql("CREATE NAMESPACE sparks.inner WITH PROPERTIES ('team' = 'spark')")
    pyiceberg_catalog.create_namespace("theirs.inner", {"team": "python"})

    tops = {("ours",), ("sparks",), ("theirs",)}
    assert tops <= set(catalog.list_namespaces()) == set(pyiceberg_catalog.list_namespaces())
    assert tops <= {tuple(row) for row in spark.sql("SHOW NAMESPACES").collect()}
    assert [row[0] for row in spark.sql("SHOW NAMESPACES IN ours").collect()] == ["ours.inner"]
    assert catalog.list_namespaces("sparks") == [("sparks", "inner")]

    assert pyiceberg_catalog.load_namespace_properties("ours.inner")["owner"] == "bergy"
    assert ("Owner", "bergy") in map(tuple, spark.sql("DESCRIBE NAMESPACE ours.inner").collect())
    assert catalog.load_namespace_properties("sparks.inner")["team"] == "spark"
    assert catalog.load_namespace_properties("theirs.inner")["team"] == "python"

    catalog.write("sparks.inner.a", numbered(1))
    spark.sql("ALTER TABLE sparks.inner.a RENAME TO sparks.inner.b")
    pyiceberg_catalog.rename_table("sparks.inner.b", "ours.inner.c")
    assert catalog.list_tables("ours.inner") == [("ours", "inner", "c")]

    catalog.drop_namespace("sparks.inner")
    assert not pyiceberg_catalog.namespace_exists("sparks")


def test_we_open_a_warehouse_that_pyiceberg_began(tmp_path):
    theirs = pyiceberg.catalog.sql.SqlCatalog(
        "lake", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=f"file://{tmp_path}"
    )
    theirs.create_namespace("db")
    theirs.create_table("db.t", orders().schema).append(orders())

    ours = bergy.connect(tmp_path)
    ours.write("db.t", orders(6))
    assert ours.name == "lake"
    assert ids(theirs.load_table("db.t").scan()) == list(range(12))
