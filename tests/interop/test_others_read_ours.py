"""Spark, Java, PyIceberg and DuckDB read what Bergy writes: every type, transform and codec."""

import pytest

from support.agreement import assert_reads
from support.engines import ApiReader, GenericsReader, duckdb_reader, spark_reader
from support.every_type import ROWS, SCHEMA, all_filters, filters_on
from support.filters import Logic
from support.rows import to_arrow


@pytest.fixture(params=["spark", "pyiceberg", "duckdb"])
def engine(request):
    return request.param


@pytest.fixture
def open_reader(request, engine):
    def open_reader(table):
        if engine == "pyiceberg":
            return ApiReader(request.getfixturevalue("pyiceberg_catalog").load_table(table.name()))
        if engine == "duckdb":
            return duckdb_reader(request.getfixturevalue("duck"), table)

        spark = request.getfixturevalue("spark")
        if table.schema().fields[1].name in ("c_time", "c_uuid"):
            return GenericsReader(spark, request.getfixturevalue("java_table")(".".join(table.name())))
        return spark_reader(spark, table)

    return open_reader


def can_answer(engine, row_filter, transform=None):
    """False for filters that the engine also fails on in tables that Bergy did not write."""
    if isinstance(row_filter, Logic):
        return all(can_answer(engine, term, transform) for term in row_filter.terms)
    if row_filter.column == "c_uuid" and row_filter.literals:
        # PyIceberg cannot compare UUIDs, and DuckDB puts them in other buckets.
        return engine != "pyiceberg" and (engine, transform) != ("duckdb", "bucket[4]")
    if engine == "duckdb" and transform in ("month", "day") and row_filter.column.startswith("c_timestamp"):
        # It rounds towards 1970, and so looks in the wrong partition.
        return all(literal.year >= 1970 for literal in row_filter.literals)
    return True


def schema_for(engine):
    return SCHEMA.select(
        *(field.name for field in SCHEMA.fields if (engine, field.name) != ("spark", "c_time"))
    )


def test_every_transform_of_every_type(open_reader, engine, our_table, layout):
    filters = [
        row_filter
        for row_filter in filters_on(layout.column)
        if can_answer(engine, row_filter, layout.transform)
    ]

    assert_reads(open_reader(our_table), our_table.schema(), filters)


def test_every_type_in_files_of_many_pages_with_bloom_filters(open_reader, engine, catalog):
    schema = schema_for(engine)
    properties = {f"write.parquet.bloom-filter-enabled.column.{name}": True for name in schema.column_names}
    properties["write.parquet.page-row-limit"] = 4
    table = catalog.create_table(f"db.paged_for_{engine}", schema, properties=properties)
    for part in (ROWS[:3], ROWS[3:]):
        table.append(to_arrow(schema, part))

    filters = [row_filter for row_filter in all_filters(schema) if can_answer(engine, row_filter)]
    assert_reads(open_reader(table), schema, filters)


@pytest.mark.parametrize("codec", ["zstd", "snappy", "gzip", "lz4", "uncompressed"])
def test_every_codec(open_reader, engine, catalog, codec):
    schema = schema_for(engine)
    properties = {"write.parquet.compression-codec": codec}
    table = catalog.create_table(f"db.{codec}_for_{engine}", schema, properties=properties)
    table.append(to_arrow(schema, ROWS))

    assert_reads(open_reader(table), schema, filters=[])


def test_merged_manifests_of_several_specs(open_reader, engine, catalog):
    schema = SCHEMA.select("id", "c_long", "c_date")
    properties = {"commit.manifest.min-count-to-merge": 2}
    table = catalog.create_table(f"db.evolved_for_{engine}", schema, properties=properties)
    for start in range(0, len(ROWS), 5):
        if start == 10:
            table.update_spec().add_field("c_date", "year").commit()
        if start == 25:
            table.update_spec().remove_field("c_date_year").add_field("c_long", "bucket[2]").commit()
        table.append(to_arrow(schema, ROWS[start : start + 5]))

    assert table.scan().explain().manifests_total == 3
    assert_reads(open_reader(table), schema)
