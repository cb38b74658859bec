"""Short forms of what contenders give, by which their answers are compared."""

import hashlib

from bench import contenders
from bench.datasets import EVERYTHING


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
