import pyarrow as pa
import pytest

from bergy.schema import Schema
from bergy.types import NestedField


@pytest.fixture
def table_of_shapes(catalog):
    """Makes a table of `id` and `shape`, with one file for each list of shapes."""

    def make(kind, *files, properties=()):
        schema = Schema(NestedField(1, "id", "long"), NestedField(2, "shape", kind))
        name = f"db.t{len(catalog.list_tables('db'))}"
        table = catalog.create_table(name, schema, properties={"format-version": 3, **dict(properties)})
        first = 0
        with table.transaction() as transaction:
            for shapes in files:
                rows = {"id": range(first, first + len(shapes)), "shape": pa.array(shapes, pa.binary())}
                transaction.append(pa.table(rows))
                first += len(shapes)
        return table

    return make
