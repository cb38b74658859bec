"""Locations are absolute, so the tables of a copied warehouse are still the first one's files."""

import os
import shutil

import pytest

import bergy
from bergy.catalog.sql import SqlCatalog
from support.reachable import soon
from support.shared_catalogs import ids, rows

CHANGES = {
    "append": lambda copy: copy.write("db.t", rows(3)),
    "overwrite": lambda copy: copy.write("db.t", rows(3), mode="overwrite"),
    "compact": lambda copy: maintenance(copy).rewrite_data_files(rewrite_all=True),
    "expire": lambda copy: maintenance(copy).expire_snapshots().older_than(soon()).commit(),
    "orphans": lambda copy: maintenance(copy).remove_orphan_files(),
    "maintain": lambda copy: maintenance(copy).run(),
    "purge": lambda copy: copy.purge_table("db.t"),
}


def maintenance(catalog):
    return catalog.load_table("db.t").maintenance


@pytest.fixture
def first(tmp_path):
    catalog = bergy.connect(tmp_path / "first")
    catalog.write("db.t", rows(1))
    catalog.write("db.t", rows(2), mode="overwrite")
    return tmp_path / "first"


@pytest.mark.parametrize("change", CHANGES)
def test_a_copy_is_read_but_changes_nothing_of_the_first(first, tmp_path, change):
    copy = bergy.connect(shutil.copytree(first, tmp_path / "copy"))
    files = set((first / "db").rglob("*"))

    with pytest.raises(ValueError, match=f"copy was copied or moved from {first},"):
        CHANGES[change](copy)

    assert set((first / "db").rglob("*")) == files
    assert ids(copy.load_table("db.t")) == [2]


@pytest.mark.parametrize("names_warehouse", [False, True])
def test_a_copy_is_known_by_the_place_of_its_catalog(first, tmp_path, names_warehouse):
    shutil.copytree(first, tmp_path / "copy")
    properties = {"warehouse": str(first)} if names_warehouse else {}
    copy = SqlCatalog("default", uri=f"sqlite:///{tmp_path}/copy/catalog.db", **properties)
    with pytest.raises(ValueError, match="copied or moved"):
        copy.purge_table("db.t")


def test_a_copy_may_lie_around_the_first(first, tmp_path):
    shutil.copytree(first, tmp_path, dirs_exist_ok=True)
    with pytest.raises(ValueError, match="copied or moved"):
        bergy.connect(tmp_path).purge_table("db.t")


def test_copies_that_lie_about_leave_the_first_writable(first):
    shutil.copytree(first / "db" / "t", first / "t")
    shutil.copytree(first, first.parent / "copy")
    bergy.connect(first).write("db.t", rows(3))
    assert ids(bergy.connect(first).load_table("db.t")) == [2, 3]


def test_an_empty_name_is_no_warehouse():
    with pytest.raises(ValueError, match="is empty"):
        bergy.connect("")


def test_a_copy_of_hard_links_is_one_too(first, tmp_path):
    shutil.copytree(first / "db", tmp_path / "copy" / "db", copy_function=os.link)
    for file in first.glob("catalog.db*"):
        shutil.copy(file, tmp_path / "copy")
    with pytest.raises(ValueError, match="copied or moved"):
        bergy.connect(tmp_path / "copy").purge_table("db.t")


def test_a_copy_can_drop_the_name_and_have_a_table_of_its_own(first, tmp_path):
    copy = bergy.connect(shutil.copytree(first, tmp_path / "copy"))
    copy.drop_table("db.t")
    copy.write("db.t", rows(3))
    assert ids(copy.load_table("db.t")) == [3]
    assert ids(bergy.connect(first).load_table("db.t")) == [2]


def test_a_moved_warehouse_says_so_and_works_behind_a_link(first, tmp_path):
    moved = bergy.connect(first.rename(tmp_path / "moved"))
    with pytest.raises(ValueError, match=f"cannot load db.t: .*moved from {first},"):
        moved.load_table("db.t")

    first.symlink_to(tmp_path / "moved")
    moved.write("db.t", rows(3))
    assert ids(moved.load_table("db.t")) == [2, 3]


def test_a_table_that_was_registered_from_elsewhere_is_writable(first, tmp_path):
    other = bergy.connect(tmp_path / "other")
    other.create_namespace("db")
    table = other.register_table("db.t", bergy.connect(first).load_table("db.t").metadata_location)
    table.append(rows(3))
    assert ids(table) == [2, 3]
