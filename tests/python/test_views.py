"""Views in the embedded catalog. Java's side is in tests/interop/ and tests/services/."""

import gzip
import json
import pickle
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import bergy
from bergy.exceptions import (
    CorruptFileError,
    NamespaceNotEmptyError,
    TableAlreadyExistsError,
    ViewAlreadyExistsError,
)
from bergy.view import ViewMetadata
from support.shared_catalogs import SCHEMA, check_views, view_version


@pytest.fixture
def view(catalog):
    return catalog.create_view("db.v", SCHEMA, view_version())


def register_changed(catalog, view, folder, change):
    document = view.metadata.model_dump()
    change(document)
    (file := folder / "changed.metadata.json").write_text(json.dumps(document))
    return catalog.register_view("db.changed", file)


def test_views_are_created_loaded_listed_and_dropped(catalog):
    check_views(catalog, "db")


def test_a_view_keeps_its_namespace_and_pickles(catalog, view):
    with pytest.raises(NamespaceNotEmptyError):
        catalog.drop_namespace("db")
    assert pickle.loads(pickle.dumps(view)) == view


def test_a_refused_view_leaves_no_file(catalog, view, warehouse):
    with pytest.raises(ViewAlreadyExistsError, match="View db.v already exists"):
        catalog.create_view("db.v", SCHEMA, view_version())
    assert len(list(warehouse.rglob("*.json"))) == 1


def test_a_dropped_view_can_be_registered_again(catalog, view):
    table = catalog.create_table("db.t", SCHEMA)
    with pytest.raises(ViewAlreadyExistsError):
        catalog.register_view("db.v", view.metadata_location)
    with pytest.raises(TableAlreadyExistsError):
        catalog.register_view("db.t", view.metadata_location)
    with pytest.raises(ValueError, match="a table, not a view"):
        catalog.register_view("db.w", table.metadata_location)

    catalog.drop_view("db.v")
    assert catalog.register_view("db.v", view.metadata_location) == view == catalog.load_view("db.v")


def test_the_location_and_the_compression_are_honoured(catalog, tmp_path):
    properties = {"write.metadata.compression-codec": "gzip"}
    view = catalog.create_view("db.v", SCHEMA, view_version(), f"{tmp_path}/own/", properties)
    file = Path(view.metadata_location)
    assert (view.location(), file.parent) == (f"{tmp_path}/own", tmp_path / "own" / "metadata")
    assert ViewMetadata.model_validate_json(gzip.decompress(file.read_bytes())) == view.metadata


@pytest.mark.parametrize(
    ("version", "message"),
    [
        (view_version(dialects=()), "needs a query"),
        (view_version(""), "needs its SQL"),
        (view_version(dialects=("spark", "Spark")), "two queries in the dialect Spark"),
    ],
)
def test_a_bad_definition_is_refused(catalog, version, message):
    with pytest.raises(ValueError, match=message):
        catalog.create_view("db.v", SCHEMA, version)


@pytest.mark.parametrize(
    ("change", "failure", "message"),
    [
        (lambda view: view.update({"format-version": 2}), NotImplementedError, "view format version 2"),
        (lambda view: view.update({"current-version-id": 9}), CorruptFileError, "current version, 9"),
        (lambda view: view.update(schemas=[]), CorruptFileError, "current schema, 0"),
        (lambda view: view.pop("view-uuid"), CorruptFileError, "view-uuid"),
        (lambda view: view["versions"][0]["representations"][0].pop("sql"), CorruptFileError, "sql"),
    ],
)
def test_a_bad_file_is_not_registered(catalog, view, tmp_path, change, failure, message):
    with pytest.raises(failure, match=f"changed.metadata.json: .*{message}"):
        register_changed(catalog, view, tmp_path, change)
    assert catalog.list_views("db") == [("db", "v")]


def test_representations_of_other_types_are_passed_over(catalog, view, tmp_path):
    changed = register_changed(
        catalog,
        view,
        tmp_path,
        lambda view: view["versions"][0]["representations"].insert(0, {"type": "plan"}),
    )
    assert changed.current_version() == view.current_version()


def test_the_first_view_brings_the_old_layout_its_column_only_if_asked(catalog, warehouse):
    def columns():
        return [row[1] for row in database.execute("PRAGMA table_info(iceberg_tables)")]

    with closing(sqlite3.connect(warehouse / "catalog.db", isolation_level=None)) as database:
        database.execute("ALTER TABLE iceberg_tables DROP COLUMN iceberg_type")
        catalog.create_table("db.t", SCHEMA)
        assert (catalog.list_views("db"), catalog.view_exists("db.t")) == ([], False)
        with pytest.raises(NotImplementedError, match="schema_version to v1"):
            catalog.create_view("db.v", SCHEMA, view_version())
        assert "iceberg_type" not in columns()

        bergy.connect(warehouse, schema_version="v1").create_view("db.v", SCHEMA, view_version())
        assert "iceberg_type" in columns()
    assert (catalog.list_views("db"), catalog.list_tables("db")) == ([("db", "v")], [("db", "t")])
