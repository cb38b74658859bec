"""Each of these engines has a decoder of its own, or its own release of one."""

import duckdb
import polars as pl
import pyarrow.parquet as pq
import pytest

from support.records import record_rows
from support.samples import files_of


@pytest.mark.parametrize("codec", ["zstd", "snappy"])
def test_pages_of_records(catalog, spark, codec):
    rows, name = record_rows(), f"db.records_{codec}"
    catalog.write(name, rows, table_properties={"write.parquet.compression-codec": codec})
    table = catalog.load_table(name)
    (path,) = files_of(table, "*.parquet")

    assert table.scan().to_arrow() == rows
    assert spark.table(name).toArrow().sort_by("id").cast(rows.schema) == rows
    assert pq.read_table(path).cast(rows.schema) == rows
    assert pl.read_parquet(path).to_arrow().cast(rows.schema) == rows
    assert duckdb.read_parquet(str(path)).to_arrow_table().cast(rows.schema) == rows
