"""Partitioned assets, inside both frameworks."""

import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone

import dagster
import duckdb
import polars as pl
import pyarrow as pa
import pytest
import rivers

from support.failures import fails_with
from support.orchestrators import START, Dagster, Rivers, prefixed

DAILY, HOURLY = ("0 0 * * *", "%Y-%m-%d"), ("0 * * * *", "%Y-%m-%dT%H:%M")
UTC = timezone.utc


def rows(**values):
    """Each keyword is an id after a letter, with its value of the column `at`."""
    return pa.table({"id": [int(name[1:]) for name in values], "at": list(values.values())})


def spec(table):
    return [
        f"{field.transform}({table.schema().find_column_name(field.source_id)})"
        for field in table.spec().fields
    ]


def read_ids(tool, **arguments):
    return sorted(tool.read(pa.Table, **arguments)["id"].to_pylist())


def test_static_keys_replace_and_read_only_their_own_rows(tool):
    asset = {"partitions": tool.static(["1", "2", "30"]), "partition_expr": "at"}
    tool.write(rows(a1=1, a2=2, a3=30), keys=["1", "2", "30"], **asset)
    recorded, _ = tool.write(rows(a4=2), keys=["2"], **asset)

    assert (spec(tool.table()), tool.ids(), recorded["iceberg/num_rows"]) == (["identity(at)"], [1, 3, 4], 3)
    assert read_ids(tool, keys=["2", "30"], columns=["id"], **asset) == [3, 4]
    assert tool.read(pl.LazyFrame, lambda frame: frame.collect()["id"].to_list(), keys=["1"], **asset) == [1]
    assert tool.read(duckdb.DuckDBPyRelation, lambda found: found.fetchall(), keys=["1"], **asset) == [(1, 1)]

    tool.write(rows(a4=2).slice(0, 0), keys=["2"], **asset)
    assert tool.ids() == [1, 3]


@pytest.mark.parametrize(
    ("grid", "key", "value", "transform"),
    [
        (("0 0 1 1 *", "%Y"), "2024", datetime(2024, 12, 31, 23), "year"),
        (("0 0 1 * *", "%Y-%m"), "2024-01", date(2024, 1, 31), "month"),
        (("0 0 1 1,2 *", "%Y-%m"), "2024-02", date(2024, 7, 4), "month"),
        (("0 0 1,30 * *", "%Y-%m-%d"), "2024-02-01", date(2024, 2, 9), "day"),
        (("0 0 * * 1", "%Y-%m-%d"), "2024-01-01", datetime(2024, 1, 7, tzinfo=UTC), "day"),
        (DAILY, "2024-01-01", date(2024, 1, 1), "day"),
        (("0 6 * * *", "%Y-%m-%dT%H:%M"), "2024-01-01T06:00", datetime(2024, 1, 2, 5), "hour"),
        (("0 6 * * *", "%Y-%m-%dT%H:%M"), "2024-01-01T06:00", date(2024, 1, 1), "day"),
        (("0,30 0 * * *", "%Y-%m-%dT%H:%M"), "2024-01-01T00:00", datetime(2024, 1, 1, 0, 29), "hour"),
        (DAILY, "2024-01-31", "2024-01-31", "identity"),
        (("0 0 * * *", "%d.%m.%Y"), "31.01.2024", "31.01.2024", "identity"),
        (("0 0 * * *", "%Y%m%d"), "20240131", 20240131, "identity"),
    ],
)
def test_the_first_write_makes_the_spec_and_the_second_replaces_it(tool, grid, key, value, transform):
    asset = {"partitions": tool.windows(*grid), "keys": [key], "partition_expr": "at"}
    tool.write(rows(a1=value), **asset)
    tool.write(rows(a2=value), **asset)

    assert (spec(tool.table()), tool.ids(), read_ids(tool, **asset)) == ([f"{transform}(at)"], [2], [2])


def test_hours_on_a_date_column_never_replace_each_other(tool):
    asset = {"partitions": tool.windows(*HOURLY, end=datetime(2024, 1, 3)), "partition_expr": "at"}
    day = date(2024, 1, 1)
    tool.write(rows(a1=day), keys=["2024-01-01T10:00"], **asset)
    with fails_with(ValueError, "share a date"):
        tool.write(rows(a2=day), keys=["2024-01-01T11:00"], **asset)
    assert (spec(tool.table()), tool.ids()) == (["day(at)"], [1])

    tool.write(rows(a3=day), keys=[f"2024-01-01T{hour:02}:00" for hour in range(24)], **asset)
    assert tool.ids() == [3]


def test_an_existing_spec_stays(tool):
    times = [datetime(2024, 1, 1, 23, 59, 59, 999_999), datetime(2024, 1, 2), datetime(2024, 1, 3)]
    tool.catalog.write("lake.events", rows(a1=times[0], a2=times[1], a3=times[2]), partition_by=["month(at)"])
    tool.write(rows(a4=times[1]), tool.windows(*DAILY), ["2024-01-02"], partition_expr="at")

    assert (spec(tool.table()), tool.ids()) == (["month(at)"], [1, 3, 4])


@pytest.mark.parametrize("mode", ["overwrite", "append", "upsert"])
@pytest.mark.parametrize("partition_by", [["day(at)"], []])
@pytest.mark.parametrize("stray", [datetime(2024, 1, 3), None])
def test_rows_outside_the_keys_are_refused(tool, mode, partition_by, stray):
    inside = datetime(2024, 1, 2, 12)
    tool.catalog.write("lake.events", rows(a1=inside), partition_by=partition_by)
    asset = {"partitions": tool.windows(*DAILY), "keys": ["2024-01-02"], "partition_expr": "at"}

    with fails_with(ValueError, "outside its partition keys"):
        tool.write(rows(a2=inside, a3=stray), mode=mode, join_cols=["id"], **asset)
    assert tool.ids() == [1]
    tool.write(rows(a2=inside), mode=mode, join_cols=["id"], **asset)
    assert tool.ids() == ([2] if mode == "overwrite" else [1, 2])


def test_a_partition_needs_its_column_and_cannot_drop_others(tool):
    asset = {"partitions": tool.static(["x", "y"]), "keys": ["x"]}
    for metadata, words in [
        ({}, "needs the metadata iceberg/partition_expr"),
        ({"partition_expr": "place"}, "'place' is not among"),
        ({"partition_expr": {"a": "at"}}, "must be one column"),
    ]:
        with fails_with(ValueError, words):
            tool.write(rows(a1="x"), **asset, **metadata)
    assert not tool.catalog.table_exists("lake.events")

    asset |= {"partition_expr": "at", "schema_mode": "overwrite"}
    tool.write(rows(a1="x"), **asset)
    tool.write(rows(a2="x").append_column("more", [[1]]), **asset)
    with fails_with(ValueError, "cannot drop ['more']"):
        tool.write(rows(a3="x"), **asset)


def grid_of(tool, days, regions):
    partitions = tool.multi(
        {"day": tool.windows(*DAILY, end=START + timedelta(days)), "region": tool.static(regions)}
    )
    return {"partitions": partitions, "partition_expr": {"day": "at", "region": "place"}}


def keys_and_rows(cells, first_id):
    keys = [{"day": f"2024-01-{day + 1:02}", "region": region} for day, region in cells]
    data = [
        {"id": first_id + number, "at": START + timedelta(day, hours=23), "place": region}
        for number, (day, region) in enumerate(cells)
    ]
    return keys, pa.Table.from_pylist(data)


def test_a_backfill_of_several_dimensions(tool):
    asset = grid_of(tool, 4, ["eu", "it's", "us"])
    keys, data = keys_and_rows(list(itertools.product(range(4), ["eu", "it's", "us"])), 0)
    tool.write(data, keys=keys, **asset)
    keys, data = keys_and_rows(list(itertools.product([1, 2], ["eu", "it's"])), 100)
    tool.write(data, keys=keys, **asset)

    assert spec(tool.table()) == ["day(at)", "identity(place)"]
    assert tool.ids() == [0, 1, 2, 5, 8, 9, 10, 11, 100, 101, 102, 103]
    assert read_ids(tool, keys=keys[1:2], **asset) == [101]


@pytest.mark.parametrize("seed", range(3))
def test_random_sets_of_keys_agree_with_a_dictionary(tmp_path, seed):
    tool, chance, model = Rivers(tmp_path), random.Random(seed), {}
    asset = grid_of(tool, 6, ["eu", "us", "asia"])
    cells = list(itertools.product(range(6), ["eu", "us", "asia"]))
    for step in range(4):
        written = chance.sample(cells, chance.randint(1, 12))
        # rivers loads inputs only for a run that has every combination of its values.
        wanted = list(itertools.product(chance.sample(range(6), 3), chance.sample(["eu", "us", "asia"], 2)))
        keys, data = keys_and_rows(written, 100 * step)
        tool.write(data, keys=keys, **asset)
        model |= zip(written, data["id"].to_pylist(), strict=True)

        assert tool.ids() == sorted(model.values())
        found = read_ids(tool, keys=keys_and_rows(wanted, 0)[0], **asset)
        assert found == sorted(model[cell] for cell in wanted if cell in model)


def test_windows_in_a_zone_are_instants_or_times_on_the_wall(tmp_path):
    tool = Dagster(tmp_path)
    asset = {"partitions": tool.windows(*DAILY, timezone="America/New_York"), "keys": ["2024-03-10"]}
    asset["partition_expr"] = "at"
    tool.write(rows(a1=datetime(2024, 3, 11, 3, 59, tzinfo=UTC)), **asset)
    with fails_with(ValueError, "outside its partition keys"):
        tool.write(rows(a1=datetime(2024, 3, 11, 4, tzinfo=UTC)), **asset)
    tool.write(rows(a1=datetime(2024, 3, 10)), table="wall", **asset)

    assert (spec(tool.table()), spec(tool.table("lake.wall"))) == (["hour(at)"], ["day(at)"])


def test_a_long_window_spares_the_short_one_with_which_it_shares_a_date(tool):
    asset = {"partitions": tool.windows("0 0,18 * * 1", HOURLY[1]), "partition_expr": "at"}
    short, long, monday = "2024-01-08T00:00", "2024-01-08T18:00", date(2024, 1, 8)
    tool.write(rows(a1=monday), keys=[short], **asset)

    with fails_with(ValueError, "share a date"):
        tool.write(rows(a2=monday + timedelta(1)), keys=[long], **asset)
    tool.write(rows(a3=monday), keys=[short, long], **asset)
    assert tool.ids() == [3]


@pytest.fixture
def night(tmp_path):
    """Four hours in New York, of which the middle two both start at 01:00. Gives the tool, asset and keys."""
    tool, ends = Dagster(tmp_path), (datetime(2024, 11, 3, 0), datetime(2024, 11, 3, 3))
    hours = tool.windows(*HOURLY, *ends, timezone="America/New_York")
    return tool, {"partitions": hours, "partition_expr": "at"}, hours.get_partition_keys()


@pytest.mark.parametrize("is_text", [False, True])
def test_instants_and_texts_tell_the_repeated_hour_apart(night, is_text):
    tool, asset, keys = night
    instants = [datetime(2024, 11, 3, hour, tzinfo=UTC) for hour in range(4, 8)]
    values = keys if is_text else instants
    tool.write(pa.table({"id": range(4), "at": values}), keys=keys, **asset)

    assert [read_ids(tool, keys=[key], **asset) for key in keys] == [[0], [1], [2], [3]]
    tool.write(rows(a4=values[1]), keys=keys[1:2], **asset)
    assert tool.ids() == [0, 2, 3, 4]


def test_times_on_the_wall_in_the_repeated_hour_are_replaced_only_together(night):
    tool, asset, keys = night
    twice = datetime(2024, 11, 3, 1, 10)
    tool.write(rows(a1=twice), keys=keys[1:2], **asset)

    for some in keys[:2], keys[2:]:
        with fails_with(ValueError, "a time on the wall"):
            tool.write(rows(a3=twice), keys=some, **asset)
    tool.write(rows(a4=twice), keys=keys, **asset)
    assert tool.ids() == [4]


def test_the_runs_of_a_backfill_may_race_to_make_the_table(tmp_path):
    tool, keys = Rivers(tmp_path), list("abcd")
    partitions, all_begun = tool.static(keys), threading.Barrier(len(keys))

    def run(key):
        def batches():
            yield rows(a1=key)
            all_begun.wait(60)

        metadata = prefixed({"partition_expr": "at"})
        context = rivers.OutputContext("events", metadata, tool.partition(partitions, key))
        tool.handler().handle_output(context, batches())

    for _ in range(2):
        with ThreadPoolExecutor(len(keys)) as pool:
            list(pool.map(run, keys))
        assert sorted(tool.table().scan().to_arrow()["at"].to_pylist()) == keys


def test_a_first_write_of_no_rows_makes_the_table(tool):
    asset = {"partitions": tool.windows(*DAILY), "keys": ["2024-01-02"], "partition_expr": "at"}
    recorded, _ = tool.write(rows(a1=START).slice(0, 0), **asset)

    assert (spec(tool.table()), recorded["iceberg/num_rows"], read_ids(tool, **asset)) == (["day(at)"], 0, [])


@pytest.mark.parametrize("annotation", [pa.Table, pl.DataFrame])
def test_a_dagster_asset_reads_its_own_last_partition(tmp_path, annotation):
    tool = Dagster(tmp_path)
    yesterday = dagster.TimeWindowPartitionMapping(start_offset=-1, end_offset=-1)

    @dagster.asset(
        io_manager_key="iceberg",
        metadata=prefixed({"partition_expr": "at"}),
        partitions_def=tool.windows(*DAILY),
        ins={"events": dagster.AssetIn(partition_mapping=yesterday)},
    )
    def events(context, events: annotation):
        return pa.table({"id": range(len(events) + 1), "at": [context.partition_key] * (len(events) + 1)})

    for day in "123":
        tool.run([events], "events", [f"2024-01-0{day}"])
    assert tool.ids() == [0, 0, 0, 1, 1, 2]


def test_a_rivers_asset_reads_its_own_last_rows(tmp_path):
    tool = Rivers(tmp_path)

    @rivers.Asset(io_handler=tool.handler())
    def events(self: rivers.SelfDependency[pa.Table]) -> pa.Table:
        return pa.table({"id": range(len(self.get_inner() or ()) + 1)})

    for _ in range(3):
        tool.run([events], "events", [])
    assert tool.ids() == [0, 1, 2]
