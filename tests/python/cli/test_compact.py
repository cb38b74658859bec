import pyarrow as pa
import pytest

from support import ailments
from support.samples import files_of


@pytest.fixture
def table(catalog):
    """Six files of four points in each of two partitions."""
    points = [
        {"part": [0, 1] * 4, "x": [(n * 5 + m * 3) % 16 for m in range(8)], "y": range(n, n + 8)}
        for n in range(6)
    ]
    return ailments.write(catalog, map(pa.table, points), partition_by=["part"])


def test_it_reports_in_words_and_a_dry_run_changes_nothing(command, table):
    files = files_of(table)
    assert "db.t: would remove 12 data files" in command.run("compact", "db.t", "--dry-run")
    assert files_of(table) == files

    assert "added 2 data files" in command.run("compact", "db.t", "--snapshot-property", "by=cron")
    assert command.run("compact", "db.t") == "db.t: nothing to do\n"
    assert table.refresh().current_snapshot().summary["by"] == "cron"


@pytest.mark.parametrize(
    ("arguments", "removed", "commits"),
    [
        ([], 12, 1),
        (["--where", "part = 1"], 6, 1),
        (["--min-input-files", 7], 0, 0),
        (["--min-input-files", 7, "--rewrite-all"], 12, 1),
        (["--min-input-files", 7, "--delete-file-threshold", 0], 12, 1),
        (["--min-file-size-bytes", 10], 0, 0),
        (["--target-file-size-bytes", 100, "--max-file-size-bytes", 10**6], 0, 0),
        (["--partial-progress"], 12, 2),
        (["--option", "max-files-to-rewrite=6"], 6, 1),
    ],
)
def test_options_choose_the_files(command, table, arguments, removed, commits):
    assert command.json("compact", "db.t", *arguments)["data_files_removed"] == removed
    assert len(table.refresh().snapshots()) == 6 + commits


@pytest.mark.parametrize("strategy", ["sort", "zorder", "hilbert"])
def test_each_strategy_orders_rows_as_the_library_does(command, table, strategy):
    table.append(pa.table({"part": [0], "x": [0], "y": [0]}), branch="twin")
    table.append(pa.table({"part": [0], "x": [0], "y": [0]}))
    table.maintenance.rewrite_data_files(strategy=strategy, sort_by=["x", "y"])

    command.run("compact", "db.t", "--strategy", strategy, "--sort-by", "x,y", "--branch", "twin")

    table.refresh()
    assert table.scan("part = 0", ref="twin").to_arrow() == table.scan("part = 0").to_arrow()


def test_deletes_and_manifests(command, catalog):
    ailments.scattered_deletes(catalog).append(ailments.orders(200))

    assert command.json("compact", "db.t", "--position-deletes")["delete_files_added"] == 1
    assert command.json("compact", "db.t", "--manifests")["manifests_removed"] == 2
    assert command.json("compact", "db.t", "--delete-ratio-threshold", 0.01)["delete_files_removed"] == 1


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--strategy", "best"], 2, "binpack"),
        (["--manifests", "--position-deletes"], 2, "not both"),
        (["--manifests", "--where", "x = 1"], 2, "--where is only for data files"),
        (["--option", "speed"], 2, "KEY=VALUE"),
        (["--option", "speed=9"], 1, "no option 'speed'"),
        (["--min-input-files", "few"], 1, "min-input-files"),
        (["--strategy", "sort"], 1, "no sort order"),
    ],
)
@pytest.mark.usefixtures("table")
def test_mistakes_are_named(command, arguments, status, cause):
    assert cause in command.fails("compact", "db.t", *arguments, status=status)
