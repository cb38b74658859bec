"""The graph, and how rows reach a step and leave it."""

import datetime as dt
import sys
import threading
import types
import uuid
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from bergy import checks
from bergy.exceptions import AuditFailedError
from bergy.pipeline import Input, Pipeline
from bergy.table import DataScan
from support.pipelines import ids_in, intermediates, numbers, step_outcomes
from support.samples import output_of, start_python

SOURCE = {"source": "db.source"}


def test_steps_stay_plain_functions_and_their_parameters_make_the_graph(pipe, catalog):
    @pipe.step(writes="gold.out", checks=[checks.unique("id")])
    def total(doubled, small):
        return pa.concat_tables([doubled, small])

    @pipe.step
    def doubled(small, factor):
        return pa.table({"id": pc.multiply(small["id"], factor)})

    @pipe.step(reads={"source": Input("db.source", row_filter="id < :limit", selected_fields=("id",))})
    def small(source):
        return source

    run = pipe.run(params={"limit": 3, "factor": 10})

    assert doubled(numbers(4), factor=2) == numbers(8)
    assert ids_in(catalog, "gold.out") == [1, 2, 10, 20]
    counts = {name: (step.rows_in, step.rows_out) for name, step in run.steps.items()}
    assert counts == {"small": (2, 2), "doubled": (2, 2), "total": (4, 4)}


@pytest.mark.parametrize(
    ("annotation", "kind"),
    [
        (pa.Table, pa.Table),
        (pa.RecordBatchReader, pa.RecordBatchReader),
        (Iterator[pa.RecordBatch], pa.RecordBatchReader),
        (Iterator[pd.DataFrame], Iterator),
        ("Iterator[pl.DataFrame]", Iterator),
        (pd.DataFrame, pd.DataFrame),
        (pd.DataFrame | None, pd.DataFrame),
        ("pandas.DataFrame", pd.DataFrame),
        ("frames.DuckDBPyRelation | None", duckdb.DuckDBPyRelation),
        ("Optional[pandas.DataFrame]", pd.DataFrame),
        ("None | polars.DataFrame", pl.DataFrame),
        (pl.DataFrame, pl.DataFrame),
        (pl.LazyFrame, pl.LazyFrame),
        ("duckdb.DuckDBPyRelation", duckdb.DuckDBPyRelation),
    ],
    ids=str,
)
def test_an_annotation_chooses_the_form_of_tables_and_of_results(pipe, catalog, annotation, kind):
    seen = []

    def first(source):
        seen.append(source)
        return source

    def second(first):
        seen.append(first)
        return first

    first.__annotations__, second.__annotations__ = {"source": annotation}, {"first": annotation}
    pipe.step(first, reads=SOURCE)
    pipe.step(second, writes="db.out")
    run = pipe.run()

    assert [isinstance(rows, kind) for rows in seen] == [True, True]
    assert ids_in(catalog, "db.out") == [1, 2, 3]
    assert [(step.rows_in, step.rows_out) for step in run.steps.values()] == [(3, 3), (3, 3)]


@pytest.mark.parametrize("annotation", [DataScan, "not_imported.DataScan"])
def test_a_table_can_be_taken_as_a_scan(pipe, catalog, annotation):
    @pipe.step(reads=SOURCE, writes="db.out", checks=lambda scan: scan.count() == 2)
    def large(source: annotation):
        return source.filter("id > 1")

    pipe.run()
    assert ids_in(catalog, "db.out") == [2, 3]


def test_duckdb_queries_name_the_arguments_of_steps_that_run_at_once(pipe, catalog):
    def joined(source: duckdb.DuckDBPyRelation, many: duckdb.DuckDBPyRelation):
        return duckdb.sql("select many.id from source join many on source.id = many.id % 4")

    pipe.step(lambda: numbers(*range(300_000)), name="many")
    for name in "abc":
        pipe.step(joined, name=name, reads=SOURCE)
    run = pipe.run()

    assert [run.steps[name].rows_out for name in "abc"] == [225_000] * 3
    assert not duckdb.sql("from duckdb_views() where view_name like 'bergy_input%'").fetchall()


def test_a_relations_sums_and_uuids_fit_the_table_as_in_a_plain_write(pipe, catalog):
    key = uuid.uuid4()
    catalog.create_table(
        "db.out", pa.schema([("id", pa.int64()), ("share", pa.float64()), ("key", pa.uuid())])
    )

    @pipe.step(reads=SOURCE, writes="db.out")
    def summed(source: duckdb.DuckDBPyRelation):
        return source.aggregate(f"sum(id) as id, 1.5 as share, '{key}'::uuid as key")

    pipe.run()
    assert catalog.load_table("db.out").scan().to_arrow().to_pylist() == [{"id": 6, "share": 1.5, "key": key}]


def test_a_named_index_is_kept_and_categories_may_differ_between_batches(pipe, catalog):
    @pipe.step
    def pieces():
        for word in ("a", "b", "a"):
            yield pd.DataFrame({"word": pd.Categorical([word]), "id": [1]})

    @pipe.step(writes="db.out")
    def grouped(pieces: pd.DataFrame):
        return pieces.astype({"word": "category"}).groupby("word").sum()

    pipe.run()
    assert catalog.load_table("db.out").scan().to_arrow().to_pydict() == {"word": ["a", "b"], "id": [2, 1]}


@pytest.mark.parametrize("kind", ["long", "view", "dictionary", "relation"])
def test_a_large_result_arrives_whole(pipe, kind):
    ids = pa.array(range(1_100_000))
    words = ids[:400_000].cast(pa.string())
    column = {
        "view": words.cast(pa.string_view()),
        "dictionary": pa.chunked_array([words.dictionary_encode(), words[::-1].dictionary_encode()]),
    }.get(kind, ids)
    rows, seen = pa.table({"value": column})[7:], []
    pipe.step(lambda: duckdb.from_arrow(rows) if kind == "relation" else rows, name="made")
    pipe.step(lambda made: seen.append(made), name="reader")  # noqa: PLW0108
    pipe.run()
    assert seen[0]["value"].cast(pa.string()) == rows["value"].cast(pa.string())


def test_a_generator_may_fill_the_same_memory_again(pipe, catalog):
    @pipe.step(writes="db.out")
    def out():
        memory = np.zeros(1, np.int64)
        for number in range(50):
            memory[0] = number
            yield pa.record_batch({"id": memory})

    pipe.run()
    assert ids_in(catalog, "db.out") == list(range(50))


def test_a_result_is_an_ipc_file_that_its_readers_map(pipe, warehouse):
    @pipe.step
    def made():
        return numbers(*range(10_000))

    @pipe.step
    def reader(made):
        address = made["id"].chunk(0).buffers()[1].address
        for line in Path("/proc/self/maps").read_text().splitlines():
            start, end = (int(part, 16) for part in line.split()[0].split("-"))
            if start <= address < end:
                return pa.table({"file": [line.split()[-1]]})
        return None

    pipe.run()
    tables = {str(path): pa.ipc.open_file(path).read_all() for path in intermediates(warehouse)}
    (mapped,) = (table["file"][0].as_py() for table in tables.values() if "file" in table.column_names)
    assert tables[mapped] == made()


STREAMING = """
import sys
from pathlib import Path
import pyarrow as pa
import pyarrow.compute as pc
import bergy
from bergy.pipeline import Pipeline

def peak():
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) // 1024

pipe = Pipeline("large", bergy.connect(sys.argv[1]))

@pipe.step
def made(count):
    batch = pa.record_batch({"id": pa.repeat(7, 2**19)})
    return (batch for _ in range(count))

@pipe.step(writes="db.out")
def raised(made: pa.RecordBatchReader):
    for batch in made:
        yield pa.record_batch({"id": pc.add(batch["id"], 1)})

pipe.run({"count": 20})
before = peak()
run = pipe.run({"count": 150})
print(run.steps["raised"].rows_out, peak() - before)
"""


def test_steps_of_batches_stream(warehouse):
    rows, more_megabytes = map(int, output_of(start_python(STREAMING, warehouse)).split())
    assert rows == 150 * 2**19  # 600 MB
    assert more_megabytes < 100


def test_a_stream_of_no_rows_keeps_its_columns(pipe, catalog):
    @pipe.step(reads={"source": Input("db.source", "id > 9")}, writes="db.out")
    def passed(source: pa.RecordBatchReader):
        yield from source

    pipe.run()
    assert ids_in(catalog, "db.out") == []


def test_a_step_that_yields_nothing_needs_its_table_to_exist(pipe, catalog):
    pipe.step(lambda: iter(()), name="nothing", writes="db.out", mode="overwrite")
    with pytest.raises(ValueError, match="cannot create db.out"):
        pipe.run()
    catalog.write("db.out", numbers(1))
    pipe.run()
    assert ids_in(catalog, "db.out") == []


def test_independent_steps_run_at_once(pipe, catalog):
    meeting = threading.Barrier(3, timeout=60)

    def meet(source):
        meeting.wait()
        return source

    for name in "abc":
        pipe.step(meet, name=name, reads=SOURCE)
    pipe.step(lambda a, b, c: [a, b, c], name="out", writes="db.out")
    pipe.run()
    assert ids_in(catalog, "db.out") == [1, 1, 1, 2, 2, 2, 3, 3, 3]


def test_one_step_at_a_time_runs_in_the_callers_thread(catalog):
    pipe, threads = Pipeline("job", catalog, max_parallel=1), set()
    for name in "abc":
        pipe.step(lambda: threads.add(threading.current_thread()), name=name)
    pipe.run()
    assert threads == {threading.current_thread()}


def test_a_failure_lets_running_steps_finish_and_starts_no_other(pipe):
    has_failed = threading.Event()

    @pipe.step
    def broken():
        has_failed.set()
        raise KeyError("no")

    @pipe.step
    def slow():
        assert has_failed.wait(60)
        return numbers(1)

    pipe.step(lambda slow, broken: slow, name="later")
    with pytest.raises(KeyError):
        pipe.run()
    assert step_outcomes(pipe.history()[0]) == {"broken": "failed", "slow": "succeeded", "later": "pending"}


def test_a_notebook_cell_that_is_run_again_replaces_its_step(pipe, catalog, monkeypatch):
    notebook = types.ModuleType("__main__")
    vars(notebook).update(pipe=pipe, numbers=numbers)
    monkeypatch.setitem(sys.modules, "__main__", notebook)
    cell = "@pipe.step(writes='db.out')\ndef out(): return numbers({})"
    for number in (1, 2):
        exec(cell.format(number), vars(notebook))
        pipe.run()
    assert ids_in(catalog, "db.out") == [1, 2]

    notebook.__file__ = "script.py"
    with pytest.raises(ValueError, match="has a step out already"):
        exec(cell.format(3), vars(notebook))


def as_number(first: int):
    return first


def as_scan(first: DataScan):
    return first


@pytest.mark.parametrize(
    ("steps", "params", "message"),
    [
        ({"a": lambda b: b, "b": lambda c: c, "c": lambda a: a}, {}, "cycle: . -> . -> . -> ."),
        ({"a": lambda a: a}, {}, "cycle: a -> a"),
        ({"a": lambda frist: frist}, {}, "step a takes frist, which is neither.*did you mean first"),
        ({"a": lambda first: first}, {"first": 1}, "first is both a step and a parameter"),
        ({"a": as_number}, {}, "cannot give first of step a as <class 'int'>"),
        ({"a": as_scan}, {}, "cannot take it as a scan"),
        ({"a": lambda first, /: first}, {}, "must take first by name"),
        ({"a": lambda when: when}, {"when": object()}, "parameter when: its type object cannot be recorded"),
    ],
)
def test_a_mistake_in_the_graph_is_an_error_before_anything_runs(pipe, steps, params, message):
    calls = []
    pipe.step(lambda: calls.append(1), name="first")
    for name, function in steps.items():
        pipe.step(function, name=name)
    with pytest.raises((ValueError, TypeError), match=message):
        pipe.run(params)
    assert calls == pipe.history() == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "first"}, "has a step first already"),
        ({"name": "no name"}, "is an identifier"),
        ({"writes": "db.out"}, "and so does step first"),
        ({"writes": "ops.run_history"}, "and so does the history"),
        ({"writes": "db.b", "mode": "replace"}, "unknown mode 'replace'"),
        ({"writes": "db.b", "where": "id = 1"}, "needs mode='overwrite'"),
        ({"mode": "overwrite"}, "need writes="),
        ({"checks": [len]}, "if the step writes a table"),
        ({"reads": ["db.source"]}, "reads maps"),
        ({"reads": {"other": "db.source"}}, "reads other, but its function has no such parameter"),
        ({"reads": {"source": Input("db.source", "id > :least")}}, "needs the parameter least"),
        ({"reads": {"source": Input("db.source", incremental=True)}}, "reaches no output"),
    ],
)
def test_a_mistake_in_a_declaration_is_named(pipe, options, message):
    pipe.step(lambda: numbers(1), name="first", writes="db.out")
    with pytest.raises((ValueError, TypeError), match=message):
        pipe.step(lambda source=None: source, **{"name": "second"} | options)
        pipe.run()
    assert pipe.history() == []


@pytest.mark.parametrize(("result", "message"), [(None, "returned None"), ({"id": [1]}, "got dict")])
def test_a_step_must_give_rows_where_they_are_needed(pipe, result, message):
    pipe.step(lambda: result, name="out", writes="db.out")
    with pytest.raises(TypeError, match=message):
        pipe.run()


def test_a_step_may_wait_for_one_that_only_asserts(pipe, catalog):
    @pipe.step(reads=SOURCE)
    def checked(source, most):
        assert source.num_rows <= most

    @pipe.step(reads=SOURCE, writes="db.out")
    def out(source: pa.RecordBatchReader, checked: None):
        return numbers(int(checked is None))

    with pytest.raises(AssertionError):
        pipe.run({"most": 2})
    pipe.run({"most": 3})
    assert ids_in(catalog, "db.out") == [1]

    @pipe.step
    def framed(checked: pd.DataFrame):
        return checked

    with pytest.raises(TypeError, match="checked returned None"):
        pipe.run({"most": 3})


def test_a_step_that_writes_no_table_is_checked_on_its_rows(pipe, catalog):
    pipe.step(lambda source: source, name="middle", reads=SOURCE, checks=["id < :most", checks.unique("id")])
    pipe.step(lambda middle: middle, name="out", writes="db.out")
    pipe.run({"most": 4})
    with pytest.raises(AuditFailedError, match="step middle failed 1 of 2 checks") as caught:
        pipe.run({"most": 3})
    assert caught.value.failures[0].rows == [{"id": 3}]
    assert ids_in(catalog, "db.out") == [1, 2, 3]


def test_the_options_of_a_write_reach_the_table(pipe, catalog):
    @pipe.step(
        writes="db.out",
        mode="overwrite",
        where="day = :day",
        schema_mode="merge",
        partition_by=["day"],
        sort_by=["id desc"],
        table_properties={"owner": "sales"},
        snapshot_properties={"ticket": "7"},
    )
    def daily(day: dt.date, number):
        return pa.table({"day": [day], "id": [number], f"only_{number}": [True]})

    for day, number in (("2026-07-01", 1), ("2026-07-02", 2), ("2026-07-01", 3)):
        pipe.run({"day": day, "number": number})

    table = catalog.load_table("db.out")
    assert ids_in(catalog, "db.out") == [2, 3]
    assert (table.spec().fields[0].name, len(table.sort_order().fields), len(table.schema().fields)) == (
        "day",
        1,
        5,
    )
    assert (table.properties["owner"], table.current_snapshot().summary["ticket"]) == ("sales", "7")


def test_a_count_of_rows_needs_a_table_to_compare_with(pipe):
    with pytest.raises(ValueError, match="writes no table"):
        pipe.step(lambda: None, name="only", checks=[checks.row_count_within(2)])
