"""Changing a table. Each run gets a table of its own, over data files that all runs share."""

import importlib
import os
import shutil
from typing import NamedTuple

from bench import contenders
from bench.contenders import Written
from bench.measure import Prepared

NAME = "bench.t"


class Change(NamedTuple):
    metadata: str
    parent: object  # the folder for what the runs write
    rows: object = None  # the Arrow file of an upsert's input
    key: object = None  # its columns


def make_upsert_rows(dataset, key, count, folder):
    """Half are rows from all over the table with other text, and half are new. Gives the result too."""
    import polars as pl
    import pyarrow as pa

    table = pl.read_parquet(dataset.parquet)
    chosen = table.sample(min(count, len(table)), seed=0, shuffle=True)
    is_new = pl.int_range(pl.len()) % 2 == 1
    text = [name for name, kind in table.schema.items() if kind == pl.String][-1]
    given = chosen.with_columns(pl.col(key[0]) + is_new * (table[key[0]].max() + 1), pl.col(text) + "!")
    rows = given.to_arrow().cast(pa.ipc.open_file(str(dataset.arrow)).schema)
    path = folder / "upsert.arrow"
    with pa.ipc.new_file(path, rows.schema) as writer:
        writer.write_table(rows)
    return path, pl.concat([table.join(given, on=key, how="anti"), given])


def load_upsert_rows(change):
    import pyarrow as pa

    return pa.ipc.open_file(pa.OSFile(str(change.rows))).read_all()


def fresh_table(change, warehouse):
    """Registers the table anew, with its new files in a folder that the next run clears. Returns that."""
    import bergy

    folder = warehouse / "written"
    catalog = bergy.connect(warehouse)
    catalog.create_namespace_if_not_exists("bench")
    if catalog.table_exists(NAME):
        catalog.drop_table(NAME)
        shutil.rmtree(folder)
    with catalog.register_table(NAME, change.metadata).transaction() as transaction:
        transaction.set_properties(
            {f"write.{kind}.path": f"file://{folder}/{kind}" for kind in ("data", "metadata")}
        )
    return folder


def with_iceberg_api(package, change, run):
    warehouse = contenders.new_folder(change.parent)

    def prepare():
        folder = fresh_table(change, warehouse)
        return folder, contenders.open_catalog(package, warehouse)

    def timed(folder, catalog):
        table = catalog.load_table(NAME)
        run(table)
        return Written(folder, table.metadata_location)

    return Prepared(prepare, timed)


def upsert(package, change):
    rows = load_upsert_rows(change)
    return with_iceberg_api(package, change, lambda table: table.upsert(rows, change.key))


def upsert_within(memory_limit, change):
    os.environ["BERGY_MEMORY_LIMIT"] = str(memory_limit)
    return upsert("bergy", change)


def delete(package, change, column, limit):
    row_filter = importlib.import_module(f"{package}.expressions").LessThanOrEqual(column, limit)
    return with_iceberg_api(package, change, lambda table: table.delete(row_filter))


def start_spark(warehouse):
    from tests.support import spark

    import bergy

    bergy.connect(warehouse).create_namespace_if_not_exists("bench")
    threads = len(os.sched_getaffinity(0))
    settings = {"spark.driver.memory": "8g", "spark.sql.shuffle.partitions": str(2 * threads)}
    return spark.start_spark(warehouse, warehouse / "spark", threads, settings)


def append_with_spark(dataset, parent):
    def append():
        import bergy

        warehouse = contenders.new_folder(parent)
        session = start_spark(warehouse)
        session.read.parquet(str(dataset.parquet)).writeTo(NAME).create()
        session.stop()
        return Written(warehouse, bergy.connect(warehouse).load_table(NAME).metadata_location)

    return Prepared(tuple, append)


def in_spark(session, warehouse, change, statement):
    """The median leaves out the first run, in which the JVM warms up."""
    import bergy

    def run(folder):
        session.sql(statement).collect()
        return Written(folder, bergy.connect(warehouse).load_table(NAME).metadata_location)

    return Prepared(lambda: [fresh_table(change, warehouse)], run)


def merge_with_spark(change):
    """The input is cached beforehand."""
    warehouse = contenders.new_folder(change.parent)
    session = start_spark(warehouse)
    session.createDataFrame(load_upsert_rows(change)).localCheckpoint().createOrReplaceTempView("given")
    statement = (
        f"MERGE INTO {NAME} t USING given g ON {' AND '.join(f't.{name} = g.{name}' for name in change.key)} "
        "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    )
    return in_spark(session, warehouse, change, statement)


def compact(change):
    return with_iceberg_api("bergy", change, lambda table: table.maintenance.rewrite_data_files())


def read_and_overwrite(change):
    return with_iceberg_api("pyiceberg", change, lambda table: table.overwrite(table.scan().to_arrow()))


def compact_with_spark(change):
    warehouse = contenders.new_folder(change.parent)
    return in_spark(start_spark(warehouse), warehouse, change, f"CALL system.rewrite_data_files('{NAME}')")


def sort_within(memory_limit, change):
    os.environ["BERGY_MEMORY_LIMIT"] = str(memory_limit)
    return with_iceberg_api(
        "bergy",
        change,
        lambda table: table.maintenance.rewrite_data_files(strategy="sort", sort_by=["l_partkey"]),
    )
