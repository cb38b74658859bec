"""From a text file to zstd Parquet: for Bergy, a committed table."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from bench import contenders
from bench.answers import digest, summarise_files
from bench.contenders import Written
from bench.measure import Faster, Prepared, Row

# Bergy's own, and faster than the peers' default.
ZSTD_LEVEL = 1


def in_new_folder(parent, write):
    return Prepared(lambda: [contenders.new_folder(parent)], lambda folder: write(folder) or Written(folder))


def load_with_command(csv, _schema, parent):
    def load(folder):
        command = [Path(sys.executable).with_name("bergy"), "load", "bench.t", csv, "--warehouse", folder]
        subprocess.run(command, check=True, capture_output=True)
        return Written(folder, str(max(folder.rglob("*.metadata.json"))))

    return in_new_folder(parent, load)


def convert_with_polars(csv, schema, parent):
    import polars as pl

    types = pl.from_arrow(schema.empty_table()).schema

    def convert(folder):
        pl.scan_csv(csv, schema=types).sink_parquet(
            folder / "rows.parquet", compression="zstd", compression_level=ZSTD_LEVEL, maintain_order=False
        )

    return in_new_folder(parent, convert)


def convert_with_duckdb(csv, schema, parent):
    connection = contenders.connect_duckdb()
    empty = connection.from_arrow(schema.empty_table())
    types = dict(zip(empty.columns, map(str, empty.types), strict=True))

    def convert(folder):
        connection.execute(
            f"COPY (FROM read_csv('{csv}', auto_detect = false, header = true, columns = {types})) "
            f"TO '{folder}' (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL {ZSTD_LEVEL}, "
            "PER_THREAD_OUTPUT)"
        )

    return in_new_folder(parent, convert)


def convert_with_pyarrow(csv, schema, parent):
    import pyarrow.csv
    import pyarrow.parquet as pq

    cores = len(os.sched_getaffinity(0))

    def convert(folder):
        rows = pyarrow.csv.read_csv(csv, convert_options=pyarrow.csv.ConvertOptions(column_types=schema))
        share = -(-len(rows) // cores)

        # Its writer has one thread, so each core gets a file.
        def write(part):
            some = rows.slice(part * share, share)
            pq.write_table(some, folder / f"{part}.parquet", compression="zstd", compression_level=ZSTD_LEVEL)

        with ThreadPoolExecutor(cores) as threads:
            list(threads.map(write, range(cores)))

    return in_new_folder(parent, convert)


def load_csv(name, workspace):
    import polars as pl
    import pyarrow as pa

    dataset = workspace.dataset(name)
    csv = dataset.parquet.with_suffix(".csv")
    if not csv.exists():
        draft = workspace.new_folder() / csv.name
        pl.scan_parquet(dataset.parquet).sink_csv(draft)
        draft.rename(csv)

    # The types that text gives.
    rows = pl.read_parquet(dataset.parquet).with_columns(
        pl.selectors.decimal().cast(pl.String).cast(pl.Float64), pl.selectors.integer().cast(pl.Int64)
    )
    empty = rows.clear().to_arrow(compat_level=pl.CompatLevel.oldest())
    schema = pa.schema(
        field.with_type(pa.string()) if field.type == pa.large_string() else field for field in empty.schema
    )
    loaders = {
        "bergy": load_with_command,
        "polars, bare files": convert_with_polars,
        "duckdb, bare files": convert_with_duckdb,
        "pyarrow, bare files": convert_with_pyarrow,
    }
    return Row(
        f"{name} from {csv.stat().st_size / 1e6:.0f} MB of CSV; the peers are told the types, "
        "which Bergy infers in a new command, whose memory is not counted",
        {label: partial(loader, csv, schema, workspace.scratch) for label, loader in loaders.items()},
        summarise_files,
        [Faster(1.5)],
        digest(rows),
    )


ROWS = {"load-csv": partial(load_csv, "lineitem")}
