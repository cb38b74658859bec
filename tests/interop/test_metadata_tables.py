"""The metadata tables have PyIceberg's columns, and its rows and Spark's."""

import pytest

from support.rows import comparable
from support.samples import orders

OF_A_SNAPSHOT = ["entries", "partitions", "files", "data_files", "delete_files"]
KINDS = [
    *("snapshots", "history", "refs", "metadata_log_entries", "manifests", *OF_A_SNAPSHOT),
    *("all_manifests", "all_files", "all_data_files", "all_delete_files"),
]


@pytest.fixture(scope="module", params=["flat", "partitioned"])
def name(request, spark, catalog):
    """A table with a branch, a tag, a rewritten file, position deletes, and a rollback."""
    name = f"db.inspected_{request.param}"
    catalog.write(
        name, orders(0, 40), partition_by=[] if request.param == "flat" else ["region", "month(ts)"]
    )
    kept = catalog.write(name, orders(40, 5)).snapshot_id
    catalog.write(name, orders(50, 1))
    for statement in [
        f"CALL system.rollback_to_snapshot('{name}', {kept})",
        f"ALTER TABLE {name} CREATE TAG early RETAIN 9 DAYS",
        f"DELETE FROM {name} WHERE id = 3",
        f"ALTER TABLE {name} SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')",
        f"DELETE FROM {name} WHERE id IN (6, 7)",
        f"ALTER TABLE {name} CREATE BRANCH side WITH SNAPSHOT RETENTION 2 SNAPSHOTS",
    ]:
        spark.sql(statement)
    return name


def normal(value):
    """An empty map is no map, and the order of a map's entries does not matter."""
    if isinstance(value, dict):
        return {key: normal(member) for key, member in value.items()}
    if isinstance(value, list):
        items = [normal(item) for item in value]
        return (sorted(items) if value and isinstance(value[0], tuple) else items) or None
    return comparable(value)


def rows_of(table, columns=None):
    return sorted((normal(row) for row in table.select(columns or table.column_names).to_pylist()), key=repr)


def shape(kind):
    return (
        [(kind.field(i).name, shape(kind.field(i).type)) for i in range(kind.num_fields)]
        if str(kind).startswith("struct")
        else str(kind).replace("large_", "")
    )


@pytest.mark.parametrize("kind", KINDS)
def test_each_table_equals_pyicebergs(catalog, pyiceberg_catalog, name, kind):
    tables = [source.load_table(name) for source in (catalog, pyiceberg_catalog)]
    past = [{"snapshot_id": tables[0].snapshots()[0].snapshot_id}] if kind in OF_A_SNAPSHOT else []
    for options in [{}, *past]:
        ours, theirs = (getattr(table.inspect, kind)(**options) for table in tables)

        assert [(field.name, shape(field.type)) for field in ours.schema] == [
            (field.name, shape(field.type)) for field in theirs.schema
        ]
        assert rows_of(ours) == rows_of(theirs)


@pytest.mark.parametrize(
    ("kind", "columns"),
    [
        ("history", "snapshot_id, parent_id, is_current_ancestor"),
        (
            "manifests",
            "path, length, added_data_files_count, existing_delete_files_count, partition_summaries",
        ),
        ("partitions", "record_count, file_count, position_delete_record_count, last_updated_snapshot_id"),
        ("all_entries", "status, snapshot_id, sequence_number, file_sequence_number"),
        ("all_files", "content, file_path, file_size_in_bytes, lower_bounds, split_offsets"),
        ("all_manifests", "path, reference_snapshot_id"),
    ],
)
def test_rows_equal_sparks(spark, catalog, name, kind, columns):
    ours = getattr(catalog.load_table(name).inspect, kind)()

    assert rows_of(ours, columns.split(", ")) == rows_of(
        spark.sql(f"SELECT {columns} FROM {name}.{kind}").toArrow()
    )


def test_planned_tasks_list_the_delete_files_that_pyiceberg_does(catalog, pyiceberg_catalog, name):
    ours, theirs = (
        {
            task.file.file_path: {
                (file.file_path, file.record_count, int(file.content)) for file in task.delete_files
            }
            for task in source.load_table(name).scan().plan_files()
        }
        for source in (catalog, pyiceberg_catalog)
    )

    assert ours == theirs
    assert any(ours.values())
