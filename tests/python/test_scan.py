"""Reading: filters, projection, limits, time travel, plans, and failures."""

import datetime as dt
import functools
import math
import operator
import struct
import time
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from bergy.exceptions import CorruptFileError
from bergy.expressions import And, EqualTo, GreaterThan, In, LessThan, NotEqualTo, NotIn, Or
from bergy.manifest import DataFileContent, FileFormat
from bergy.table.refs import SnapshotRef
from bergy.typedef import Record
from support.rows import by_id, ids
from support.samples import files_of, local_path, orders


@pytest.fixture
def table(make_table):
    return make_table(orders(), ["region"])


def test_a_scan_reads_into_every_form_and_many_times(table):
    scan = table.scan("id != 2")
    wanted = by_id(orders().take([0, 1, 3, 4, 5]))

    assert by_id(scan.to_arrow()) == by_id(scan.to_arrow_batch_reader().read_all()) == wanted
    assert by_id(pa.table(scan)) == by_id(pl.DataFrame(scan).to_dicts()) == wanted
    assert sorted(scan.to_pandas()["id"]) == [0, 1, 3, 4, 5]
    assert scan.count() == 5


def test_a_table_with_no_snapshot_reads_as_empty(catalog):
    scan = catalog.create_table("db.t", orders().schema).scan("id > 1")

    assert scan.to_arrow() == orders(0, 0)
    assert (scan.count(), scan.plan_files(), scan.snapshot(), scan.explain().planning_ratio) == (
        0,
        [],
        None,
        0,
    )


@pytest.mark.parametrize(
    ("row_filter", "wanted"),
    [
        ("region != 'eu'", [1, 4]),
        ("region NOT IN ('eu', 'asia')", [1, 4]),
        ("NOT (region = 'eu')", [1, 4]),
        ("region IS NULL OR id = 0", [0, 2, 5]),
        ("region LIKE 'e%' AND amount > 1", [3]),
        ("ts >= '2026-01-05T00:00:00'", [4, 5]),
        ("id BETWEEN 2 AND 3", [2, 3]),
        (LessThan("id", 2**80), [0, 1, 2, 3, 4, 5]),
        (GreaterThan("id", 2**80), []),
        (In("id", np.array([1, 4])), [1, 4]),
        (NotIn("region", ["eu"]), [1, 4]),
        (EqualTo("region", np.str_("us")), [1, 4]),
        (EqualTo("amount", Decimal("2.5")), [2]),
        (EqualTo("ts", dt.datetime(2026, 1, 2, 12)), [1]),
        (EqualTo("ts", dt.datetime.fromisoformat("2026-01-02T14:00:00+02:00")), [1]),
        (EqualTo("ts", pd.Timestamp("2026-01-02 12:00")), [1]),
        (EqualTo("ts", np.datetime64("2026-01-02T12:00", "ns")), [1]),
        (LessThan("ts", pd.Timestamp("2026-01-02 12:00:00.000000001")), [0, 1]),
    ],
    ids=str,
)
def test_filters(table, row_filter, wanted):
    assert ids(table.scan(row_filter)) == wanted
    assert table.scan(row_filter).count() == len(wanted)


@pytest.mark.parametrize(
    ("value", "other"),
    [
        (True, False),
        (b"\x00\xff", b""),
        (UUID(int=7), UUID(int=8)),
        (dt.date(1969, 1, 1), dt.date.max),
        (dt.time(1), dt.time.max),
    ],
)
def test_a_literal_of_each_type_finds_its_row(make_table, value, other):
    table = make_table(pa.table({"id": [0, 1, 2], "x": [other, value, None]}))

    assert ids(table.scan(EqualTo("x", value))) == [1]


def test_nan_is_neither_less_nor_greater(make_table):
    table = make_table(pa.table({"id": [0, 1, 2, 3], "x": [1.0, 2.0, math.nan, None]}))

    assert ids(table.scan("x > 0")) == [0, 1]
    assert ids(table.scan("x <= 0")) == []
    assert ids(table.scan("NOT (x > 0)")) == ids(table.scan(~GreaterThan("x", 0))) == [2]
    assert ids(table.scan("x != 1")) == [1, 2]


def test_filters_of_many_terms(table):
    equalities = [EqualTo("id", number) for number in range(4, 20_000)]
    inequalities = [NotEqualTo("id", number) for number in range(2, 20_000)]

    assert (
        ids(table.scan(Or(*equalities)))
        == ids(table.scan(functools.reduce(operator.or_, equalities)))
        == [4, 5]
    )
    assert ids(table.scan(And(*inequalities))) == [0, 1]
    assert ids(table.scan(~functools.reduce(operator.and_, inequalities))) == [2, 3, 4, 5]


def test_projection_reaches_into_structs(make_table):
    rows = [
        {"id": 0, "place": {"city": "Oslo", "zip": 150}, "tags": ["a"]},
        {"id": 1, "place": None, "tags": None},
    ]
    table = make_table(pa.Table.from_pylist(rows))
    scan = table.scan(selected_fields=("place.zip", "id"))

    assert scan.to_arrow().to_pylist() == [{"id": 0, "place": {"zip": 150}}, {"id": 1, "place": None}]
    assert scan.projection() == table.schema().select("id", "place.zip")
    assert scan.to_arrow().schema == scan.projection().as_arrow()
    assert ids(scan.filter("place.city IS NULL")) == [1]


def test_narrowing_makes_a_new_scan(table):
    wide = table.scan("ID > 0")
    narrow = wide.with_case_sensitive(False).filter(EqualTo("Region", "us")).select("ID", "ts").select("ID")

    assert narrow.to_arrow().to_pydict() == {"id": [1, 4]}
    with pytest.raises(ValueError, match="ID"):
        wide.to_arrow()


@pytest.mark.parametrize(("limit", "count"), [(0, 0), (1, 1), (3, 3), (100, 5)])
def test_a_limit_counts_matching_rows(table, limit, count):
    scan = table.scan("id != 0", limit=limit)

    assert len(ids(scan)) == scan.count() == count
    assert 0 not in ids(scan)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"row_filter": "colour = 'red'"}, "colour"),
        ({"row_filter": "id = 'seven'"}, "seven"),
        ({"row_filter": "ts > '2026-02-30T00:00:00'"}, "2026-02-30"),
        ({"row_filter": "id = 1 AND"}, "filter"),
        ({"row_filter": 7}, "7"),
        ({"selected_fields": ("colour",)}, "colour"),
        ({"selected_fields": ()}, "no columns"),
        ({"limit": -1}, "limit"),
        ({"snapshot_id": 12345}, "12345"),
        ({"ref": "absent"}, "absent"),
        ({"as_of": "1999-01-01"}, "1999-01-01"),
        ({"ref": "main", "as_of": 2**50}, "one"),
    ],
    ids=str,
)
def test_a_bad_scan_names_its_cause(table, arguments, words):
    with pytest.raises(ValueError, match=words):
        table.scan(**arguments).to_arrow()


def test_time_travel_by_id_time_and_ref(table):
    before = table.scan()
    for start, branch in [(6, "side"), (12, "main")]:
        time.sleep(0.005)  # for distinct timestamps
        table.append(orders(start, 1), branch=branch)
    first, side, last = table.snapshots()

    assert [entry.snapshot_id for entry in table.history()] == [first.snapshot_id, last.snapshot_id]
    assert table.refs()["side"] == SnapshotRef(side.snapshot_id, "branch")
    assert table.snapshot_as_of_timestamp(last.timestamp_ms, inclusive=False) == first
    for scan, snapshot, later_ids in [
        (before, first, []),
        (table.scan(), last, [12]),
        (table.scan(snapshot_id=first.snapshot_id), first, []),
        (table.scan(ref="side"), side, [6]),
        (table.scan().use_ref("side"), side, [6]),
        (table.scan(as_of=side.timestamp_ms), first, []),
        (table.scan(as_of=table.history()[0].made_current_at), first, []),
        (table.scan(as_of=table.history()[1].made_current_at.isoformat()), last, [12]),
    ]:
        assert (scan.snapshot(), ids(scan)) == (snapshot, [*range(6), *later_ids])


def test_a_planned_file_describes_itself(table):
    scan = table.scan("region = 'us'")
    [task] = scan.plan_files()
    file = task.file
    table.append(orders(6))

    assert local_path(file.file_path).stat().st_size == file.file_size_in_bytes
    assert (file.record_count, file.partition, file.spec_id) == (2, Record("us"), 0)
    assert (file.content, file.file_format) == (DataFileContent.DATA, FileFormat.PARQUET)
    assert (task.delete_files, task.residual) == (set(), scan.row_filter)
    assert (file.lower_bounds[1], file.upper_bounds[1]) == (struct.pack("<q", 1), struct.pack("<q", 4))
    assert (file.value_counts, file.null_value_counts) == (
        dict.fromkeys([1, 2, 3, 4], 2),
        dict.fromkeys([1, 2, 3, 4], 0),
    )
    assert (set(file.column_sizes), file.nan_value_counts) == ({1, 2, 3, 4}, {})


def test_explain_says_what_ruled_files_out_and_those_are_never_opened(make_table):
    table = make_table(orders(0, 2), ["day(ts)"])
    table.append(orders(2, 4))
    scan = table.scan("ts >= '2026-01-04T00:00:00' AND id < 5")
    plan = scan.explain()

    assert (plan.manifests_total, plan.manifests_read, plan.files_total, plan.files_planned) == (2, 1, 6, 2)
    assert (
        plan.files_skipped_by_manifest,
        plan.files_skipped_by_partition,
        plan.files_skipped_by_statistics,
    ) == (2, 1, 1)
    assert (plan.rows_total, plan.rows_planned, plan.planning_ratio) == (6, 2, 2 / 6)
    assert ["files_planned", "2"] in [line.split() for line in str(plan).splitlines()]

    for path in files_of(table, "*.parquet") - {
        local_path(task.file.file_path) for task in scan.plan_files()
    }:
        path.unlink()
    assert ids(scan) == [3, 4]
    assert table.scan().count() == 6


def test_metrics_show_the_rows_that_pruning_spared(make_table):
    properties = {"write.parquet.page-row-limit": 100, "write.parquet.row-group-size-bytes": 20_000}
    scan = make_table(orders(0, 20_000), properties=properties).scan("id = 12345")
    assert scan.metrics().rows_read == 0

    assert ids(scan) == [12345]
    metrics = scan.metrics()
    assert (metrics.files_opened, metrics.row_groups_read, metrics.rows_returned) == (1, 1, 1)
    assert metrics.row_groups_skipped_by_statistics > 0
    assert 0 < metrics.rows_read <= 100
    assert metrics.refinement_ratio == 1 / metrics.rows_read


@pytest.mark.parametrize("pattern", ["*.parquet", "*-m0.avro", "snap-*.avro"])
@pytest.mark.parametrize("read", ["to_arrow", "to_pandas", "count"])
def test_a_cut_off_or_missing_file_is_named(make_table, pattern, read):
    table = make_table(orders())
    [path] = files_of(table, pattern)

    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(CorruptFileError, match=path.name):
        getattr(table.scan("id > 2"), read)()

    path.unlink()
    with pytest.raises(FileNotFoundError, match=path.name):
        getattr(table.scan("id > 2"), read)()


def test_cut_off_metadata_is_named(catalog, table):
    path = local_path(table.metadata_location)
    path.write_bytes(path.read_bytes()[:-30])

    with pytest.raises(CorruptFileError, match=path.name):
        catalog.load_table(table.name())


def test_a_reader_outlives_everything_that_made_it(catalog):
    catalog.write("db.t", orders())
    reader = catalog.load_table("db.t").scan().to_arrow_batch_reader()

    assert reader.read_all() == orders()


@pytest.mark.parametrize("words", [("A", "N", "R"), ("de", "fr", "é"), ("a", "", "bc"), ("",)], ids=str)
def test_short_codes_read_back_among_nulls(catalog, words):
    codes = [(*words, None)[i * i % 7 % (len(words) + 1)] for i in range(50_000)]
    catalog.write("db.codes", pa.table({"id": range(len(codes)), "code": pa.array(codes, pa.string())}))
    table = catalog.load_table("db.codes")

    assert table.scan().to_arrow()["code"].to_pylist() == codes
    assert table.scan("id >= 30001").to_arrow()["code"].to_pylist() == codes[30001:]


def test_a_setting_that_is_assigned_after_a_read_holds(make_table):
    scan = make_table(pa.table({"id": [1, 2, 3]})).scan()
    assert scan.count() == 3
    scan.row_filter = "id > 1"
    assert ids(scan) == [2, 3]
    scan.limit = 1
    assert len(scan.to_arrow()) == 1
