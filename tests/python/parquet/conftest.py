"""Puts Parquet files that other engines wrote under a table."""

import json
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record

from bergy.schema import Schema
from bergy.table import StaticTable


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rows.parquet"


@pytest.fixture
def table_over(tmp_path):
    """`table_over(arrow_schema, path)`. The manifest has no statistics, so the reader does all pruning."""
    catalog = SqlCatalog("theirs", uri=f"sqlite:///{tmp_path}/theirs.db", warehouse=str(tmp_path / "theirs"))
    catalog.create_namespace("db")

    def make(schema, path, *, mapped=True, **metrics):
        table = catalog.create_table(("db", f"t{len(catalog.list_tables('db'))}"), schema)
        file = DataFile.from_args(
            content=DataFileContent.DATA,
            file_path=str(path),
            file_format=FileFormat.PARQUET,
            partition=Record(),
            record_count=pq.read_metadata(path).num_rows,
            file_size_in_bytes=path.stat().st_size,
            **metrics,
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


def name_mapping(kind):
    return [
        {"field-id": field.field_id, "names": [field.name], "fields": name_mapping(field.field_type)}
        for field in kind._children()
    ]


@pytest.fixture
def v3_table_over(table_over):
    """`v3_table_over(path, *fields)`, with types that PyIceberg cannot write. Metrics go to the manifest."""

    def make(path, *fields, properties=(), **metrics):
        location = Path(table_over(pa.schema({"id": pa.int64()}), path, **metrics).metadata_location)
        schema = Schema(*fields)
        document = json.loads(location.read_text()) | {
            "format-version": 3,
            "next-row-id": 0,
            "schemas": [schema.model_dump()],
            "last-column-id": schema.highest_field_id,
            "properties": {"schema.name-mapping.default": json.dumps(name_mapping(schema.as_struct()))},
        }
        document["properties"].update(properties)
        location.write_text(json.dumps(document))
        return StaticTable.from_metadata(str(location))

    return make


@pytest.fixture
def scan_text():
    """What `bergy scan` prints for a table; or with `status=1`, its complaint."""

    def run(table, *options, status=0):
        command = [Path(sys.executable).with_name("bergy"), "scan", table.metadata_location, *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run
