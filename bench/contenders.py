"""Each engine's best way to do each job.

A contender imports its engine and sets up, then returns the function to time. Opening the table is timed,
and a scan ends with all rows in memory in the engine's own form.
"""

import importlib
import operator
import tempfile
from pathlib import Path
from typing import NamedTuple

from bench.measure import Prepared

OPERATORS = {
    "=": ("EqualTo", operator.eq),
    "<": ("LessThan", operator.lt),
    "<=": ("LessThanOrEqual", operator.le),
    ">": ("GreaterThan", operator.gt),
    ">=": ("GreaterThanOrEqual", operator.ge),
}


class Query(NamedTuple):
    conditions: tuple = ()  # of (column, operator, value), which must all hold
    columns: tuple = ("*",)

    def expression(self, package):
        module = importlib.import_module(f"{package}.expressions")
        terms = [
            getattr(module, OPERATORS[sign][0])(column, value) for column, sign, value in self.conditions
        ]
        return module.And(module.AlwaysTrue(), module.AlwaysTrue(), *terms)

    def on_polars(self, frame):
        import polars as pl

        for column, sign, value in self.conditions:
            frame = frame.filter(OPERATORS[sign][1](pl.col(column), value))
        return frame.select(self.columns)

    def where(self):
        return " AND ".join(f"{column} {sign} '{value}'" for column, sign, value in self.conditions) or "true"


class Written(NamedTuple):
    folder: Path
    metadata: str | None = None  # None for bare Parquet files


def load_rows(dataset):
    import pyarrow as pa

    return pa.ipc.open_file(pa.OSFile(str(dataset.arrow))).read_all()


def new_folder(parent):
    return Path(tempfile.mkdtemp(dir=parent))


def connect_duckdb(*extensions):
    import duckdb
    import duckdb_extensions

    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    for extension in extensions:
        duckdb_extensions.import_extension(extension, con=connection)
        connection.load_extension(extension)
    # An Iceberg scan promises no order, so DuckDB need not keep one.
    connection.execute("SET preserve_insertion_order = false; SET enable_progress_bar = false")
    return connection


def data_files(metadata):
    folder = Path(metadata.removeprefix("file:")).parent.parent
    return sorted(map(str, folder.rglob("*.parquet")))


def scan_with_iceberg_api(package, metadata, query):
    """Bergy or PyIceberg."""
    importlib.import_module("pyarrow")
    open_table = importlib.import_module(f"{package}.table").StaticTable.from_metadata
    row_filter = query.expression(package)
    return lambda: open_table(metadata).scan(row_filter, query.columns).to_arrow()


def scan_with_polars(metadata, query):
    import polars as pl

    return lambda: query.on_polars(pl.scan_iceberg(metadata)).collect()


def scan_files_with_polars(metadata, query):
    import polars as pl

    files = data_files(metadata)
    return lambda: query.on_polars(pl.scan_parquet(files, hive_partitioning=False)).collect()


def select_with_duckdb(source, query):
    connection = connect_duckdb("avro", "iceberg")
    sql = f"SELECT {', '.join(query.columns)} FROM {source} WHERE {query.where()}"
    return lambda: connection.sql(sql).to_arrow_table()


def scan_with_duckdb(metadata, query):
    return select_with_duckdb(f"iceberg_scan('{metadata}')", query)


def scan_files_with_duckdb(metadata, query):
    return select_with_duckdb(f"read_parquet({data_files(metadata)}, hive_partitioning = false)", query)


def plan(package, metadata, query):
    open_table = importlib.import_module(f"{package}.table").StaticTable.from_metadata
    row_filter = query.expression(package)
    return lambda: {
        task.file.file_path: task.file.record_count
        for task in open_table(metadata).scan(row_filter).plan_files()
    }


def plan_with_duckdb(metadata):
    """It lists all files, and takes no filter."""
    connection = connect_duckdb("avro", "iceberg")
    sql = f"SELECT file_path, record_count FROM iceberg_metadata('{metadata}') WHERE status != 'DELETED'"
    return lambda: dict(connection.sql(sql).fetchall())


def open_catalog(package, folder, **properties):
    """With Bergy or PyIceberg, through the calls that they share."""
    catalog_class = importlib.import_module(f"{package}.catalog.sql").SqlCatalog
    return catalog_class(
        "default", uri=f"sqlite:///{folder}/catalog.db", **{"warehouse": f"file://{folder}", **properties}
    )


def create_table(package, folder, schema, partition_by, **properties):
    catalog = open_catalog(package, folder, **properties)
    catalog.create_namespace("bench")
    table = catalog.create_table("bench.t", schema)
    for column in partition_by:
        table.update_spec().add_identity(column).commit()
    return table


def append_with_iceberg_api(package, dataset, parent, codec="zstd"):
    rows = load_rows(dataset)

    def prepare():
        folder = new_folder(parent)
        table = create_table(package, folder, rows.schema, dataset.partition_by)
        table.transaction().set_properties({"write.parquet.compression-codec": codec}).commit_transaction()
        return folder, table

    def append(folder, table):
        table.append(rows)
        return Written(folder, table.metadata_location)

    return Prepared(prepare, append)


def commit_one_by_one(package, dataset, parent, count):
    """A hundred rows in each commit."""
    rows = load_rows(dataset)

    def append(folder, table):
        for number in range(count):
            table.append(rows[100 * number : 100 * (number + 1)])
        return Written(folder, table.metadata_location)

    return Prepared(append_with_iceberg_api(package, dataset, parent).prepare, append)


def polars_writer(dataset, codec="zstd", **options):
    import polars as pl

    frame = pl.from_arrow(load_rows(dataset))

    def write(folder):
        target = folder if dataset.partition_by else f"{folder}/rows.parquet"
        frame.write_parquet(
            target, compression=codec, partition_by=list(dataset.partition_by) or None, **options
        )

    return write


def duckdb_writer(dataset, connection, codec="zstd"):
    connection.register("rows", load_rows(dataset))
    layout = "PER_THREAD_OUTPUT"
    if dataset.partition_by:
        layout = f"PARTITION_BY ({', '.join(dataset.partition_by)}), WRITE_PARTITION_COLUMNS"

    def write(folder):
        connection.execute(f"COPY rows TO '{folder}' (FORMAT parquet, COMPRESSION {codec}, {layout})")

    return write


def write_files_with_polars(dataset, parent, codec="zstd"):
    write = polars_writer(dataset, codec)
    return Prepared(lambda: [new_folder(parent)], lambda folder: write(folder) or Written(folder))


def write_files_with_duckdb(dataset, parent, codec="zstd"):
    write = duckdb_writer(dataset, connect_duckdb(), codec)
    return Prepared(lambda: [new_folder(parent)], lambda folder: write(folder) or Written(folder))


def stream_append(dataset, copies, folder):
    """Returns the rows of one copy, as does stream_scan."""
    import bergy

    rows = (bergy.io.read_parquet(dataset.parquet) for _ in range(copies))
    return lambda: bergy.connect(folder).write("bench.t", rows).rows_inserted / copies


def stream_scan(copies, folder):
    import bergy

    importlib.import_module("pyarrow")
    scan = bergy.connect(folder).load_table("bench.t").scan()
    return lambda: sum(batch.num_rows for batch in scan.to_arrow_batch_reader()) / copies
