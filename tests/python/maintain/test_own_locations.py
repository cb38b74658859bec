"""Nothing outside a table's own locations is deleted unasked, whatever its metadata says."""

import pyarrow.parquet as pq
import pytest

import bergy
from bergy import checks
from bergy.exceptions import AuditFailedError
from support.reachable import edited, soon
from support.samples import files_of, local_path
from support.shared_catalogs import ids, rows
from support.trespass import LAYOUTS, Disk, Trespasser, describe


def trespasser(folder, layout):
    return Trespasser(bergy.connect(folder / "lake"), Disk(folder), layout)


@pytest.mark.parametrize("layout", LAYOUTS, ids=describe)
@pytest.mark.parametrize("work", ["remove_orphans", "expire", "drop_old_metadata", "purge"])
def test_the_files_of_others_stay(tmp_path, layout, work):
    deleted = getattr(trespasser(tmp_path, layout), work)()
    assert deleted > 0 or layout


def test_links_lead_no_deletion_astray(tmp_path):
    intruder = trespasser(tmp_path, {})
    home = local_path(intruder.table.location())
    (home / "metadata" / "link").symlink_to(tmp_path)
    intruder.others += [f"{home}/metadata/link{key.removeprefix(str(tmp_path))}" for key in intruder.theirs]
    inward = tmp_path / "outside" / "inward.metadata.json"
    inward.symlink_to(home / "data" / "kept.parquet")
    pq.write_table(rows(7), inward)
    intruder.others.append(str(inward))
    intruder.theirs.add(str(inward))

    assert all([intruder.expire(), intruder.drop_old_metadata(), intruder.purge()])


def test_a_data_folder_that_links_to_another_tables_takes_none_of_its_files(tmp_path):
    intruder = trespasser(tmp_path, {"write.data.path": "{root}/link"})
    (tmp_path / "link").rename(tmp_path / "moved")
    (tmp_path / "link").symlink_to(local_path(intruder.victim.location()) / "data")
    intruder.expire()
    intruder.purge()


@pytest.mark.parametrize(
    "properties",
    [
        {"write.data.path": "{}/elsewhere/data", "write.metadata.path": "{}/elsewhere/metadata"},
        {"write.data.path": "{}/warehouse/db"},
        {"write.data.path": "{}", "write.object-storage.enabled": "true"},
    ],
    ids=describe,
)
def test_a_table_that_writes_elsewhere_still_loses_its_own_files(make_table, tmp_path, properties):
    before = Disk(tmp_path).stored()
    table = make_table(rows(1), properties={key: value.format(tmp_path) for key, value in properties.items()})
    table.overwrite(rows(2))
    report = table.expire_snapshots().older_than(soon()).commit()
    table.catalog.purge_table(table.name())

    assert (report.data_files_removed, report.files_left_outside) == (1, 0)
    assert Disk(tmp_path).stored() == before


def test_a_data_file_is_no_old_metadata_file(make_table):
    settings = {
        "write.metadata.delete-after-commit.enabled": "true",
        "write.metadata.previous-versions-max": 1,
    }
    table = make_table(rows(1), properties=settings)
    entries = [{"timestamp-ms": 1, "metadata-file": str(path)} for path in files_of(table, "*.[ap]*")]
    table = edited(table, lambda metadata: metadata.update({"metadata-log": entries}))
    table.append(rows(2))

    assert ids(table) == [1, 2]


@pytest.mark.parametrize("end", ["abandoned", "failed audit", "compacted"])
def test_an_adopted_file_outlives_the_work_that_took_it(make_table, tmp_path, end):
    table = make_table(rows(1))
    adopted = tmp_path / "adopted.parquet"
    pq.write_table(rows(2), adopted)
    if end == "abandoned":
        with pytest.raises(KeyError), table.transaction() as transaction:
            transaction.add_files([str(adopted)])
            raise KeyError
    elif end == "failed audit":
        with pytest.raises(AuditFailedError), table.audit([checks.between("id", 1, 1)]) as staged:
            staged.add_files([str(adopted)])
        table.maintenance.sweep_branches(older_than=soon())
    else:
        table.add_files([str(adopted)])
        table.maintenance.rewrite_data_files(rewrite_all=True)
    table.expire_snapshots().older_than(soon()).commit()

    assert (adopted.exists(), ids(table)) == (True, [1, 2] if end == "compacted" else [1])
