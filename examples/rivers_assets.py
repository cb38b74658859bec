"""Two daily rivers assets, kept in Iceberg tables. Needs `pip install "bergy[rivers,duckdb]"`."""

import tempfile
from datetime import date, datetime

import duckdb
import pyarrow as pa
import rivers

from bergy.integrations.rivers import IcebergAsset, IcebergIOHandler

DAYS = rivers.PartitionsDefinition.daily(datetime(2025, 7, 1), datetime(2025, 7, 3))
BY_DAY = {"iceberg/partition_expr": "day"}


def main(folder: str) -> None:
    handler = IcebergIOHandler(
        namespace="lake",
        catalog_properties={"type": "sql", "uri": f"sqlite:///{folder}/catalog.db", "warehouse": folder},
    )

    # A class of this kind also has the actions delete, expire_snapshots, optimize and vacuum.
    class Orders(IcebergAsset):
        name = "orders"
        io_handler = handler
        partitions_def = DAYS
        metadata = BY_DAY

        @classmethod
        def materialize(cls, context: rivers.AssetExecutionContext) -> pa.Table:
            day = date.fromisoformat(context.partition_key)
            return pa.table({"day": [day, day], "amount": [40.0, 25.0]})

    @rivers.Asset(io_handler=handler, partitions_def=DAYS, metadata=BY_DAY)
    def revenue(orders: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
        return orders.aggregate("day, sum(amount) as total")  # of this run's day alone

    repository = rivers.CodeRepository([Orders, revenue])
    for day in "2025-07-01", "2025-07-02", "2025-07-02":  # a second run replaces the day's rows
        repository.materialize(partition_key=rivers.PartitionKey.single(day))
    repository.run_action("optimize", ["orders"])

    table = handler.load_table("orders")
    print(f"lake.orders has {table.scan().count()} rows in {len(table.inspect.partitions())} partitions")
    totals = handler.load_table("revenue").scan().to_arrow().sort_by("day").to_pylist()
    print("revenue:", {str(row["day"]): row["total"] for row in totals})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as warehouse:
        main(warehouse)
