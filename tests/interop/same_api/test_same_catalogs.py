"""Namespaces, and the names of tables."""

import subprocess
import sys

from support.same_api import BOOKS, alike, content, failure


@alike
def test_namespaces(api):
    catalog = api.catalog
    catalog.create_namespace("stock", {"owner": "ann", "old": "1"})
    catalog.create_namespace(("stock", "rare"))
    catalog.create_namespace_if_not_exists("stock")
    yield sorted(catalog.list_namespaces()), catalog.list_namespaces("stock")
    yield catalog.namespace_exists(identifier="stock.rare"), catalog.namespace_exists("sto")
    yield catalog.update_namespace_properties("stock", removals={"old"}, updates={"owner": "bo"})
    yield catalog.update_namespace_properties("stock", removals={"old"})
    yield catalog.load_namespace_properties("stock"), catalog.load_namespace_properties("db")
    catalog.drop_namespace("stock.rare")
    yield catalog.list_namespaces("stock")

    api.books()
    yield failure(catalog.create_namespace, "stock"), failure(catalog.drop_namespace, "db")
    yield failure(catalog.update_namespace_properties, "stock", {"a"}, {"a": "1"})
    for call in (
        catalog.drop_namespace,
        catalog.list_tables,
        catalog.list_namespaces,
        catalog.load_namespace_properties,
    ):
        yield failure(call, "missing")


@alike
def test_tables_are_named_renamed_and_dropped(api):
    catalog, table = api.catalog, api.books()
    yield catalog.table_exists("db.books"), catalog.table_exists(("db", "maps")), table.location()
    yield catalog.create_table_if_not_exists("db.books", BOOKS.select(["id"]).schema) == table
    yield catalog.rename_table(from_identifier="db.books", to_identifier="db.novels").name()
    yield content(catalog.register_table("db.copy", table.metadata_location))
    yield sorted(catalog.list_tables("db"))

    yield (
        failure(catalog.create_table, "db.copy", BOOKS.schema),
        failure(catalog.create_table, "no.t", BOOKS.schema),
    )
    yield failure(catalog.register_table, "db.copy", table.metadata_location)
    yield [
        failure(catalog.rename_table, *names)
        for names in [("db.copy", "db.novels"), ("db.copy", "no.t"), ("db.no", "db.t")]
    ]
    yield [
        failure(call, "db.books") for call in (catalog.load_table, catalog.drop_table, catalog.purge_table)
    ]

    catalog.drop_table("db.copy")
    yield len(list(api.folder.rglob("*.parquet")))
    catalog.purge_table("db.novels")
    yield catalog.list_tables("db"), list(api.folder.rglob("*.parquet"))


@alike
def test_a_new_table_renumbers_its_fields(api):
    place = api.StructType(api.NestedField(7, "shelf", api.StringType()))
    schema = api.Schema(
        api.NestedField(9, "at", api.TimestamptzType(), required=True),
        api.NestedField(7, "code", "long", required=True),
        api.NestedField(2, "place", place),
        identifier_field_ids=[9],
        required=True,
    )
    spec = api.PartitionSpec(api.PartitionField(source_id=9, field_id=1004, transform="month", name="m"))
    order = api.SortOrder(api.SortField(source_id=9, transform="identity"))
    table = api.catalog.create_table(
        "db.t", schema, f"file://{api.folder}/own/", spec, order, {"format-version": "1", "a": 2}
    )
    yield (
        table.schema(),
        table.spec(),
        table.sort_order(),
        table.properties,
        table.format_version,
        table.location(),
    )
    yield table.current_snapshot(), table.history(), table.refs(), table.name_mapping(), content(table)


@alike
def test_a_table_is_created_with_its_first_changes(api):
    with api.catalog.create_table_transaction("db.t", BOOKS.schema) as transaction:
        transaction.append(BOOKS)
        transaction.update_schema().add_column(path="note", field_type=api.StringType()).commit()
        transaction.update_spec().add_identity("lent").commit()
        transaction.set_properties(team="a")
        yield api.catalog.table_exists("db.t")
    table = api.catalog.load_table("db.t")
    yield table.schema(), table.spec(), table.properties, content(table)


@alike
def test_a_static_table_reads(api):
    table = api.books()
    yield content(api.StaticTable.from_metadata(table.metadata_location).scan("id < 3"))
    (api.folder / "db/books/metadata/version-hint.text").write_text(
        table.metadata_location.rpartition("/")[2]
    )
    yield api.StaticTable.from_metadata(table.location()).current_snapshot() == table.current_snapshot()
    yield failure(api.StaticTable.from_metadata, f"{api.folder}/no.metadata.json")


@alike
def test_catalogs_in_memory_and_the_parts_of_names(api):
    folder = f"file://{api.folder}/memory"
    for catalog in (
        api.InMemoryCatalog("m", folder),
        api.load_catalog("m", type="in-memory", warehouse=folder),
    ):
        catalog.create_namespace("db")
        catalog.create_table("db.t", BOOKS.schema).append(BOOKS)
        yield type(catalog).__name__, isinstance(catalog, api.SqlCatalog), content(catalog.load_table("db.t"))

    names = api.Catalog
    yield names.identifier_to_tuple("a.b.c"), names.table_name_from("a.b.c"), names.namespace_from("a.b.c")
    yield (
        names.namespace_to_string(("a", " b")),
        names.identifier_to_database("a"),
        names.identifier_to_database_and_table("a.b"),
    )
    yield failure(names.namespace_to_string, ()), failure(names.identifier_to_database, "a.b", KeyError)
    yield failure(api.load_catalog, "unknown"), failure(api.SqlCatalog, "bare")


def test_the_configured_catalogs_are_listed_alike(tmp_path, monkeypatch):
    (tmp_path / ".pyiceberg.yaml").write_text("catalog:\n  west:\n    type: sql\n  east:\n    type: sql\n")
    monkeypatch.setenv("PYICEBERG_HOME", str(tmp_path))
    monkeypatch.setenv("PYICEBERG_CATALOG__FAR_NORTH__TYPE", "sql")
    monkeypatch.setenv("PYICEBERG_CATALOG__WEST__URI", "sqlite://")
    # PyIceberg reads its configuration once, at import.
    for package in ("bergy", "pyiceberg"):
        code = f"from {package}.catalog import list_catalogs; print(*sorted(list_catalogs()))"
        assert subprocess.check_output([sys.executable, "-c", code], text=True) == "east far-north west\n"
