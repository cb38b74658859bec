"""A copy-on-write delete copies pages. These tests know a copy by its having its source's row groups."""

import math
from random import Random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record

from bergy.expressions import In
from bergy.schema import Schema
from bergy.types import NestedField
from support.filters import matching_ids
from support.random_tables import random_case, random_filter
from support.rows import by_id, ids, to_arrow
from support.samples import local_path

GROUP_ROWS = 400
GROUP_LIMIT = "write.parquet.row-group-limit"


def ballast(count):
    """Values that make a file large enough to be copied. Smaller ones are read and written."""
    random = Random(count)
    return [random.randbytes(1_200_000 // count) for _ in range(count)]


def only_file(table):
    [task] = table.scan().plan_files()
    return task.file


def footer_of(table):
    return pq.read_metadata(local_path(only_file(table).file_path))


def group_sizes(table):
    footer = footer_of(table)
    return [footer.row_group(i).num_rows for i in range(footer.num_row_groups)]


def metrics_of(file):
    names = (
        "record_count",
        "value_counts",
        "null_value_counts",
        "nan_value_counts",
        "lower_bounds",
        "upper_bounds",
    )
    return {name: getattr(file, name) for name in names}


@pytest.fixture
def append_with_pyarrow(catalog, tmp_path):
    """The file's manifest entry has no metrics."""

    def append(table, rows, **options):
        path = tmp_path / "theirs.parquet"
        with_ids = pa.RecordBatch._import_from_c_capsule(
            table.schema().as_arrow().__arrow_c_schema__(),
            rows.combine_chunks().to_batches()[0].__arrow_c_array__()[1],
        )
        pq.write_table(
            pa.table(with_ids), path, row_group_size=GROUP_ROWS, store_decimal_as_integer=True, **options
        )
        file = DataFile.from_args(
            content=DataFileContent.DATA,
            file_path=str(path),
            file_format=FileFormat.PARQUET,
            partition=Record(),
            record_count=len(rows),
            file_size_in_bytes=path.stat().st_size,
        )
        theirs = SqlCatalog(catalog.name, **catalog.properties).load_table(table.name())
        with theirs.transaction() as transaction, transaction.update_snapshot().fast_append() as files:
            files.append_data_file(file)
        table.refresh()

    return append


def pyarrow_options(random):
    return {
        "compression": random.choice(["zstd", "snappy"]),
        "data_page_version": random.choice(["1.0", "1.0", "2.0"]),
        "data_page_size": random.choice([100, 2**20]),
        "write_batch_size": 30,
        "use_dictionary": random.random() < 0.8,
        "dictionary_pagesize_limit": random.choice([200, 2**20]),
        "write_page_index": random.random() < 0.5,
        "write_statistics": random.random() < 0.8,
    }


@pytest.mark.parametrize("seed", range(40))
def test_a_random_file_loses_just_its_deleted_rows(catalog, append_with_pyarrow, seed):
    case = next(
        case for n in range(20) if len((case := random_case(seed + 1000 * n, depth=2)).rows) > GROUP_ROWS
    )
    case = case._replace(
        schema=Schema(*case.schema.fields, NestedField(9999, "ballast", "binary")),
        rows=[
            row | {"ballast": value} for row, value in zip(case.rows, ballast(len(case.rows)), strict=True)
        ],
    )
    random, rows = case.random, to_arrow(case.schema, case.rows)
    properties = case.properties | {"write.parquet.row-group-size-bytes": 2**27}
    if seed % 2:
        properties["write.parquet.compression-codec"] = "zstd"
        table = catalog.create_table("db.t", case.schema, properties=properties)
        append_with_pyarrow(table, rows, **pyarrow_options(random))
    else:
        properties["write.parquet.page-version"] = random.choice(["v1", "v2"])
        table = catalog.create_table("db.t", case.schema, properties=properties | {GROUP_LIMIT: GROUP_ROWS})
        table.append(rows)
        table.transaction().remove_properties(GROUP_LIMIT).commit_transaction()

    gone = set(random.sample(range(2 * GROUP_ROWS), random.choice([1, 10, 700])))
    kept = [row for row in case.rows if row["id"] not in gone]
    table.delete(In("id", gone))
    assert len(group_sizes(table)) == math.ceil(len(rows) / GROUP_ROWS)

    anew = catalog.create_table("db.anew", case.schema, properties=properties)
    anew.append(to_arrow(case.schema, kept))
    assert metrics_of(only_file(table)) == metrics_of(only_file(anew))

    path, path_anew = (str(local_path(only_file(one).file_path)) for one in (table, anew))
    assert by_id(pq.read_table(path, page_checksum_verification=True)) == by_id(kept)
    digest = "SELECT id, hash(t) FROM read_parquet(?) t ORDER BY id"
    assert duckdb.execute(digest, [path]).fetchall() == duckdb.execute(digest, [path_anew]).fetchall()
    for _ in range(5):
        row_filter = random_filter(case.schema, kept, random)
        assert ids(table.scan(row_filter.expression())) == matching_ids(row_filter, kept), row_filter


@pytest.mark.parametrize("has_dictionary", [True, False])
def test_a_deleted_value_leaves_no_trace(make_table, has_dictionary):
    names = ["anonymous", "nobody"] * 500
    names[123] = "zz-secret"
    properties = {
        "write.parquet.compression-codec": "uncompressed",
        "write.parquet.page-row-limit": "100",
        GROUP_LIMIT: "500",
        "write.parquet.dict-encoding-enabled.column.name": str(has_dictionary),
        "write.parquet.bloom-filter-enabled.column.name": "true",
    }
    table = make_table(pa.table({"name": names, "ballast": ballast(1000)}), properties=properties)
    assert footer_of(table).row_group(0).column(0).has_dictionary_page == has_dictionary

    table.delete("name = 'zz-secret'")
    assert group_sizes(table) == [499, 500]
    path = local_path(only_file(table).file_path)
    assert b"secret" not in path.read_bytes()
    assert footer_of(table).row_group(0).column(0).statistics.max == "nobody"
    probe = f"SELECT bloom_filter_excludes FROM parquet_bloom_probe('{path}', 'name', ?)"
    assert [duckdb.execute(probe, [name]).fetchone()[0] for name in ("zz-secret", "nobody")] == [True, False]


def test_a_file_of_pyiceberg_keeps_its_untouched_row_groups_as_bytes(catalog):
    theirs = SqlCatalog(catalog.name, **catalog.properties)
    rows = pa.table(
        {"id": range(1000), "x": [n / 7 + 1 for n in range(1000)], "s": [f"s{n % 9}" for n in range(1000)]}
    )
    rows = rows.append_column("ballast", [ballast(1000)])
    theirs.create_table("db.t", rows.schema, properties={GROUP_LIMIT: GROUP_ROWS}).append(rows)
    table = catalog.load_table("db.t")

    def second_group():
        content = local_path(only_file(table).file_path).read_bytes()
        return content[slice(*only_file(table).split_offsets[1:3])]

    before = second_group()
    table.delete("id = 5")
    assert (group_sizes(table), second_group()) == ([399, 400, 200], before)
    assert theirs.load_table("db.t").scan().to_arrow().to_pylist() == [
        r for r in rows.to_pylist() if r["id"] != 5
    ]


def test_row_ids_take_next_to_no_room(make_table):
    count = 100_000
    rows = pa.table({"id": range(count), "ballast": ballast(count)})
    table = make_table(rows, properties={"format-version": "3"})
    for remainder in (0, 1):
        table.delete(In("id", range(remainder, count, 1000)))

    path = str(local_path(only_file(table).file_path))
    kept = [n for n in range(count) if n % 1000 > 1]
    assert pq.read_table(path).drop_columns("ballast").to_pydict() == {
        "id": kept,
        "_row_id": kept,
        "_last_updated_sequence_number": [1] * len(kept),
    }
    assert duckdb.execute("SELECT list(_row_id ORDER BY id) FROM read_parquet(?)", [path]).fetchone() == (
        kept,
    )
    assert sum(footer_of(table).row_group(0).column(i).total_compressed_size for i in (2, 3)) < count / 50
