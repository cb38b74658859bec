"""Scans and appends on MinIO. Only what is timed goes through the relay that delays and counts requests."""

import importlib
import uuid
from typing import NamedTuple

from bench import contenders
from bench.measure import Prepared

NAME = "bench.t"


class Access(NamedTuple):
    root: str
    direct: dict  # PyIceberg's properties
    address: str  # of the relay

    @property
    def delayed(self):
        return self.direct | {"s3.endpoint": f"http://{self.address}"}

    @property
    def for_polars(self):
        names = {
            "access_key_id": "access-key-id",
            "secret_access_key": "secret-access-key",
            "region": "region",
        }
        options = {f"aws_{theirs}": self.direct[f"s3.{ours}"] for theirs, ours in names.items()}
        return options | {"aws_endpoint_url": f"http://{self.address}", "aws_allow_http": "true"}

    def new_folder(self):
        return f"{self.root}/{uuid.uuid4()}"


class Uploaded(NamedTuple):
    access: Access
    folder: str
    metadata: str | None = None  # None for bare Parquet files


def file_system(access):
    from pyiceberg.io.pyarrow import PyArrowFileIO

    return PyArrowFileIO(access.direct).fs_by_scheme("s3", None)


def data_files(access, folder):
    from pyarrow.fs import FileSelector

    listed = file_system(access).get_file_info(FileSelector(folder.removeprefix("s3://"), recursive=True))
    return [file for file in listed if file.extension == "parquet"]


def read_back(uploaded):
    """The rows, read by PyIceberg or for bare files by pyarrow, and the size of the data files."""
    import pyarrow.parquet as pq
    from pyiceberg.table import StaticTable

    access, files = uploaded.access, data_files(uploaded.access, uploaded.folder)
    if uploaded.metadata:
        rows = StaticTable.from_metadata(uploaded.metadata, access.direct).scan().to_arrow()
    else:
        rows = pq.read_table([file.path for file in files], filesystem=file_system(access), partitioning=None)
    return rows, sum(file.size for file in files)


def connect_duckdb(access):
    """With no cache, which would answer every run but the first from memory."""
    connection = contenders.connect_duckdb("httpfs", "avro", "iceberg")
    key, secret, region = (
        access.direct[f"s3.{name}"] for name in ("access-key-id", "secret-access-key", "region")
    )
    connection.execute(
        f"CREATE SECRET (TYPE s3, KEY_ID '{key}', SECRET '{secret}', REGION '{region}', "
        f"ENDPOINT '{access.address}', URL_STYLE path, USE_SSL false); SET enable_external_file_cache = false"
    )
    return connection


def scan_with_iceberg_api(package, table, access, properties=()):
    importlib.import_module("pyarrow")
    open_table = importlib.import_module(f"{package}.table").StaticTable.from_metadata
    return lambda: open_table(table.metadata, access.delayed | dict(properties)).scan().to_arrow()


def scan_with_polars(table, access):
    import polars as pl

    return lambda: pl.scan_iceberg(table.metadata, storage_options=access.delayed).collect()


def scan_with_duckdb(table, access):
    connection = connect_duckdb(access)
    return lambda: connection.sql(f"FROM iceberg_scan('{table.metadata}')").to_arrow_table()


def locations_of(table):
    return [f"s3://{file.path}" for file in data_files(table.access, table.folder)]


def scan_files_with_polars(table, access):
    import polars as pl

    files = locations_of(table)
    return lambda: pl.scan_parquet(
        files, hive_partitioning=False, storage_options=access.for_polars
    ).collect()


def scan_files_with_duckdb(table, access):
    connection, files = connect_duckdb(access), locations_of(table)
    return lambda: connection.sql(f"FROM read_parquet({files}, hive_partitioning = false)").to_arrow_table()


def append_with_iceberg_api(package, dataset, parent, access):
    """Loading the table is timed too."""
    rows = contenders.load_rows(dataset)

    def prepare():
        local, folder = contenders.new_folder(parent), access.new_folder()
        contenders.create_table(
            package, local, rows.schema, dataset.partition_by, warehouse=folder, **access.direct
        )
        return folder, contenders.open_catalog(package, local, **access.delayed)

    def append(folder, catalog):
        table = catalog.load_table(NAME)
        table.append(rows)
        return Uploaded(access, folder, table.metadata_location)

    return Prepared(prepare, append)


def write_files_with_polars(dataset, _parent, access):
    write = contenders.polars_writer(dataset, storage_options=access.for_polars)
    return Prepared(lambda: [access.new_folder()], lambda folder: write(folder) or Uploaded(access, folder))


def write_files_with_duckdb(dataset, _parent, access):
    write = contenders.duckdb_writer(dataset, connect_duckdb(access))
    return Prepared(lambda: [access.new_folder()], lambda folder: write(folder) or Uploaded(access, folder))
