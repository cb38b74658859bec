"""What every catalog on a server must do, given Bergy's and PyIceberg's handles on it."""

import uuid
from pathlib import Path

import pyarrow as pa
import pytest

from bergy import exceptions
from bergy.table.statistics import BlobMetadata, StatisticsFile
from bergy.view import SQLViewRepresentation, ViewVersion

SCHEMA = pa.schema([("id", pa.int64())])


def rows(*values):
    return pa.table({"id": list(values)}, SCHEMA)


def ids(table):
    return sorted(table.refresh().scan().to_arrow()["id"].to_pylist())


def fresh_name():
    return f"db_{uuid.uuid4().hex[:12]}"


def files_of(table, pattern="*.*"):
    return sorted(Path(table.location().removeprefix("file:")).rglob(pattern))


def check_sharing(catalog, other, namespace):
    ours = catalog.create_table((namespace, "ours"), SCHEMA)
    ours.append(rows(1))
    other.load_table((namespace, "ours")).append(rows(2))
    ours.append(rows(3))
    assert ids(ours) == ids(other.load_table((namespace, "ours"))) == [1, 2, 3]

    theirs = other.create_table((namespace, "theirs"), SCHEMA)
    theirs.append(rows(4))
    catalog.load_table((namespace, "theirs")).append(rows(5))
    assert ids(theirs) == [4, 5]
    expected = [(namespace, "ours"), (namespace, "theirs")]
    assert catalog.list_tables(namespace) == sorted(other.list_tables(namespace)) == expected


def check_namespaces(catalog, other, name):
    catalog.create_namespace(name, {"team": "o'hara ü", "tier": "1"})
    with pytest.raises(exceptions.NamespaceAlreadyExistsError):
        catalog.create_namespace(name)
    assert (name,) in catalog.list_namespaces()
    assert catalog.list_namespaces((name,)) == []

    catalog.update_namespace_properties(name, removals={"tier"}, updates={"size": "2"})
    for properties in (catalog.load_namespace_properties(name), other.load_namespace_properties(name)):
        assert (properties["team"], properties["size"], properties.get("tier")) == ("o'hara ü", "2", None)

    catalog.create_table((name, "t"), SCHEMA).append(rows(1))
    assert ids(other.load_table((name, "t"))) == [1]
    with pytest.raises(exceptions.NamespaceNotEmptyError):
        catalog.drop_namespace(name)
    catalog.drop_table((name, "t"))
    catalog.drop_namespace(name)
    for call in (catalog.drop_namespace, catalog.list_tables, catalog.load_namespace_properties):
        with pytest.raises(exceptions.NoSuchNamespaceError):
            call(name)
    with pytest.raises(exceptions.NoSuchNamespaceError):
        catalog.create_table((name, "t"), SCHEMA)
    with pytest.raises(exceptions.NoSuchTableError):
        catalog.load_table((name, "t"))


def check_table_names(catalog, other, namespace):
    """Rename, register, drop and purge."""
    first, second, third = ((namespace, name) for name in ("first", "second", "third"))
    catalog.create_table(first, SCHEMA).append(rows(1))
    catalog.create_table(third, SCHEMA)
    with pytest.raises(exceptions.TableAlreadyExistsError):
        catalog.create_table(first, SCHEMA)
    with pytest.raises(exceptions.TableAlreadyExistsError):
        catalog.rename_table(first, third)
    with pytest.raises(exceptions.NoSuchNamespaceError):
        catalog.rename_table(first, ("missing", "t"))

    table = catalog.rename_table(first, second)
    table.append(rows(2))
    assert ids(other.load_table(second)) == [1, 2]
    with pytest.raises(exceptions.NoSuchTableError):
        catalog.rename_table(first, (namespace, "fourth"))

    catalog.drop_table(second)
    with pytest.raises(exceptions.NoSuchTableError):
        table.append(rows(3))
    with pytest.raises(exceptions.NoSuchTableError):
        catalog.drop_table(second)
    with pytest.raises(exceptions.TableAlreadyExistsError):
        catalog.register_table(third, table.metadata_location)
    catalog.register_table(first, table.metadata_location)
    assert ids(other.load_table(first)) == [1, 2]

    catalog.purge_table(first)
    assert catalog.list_tables(namespace) == [third]
    assert files_of(table, "*.parquet") == files_of(table, "*.json") == []


def view_version(sql="SELECT 1 AS id", dialects=("spark",), **more):
    queries = [SQLViewRepresentation(type="sql", sql=sql, dialect=dialect) for dialect in dialects]
    return ViewVersion(schema_id=1, representations=queries, **{"default_namespace": ["db"]} | more)


def check_views(catalog, namespace):
    name, table = (namespace, "recent ü"), (namespace, "plain")
    catalog.create_table(table, SCHEMA)
    version = view_version("SELECT 'é\"' AS id", ("spark", "trino"), default_catalog="lake")
    created = catalog.create_view(name, SCHEMA, version, properties={"comment": "new rows"})

    view = catalog.load_view(name)
    assert (view, view.name(), view.properties["comment"]) == (created, name, "new rows")
    assert (view.sql_for("TRINO").sql, view.sql_for("hive")) == ("SELECT 'é\"' AS id", None)
    assert (view.current_version().default_catalog, view.current_version().default_namespace) == (
        "lake",
        ("db",),
    )
    assert view.schema() == catalog.load_table(table).schema()
    assert (catalog.list_views(namespace), catalog.list_tables(namespace)) == ([name], [table])
    assert [catalog.view_exists(name), catalog.view_exists(table), catalog.table_exists(name)] == [
        True,
        False,
        False,
    ]

    for failure, call in [
        (exceptions.ViewAlreadyExistsError, lambda: catalog.create_view(name, SCHEMA, version)),
        (exceptions.ViewAlreadyExistsError, lambda: catalog.create_view(table, SCHEMA, version)),
        (exceptions.TableAlreadyExistsError, lambda: catalog.create_table(name, SCHEMA)),
        (exceptions.TableAlreadyExistsError, lambda: catalog.rename_table(table, name)),
        (exceptions.NoSuchViewError, lambda: catalog.drop_view(table)),
        (exceptions.NoSuchTableError, lambda: catalog.drop_table(name)),
        (exceptions.NoSuchNamespaceError, lambda: catalog.create_view("nowhere.v", SCHEMA, version)),
        (exceptions.NoSuchNamespaceError, lambda: catalog.list_views("nowhere")),
    ]:
        with pytest.raises(failure):
            call()

    catalog.drop_view(name)
    assert (catalog.list_views(namespace), catalog.list_tables(namespace)) == ([], [table])
    for call in (catalog.load_view, catalog.drop_view):
        with pytest.raises(exceptions.NoSuchViewError):
            call(name)


def statistics_file(snapshot_id, path="stats.puffin", **more):
    blob = BlobMetadata(
        type="apache-datasketches-theta-v1",
        snapshot_id=snapshot_id,
        sequence_number=1,
        fields=[1],
        properties={"ndv": "2"},
    )
    sizes = {"file_size_in_bytes": 90, "file_footer_size_in_bytes": 40}
    return StatisticsFile(
        snapshot_id=snapshot_id, statistics_path=str(path), blob_metadata=[blob], **sizes | more
    )
