"""Queries tables with DuckDB, and writes a result back. Needs `pip install duckdb pyarrow`."""

import tempfile

import bergy

ORDERS = """
    SELECT id, date '2026-07-01' + (id % 10)::int AS day, id % 3 AS shop_id, (id % 100)::double AS amount
    FROM range(100000) AS numbers(id)
"""
SHOPS = "FROM (VALUES (0, 'Lisbon'), (1, 'Oslo'), (2, 'Turin')) AS shops(shop_id, city)"


def main(catalog: bergy.catalog.Catalog) -> None:
    catalog.write("shop.orders", catalog.sql(ORDERS), partition_by=["day"])
    catalog.write("shop.shops", catalog.sql(SHOPS))

    # The result streams into a new table. Of the orders, only the files of the last two days are opened.
    revenue = catalog.sql(
        """SELECT city, sum(amount) AS revenue FROM shop.orders JOIN shop.shops USING (shop_id)
           WHERE day >= ? GROUP BY city""",
        ["2026-07-09"],
    )
    catalog.write("shop.revenue", revenue)
    print(catalog.sql("FROM shop.revenue ORDER BY city").fetchall())

    # A scan is a view of one snapshot, for any number of queries.
    scan = catalog.load_table("shop.orders").scan()
    connection = scan.to_duckdb("orders")
    ((count,),) = connection.sql("SELECT count(id) FROM orders WHERE day = '2026-07-04'").fetchall()
    print(f"{count} orders, from {scan.metrics().files_opened} of {scan.explain().files_total} files")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as warehouse:
        main(bergy.connect(warehouse))
