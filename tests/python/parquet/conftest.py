"""Puts Parquet files that other engines wrote under a table."""

import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record

from bergy.table import StaticTable


@pytest.fixture
def table_over(tmp_path):
    """`table_over(arrow_schema, path)`. The manifest has no statistics, so the reader does all pruning."""
    catalog = SqlCatalog("theirs", uri=f"sqlite:///{tmp_path}/theirs.db", warehouse=str(tmp_path / "theirs"))
    catalog.create_namespace("db")

    def make(schema, path, *, mapped=True):
        table = catalog.create_table(("db", f"t{len(catalog.list_tables('db'))}"), schema)
        file = DataFile.from_args(
            content=DataFileContent.DATA,
            file_path=str(path),
            file_format=FileFormat.PARQUET,
            partition=Record(),
            record_count=pq.read_metadata(path).num_rows,
            file_size_in_bytes=path.stat().st_size,
        )
        with table.transaction() as transaction:
            if mapped:
                transaction.set_properties(
                    {"schema.name-mapping.default": table.schema().name_mapping.model_dump_json()}
                )
            with transaction.update_snapshot().fast_append() as append:
                append.append_data_file(file)
        return StaticTable.from_metadata(table.metadata_location)

    return make
