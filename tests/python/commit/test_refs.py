"""Branches and tags: making, moving and publishing them."""

import datetime as dt

import pyarrow as pa
import pytest

from bergy.exceptions import CommitFailedException
from bergy.table.refs import SnapshotRef
from support.reachable import aged, soon
from support.rows import ids
from support.samples import orders


def head(table, name="main"):
    return table.snapshot_by_name(name).snapshot_id


@pytest.fixture(params=[1, 2, 3], ids="v{}".format)
def table(make_table, request):
    table = make_table(orders(0, 1), partition_by=["region"], properties={"format-version": request.param})
    table.append(orders(1, 1))
    return table


def test_refs_are_made_moved_renamed_and_removed(table):
    first, second = (snapshot.snapshot_id for snapshot in table.snapshots())

    with table.manage_snapshots() as refs:
        refs.create_tag(first, "v1", max_ref_age_ms=5).create_branch(first, "dev", 6, 7, 8).create_tag(
            None, "now"
        )
    assert table.refs() == {
        "main": SnapshotRef(second, "branch"),
        "now": SnapshotRef(second, "tag"),
        "v1": SnapshotRef(first, "tag", max_ref_age_ms=5),
        "dev": SnapshotRef(first, "branch", 8, 7, 6),
    }

    with table.manage_snapshots() as refs:
        refs.replace_tag(second, "v1").rename_tag("v1", "v2").remove_tag("now").remove_tag("never")
        refs.replace_branch(second, "dev").rename_branch("dev", "é/ x").set_retention(
            "é/ x", min_snapshots_to_keep=2
        )
        refs.set_retention("main", max_snapshot_age_ms=9)
    table.append(orders(2, 1), branch="é/ x")
    assert table.catalog.load_table(table.name()).refs() == {
        "main": SnapshotRef(second, "branch", max_snapshot_age_ms=9),
        "v2": SnapshotRef(second, "tag", max_ref_age_ms=5),
        "é/ x": SnapshotRef(table.snapshots()[-1].snapshot_id, "branch", 2, 7, 6),
    }
    assert (ids(table), ids(table, ref="é/ x")) == ([0, 1], [0, 1, 2])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda refs: refs.create_tag(404, "x"), "404"),
        (lambda refs: refs.create_tag(None, "main"), "main"),
        (lambda refs: refs.create_tag(None, "dev"), "is a branch"),
        (lambda refs: refs.create_tag(None, "v1", replace=False), "already exists"),
        (lambda refs: refs.create_branch(None, ""), "needs a name"),
        (lambda refs: refs.create_branch(None, "x", max_ref_age_ms=0), "positive"),
        (lambda refs: refs.create_branch(None, "x", min_snapshots_to_keep=-1), "positive"),
        (lambda refs: refs.set_retention("v1", min_snapshots_to_keep=1), "is a tag"),
        (lambda refs: refs.replace_branch(1, "x"), "does not exist"),
        (lambda refs: refs.remove_branch("main"), "Cannot remove main"),
        (lambda refs: refs.remove_branch("v1"), "is a tag"),
        (lambda refs: refs.rename_branch("main", "x"), "Cannot rename main"),
        (lambda refs: refs.rename_branch("dev", "v1"), "already exists"),
        (lambda refs: refs.fast_forward("v1", "dev"), "is a tag"),
        (lambda refs: refs.fast_forward("main", "x"), "ref: x"),
        (lambda refs: refs.set_current_snapshot(), "Either"),
        (lambda refs: refs.rollback_to_snapshot(404), "unknown snapshot"),
        (lambda refs: refs.rollback_to_timestamp(0), "no valid snapshot older"),
        (lambda refs: refs.cherry_pick(404), "unknown snapshot"),
    ],
)
def test_a_wrong_change_is_refused_with_those_before_it(make_table, change, message):
    table = make_table(orders())
    table.manage_snapshots().create_tag(None, "v1").create_branch(None, "dev").commit()
    before = table.metadata_location

    with pytest.raises(ValueError, match=message), table.manage_snapshots() as refs:
        change(refs.create_tag(None, "fine"))

    assert table.refresh().metadata_location == before


def test_a_branch_of_an_empty_table_is_published(catalog):
    table = catalog.create_table("db.t", orders().schema)

    table.manage_snapshots().create_branch(None, "job").commit()
    table.append(orders(0, 2), branch="job")
    assert table.current_snapshot() is None
    table.manage_snapshots().fast_forward("main", "job").commit()

    assert ids(table) == [0, 1]


def test_rolling_back_and_undoing_it(table):
    first, second = (snapshot.snapshot_id for snapshot in table.snapshots())
    table = aged(table, 2)
    table.append(orders(2, 1))
    third = head(table)

    table.manage_snapshots().rollback_to_timestamp(dt.datetime.now() - dt.timedelta(days=1)).commit()
    assert head(table) == second
    table.manage_snapshots().rollback_to_snapshot(first).commit()
    table.append(orders(3, 1))
    assert ids(table) == [0, 3]
    with pytest.raises(ValueError, match="not an ancestor"):
        table.manage_snapshots().rollback_to_snapshot(third)
    fourth = head(table)
    table.manage_snapshots().set_current_snapshot(third).commit()

    assert ids(table) == [0, 1, 2]
    assert [entry.snapshot_id for entry in table.history()] == [
        first,
        second,
        third,
        second,
        first,
        fourth,
        third,
    ]


def test_fast_forward_is_refused_when_main_has_moved(table):
    table.append(orders(2, 1), branch="job")
    pending = table.manage_snapshots().fast_forward(from_branch="main", to_branch="job")
    table.catalog.load_table(table.name()).append(orders(3, 1))

    with pytest.raises(CommitFailedException, match="main has moved"):
        pending.commit()
    with pytest.raises(CommitFailedException, match="main has moved"):
        table.refresh().manage_snapshots().fast_forward("main", "job")
    assert ids(table) == [0, 1, 3]


def test_fast_forward_publishes_the_snapshot_that_was_seen(table):
    table.append(orders(2, 1), branch="job")
    pending = table.manage_snapshots().fast_forward("main", "job")
    table.catalog.load_table(table.name()).append(orders(3, 1), branch="job")

    pending.commit()

    assert (ids(table), ids(table, ref="job")) == ([0, 1, 2], [0, 1, 2, 3])


@pytest.mark.parametrize(
    "change",
    [
        lambda refs, first: refs.rollback_to_snapshot(first, branch="job"),
        lambda refs, first: refs.replace_branch(first, "job"),
        lambda refs, first: refs.remove_branch("job"),
    ],
)
def test_a_change_never_drops_a_commit_that_it_did_not_see(table, change):
    table.append(orders(2, 1), branch="job")
    pending = change(table.manage_snapshots(), table.snapshots()[0].snapshot_id)
    table.catalog.load_table(table.name()).append(orders(3, 1), branch="job")

    with pytest.raises(CommitFailedException, match="another writer changed the branch job"):
        pending.commit()
    assert ids(table.refresh(), ref="job") == [0, 1, 2, 3]


def test_a_tag_of_a_staged_snapshot_follows_it_through_a_retry(table):
    with table.transaction() as transaction:
        transaction.append(orders(2, 1))
        transaction.manage_snapshots().create_tag(None, "loaded").commit()
        table.catalog.load_table(table.name()).append(orders(3, 1))

    assert head(table, "loaded") == head(table)
    assert ids(table) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "publish",
    [lambda refs: refs.fast_forward("main", "job"), lambda refs: refs.set_current_snapshot(ref_name="job")],
)
def test_a_retry_publishes_no_commit_that_came_under_a_staged_snapshot(table, publish):
    table.append(orders(2, 1), branch="job")
    transaction = table.transaction()
    transaction.append(orders(3, 1), branch="job")
    publish(transaction.manage_snapshots()).commit()
    table.catalog.load_table(table.name()).delete("id < 2", branch="job")

    with pytest.raises(CommitFailedException, match="would get unseen"):
        transaction.commit_transaction()
    assert ids(table.refresh()) == [0, 1]


def test_a_staged_branch_is_published_on_what_main_has_gained(table):
    with table.transaction() as transaction:
        transaction.append(orders(2, 1), branch="job")
        transaction.manage_snapshots().fast_forward("main", "job").commit()
        table.catalog.load_table(table.name()).append(orders(3, 1))
    assert ids(table) == [0, 1, 2, 3]


def test_a_write_does_not_make_a_branch_anew_that_has_gone(table):
    table.append(orders(2, 1), branch="job")
    table.catalog.load_table(table.name()).manage_snapshots().rename_branch("job", "other").commit()

    with pytest.raises(CommitFailedException, match="removed or renamed the branch job"):
        table.append(orders(3, 1), branch="job")
    assert sorted(table.refresh().refs()) == ["main", "other"]


def test_fast_forward_says_when_expiry_has_cut_the_link(table):
    for number in (2, 3):
        table.append(orders(number, 1), branch="job")
    table.maintenance.expire_snapshots().older_than(soon()).commit()

    with pytest.raises(CommitFailedException, match="has expired; if it has, set main to it"):
        table.manage_snapshots().fast_forward("main", "job")


def test_cherry_picking_a_child_of_the_head_moves_main(table):
    table.delete("id = 0", branch="job")

    table.manage_snapshots().cherry_pick(head(table, "job")).commit()

    assert head(table) == head(table, "job")


def test_an_append_is_cherry_picked_once(table):
    table.append(orders(2, 1), branch="job", snapshot_properties={"wap.id": "w"})
    table.append(orders(3, 1), branch="retry", snapshot_properties={"wap.id": "w"})
    picked = head(table, "job")
    pending = table.manage_snapshots().cherry_pick(picked)
    table.catalog.load_table(table.name()).append(orders(4, 1))

    pending.commit()

    assert ids(table) == [0, 1, 2, 4]
    summary = table.current_snapshot().summary
    assert (summary["source-snapshot-id"], summary["published-wap-id"]) == (str(picked), "w")
    assert table.scan("id = 2").explain().files_planned == 1
    with pytest.raises(ValueError, match="main already has it"):
        table.manage_snapshots().cherry_pick(picked)
    with pytest.raises(ValueError, match="wap.id w was already published"):
        table.manage_snapshots().cherry_pick(head(table, "retry"))


def test_cherry_picked_rows_get_row_ids_of_their_own(make_table):
    table = make_table(orders(0, 2), properties={"format-version": 3})
    table.append(orders(2, 2), branch="job")
    table.append(orders(4, 2))

    table.manage_snapshots().cherry_pick(head(table, "job")).commit()
    table.append(orders(6, 2))

    assert len(set(table.scan(selected_fields=["_row_id"]).to_arrow()["_row_id"].to_pylist()) - {None}) == 8


def test_an_overwrite_of_partitions_is_cherry_picked_unless_they_changed(table):
    table.dynamic_partition_overwrite(orders(3, 1), branch="eu")
    table.dynamic_partition_overwrite(orders(4, 1), branch="us")
    table.append(orders(7, 1))

    table.manage_snapshots().cherry_pick(head(table, "eu")).commit()
    with pytest.raises(CommitFailedException, match="a partition that it replaces has gained"):
        table.manage_snapshots().cherry_pick(head(table, "us"))

    assert ids(table) == [1, 3, 7]


@pytest.mark.parametrize("version", [2, 3])
def test_an_overwrite_of_partitions_brings_no_row_back_that_a_delete_file_took(make_table, version):
    rows = pa.table({"id": [1, 2], "region": ["eu", "eu"]})
    table = make_table(rows, ["region"], {"format-version": version, "write.delete.mode": "merge-on-read"})
    table.dynamic_partition_overwrite(rows, branch="job")
    table.delete("id = 1")

    with pytest.raises(CommitFailedException, match="a partition that it replaces has gained"):
        table.manage_snapshots().cherry_pick(head(table, "job"))


def test_no_null_is_cherry_picked_into_a_column_that_has_become_required(make_table):
    table = make_table(pa.table({"id": [1]}))
    table.append(pa.table({"id": [2, None]}), branch="job")
    table.append(pa.table({"id": [3]}))
    table.update_schema(allow_incompatible_changes=True).update_column("id", required=True).commit()

    with pytest.raises(CommitFailedException, match="made column 'id' required"):
        table.manage_snapshots().cherry_pick(head(table, "job"))


def test_other_changes_are_not_cherry_picked_onto_a_moved_main(table):
    table.delete("id = 0", branch="job")
    table.append(orders(2, 1))

    with pytest.raises(CommitFailedException, match="not append, dynamic overwrite, or fast-forward"):
        table.manage_snapshots().cherry_pick(head(table, "job"))
