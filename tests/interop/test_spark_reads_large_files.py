"""Spark's vectorised reader on what only large files have: dictionaries that fill up, are given up or
come back from one row group to the next, and pages that hold only nulls."""

from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

COUNT = 120_000


def changing_rows():
    ids = np.arange(COUNT)
    numbers = np.where(ids // 25_000 % 2 == 0, ids % 13, ids)
    nulls = (ids % 11 == 0) | ((ids >= 5_000) & (ids < 15_000))
    longs = pa.array(numbers, mask=nulls)
    cents = pa.array([Decimal(int(number) - 7) / 100 for number in numbers], mask=nulls)
    return pa.table(
        {
            "id": ids,
            "long": longs,
            "double": longs.cast(pa.float64()),
            "text": longs.cast(pa.string()),
            "flag": pa.array(numbers % 3 == 0, mask=nulls),
            **{f"decimal_{digits}": cents.cast(pa.decimal128(digits, 2)) for digits in (9, 18, 30)},
        }
    )


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_spark_reads_columns_whose_encoding_changes(catalog, spark, version):
    rows = changing_rows()
    name = f"db.changing_{version}"
    limits = {"row-group-limit": 30_000, "page-row-limit": 4_000, "dict-size-bytes": 20_000}
    properties = {f"write.parquet.{key}": str(value) for key, value in limits.items()}
    catalog.write(name, rows, table_properties={**properties, "write.parquet.page-version": version})

    assert spark.table(name).toArrow().sort_by("id").cast(rows.schema) == rows
