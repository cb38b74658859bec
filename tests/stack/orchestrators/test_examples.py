import pytest

from support.examples import run_example


@pytest.mark.parametrize("name", ["rivers_assets.py", "dagster_assets.py"])
def test_the_example_runs(name):
    assert run_example(name).splitlines()[-2:] == [
        "lake.orders has 4 rows in 2 partitions",
        "revenue: {'2025-07-01': 65.0, '2025-07-02': 65.0}",
    ]
