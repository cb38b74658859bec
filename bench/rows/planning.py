"""From a metadata file to the data files that a scan must read."""

from functools import partial

from bench import contenders
from bench.answers import summarise_plan
from bench.contenders import Query
from bench.datasets import EVERYTHING
from bench.measure import Faster, Row
from bench.workspace import SUFFIXES

TENTH_OF_THE_FILES = Query((("l_orderkey", "<", 5_000_000),))


def plan(query, writer, workspace):
    metadata = workspace.table_of_many_files(writer)
    jobs = {package: partial(contenders.plan, package, metadata, query) for package in ("bergy", "pyiceberg")}
    if query == EVERYTHING:
        jobs["duckdb"] = partial(contenders.plan_with_duckdb, metadata)
    return Row(
        f"the path and row count of each file where {query.where()}, from {writer}'s manifests",
        jobs,
        summarise_plan,
        [Faster(50, "pyiceberg"), Faster(3)],
    )


ROWS = {
    f"plan-{label}{SUFFIXES[writer]}": partial(plan, query, writer)
    for label, query in [("all", EVERYTHING), ("filtered", TENTH_OF_THE_FILES)]
    for writer in ("bergy", "pyiceberg")
}
