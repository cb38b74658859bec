"""Audits while others write to the table, or clean it up."""

import json

import pytest

from bergy import checks
from bergy.exceptions import AuditFailedError, CommitFailedException
from bergy.types import DoubleType
from support.audits import assert_tidy, once, reloaded, rows
from support.reachable import DAY_MS, aged, soon
from support.rows import ids
from support.samples import local_path, output_of, start_python


@pytest.mark.parametrize("moment", ["before", "between", "during the checks"])
def test_changes_are_reapplied_on_a_moved_main_and_checked_again(versioned_table, moment):
    table, seen = versioned_table, []

    def move(now):
        if now == moment:
            reloaded(table).append(rows(8))

    def look(scan):
        seen.append((scan.snapshot(), ids(scan)))

    move("before")
    with table.audit([look, once(lambda: move("during the checks"))]) as staged:
        staged.append(rows(4))
        move("between")
        staged.delete("id = 1")

    assert seen[-1] == (table.current_snapshot(), [2, 3, 4, 8])
    assert len(seen) == (2 if moment == "during the checks" else 1)
    assert [snapshot.snapshot_id for snapshot in table.snapshots()[:-1]] == [
        snapshot.parent_snapshot_id for snapshot in table.snapshots()[1:]
    ]
    assert_tidy(table)


def test_rows_that_only_break_a_check_together_are_caught(table):
    rival = once(lambda: reloaded(table).append(rows(4)))
    with pytest.raises(AuditFailedError), table.audit([checks.unique("id"), rival]) as staged:
        staged.append(rows(4))
    assert ids(table.scan()) == [1, 2, 3, 4]
    assert_tidy(table)


@pytest.mark.parametrize("moment", ["before", "between", "during the checks"])
def test_an_overwrite_never_drops_rows_that_it_did_not_see(table, moment):
    def move(now):
        if now == moment:
            reloaded(table).append(rows(8))

    move("before")
    with (
        pytest.raises(CommitFailedException),
        table.audit([once(lambda: move("during the checks"))]) as staged,
    ):
        staged.append(rows(4))
        move("between")
        staged.append(rows(5))
        staged.overwrite(rows(6))

    assert ids(table.scan()) == [1, 2, 3, 8]
    assert_tidy(table)


def test_another_writers_schema_is_checked_too(table):
    def widen():
        reloaded(table).update_schema().add_column("score", DoubleType()).commit()

    wanted = [checks.schema(rows().schema), once(widen)]
    with pytest.raises(AuditFailedError, match="score is not expected"), table.audit(wanted) as staged:
        staged.append(rows(4))


@pytest.mark.parametrize("rival_branch", ["main", "other"])
@pytest.mark.parametrize("saves_first", [True, False])
def test_row_ids_stay_distinct_and_kept(make_table, rival_branch, saves_first):
    table = make_table(rows(1, 2, 3), properties={"format-version": 3})
    with table.audit([once(lambda: reloaded(table).append(rows(8, 9), branch=rival_branch))]) as staged:
        if saves_first:
            staged.append(rows(4))
        staged.update_schema().add_column("score", DoubleType()).commit()
        staged.append(rows(5) if saves_first else rows(4, 5))
        staged.update({"word": "b"}, where="id in (2, 4)")
    table.append(rows(6))

    lineage = {
        (row["id"], row["_row_id"])
        for ref in table.refs()
        for row in table.scan(selected_fields=("id", "_row_id"), ref=ref).to_arrow().to_pylist()
    }
    assert sorted(key for key, _ in lineage) == [1, 2, 3, 4, 5, 6, 8, 9]
    assert len({row_id for _, row_id in lineage}) == 8
    assert lineage >= {(1, 0), (2, 1), (3, 2)}
    numbers = [snapshot.sequence_number for snapshot in table.snapshots()]
    assert numbers == sorted(set(numbers))
    assert_tidy(table)


def test_a_commit_to_another_branch_needs_no_second_check(table):
    runs = []
    with table.audit([runs.append, once(lambda: reloaded(table).append(rows(8), branch="other"))]) as staged:
        staged.append(rows(4))
    assert (len(runs), ids(table.scan()), ids(table.scan(ref="other"))) == (1, [1, 2, 3, 4], [1, 2, 3, 8])


def test_it_gives_up_on_a_main_that_always_moves(make_table):
    table = make_table(rows(1), properties={"commit.retry.num-retries": 2})
    with (
        pytest.raises(CommitFailedException, match="3 attempts"),
        table.audit([lambda _: reloaded(table).append(rows(8))]) as staged,
    ):
        staged.append(rows(4))
    assert ids(table.scan()) == [1, 8, 8, 8]
    assert_tidy(table)


RACER = """
import sys, pyarrow as pa, bergy
table = bergy.connect(sys.argv[1]).load_table("db.t0")
for key in range(10, 16):
    try:
        with table.audit([bergy.checks.unique("id")]) as staged:
            staged.append(pa.table({"id": [key]}))
            staged.append(pa.table({"id": [key + 100]}))
    except bergy.exceptions.AuditFailedError:
        pass
"""


def test_racing_audits_publish_each_key_once(make_table, warehouse):
    table = make_table(rows(1), properties={"write.metadata.previous-versions-max": 1000})
    for process in [start_python(RACER, warehouse) for _ in range(3)]:
        output_of(process)
    assert ids(table.refresh().scan()) == [1, *range(10, 16), *range(110, 116)]
    assert_tidy(table)


def test_a_running_audit_on_a_quiet_table_survives_sweep_and_expiry(make_table):
    table = aged(make_table(rows(1), properties={"history.expire.max-ref-age-ms": DAY_MS}), days=400)

    def clean(_scan=None):
        maintenance = reloaded(table).maintenance
        maintenance.sweep_branches()
        maintenance.expire_snapshots().older_than(soon()).commit()
        maintenance.remove_orphan_files()
        assert staged.branch in reloaded(table).refs()

    with table.audit([clean]) as staged:
        clean()
        # As other engines judge it.
        assert 401 * DAY_MS < reloaded(table).refs()[staged.branch].max_ref_age_ms < 408 * DAY_MS
        staged.overwrite(rows(2))
        staged.append(rows(3))
        clean()
        assert reloaded(table).refs()[staged.branch].min_snapshots_to_keep == 3

    assert ids(table.scan()) == [2, 3]


def expire_all(table):
    reloaded(table).maintenance.expire_snapshots().older_than(soon()).commit()


@pytest.mark.parametrize("is_stale", [False, True], ids=["fresh", "stale"])
def test_a_running_audit_on_a_busy_table_survives_expiry(table, is_stale):
    added = []

    def write():
        for _ in range(3):
            added.append(10 + len(added))
            reloaded(table).append(rows(added[-1]))

    def write_and_expire():
        write()
        expire_all(table)

    if is_stale:
        write()
    with table.audit([once(write_and_expire)]) as staged:
        staged.delete("id = 1")
        write_and_expire()
        staged.append(rows(4))

    assert ids(table.scan()) == [2, 3, 4, *added]
    expire_all(table)
    assert len(table.refresh().snapshots()) == 1
    assert_tidy(table)


def test_an_audit_keeps_its_branch_while_it_catches_up(table):
    with table.audit([once(lambda: reloaded(table).append(rows(8)))]) as staged:
        staged.delete("id = 1")

    versions = [
        json.loads(local_path(entry.metadata_file).read_text()) for entry in table.metadata.metadata_log
    ]
    has_branch = [staged.branch in version.get("refs", {}) for version in versions]
    assert all(has_branch[has_branch.index(True) :])


def test_an_audit_does_not_begin_on_an_expired_snapshot(table):
    reloaded(table).append(rows(4))
    expire_all(table)
    with pytest.raises(CommitFailedException, match="expired before the audit began"), table.audit():
        pass
    assert_tidy(table)


KILLED = """
import os, sys, pyarrow as pa, bergy
with bergy.connect(sys.argv[1]).load_table("db.t0").audit() as staged:
    staged.append(pa.table({"id": [4]}))
    os._exit(0)
"""


def test_sweeping_removes_all_that_a_killed_audit_left(table, warehouse):
    output_of(start_python(KILLED, warehouse))
    assert (len(table.refresh().refs()), ids(table.scan())) == (2, [1, 2, 3])
    table.maintenance.sweep_branches(older_than=soon())
    assert len(table.snapshots()) == 1
    assert_tidy(table)


def test_an_audit_whose_branch_was_swept_publishes_nothing(table):
    sweep = once(lambda: reloaded(table).maintenance.sweep_branches(older_than=soon()))
    with pytest.raises(CommitFailedException, match="audit's branch"), table.audit([sweep]) as staged:
        staged.append(rows(4))
    assert ids(table.scan()) == [1, 2, 3]
    assert_tidy(table)


@pytest.mark.parametrize("way", ["fast-forward", "tag", "cherry-pick"])
def test_files_that_someone_took_from_the_branch_are_kept(table, way):
    with pytest.raises(KeyError), table.audit() as staged:
        staged.append(rows(4))
        head = staged.scan().snapshot().snapshot_id
        if way == "cherry-pick":
            reloaded(table).append(rows())
            reloaded(table).manage_snapshots().cherry_pick(head).commit()
        elif way == "tag":
            reloaded(table).manage_snapshots().create_tag(head, "kept").commit()
        else:
            reloaded(table).manage_snapshots().fast_forward("main", staged.branch).commit()
        raise KeyError

    assert ids(table.scan(ref="kept" if way == "tag" else "main")) == [1, 2, 3, 4]
    assert_tidy(table)
