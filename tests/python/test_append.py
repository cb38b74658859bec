"""Adding rows: what is accepted, what is refused, and what a commit records."""

import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bergy
from bergy.table.snapshots import Operation
from bergy.transforms import BucketTransform, DayTransform
from bergy.typedef import Record
from support.rows import by_id, ids
from support.samples import files_of, local_path, orders


class ArrayOnly:
    def __init__(self, table):
        self.__arrow_c_array__ = table.to_batches()[0].__arrow_c_array__


@pytest.fixture
def table(catalog):
    """Empty, with the columns of orders(), of which `id` is required."""
    schema = orders().schema
    return catalog.create_table("db.t", schema.set(0, schema.field(0).with_nullable(False)))


@pytest.mark.parametrize(
    "convert",
    [
        pytest.param(lambda rows: rows, id="table"),
        pytest.param(lambda rows: rows.to_batches()[0], id="batch"),
        pytest.param(lambda rows: rows.to_reader(2), id="reader"),
        pytest.param(ArrayOnly, id="array"),
        pytest.param(lambda rows: rows.to_batches(4), id="list of batches"),
        pytest.param(lambda rows: (part for part in (rows[:0], rows[:1], rows[1:])), id="generator"),
        pytest.param(lambda rows: [rows[:3], rows[3:].select([3, 2, 1, 0])], id="reordered batches"),
        pytest.param(lambda rows: rows.to_pandas().set_axis(list("abcdef")), id="pandas"),
        pytest.param(pl.from_arrow, id="polars"),
        pytest.param(lambda rows: pl.from_arrow(rows).iter_slices(4), id="polars slices"),
    ],
)
def test_rows_come_from_any_source(table, convert):
    table.append(convert(orders()))

    assert by_id(table.scan().to_arrow()) == by_id(orders())
    assert len(table.snapshots()) == 1


def test_rows_come_from_a_scan_or_a_parquet_file(table, tmp_path):
    pq.write_table(orders(), tmp_path / "orders.parquet")
    rows = bergy.io.read_parquet(tmp_path / "orders.parquet")
    table.append(rows)
    table.append(table.scan("id < 2"))

    assert ids(table.scan()) == [0, 0, 1, 1, 2, 3, 4, 5]
    assert pa.table(rows) == orders()


def test_columns_match_by_name_and_a_missing_one_is_null(table):
    table.append(pd.DataFrame({"region": pd.Categorical(["eu"]), "id": pd.array([7], "uint8")}))

    assert table.scan().to_arrow().to_pylist() == [{"id": 7, "region": "eu", "ts": None, "amount": None}]


@pytest.mark.parametrize("nothing", [orders(0, 0), []], ids=["no rows", "no batches"])
def test_appending_nothing_writes_no_file(table, nothing):
    table.append(nothing)

    assert table.scan().to_arrow().shape == (0, 4)
    assert files_of(table, "*.parquet") == set()


@pytest.mark.parametrize(
    ("rows", "kind", "words"),
    [
        (pa.table({"id": ["seven"]}), ValueError, "id.*(string|long)"),
        (pa.table({"id": [1.5]}), ValueError, "id"),
        (pa.table({"id": pa.array([2**63], "uint64")}), ValueError, "id"),
        (pa.table({"id": [1, None]}), ValueError, "id.*null|null.*id"),
        (pa.table({"region": ["eu"]}), ValueError, "id"),
        (pa.table({"id": [1], "colour": ["red"]}), ValueError, "colour"),
        (pa.table([[1], [2]], names=["id", "id"]), ValueError, "id"),
        (pa.table({"id": [1], "amount": pa.array([10**7], pa.decimal128(12, 2))}), ValueError, "amount"),
        ([orders(), pa.table({"id": [1]})], ValueError, "columns"),
        ([pa.table({"id": [1]}), pa.table({"id": ["2"]})], ValueError, "id is string"),
        (pa.chunked_array([[1]]), ValueError, "not rows"),
        ({"id": [1]}, TypeError, "dict"),
        ([{"id": 1}], TypeError, "dict"),
        (None, TypeError, "NoneType"),
    ],
)
def test_bad_rows_name_their_cause_and_commit_nothing(catalog, table, rows, kind, words):
    before = files_of(table)
    with pytest.raises(kind, match=words):
        table.append(rows)

    assert catalog.load_table("db.t").snapshots() == []
    assert files_of(table) == before


@pytest.mark.parametrize("failure", [KeyError("the source broke"), KeyboardInterrupt()], ids=repr)
@pytest.mark.parametrize("as_reader", [False, True])
def test_an_exception_from_the_iterator_comes_back_as_itself(table, failure, as_reader):
    def batches():
        yield from orders(0, 1000).to_batches(100)
        raise failure

    before = files_of(table)
    with pytest.raises(type(failure)) as raised:
        table.append(
            pa.RecordBatchReader.from_batches(orders().schema, batches()) if as_reader else batches()
        )

    assert raised.value is failure
    assert files_of(table) == before


def test_a_cut_off_input_file_commits_nothing(table, tmp_path):
    path = tmp_path / "cut.parquet"
    pq.write_table(orders(), path)
    path.write_bytes(path.read_bytes()[:-20])

    with pytest.raises(bergy.exceptions.CorruptFileError, match="cut.parquet"):
        table.append(bergy.io.read_parquet(path))
    assert table.refresh().snapshots() == []


def test_a_snapshot_records_its_change_and_the_totals(table):
    table.append(orders())
    table.append(df=orders(6, 4), snapshot_properties={"job": "nightly"})

    first, second = table.snapshots()
    assert table.current_snapshot() == second == table.snapshot_by_name("main")
    assert (second.parent_snapshot_id, second.sequence_number, second.schema_id) == (first.snapshot_id, 2, 0)
    assert second.summary.operation is Operation.APPEND
    wanted = {"job": "nightly", "added-records": "4", "total-records": "10", "total-data-files": "2"}
    assert {key: second.summary[key] for key in wanted} == wanted
    assert int(second.summary["total-files-size"]) == sum(
        f.stat().st_size for f in files_of(table, "*.parquet")
    )


def test_write_creates_what_is_missing_in_one_commit(warehouse):
    catalog = bergy.connect(warehouse)
    result = catalog.write("shop.eu.orders", orders(), partition_by=["day(ts)"], table_properties={"a": 1})

    table = catalog.load_table("shop.eu.orders")
    assert (result.snapshot_id, result.rows_inserted) == (table.current_snapshot().snapshot_id, 6)
    assert (result.files_added, result.rows_updated, result.rows_deleted) == (6, 0, 0)
    assert result.bytes_added == table.scan().explain().bytes_planned
    assert (table.spec().fields[0].name, table.properties["a"]) == ("ts_day", "1")
    assert len(files_of(table, "*.metadata.json")) == 1


@pytest.mark.parametrize(
    ("arguments", "kind", "words"),
    [
        ({"data": orders(), "schema_mode": "overwrite"}, ValueError, "needs the mode overwrite"),
        ({"data": orders(), "mode": "apend"}, ValueError, "apend"),
        ({"data": orders(), "partition_by": "day(when)"}, ValueError, "when"),
        ({"data": [orders(), pa.table({"id": [1]})]}, ValueError, "columns"),
        ({"data": []}, ValueError, "no schema"),
    ],
)
def test_a_failed_write_creates_nothing(catalog, arguments, kind, words):
    with pytest.raises(kind, match=words):
        catalog.write("shop.orders", **arguments)
    assert catalog.list_namespaces() == [("db",)]


def test_a_transaction_is_one_version(catalog, table):
    with table.transaction() as transaction:
        transaction.set_properties(owner="data", tier=1).remove_properties("tier")
        transaction.append(orders())
        transaction.append(orders(6))
        assert len(transaction.table_metadata.snapshots) == 2
        assert catalog.load_table("db.t").snapshots() == table.snapshots() == []

    assert ids(table.scan()) == list(range(12))
    assert (table.properties["owner"], "tier" in table.properties) == ("data", False)
    assert len(table.metadata.metadata_log) == 1


def test_an_abandoned_transaction_leaves_nothing(table):
    before = files_of(table)
    with pytest.raises(ZeroDivisionError), table.transaction() as transaction:
        transaction.append(orders())
        raise ZeroDivisionError

    assert files_of(table) == before


def test_a_failed_change_leaves_the_transaction_usable(table):
    with table.transaction() as transaction:
        transaction.append(orders())
        with pytest.raises(RuntimeError, match="iterator"):
            transaction.append(transaction.set_properties(a=1) if n else orders(6) for n in range(2))

    assert ids(table.scan()) == list(range(6))


def test_old_files_keep_their_spec_and_still_meet_the_filter(table):
    table.append(orders())
    with table.update_spec(case_sensitive=False) as update:
        update.add_identity("REGION").add_field("ts", DayTransform(), partition_field_name="day")
    table.append(orders(6, 3))
    table.update_spec().remove_field("day").rename_field("region", "area").add_field(
        "id", BucketTransform(1)
    ).commit()
    table.append(orders(9, 1))

    assert [field.name for field in table.spec().fields] == ["area", "id_bucket_1"]
    assert ids(table.scan("region = 'eu'")) == [0, 3, 6, 9]
    files = [task.file for task in table.scan("region = 'eu'").plan_files()]
    assert {file.spec_id: file.partition for file in files} == {
        0: Record(),
        1: Record("eu", 20460),
        2: Record("eu", 0),
    }


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda update: update.add_identity("colour"), "colour"),
        (lambda update: update.add_field("region", DayTransform()), "region"),
        (lambda update: update.add_field("id", "bucket[0]"), "bucket"),
        (lambda update: update.add_identity("id").add_identity("id"), "id"),
        (lambda update: update.remove_field("absent"), "absent"),
    ],
)
def test_a_bad_spec_change_commits_nothing(table, change, words):
    with pytest.raises(ValueError, match=words):
        change(table.update_spec()).commit()
    assert list(table.refresh().specs()) == [0]


def test_manifests_merge_once_there_are_enough(make_table):
    merging, piling = (
        make_table(
            orders(0, 1),
            properties={"commit.manifest.min-count-to-merge": 4, "commit.manifest-merge.enabled": on},
        )
        for on in (True, False)
    )
    for number in range(1, 10):
        merging.append(orders(number, 1))
        piling.append(orders(number, 1))

    assert merging.scan().explain().manifests_total < 4
    assert piling.scan().explain().manifests_total == 10
    for count, snapshot in enumerate(merging.snapshots(), 1):
        assert ids(merging.scan(snapshot_id=snapshot.snapshot_id)) == list(range(count))


@pytest.mark.parametrize(("deletes", "files_left"), [(True, 3), (False, 6)])
def test_old_metadata_is_trimmed(make_table, deletes, files_left):
    properties = {
        "write.metadata.previous-versions-max": 2,
        "write.metadata.delete-after-commit.enabled": deletes,
    }
    table = make_table(orders(), properties=properties)
    for _ in range(5):
        table.append(orders())

    logged = {local_path(entry.metadata_file) for entry in table.metadata.metadata_log}
    assert len(logged) == 2
    assert logged < files_of(table, "*.metadata.json")
    assert len(files_of(table, "*.metadata.json")) == files_left
    assert json.loads(local_path(table.metadata_location).read_text()) == table.metadata.model_dump()
