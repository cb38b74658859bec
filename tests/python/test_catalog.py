"""Opening catalogs, and their namespaces and tables."""

import gzip
import shutil

import pyarrow as pa
import pytest

import bergy
from bergy.catalog import load_catalog
from bergy.catalog.sql import SqlCatalog
from bergy.exceptions import (
    NamespaceAlreadyExistsError,
    NamespaceNotEmptyError,
    NoSuchNamespaceError,
    NoSuchPropertyException,
    NoSuchTableError,
    TableAlreadyExistsError,
)
from bergy.partitioning import PartitionField, PartitionSpec
from bergy.schema import Schema
from bergy.table import StaticTable
from bergy.table.sorting import SortField, SortOrder
from bergy.transforms import DayTransform
from bergy.types import NestedField
from support.rows import ids
from support.samples import files_of, local_path, orders

SCHEMA = orders().schema


def test_reading_a_missing_warehouse_does_not_make_it(warehouse):
    catalog = bergy.connect(warehouse)

    assert catalog.list_namespaces() == []
    assert not catalog.table_exists("db.t")
    assert not warehouse.exists()


def test_every_way_of_opening_finds_the_same_catalog(catalog, warehouse, monkeypatch):
    properties = {"uri": f"sqlite:///{warehouse}/catalog.db", "warehouse": f"file://{warehouse}"}
    monkeypatch.chdir(warehouse.parent)
    opened = [
        bergy.connect(),
        bergy.connect("warehouse"),
        bergy.connect(properties["uri"]),
        SqlCatalog("default", **properties),
        SqlCatalog("default", properties),
        load_catalog("default", type="sql", token=None, **properties),
        load_catalog(catalog.name, **catalog.properties),
    ]
    monkeypatch.setenv("PYICEBERG_CATALOG__DEFAULT__URI", properties["uri"])
    opened += [load_catalog(), bergy.connect("default")]

    for other in opened:
        assert isinstance(other, SqlCatalog)
        assert (other.name, other.list_namespaces()) == ("default", [("db",)])
    assert SqlCatalog("another", properties).list_namespaces() == []


def test_a_catalog_needs_its_uri():
    with pytest.raises(NoSuchPropertyException, match="uri"):
        SqlCatalog("default", warehouse="somewhere")
    with pytest.raises(ValueError, match=r"(?i)uri"):
        load_catalog("unconfigured")


def test_namespaces_nest(catalog):
    catalog.create_namespace(("shop", "eu"))
    catalog.create_namespace("shop.us.west")

    assert catalog.list_namespaces() == [("db",), ("shop",)]
    assert catalog.list_namespaces("shop") == [("shop", "eu"), ("shop", "us")]
    assert catalog.namespace_exists("shop.us")
    assert not catalog.namespace_exists("sho")
    with pytest.raises(NamespaceNotEmptyError):
        catalog.drop_namespace("shop")

    catalog.drop_namespace("shop.eu")
    assert catalog.list_namespaces(("shop",)) == [("shop", "us")]


@pytest.mark.parametrize("name", ["d_", "d%", "it's", "DB", "日本"])
def test_a_namespace_name_is_not_a_pattern(catalog, name):
    catalog.create_namespace("db.inner")
    assert not catalog.namespace_exists(name)

    catalog.create_namespace(name)
    assert catalog.list_namespaces(name) == []
    catalog.drop_namespace(name)
    assert catalog.list_namespaces() == [("db",)]


def test_namespace_properties(catalog):
    catalog.create_namespace("shop", {"owner": "data", "tier": 1, "public": True})
    catalog.create_namespace_if_not_exists("shop", {"owner": "nobody"})
    with pytest.raises(NamespaceAlreadyExistsError, match="shop"):
        catalog.create_namespace("shop")

    summary = catalog.update_namespace_properties("shop", removals=["tier", "absent"], updates={"zone": "eu"})
    assert (summary.removed, summary.updated, summary.missing) == (["tier"], ["zone"], ["absent"])
    assert catalog.load_namespace_properties("shop") == {"owner": "data", "public": "true", "zone": "eu"}
    with pytest.raises(ValueError, match="zone"):
        catalog.update_namespace_properties("shop", removals={"zone"}, updates={"zone": "us"})


@pytest.mark.parametrize(
    "method", ["drop_namespace", "list_namespaces", "list_tables", "load_namespace_properties"]
)
def test_a_missing_namespace_is_named(catalog, method):
    with pytest.raises(NoSuchNamespaceError, match="nowhere"):
        getattr(catalog, method)("nowhere")


@pytest.mark.parametrize("method", ["load_table", "drop_table", "purge_table"])
def test_a_missing_table_is_named(catalog, method):
    with pytest.raises(NoSuchTableError, match="db.nothing"):
        getattr(catalog, method)(("db", "nothing"))


def test_a_table_is_created_once_and_in_a_namespace(catalog):
    table = catalog.create_table(("db", "v1.2"), SCHEMA, properties={"owner": "data"})

    assert (table.name(), table.format_version, table.properties["owner"]) == (("db", "v1.2"), 2, "data")
    assert catalog.list_tables("db") == [("db", "v1.2")]
    assert catalog.create_table_if_not_exists('db."v1.2"', SCHEMA) == table
    with pytest.raises(TableAlreadyExistsError):
        catalog.create_table(table.name(), SCHEMA)
    with pytest.raises(NoSuchNamespaceError):
        catalog.create_table("nowhere.t", SCHEMA)
    with pytest.raises(NamespaceNotEmptyError):
        catalog.drop_namespace("db")


def test_a_new_table_gets_fresh_ids_and_its_spec_and_order_follow(catalog, tmp_path):
    table = catalog.create_table(
        "db.t",
        Schema(
            NestedField(70, "id", "long", True, "the key"),
            NestedField(30, "ts", "date"),
            identifier_field_ids=[70],
        ),
        location=tmp_path / "elsewhere",
        partition_spec=PartitionSpec(PartitionField(30, 5000, DayTransform(), "day")),
        sort_order=SortOrder(SortField(70, direction="desc")),
    )

    columns = NestedField(1, "id", "long", True, "the key"), NestedField(2, "ts", "date")
    assert table.schemas() == {0: Schema(*columns, identifier_field_ids=[1])}
    assert table.specs() == {0: PartitionSpec(PartitionField(2, 1000, DayTransform(), "day"))}
    assert table.sort_order() == table.sort_orders()[1] == SortOrder(SortField(1, direction="desc"))
    assert local_path(table.location()) == tmp_path / "elsewhere"


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        ({"schema": pa.schema([("a", pa.int32()), ("a", pa.int32())])}, r"\ba\b"),
        ({"schema": pa.schema([("wait", pa.month_day_nano_interval())])}, "wait"),
        ({"schema": {"a": "int"}}, "Arrow schema"),
        ({"schema": Schema(NestedField(1, "moment", "timestamp_ns"))}, "moment.*version 3"),
        ({"schema": SCHEMA, "partition_spec": PartitionSpec(PartitionField(2, 1000, "day", "d"))}, "region"),
        ({"schema": SCHEMA, "partition_spec": PartitionSpec(PartitionField(9, 1000, "day", "d"))}, "9"),
        ({"schema": SCHEMA, "properties": {"owner": None}}, "owner"),
    ],
)
def test_a_bad_definition_creates_nothing(catalog, definition, words):
    with pytest.raises((ValueError, NotImplementedError), match=words):
        catalog.create_table("db.t", **definition)
    assert catalog.list_tables("db") == []


def test_a_table_can_appear_with_its_first_rows(catalog):
    with catalog.create_table_transaction("db.t", SCHEMA) as transaction:
        transaction.update_spec().add_identity("region").commit()
        transaction.append(orders())
        assert not catalog.table_exists("db.t")

    assert catalog.load_table("db.t").scan().explain().files_total == 3


def test_a_renamed_table_keeps_its_folder_to_itself(catalog):
    catalog.write("db.a", orders())
    renamed = catalog.rename_table("db.a", "db.b")
    successor = catalog.create_table("db.a", SCHEMA)

    assert renamed.name() == ("db", "b")
    assert successor.location() != renamed.location()
    with pytest.raises(TableAlreadyExistsError):
        catalog.rename_table("db.a", "db.b")
    with pytest.raises(NoSuchNamespaceError):
        catalog.rename_table("db.a", "nowhere.a")

    catalog.purge_table("db.a")
    assert ids(renamed.scan()) == list(range(6))


def test_a_dropped_table_can_be_registered_again(catalog, make_table):
    table = make_table(orders())
    catalog.drop_table(table.name())
    assert not catalog.table_exists(table.name())

    registered = catalog.register_table("db.again", table.metadata_location)
    registered.append(orders(6))
    assert ids(registered.scan()) == list(range(12))
    with pytest.raises(FileNotFoundError, match="absent"):
        catalog.register_table("db.other", table.location() + "/absent.metadata.json")


@pytest.mark.parametrize(("collects_garbage", "left"), [(True, set()), (False, {".parquet"})])
def test_purging_deletes_the_files_that_it_may(catalog, make_table, collects_garbage, left):
    table = make_table(orders(), ["region"], {"gc.enabled": collects_garbage})
    table.append(orders(6))
    catalog.purge_table(table.name())

    assert {path.suffix for path in files_of(table)} == left


def test_a_table_opens_with_no_catalog(make_table, tmp_path):
    table = make_table(orders())
    first_version = local_path(table.metadata_location)
    table.append(orders(6))
    gzipped = tmp_path / "00001-copy.gz.metadata.json"
    gzipped.write_bytes(gzip.compress(first_version.read_bytes()))

    for location, count in [
        (table.metadata_location, 12),
        (table.location(), 12),
        (first_version, 6),
        (gzipped, 6),
    ]:
        assert StaticTable.from_metadata(location).scan().count() == count

    shutil.copy(first_version, first_version.with_name("v7.metadata.json"))
    first_version.with_name("version-hint.text").write_text("7\n")
    static = StaticTable.from_metadata(table.location())
    assert static.scan().count() == 6
    with pytest.raises((ValueError, NotImplementedError), match="catalog"):
        static.append(orders())


@pytest.mark.parametrize("key", ["schema.name-mapping.default", "gc.enabled"])
def test_a_property_that_would_break_later_work_is_refused_at_once(catalog, key):
    with pytest.raises(ValueError, match=key):
        catalog.write("db.t", orders(), table_properties={key: "x"})

    assert not catalog.table_exists("db.t")


def test_a_catalog_in_memory_has_a_default_warehouse():
    catalog = bergy.catalog.load_catalog("scratch", type="in-memory")

    staged = catalog.create_table_transaction("db.t", orders().schema).table_metadata
    assert staged.location.startswith("file:///tmp/iceberg/warehouse/db/t")


def test_registering_an_earlier_version_takes_open_handles_back_to_it(catalog):
    catalog.write("db.t", pa.table({"id": [1]}))
    table = catalog.load_table("db.t")
    earlier = table.metadata_location
    table.append(pa.table({"id": [2]}))
    catalog.register_table("db.t", earlier, overwrite=True)
    assert table.refresh().scan().count() == 1


def test_registering_mends_a_table_whose_metadata_is_lost_and_a_bad_file_changes_nothing(catalog, tmp_path):
    table = catalog.create_table("db.t", pa.schema([("id", pa.int64())]))
    earlier = table.metadata_location
    table.append(pa.table({"id": [1]}))
    with pytest.raises(FileNotFoundError):
        catalog.register_table("db.t", tmp_path / "missing.metadata.json", overwrite=True)
    assert catalog.load_table("db.t") == table

    table.io.delete(table.metadata_location)
    for name in ("db.t", "db.new"):
        catalog.register_table(name, earlier, overwrite=True)
        assert catalog.load_table(name).metadata_location == earlier
