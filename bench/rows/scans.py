"""From a metadata file to rows in memory."""

from functools import partial

from bench import contenders
from bench.answers import digest, digest_of_source, summarise_rows
from bench.datasets import EVERYTHING, KEY_RANGE, LATE_IN_JULY, ONE_ROW, SCATTERED, SPARSE
from bench.floor import codec_floor
from bench.measure import Faster, Row, Within
from bench.workspace import SUFFIXES

TABLE_READERS = {
    "bergy": partial(contenders.scan_with_iceberg_api, "bergy"),
    "pyiceberg": partial(contenders.scan_with_iceberg_api, "pyiceberg"),
    "polars": contenders.scan_with_polars,
    "duckdb": contenders.scan_with_duckdb,
}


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
        floor=partial(codec_floor, contenders.data_files(metadata), False) if query == EVERYTHING else None,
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


# The goals on our files and on others'.
SCANS = {
    **{f"full-{name}": (name, EVERYTHING, 1.5, 1.5) for name in ("lineitem", "flights", "events")},
    **{f"sparse-{name}": (name, query, 2, 2) for name, query in SPARSE.items()},
    **{f"one-row-{name}": (name, query, 10, 3) for name, query in ONE_ROW.items()},
    "selective-key-range": ("lineitem", KEY_RANGE, 1.5, 1.5),
    "selective-scattered": ("lineitem", SCATTERED, 1.5, 1.5),
    "selective-flights": ("flights", LATE_IN_JULY, 1.5, 1.5),
}

ROWS = {
    **{
        f"scan-{label}{suffix}": partial(scan, name, query, writer, foreign if suffix else own)
        for label, (name, query, own, foreign) in SCANS.items()
        for writer, suffix in SUFFIXES.items()
        if writer in ("bergy", "pyiceberg") or not (name == "flights" or label.startswith("selective"))
    },
    "deletes-positions": partial(scan_deleted, "positions", 1.25, ["pyiceberg", "polars", "duckdb"]),
    "deletes-vectors": partial(scan_deleted, "vectors", 1.25, ["pyiceberg", "polars", "duckdb"]),
    # PyIceberg and Polars refuse equality deletes, and on this many DuckDB takes all of a machine's memory.
    "deletes-equality": partial(scan_deleted, "equality", 2, []),
}
