"""What is measured. To add a row, put in ROWS a function from the workspace to a Row."""

import datetime as dt
import hashlib
from decimal import Decimal
from functools import partial

from bench import changes, contenders, remote
from bench.contenders import Query
from bench.measure import Faster, Frugal, Row, Within

EVERYTHING = Query()
# Statistics can find these rows, since lineitem is in the order of its key.
KEY_RANGE = Query((("l_orderkey", ">=", 30_000), ("l_orderkey", "<", 40_000)))
# TPC-H's query 6. Its 2% of the rows are scattered, so nothing can be pruned.
SCATTERED = Query(
    (
        ("l_shipdate", ">=", dt.date(1994, 1, 1)),
        ("l_shipdate", "<", dt.date(1995, 1, 1)),
        ("l_discount", ">=", Decimal("0.05")),
        ("l_discount", "<=", Decimal("0.07")),
        ("l_quantity", "<", Decimal("24.00")),
    ),
    ("l_extendedprice", "l_discount"),
)
LATE_IN_JULY = Query((("month", "=", 7), ("carrier", "=", "UA"), ("dep_delay", ">", 60)))
TENTH_OF_THE_FILES = Query((("l_orderkey", "<", 5_000_000),))

MEMORY_LIMIT = 256 * 2**20
DELAY_SECONDS = 0.02

TABLE_READERS = {
    "bergy": partial(contenders.scan_with_iceberg_api, "bergy"),
    "pyiceberg": partial(contenders.scan_with_iceberg_api, "pyiceberg"),
    "polars": contenders.scan_with_polars,
    "duckdb": contenders.scan_with_duckdb,
}


def digest(rows):
    """Of an Arrow table or a Polars frame, whatever the order of its rows and columns."""
    import polars as pl

    frame = pl.DataFrame(rows)
    return len(frame), frame.select(pl.col(sorted(frame.columns)).to_physical()).hash_rows().sum()


def digest_of_source(dataset, query=EVERYTHING):
    import polars as pl

    return digest(query.on_polars(pl.read_parquet(dataset.parquet)))


def summarise_rows(rows):
    return digest(rows), 0


def summarise_plan(record_counts):
    return (len(record_counts), hashlib.sha256(repr(sorted(record_counts.items())).encode()).hexdigest()), 0


def summarise_count(count):
    return count, 0


def summarise_files(written):
    """A table is read back by PyIceberg, and bare files by Polars."""
    import polars as pl

    files = list(written.folder.rglob("*.parquet"))
    if written.metadata:
        rows = contenders.scan_with_iceberg_api("pyiceberg", written.metadata, EVERYTHING)()
    else:
        rows = pl.read_parquet(files, hive_partitioning=False)
    return digest(rows), sum(file.stat().st_size for file in files)


def scan(name, query, writer, ratio, workspace):
    metadata = workspace.table(name, writer)
    readers = {
        **TABLE_READERS,
        "polars, bare files": contenders.scan_files_with_polars,
        "duckdb, bare files": contenders.scan_files_with_duckdb,
    }
    expected = digest_of_source(workspace.dataset(name), query)
    return Row(
        f"{expected[0]:,} rows of {name}, from files that {writer} wrote",
        {label: partial(reader, metadata, query) for label, reader in readers.items()},
        summarise_rows,
        [Faster(ratio)],
        expected,
    )


def scan_deleted(kind, ratio, peers, workspace):
    import polars as pl

    from bench import deleted

    clean, metadata = deleted.write_table(kind, workspace.table("lineitem", "bergy"), workspace.new_folder())
    source = pl.read_parquet(workspace.dataset("lineitem").parquet)
    expected = digest(source.filter(~deleted.is_deleted(*map(pl.col, deleted.KEY))))
    yardstick = "bergy, no deletes"
    return Row(
        f"{expected[0]:,} of lineitem's {len(source):,} rows, with the others deleted by {kind}",
        {
            "bergy": partial(TABLE_READERS["bergy"], metadata, EVERYTHING),
            yardstick: partial(TABLE_READERS["bergy"], clean, EVERYTHING),
            **{peer: partial(TABLE_READERS[peer], metadata, EVERYTHING) for peer in peers},
        },
        summarise_rows,
        [Within(ratio, yardstick, "seconds"), *(Faster(1, peer) for peer in peers)],
        expected,
        yardstick=yardstick,
    )


def append(name, workspace):
    dataset = workspace.dataset(name)
    writers = {
        "bergy": partial(contenders.append_with_iceberg_api, "bergy"),
        "pyiceberg": partial(contenders.append_with_iceberg_api, "pyiceberg"),
        "polars, bare files": contenders.write_files_with_polars,
        "duckdb, bare files": contenders.write_files_with_duckdb,
    }
    return Row(
        f"{name} from memory, with zstd, partitioned by {', '.join(dataset.partition_by) or 'nothing'}",
        {label: partial(writer, dataset, workspace.scratch) for label, writer in writers.items()},
        summarise_files,
        [Faster(2, "pyiceberg"), Within(1.05, "pyiceberg", "file_bytes")],
        digest_of_source(dataset),
    )


def summarise_upload(uploaded):
    rows, size = remote.read_back(uploaded)
    return digest(rows), size


def on_minio(description, jobs, summarise, dataset, workspace):
    reached = {label: workspace.reach_minio(DELAY_SECONDS) for label in jobs}
    return Row(
        f"{description}, on MinIO behind {DELAY_SECONDS * 1000:g} ms",
        {label: partial(job, reached[label][0]) for label, job in jobs.items()},
        summarise,
        [Faster(1)],
        digest_of_source(dataset),
        relays={label: relay for label, (_, relay) in reached.items()},
    )


def scan_on_minio(name, writer, workspace):
    dataset, (access, _) = workspace.dataset(name), workspace.reach_minio(0)
    job = remote.append_with_iceberg_api(writer, dataset, workspace.scratch, access)
    table = job.run(*job.prepare())
    readers = {
        "bergy": partial(remote.scan_with_iceberg_api, "bergy"),
        "bergy, first scan": partial(
            remote.scan_with_iceberg_api, "bergy", properties={"io.manifest.cache-enabled": "false"}
        ),
        "pyiceberg": partial(remote.scan_with_iceberg_api, "pyiceberg"),
        "polars": remote.scan_with_polars,
        "duckdb": remote.scan_with_duckdb,
        "polars, bare files": remote.scan_files_with_polars,
        "duckdb, bare files": remote.scan_files_with_duckdb,
    }
    jobs = {label: partial(reader, table) for label, reader in readers.items()}
    return on_minio(
        f"all of {name}, from files that {writer} wrote", jobs, summarise_rows, dataset, workspace
    )


def append_on_minio(name, workspace):
    dataset = workspace.dataset(name)
    writers = {
        "bergy": partial(remote.append_with_iceberg_api, "bergy"),
        "pyiceberg": partial(remote.append_with_iceberg_api, "pyiceberg"),
        "polars, bare files": remote.write_files_with_polars,
        "duckdb, bare files": remote.write_files_with_duckdb,
    }
    jobs = {label: partial(writer, dataset, workspace.scratch) for label, writer in writers.items()}
    return on_minio(f"{name} from memory", jobs, summarise_upload, dataset, workspace)


def prepare_upsert(count, workspace):
    folder = workspace.new_folder()
    rows, result = changes.make_upsert_rows(workspace.dataset("lineitem"), count, folder)
    description = f"{count:,} rows into lineitem by its composite key, half of them new, by copy-on-write"
    return description, changes.Change(workspace.table("lineitem", "bergy"), folder, rows), digest(result)


def upsert(count, workspace):
    description, change, expected = prepare_upsert(count, workspace)
    return Row(
        description,
        {
            "bergy": partial(changes.upsert, "bergy", change),
            "spark": partial(changes.merge_with_spark, change),
            "pyiceberg": partial(changes.upsert, "pyiceberg", change),
        },
        summarise_files,
        [Faster(10, "pyiceberg"), Faster(2, "spark")],
        expected,
        doubtful="pyiceberg",
    )


def upsert_memory(workspace):
    description, change, expected = prepare_upsert(1_000_000, workspace)
    return Row(
        f"{description}, with BERGY_MEMORY_LIMIT=256MB",
        {"bergy": partial(changes.upsert_within, MEMORY_LIMIT, change)},
        summarise_files,
        [Frugal(1.5, MEMORY_LIMIT)],
        expected,
        runs_once=True,
    )


def delete(writer, workspace):
    change = changes.Change(workspace.table("lineitem", writer), workspace.new_folder())
    return Row(
        f"a scattered 1% of lineitem by copy-on-write, from files that {writer} wrote",
        {package: partial(changes.delete, package, change) for package in ("bergy", "pyiceberg")},
        summarise_files,
        [Faster(3)],
        digest_of_source(workspace.dataset("lineitem"), Query((("l_partkey", ">", changes.DELETED_PARTS),))),
    )


def compact(rows_per_file, workspace):
    metadata, rows = workspace.table_of_small_files(rows_per_file)
    change = changes.Change(metadata, workspace.new_folder())
    return Row(
        f"{len(rows) // rows_per_file:,} files of {rows_per_file:,} rows of lineitem, which pyiceberg wrote",
        {
            "bergy": partial(changes.compact, change),
            "pyiceberg": partial(changes.read_and_overwrite, change),
            "spark": partial(changes.compact_with_spark, change),
        },
        summarise_files,
        [Faster(8, "pyiceberg"), Faster(5, "spark")],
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


def plan(query, writer, workspace):
    metadata = workspace.table_of_many_files(writer)
    return Row(
        f"the path and row count of each file where {query.where()}, from {writer}'s manifests",
        {package: partial(contenders.plan, package, metadata, query) for package in ("bergy", "pyiceberg")},
        summarise_plan,
        [Faster(20)],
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


# Who writes the table that is read, and what that adds to the row's name.
WRITERS = {"bergy": "", "pyiceberg": "-foreign"}

SCANS = {
    "full-lineitem": ("lineitem", EVERYTHING, 1.2),
    "full-flights": ("flights", EVERYTHING, 1.2),
    "selective-key-range": ("lineitem", KEY_RANGE, 1.5),
    "selective-scattered": ("lineitem", SCATTERED, 1.5),
    "selective-flights": ("flights", LATE_IN_JULY, 1.5),
}

ROWS = {
    **{
        f"scan-{label}{suffix}": partial(scan, name, query, writer, ratio)
        for label, (name, query, ratio) in SCANS.items()
        for writer, suffix in WRITERS.items()
    },
    "deletes-positions": partial(scan_deleted, "positions", 1.25, ["pyiceberg", "polars", "duckdb"]),
    "deletes-vectors": partial(scan_deleted, "vectors", 1.25, ["pyiceberg", "polars", "duckdb"]),
    # PyIceberg and Polars refuse equality deletes, and on this many DuckDB takes all of a machine's memory.
    "deletes-equality": partial(scan_deleted, "equality", 2, []),
    "append-lineitem": partial(append, "lineitem"),
    "append-flights": partial(append, "flights"),
    **{f"s3-scan{suffix}": partial(scan_on_minio, "lineitem", writer) for writer, suffix in WRITERS.items()},
    "s3-append": partial(append_on_minio, "lineitem"),
    "upsert-10k": partial(upsert, 10_000),
    "upsert-1m": partial(upsert, 1_000_000),
    **{f"delete-scattered{suffix}": partial(delete, writer) for writer, suffix in WRITERS.items()},
    "compact-tiny": partial(compact, 500),
    "compact-small": partial(compact, 3000),
    **{
        f"plan-{label}{suffix}": partial(plan, query, writer)
        for label, query in [("all", EVERYTHING), ("filtered", TENTH_OF_THE_FILES)]
        for writer, suffix in WRITERS.items()
    },
    "memory-append": append_memory,
    "memory-scan": scan_memory,
    "memory-upsert": upsert_memory,
    "memory-sort": sort_memory,
}
