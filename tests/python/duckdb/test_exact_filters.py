"""DuckDB does not apply a pushed filter again, so ours must keep the rows that its own table would."""

from itertools import permutations, product
from random import Random

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import bergy
from bergy._duckdb._dataset import ScanDataset
from bergy.table._source import Source
from support.edge_table import NAN, PATHS, random_condition, write_edge_table
from support.random_tables import seeds

OPERATORS = ["=", "!=", "<", "<=", ">", ">="]
IS_DUCKDB_1 = duckdb.__version__.startswith("1.")


def spell(path):
    return ".".join('"' + part.replace('"', '""') + '"' for part in path)


class Twins:
    """The view `ours`, and DuckDB's own table `theirs`."""

    def __init__(self, folder):
        self.table, rows = write_edge_table(bergy.connect(folder))
        self.duck = self.table.scan().to_duckdb("ours")
        self.duck.execute("SET TimeZone = 'Asia/Kolkata'")
        self.duck.from_arrow(rows).create("theirs")
        self.constants = {path: self._constants(values) for path, values in PATHS.items()}

    def _constants(self, values):
        found = self.duck.from_arrow(pa.table({"v": values})).project("v::varchar, typeof(v)").fetchall()
        found += [
            (end, found[0][1]) for end in ("infinity", "-infinity") if found[0][1] in ("DATE", "TIMESTAMP")
        ]
        return ["'" + text.replace("'", "''") + f"'::{kind}" for text, kind in found]

    def agree(self, query):
        ours, theirs = (
            sorted(self.duck.sql(query.replace("TWIN", name)).fetchall()) for name in ("ours", "theirs")
        )
        assert ours == theirs, query
        return len(ours)


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    return Twins(tmp_path_factory.mktemp("warehouse"))


@pytest.mark.parametrize("path", PATHS, ids=".".join)
def test_every_comparison_with_every_edge_value(twins, path):
    found = [
        twins.agree(f"select id from TWIN where {spell(path)} {operator} {constant}")
        for operator in OPERATORS
        for constant in twins.constants[path]
    ]
    assert len(set(found)) > 1


@pytest.mark.parametrize("path", PATHS, ids=".".join)
def test_filters_from_joins_and_top_n(twins, path):
    column = spell(path)
    keys = [twins.constants[path][start::2] for start in (0, 1)]
    for some in keys:
        twins.duck.execute(f"create or replace table keys as select unnest([{', '.join(some)}]) as k")
        twins.agree(f"select id from TWIN join keys on {column} = k")
        twins.agree(f"select id, single is null, double is null from TWIN semi join keys on {column} = k")
    for order in ("asc", "desc", "desc nulls first"):
        assert twins.agree(f"select id from TWIN order by {column} {order}, id limit 30") == 30


@pytest.mark.parametrize("seed", seeds("1-3"))
def test_random_filters(twins, seed):
    random = Random(seed)

    def predicate(path, values):
        column, constants = spell(path), twins.constants[path]
        # What DuckDB 1 makes of `<= NaN` among other terms has tests of its own.
        ends = [constant for constant in constants if not (IS_DUCKDB_1 and "'nan'" in constant)]
        forms = [f"{column} {operator} {random.choice(ends)}" for operator in OPERATORS]
        forms += [f"{column} = {random.choice(constants)}", f"{column} is null"]
        forms += [
            f"{column} in ({', '.join(random.choices(constants, k=3))}{end})" for end in ("", "", ", null")
        ]
        forms += [f"{column} between {random.choice(ends)} and {random.choice(ends)}"]
        # DuckDB 1 fails on this inside an OR, for any Arrow source, before it calls us.
        forms += [f"{column} is distinct from {random.choice(constants)}"] * (not IS_DUCKDB_1)
        forms += [f"{column} like 'a%'"] * 2 * (values.type == pa.string())
        return random.choice(forms)

    joiners = ("not ({})".format, "({}) and ({})".format, "({}) or ({})".format)
    found = [
        twins.agree(f"select id from TWIN where {random_condition(random, predicate, *joiners)}")
        for _ in range(150)
    ]
    assert sum(0 < count < 342 for count in found) > 75


def test_at_most_nan_beside_another_real_is_right_or_refused(twins):
    query = "select id, single is null from TWIN where double <= 'nan'::double"
    if IS_DUCKDB_1:
        with pytest.raises(Exception, match="single or double with NaN; write IS NOT NULL"):
            twins.agree(query)
    else:
        twins.agree(query)
    assert twins.agree("select id, single is null from TWIN where double between 0 and 'nan'::double")


def test_at_most_nan_is_never_taken_for_another_columns(make_table, duck):
    rows = pa.table(dict(zip("abc", zip(*product([1.0, NAN, None], repeat=3), strict=True), strict=True)))
    rows = rows.add_column(1, "k", pa.array(range(len(rows))))
    make_table(rows).scan().to_duckdb("ours", duck)
    duck.from_arrow(rows).create("theirs")
    answered = 0
    for (x, y, z), form in product(permutations("abc"), ["{} >= 0", "{} < 5", "k > 0", "true"]):
        for columns in (x, f"{z}, {y}"):
            query = f"select {columns} from TWIN where {form.format(y)} and {x} <= 'nan' order by all"
            try:
                found = duck.sql(query.replace("TWIN", "ours")).fetchall()
            except duckdb.Error as error:
                assert IS_DUCKDB_1
                assert "with NaN; write IS NOT NULL" in str(error)
                continue
            assert repr(found) == repr(duck.sql(query.replace("TWIN", "theirs")).fetchall()), query
            answered += 1
    # Those that read one real, and those where k shows that it is a.
    assert answered >= 12 + 2


def test_nan_from_a_subquery_needs_no_column_where_no_null_is_in_doubt(make_table, duck):
    make_table(pa.table({"y": [1.0, 2.0, None], "x": [1.0, NAN, None]})).scan().to_duckdb("t", duck)
    assert duck.sql("select y from t where x <= (select max(x) from t) order by y").fetchall() == [(1,), (2,)]


def test_fixed_bytes_compare_with_bytes_of_any_length(make_table, duck):
    make_table(pa.table({"h": pa.array([b"aa", b"bb"], pa.binary(2))})).scan().to_duckdb("t", duck)
    for condition in ("h >= 'b'::blob", "h > 'aaa'::blob", "h in ('a'::blob, 'bb'::blob)"):
        assert duck.sql(f"from t where {condition}").fetchall() == [(b"bb",)]


def test_a_long_list_and_a_long_chain(twins):
    assert twins.agree(f"select id from TWIN where id in ({', '.join(map(str, range(1, 9000, 7)))})") == 57
    assert (
        twins.agree(f"select id from TWIN where {' or '.join(f'id = {n}' for n in range(1, 3000, 7))}") == 57
    )


def test_the_scans_limit_comes_before_the_querys_filter(make_table, duck):
    table = make_table(pa.table({"id": range(1000), "x": [NAN, 1.0] * 500}))
    table.scan("id >= 2", limit=4).to_duckdb("t", duck)
    duck.execute("create table keys as select unnest([5, 6, 9]) as k")

    assert duck.sql("select id from t where id > 3 and x > 5").fetchall() == [(4,)]
    assert duck.sql("select id from t join keys on id = k").fetchall() == [(5,)]
    assert duck.sql("select count(*) from t").fetchall() == [(4,)]


def test_a_column_named_like_a_field_of_a_struct(make_table, duck):
    make_table(pa.table({"a": [{"b": 1}, {"b": 2}], "a.c": [2, 1]})).scan().to_duckdb("t", duck)

    assert duck.sql('select "a.c" from t where a.b = 1').fetchall() == [(2,)]
    assert duck.sql('select a.b from t where "a.c" = 1').fetchall() == [(2,)]


def test_an_expression_of_an_unknown_form_is_still_applied(twins):
    scan = twins.table.scan()
    unknown = pc.bit_wise_and(pc.field("id"), 1) == 1

    rows = (
        ScanDataset(Source(scan))
        .scanner(["text", "id"], unknown & (pc.field("id") < 10))
        .to_reader()
        .read_all()
    )

    assert (rows.column_names, rows["id"].to_pylist()) == (["text", "id"], [1, 3, 5, 9])
    assert scan.metrics().files_opened == 1
