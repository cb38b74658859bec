import time

import numpy
import pyarrow as pa
import pytest

from bergy.exceptions import NoSuchNamespaceError
from support import ailments
from support.ailments import AILMENTS, KEEP_NOTHING, add_audit_branch, add_orphan, findings, write
from support.random_tables import MODES, mode_properties, random_case, seeds
from support.reachable import aged, reachable
from support.rows import by_id, to_arrow
from support.samples import files_of, local_path, orders, output_of, start_python

STEPS = [
    "sweep_branches",
    "rewrite_position_deletes",
    "rewrite_data_files",
    "rewrite_manifests",
    "expire_snapshots",
    "remove_orphan_files",
]


def steps(report, outcome):
    return [step.name for step in report.steps if step.outcome == outcome]


def maintain(table):
    """A dry run changes nothing, a run keeps the rows, and a second one finds nothing to do."""
    table.refresh()
    rows, files = by_id(table.scan().to_arrow()), files_of(table)
    assert table.maintenance.run(dry_run=True).dry_run
    assert files_of(table) == files

    report = table.maintenance.run()

    assert not report.dry_run
    assert [step.name for step in report.steps] == STEPS
    assert by_id(table.scan().to_arrow()) == rows
    assert table.maintenance.verify(deep=True).problems == ()
    files = files_of(table)
    time.sleep(0.002)
    assert steps(table.maintenance.run(), "done") == []
    assert files_of(table) == files
    return report


def test_a_dry_run_of_what_only_looks_is_the_same(catalog):
    maintenance = AILMENTS["small_files"](catalog).maintenance
    assert maintenance.health(dry_run=True) == maintenance.health()
    assert maintenance.verify(dry_run=True) == maintenance.verify()


@pytest.mark.parametrize("name", [name for name in AILMENTS if name != "missing_statistics"])
def test_a_run_mends_the_finding(catalog, name):
    table = AILMENTS[name](catalog)
    assert steps(table.maintenance.run(dry_run=True), "done")
    assert steps(maintain(table), "done")
    assert findings(table) == []


@pytest.mark.parametrize(("version", "mode"), MODES)
def test_only_what_is_needed_is_left(catalog, version, mode):
    table = ailments.small_files(catalog, properties=mode_properties(version, mode) | KEEP_NOTHING)
    table.delete("id = 3")
    table.upsert(orders(7, 2), ["id"], equality_deletes=version > 1)
    add_audit_branch(table, days_old=4)
    add_orphan(table, days_old=4)
    young = add_orphan(table, days_old=2)

    maintain(table)

    (task,) = table.scan().plan_files()
    assert files_of(table, "*.parquet") == {local_path(task.file.file_path), young}
    assert (list(table.refs()), len(table.snapshots()), findings(table)) == (["main"], 1, [])


@pytest.mark.parametrize("target", [100, 3000, 9000, 20_000, 45_000])
@pytest.mark.parametrize("sort_by", [(), ["id"]])
def test_a_second_run_commits_nothing_whatever_the_target_sizes(catalog, target, sort_by):
    random = numpy.random.default_rng(target)
    sizes = random.integers(1, 900, 24)
    batches = (
        pa.table({"id": range(1000 * n, 1000 * n + size), "real": random.random(size)})
        for n, size in enumerate(sizes)
    )
    table = write(catalog, batches, sort_by=sort_by)
    with table.transaction() as transaction:
        transaction.set_properties(
            {"write.target-file-size-bytes": target, "commit.manifest.target-size-bytes": target}
        )

    maintain(table)

    assert findings(table) == []


@pytest.mark.parametrize("seed", seeds("0-7"))
def test_a_random_table_is_left_with_no_finding_but_of_statistics(catalog, seed):
    case = random_case(seed, depth=2)
    table = case.write(catalog, "db.t")
    rows = to_arrow(case.schema, case.rows[:20])
    for number in range(5):
        table.append(rows[number::5])
    if case.rows:
        table.delete("id < 3")

    assert maintain(table).ok
    assert set(findings(table)) <= {"missing_statistics"}


@pytest.mark.parametrize("granularity", ["file", "partition"])
@pytest.mark.parametrize("deleted", ["id < 2 OR id = 50", "id > 3 AND id < 90"])
def test_deletes_that_files_share_are_settled_in_one_run(catalog, granularity, deleted):
    table = ailments.shared_deletes(catalog, deleted)
    with table.transaction() as transaction:
        transaction.set_properties({"write.delete.granularity": granularity})
    maintain(table)
    assert findings(table) == []


def test_a_format_that_is_not_written_skips_only_the_rewrite(catalog):
    table = ailments.small_files(catalog, properties=KEEP_NOTHING)
    table = ailments.asking_for_orc(table)

    report = maintain(table)

    assert steps(report, "skipped") == ["rewrite_data_files"]
    assert "expire_snapshots" in steps(report, "done")


def test_by_default_a_run_leaves_young_history_and_later_only_reachable_files(catalog):
    table = ailments.small_files(catalog)
    add_orphan(table, days_old=0)
    assert steps(maintain(table), "done") == ["rewrite_data_files"]

    table = aged(table, days=6)
    assert findings(table) == ["old_snapshots"]
    assert steps(maintain(table), "done") == ["expire_snapshots", "remove_orphan_files"]
    assert files_of(table) == reachable(table)


def test_an_empty_table_needs_nothing(catalog):
    assert steps(maintain(catalog.create_table("db.t", orders().schema)), "unneeded") == STEPS


def test_without_garbage_collection_no_file_is_deleted(catalog):
    table = ailments.small_files(catalog, properties=KEEP_NOTHING | {"gc.enabled": False})
    add_orphan(table, days_old=9)
    files = files_of(table)

    report = maintain(table)

    assert report.ok
    assert steps(report, "skipped") == ["sweep_branches", "expire_snapshots", "remove_orphan_files"]
    assert "gc.enabled=false" in str(report)
    assert files < files_of(table)


def test_orphans_in_a_shared_folder_stay(catalog):
    table = ailments.small_files(catalog)
    catalog.create_table("db.twin", orders().schema, location=table.location())
    orphan = add_orphan(table, days_old=9)

    assert steps(maintain(table), "skipped") == ["remove_orphan_files"]
    assert orphan.exists()


def test_a_failure_stops_the_table_before_anything_is_deleted(catalog):
    table = ailments.small_files(catalog, properties=KEEP_NOTHING)
    files_of(table, "*.parquet").pop().unlink()
    files = files_of(table)

    with pytest.raises(FileNotFoundError, match="cannot rewrite the data files of db.t"):
        table.maintenance.run()

    assert files_of(table) == files


def test_a_namespace_goes_on_after_tables_that_fail(catalog):
    names = ["db.a", "db.b", "db.c", "db.inner.d", "other.e"]
    tables = {name: ailments.small_files(catalog, name) for name in names}
    local_path(tables["db.a"].metadata_location).unlink()
    files_of(tables["db.b"], "*.parquet").pop().unlink()

    report = catalog.maintain("db")

    assert not report.ok
    failed = [(step.table, step.name) for step in report.steps if step.outcome == "failed"]
    assert failed == [("db.a", "load"), ("db.b", "rewrite_data_files")]
    assert [findings(tables[name]) for name in names[2:]] == [[], [], ["small_files"]]
    with pytest.raises(NoSuchNamespaceError):
        catalog.maintain("nowhere")


MAINTAINER = """
import pathlib, sys, time
import bergy

maintenance = bergy.connect(sys.argv[1]).load_table("db.t").maintenance
done = 0
while not pathlib.Path(sys.argv[1], "done").exists():
    done += sum(step.outcome == "done" for step in maintenance.run().steps)
    time.sleep(0.03)
print(done)
"""


def test_runs_that_expire_under_each_other_neither_fail_nor_alarm(catalog, warehouse):
    table = ailments.small_files(catalog, properties=KEEP_NOTHING | {"commit.retry.min-wait-ms": 1})
    maintainers = [start_python(MAINTAINER, warehouse) for _ in range(2)]
    try:
        for number in range(6, 40):
            catalog.write("db.t", orders(6 * number))
            assert table.maintenance.verify().problems == ()
    finally:
        (warehouse / "done").touch()
        for process in maintainers:
            output_of(process)

    assert sorted(catalog.load_table("db.t").scan().to_arrow()["id"].to_pylist()) == list(range(240))
