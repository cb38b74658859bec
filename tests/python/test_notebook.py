"""What a notebook shows."""

import shutil
from xml.etree import ElementTree

import pyarrow as pa

import bergy
from bergy.schema import Schema
from bergy.types import ListType, LongType, NestedField, StringType
from support.shared_catalogs import SCHEMA, rows, view_version

MARKUP = "<b>'x' & \"y\"<"


def lines(value):
    """The cells of each row. Parsing fails on any markup that a value brought."""
    return [[cell.text for cell in row] for row in ElementTree.fromstring(value._repr_html_()).iter("tr")]


def test_a_table_shows_its_layout_and_totals_from_metadata_alone(catalog, warehouse):
    data = pa.table({"id": range(1200), MARKUP: ["a"] * 1200})
    properties = {"comment": MARKUP, "api-key": "hunter2"}
    catalog.write(
        ("db", MARKUP), data, partition_by=["bucket(2, id)"], sort_by=["id desc"], table_properties=properties
    )
    table = catalog.load_table(("db", MARKUP))
    shutil.rmtree(warehouse)

    shown = lines(table)
    for line in [
        ["Partitioned by", "bucket[2](id)"],
        ["Sorted by", "id desc"],
        ["Records in data files", "1,200"],
        ["Data files", "2"],
        ["comment", MARKUP],
        ["2", MARKUP, "string", "optional", None],
    ]:
        assert line in shown
    assert "hunter2" not in table._repr_html_()


def test_an_empty_table_and_a_view_show(catalog):
    assert ["Snapshots", "0"] in lines(catalog.create_table("db.t", SCHEMA))
    assert ["spark", MARKUP] in lines(catalog.create_view("db.v", SCHEMA, view_version(MARKUP)))


def test_a_schema_shows_nested_fields_and_cuts_a_long_list_short():
    tags = NestedField(2, "tags", ListType(3, StringType()), doc=MARKUP)
    assert lines(Schema(NestedField(1, "id", LongType(), True), tags, identifier_field_ids=[1]))[1:] == [
        ["1", "id", "long", "identifier", None],
        ["2", "tags", "list", "optional", MARKUP],
        ["3", "tags.element", "string", "required", None],
    ]
    assert lines(Schema(*(NestedField(n, f"c{n}", LongType()) for n in range(130))))[-1] == ["and 30 more"]


def test_a_catalog_shows_its_tables(catalog):
    catalog.write(("db", "inner", MARKUP), rows(1))
    catalog.write("db.t", rows(1))
    assert lines(catalog)[-2:] == [["db", "t"], ["db.inner", MARKUP]]


def test_a_catalog_shows_no_secret_even_when_it_cannot_be_listed(tmp_path):
    secrets = {"warehouse": "s3://me:hunter2@lake/x?sig=hunter2", "s3.secret-access-key": "hunter2"}
    catalog = bergy.connect(f"sqlite:///{tmp_path}/catalog.db", **secrets)
    (tmp_path / "catalog.db").write_text("not a database" * 100)
    assert [line[0] for line in lines(catalog)] == ["Type", "Warehouse", "Cannot be listed"]
    assert "hunter2" not in catalog._repr_html_()


def test_a_scans_reports_show_their_counts(make_table):
    scan = make_table(rows(1, 2), partition_by=["id"]).scan("id = 1")
    assert ["files_planned", "1"] in lines(scan.explain())
    scan.to_arrow()
    assert ["rows_returned", "1"] in lines(scan.metrics())
