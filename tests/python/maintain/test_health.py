import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyiceberg.catalog.sql
import pytest

import bergy
from bergy.catalog.sql import SqlCatalog
from bergy.table import StaticTable
from support import ailments
from support.ailments import AILMENTS, findings, write
from support.random_tables import random_case, seeds
from support.rows import by_id, to_arrow
from support.samples import files_of, orders


def mend(table, name):
    """Follows the finding's advice in a shell."""
    (finding,) = table.maintenance.health().findings
    assert finding.name == name
    table.refresh()
    rows = by_id(table.scan().to_arrow())
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    subprocess.run(finding.command, shell=True, check=True, env=variables, capture_output=True)

    assert name not in findings(table)
    assert by_id(table.scan().to_arrow()) == rows
    return finding


@pytest.mark.parametrize("name", AILMENTS)
def test_the_command_of_a_finding_mends_it(catalog, name):
    table = AILMENTS[name](catalog)
    files = files_of(table)
    assert not table.maintenance.health().ok
    assert files_of(table) == files

    mend(table, name)

    assert findings(table) == []


def test_commands_find_an_odd_name_in_an_odd_folder(tmp_path):
    catalog = bergy.connect(tmp_path / "it's $HOME")
    mend(ailments.small_files(catalog, ("d b", "a.b;c")), "small_files")


@pytest.mark.parametrize("file", ["catalog.db", "other one.db"])
def test_commands_find_a_catalog_that_nothing_configures(tmp_path, file):
    catalog = SqlCatalog("my-own", uri=f"sqlite:///{tmp_path}/{file}", warehouse=str(tmp_path))
    mend(ailments.missing_statistics(catalog), "missing_statistics")


def test_a_load_of_deletes_that_files_share_is_found(catalog):
    mend(ailments.shared_deletes(catalog, "id > 3 AND id < 90"), "deleted_rows")


def test_the_command_changes_a_format_that_is_not_written(catalog):
    table = ailments.small_files(catalog)
    table = ailments.asking_for_orc(table)
    mend(table, "small_files")


def test_a_table_of_pyiceberg_with_a_struct_is_healthy(catalog):
    rows = pa.table({"id": [1], "point": [{"x": 1}]})
    theirs = pyiceberg.catalog.sql.SqlCatalog(catalog.name, **catalog.properties)
    theirs.create_table("db.t", rows.schema).append(rows)
    assert findings(catalog.load_table("db.t")) == []


def test_the_report_counts_the_head_of_main(catalog):
    table = ailments.scattered_deletes(catalog)
    table.append(orders(100))
    table.delete("id = 101")
    table.upsert(orders(7, 1), ["id"], equality_deletes=True)

    report = table.maintenance.health()

    assert (report.snapshots, report.data_files, report.data_rows) == (5, 3, 107)
    assert (report.position_delete_files, report.deletion_vectors, report.equality_delete_files) == (1, 1, 1)
    assert report.data_bytes == sum(table.inspect.data_files()["file_size_in_bytes"].to_pylist())
    assert report.manifests == table.inspect.manifests().num_rows


@pytest.mark.parametrize("seed", seeds("0-24"))
def test_any_table_whose_statistics_are_on_starts_healthy(catalog, seed):
    case = random_case(seed, depth=2)
    table = catalog.create_table("db.t", case.schema)
    assert findings(table) == []
    table.append(to_arrow(case.schema, case.rows))
    assert findings(table) == []


def test_columns_that_can_have_no_bounds_are_no_finding(catalog):
    rows = pa.table(
        {
            "id": [1],
            "none": pa.array([None], pa.int64()),
            "nan": [float("nan")],
            "off": [1],
            "long": ["é" * 9000],
        }
    )
    table = write(catalog, [rows], table_properties={"write.metadata.metrics.column.off": "none"})
    catalog.write("db.t", rows.append_column("later", [[2]]), schema_mode="merge")
    assert findings(table) == []

    table.maintenance.rewrite_data_files(rewrite_all=True)
    assert findings(table) == []


@pytest.mark.parametrize("count", [10, 400_000], ids=["decoded", "large enough to be copied"])
def test_adopted_files_without_statistics_are_mended(catalog, tmp_path, count):
    rows = pa.table({"id": pa.array(range(count), pa.int64())})
    table = catalog.create_table("db.t", rows.schema)
    pq.write_table(rows.cast(table.schema().as_arrow()), tmp_path / "bare.parquet", write_statistics=False)
    table.add_files([str(tmp_path / "bare.parquet")])

    assert mend(table, "missing_statistics").figures == {"data_files": 1, "columns": 1}


def test_overlap_on_the_identifier_is_mended_by_sorting(catalog):
    schema = pa.schema([pa.field("id", pa.int64(), nullable=False)])
    table = write(catalog, (pa.table({"id": [n, 100 - n]}, schema) for n in range(4)))
    assert findings(table) == []
    with table.update_schema() as update:
        update.set_identifier_fields("id")

    assert mend(table, "overlapping_files").figures == {"partitions": 1, "depth": 4}


@pytest.mark.parametrize(
    "batches",
    [
        [{"id": [n, n + 1], "part": [0, 0]} for n in range(4)],
        [{"id": [0, 9], "part": [n, n]} for n in range(4)],
        [{"id": [f"{'a' * 20}{n}{m}" for m in range(2)], "part": [0, 0]} for n in range(4)],
    ],
    ids=["touching", "in other partitions", "beyond shortened bounds"],
)
def test_files_that_lie_apart_do_not_overlap(catalog, batches):
    assert findings(write(catalog, map(pa.table, batches), sort_by=["id"], partition_by=["part"])) == []


def test_a_running_audit_and_a_table_without_garbage_collection_are_left_alone(catalog):
    table = write(catalog, [orders()])
    ailments.add_audit_branch(table, days_old=0)
    assert findings(table) == []

    shared = write(
        catalog, [orders()] * 2, "db.u", table_properties=ailments.KEEP_NOTHING | {"gc.enabled": False}
    )
    ailments.add_audit_branch(shared, days_old=9)
    assert findings(shared) == []


def test_a_table_with_no_catalog_is_refused(make_table):
    table = StaticTable.from_metadata(make_table(orders()).metadata_location)
    for operation in (table.maintenance.health, table.maintenance.run):
        with pytest.raises(NotImplementedError, match="register it first"):
            operation()
