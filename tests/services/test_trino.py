"""Trino and Bergy change and maintain one table in turns. `make test-trino` runs this."""

import pytest

from bergy import checks
from bergy.catalog import load_catalog
from support.random_tables import mode_properties
from support.reachable import soon
from support.records import record_rows
from support.samples import orders
from support.servers.trino import CATALOG_NAME


@pytest.fixture(scope="module")
def catalog(postgresql_server, minio_server):
    warehouse = f"{minio_server.root}/{CATALOG_NAME}"
    catalog = load_catalog(CATALOG_NAME, warehouse=warehouse, **postgresql_server, **minio_server.properties)
    catalog.create_namespace("db")
    return catalog


def agreed_ids(trino, table, condition="true"):
    rows = table.refresh().scan(condition).to_arrow().sort_by("id").to_pylist()
    columns = "id, region, date_format(ts, '%Y-%m-%d %T'), amount"
    theirs = trino(f"SELECT {columns} FROM {'.'.join(table.name())} WHERE {condition} ORDER BY id")
    assert theirs == [
        [row["id"], row["region"], row["ts"] and str(row["ts"]), str(row["amount"])] for row in rows
    ]
    return [row["id"] for row in rows]


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_trino_reads_what_we_maintain_and_we_read_its_changes(catalog, trino_server, mode):
    name = f"db.ours_{mode[:4]}"
    properties = mode_properties(2, mode) | {"write.object-storage.enabled": True}
    catalog.write(
        name, orders(0, 30), partition_by=["region", "month(ts)"], sort_by=["id"], table_properties=properties
    )
    table = catalog.load_table(name)
    with table.audit([checks.unique("id")]) as staged:
        staged.upsert(orders(25, 15).drop_columns("region"), ["id"])
    table.delete("id < 5")
    table.upsert(orders(5, 2).drop_columns("ts"), ["id"], equality_deletes=True)
    assert agreed_ids(trino_server, table) == list(range(5, 40))

    table.maintenance.rewrite_data_files(rewrite_all=True)
    table.maintenance.rewrite_manifests(rewrite_all=True)
    table.expire_snapshots().older_than(soon()).commit()
    table.maintenance.remove_orphan_files(soon(), force=True)
    assert agreed_ids(trino_server, table, "region = 'eu' AND amount > 20") == [21, 24]

    trino_server(f"DELETE FROM {name} WHERE id % 10 = 7")
    trino_server(f"UPDATE {name} SET amount = 0 WHERE id = 8")
    trino_server(f"INSERT INTO {name} VALUES (40, 'a b/c', TIMESTAMP '1969-12-31 23:30:00', -1.25)")
    expected = [number for number in range(5, 41) if number % 10 != 7]
    assert agreed_ids(trino_server, table) == expected
    assert agreed_ids(trino_server, table, "amount <= 0") == [8, 40]

    table.maintenance.rewrite_position_deletes(rewrite_all=True)
    assert agreed_ids(trino_server, table) == expected
    trino_server(f"ALTER TABLE {name} EXECUTE optimize")
    assert agreed_ids(trino_server, table) == expected
    assert table.maintenance.verify(deep=True).problems == ()


def test_we_change_a_table_that_trino_made(catalog, trino_server):
    trino_server(
        "CREATE TABLE db.theirs (id bigint, region varchar, ts timestamp(6), amount decimal(9, 2)) "
        "WITH (partitioning = ARRAY['bucket(id, 2)'])"
    )
    trino_server("INSERT INTO db.theirs VALUES (0, 'x', NULL, 1), (1, 'y', NULL, 2), (2, 'z', NULL, 3)")
    trino_server("DELETE FROM db.theirs WHERE id = 0")
    table = catalog.load_table("db.theirs")

    assert table.upsert(orders(2, 2), ["id"]).rows_updated == 1
    table.maintenance.run()

    assert agreed_ids(trino_server, table) == [1, 2, 3]


@pytest.mark.parametrize("codec", ["zstd", "snappy"])
def test_trinos_own_decoders_read_pages_of_records(catalog, trino_server, codec):
    rows, name = record_rows(), f"db.records_{codec}"
    catalog.write(name, rows, table_properties={"write.parquet.compression-codec": codec})
    trino_server(f"CREATE TABLE {name}_copied AS SELECT * FROM {name}")

    assert catalog.load_table(f"{name}_copied").scan().to_arrow().sort_by("id").cast(rows.schema) == rows
