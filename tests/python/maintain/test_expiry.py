"""Expiring snapshots and sweeping branches."""

import datetime as dt
import time
import uuid

import pyarrow.parquet as pq
import pytest

from bergy.exceptions import CommitFailedException
from support.reachable import DAY_MS, aged, edited, reachable, soon
from support.rows import ids
from support.samples import files_of, local_path, orders

MERGE_ON_READ = {"write.delete.mode": "merge-on-read"}


def snapshot_ids(table):
    return [snapshot.snapshot_id for snapshot in table.snapshots()]


def overwritten(make_table, times, **properties):
    table = make_table(orders(0, 1), properties=properties)
    for number in range(1, times):
        table.overwrite(orders(number, 1))
    return table


@pytest.mark.parametrize("version", [1, 2, 3])
def test_expiry_deletes_what_nothing_reaches_and_its_dry_run_says_so(make_table, version):
    table = make_table(orders(0, 30), ["region"], MERGE_ON_READ | {"format-version": version})
    table.delete("id < 6")
    table.manage_snapshots().create_tag(None, "kept").commit()
    table.delete("id < 12")
    table.append(orders(30, 3))
    table.maintenance.rewrite_data_files(rewrite_all=True)
    sizes = {path: path.stat().st_size for path in files_of(table)}

    foreseen = table.maintenance.expire_snapshots(dry_run=True).older_than(soon()).commit()
    assert files_of(table) == set(sizes)
    report = table.maintenance.expire_snapshots().older_than(soon()).commit()

    gone = set(sizes) - files_of(table)
    assert files_of(table) == reachable(table)
    assert (report.snapshots_removed, report.bytes_removed) == (3, sum(sizes[path] for path in gone))
    assert len(gone) == (
        report.data_files_removed
        + report.delete_files_removed
        + report.manifests_removed
        + report.other_files_removed
    )
    assert vars(foreseen) == vars(report) | {"dry_run": True}
    assert (ids(table), ids(table, ref="kept")) == (list(range(12, 33)), list(range(6, 30)))


def test_by_default_five_days_and_the_head_stay(make_table):
    table = aged(overwritten(make_table, 2), 2)
    table.overwrite(orders(2, 1))
    table.overwrite(orders(3, 1))
    table = aged(table, 4)
    before = snapshot_ids(table)

    table.maintenance.expire_snapshots().commit()
    assert snapshot_ids(table) == before[2:]
    location = table.metadata_location
    assert str(table.expire_snapshots().commit()) == "nothing to do"
    assert table.metadata_location == location

    table = aged(table, 100)
    table.expire_snapshots().commit()
    assert snapshot_ids(table) == [entry.snapshot_id for entry in table.history()] == before[3:]


def test_retention_comes_from_the_ref_then_the_call_then_the_table(make_table):
    properties = {"history.expire.max-snapshot-age-ms": DAY_MS, "history.expire.min-snapshots-to-keep": 5}
    table = aged(overwritten(make_table, 6, **properties), 2)
    before = snapshot_ids(table)

    table.expire_snapshots().commit()
    assert snapshot_ids(table) == before[1:]
    table.expire_snapshots().retain_last(4).commit()
    assert snapshot_ids(table) == before[2:]
    table.manage_snapshots().set_retention("main", max_snapshot_age_ms=3 * DAY_MS).commit()
    table.expire_snapshots().expire_snapshots_older_than(int(time.time() * 1000)).retain_last(1).commit()
    assert snapshot_ids(table) == before[2:]
    table.manage_snapshots().set_retention("main", max_snapshot_age_ms=1, min_snapshots_to_keep=2).commit()
    table.expire_snapshots().retain_last(4).commit()
    assert snapshot_ids(table) == before[4:]


def test_a_ref_is_as_old_as_its_snapshot_and_main_never_goes(make_table):
    table = aged(overwritten(make_table, 1, **{"history.expire.max-ref-age-ms": DAY_MS}), 2)
    with table.manage_snapshots() as refs:
        refs.create_tag(None, "old-at-birth").create_branch(None, "long", max_ref_age_ms=3 * DAY_MS)
    table.append(orders(1, 1), branch="young")

    assert table.expire_snapshots().commit().names == ("old-at-birth",)
    assert set(table.refs()) == {"main", "long", "young"}


def test_a_young_snapshot_on_no_branch_stays(make_table):
    table = overwritten(make_table, 1)
    table.append(orders(1, 1), branch="old")
    table = aged(table, 6)
    table.append(orders(2, 1), branch="staged")
    first, _, staged = snapshot_ids(table)
    table.manage_snapshots().remove_branch("old").remove_branch("staged").commit()

    table.expire_snapshots().commit()

    assert snapshot_ids(table) == [first, staged]
    table.manage_snapshots().cherry_pick(staged).commit()
    assert ids(table) == [0, 2]


def test_files_that_a_cherry_pick_shares_outlive_their_first_snapshot(make_table):
    table = overwritten(make_table, 1)
    table.append(orders(1, 1), branch="job")
    table.append(orders(2, 1))
    table.manage_snapshots().cherry_pick(table.snapshot_by_name("job").snapshot_id).remove_branch(
        "job"
    ).commit()

    assert table.expire_snapshots().older_than(soon()).commit().data_files_removed == 0
    assert ids(table) == [0, 1, 2]


def test_a_puffin_file_stays_while_any_of_its_vectors_lives(make_table):
    table = make_table(orders(0, 12), ["region"], MERGE_ON_READ | {"format-version": 3})
    table.delete("id < 3")
    table.delete("id = 3")

    table.expire_snapshots().older_than(soon()).commit()

    assert ids(table) == list(range(4, 12))
    assert files_of(table) == reachable(table)


def test_ids_expire_alone_and_heads_are_refused(make_table):
    table = aged(overwritten(make_table, 4), 10)
    first, second, third, fourth = snapshot_ids(table)
    stale = table.catalog.load_table(table.name())

    with table.maintenance.expire_snapshots() as expire:
        expire.by_id(second).by_ids([])
    assert snapshot_ids(table) == [first, third, fourth]
    with pytest.raises(ValueError, match="Cannot find|no snapshot"):
        table.scan(as_of=table.snapshot_by_id(first).timestamp_ms).to_arrow()

    table.manage_snapshots().create_tag(third, "new").commit()
    for who, snapshot_id, message in [
        (table, 404, "not exist"),
        (table, fourth, "protected"),
        (stale, third, "of new"),
    ]:
        with pytest.raises(ValueError, match=message):
            who.expire_snapshots().by_id(snapshot_id).commit()
    assert table.expire_snapshots().by_ids([]).commit().snapshots_removed == 0


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_handle_that_outlived_its_snapshot_appends_and_otherwise_conflicts(make_table, version):
    table = overwritten(make_table, 1, **{"format-version": version})
    appender, deleter = (table.catalog.load_table(table.name()) for _ in range(2))
    table.overwrite(orders(1, 1))
    table.update_schema().rename_column("amount", "total").commit()
    table.expire_snapshots().older_than(soon()).commit()

    appender.append(orders(2, 1))
    with pytest.raises(CommitFailedException, match="has expired; refresh"):
        deleter.delete("id = 1")

    assert ids(table.refresh()) == [1, 2]
    assert table.scan("total = 2.50").count() == 1
    assert files_of(table) == reachable(table)


def test_statistics_go_with_their_snapshot(make_table):
    table = overwritten(make_table, 2)
    paths = [local_path(table.location()) / "metadata" / f"{number}.stats" for number in range(4)]
    described = [
        {"snapshot-id": snapshot_id, "statistics-path": str(path), "file-size-in-bytes": path.write_text("x")}
        for snapshot_id, path in zip(snapshot_ids(table) * 2, paths, strict=True)
    ]
    blobs = {"file-footer-size-in-bytes": 0, "blob-metadata": []}
    both = {"statistics": [file | blobs for file in described[:2]], "partition-statistics": described[2:]}
    table = edited(table, lambda metadata: metadata.update(both))

    table.expire_snapshots().older_than(soon()).commit()

    assert [path.exists() for path in paths] == [False, True, False, True]
    assert files_of(table) == reachable(table)


@pytest.mark.parametrize("delete_outside", [False, True])
def test_adopted_files_are_deleted_only_when_asked(make_table, tmp_path, delete_outside):
    table = overwritten(make_table, 1)
    pq.write_table(orders(1, 1), tmp_path / "adopted.parquet")
    table.add_files([str(tmp_path / "adopted.parquet")])
    table.overwrite(orders(2, 1))

    report = table.maintenance.expire_snapshots(delete_outside=delete_outside).older_than(soon()).commit()

    assert (tmp_path / "adopted.parquet").exists() == report.files_left_outside == (not delete_outside)


def test_nothing_goes_when_a_kept_manifest_cannot_be_read(make_table):
    table = overwritten(make_table, 3)
    local_path(table.inspect.manifests()["path"][0].as_py()).write_bytes(b"damaged")
    before = files_of(table)

    with pytest.raises(OSError, match="nothing was removed"):
        table.expire_snapshots().older_than(soon()).commit()

    assert (files_of(table), len(table.refresh().snapshots())) == (before, 3)


def test_a_table_without_gc_is_refused(make_table):
    table = overwritten(make_table, 2, **{"gc.enabled": "false"})
    before = files_of(table)

    for clean in (
        table.expire_snapshots().commit,
        table.maintenance.remove_orphan_files,
        table.maintenance.sweep_branches,
    ):
        with pytest.raises(ValueError, match="gc.enabled=false"):
            clean()
    table.catalog.purge_table(table.name())

    assert files_of(table) == {path for path in before if path.suffix == ".parquet"}


def audit_branch(days_old):
    return f"bergy-audit-{int(time.time() * 1000) - days_old * DAY_MS}-{uuid.uuid4()}"


def test_an_audits_branch_is_dated_by_its_name(make_table):
    table = overwritten(make_table, 1, **{"history.expire.max-ref-age-ms": DAY_MS})
    dead, running = audit_branch(4), audit_branch(0)
    table.append(orders(1, 1), branch=dead)
    table.append(orders(2, 1), branch=dead)
    table.append(orders(3, 1), branch="job_1")
    table = aged(table, 30)
    table.manage_snapshots().create_branch(None, running).commit()

    assert table.maintenance.sweep_branches(dry_run=True).names == (dead,)
    report = table.maintenance.sweep_branches()

    assert (report.names, report.snapshots_removed, report.data_files_removed) == ((dead,), 2, 2)
    assert files_of(table) == reachable(table)
    assert table.expire_snapshots().commit().names == ("job_1",)
    assert set(table.refs()) == {"main", running}


def test_others_branches_are_swept_by_prefix_and_without_a_commit_only_by_force(make_table):
    table = overwritten(make_table, 2)
    table.append(orders(2, 1), branch="job_dead")
    table.append(orders(3, 1), branch="backfill")
    table = aged(table, 2)
    table.manage_snapshots().create_branch(None, "job_starting").create_tag(None, "job_tag").commit()
    table.append(orders(4, 1), branch="job_running")
    sweep = table.maintenance.sweep_branches

    assert sweep(prefix="job_").names == ()
    assert sweep(dt.timedelta(days=1), prefix="job_").names == ("job_dead",)
    assert sweep(dt.timedelta(days=1), prefix="job_", force=True).names == ("job_starting",)
    with pytest.raises(ValueError, match="prefix is empty"):
        sweep(soon(), prefix="", force=True)
    assert sweep(soon(), prefix="b", force=True).names == ("backfill",)
    assert sweep(soon(), prefix="job_", force=True).names == ("job_running",)

    assert (set(table.refs()), len(table.snapshots()), ids(table)) == ({"main", "job_tag"}, 2, [1])
    assert files_of(table) == reachable(table)
