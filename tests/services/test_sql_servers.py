"""The SQL catalog on PostgreSQL, MariaDB and MySQL."""

import multiprocessing
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pyiceberg.catalog
import pytest

import bergy
from bergy import exceptions
from bergy.catalog import load_catalog
from support import shared_catalogs
from support.servers.certificates import certify
from support.servers.databases import PASSWORD, USER, MariaDB, PostgreSQL
from support.servers.process import HOST, free_port
from support.servers.tcp_proxy import LOSE_REPLY, LOSE_REQUEST, STALL, TcpProxy
from support.shared_catalogs import SCHEMA, files_of, fresh_name, ids, rows

COMMIT = b"COMMIT\0", b"\x03COMMIT"
only_mysql = pytest.mark.parametrize("server", ["mariadb", "mysql"], indirect=True)
only_postgresql = pytest.mark.parametrize("server", ["postgresql"], indirect=True)


@pytest.fixture(params=["postgresql", "mariadb", "mysql"])
def server(request):
    return request.getfixturevalue(f"{request.param}_database_server")


@pytest.fixture
def database(server):
    name = fresh_name()
    server.execute(f"CREATE DATABASE {name}")
    return name


@pytest.fixture
def properties(server, database, tmp_path):
    return {"type": "sql", "uri": server.uri_of(database), "warehouse": f"file://{tmp_path}"}


@pytest.fixture
def catalog(properties):
    catalog = load_catalog("default", **properties)
    catalog.create_namespace("db")
    return catalog


@pytest.fixture
def other(properties):
    return pyiceberg.catalog.load_catalog("default", **properties)


@pytest.fixture
def proxy(server):
    with TcpProxy(server.port) as proxy:
        yield proxy


@pytest.fixture
def proxied(server, database, properties, catalog, proxy):
    """A table with one row, whose catalog is behind the proxy."""
    catalog.create_table("db.t", SCHEMA).append(rows(1))
    behind = {"uri": server.uri_of(database, proxy.port)}
    return load_catalog("default", **properties | behind).load_table("db.t")


def jdbc_properties(server, database, properties):
    kind = "mariadb" if isinstance(server, MariaDB) else "postgresql"
    uri = f"jdbc:{kind}://{HOST}:{server.port}/{database}"
    if kind == "mariadb":
        uri += "?nullDatabaseMeansCurrent=true"  # else Java finds the tables of other tests' databases
    return properties | {"uri": uri, "jdbc.user": USER, "jdbc.password": PASSWORD}


def commit_marker(server):
    return COMMIT[isinstance(server, MariaDB)]


def test_pyiceberg_shares_tables_that_we_laid_out(catalog, other):
    shared_catalogs.check_sharing(catalog, other, "db")


def test_we_share_tables_that_pyiceberg_laid_out(other, catalog):
    shared_catalogs.check_sharing(catalog, other, "db")


@pytest.mark.parametrize("layout", ["ours", "V0", "V1"])
@pytest.mark.parametrize("server", ["postgresql", "mariadb"], indirect=True)
def test_java_shares_tables(server, database, properties, java_catalog_server, layout):
    jdbc = jdbc_properties(server, database, properties)
    if layout == "ours":
        load_catalog("default", **jdbc)
    else:
        jdbc["jdbc.schema-version"] = layout
    java = jdbc | {"type": "jdbc"}
    assert java_catalog_server(java, "db.theirs", 1) == [1]

    catalog = load_catalog("default", **jdbc)
    catalog.load_table("db.theirs").append(rows(2))
    assert java_catalog_server(java, "db.theirs", 3) == ids(catalog.load_table("db.theirs")) == [1, 2, 3]
    catalog.write("shop.ours", rows(4))
    assert java_catalog_server(java, "shop.ours", 5) == ids(catalog.load_table("shop.ours")) == [4, 5]
    row = server.execute("SELECT * FROM iceberg_tables", database=database)[0]
    assert len(row) == (5 if layout == "V0" else 6)


@pytest.mark.parametrize("server", ["postgresql", "mariadb"], indirect=True)
def test_java_shares_views(server, database, catalog, properties, java_catalog_server):
    ours = catalog.create_view("db.v", SCHEMA, shared_catalogs.view_version("SELECT 'é' AS id"))
    java = {"type": "jdbc", "jdbc.schema-version": "V1", "view-suffix": "_of_java"}
    java_catalog_server(jdbc_properties(server, database, properties) | java, "db.t", 1)

    assert (catalog.list_views("db"), catalog.list_tables("db")) == ([("db", "v_of_java")], [("db", "t")])
    theirs = catalog.load_view("db.v_of_java")
    assert (theirs.sql_for("spark"), theirs.schema()) == (ours.sql_for("spark"), ours.schema())
    catalog.drop_view("db.v_of_java")
    assert catalog.list_views("db") == []


def test_the_first_view_adds_the_type_column_if_asked(server, database, catalog, properties):
    server.execute("ALTER TABLE iceberg_tables DROP COLUMN iceberg_type", database=database)
    shared_catalogs.check_views(load_catalog("default", **properties, **{"jdbc.schema-version": "V1"}), "db")


def test_the_type_column_may_be_absent_null_or_view(server, database, catalog):
    server.execute("ALTER TABLE iceberg_tables DROP COLUMN iceberg_type", database=database)
    table = catalog.create_table("db.t", SCHEMA)
    table.append(rows(1))
    server.execute(
        "ALTER TABLE iceberg_tables ADD COLUMN iceberg_type VARCHAR(5)",
        "INSERT INTO iceberg_tables VALUES ('default', 'db', 'v', 'view.json', NULL, 'VIEW')",
        database=database,
    )
    table.append(rows(2))
    assert ids(table) == [1, 2]
    assert catalog.list_tables("db") == [("db", "t")]
    for call in (catalog.load_table, catalog.drop_table):
        with pytest.raises(exceptions.NoSuchTableError):
            call("db.v")
    with pytest.raises(exceptions.TableAlreadyExistsError):
        catalog.create_table("db.v", SCHEMA)


@pytest.mark.parametrize("name", ["o'hara \\' ?1 $1", "größe😀"])
def test_namespaces(catalog, other, name):
    shared_catalogs.check_namespaces(catalog, other, name)


def test_names_that_look_alike_stay_apart(catalog):
    names = ["a%", "a_", "ab", "AB", "ab ", "äb"]
    for number, name in enumerate(names):
        catalog.create_namespace((name, f"child{number}"))
        catalog.create_table((name, "t"), SCHEMA).append(rows(number))
    for number, name in enumerate(names):
        assert catalog.list_namespaces((name,)) == [(name, f"child{number}")]
        assert ids(catalog.load_table((name, "t"))) == [number]
    assert not catalog.table_exists("ab.T")


@only_mysql
def test_names_follow_the_collation_of_tables_that_another_engine_made(other, catalog):
    catalog.create_namespace("äb.child")
    catalog.create_table("db.orders", SCHEMA)
    assert catalog.table_exists("DB.Orders") and other.table_exists("DB.Orders")
    assert catalog.list_namespaces("AB") == [("AB", "child")]
    with pytest.raises(exceptions.TableAlreadyExistsError):
        catalog.create_table("db.ORDERS", SCHEMA)


def test_a_name_that_is_too_long_is_not_cut(catalog):
    with pytest.raises(OSError, match="too long"):
        catalog.create_namespace("n" * 256)
    assert catalog.list_namespaces() == [("db",)]


def test_rename_register_drop_and_purge(catalog, other):
    shared_catalogs.check_table_names(catalog, other, "db")


def test_connect_takes_the_name_of_the_only_catalog(properties):
    load_catalog("prod", **properties).write("db.t", rows(1))
    assert ids(bergy.connect(properties["uri"]).load_table("db.t")) == [1]


def test_forms_of_uri(server, database, catalog):
    place, secret = f"{HOST}:{server.port}/{database}", quote(PASSWORD, safe="")
    if isinstance(server, MariaDB):
        schemes, tuning = ["mysql", "mariadb+mariadbconnector"], "useSSL=false&serverTimezone=UTC"
        more = [f"mysql://{USER}:{secret}@/{database}?unix_socket={server.folder}/socket&charset=utf8mb4"]
    else:
        schemes, tuning = ["postgres", "postgresql+psycopg"], "sslmode=disable&ApplicationName=a@b"
        more = [f"postgresql://{USER}:{secret}@/{database}?host={HOST}&port={server.port}"]
    for uri in [
        *(f"{scheme}://{USER}:{secret}@{place}" for scheme in schemes),
        f"{schemes[0]}://{USER}:{PASSWORD.replace('%', '%25')}@{place}?connect_timeout=5",
        f"{schemes[0]}://{USER}:{secret}@{HOST}:{free_port()},{place}",
        f"jdbc:{server.scheme.split('+')[0]}://{place}?user={USER}&password={secret}&{tuning}",
        *more,
    ]:
        assert load_catalog("default", uri=uri).list_namespaces() == [("db",)], uri


@only_postgresql
def test_a_schema_holds_a_catalog_of_its_own(server, database, properties, catalog):
    server.execute("CREATE SCHEMA side", database=database)
    load_catalog("default", uri=properties["uri"] + "?currentSchema=side").create_namespace("aside")
    assert catalog.list_namespaces() == [("db",)]
    found = server.execute("SELECT namespace FROM side.iceberg_namespace_properties", database=database)
    assert found == [("aside",)]


def test_errors_name_the_cause_and_no_password(server, database):
    required = "ssl_mode=REQUIRED" if isinstance(server, MariaDB) else "sslmode=require"
    with socket.create_server((HOST, 0)) as silent:
        for uri, cause in [
            (server.uri_of(database, password="wrong s3cret"), "authentication failed|Access denied"),
            (server.uri_of("missing"), "does not exist|Unknown database"),
            (server.uri_of(database, free_port()), "refused|Can't connect"),
            (server.uri_of(database, silent.getsockname()[1]), "timeout expired|handshake"),
            (f"{server.uri_of(database)}?{required}", "does not (support|offer)"),
            (f"{server.uri_of(database)}?ssl=true", "does not support"),
            (f"{server.uri_of(database)}?sslfactory=s3cret", "option .sslfactory"),
            (f"{server.scheme}://{USER}:s3cret/{database}", "bad port"),
        ]:
            with pytest.raises(Exception, match=cause) as raised:
                load_catalog("default", uri=uri, **{"connect-timeout": "1"})
            assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    ("kind", "unverified", "verified"),
    [
        (PostgreSQL, "sslmode=require", "sslmode=verify-full&sslrootcert="),
        (MariaDB, "ssl_mode=REQUIRED", "ssl_ca="),
    ],
    ids=["postgresql", "mariadb"],
)
def test_tls_is_verified_on_request(kind, unverified, verified, tmp_path):
    with kind(has_tls=True) as server:
        for options in (unverified, f"{verified}{server.authority}"):
            assert load_catalog("default", uri=f"{server.uri}?{options}").list_namespaces() == []
        for uri in [
            f"{server.uri}?ssl=true",
            f"{server.uri}?{verified}{certify(tmp_path / 'stranger')}",
            f"{server.uri.replace(HOST, 'localhost')}?{verified}{server.authority}",
        ]:
            with pytest.raises(OSError, match=r"(?i)certificate"):
                load_catalog("default", uri=uri)


def test_no_password_is_shown(server, database, properties):
    bare = f"{server.scheme}://{USER}:{PASSWORD.replace('%', '%25')}@{HOST}:{server.port}/{database}"
    for settings in (properties, properties | {"uri": bare}, jdbc_properties(server, database, properties)):
        catalog = load_catalog("default", **settings)
        catalog.write("db.t", rows(1))
        assert "s3cret" not in f"{catalog!r} {catalog} {catalog.load_table('db.t')!r}"


def test_tables_are_not_made_when_that_is_turned_off(properties):
    with pytest.raises(ValueError, match="lacks iceberg_tables"):
        load_catalog("default", **properties, init_catalog_tables="false")


def test_racing_first_uses_all_succeed(properties):
    start = threading.Barrier(6)

    def first_use(number):
        start.wait()
        load_catalog("default", **properties).write("db.t", rows(number))

    with ThreadPoolExecutor(start.parties) as pool:
        list(pool.map(first_use, range(start.parties)))
    assert ids(load_catalog("default", **properties).load_table("db.t")) == list(range(start.parties))


def test_one_retry_is_enough_among_racing_writers(catalog):
    """Half of them name the two tables in the other order."""
    names = ["db.a", "db.b"]
    for name in names:
        retries = {"commit.retry.num-retries": "1", "commit.retry.min-wait-ms": "1"}
        catalog.create_table(name, SCHEMA, properties=retries)

    def write(number):
        with catalog.transaction() as transaction:
            for name in names[:: 1 if number % 2 else -1]:
                transaction.table(name).append(rows(number))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(30)))
    assert [ids(catalog.load_table(name)) for name in names] == [list(range(30))] * 2


def test_several_tables_change_together_or_not_at_all(catalog):
    for name in ("db.a", "db.b"):
        catalog.write(name, rows(1))
    with pytest.raises(exceptions.NoSuchTableError), catalog.transaction() as transaction:
        transaction.table("db.a").append(rows(2))
        transaction.table("db.b").append(rows(2))
        catalog.drop_table("db.b")
    assert ids(catalog.load_table("db.a")) == [1]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_one_connection_is_reused_and_a_child_has_its_own(proxied, proxy):
    proxied.append(rows(2))
    assert (ids(proxied), proxy.connections) == ([1, 2], 1)
    child = multiprocessing.get_context("fork").Process(target=proxied.append, args=(rows(3),))
    child.start()
    child.join()
    assert (ids(proxied), proxy.connections) == ([1, 2, 3], 2)


def test_a_restart_goes_unnoticed(server, catalog):
    table = catalog.create_table("db.t", SCHEMA)
    server.restart()
    table.append(rows(1))
    assert ids(table) == [1]


def test_a_commit_whose_reply_is_lost_is_found(server, proxied, proxy):
    proxy.once(commit_marker(server), LOSE_REPLY)
    proxied.append(rows(2))
    assert (ids(proxied), proxy.connections) == ([1, 2], 2)


@pytest.mark.parametrize(("fault", "expected"), [(LOSE_REPLY, [1, 2]), (LOSE_REQUEST, [1])])
def test_an_unknown_outcome_keeps_its_files(server, catalog, proxied, proxy, fault, expected):
    proxy.once(commit_marker(server), fault, then=LOSE_REQUEST)
    with pytest.raises(exceptions.CommitStateUnknownException):
        proxied.append(rows(2))
    assert ids(catalog.load_table("db.t")) == expected
    assert len(files_of(proxied, "*.parquet")) == 2


def test_a_connection_lost_before_the_commit_is_a_plain_failure(proxied, proxy):
    before = files_of(proxied)
    proxy.once(b"UPDATE", LOSE_REPLY)
    with pytest.raises(OSError, match=HOST):
        proxied.append(rows(2))
    assert (ids(proxied), files_of(proxied)) == ([1], before)


def test_a_silent_server_times_out(server, database, proxy):
    catalog = load_catalog("default", uri=server.uri_of(database, proxy.port), **{"request-timeout": "1"})
    proxy.once(b"INSERT", STALL)
    with pytest.raises(OSError, match=r"request-timeout|Lost connection"):
        catalog.create_namespace("db")
    catalog.create_namespace("db")
