import numpy
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bergy.table.snapshots import Operation
from support.random_tables import MODES, mode_properties
from support.rows import by_id, ids
from support.samples import files_of, local_path, orders

WITH_LINEAGE = ("*", "_row_id", "_last_updated_sequence_number")


def data_files(table, **arguments):
    return [task.file for task in table.scan(**arguments).plan_files()]


def everything(table):
    return table.scan(selected_fields=WITH_LINEAGE).to_arrow().sort_by("id")


@pytest.fixture
def small_files(make_table):
    """Each of the commits adds six orders."""

    def make(commits, partition_by=(), properties=None):
        table = make_table(orders(), partition_by, properties)
        for number in range(1, commits):
            table.append(orders(6 * number))
        return table

    return make


def noise(start, count):
    return pa.table(
        {"id": numpy.arange(start, start + count), "real": numpy.random.default_rng(start).random(count)}
    )


@pytest.mark.parametrize(("version", "mode"), MODES)
def test_small_files_are_joined_and_deletes_folded_in(small_files, version, mode):
    table = small_files(6, ["region"], mode_properties(version, mode))
    table.delete("id = 0")
    table.upsert(orders(4, 1).drop_columns("ts"), ["id"], equality_deletes=version > 1)
    before, files = everything(table), files_of(table)

    planned = table.maintenance.rewrite_data_files(dry_run=True)
    assert files_of(table) == files
    report = table.maintenance.rewrite_data_files()

    assert everything(table).equals(before)
    assert table.inspect.files().num_rows == report.data_files_added == planned.data_files_added == 3
    assert (planned.data_files_removed, planned.bytes_removed) == (
        report.data_files_removed,
        report.bytes_removed,
    )
    summary = table.current_snapshot().summary
    assert summary.operation == Operation.REPLACE
    assert (report.bytes_added, report.bytes_removed) == (
        int(summary["added-files-size"]),
        int(summary["removed-files-size"]),
    )

    location = table.metadata_location
    assert table.maintenance.rewrite_data_files().data_files_removed == 0
    assert table.metadata_location == location


@pytest.mark.parametrize(
    ("commits", "arguments", "removed"),
    [
        (4, {}, 0),
        (5, {}, 5),
        (2, {"min_input_files": 2}, 2),
        (1, {"rewrite_all": True}, 1),
        (5, {"min_file_size_bytes": 10}, 0),
        (7, {"where": "id >= 7"}, 6),
        (7, {"options": {"max-files-to-rewrite": 3}}, 3),
        (7, {"options": {"max-file-group-input-files": 5}}, 5),
    ],
)
def test_files_are_chosen_as_spark_chooses(small_files, commits, arguments, removed):
    table = small_files(commits)
    assert table.maintenance.rewrite_data_files(**arguments).data_files_removed == removed
    assert ids(table.scan()) == list(range(6 * commits))


@pytest.mark.parametrize(
    ("deleted", "arguments", "removed"),
    [(1, {}, 0), (2, {}, 1), (1, {"delete_file_threshold": 1}, 1), (2, {"delete_ratio_threshold": 0.5}, 0)],
)
def test_deletes_are_reason_enough_beyond_a_threshold(small_files, deleted, arguments, removed):
    table = small_files(1, properties={"write.delete.mode": "merge-on-read"})
    table.delete(f"id < {deleted}")
    report = table.maintenance.rewrite_data_files(**arguments)
    assert report.data_files_removed == report.delete_files_removed == removed


def test_deletes_that_other_files_need_stay(small_files):
    table = small_files(5, ["region"])
    table.upsert(orders(0, 3).drop_columns("ts"), ["id"], equality_deletes=True)
    before = by_id(table.scan().to_arrow())

    assert table.maintenance.rewrite_data_files("region = 'eu'").delete_files_removed == 0
    assert by_id(table.scan().to_arrow()) == before
    assert table.maintenance.rewrite_data_files().delete_files_removed == 1
    assert by_id(table.scan().to_arrow()) == before


def test_old_files_move_to_the_current_spec(small_files):
    table = small_files(2)
    table.update_spec().add_identity("region").commit()

    table.maintenance.rewrite_data_files()

    assert [file.spec_id for file in data_files(table)] == [table.spec().spec_id] * 3
    assert ids(table.scan("region = 'us'")) == [1, 4, 7, 10]


@pytest.mark.parametrize("version", [2, 3])
def test_large_row_groups_are_copied_and_tiny_ones_merged(make_table, version):
    table = make_table(noise(0, 600_000), properties=mode_properties(version, "merge-on-read"))
    table.append(noise(600_000, 600_000))
    for number in range(4):
        table.append(noise(1_200_000 + 10 * number, 10))
    table.delete("id = 600000")
    before, files = everything(table), files_of(table, "*.parquet")
    clean = local_path(data_files(table, row_filter="id = 0")[0].file_path)

    table.maintenance.rewrite_data_files()

    (path,) = files_of(table, "*.parquet") - files
    metadata = pq.read_metadata(path)
    assert [metadata.row_group(i).num_rows for i in range(metadata.num_row_groups)] == [600_000, 599_999, 40]
    chunk = pq.read_metadata(clean).row_group(0).column(1)
    assert clean.read_bytes()[chunk.data_page_offset :][:1_000_000] in path.read_bytes()
    assert everything(table).equals(before)


@pytest.mark.parametrize("rows_per_file", [20_000, 1_000_000], ids=["small files", "one large file"])
def test_files_come_out_near_the_target_size(make_table, rows_per_file):
    table = make_table(noise(0, rows_per_file), properties={"format-version": 3})
    for start in range(rows_per_file, 1_000_000, rows_per_file):
        table.append(noise(start, rows_per_file))
    before = everything(table)

    table.maintenance.rewrite_data_files(target_file_size_bytes=2_000_000)

    sizes = sorted(file.file_size_in_bytes for file in data_files(table))
    assert 1_500_000 < sizes[1] <= sizes[-1] < 2_800_000
    assert everything(table).equals(before)
    assert table.maintenance.rewrite_data_files(target_file_size_bytes=2_000_000).data_files_removed == 0


def test_sorting_needs_no_small_files_and_claims_only_the_order_of_the_table(make_table):
    table = make_table(noise(0, 1000))

    table.maintenance.rewrite_data_files(strategy="sort", sort_by=["real desc"])
    assert table.scan().to_arrow().equals(table.scan().to_arrow().sort_by([("real", "descending")]))
    assert [file.sort_order_id for file in data_files(table)] == [0]

    table.update_sort_order().asc("id", "identity").commit()
    assert table.maintenance.rewrite_data_files(strategy="sort").data_files_added == 1
    assert table.scan().to_arrow()["id"].to_pylist() == list(range(1000))
    assert [file.sort_order_id for file in data_files(table)] == [table.sort_order().order_id]
    assert table.maintenance.rewrite_data_files(strategy="sort").data_files_added == 0


@pytest.mark.parametrize("strategy", ["zorder", "hilbert"])
def test_a_curve_lets_both_columns_prune(make_table, strategy):
    rows = noise(0, 200_000).append_column(
        "other", pa.array(numpy.random.default_rng(1).random(200_000) * 1e6)
    )
    table = make_table(rows)

    table.maintenance.rewrite_data_files(None, strategy, ["real", "other"], 100_000)

    for point in ("real > 0.3 AND real < 0.31", "other > 700000 AND other < 710000"):
        assert table.scan(point).explain().planning_ratio < 0.4
    assert table.scan().to_arrow().sort_by("id").equals(rows)


def test_partial_progress_commits_in_steps(small_files):
    table = small_files(5, ["region"], {"write.delete.mode": "merge-on-read"})
    table.delete("id < 3")
    snapshots = len(table.snapshots())

    report = table.maintenance.rewrite_data_files(partial_progress=True)

    assert (report.data_files_removed, report.data_files_added) == (15, 3)
    assert len(table.snapshots()) == snapshots + 3
    assert table.inspect.files().num_rows == 3
    assert ids(table.scan()) == list(range(3, 30))


@pytest.mark.parametrize(
    ("order", "parts"),
    [("files-asc", "bac"), ("files-desc", "cab"), ("bytes-asc", "acb"), ("bytes-desc", "bca")],
)
def test_groups_commit_in_the_order_asked_for(make_table, order, parts):
    table = make_table(noise(0, 5000).append_column("part", pa.array(["b"] * 5000)), ["part"])
    for part in "aaccc":
        table.append(pa.table({"part": [part]}))

    table.maintenance.rewrite_data_files(
        rewrite_all=True, partial_progress=True, options={"rewrite-job-order": order}
    )

    files = [snapshot.summary["deleted-data-files"] for snapshot in table.snapshots()[-3:]]
    assert files == [{"a": "2", "b": "1", "c": "3"}[part] for part in parts]


def test_a_branch_is_compacted_alone_from_its_newest_version(small_files, catalog):
    table = small_files(4)
    catalog.load_table(table.name()).append(orders(24), branch="side")

    assert table.maintenance.rewrite_data_files(branch="side").data_files_removed == 5
    assert (len(data_files(table)), len(data_files(table, ref="side"))) == (4, 1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"strategy": "shuffle"}, "unknown strategy"),
        ({"options": {"rewrite-job-order": "any"}}, "must be none, bytes-asc"),
        ({"strategy": "sort"}, "no sort order"),
        ({"strategy": "zorder", "sort_by": ["id", "nothing"]}, "nothing"),
        ({"options": {"target-size": 1}}, "no option 'target-size'.*target-file-size-bytes"),
        ({"target_file_size_bytes": 10, "min_file_size_bytes": 20}, "must lie between"),
        ({"delete_ratio_threshold": 2}, "at most 1"),
        ({"branch": "nowhere"}, "no branch nowhere"),
    ],
)
def test_bad_options_are_named(small_files, arguments, words):
    with pytest.raises(ValueError, match=words):
        small_files(1).maintenance.rewrite_data_files(**arguments)


def test_a_file_that_cannot_be_read_leaves_the_table_as_it_was(small_files):
    table = small_files(5, ["region"])
    local_path(data_files(table, row_filter="id = 28")[0].file_path).unlink()
    files = files_of(table)

    with pytest.raises(FileNotFoundError):
        table.maintenance.rewrite_data_files()
    assert files_of(table) == files


def test_an_empty_table_needs_nothing(catalog):
    maintenance = catalog.create_table("db.t", orders().schema).maintenance
    for rewrite in (
        maintenance.rewrite_data_files,
        maintenance.rewrite_position_deletes,
        maintenance.rewrite_manifests,
    ):
        assert str(rewrite()) == "nothing to do"


@pytest.mark.parametrize(
    ("granularity", "upgrades", "formats"),
    [
        ("file", False, ["PARQUET"] * 2),
        ("partition", False, ["PARQUET"]),
        ("partition", True, ["PUFFIN"] * 2),
    ],
)
def test_position_deletes_are_gathered(small_files, granularity, upgrades, formats):
    properties = mode_properties(2, "merge-on-read") | {"write.delete.granularity": granularity}
    table = small_files(3, properties=properties)
    table.delete("id IN (0, 6, 12)")
    table.delete("id IN (1, 7)")
    table.delete("id >= 12")
    if upgrades:
        table.transaction().upgrade_table_version(3).commit_transaction()
    count = table.inspect.delete_files().num_rows

    planned = table.maintenance.rewrite_position_deletes(dry_run=True)
    report = table.maintenance.rewrite_position_deletes()

    assert planned.delete_files_removed == report.delete_files_removed == count
    assert table.inspect.delete_files()["file_format"].to_pylist() == formats
    assert table.current_snapshot().summary["total-position-deletes"] == "4"
    assert ids(table.scan()) == [2, 3, 4, 5, 8, 9, 10, 11]
    assert table.maintenance.rewrite_position_deletes().delete_files_removed == 0


@pytest.mark.parametrize(("version", "mode"), MODES)
def test_manifests_are_gathered_and_keep_their_specs_and_numbers(small_files, version, mode):
    table = small_files(3, properties=mode_properties(version, mode))
    table.update_spec().add_identity("region").commit()
    for start in (20, 30):
        table.append(orders(start))
        table.delete(f"id = {start}")

    def entries():
        rows = table.inspect.entries().to_pylist()
        names = ["snapshot_id", "sequence_number", "file_sequence_number", "data_file"]
        return {
            row["data_file"]["file_path"]: [row[name] for name in names] for row in rows if row["status"] != 2
        }

    before = everything(table), entries()
    report = table.maintenance.rewrite_manifests()

    assert (everything(table), entries()) == before
    assert table.inspect.manifests().num_rows == 2 + (mode == "merge-on-read")
    assert table.current_snapshot().summary["manifests-replaced"] == str(report.manifests_removed)
    assert table.maintenance.rewrite_manifests().manifests_removed == 0


def test_gathered_manifests_prune_by_partition(make_table):
    rows = pa.table({"id": range(300), "part": range(300)})
    table = make_table(rows, ["part"])
    table.append(rows)
    table.transaction().set_properties({"commit.manifest.target-size-bytes": 1}).commit_transaction()

    table.maintenance.rewrite_manifests()

    explained = table.scan("part = 7").explain()
    assert explained.manifests_read == explained.files_planned == 2 < explained.manifests_total
