"""What the runner costs, beside calling the same functions and writing by hand."""

import datetime as dt
from functools import partial

from bench.answers import summarise_files
from bench.contenders import Written, new_folder
from bench.measure import Row, Within

SINCE = dt.date(1993, 1, 1)
COLUMNS = (
    "l_orderkey",
    "l_partkey",
    "l_suppkey",
    "l_quantity",
    "l_extendedprice",
    "l_discount",
    "l_shipdate",
)


def priced(lineitem: "duckdb.DuckDBPyRelation"):  # noqa: F821
    return lineitem.project("""
        l_orderkey AS order_id, l_partkey AS part, l_suppkey AS supplier, month(l_shipdate)::int AS month,
        (l_extendedprice * (1 - l_discount) / l_quantity * 100)::bigint AS cents
    """)


def usual(priced: "duckdb.DuckDBPyRelation"):  # noqa: F821
    return priced.aggregate("part, median(cents) AS usual_cents, count(*) AS sales")


def scored(priced: "pandas.DataFrame", usual: "pandas.DataFrame"):  # noqa: F821
    rows = priced.merge(usual, on="part")
    rows["score"] = rows.cents / rows.usual_cents
    rows["place"] = rows.groupby("supplier").score.rank(method="min")
    return rows


def graded(scored):
    import pyarrow.compute as pc

    return scored.append_column("is_dear", pc.greater(scored["score"], 1.03))


def hand_on(rows):
    return rows


def open_catalog(metadata, scratch):
    import duckdb  # noqa: F401
    import pandas  # noqa: F401

    import bergy

    folder = new_folder(scratch)
    catalog = bergy.connect(folder)
    catalog.create_namespace("bench")
    catalog.register_table("bench.lineitem", metadata)
    return catalog, lambda: Written(folder / "gold", catalog.load_table("gold.out").metadata_location)


def with_runner(does_work, metadata, scratch):
    from bergy.pipeline import Input, Pipeline

    catalog, written = open_catalog(metadata, scratch)
    pipe = Pipeline("bench", catalog)
    source = Input("bench.lineitem", "l_shipdate >= :since", COLUMNS)
    if does_work:
        pipe.step(priced, reads={"lineitem": source})
        pipe.step(usual)
        pipe.step(scored)
        pipe.step(graded, writes="gold.out", mode="overwrite")
    else:
        pipe.step(hand_on, name="a", reads={"rows": source})
        pipe.step(lambda a: a, name="b")
        pipe.step(lambda b: b, name="c")
        pipe.step(lambda c: c, name="d", writes="gold.out", mode="overwrite")

    def run():
        pipe.run({"since": SINCE}, force=True)
        return written()

    return run


def by_hand(does_work, metadata, scratch):
    import duckdb
    import pyarrow as pa

    catalog, written = open_catalog(metadata, scratch)

    def work(scan):
        connection = scan.to_duckdb("lineitem", duckdb.connect().execute("SET enable_progress_bar = false"))
        lines = priced(connection.view("lineitem")).to_arrow_table()
        parts = usual(connection.from_arrow(lines)).df()
        return graded(pa.Table.from_pandas(scored(lines.to_pandas(), parts), preserve_index=False))

    def run():
        scan = catalog.load_table("bench.lineitem").scan(f"l_shipdate >= '{SINCE}'", COLUMNS)
        catalog.write("gold.out", work(scan) if does_work else scan.to_arrow(), "overwrite")
        return written()

    return run


def summarise(written):
    """The size of the files is that of all the repeats."""
    return summarise_files(written)[0], 0


def four_steps(does_work, workspace):
    arguments = does_work, workspace.table("lineitem", "bergy"), workspace.scratch
    what = "priced in DuckDB, scored in pandas and graded in pyarrow" if does_work else "only handed on"
    return Row(
        f"lineitem {what}, in four steps",
        {"bergy pipeline": partial(with_runner, *arguments), "by hand": partial(by_hand, *arguments)},
        summarise,
        [Within(1.1, "by hand", "seconds")] if does_work else [],
        is_close=True,
    )


ROWS = {"pipeline-four-steps": partial(four_steps, True), "pipeline-idle-steps": partial(four_steps, False)}
