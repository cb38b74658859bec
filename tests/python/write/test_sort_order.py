"""Writes honour the table's sort order. PyIceberg's transforms and a plain comparison say what is right."""

import itertools
import math
import struct
from uuid import UUID

import numpy
import pyarrow as pa
import pyarrow.parquet as pq
import pyiceberg.partitioning
import pyiceberg.transforms
import pyiceberg.types
import pytest

from bergy.table.sorting import SortField, SortOrder
from support.every_type import LAYOUTS, ROWS, SCHEMA
from support.filters import value_at
from support.rows import by_id, to_arrow
from support.samples import local_path


def java_order(value):
    match value:
        case float():
            return (1,) if math.isnan(value) else (0, value, math.copysign(1, value))
        case UUID():
            return struct.unpack(">qq", value.bytes)
    return value


def transformed(layout, row):
    value = value_at(row, layout.column)
    if value is None or layout.transform == "identity":
        return value
    kind = pyiceberg.types.NestedField(1, "c", str(SCHEMA.find_type(layout.column))).field_type
    stored = pyiceberg.partitioning._to_partition_representation(kind, value)
    return pyiceberg.transforms.parse_transform(layout.transform).transform(kind)(stored)


def files_in_order(table):
    """By partition, and then as they were written."""
    return sorted((task.file for task in table.scan().plan_files()), key=lambda file: file.file_path)


def read(file):
    return pq.ParquetFile(local_path(file.file_path)).read()


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_every_transform_direction_and_null_order(catalog, layout):
    schema = SCHEMA.select("id", layout.top_column)
    results = {row["id"]: transformed(layout, row) for row in ROWS}
    nulls = [number for number, result in results.items() if result is None]
    others = [number for number, result in results.items() if result is not None]

    for direction, null_order in itertools.product(["asc", "desc"], ["first", "last"]):
        field = SortField(
            SCHEMA.find_field(layout.column).field_id, layout.transform, direction, f"nulls-{null_order}"
        )
        table = catalog.create_table(f"db.{direction}_{null_order}", schema, sort_order=SortOrder(field))
        table.append(to_arrow(schema, ROWS))

        (file,) = files_in_order(table)
        wanted = sorted(others, key=lambda number: java_order(results[number]), reverse=direction == "desc")
        assert read(file)["id"].to_pylist() == (nulls + wanted if null_order == "first" else wanted + nulls)
        assert file.sort_order_id == table.sort_order().order_id == 1


def test_sorting_keeps_every_value_of_every_type(catalog):
    order = SortOrder(SortField(SCHEMA.find_field("c_string").field_id))
    table = catalog.create_table("db.t", SCHEMA, sort_order=order)

    table.append(to_arrow(SCHEMA, ROWS))

    assert by_id(table.scan().to_arrow()) == by_id(ROWS)


def test_the_files_of_a_partition_do_not_overlap(catalog):
    random = numpy.random.default_rng(0)
    count = 60_000
    rows = pa.table(
        {"id": range(count), "part": random.integers(0, 3, count), "key": random.integers(0, 9999, count)}
    )
    schema = catalog.create_table("db.model", rows.schema).schema()
    properties = {"write.target-file-size-bytes": "20000"}
    table = catalog.create_table("db.t", schema, sort_order=SortOrder(SortField(3)), properties=properties)
    table.update_spec().add_identity("part").commit()

    table.append(rows.to_reader(max_chunksize=1000))

    files = files_in_order(table)
    assert len(files) >= 2 * 3
    assert all(set(read(file)["part"].to_pylist()) == {file.partition[0]} for file in files)
    stored = pa.concat_tables(map(read, files))
    assert stored.to_pydict() == rows.sort_by([("part", "ascending"), ("key", "ascending")]).to_pydict()
