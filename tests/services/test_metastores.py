"""What holds alike on the Hive Metastore and on Glue."""

import pyiceberg.catalog
import pytest

from bergy.catalog import load_catalog
from support import shared_catalogs
from support.every_type import SCHEMA as EVERY_TYPE
from support.shared_catalogs import SCHEMA, fresh_name, ids, rows


@pytest.fixture(params=["hive", "glue"])
def properties(request, tmp_path):
    return request.getfixturevalue(f"{request.param}_server") | {"warehouse": f"file://{tmp_path}"}


@pytest.fixture
def catalog(properties):
    return load_catalog("default", **properties)


@pytest.fixture
def other(properties):
    return pyiceberg.catalog.load_catalog("default", **properties)


@pytest.fixture
def db(catalog):
    name = fresh_name()
    catalog.create_namespace(name)
    return name


def test_pyiceberg_shares_tables(catalog, other, db):
    shared_catalogs.check_sharing(catalog, other, db)


def test_namespaces(catalog, other, properties):
    odd = {"hive": "_9", "glue": 'o\'hara "ü" &'}[properties["type"]]
    shared_catalogs.check_namespaces(catalog, other, odd + fresh_name())


def test_rename_register_drop_and_purge(catalog, other, db):
    shared_catalogs.check_table_names(catalog, other, db)


def test_a_write_makes_its_namespace(catalog, other):
    name = (fresh_name(), "t")
    catalog.write(name, rows(1))
    assert ids(other.load_table(name)) == [1]


def test_namespaces_have_one_level_and_stay_names(catalog, db):
    for name in [(db, "child"), ("../up",), ("@other#default",)]:
        with pytest.raises(ValueError, match=r"exactly one level|cannot be the name"):
            catalog.create_namespace(name)
        assert not catalog.namespace_exists(name)
        assert not catalog.table_exists((*name, "t"))


def test_every_type_can_be_a_column(catalog, db):
    table = catalog.create_table((db, "t"), EVERY_TYPE, properties={"format-version": "3"})
    with table.update_schema() as update:
        update.delete_column("c_uuid")
    assert catalog.load_table((db, "t")).schema() == table.schema()


def test_no_property_stands_in_for_the_pointer(catalog, other, db):
    properties = {"metadata_location": "elsewhere", "table_type": "HIVE", "EXTERNAL": "FALSE"}
    catalog.create_table((db, "t"), SCHEMA, properties=properties).append(rows(1))
    assert ids(catalog.rename_table((db, "t"), (db, "u"))) == ids(other.load_table((db, "u"))) == [1]


def test_several_tables_cannot_commit_at_once(catalog, db):
    tables = [catalog.create_table((db, name), SCHEMA) for name in "ab"]
    with pytest.raises(NotImplementedError), catalog.transaction() as transaction:
        for table in tables:
            transaction.table(table.name()).append(rows(1))
    assert [ids(table) for table in tables] == [[], []]
