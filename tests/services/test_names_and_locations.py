"""On every catalog and store, a name stays a name, and a table deletes only its own files."""

import re
from contextlib import suppress
from urllib.parse import unquote, urlsplit

import pytest

from bergy import exceptions
from bergy.catalog import load_catalog
from support.odd_names import NAMES, create_partitioned, work_under
from support.samples import local_path
from support.servers.process import HOST
from support.servers.tcp_proxy import TcpProxy
from support.shared_catalogs import SCHEMA, fresh_name, ids, rows
from support.stores import S3, Azure, Gcs, lake_of
from support.trespass import LAYOUTS, Disk, Trespasser, describe

CATALOGS = ["postgresql", "mariadb", "hive", "glue", "rest"]
REFUSALS = (ValueError, exceptions.BadRequestError)


@pytest.fixture(params=[S3, Azure, Gcs], ids=lambda kind: kind.__name__)
def lake(request):
    with lake_of(request.param, request) as lake:
        yield lake


def open_catalog(request, kind, warehouse):
    """Orphan removal looks at every table of the catalog, and other tests keep some on MinIO."""
    keys = request.getfixturevalue("minio_server").properties if kind == "glue" else {}
    return load_catalog(
        fresh_name(),
        **{"warehouse": f"file://{warehouse}"} | keys | request.getfixturevalue(f"{kind}_server"),
    )


def test_a_store_gets_names_only_as_keys_in_the_tables_folder(lake):
    catalog = lake.catalog()
    catalog.create_namespace("db")
    for name in [*NAMES[:2], "".join(NAMES)]:
        table = create_partitioned(catalog, ("db", name), name)
        work_under(table, name)
        assert re.fullmatch(rf"{lake.prefix}/db/[^/]+", lake.key(table.location()))
        assert all(key.startswith(lake.key(table.location()) + "/") for key in lake.stored())
        catalog.purge_table(table.name())
        assert lake.stored() == set()

    for request in lake.proxy.requests:
        assert "X-Injected" not in request.headers
        assert "purgeRequested=" not in urlsplit(request.path).query
        assert ".." not in re.split(r"[/\\]", unquote(urlsplit(request.path).path))


@pytest.mark.parametrize("kind", CATALOGS)
def test_a_catalog_keeps_a_name_as_it_is_or_refuses_it(request, tmp_path, kind):
    catalog = open_catalog(request, kind, tmp_path / "a" / "b" / "c")
    space = fresh_name()
    catalog.create_namespace(space)
    plain = catalog.create_table((space, "plain"), SCHEMA)
    plain.append(rows(1))
    warehouse = local_path(plain.location()).parent.parent

    def work_in(namespace, name):
        table = None
        with suppress(*REFUSALS if kind in ("hive", "glue", "rest") else ()):
            table = catalog.create_table((namespace, name), SCHEMA)
        if table is not None:
            assert local_path(table.location()).resolve().is_relative_to(warehouse), table.name()
            table.append(rows(2))
            assert ids(catalog.load_table((namespace, name))) == [2]
            catalog.purge_table((namespace, name))
        assert set(catalog.list_tables((namespace,))) <= {plain.name()}

    for name in NAMES:
        work_in(space, name)
        try:
            catalog.create_namespace((space + name,))
        except REFUSALS:
            continue
        work_in(space + name, "t")
        catalog.drop_namespace((space + name,))
    assert (catalog.list_tables(space), ids(plain)) == ([plain.name()], [1])


@pytest.mark.parametrize("kind", CATALOGS)
def test_a_catalog_carries_any_column_branch_and_property(request, tmp_path, kind):
    catalog = open_catalog(request, kind, tmp_path)
    space, name = fresh_name(), "".join(NAMES)
    catalog.create_namespace(space)
    work_under(create_partitioned(catalog, (space, "t"), name), name)


def test_hive_is_asked_for_no_lock_on_a_name_that_would_end_its_sql(hive_server, tmp_path):
    with TcpProxy(urlsplit(hive_server["uri"]).port) as proxy:
        catalog = load_catalog("lake", uri=f"thrift://{HOST}:{proxy.port}", warehouse=f"file://{tmp_path}")
        catalog.create_namespace(space := fresh_name())
        for name in ("o'hara", "a\\"):
            with pytest.raises(ValueError, match="quote or a backslash"):
                catalog.create_table((space, name), SCHEMA)
    assert not any(b"\x04lock" in request for request in proxy.requests)


@pytest.mark.parametrize("layout", [LAYOUTS[0], LAYOUTS[1], LAYOUTS[-2]], ids=describe)
def test_the_objects_of_others_stay(lake, layout):
    catalog = lake.catalog(lake.store.properties | {"warehouse": f"{lake.settings['warehouse']}/lake"})
    assert all(Trespasser(catalog, lake, layout).try_everything()) or layout


@pytest.mark.parametrize("kind", CATALOGS)
@pytest.mark.parametrize("layout", [LAYOUTS[0], LAYOUTS[-2]], ids=describe)
def test_the_files_of_others_stay(request, tmp_path, kind, layout):
    intruder = Trespasser(open_catalog(request, kind, tmp_path / "lake"), Disk(tmp_path), layout)
    # A REST server itself purges, and deletes old metadata files.
    deleted = [intruder.remove_orphans(), intruder.expire()] if kind == "rest" else intruder.try_everything()
    assert all(deleted) or layout
