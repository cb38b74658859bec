import datetime as dt
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest

import bergy
from bergy.exceptions import NoSuchTableError
from support.edge_table import write_edge_table
from support.samples import output_of, start_python


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    catalog = bergy.connect(tmp_path_factory.mktemp("warehouse"))
    catalog.write("shop.orders", pa.table({"id": [1, 2, 3], "day": [dt.date(2026, 7, n) for n in (1, 2, 3)]}))
    for number, name in enumerate(
        [
            "old.orders",
            "a.b.c.deep",
            ("My Shop", 'it\'s "é"'),
            "o.id",
            "shop.Twin",
            "shop.twin",
            "main.order",
        ],
        10,
    ):
        catalog.write(name, pa.table({"id": [number]}))
    return catalog


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("select sum(orders.id) from shop.orders", 6),
        ("select sum(shop.orders.id) from SHOP.Orders where shop.orders.id > 1", 5),
        ("select shop.orders.* exclude (day) from shop.orders order by 1 limit 1", 1),
        ("select max(o.id) from shop.orders o", 3),
        ('select max("o".id) from shop.orders as "o"', 3),
        ("select max(o.id) from o: shop.orders", 3),
        ("select max(n) from shop . orders t(n, d)", 3),
        ("select max(shop.orders.id + old.orders.id) from shop.orders, old.orders", 13),
        ("select count(*) from (select * from shop.orders join old.orders using (id))", 0),
        ("select max(orders.id) from shop.orders where id < (select orders.id from old.orders)", 3),
        ("select (select max(orders.id) from old.orders, (from shop.orders)) from (select 9 id) orders", 10),
        ("select count(*) from shop.orders where exists (from o.id orders where shop.orders.id = 1)", 1),
        ("select count(*) from shop.orders a join shop.orders b using (id)", 3),
        ("select count(*) from (shop.orders left join a.b.c.deep on true), o.id", 3),
        ("select count(*) from shop.orders a join o.id b on a.id in (1, b.id), old.orders", 1),
        ("with orders as (from shop.orders where id > 1) select count(*) from orders x, orders y", 4),
        ("select (select id from a.b.c.deep)", 11),
        ('from "My Shop"."it\'s ""é"""', 12),
        ("from shop.Twin", 14),
        ("from shop.twin;", 15),
        ("from main.order", 16),
        ("select 'from shop.orders' /* from x.y /* ' */ */ -- '\n from o.id", "from shop.orders"),
        ("select $q$ from o.id $q$", " from o.id "),
        ("select count(*) from shop.orders o where 1 is distinct from o.id", 2),
        ("select max(extract(day from o.day)) from shop.orders o group by o.id > 9, o.id > 8", 3),
        ("select count(*) from (describe shop.orders)", 2),
        ("select count(*) from (summarize shop.orders)", 2),
        ('select sum("2") from (pivot shop.orders on id using count(*))', 1),
        ("create table mine as from shop.orders; select count(*) from memory.main.mine", 3),
    ],
)
def test_tables_are_found_wherever_a_query_names_them(shop, query, expected):
    assert shop.sql(query).fetchall() == [(expected,)]


@pytest.mark.parametrize("inner", ["old.orders", "old.orders orders", "(select 2 id) as orders"])
def test_a_column_never_falls_to_another_table_of_the_same_last_name(shop, inner):
    with pytest.raises(ValueError, match=r"give shop\.orders an alias"):
        shop.sql(f"from shop.orders where not exists (from {inner} where orders.id = shop.orders.id)")


def test_a_name_that_fits_no_table_or_two(shop):
    for name in ("shop.missing", "missing.orders", "main.missing", "a.b.missing"):
        with pytest.raises(NoSuchTableError, match=name):
            shop.sql(f"select * from {name}")
    with pytest.raises(ValueError, match="shop.Twin and shop.twin"):
        shop.sql("from shop.TWIN")
    with pytest.raises(duckdb.BinderException, match="nothing"):
        shop.sql("select nothing from shop.orders")


@pytest.mark.parametrize(
    ("condition", "params"),
    [
        ("id > ? and '?' != ?", [1, "it's"]),
        ("id > $2 and day > $1", (dt.date(2020, 1, 1), Decimal("1.5"))),
        ("day >= $Since and $none is null", {"since": "2026-07-02", "none": None}),
        ("id in ? limit ?", [[2, 3], 5]),
        ("id > 1 and ? != ?", ["a\0b", "'; drop table x; --"]),
    ],
)
def test_parameters(shop, condition, params):
    assert shop.sql(f"select id from shop.orders where {condition}", params).fetchall() == [(2,), (3,)]


def test_parameters_that_do_not_fit_are_refused(shop):
    with pytest.raises(duckdb.InvalidInputException, match="arameter"):
        shop.sql("from shop.orders where id = ?", [1, 2])
    for key in ("?", "(?)", "day, ?"):
        with pytest.raises(duckdb.Error, match="ORDER BY"):
            shop.sql(f"from shop.orders order by {key} desc", [1])


def test_a_relation_keeps_its_snapshot_beside_later_ones_on_its_connection(make_table, catalog, duck):
    table = make_table(pa.table({"id": [1]}))
    duck.execute("create schema own; create table own.ids as select unnest([1, 2]) as id")
    query = "select count(*) from db.t0 join own.ids using (id)"
    before = catalog.sql(query, connection=duck)
    table.append(pa.table({"id": [2]}))
    after = catalog.sql(query, connection=duck)

    assert [relation.fetchall() for relation in (before, after, before)] == [[(1,)], [(2,)], [(1,)]]
    assert before.union(after).fetchall() == [(1,), (2,)]


def test_every_type_can_be_written_straight_back(catalog):
    table, rows = write_edge_table(catalog)
    before = table.scan().to_arrow().drop_columns("nanos_utc").sort_by("id")

    table.overwrite(catalog.sql("select * exclude (nanos_utc) from db.edges"))

    after = table.scan().to_arrow().drop_columns("nanos_utc").sort_by("id")
    assert len(after) == len(rows)
    assert str(after.to_pandas(timestamp_as_object=True).to_dict()) == str(
        before.to_pandas(timestamp_as_object=True).to_dict()
    )


def test_sums_and_constants_fit_the_columns_that_they_go_to(make_table, catalog):
    table = make_table(pa.table({"id": [1, 2], "x": [0.5, 1.0], "note": ["a", "b"]}))

    table.append(catalog.sql("select sum(id) as id, 1.5 as x, null::text as note from db.t0"))

    assert table.scan("id = 3").to_arrow().to_pylist() == [{"id": 3, "x": 1.5, "note": None}]


# In a process of its own, since a deadlock would stop every test. The rows would not fit DuckDB's memory.
WRITER = """
import sys
import duckdb, pyarrow as pa
import bergy

catalog = bergy.connect(sys.argv[1])
catalog.write("db.t", pa.table({"id": range(100_000), "text": ["a"] * 100_000}))
table = catalog.load_table("db.t")
table.append(catalog.sql("select id + 100000 as id, text from db.t"))
table.upsert(catalog.sql("select a.id, 'b' as text from db.t a join db.t b using (id) where id < 9"), ["id"])
table.overwrite(table.scan(selected_fields=["ID", "TEXT"], case_sensitive=False).to_duckdb("t").sql("from t"))
quiet = duckdb.connect().execute("set enable_progress_bar = false")
wide = catalog.sql("select id, repeat(text, 200) as text from db.t, range(25)", connection=quiet)
catalog.write("db.wide", wide)
print(table.scan("text = 'b'").count(), catalog.load_table("db.wide").scan().count())
# getrusage would count the peak of the process that started this one.
print(int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]) // 1024)
"""


def test_a_result_streams_back_into_a_table_that_it_reads(warehouse):
    updated, written, megabytes = map(int, output_of(start_python(WRITER, warehouse)).split())

    assert (updated, written) == (9, 5_000_000)
    assert megabytes < 800, "the rows are 1,060 MB"
