"""The graph of `log`, and the charts of `plan` and `doctor`."""

import json
import re

import pyarrow as pa
import pytest
from wcwidth import wcswidth

from support import ailments
from support.samples import local_path

ROW = pa.table({"id": [1]})


def shape(lines):
    """Without the ids, times and counts."""
    return [re.sub(r" *\d{8,} .*?rows?", "", line).rstrip() for line in lines]


@pytest.fixture
def branched(command, make_table):
    table = make_table(ROW)
    command.run("tag", "db.t0", "v1")
    for branch in ("fix", "trial", "main", "fix", "main", "audit"):
        table.refresh().append(ROW, branch=branch)
    return table


@pytest.mark.usefixtures("branched")
def test_log_draws_branches_and_tags(command):
    assert shape(command.show("log", "db.t0").lines) == [
        "  ●  (audit)",
        "╭─╯",
        "●  (main)",
        "│ ●  (fix)",
        "○ │",
        "│ │ ●  (trial)",
        "│ ○ │",
        "├─┴─╯",
        "○  (tag v1)",
    ]
    assert shape(command.run("log", "db.t0").splitlines())[-3:] == ["| * |", "|/_/", "*  (tag v1)"]


def test_log_lines_up_its_ids_in_the_order_of_its_json(command, branched):
    found = [re.search(r"\d{8,}", line) for line in command.show("log", "db.t0").lines]

    assert len({match.start() for match in found if match}) == 1
    assert [int(match[0]) for match in found if match] == [
        s["snapshot_id"] for s in command.json("log", "db.t0")
    ]


def test_log_shows_what_a_rollback_left_and_where_history_has_expired(command, make_table):
    table = make_table(ROW)
    for _ in range(3):
        table.append(ROW)
    first, second, third, _ = (snapshot.snapshot_id for snapshot in table.snapshots())
    command.run("rollback", "db.t0", "--snapshot", third)
    command.run("expire", "db.t0", "--snapshot", second, "--yes")

    lines = command.run("log", "db.t0").splitlines()

    assert [line[:3].rstrip() for line in lines] == ["  *", " /", "*", "~", "*"]
    assert "(main)" in lines[2]
    assert str(first) in lines[4]
    assert lines[3].endswith("expired")


def test_log_puts_children_first_whatever_the_clocks_said(command, make_table):
    table = make_table(ROW, properties={"format-version": "1"})
    table.append(ROW)
    file = local_path(table.metadata_location)
    metadata = json.loads(file.read_text())
    parent, child = metadata["snapshots"]
    parent["timestamp-ms"] = child["timestamp-ms"] + 5
    file.write_text(json.dumps(metadata))

    assert [s["snapshot_id"] for s in command.json("log", "db.t0")] == [
        child["snapshot-id"],
        parent["snapshot-id"],
    ]
    assert shape(command.run("log", "db.t0").splitlines()) == ["*  (main)", "*"]


def bars(lines):
    """From each label to its figure, and the lengths of what is left and of what is removed."""
    rows = (re.match(r" +(.+?)  +([\d,]+)(?: files?| rows?)? *(▇*)(░*)", line) for line in lines)
    return [(row[1], int(row[2].replace(",", "")), len(row[3]), len(row[4])) for row in rows if row]


def test_plan_shows_what_each_level_removed(command, make_table):
    table = make_table(pa.table({"p": range(10, 18), "x": [0] * 8}), partition_by=["p"])
    table.append(pa.table({"p": [0, 1, 2, 3], "x": [0] * 4}))
    table.append(pa.table({"p": [0, 1, 2, 3], "x": [5] * 4}))

    assert bars(command.show("plan", "db.t0", "--where", "p = 1 and x = 5").lines) == [
        ("in the snapshot", 16, 32, 0),
        ("skipped by manifest", 8, 16, 16),
        ("skipped by partition", 6, 4, 12),
        ("skipped by statistics", 1, 2, 2),
        ("to read", 1, 2, 0),
    ]


def test_plan_can_read_to_show_the_levels_inside_files(command, make_table):
    limits = {"write.parquet.row-group-limit": "1000", "write.parquet.page-row-limit": "100"}
    make_table(pa.table({"x": range(4000)}), properties=limits)
    words = ["plan", "db.t0", "--where", "x = 1234", "--analyze"]

    assert [(label, figure) for label, figure, _, _ in bars(command.show(*words).lines)[5:]] == [
        ("in those files", 4),
        ("skipped by statistics", 3),
        ("skipped by bloom filter", 0),
        ("skipped by dictionary", 0),
        ("read", 1),
        ("in those row groups", 1000),
        ("skipped by page index", 900),
        ("filtered or deleted", 99),
        ("returned", 1),
    ]
    assert command.json(*words)["metrics"]["rows_skipped_by_page_index"] == 900


@pytest.fixture
def skewed(make_table):
    keys = [0] * 40_000 + [1] * 10_000 + list(range(2, 12)) * 100
    table = make_table(pa.table({"p": keys, "x": [i * 2654435761 % 10**9 for i in range(len(keys))]}), ["p"])
    table.append(pa.table({"p": [1], "x": [0]}))
    return table


def test_doctor_draws_file_sizes_and_partition_skew(command, skewed):
    sizes = [task.file.file_size_in_bytes for task in skewed.scan().plan_files()]
    report = command.json("doctor", "db.t0")
    histogram = [
        sum(r["size_from"] <= size < r["size_below"] for size in sizes) for r in report["file_sizes"]
    ]
    assert [r["data_files"] for r in report["file_sizes"]] == histogram
    assert sum(histogram) == 13
    assert (report["partitions"], report["partition_skew"]) == (12, 400)
    assert [(p["partition"], p["data_files"]) for p in report["largest_partitions"][:2]] == [
        ("p=0", 1),
        ("p=1", 2),
    ]

    shown = command.show("doctor", "db.t0")

    drawn = bars(shown.lines)
    assert [figure for _, figure, _, _ in drawn[: len(histogram)]] == histogram
    assert drawn[len(histogram) :][:2] == [("p=0", 40_000, 32, 0), ("p=1", 10_001, 8, 0)]
    assert ("(the median)", 100, 1, 0) in drawn
    assert "The largest of 12 partitions has 400.0 times the rows of the median." in shown.lines


def test_doctor_draws_only_what_a_table_has(command, catalog):
    ailments.small_files(catalog)
    command.run("create", "db.empty", "id long")

    assert re.match(r"File sizes\n.* 6 files  #{32} .*\n\nsmall_files", command.run("doctor", "db.t"))
    assert command.run("doctor", "db.empty").startswith("db.empty: 0 findings")


@pytest.mark.usefixtures("skewed")
@pytest.mark.parametrize("width", [40, 60, 80, 140])
def test_drawings_fit_the_terminal(command, width):
    command.run("branch", "db.t0", "東京" * 50)
    for words in (["log"], ["plan", "--analyze"], ["doctor"]):
        lines = command.show(*words, "db.t0", width=width).printed_lines
        assert max(wcswidth(line) for line in lines if "bergy " not in line) <= width
