"""Assets as tables, inside both frameworks."""

import os
import pickle
from typing import Optional

import dagster
import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import rivers
from rivers.integrations.duckdb import DuckDBResource
from rivers.testing import memory_storage

from bergy.integrations.rivers import UpsertConfig
from bergy.table import DataScan, Table
from support.failures import fails_with
from support.orchestrators import Dagster, Rivers
from support.random_tables import mode_properties

ROWS = [{"id": 1, "word": "a"}, {"id": 2, "word": None}]


def rows(*ids, **columns):
    return pa.table({"id": ids, "word": [f"w{number}" for number in ids], **columns})


@pytest.mark.parametrize(
    "make",
    [
        lambda table: table,
        lambda table: table.to_reader(),
        lambda table: table.to_pandas(),
        pl.from_arrow,
        lambda table: pl.from_arrow(table).lazy(),
        lambda table: duckdb.connect().from_arrow(table),
    ],
)
def test_the_returned_type_picks_the_writer(tool, make):
    tool.write(make(pa.Table.from_pylist(ROWS)))

    assert tool.table().scan().to_arrow().to_pylist() == ROWS


@pytest.mark.parametrize(
    ("annotation", "to_arrow"),
    [
        (pa.Table, lambda table: table),
        (pa.RecordBatchReader, lambda reader: reader.read_all()),
        (pd.DataFrame, pa.Table.from_pandas),
        (pl.DataFrame, pl.DataFrame.to_arrow),
        (pl.LazyFrame, lambda frame: frame.collect().to_arrow()),
        (duckdb.DuckDBPyRelation, pa.table),
        (DataScan, DataScan.to_arrow),
        (Table, lambda table: table.scan().to_arrow()),
    ],
)
def test_the_annotation_picks_the_reader(tool, annotation, to_arrow):
    tool.write(pa.Table.from_pylist([*ROWS, {"id": 3}]), table_properties=mode_properties(2, "merge-on-read"))
    tool.table().delete("id = 3")

    assert tool.read(annotation, lambda value: (type(value), to_arrow(value).to_pylist())) == (
        annotation,
        ROWS,
    )


def test_an_input_may_be_optional_but_must_say_its_type(tool):
    tool.write(rows(1))

    assert tool.read(Optional[pl.DataFrame]).height == 1  # noqa: UP045
    for annotation in None, dict:
        with fails_with(TypeError, "annotate it with one of pyarrow.Table"):
            tool.read(annotation)
    with fails_with(TypeError, "expected Arrow data"):
        tool.write({"id": [1]})


@pytest.mark.parametrize("database", [None, "connection", "path", "resource"])
def test_the_relations_of_a_step_can_be_joined_and_written(tool, database, tmp_path):
    tool.write(rows(1, 2, 3))
    tool.write(rows(2, 3, 4), table="others")
    query = "events.id, 1 as factor"
    if database:
        path = str(tmp_path / "own.duckdb")
        duckdb.connect(path).execute("create macro own() as 1").close()
        make = {
            "connection": duckdb.connect,
            "path": str,
            "resource": lambda path: DuckDBResource(database=path),
        }
        tool.options["handler_config"] = {"duckdb": make[database](path)}
        query = "events.id, own() as factor"

    def join(events, others):
        tool.write(events.join(others, "events.id = others.id").select(query), table="joined")

    tool.run_reader(dict.fromkeys(["events", "others"], duckdb.DuckDBPyRelation), join)
    assert tool.ids("lake.joined") == [2, 3]


def test_a_write_is_recorded_and_its_snapshot_is_the_data_version(tool):
    tool.write(rows(9))
    recorded, version = tool.write(rows(1, 2))

    table = tool.table()
    snapshot = table.current_snapshot()
    assert tool.ids() == [1, 2]
    assert version == str(snapshot.snapshot_id)
    assert recorded.pop("iceberg/write_duration_s") > 0
    assert recorded.pop("rivers/schema", None) or len(recorded.pop("dagster/column_schema").columns) == 2
    assert recorded == {
        "iceberg/table": "lake.events",
        "iceberg/mode": "overwrite",
        "iceberg/snapshot_id": snapshot.snapshot_id,
        "iceberg/num_rows": 2,
        "iceberg/size_bytes": table.scan().explain().bytes_planned,
        "iceberg/metadata_location": table.metadata_location,
    }


def test_an_asset_overrides_the_mode(tool):
    tool.options["mode"] = "append"
    tool.write(rows(1))
    assert tool.write(rows(2))[0]["iceberg/num_rows"] == 2

    tool.write(rows(3), mode="overwrite")
    assert tool.ids() == [3]


def test_an_upsert_counts_its_rows(tool):
    def upsert(data, **metadata):
        recorded, version = tool.write(data, **metadata)
        return [recorded[f"iceberg/{key}"] for key in ("rows_updated", "rows_inserted", "num_rows")], version

    tool.options |= {
        "mode": "upsert",
        "schema_mode": "merge",
        "upsert_config": UpsertConfig(join_cols=["id"]),
        "table_properties": {"write.merge.mode": "merge-on-read"},
    }
    assert upsert(rows(1, 2))[0] == [0, 2, 2]
    counts, version = upsert(rows(2, 3, word=["new", "w3"]))
    assert counts == [1, 1, 3]
    assert upsert(rows(1)) == ([0, 0, 3], version)

    tool.options["upsert_config"] = UpsertConfig(join_cols=["id"], when_not_matched_insert_all=False)
    assert upsert(rows(7, 8, word=["new", "w8"]), join_cols=["word"])[0] == [1, 0, 3]
    tool.options["upsert_config"] = UpsertConfig(join_cols=["id"], when_matched_update_all=False)
    assert upsert(rows(7, 8))[0] == [0, 1, 4]
    assert tool.ids() == [1, 3, 7, 8]


def test_schema_modes(tool):
    tool.write(rows(1))
    with fails_with(ValueError, "more"):
        tool.write(rows(2, more=[0.5]))

    tool.options["schema_mode"] = "merge"
    tool.write(rows(2, more=[0.5]), mode="append")
    assert tool.table().scan("more is null").count() == 1

    tool.write(pa.table({"id": [3]}), schema_mode="overwrite")
    assert tool.table().scan().to_arrow().to_pylist() == [{"id": 3}]


def test_properties_are_set_and_never_removed(tool):
    tool.options |= {"table_properties": {"a": "1", "b": "1"}, "snapshot_properties": {"x": "1", "y": "1"}}
    tool.write(rows(1), table_properties={"b": "2", "c": "2"}, snapshot_properties={"y": "2"})
    summary = tool.table().current_snapshot().summary
    assert (summary["x"], summary["y"]) == ("1", "2")

    tool.options["table_properties"] = {"a": "3"}
    tool.write(rows(1))
    assert [tool.table().properties[key] for key in "abc"] == ["3", "2", "2"]


def test_an_asset_chooses_its_table_and_what_is_read(tool):
    place = {"namespace": "shop.eu", "table": "orders"}
    first = tool.write(rows(1), **place)[0]["iceberg/snapshot_id"]
    tool.write(rows(2), **place)

    assert tool.catalog.list_tables("shop.eu") == [("shop", "eu", "orders")]
    assert tool.read(pa.Table, columns=["id"], **place).to_pylist() == [{"id": 2}]
    own = {"snapshot_id": str(first), **place}
    assert tool.read(pa.Table, columns=["id"], own_metadata=own, **place) == rows(1)


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        ({"mode": "merge"}, "iceberg/mode must be one of"),
        ({"schema_mode": "drop"}, "iceberg/schema_mode must be one of"),
        ({"mode": "append", "schema_mode": "overwrite"}, "needs mode 'overwrite'"),
        ({"mode": "upsert", "join_cols": "id"}, "iceberg/join_cols must be a JSON array"),
        ({"table_properties": "[1]"}, "iceberg/table_properties must be a JSON object"),
    ],
)
def test_bad_metadata_is_named_and_makes_no_table(tool, metadata, words):
    with fails_with(ValueError, words):
        tool.write(rows(1), **metadata)
    assert not tool.catalog.table_exists("lake.events")


def test_a_handler_that_was_used_can_be_pickled(tool):
    tool.write(rows(1))
    handler = tool.handler()
    handler.load_table("events")

    assert pickle.loads(pickle.dumps(handler)).load_table("events").scan().count() == 1


def test_rivers_writes_from_its_worker_processes(tmp_path):
    tool = Rivers(tmp_path)

    def process_id():
        return pa.table({"id": [os.getpid()]})

    assets = [rivers.Asset(name=name, io_handler=tool.handler())(process_id) for name in "ab"]
    repository = rivers.CodeRepository(assets, default_executor=rivers.Executor.parallel(2))
    repository.resolve(memory_storage())
    repository.materialize()

    writers = tool.ids("lake.a") + tool.ids("lake.b")
    assert len(writers) == 2 and os.getpid() not in writers


def test_dagster_nests_a_prefix_and_keeps_a_version_that_the_asset_gave(tmp_path):
    tool = Dagster(tmp_path)

    @dagster.asset(key_prefix="shop", io_manager_key="iceberg")
    def events():
        return dagster.Output(rows(1), data_version=dagster.DataVersion("own"))

    (event,) = tool.run([events], "shop/events", []).asset_materializations_for_node("shop__events")
    assert (tool.ids("lake.shop.events"), event.tags["dagster/data_version"]) == ([1], "own")


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({"write_mode": "append"}, "iceberg/write_mode is no setting"),
        ({"join_cols": ["id"]}, "needs the mode 'upsert'"),
    ],
)
def test_a_setting_that_would_have_no_effect_overwrites_nothing(tool, metadata, message):
    tool.write(rows(1))
    with fails_with(ValueError, message):
        tool.write(rows(2), **metadata)
    assert tool.ids() == [1]


def test_dagster_overwrites_nothing_by_mistake(tmp_path):
    tool = Dagster(tmp_path / "warehouse")
    tool.write(rows(1))
    with pytest.raises(TypeError, match="no option write_mode"):
        type(tool.handler())(namespace="lake", write_mode="append")
    with fails_with(ValueError, "belongs in the metadata of the definition"):
        tool.write(dagster.Output(rows(2), metadata={"iceberg/mode": "append"}))
    with fails_with(ValueError, "would overwrite every partition"):
        tool.write(rows(2), tool.static(["w1", "w2"]), partition_expr="word")

    @dagster.op(out=dagster.DynamicOut(metadata={"iceberg/table": "events"}))
    def several():
        yield dagster.DynamicOutput(rows(2), "two")

    @dagster.job(resource_defs={"io_manager": tool.handler()})
    def job():
        several()

    with fails_with(ValueError, "dynamic output"):
        job.execute_in_process()
    assert tool.ids() == [1]
