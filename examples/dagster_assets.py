"""Two daily Dagster assets, kept in Iceberg tables. Needs `pip install "bergy[dagster,polars]"`."""

import tempfile
from datetime import date

import dagster
import polars as pl

from bergy.integrations.dagster import IcebergIOManager

DAYS = dagster.DailyPartitionsDefinition(start_date="2025-07-01", end_date="2025-07-03")
BY_DAY = {"iceberg/partition_expr": "day"}


@dagster.asset(partitions_def=DAYS, metadata=BY_DAY)
def orders(context: dagster.AssetExecutionContext) -> pl.DataFrame:
    return pl.DataFrame({"day": date.fromisoformat(context.partition_key), "amount": [40.0, 25.0]})


@dagster.asset(partitions_def=DAYS, metadata=BY_DAY)
def revenue(orders: pl.LazyFrame) -> pl.LazyFrame:
    return orders.group_by("day").agg(total=pl.sum("amount"))  # of this run's day alone


with tempfile.TemporaryDirectory() as folder:
    manager = IcebergIOManager(
        namespace="lake",
        catalog_properties={"type": "sql", "uri": f"sqlite:///{folder}/catalog.db", "warehouse": folder},
    )
    for day in "2025-07-01", "2025-07-02", "2025-07-02":  # a second run replaces the day's rows
        dagster.materialize([orders, revenue], resources={"io_manager": manager}, partition_key=day)
    manager.optimize("orders")

    table = manager.load_table("orders")
    print(f"lake.orders has {table.scan().count()} rows in {len(table.inspect.partitions())} partitions")
    totals = manager.load_table("revenue").scan().to_polars().sort("day")
    print("revenue:", {str(day): total for day, total in totals.rows()})
