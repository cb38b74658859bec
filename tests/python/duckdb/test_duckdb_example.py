from support.examples import run_example


def test_the_example_prints_the_revenue_and_reads_one_days_file():
    revenue = [
        (city, float(sum(n % 100 for n in range(shop, 100_000, 3) if n % 10 >= 8)))
        for shop, city in enumerate(["Lisbon", "Oslo", "Turin"])
    ]

    assert run_example("duckdb_queries.py").splitlines() == [str(revenue), "10000 orders, from 1 of 10 files"]
