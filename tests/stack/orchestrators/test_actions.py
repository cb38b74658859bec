"""Maintenance: as actions in rivers, and as methods of both handlers."""

from pathlib import Path

import pyarrow as pa
import pytest
import rivers
from rivers.testing import memory_storage

from bergy.integrations.rivers import IcebergAsset
from support.failures import fails_with
from support.orchestrators import Rivers, prefixed
from support.reachable import age_file

METADATA = prefixed({"partition_expr": "region", "mode": "append", "snapshot_properties": {"by": "asset"}})
EU, US = map(rivers.PartitionKey.single, ["eu", "us"])


def fill(tool):
    for number in range(6):
        rows = pa.table({"id": [number], "region": [["eu", "us"][number % 2]]})
        tool.catalog.write("lake.events", rows, partition_by=["region"])


def orphan(tool, days):
    path = Path(tool.table().location().removeprefix("file://"), f"data/{days}.parquet")
    path.write_text("lost")
    age_file(path, days)
    return path


def test_the_methods_of_a_handler(tool):
    handler, eu = tool.handler(), tool.partition(tool.static(["eu", "us"]), "eu")
    for method in handler.delete, handler.expire_snapshots, handler.optimize, handler.vacuum:
        assert set(method("events").values()) == {0}
    fill(tool)

    assert handler.optimize("events", METADATA, eu) == {"files_added": 1, "files_removed": 3}
    assert handler.expire_snapshots("events") == {"snapshots_expired": 0}
    assert handler.expire_snapshots("events", retention_hours=0, retain_last=3) == {"snapshots_expired": 4}

    old, young = orphan(tool, 4), orphan(tool, 0.5)
    assert (handler.vacuum("events"), old.exists(), young.exists()) == ({"files_deleted": 1}, False, True)
    with pytest.raises(ValueError, match="force"):
        handler.vacuum("events", retention_hours=1)
    assert handler.vacuum("events", retention_hours=1, enforce_retention_duration=False) == {
        "files_deleted": 1
    }

    assert (handler.delete("events", METADATA, eu), tool.ids()) == ({"rows_deleted": 3}, [1, 3, 5])
    assert tool.table().current_snapshot().summary["by"] == "asset"
    assert (handler.delete("events"), tool.ids()) == ({"rows_deleted": 3}, [])


@pytest.fixture
def lake(tmp_path):
    return Rivers(tmp_path)


@pytest.fixture
def repository(lake):
    class Events(IcebergAsset):
        name = "events"
        io_handler = lake.handler()
        partitions_def = lake.static(["eu", "us"])
        metadata = METADATA

        @classmethod
        def materialize(cls, context: rivers.AssetExecutionContext) -> pa.Table:
            return pa.table({"id": [9], "region": [context.partition_key]})

        @rivers.action(outcome=rivers.Outcome.Unchanged)
        @classmethod
        def renumber(cls, ctx: rivers.ActionContext) -> None:
            handler = ctx.io_handler
            table = handler.load_table(ctx.asset_name, ctx.asset_metadata)
            where = handler.partition_filter(ctx.asset_metadata, ctx.partition, table.schema())
            table.update({"id": 0}, where, handler.resolved_snapshot_properties(ctx.asset_metadata))

    class Guarded(Events):
        name = "guarded"

        @rivers.action(outcome=rivers.Outcome.Unchanged, partitioning=rivers.ActionPartitioning.Keyless)
        @classmethod
        def vacuum(cls, ctx: rivers.ActionContext) -> None:
            raise PermissionError("not on this table")

    repository = rivers.CodeRepository([Events, Guarded], default_executor=rivers.Executor.in_process())
    repository.resolve(memory_storage())
    return repository


def test_actions_maintain_the_table(lake, repository):
    def run(action, key=None, **config):
        repository.run_action(action, ["events"], key, config={"assets": {"events": {"config": config}}})

    fill(lake)
    run("optimize", US, z_order_by=["id", "region"])
    assert lake.table().scan().explain().files_planned == 4
    run("optimize")
    assert lake.table().scan().explain().files_planned == 2
    run("expire_snapshots", retention_hours=0, retain_last=2)
    assert len(lake.table().snapshots()) == 2
    lost = orphan(lake, 2)
    run("vacuum", retention_hours=30)
    assert (lost.exists(), lake.ids()) == (False, list(range(6)))


def test_delete_takes_rows_and_state_even_with_no_table(lake, repository):
    def materialized():
        return sorted(map(str, repository.storage.get_materialized_partitions("events")))

    for key in EU, US:
        repository.materialize(["events"], key)
    repository.run_action("delete", ["events"], EU)
    assert (lake.table().scan().to_arrow()["region"].to_pylist(), materialized()) == (["us"], ["us"])
    repository.run_action("delete", ["events"])
    assert (lake.ids(), materialized()) == ([], [])

    repository.materialize(["events"], EU)
    lake.catalog.purge_table("lake.events")
    for action in "optimize", "vacuum", "expire_snapshots":
        assert repository.run_action(action, ["events"]).success
    assert materialized() == ["eu"]
    repository.run_action("delete", ["events"])
    assert materialized() == []


def test_a_subclass_adds_and_replaces_actions(lake, repository):
    fill(lake)
    repository.run_action("renumber", ["events"], US)

    assert lake.ids() == [0, 0, 0, 0, 2, 4]
    assert lake.table().current_snapshot().summary["by"] == "asset"
    with fails_with(PermissionError, "not on this table"):
        repository.run_action("vacuum", ["guarded"])
