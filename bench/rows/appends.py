"""From rows in memory to a committed table."""

from functools import partial

from bench import contenders
from bench.answers import digest, digest_of_source, summarise_files
from bench.floor import codec_floor
from bench.measure import Faster, Row, Within

PACKAGES = ("bergy", "pyiceberg")
COMMITS = 200


def append(name, codec, workspace):
    dataset = workspace.dataset(name)
    writers = {
        **{package: partial(contenders.append_with_iceberg_api, package) for package in PACKAGES},
        "polars, bare files": contenders.write_files_with_polars,
        "duckdb, bare files": contenders.write_files_with_duckdb,
    }

    def floor():
        job = writers["bergy"](dataset, workspace.scratch, codec)
        return codec_floor(contenders.data_files(job.run(*job.prepare()).metadata), True)

    return Row(
        f"{name} from memory, with {codec}, partitioned by {', '.join(dataset.partition_by) or 'nothing'}",
        {label: partial(writer, dataset, workspace.scratch, codec) for label, writer in writers.items()},
        summarise_files,
        [Faster(3, "pyiceberg"), Faster(1.5), Within(1.05, "pyiceberg", "file_bytes")],
        digest_of_source(dataset),
        floor=floor,
    )


def append_shuffled(workspace):
    dataset = workspace.dataset("events")._replace(partition_by=("country",))
    return Row(
        "events from memory, whose rows go at random to 100 partitions",
        {
            package: partial(contenders.append_with_iceberg_api, package, dataset, workspace.scratch)
            for package in PACKAGES
        },
        summarise_files,
        [Faster(5)],
        digest_of_source(dataset),
    )


def small_commits(workspace):
    dataset = workspace.dataset("flights")._replace(partition_by=())
    return Row(
        f"{COMMITS} appends of 100 flights; only Bergy syncs its files",
        {
            package: partial(contenders.commit_one_by_one, package, dataset, workspace.scratch, COMMITS)
            for package in PACKAGES
        },
        summarise_files,
        [Faster(10)],
        digest(contenders.load_rows(dataset)[: 100 * COMMITS]),
    )


ROWS = {
    **{f"append-{name}": partial(append, name, "zstd") for name in ("lineitem", "flights", "events")},
    **{f"append-{name}-snappy": partial(append, name, "snappy") for name in ("lineitem", "events")},
    "append-shuffled": append_shuffled,
    "append-small-commits": small_commits,
}
