"""Upserts, deletes and compaction."""

from functools import partial

from bench import changes
from bench.answers import digest, digest_of_source, summarise_files
from bench.contenders import Query
from bench.datasets import HUNDREDTH, KEYS
from bench.measure import Faster, Frugal, Row
from bench.workspace import SUFFIXES

MEMORY_LIMIT = 256 * 2**20


def prepare_upsert(name, count, workspace, writer="bergy", factor=1):
    folder, key = workspace.new_folder(), KEYS[name]
    rows, result = changes.make_upsert_rows(workspace.dataset(name, factor), key, count, folder)
    description = f"{count:,} rows, half of them new, by copy-on-write into {name} as {writer} wrote it"
    change = changes.Change(workspace.table(name, writer, factor), folder, rows, key)
    return description, change, digest(result)


def upsert(name, count, writer, workspace):
    description, change, expected = prepare_upsert(name, count, workspace, writer)
    jobs = {package: partial(changes.upsert, package, change) for package in ("bergy", "pyiceberg")}
    goals = [Faster(15, "pyiceberg")]
    if (name, writer) == ("lineitem", "bergy"):
        jobs["spark"] = partial(changes.merge_with_spark, change)
        goals.append(Faster(2, "spark"))
    return Row(description, jobs, summarise_files, goals, expected, doubtful="pyiceberg")


def upsert_memory(workspace):
    description, change, expected = prepare_upsert("lineitem", 1_000_000, workspace)
    return Row(
        f"{description}, with BERGY_MEMORY_LIMIT=256MB",
        {"bergy": partial(changes.upsert_within, MEMORY_LIMIT, change)},
        summarise_files,
        [Frugal(1.5, MEMORY_LIMIT)],
        expected,
        runs_once=True,
    )


def delete(name, writer, workspace):
    change = changes.Change(workspace.table(name, writer), workspace.new_folder())
    column, limit = HUNDREDTH[name]
    return Row(
        f"a scattered 1% of {name} by copy-on-write, from files that {writer} wrote",
        {
            package: partial(changes.delete, package, change, column, limit)
            for package in ("bergy", "pyiceberg")
        },
        summarise_files,
        [Faster(4)],
        digest_of_source(workspace.dataset(name), Query(((column, ">", limit),))),
    )


def compact(name, rows_per_file, workspace):
    metadata, rows = workspace.table_of_small_files(name, rows_per_file)
    change = changes.Change(metadata, workspace.new_folder())
    return Row(
        f"{len(rows) // rows_per_file:,} files of {rows_per_file:,} rows of {name}, which pyiceberg wrote",
        {
            "bergy": partial(changes.compact, change),
            "pyiceberg": partial(changes.read_and_overwrite, change),
            "spark": partial(changes.compact_with_spark, change),
        },
        summarise_files,
        [Faster(10, "pyiceberg"), Faster(5, "spark")],
        digest(rows),
    )


def sort_memory(workspace):
    dataset = workspace.dataset("lineitem")
    limit = dataset.arrow.stat().st_size // 8
    change = changes.Change(workspace.table("lineitem", "bergy"), workspace.new_folder())
    return Row(
        f"sorting lineitem with BERGY_MEMORY_LIMIT={limit / 2**20:.0f}MB, an eighth of its size as Arrow",
        {"bergy": partial(changes.sort_within, limit, change)},
        summarise_files,
        [Frugal(1.5, limit)],
        digest_of_source(dataset),
        runs_once=True,
    )


ROWS = {
    "upsert-10k": partial(upsert, "lineitem", 10_000, "bergy"),
    "upsert-1m": partial(upsert, "lineitem", 1_000_000, "bergy"),
    **{
        f"upsert-events{suffix}": partial(upsert, "events", 10_000, writer)
        for writer, suffix in SUFFIXES.items()
    },
    **{
        f"delete-{name}{suffix}": partial(delete, name, writer)
        for name in HUNDREDTH
        for writer, suffix in SUFFIXES.items()
    },
    "compact-tiny": partial(compact, "lineitem", 500),
    "compact-small": partial(compact, "lineitem", 3000),
    "compact-events": partial(compact, "events", 1000),
    "memory-upsert": upsert_memory,
    "memory-sort": sort_memory,
}
