"""The statistics files that a table lists."""

import pytest

from support.reachable import soon
from support.shared_catalogs import rows, statistics_file


@pytest.fixture
def table(make_table):
    table = make_table(rows(1))
    table.append(rows(2))
    return table


@pytest.fixture
def snapshots(table):
    return [snapshot.snapshot_id for snapshot in table.snapshots()]


def test_two_writers_keep_each_others_files(catalog, table, snapshots):
    other = catalog.load_table(table.name())
    other.update_statistics().set_statistics(statistics_file(snapshots[0])).commit()
    table.update_statistics().set_statistics(statistics_file(snapshots[1])).commit()
    assert table.metadata.statistics == list(map(statistics_file, snapshots))

    other.update_statistics().remove_statistics(snapshots[0]).commit()
    table.update_statistics().remove_statistics(snapshots[0]).commit()
    assert table.metadata.statistics == [statistics_file(snapshots[1])]


def test_a_failed_update_stages_none_of_its_changes(table, snapshots):
    with table.transaction() as transaction:
        update = transaction.update_statistics().set_statistics(statistics_file(snapshots[0]))
        with pytest.raises(ValueError, match=f"no statistics for snapshot {snapshots[1]}"):
            update.remove_statistics(snapshots[1]).commit()
        transaction.append(rows(3))
    assert (table.metadata.statistics, table.scan().count()) == ([], 3)


@pytest.mark.parametrize("size", [-1, "many", None])
def test_a_file_that_other_engines_could_not_read_is_refused(table, snapshots, size):
    with pytest.raises(ValueError, match="file-size-in-bytes"):
        table.update_statistics().set_statistics(
            statistics_file(snapshots[0], file_size_in_bytes=size)
        ).commit()


def test_listed_files_are_no_orphans_and_expire_with_their_snapshots(table, snapshots):
    files = [table.io.new_output(f"{table.location()}/metadata/{number}.stats") for number in snapshots]
    with table.update_statistics() as update:
        for number, file in zip(snapshots, files, strict=True):
            file.create().close()
            update.set_statistics(statistics_file(number, file.location))

    table.maintenance.remove_orphan_files(older_than=soon(), force=True)
    assert [file.exists() for file in files] == [True, True]
    table.expire_snapshots().by_id(snapshots[0]).commit()
    assert [file.exists() for file in files] == [False, True]
    assert [file.snapshot_id for file in table.metadata.statistics] == snapshots[1:]
