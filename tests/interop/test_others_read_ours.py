"""Spark, Java, PyIceberg and DuckDB read what Bergy writes: every type, transform and codec."""

import pytest

from support.agreement import assert_reads
from support.engines import ApiReader, GenericsReader, duckdb_reader, skip_unless_java_supports, spark_reader
from support.every_type import ENGINE_SCHEMAS, ROWS, SCHEMA, all_filters, filters_on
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
    """False for filters that the engine also gets wrong on tables that Bergy did not write."""
    if isinstance(row_filter, Logic):
        return all(can_answer(engine, term, transform) for term in row_filter.terms)
    if not row_filter.literals:
        return True

    match engine, row_filter.column, transform:
        case "spark", "c_uuid", _:  # Java orders UUIDs as signed numbers
            return row_filter.name in ("EqualTo", "In")
        case "pyiceberg", "c_uuid", _:  # it cannot compare UUIDs
            return False
        case "pyiceberg", "c_double", "identity":  # it reads the partition values as floats
            return False
        case "duckdb", "c_uuid", "bucket[4]":  # it looks in other buckets
            return False
        case "duckdb", "c_decimal_9" | "c_decimal_38", "truncate[10]":  # its arithmetic overflows
            return row_filter.name == "LessThan"
        case "duckdb", "c_timestamp" | "c_timestamptz", "month" | "day":  # it rounds towards 1970
            return all(literal.year >= 1970 for literal in row_filter.literals)
    return True


def test_every_transform_of_every_type(open_reader, engine, our_table, layout):
    if engine == "spark":
        skip_unless_java_supports(layout)
    filters = [
        row_filter
        for row_filter in filters_on(layout.column)
        if can_answer(engine, row_filter, layout.transform)
    ]

    assert_reads(open_reader(our_table), our_table.schema(), filters)


def test_every_type_in_files_of_many_pages_with_bloom_filters(open_reader, engine, catalog):
    schema = ENGINE_SCHEMAS[engine]
    # DuckDB probes any writer's bloom filter on bytes with the wrong hash.
    bloomed = set(schema.column_names) - ({"c_fixed", "c_binary"} if engine == "duckdb" else set())
    properties = {f"write.parquet.bloom-filter-enabled.column.{name}": True for name in bloomed}
    properties["write.parquet.page-row-limit"] = 4
    table = catalog.create_table(f"db.paged_for_{engine}", schema, properties=properties)
    for part in (ROWS[:3], ROWS[3:]):
        table.append(to_arrow(schema, part))

    filters = [row_filter for row_filter in all_filters(schema) if can_answer(engine, row_filter)]
    assert_reads(open_reader(table), schema, filters)


@pytest.mark.parametrize("codec", ["zstd", "snappy", "gzip", "lz4", "uncompressed"])
def test_every_codec(open_reader, engine, catalog, codec):
    schema = ENGINE_SCHEMAS[engine]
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
