"""PySpark frames, which go through Spark's own connector on the same catalog."""

from datetime import datetime, timezone

import pyarrow as pa
import pytest
from pyspark.sql import DataFrame

from support.failures import fails_with
from support.orchestrators import Dagster, Rivers
from support.spark import FOR_SHORT_QUERIES, start_spark

UTC = timezone.utc


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    return tmp_path_factory.mktemp("warehouse")


@pytest.fixture(scope="module")
def spark(warehouse, tmp_path_factory):
    session = start_spark(warehouse, tmp_path_factory.mktemp("spark"), threads=1, settings=FOR_SHORT_QUERIES)
    yield session
    session.stop()


@pytest.fixture
def tool(request, warehouse, spark):
    """Spark is slow, so only the first test takes both frameworks."""
    tool = getattr(request, "param", Rivers)(warehouse)
    tool.options["handler_config"] = {"spark_session": spark, "spark_catalog": "default"}
    yield tool
    tool.catalog.purge_table("lake.events")


@pytest.fixture
def frame(spark):
    return lambda **columns: spark.createDataFrame(pa.table(columns))


def read(tool, **arguments):
    return tool.read(DataFrame, lambda found: sorted(map(tuple, found.collect())), **arguments)


@pytest.mark.parametrize("tool", [Rivers, Dagster], indirect=True)
def test_spark_writes_and_reads_the_asset(tool, frame):
    first = tool.write(frame(id=[1], word=["a"]), table_properties={"a": "1"})[1]
    recorded, version = tool.write(frame(id=[2], word=["b"]), snapshot_properties={"by": "asset"})

    snapshot = tool.table().current_snapshot()
    assert (snapshot.summary["engine-name"], snapshot.summary["by"]) == ("spark", "asset")
    assert (version, recorded["iceberg/num_rows"]) == (str(snapshot.snapshot_id), 1)
    assert tool.table().properties["a"] == "1"

    tool.write(pa.table({"id": [3], "word": ["c"]}), mode="append")
    assert read(tool) == [(2, "b"), (3, "c")]
    assert read(tool, snapshot_id=first, columns=["word"]) == [("a",)]


def test_schema_modes(tool, frame, spark):
    tool.write(spark.sql("select 1L as id, 'a' as word"))
    with fails_with(Exception, "more"):
        tool.write(frame(id=[2], more=[7]), mode="append")

    tool.write(spark.sql("select 2L as id, 7L as more"), mode="append", schema_mode="merge")
    assert read(tool) == [(1, "a", None), (2, None, 7)]
    tool.write(frame(id=[3], word=["c"]), schema_mode="overwrite")
    assert tool.table().scan().to_arrow().to_pylist() == [{"id": 3, "word": "c"}]


def test_an_upsert_counts_its_rows(tool, frame):
    upsert = {"mode": "upsert", "join_cols": ["id"], "snapshot_properties": {"by": "asset"}}
    tool.write(pa.table({"id": [1, 2], "word": ["a", None]}))
    recorded, version = tool.write(frame(id=[1, 2, 3], word=["a", "b", "c"]), **upsert)

    snapshot = tool.table().current_snapshot()
    assert (recorded["iceberg/rows_updated"], recorded["iceberg/rows_inserted"]) == (1, 1)
    assert (version, snapshot.summary["by"]) == (str(snapshot.snapshot_id), "asset")
    with fails_with(ValueError, "Duplicate rows"):
        tool.write(frame(id=[4, 4], word=["d", "e"]), **upsert)
    assert read(tool) == [(1, "a"), (2, "b"), (3, "c")]


def test_a_partition_replaces_and_reads_only_its_own_rows(tool, frame):
    days = tool.windows("0 0 * * *", "%Y-%m-%d", end=datetime(2024, 1, 3))
    asset = {
        "partitions": tool.multi({"day": days, "shop": tool.static(["1", "2"])}),
        "partition_expr": {"day": "at", "shop": "shop"},
    }
    keys = [{"day": f"2024-01-0{day}", "shop": shop} for day in "12" for shop in "12"]
    late, early = datetime(2024, 1, 1, 23, 59, tzinfo=UTC), datetime(2024, 1, 2, tzinfo=UTC)
    tool.write(frame(id=[1, 2, 3, 4], at=[late, late, early, early], shop=[1, 2, 1, 2]), keys=keys, **asset)
    tool.write(frame(id=[5], at=[late], shop=[2]), keys=keys[1:2], **asset)

    with fails_with(ValueError, "outside its partition keys"):
        tool.write(frame(id=[6], at=[early], shop=[2]), keys=keys[1:2], **asset)
    assert [str(field.transform) for field in tool.table().spec().fields] == ["day", "identity"]
    assert tool.ids() == [1, 3, 4, 5]
    assert read(tool, keys=keys[:2], columns=["id"], **asset) == [(1,), (5,)]


def test_an_upsert_takes_braces_as_part_of_a_columns_name(tool, frame):
    tool.write(pa.table({"id": [1], "{rows}": ["a"]}))
    tool.write(frame(**{"id": [1, 2], "{rows}": ["b", "c"]}), mode="upsert", join_cols=["id"])

    assert tool.table().scan().to_arrow().sort_by("id")["{rows}"].to_pylist() == ["b", "c"]
