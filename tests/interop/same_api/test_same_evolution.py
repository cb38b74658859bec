"""Changing a table's schema, layout, refs and statistics."""

import datetime as dt

from support.same_api import BOOKS, Api, alike, content, failure


@alike
def test_columns(api):
    table = api.books()
    with table.update_schema() as update:
        update.add_column("pages", api.IntegerType(), "as printed")
        update.add_column("place", api.StructType())
    with table.update_schema() as update:
        update.add_column(("place", "room"), api.StringType())
        update.add_column(("place", "shelf"), api.ListType(1, api.FloatType(), element_required=False))
    yield table.schema(), content(table)

    with table.update_schema() as update:
        update.rename_column("title", "name").rename_column(("place", "room"), "hall")
        update.update_column("pages", field_type=api.LongType(), doc="in all")
    with table.update_schema() as update:
        update.move_first("price").move_after("id", "lent").move_before(("place", "shelf"), ("place", "hall"))
    yield str(table.schema()), content(table)

    with table.update_schema(allow_incompatible_changes=True) as update:
        update.update_column("id", required=True).delete_column("added").delete_column(("place", "hall"))
    yield table.schema(), sorted(table.schemas()), table.metadata.last_column_id, content(table)


@alike
def test_bad_changes_of_columns(api):
    table = api.books()
    for change in [
        lambda update: update.add_column("id", api.LongType()),
        lambda update: update.add_column("must", api.LongType(), required=True),
        lambda update: update.add_column("a.b", api.LongType()),
        lambda update: update.add_column(("id", "part"), api.LongType()),
        lambda update: update.delete_column("missing"),
        lambda update: update.rename_column("missing", "found"),
        lambda update: update.update_column("id", api.IntegerType()),
        lambda update: update.update_column("id", required=True),
        lambda update: update.move_after("id", "id"),
    ]:
        yield failure(lambda change=change: change(table.update_schema()).commit())
    yield table.refresh().schema()


@alike
def test_union_by_name(api):
    table = api.books()
    more = api.Schema(
        api.NestedField(40, "isbn", api.StringType()), api.NestedField(41, "id", api.LongType())
    )
    table.update_schema().union_by_name(more).commit()
    table.update_schema().union_by_name(BOOKS.append_column("copy", BOOKS["added"]).schema).commit()
    yield table.schema()


@alike
def test_partitioning_and_order(api):
    table = api.books()
    with table.update_spec() as update:
        update.add_field("id", api.BucketTransform(num_buckets=4), partition_field_name="lot")
        update.add_field("added", api.MonthTransform()).add_field("title", "truncate[2]").add_identity("lent")
    yield table.spec(), table.spec().partition_type(table.schema())
    table.update_spec().rename_field("lot", "batch").remove_field("lent").commit()
    yield table.specs(), table.last_partition_id(), table.spec().compatible_with(table.specs()[1])
    yield failure(lambda: table.update_spec().add_field("title", api.DayTransform()).commit())
    yield failure(lambda: table.update_spec().remove_field("missing").commit())

    with table.update_sort_order() as update:
        update.desc("added", api.DayTransform(), api.NullOrder.NULLS_FIRST).asc("id", api.IdentityTransform())
    yield table.sort_order(), sorted(table.sort_orders()), content(table)


def test_spellings_that_pyicebergs_guide_has_and_its_code_lacks(tmp_path):
    table = Api("bergy", tmp_path / "bergy").books()
    table.update_schema().add_column(path="shelf", field_type="string").commit()
    table.update_spec().identity("shelf").commit()
    assert (str(table.schema().find_type("shelf")), str(table.spec().fields[0])) == (
        "string",
        "1000: shelf: identity(6)",
    )


def described_refs(table):
    numbers = [snapshot.snapshot_id for snapshot in table.snapshots()]
    return sorted(
        (
            name,
            numbers.index(ref.snapshot_id),
            ref.snapshot_ref_type,
            ref.max_ref_age_ms,
            ref.min_snapshots_to_keep,
        )
        for name, ref in table.refs().items()
    )


@alike
def test_tags_branches_and_rollback(api):
    table = api.books()
    table.append(BOOKS.slice(0, 1))
    first, second = (snapshot.snapshot_id for snapshot in table.snapshots())
    with table.manage_snapshots() as refs:
        refs.create_tag(snapshot_id=first, tag_name="v1", max_ref_age_ms=86_400_000)
        refs.create_branch(second, "draft", min_snapshots_to_keep=3)
    yield described_refs(table)
    table.append(BOOKS.slice(1, 1), branch="draft")
    yield [len(content(table.scan().use_ref(name))) for name in ("main", "v1", "draft")]
    yield len(list(api.ancestors_of(table.snapshot_by_name("draft"), table.metadata)))
    yield len(
        list(
            api.ancestors_between(
                table.snapshot_by_id(second), table.snapshot_by_name("draft"), table.metadata
            )
        )
    )

    table.manage_snapshots().remove_tag("v1").remove_branch("draft").commit()
    table.manage_snapshots().rollback_to_snapshot(first).commit()
    yield described_refs(table), content(table), [entry.snapshot_id == first for entry in table.history()]
    yield failure(lambda: table.manage_snapshots().rollback_to_snapshot(second).commit())
    yield failure(lambda: table.manage_snapshots().create_tag(404, "none").commit())
    table.manage_snapshots().set_current_snapshot(snapshot_id=second).commit()
    yield content(table)


@alike
def test_expiry(api):
    table = api.books()
    for start in range(3):
        table.append(BOOKS.slice(start, 1))
    numbers = [snapshot.snapshot_id for snapshot in table.snapshots()]
    for number in (404, numbers[-1]):
        yield failure(lambda number=number: table.maintenance.expire_snapshots().by_id(number).commit())
    with table.maintenance.expire_snapshots() as expiry:
        expiry.by_id(numbers[1])
    yield [numbers.index(snapshot.snapshot_id) for snapshot in table.snapshots()]
    table.maintenance.expire_snapshots().older_than(dt.datetime.now() + dt.timedelta(days=1)).commit()
    yield [numbers.index(snapshot.snapshot_id) for snapshot in table.snapshots()], content(table)


@alike
def test_statistics(api):
    table = api.books()
    number = table.current_snapshot().snapshot_id
    blob = api.BlobMetadata(
        type="apache-datasketches-theta-v1", snapshot_id=number, sequence_number=1, fields=[2]
    )
    sizes = {"file_size_in_bytes": 9, "file_footer_size_in_bytes": 4}
    for path in ("first.stats", "second.stats"):
        file = api.StatisticsFile(snapshot_id=number, statistics_path=path, blob_metadata=[blob], **sizes)
        table.update_statistics().set_statistics(statistics_file=file).commit()
        yield repr(table.metadata.statistics).replace(str(number), "")
    with table.transaction() as transaction, transaction.update_statistics() as update:
        update.remove_statistics(number)
    yield table.metadata.statistics, table.metadata.partition_statistics
    yield failure(lambda: table.update_statistics().remove_statistics(number).commit())
