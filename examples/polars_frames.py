"""Reads a table as a LazyFrame, and writes results back. Needs `pip install polars pyarrow`."""

import tempfile

import polars as pl

import bergy


def main(catalog: bergy.catalog.Catalog) -> None:
    readings = pl.LazyFrame({"id": range(90_000)}).with_columns(
        station=pl.format("station-{}", pl.col("id") % 3),
        celsius=(pl.col("id") % 40).cast(pl.Float64),
    )
    catalog.write("weather.readings", readings, partition_by=["station"])
    table = catalog.load_table("weather.readings")

    # Nothing is read before collect(), and then only one station's file.
    station = table.to_polars().filter(pl.col("station") == "station-1")
    print("highest before:", station.select(pl.col("celsius").max()).collect().item())

    # That station reads two degrees high. The frame keeps its snapshot, so it can go into its own table.
    result = table.upsert(station.with_columns(pl.col("celsius") - 2), join_cols=["id"])
    print("rows corrected:", result.rows_updated)

    highest = table.to_polars().group_by("station").agg(pl.col("celsius").max()).sort("station")
    print("highest after:", highest.collect().rows())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as warehouse:
        main(bergy.connect(warehouse))
