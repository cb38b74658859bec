import pyarrow as pa
import pyarrow.parquet as pq

import bergy
from bergy.schema import Schema
from bergy.types import NestedField, StructType


def test_a_column_that_a_file_lacks_gets_its_write_default(command):
    catalog = bergy.connect(command.folder / "warehouse")
    catalog.create_namespace("db")
    point = StructType(NestedField(5, "x", "int", write_default=4))
    schema = Schema(
        NestedField(1, "id", "long"),
        NestedField(2, "unit", "string", required=True, write_default="kg"),
        NestedField(3, "count", "int", write_default=1),
        NestedField(4, "point", point, write_default={}),
    )
    table = catalog.create_table("db.t", schema, properties={"format-version": "3"})
    pq.write_table(pa.table({"id": [3], "unit": ["g"]}), command.folder / "in.parquet")

    command.run("load", "db.t", command.file("id,count\n1,7\n2,\n"), "in.parquet")

    assert table.refresh().scan().to_arrow().to_pydict() == {
        "id": [1, 2, 3],
        "unit": ["kg", "kg", "g"],
        "count": [7, None, 1],
        "point": [{"x": 4}] * 3,
    }
