"""How time and memory follow the size of the work."""

import os
from functools import partial

from bench import changes, contenders, histories
from bench.answers import digest, digest_of_source, summarise_count, summarise_files, summarise_rows
from bench.datasets import EVERYTHING
from bench.measure import Faster, Row, Under, Within
from bench.rows.rewrites import prepare_upsert
from bench.workspace import FILES_TO_PLAN, SMALL_FILES

# Of lineitem's usual size, at 1x and at 10x.
SMALL, LARGE = 0.2, 2
MILLION = 1_000_000


# Each gives a contender, how to summarise its output, and the right answer.
def scan(factor, workspace):
    metadata = workspace.table("lineitem", "bergy", factor)
    job = partial(contenders.scan_with_iceberg_api, "bergy", metadata, EVERYTHING)
    return job, summarise_rows, digest_of_source(workspace.dataset("lineitem", factor))


def append(factor, workspace):
    dataset = workspace.dataset("lineitem", factor)
    job = partial(contenders.append_with_iceberg_api, "bergy", dataset, workspace.scratch)
    return job, summarise_files, digest_of_source(dataset)


def upsert(factor, workspace):
    _, change, expected = prepare_upsert("lineitem", int(10_000 * factor), workspace, factor=factor)
    return partial(changes.upsert, "bergy", change), summarise_files, expected


def compact(factor, workspace):
    metadata, rows = workspace.table_of_small_files("lineitem", 3000, int(SMALL_FILES * factor / LARGE))
    job = partial(changes.compact, changes.Change(metadata, workspace.new_folder()))
    return job, summarise_files, digest(rows)


def growth(work, workspace):
    job, summarise, expected = work(LARGE, workspace)
    return Row(
        f"to {work.__name__} {expected[0]:,} rows of lineitem, and a tenth of them",
        {"10x the rows": job, "1x the rows": work(SMALL, workspace)[0]},
        summarise,
        [Within(12, "1x the rows", "seconds")],
        expected,
        yardstick="1x the rows",
    )


def with_threads(count, job):
    os.environ["BERGY_THREADS"] = str(count)
    return job()


def threads(work, workspace):
    job, summarise, expected = work(1, workspace)
    return Row(
        f"to {work.__name__} {expected[0]:,} rows of lineitem",
        {"two threads": partial(with_threads, 2, job), "one thread": partial(with_threads, 1, job)},
        summarise,
        [Faster(1.8, "one thread")],
        expected,
        is_close=True,
    )


def million_files(workspace):
    copies = MILLION // FILES_TO_PLAN
    metadata = histories.repeat_manifests(
        workspace.table_of_many_files("bergy"), copies, workspace.new_folder()
    )
    return Row(
        f"planning a table that lists the manifests of plan-all {copies} times",
        {"bergy": partial(histories.count_planned_files, metadata)},
        summarise_count,
        [Under(500e6)],
        copies * int(FILES_TO_PLAN * workspace.scale),
        runs_once=True,
    )


def many_snapshots(workspace):
    dataset, source = workspace.dataset("flights"), workspace.table("flights", "bergy")

    def job(count):
        metadata = histories.repeat_snapshot(source, count, workspace.new_folder())
        return partial(histories.open_and_append, changes.Change(metadata, workspace.new_folder()), dataset)

    return Row(
        "opening a table, and appending a row",
        {"10,000 snapshots": job(10_000), "1,000 snapshots": job(1_000)},
        histories.count_snapshots,
        [Within(12, "1,000 snapshots", "seconds")],
        10_001,
        yardstick="1,000 snapshots",
    )


def memory(description, contender, workspace):
    sizes = {"10x the rows": 10, "1x the rows": 1}
    return Row(
        description,
        {
            label: partial(contender, copies, workspace.streamed_folder(copies))
            for label, copies in sizes.items()
        },
        summarise_count,
        [Within(1.5, "1x the rows", "peak_bytes")],
        runs_once=True,
    )


def append_memory(workspace):
    contender = partial(contenders.stream_append, workspace.dataset("lineitem"))
    return memory("lineitem streamed from Parquet into a table", contender, workspace)


def scan_memory(workspace):
    for copies in (1, 10):
        if not workspace.streamed_folder(copies).exists():
            contenders.stream_append(
                workspace.dataset("lineitem"), copies, workspace.streamed_folder(copies)
            )()
    return memory("lineitem streamed out of a table", contenders.stream_scan, workspace)


ROWS = {
    **{f"growth-{work.__name__}": partial(growth, work) for work in (scan, append, upsert, compact)},
    "growth-files": million_files,
    "growth-snapshots": many_snapshots,
    **{f"threads-{work.__name__}": partial(threads, work) for work in (scan, append, upsert, compact)},
    "memory-append": append_memory,
    "memory-scan": scan_memory,
}
