"""Refs and cleanup, on tables that Spark wrote and reads, and beside Java's own expiry."""

import json
import shutil
from random import Random

import pytest

from support.random_tables import mode_properties
from support.reachable import DAY_MS, aged, edited, reachable, soon
from support.samples import files_of, local_path, orders


def spark_ids(spark, name, ref="main"):
    spark.sql(f"REFRESH TABLE {name}")
    return sorted(row.id for row in spark.sql(f"SELECT id FROM {name} VERSION AS OF '{ref}'").collect())


@pytest.mark.parametrize("version", [2, 3])
def test_we_maintain_what_spark_wrote(spark, catalog, version):
    name = f"db.maintained_{version}"
    properties = ", ".join(
        f"'{key}' = '{value}'" for key, value in mode_properties(version, "merge-on-read").items()
    )
    spark.sql(
        f"CREATE TABLE {name} (id long, part int) USING iceberg PARTITIONED BY (part) "
        f"TBLPROPERTIES ({properties})"
    )
    for start in range(0, 50, 10):
        spark.sql(f"INSERT INTO {name} SELECT id, id % 2 FROM range({start}, {start + 10}, 1, 1)")
    spark.sql(f"DELETE FROM {name} WHERE id % 10 = 3")
    spark.sql(f"ALTER TABLE {name} CREATE TAG kept")
    spark.sql(f"ALTER TABLE {name} CREATE BRANCH job")
    spark.sql(f"INSERT INTO {name}.branch_job VALUES (50, 0)")
    spark.sql(f"DELETE FROM {name} WHERE id % 10 = 4")
    spark.sql(f"CALL system.compute_table_stats('{name}')")
    table = aged(catalog.load_table(name), 10)

    table.manage_snapshots().cherry_pick(table.snapshot_by_name("job").snapshot_id).remove_branch(
        "job"
    ).commit()
    table.maintenance.run()
    table.expire_snapshots().older_than(soon()).commit()

    assert len(table.scan().plan_files()) == 2
    assert len(table.snapshots()) == 2
    assert {path for path in files_of(table) if path.suffix != ".crc"} == reachable(table)
    assert spark_ids(spark, name) == [number for number in range(51) if number % 10 not in (3, 4)]
    assert spark_ids(spark, name, "kept") == [number for number in range(50) if number % 10 != 3]
    spark.sql(f"DELETE FROM {name} WHERE id > 1")
    spark.sql(f"CALL system.expire_snapshots('{name}', TIMESTAMP '2100-01-01 00:00:00')")
    assert sorted(table.refresh().scan().to_arrow()["id"].to_pylist()) == [0, 1]


def random_history(catalog, name, random):
    """Each snapshot is a day older than the next, and ages are set between them."""
    catalog.write(
        name, orders(0, 1), table_properties={"history.expire.max-snapshot-age-ms": DAY_MS * 9 // 2}
    )
    table = catalog.load_table(name)

    def age():
        return random.choice([None, random.randrange(1, 24, 2) * DAY_MS // 2])

    for number in range(1, 12):
        write = random.choice([table.append, table.overwrite])
        write(orders(number, 1), branch=random.choice(["main", "main", "a", "b"]))
        target = random.choice(table.snapshots()).snapshot_id
        refs = table.manage_snapshots()
        match random.randrange(8):
            case 0:
                refs.create_tag(target, f"t{number}", age())
            case 1 | 2:
                refs.create_branch(target, random.choice("ab"), age(), age(), random.choice([None, 2, 3]))
            case 3:
                refs.set_current_snapshot(target)
        refs.commit()

    def spread(metadata):
        for days, snapshot in enumerate(reversed(metadata["snapshots"])):
            snapshot["timestamp-ms"] -= days * DAY_MS

    return edited(table, spread)


def outcome(table):
    metadata = json.loads(local_path(table.refresh().metadata_location).read_text())
    files = {path for path in files_of(table) if path.suffix in (".avro", ".parquet")}
    return (
        metadata["refs"],
        {snapshot.snapshot_id for snapshot in table.snapshots()},
        metadata["snapshot-log"],
        files,
    )


@pytest.mark.parametrize("seed", range(12))
def test_expiry_keeps_what_javas_keeps(catalog, java_table, tmp_path, seed):
    name = f"db.expired_{seed}"
    table = random_history(catalog, name, Random(seed))
    start, folder = table.metadata_location, local_path(table.location())
    shutil.copytree(folder, tmp_path / "copy")

    assert table.expire_snapshots().commit().snapshots_removed > 0
    *ours, our_files = outcome(table)
    catalog.drop_table(name)
    shutil.copytree(tmp_path / "copy", folder, dirs_exist_ok=True)
    twin = catalog.register_table(f"{name}_java", start)
    java_table(f"{name}_java").expireSnapshots().commit()

    *theirs, their_files = outcome(twin)
    assert ours == theirs
    assert our_files == their_files
