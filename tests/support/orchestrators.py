"""rivers and Dagster behind one face, so that a behaviour is tested inside both."""

import json
from datetime import datetime

import dagster
import rivers
from rivers.testing import memory_storage

import bergy
from bergy.integrations.dagster import IcebergIOManager
from bergy.integrations.rivers import IcebergIOHandler

START, END = datetime(2024, 1, 1), datetime(2025, 1, 1)


def catalog_properties(warehouse):
    warehouse.mkdir(exist_ok=True)
    return {"type": "sql", "uri": f"sqlite:///{warehouse}/catalog.db", "warehouse": f"file://{warehouse}"}


def prefixed(metadata):
    """`mode="append"` is iceberg/mode, and what is no text becomes JSON."""
    return {
        f"iceberg/{key}": value if isinstance(value, str) else json.dumps(value)
        for key, value in metadata.items()
    }


def reader_of(inputs, use):
    """A function whose parameters are the inputs, by name and annotation."""
    scope = {"use": use}
    exec(f"def reader({', '.join(inputs)}): use({', '.join(inputs)})", scope)
    scope["reader"].__annotations__ = {name: kind for name, kind in inputs.items() if kind is not None}
    return scope["reader"]


class Orchestrator:
    """`keys` are those of one run, each a text or a dict by dimension."""

    def __init__(self, warehouse):
        self.options = {"namespace": "lake", "catalog_properties": catalog_properties(warehouse)}
        self.catalog = bergy.connect(warehouse)

    def table(self, name="lake.events"):
        return self.catalog.load_table(name)

    def ids(self, name="lake.events"):
        return sorted(self.table(name).scan().to_arrow()["id"].to_pylist())

    def read(self, annotation, use=lambda value: value, **arguments):
        results = []
        self.run_reader({"events": annotation}, lambda value: results.append(use(value)), **arguments)
        return results[0]


class Rivers(Orchestrator):
    static = staticmethod(rivers.PartitionsDefinition.static_)
    multi = staticmethod(rivers.PartitionsDefinition.multi)

    @staticmethod
    def windows(cron, key_format, start=START, end=END):
        return rivers.PartitionsDefinition.time_window(start, cron, end=end, fmt=key_format)

    def handler(self):
        return IcebergIOHandler(**self.options)

    @staticmethod
    def run(assets, name, keys):
        keys = [
            (rivers.PartitionKey.single if isinstance(key, str) else rivers.PartitionKey.multi)(key)
            for key in keys
        ]
        repository = rivers.CodeRepository(assets, default_executor=rivers.Executor.in_process())
        repository.resolve(memory_storage())
        if len(keys) <= 1:
            repository.materialize([name], *keys)
        else:
            done = repository.backfill([name], keys, strategy=rivers.BackfillStrategy.single_run())
            events = [event.metadata for event in repository.storage.get_events_for_asset(name)]
            assert (done.num_runs, done.completed) == (1, len(keys)), events
        return repository

    def write(self, value, partitions=None, keys=(), **metadata):
        """Returns what was recorded, and the data version."""
        declare = rivers.Asset(
            name="events", io_handler=self.handler(), metadata=prefixed(metadata), partitions_def=partitions
        )
        repository = self.run([declare(lambda: value)], "events", keys)
        event = next(
            each
            for each in repository.storage.get_events_for_asset("events")
            if each.event_type == "Materialization"
        )
        typed = {key: next(iter(json.loads(text).values())) for key, text in event.metadata}
        return {key: entry.get("value", entry) for key, entry in typed.items()}, event.data_version

    def run_reader(self, inputs, use, partitions=None, keys=(), own_metadata=None, **metadata):
        shared = {"io_handler": self.handler(), "metadata": prefixed(metadata), "partitions_def": partitions}
        sources = [rivers.Asset(name=name, **shared)(lambda: None) for name in inputs]
        own = [
            rivers.AssetDef.input(name, metadata=prefixed(own_metadata)) for name in inputs if own_metadata
        ]
        reader = rivers.Asset(name="reader", partitions_def=partitions, deps=own)(reader_of(inputs, use))
        self.run([*sources, reader], "reader", keys)

    @staticmethod
    def partition(partitions, key):
        return rivers.PartitionContext([rivers.PartitionKey.single(key)], partitions)


class Dagster(Orchestrator):
    static = dagster.StaticPartitionsDefinition
    multi = dagster.MultiPartitionsDefinition

    @staticmethod
    def windows(cron, key_format, start=START, end=END, timezone=None):
        return dagster.TimeWindowPartitionsDefinition(
            start=start.strftime(key_format),
            end=end.strftime(key_format),
            fmt=key_format,
            cron_schedule=cron,
            timezone=timezone,
        )

    def handler(self):
        return IcebergIOManager(**self.options)

    def run(self, assets, name, keys):
        """A run covers the range from the first key to the last."""
        keys = [key if isinstance(key, str) else dagster.MultiPartitionKey(key) for key in keys]
        ends = {
            f"dagster/asset_partition_range_{end}": keys[at]
            for end, at in (("start", 0), ("end", -1))
            if keys[1:]
        }
        return dagster.materialize(
            assets,
            selection=[name],
            resources={"iceberg": self.handler(), "io_manager": dagster.mem_io_manager},
            partition_key=keys[0] if len(keys) == 1 else None,
            tags=ends,
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
        )

    def write(self, value, partitions=None, keys=(), **metadata):
        declare = dagster.asset(
            name="events", io_manager_key="iceberg", metadata=prefixed(metadata), partitions_def=partitions
        )
        result = self.run([declare(lambda: value)], "events", keys)
        event = result.asset_materializations_for_node("events")[0]
        return {key: entry.value for key, entry in event.metadata.items()}, event.tags["dagster/data_version"]

    def run_reader(self, inputs, use, partitions=None, keys=(), own_metadata=None, **metadata):
        shared = {"io_manager_key": "iceberg", "metadata": prefixed(metadata), "partitions_def": partitions}
        sources = [dagster.asset(name=name, **shared)(lambda: None) for name in inputs]
        own = {name: dagster.AssetIn(metadata=prefixed(own_metadata or {})) for name in inputs}
        reader = dagster.asset(name="reader", partitions_def=partitions, ins=own)(reader_of(inputs, use))
        self.run([*sources, reader], "reader", keys)

    @staticmethod
    def partition(partitions, key):
        return partitions, key
