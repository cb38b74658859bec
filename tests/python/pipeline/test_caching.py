"""What makes a step run again, and what becomes of old results."""

import datetime as dt
import os
import sys
import textwrap

import pytest

from bergy.pipeline import Input, Pipeline, Run, _state
from support.pipelines import copier, ids_in, intermediates, numbers, step_outcomes
from support.samples import output_of, start_python


def test_a_step_runs_again_when_its_parameters_or_inputs_change(pipe, catalog):
    calls = []

    @pipe.step(reads={"source": Input("db.source", "id >= :least")})
    def first(source):
        calls.append("first")
        return source

    @pipe.step
    def other(number):
        calls.append("other")
        return numbers(number)

    @pipe.step(writes="db.out", mode="overwrite")
    def last(first, other):
        calls.append("last")
        return [first, other]

    def ran(least=1, number=9, **options):
        before = len(calls)
        pipe.run({"least": least, "number": number}, **options)
        return sorted(calls[before:])

    assert ran() == ["first", "last", "other"]
    assert ran() == []
    assert ran(least=2) == ["first", "last"]
    assert ran(number=8) == ["last", "other"]
    assert ran() == []
    catalog.write("db.source", numbers(4))
    assert ran() == ["first", "last"]
    assert ran(force="other") == ["last", "other"]
    assert ran(force=True) == ["first", "last", "other"]
    assert ran() == []
    assert ids_in(catalog, "db.out") == [1, 2, 3, 4, 9]
    with pytest.raises(ValueError, match="no step frist to force; did you mean first"):
        ran(force=["frist"])


def test_what_a_step_reads_from_elsewhere_comes_with_force_or_without_the_cache(catalog, tmp_path):
    for cache, force, expected in ((True, False, [1, 1]), (True, ["read"], [2, 2]), (False, False, [2, 2])):
        pipe = Pipeline(f"{cache}-{force}", catalog)
        pipe.step(lambda: numbers(int((tmp_path / "number").read_text())), name="read", cache=cache)
        pipe.step(lambda read: read, name="out", writes="db.out", mode="overwrite")
        found = []
        for number, forced in ((1, False), (2, force), (2, False)):
            (tmp_path / "number").write_text(str(number))
            pipe.run(force=forced)
            found += ids_in(catalog, "db.out")
        assert found == [1, *expected]


# Each gives N.
CODES = {
    "literal": "def value(): return N",
    "default": "def value(n=N): return n",
    "keyword default": "def value(*, n=N): return n",
    "constant": "RATE = N\ndef value(): return RATE",
    "nested constant": "RATES = {'a': [N]}\ndef value(): return [RATES[key][0] for key in 'a'][0]",
    "closure": "def make(n): return lambda: n\nvalue = make(N)",
    "recursion": "def inner(n): return N if n else value(1)\ndef value(n=0): return inner(n)",
    "partial": "value = functools.partial(max, N, 0)",
    "memo": "@functools.cache\ndef value(): return N",
    "context": "@contextlib.contextmanager\ndef one(): yield N\ndef value():\n with one() as n: return n",
    "dispatch": "by = functools.singledispatch(abs)\nby.register(int, lambda x: N)\nvalue = lambda: by(1)",
    "method": "class A:\n def get(self): return N\nclass B(A): pass\ndef value(): return B().get()",
    "property": "class A:\n @property\n def n(self): return N\na = A()\ndef value(): return a.n",
    "dataclass": "@dataclasses.dataclass\nclass A:\n n: int\na = A(N)\ndef value(): return a.n",
    "enum": "class A(enum.Enum):\n B = N\ndef value(): return A.B.value",
    "unpicklable": "class A:\n def __reduce__(self): raise TypeError\na = A()\na.n = N\nvalue = lambda: a.n",
    "attribute": "def value(): return value.n\nvalue.n = N",
    "numpy": "big = np.zeros(10_000, int)\nbig[5_000] = N\ndef value(): return int(big.sum())",
    "strided numpy": "big = np.array([0, 0, N, 0])[::2]\ndef value(): return int(big.sum())",
    "pandas": "frame = pd.DataFrame({'n': ['N']})\ndef value(): return int(frame.n[0])",
    "polars": "frame = pl.DataFrame({'n': [N]})\ndef value(): return frame.item()",
    "arrow": "rows = pa.table({'n': [N]})\ndef value(): return rows['n'][0].as_py()",
    "query": "rates = pa.table({'n': [N]})\nvalue = lambda: duckdb.sql('select n from rates').fetchone()[0]",
    "query in a dict": "r = pa.table({'n': [N]})\nq = {0: 'from r'}\nvalue = lambda: first(duckdb.sql(q[0]))",
    "query in parts": "r = pa.table({'n': [N]})\ndef value(t='r'): return first(duckdb.sql(f'from {t}'))",
    "table by name": "r = pa.table({'n': [N]})\ndef value(): return first(duckdb.table('r'))",
    "pandas query": "n = N\ndef value(q='x == @n'): return int(pd.DataFrame({'x': [1, 2]}).query(q).x.sum())",
    "relation": "rows = duckdb.sql('select N')\ndef value(): return first(rows)",
    "expression": "e = duckdb.ConstantExpression(N)\nvalue = lambda: first(duckdb.sql('select 0').select(e))",
    "ufunc": "one = np.frompyfunc(lambda x: N, 1, 1)\ndef value(): return one(0)",
    "view of a dict": "rates = {'a': N}.values()\ndef value(): return sum(rates)",
    "module handed on": "import helpers\ndef rate(of): return of.RATE\ndef value(): return rate(helpers)",
    "late module handed on": "def value():\n import helpers as h\n return getattr(h, 'RATE')",
    "library function": "pick = (min, max)[N - 1]\ndef value(): return pick(1, 2)",
    "module": "import helpers\ndef value(): return helpers.get()",
    "from module": "from helpers import get as value",
    "late import": "def value():\n import helpers\n return helpers.get()",
}
PRELUDE = """
import contextlib, dataclasses, enum, functools
import duckdb, numpy as np, pandas as pd, polars as pl, pyarrow as pa
def first(relation): return relation.fetchall()[0][0]
def out(): return pa.table({"id": [value()]})
"""


@pytest.mark.parametrize("code", CODES)
def test_a_change_in_what_the_code_reaches_is_seen_and_a_move_is_not(catalog, tmp_path, monkeypatch, code):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(number, padding=""):
        # All of a module that is handed on counts.
        unused = padding.partition("def")[0] if "handed on" in code else padding
        (tmp_path / "helpers.py").write_text(f"{unused}RATE = {number}\ndef get(): return RATE")
        sys.modules.pop("helpers", None)
        names = {"__name__": "__main__"}
        exec(PRELUDE + padding + CODES[code].replace("N", str(number)), names)
        pipe = Pipeline("job", catalog)
        pipe.step(names["out"], writes="db.out", mode="overwrite")
        return pipe.run().steps["out"].outcome, *catalog.load_table("db.out").scan().to_arrow()[
            "id"
        ].to_pylist()

    found = [run(1), run(1, "# A remark.\ndef unused(): pass\n"), run(2)]
    sys.modules.pop("helpers", None)
    assert found == [("succeeded", 1), ("cached", 1), ("succeeded", 2)]


def test_a_value_that_changes_in_place_between_runs_is_seen(pipe, catalog):
    settings = {"number": 1, "calls": 0}

    @pipe.step(writes="db.out")
    def out():
        settings["calls"] += 1
        return numbers(settings["number"])

    pipe.run()
    pipe.run()
    settings["number"] = 2
    pipe.run()
    assert (settings["calls"], ids_in(catalog, "db.out")) == (2, [1, 1, 2])


def test_a_new_process_finds_the_results(catalog, warehouse):
    script = textwrap.dedent("""
        import dataclasses, logging, sys, threading
        import bergy, pandas as pd
        WORDS, LOG, LOCK = {"a", "b", "c", "d"}, logging.getLogger("job"), threading.Lock()
        RATES, CATALOG = pd.DataFrame({"word": ["a"]}), bergy.connect(sys.argv[1])

        @dataclasses.dataclass
        class Settings:
            least: int = 2

        pipe = bergy.pipeline.Pipeline("job", CATALOG)

        @pipe.step(reads={"source": bergy.pipeline.Input("db.source", "id in (1, 2, 3)")})
        def only(source: pd.DataFrame, settings=Settings()):
            with LOCK:
                LOG.debug("%s %s %s", WORDS, RATES, CATALOG in {"x", "y", "z"})
            return source[source.id >= settings.least]

        print(pipe.run().steps["only"].outcome)
    """)
    found = [output_of(start_python(script, warehouse, PYTHONHASHSEED=seed)) for seed in "12"]
    assert found == ["succeeded", "cached"]


def test_a_replaced_table_or_a_new_column_is_a_change(pipe, catalog):
    pipe.step(
        lambda source: source, name="out", reads={"source": "db.source"}, writes="db.out", schema_mode="merge"
    )
    pipe.run()
    catalog.load_table("db.source").update_schema().union_by_name(
        numbers().rename_columns(["more"]).schema
    ).commit()
    pipe.run()
    assert catalog.load_table("db.out").schema().column_names == ["id", "more"]


@pytest.mark.parametrize("harm", ["cut", "delete", "restart"])
def test_a_result_that_may_be_damaged_is_made_again(catalog, warehouse, monkeypatch, harm):
    pipe = copier(catalog, step={"mode": "overwrite"})
    pipe.run()
    for path in intermediates(warehouse):
        if harm == "restart":
            monkeypatch.setattr(_state, "_boot", lambda: "another")
        else:
            path.unlink() if harm == "delete" else path.write_bytes(path.read_bytes()[:-9])
    assert step_outcomes(pipe.run()) == {"kept": "succeeded", "out": "succeeded"}
    assert ids_in(catalog, "db.out") == [1, 2, 3]


def test_only_the_latest_runs_keep_their_intermediates(catalog, tmp_path):
    pipe = Pipeline("job", catalog, state_dir=tmp_path / "state")
    pipe.step(lambda: numbers(0), name="constant")
    pipe.step(lambda number: numbers(number + 1), name="varying")
    runs = [pipe.run({"number": number}) for number in range(8)]

    assert len(intermediates(tmp_path / "state")) == 1 + 5
    assert [run.steps["constant"].outcome for run in runs] == ["succeeded"] + ["cached"] * 7


@pytest.mark.parametrize("saves", [2, 3000])
def test_a_record_that_was_cut_off_gives_way_to_the_one_before(tmp_path, saves):
    folder = _state.RunFolder(tmp_path)
    for attempt in range(saves):
        folder.save(Run("id", "job", {"text": "x" * 1000}, attempt=attempt))
    (record,) = tmp_path.iterdir()
    os.truncate(record, record.stat().st_size - 1)

    assert folder.load().attempt == saves - 2
    assert record.stat().st_size < 2**21


def test_intermediates_go_by_age_but_not_from_under_a_live_run(catalog, warehouse):
    def make(name, function):
        pipe = Pipeline("job", catalog, keep_intermediates=dt.timedelta())
        pipe.step(lambda: numbers(7), name="first")
        pipe.step(function, name="middle", cache=False)
        pipe.step(lambda first, middle: first, name="last", writes=f"db.{name}")
        return pipe

    def run_another(first):
        make("inner", lambda first: first).run()
        return first

    make("outer", run_another).run()
    assert ids_in(catalog, "db.inner") == ids_in(catalog, "db.outer") == [7]
    assert not intermediates(warehouse)
