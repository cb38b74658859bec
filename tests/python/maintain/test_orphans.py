"""Removing the files that a table does not reach, and no others."""

import datetime as dt

import pyarrow.parquet as pq
import pytest

import bergy
from support.reachable import age_file, aged, edited, reachable, soon
from support.samples import files_of, local_path, orders


def stray(folder, name, days=10):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("stray")
    return age_file(path, days)


def remove_all(table, **options):
    return table.maintenance.remove_orphan_files(soon(), force=True, **options)


@pytest.fixture
def table(make_table):
    return make_table(orders(), ["region"], {"write.delete.mode": "merge-on-read"})


@pytest.fixture
def folder(table):
    return local_path(table.location())


@pytest.mark.parametrize("version", [2, 3])
def test_old_orphans_go_and_all_that_is_reached_stays(make_table, version):
    table = make_table(
        orders(0, 12), ["region"], {"write.delete.mode": "merge-on-read", "format-version": version}
    )
    table.delete("id = 1")
    table.upsert(orders(2, 2), ["id"], equality_deletes=True, branch="side")
    table.overwrite(orders(20, 2))
    table = aged(table, 10)
    folder = local_path(table.location())
    old = [
        stray(folder, name) for name in ("data/region=eu/a.parquet", "data/_day=1/b", "metadata/c.avro", "d")
    ]
    spared = {stray(folder, name) for name in ("metadata/version-hint.text", "data/.a.crc", "_temporary/0/e")}
    spared.add(stray(folder, "data/young.parquet", days=2))

    foreseen = table.maintenance.remove_orphan_files(dry_run=True)
    assert all(path.exists() for path in old)
    report = table.maintenance.remove_orphan_files()

    assert vars(foreseen) == vars(report) | {"dry_run": True}
    assert (sorted(map(local_path, report.names)), report.bytes_removed) == (sorted(old), 20)
    assert files_of(table) == reachable(table) | spared


def test_an_age_under_a_day_needs_force(table, folder):
    path = stray(folder, "data/a.parquet", days=0.5)

    with pytest.raises(ValueError, match="less than a day old"):
        table.maintenance.remove_orphan_files(dt.timedelta(hours=1))
    assert table.maintenance.remove_orphan_files(dt.timedelta(days=1)).names == ()
    table.maintenance.remove_orphan_files(dt.timedelta(hours=1), force=True)

    assert not path.exists()


def test_a_stale_handle_spares_newer_commits(table):
    table.catalog.load_table(table.name()).append(orders(6, 3))

    assert remove_all(table).names == ()


@pytest.mark.parametrize("spell", ["{}", "file:{}", "file://localhost{}", "file://{}/", "file://{}/../t0"])
def test_spellings_of_one_folder_match(table, folder, spell):
    table = edited(table, lambda metadata: metadata.update(location=spell.format(folder)))
    table.append(orders(6, 3))
    path = stray(folder, "data/a.parquet")

    assert [local_path(name) for name in remove_all(table).names] == [path]
    assert table.scan().to_arrow().num_rows == 9


def test_links_lead_neither_out_nor_astray(table, folder, tmp_path):
    outside = stray(tmp_path, "outside/a.parquet")
    (folder / "link").symlink_to(outside.parent)
    (tmp_path / "alias").symlink_to(folder)
    table = edited(table, lambda metadata: metadata.update(location=str(tmp_path / "alias")))
    table.append(orders(6, 3))

    assert remove_all(table).names == ()
    assert outside.exists()
    assert table.scan().to_arrow().num_rows == 9


def test_a_file_under_another_scheme_stops_the_run(table, folder):
    logged = stray(folder, "metadata/old.json")
    entry = {"timestamp-ms": 1, "metadata-file": f"hdfs://host{logged}"}
    table = edited(table, lambda metadata: metadata["metadata-log"].insert(0, entry))
    other = stray(folder, "data/a.parquet")

    with pytest.raises(ValueError, match="scheme or host differs"):
        remove_all(table)

    assert logged.exists()
    assert other.exists()


@pytest.mark.parametrize("is_in_catalog", [True, False])
@pytest.mark.parametrize("place", ["{}_beside", "{}/inside", "{}/data/deep/inside"])
def test_another_tables_files_stay(table, folder, tmp_path, place, is_in_catalog):
    catalog = table.catalog if is_in_catalog else bergy.connect(tmp_path / "other")
    catalog.create_namespace("other")
    other = catalog.create_table("other.t", orders().schema, location=place.format(folder))
    other.append(orders())
    ours, theirs = stray(folder, "data/a.parquet"), files_of(other)

    assert [local_path(name) for name in remove_all(table).names] == [ours]
    assert files_of(other) == theirs


def test_a_table_that_writes_its_data_into_our_folder_keeps_it(table, folder, make_table):
    other = make_table(orders(), properties={"write.data.path": str(folder / "guest")})

    assert remove_all(table).files_left_outside == 1
    assert other.scan().to_arrow().num_rows == 6


@pytest.mark.parametrize("is_in_catalog", [True, False])
def test_a_shared_folder_is_refused(table, folder, tmp_path, is_in_catalog):
    catalog = table.catalog if is_in_catalog else bergy.connect(tmp_path / "other")
    catalog.create_namespace("other")
    catalog.create_table("other.t", orders().schema, location=str(folder)).append(orders())
    before = files_of(table)

    with pytest.raises(ValueError, match="another table shares the folder"):
        remove_all(table)

    assert files_of(table) == before


def test_a_table_under_a_freed_name_gets_a_folder_of_its_own(table):
    renamed = table.catalog.rename_table(table.name(), "db.renamed")
    table.catalog.write(table.name(), orders(6, 3))
    new = table.catalog.load_table(table.name())

    assert (remove_all(new).names, remove_all(renamed).names) == ((), ())
    assert (new.scan().to_arrow().num_rows, renamed.scan().to_arrow().num_rows) == (3, 6)


def test_a_table_at_the_warehouses_root_spares_the_catalog(catalog, warehouse, table):
    root = catalog.create_table("db.root", orders().schema, location=str(warehouse))

    assert remove_all(root).names == ()
    assert bergy.connect(warehouse).load_table(table.name()).scan().to_arrow().num_rows == 6


def test_a_data_path_outside_is_searched_only_when_asked(make_table, tmp_path):
    table = make_table(orders(), properties={"write.data.path": str(tmp_path / "data")})
    path = stray(tmp_path, "data/a.parquet")

    assert remove_all(table).names == ()
    assert [local_path(name) for name in remove_all(table, delete_outside=True).names] == [path]


def test_nothing_goes_when_a_manifest_is_missing(table):
    local_path(table.inspect.manifests()["path"][0].as_py()).unlink()
    before = files_of(table)

    with pytest.raises(FileNotFoundError, match="no file of db.t0 was deleted"):
        remove_all(table)

    assert files_of(table) == before


@pytest.mark.parametrize("way", ["adopted", "once written"])
def test_a_stray_file_that_another_table_reaches_stays(table, folder, way):
    landing = folder / "landing"
    nobodys = stray(landing, "nobodys.parquet")
    other = table.catalog.create_table("db.other", orders(1, 2).schema)
    if way == "adopted":
        pq.write_table(orders(1, 2), landing / "theirs.parquet")
        other.add_files([str(landing / "theirs.parquet")])
    else:
        other.transaction().set_properties({"write.data.path": str(landing)}).commit_transaction()
        other.append(orders(1, 2))
        other.transaction().remove_properties("write.data.path").commit_transaction()

    assert [local_path(name) for name in remove_all(table).names] == [nobodys]
    assert len(other.scan().to_arrow()) == 2
