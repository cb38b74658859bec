"""Writing rows."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.same_api import BOOKS, alike, content, failure


def repriced(rows, price):
    return rows.set_column(2, "price", pa.array([price] * len(rows), pa.float64()))


@pytest.mark.parametrize("partition_by", [(), ("lent",)])
@alike
def test_append_overwrite_and_delete(api, partition_by):
    table = api.books(*partition_by)
    table.append(df=BOOKS.slice(0, 2), snapshot_properties={"job": "7"})
    summary = table.current_snapshot().summary
    yield (
        content(table),
        summary.operation,
        summary["job"],
        summary["added-records"],
        summary["total-records"],
    )
    table.delete(delete_filter="price > 10")
    yield content(table)
    table.delete(api.EqualTo("ID", 1), case_sensitive=False)
    yield content(table)
    table.overwrite(df=repriced(BOOKS.slice(1, 1), 1.0), overwrite_filter=api.In("id", [2, 4]))
    yield content(table)
    table.overwrite(BOOKS.slice(4))
    yield content(table), table.current_snapshot().summary["total-records"]
    table.delete()
    yield content(table)


@alike
def test_readers_and_fewer_columns(api):
    table = api.books()
    table.overwrite(BOOKS.to_reader(max_chunksize=2))
    table.append(BOOKS.select(["title", "id"]).slice(0, 1))
    table.append(pa.Table.from_pylist([{"id": 9}], schema=table.schema().as_arrow()))
    yield content(table)


@alike
def test_rows_that_do_not_fit_change_nothing(api):
    table = api.books()
    yield failure(table.append, BOOKS.append_column("more", BOOKS["id"]))
    yield failure(table.append, pa.table({"lent": [[1]]}))
    yield failure(table.delete, "missing = 1"), failure(table.dynamic_partition_overwrite, BOOKS)
    yield content(table.refresh()), len(table.snapshots())


@alike
def test_partitions_are_overwritten(api):
    table = api.books("lent")
    table.dynamic_partition_overwrite(repriced(BOOKS.take([0, 2]), 0.5))
    yield content(table)


@pytest.mark.parametrize(("updates", "inserts"), [(True, True), (True, False), (False, True)])
@alike
def test_upsert(api, updates, inserts):
    table = api.books()
    table.delete("id = 5")
    changes = pa.concat_tables([BOOKS.take([0, 4]), repriced(BOOKS.take([1, 2]), 2.0)])
    yield table.upsert(
        df=changes, join_cols=["id"], when_matched_update_all=updates, when_not_matched_insert_all=inserts
    )
    yield content(table)
    yield failure(table.upsert, BOOKS), failure(table.upsert, BOOKS.take([0, 0]), ["id"])
    yield failure(table.upsert, BOOKS, ["id"], False, False)


@alike
def test_upsert_by_the_identifier_fields(api):
    key, copies = api.NestedField(1, "isbn", "string", True), api.NestedField(2, "copies", "int")
    table = api.catalog.create_table("db.t", api.Schema(key, copies, identifier_field_ids=[1]))
    for rows in ([("a", 1), ("b", 2)], [("b", 3), ("c", 4), ("a", 1)]):
        yield table.upsert(pa.table(list(zip(*rows, strict=True)), table.schema().as_arrow())), content(table)


@alike
def test_files_are_adopted(api):
    table = api.books()
    pq.write_table(BOOKS.slice(0, 2), file := f"{api.folder}/loose.parquet")
    table.add_files(file_paths=[file], snapshot_properties={"from": "disk"}, check_duplicate_files=True)
    yield (
        content(table),
        table.name_mapping().model_dump_json() == table.schema().name_mapping.model_dump_json(),
    )
    yield (
        str(table.name_mapping()),
        table.metadata.snapshots[-1].summary["from"],
        failure(table.add_files, [file]),
    )


@alike
def test_a_transaction_commits_all_or_nothing(api):
    table = api.books()

    def change(then):
        with table.transaction() as transaction:
            transaction.delete("id > 1")
            transaction.append(BOOKS.slice(5))
            transaction.set_properties(step=1)
            then()

    yield failure(change, lambda: 1 / 0), content(table.refresh()), table.properties
    change(lambda: None)
    yield content(table), table.properties
    yield table.transaction().remove_properties("step").commit_transaction().properties


@alike
def test_a_stale_handle_appends_after_another(api):
    table = api.books()
    stale = api.catalog.load_table("db.books")
    table.append(BOOKS.slice(0, 1))
    yield len(content(stale))
    stale.append(BOOKS.slice(1, 1))
    yield content(table.refresh())
