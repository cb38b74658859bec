"""Spark and PyIceberg read, and prune by, the files that Bergy adopts or sorts."""

import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bergy.table.sorting import SortField, SortOrder
from support.adoption import entries, write_file
from support.agreement import assert_reads
from support.engines import ApiReader, spark_reader
from support.every_type import ROWS, all_filters, schema_without
from support.rows import to_arrow
from support.samples import local_path, orders

# The types that both engines read from plain files.
SHARED = schema_without("c_time", "c_uuid", "c_sparse_list")


@pytest.fixture(params=["spark", "pyiceberg"])
def open_reader(request):
    if request.param == "spark":
        return lambda table: spark_reader(request.getfixturevalue("spark"), table)
    return lambda table: ApiReader(request.getfixturevalue("pyiceberg_catalog").load_table(table.name()))


@pytest.fixture(scope="module")
def adopted(catalog, tmp_path_factory):
    folder = tmp_path_factory.mktemp("adopted")
    rows = to_arrow(SHARED, ROWS)
    paths = [
        write_file(folder / f"{at}.parquet", rows[at : at + 10], row_group_size=4)
        for at in range(0, len(rows), 10)
    ]
    # Spark's vectorised reader refuses the RLE booleans that pyarrow writes, whoever adopts them.
    table = catalog.create_table(
        "db.adopted", SHARED, properties={"read.parquet.vectorization.enabled": "false"}
    )
    table.add_files(paths)
    return table


def test_every_type_is_read_and_filtered(open_reader, adopted):
    assert_reads(open_reader(adopted), SHARED, list(all_filters(SHARED))[::7])


def test_entries_and_name_mapping_are_those_of_pyiceberg(pyiceberg_catalog, adopted):
    ours = pyiceberg_catalog.load_table("db.adopted")
    theirs = pyiceberg_catalog.create_table("db.adopted_by_pyiceberg", ours.schema())
    theirs.add_files(list(entries(ours)))

    assert ours.name_mapping() == theirs.name_mapping()
    flat = {field.field_id for field in ours.schema().fields}
    for path, wanted in entries(theirs).items():
        found = entries(ours)[path]
        for name in ("record_count", "file_size_in_bytes", "split_offsets", "column_sizes", "sort_order_id"):
            assert getattr(found, name) == getattr(wanted, name), name
        # Nested fields follow Java, which keeps bounds in structs, and only sizes in lists and maps.
        for name in ("value_counts", "null_value_counts", "nan_value_counts", "lower_bounds", "upper_bounds"):
            first, second = (getattr(entry, name) or {} for entry in (found, wanted))
            assert {key: first.get(key) for key in flat} == {key: second.get(key) for key in flat}, name


def test_engines_skip_files_by_our_partitions_and_bounds(catalog, pyiceberg_catalog, spark, tmp_path):
    table = catalog.create_table("db.adopted_orders", orders().schema)
    table.update_spec().add_identity("region").add_field("ts", "year").commit()
    paths = [
        write_file(tmp_path / f"region={region}/{start}.parquet", orders(start).drop_columns("region"))
        for region, start in [("eu", 0), ("eu", 6), ("us", 12), ("eu", 400)]
    ]
    spark.sql("ALTER TABLE db.adopted_orders SET TBLPROPERTIES ('write.format.default' = 'orc')")
    table.refresh().add_files(paths)

    # An engine that opened any other file would fail.
    for path in (paths[0], *paths[2:]):
        os.remove(path)
    for condition in ["id = 7", "amount = 7.50", "region = 'eu' AND ts < '2027-01-01T00:00:00' AND id > 5"]:
        wanted = [("eu", number) for number in (range(6, 12) if "region" in condition else [7])]
        found = spark.sql(f"SELECT region, id FROM db.adopted_orders WHERE {condition.replace('T00', ' 00')}")
        assert sorted(map(tuple, found.collect())) == wanted
        scanned = pyiceberg_catalog.load_table("db.adopted_orders").scan(condition).to_arrow()
        assert [(row["region"], row["id"]) for row in scanned.to_pylist()] == wanted


def test_a_sorted_file_has_the_order_that_spark_gives_its_rows(catalog, spark):
    names = ["c_boolean", "c_string", "c_decimal_38", "c_binary"]
    fields = [SortField(SHARED.find_field(name).field_id, None, "desc", "nulls-last") for name in names]
    table = catalog.create_table("db.sorted", SHARED, sort_order=SortOrder(*fields))
    table.append(to_arrow(SHARED, ROWS))

    (path,) = entries(table)
    terms = ", ".join(f"{name} DESC NULLS LAST" for name in names)
    wanted = spark.sql(f"SELECT id FROM db.sorted ORDER BY {terms}, id").toArrow()["id"]
    assert pq.read_table(local_path(path), columns=["id"])["id"] == wanted.cast(pa.int64())
    assert spark.sql("SELECT sort_order_id FROM db.sorted.files").first()[0] == 1
