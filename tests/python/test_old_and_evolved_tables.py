"""Tables in the forms of old writers and of migrations from Hive, made here with no Iceberg library."""

import datetime as dt
import json
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bergy.expressions import EqualTo
from bergy.schema import Schema
from bergy.table import StaticTable
from bergy.types import DecimalType, FixedType, ListType, MapType, NestedField, StringType, StructType
from support.rows import by_id, ids

ID = NestedField(1, "id", "long")
MAPPING = "schema.name-mapping.default"
DATE = {"type": "int", "logicalType": "date"}


def record(name, *fields):
    members = [{"field-id": field_id, "name": member, "type": kind} for field_id, member, kind in fields]
    return {"type": "record", "name": name, "fields": members}


def write_avro(path, schema, records, header=None):
    with path.open("wb") as file:
        fastavro.writer(file, schema, records, metadata=header)
    return str(path)


def with_id(field_id, name, kind):
    return pa.field(name, kind, metadata={"PARQUET:field_id": str(field_id)})


def mapped(field_id, *names, fields=()):
    return {"field-id": field_id, "names": names, "fields": fields}


class OldTable:
    """Format version 1, with as little as that allows."""

    def __init__(self, folder):
        self.folder = folder
        self.manifests = []

    def add(self, rows, *partition, spec_id=0, name=None, prefix="", key=None):
        """One file in a manifest of its own. A partition value is its field id, Avro type and value."""
        path = self.folder / (name or f"{len(self.manifests)}.parquet")
        path.parent.mkdir(exist_ok=True)
        pq.write_table(pa.table(rows), path)
        tuple_type = record("r102", *((i, f"p{i}", ["null", kind]) for i, kind, _ in partition))
        members = [
            (100, "file_path", "string", f"{prefix}{path}"),
            (101, "file_format", "string", "parquet"),
            (102, "partition", tuple_type, {f"p{i}": value for i, _, value in partition}),
            (103, "record_count", "long", len(pa.table(rows))),
            (104, "file_size_in_bytes", "long", path.stat().st_size),
            (105, "block_size_in_bytes", "long", 2**26),
            (131, "key_metadata", ["null", "bytes"], key),
        ]
        file_type = record("r2", *(member[:3] for member in members))
        schema = record(
            "manifest_entry", (0, "status", "int"), (1, "snapshot_id", "long"), (2, "data_file", file_type)
        )
        entry = {"status": 1, "snapshot_id": 7, "data_file": {member[1]: member[3] for member in members}}
        manifest = self.folder / f"m{len(self.manifests)}.avro"
        self.manifests.append(write_avro(manifest, schema, [entry], {"partition-spec-id": str(spec_id)}))

    def load(self, *fields, spec=(), mapping=None, snapshot=None, **members):
        """`spec` holds source ids with their transforms. Other members have _ for -."""
        mapping = mapping or [mapped(field.field_id, field.name) for field in fields]
        document = {
            "format-version": 1,
            "location": str(self.folder),
            "last-updated-ms": 5,
            "last-column-id": 99,
            "schema": {"type": "struct", "fields": [field.model_dump() for field in fields]},
            "partition-spec": spec_fields(*spec),
            "properties": {MAPPING: json.dumps(mapping)},
            "current-snapshot-id": 7,
            "snapshots": [
                {"snapshot-id": 7, "timestamp-ms": 5, **(snapshot or {"manifests": self.manifests})}
            ],
        } | {name.replace("_", "-"): value for name, value in members.items()}
        path = self.folder / "v1.metadata.json"
        path.write_text(json.dumps(document))
        return StaticTable.from_metadata(str(path))


def spec_fields(*terms):
    return [{"name": f"{transform}_{i}", "source-id": i, "transform": transform} for i, transform in terms]


@pytest.fixture
def old(tmp_path):
    return OldTable(tmp_path)


def assert_finds(table, wanted):
    for row_filter, row_ids in wanted.items():
        assert (ids(table.scan(row_filter)), table.scan(row_filter).count()) == (row_ids, len(row_ids)), (
            row_filter
        )


def test_a_snapshot_may_list_its_manifests_itself_and_have_no_summary(old):
    old.add({"id": [1, 2]})
    old.add({"id": [3]})
    table = old.load(ID)

    assert_finds(table, {"true": [1, 2, 3], "id > 1": [2, 3]})
    assert (table.current_snapshot().summary, table.schema(), table.spec().fields) == (None, Schema(ID), ())
    assert ids(old.load(ID, current_snapshot_id=-1).scan()) == []


def test_a_summary_may_lack_its_operation(old):
    old.add({"id": [1]})
    table = old.load(ID, snapshot={"manifests": old.manifests, "summary": {"engine": "old"}})
    assert (ids(table.scan()), table.current_snapshot().summary["engine"]) == ([1], "old")


@pytest.mark.parametrize("count", [1, None])
def test_a_manifest_list_is_read_by_field_id_and_its_counts_may_be_null(old, count):
    old.add({"id": [1, 2]})
    members = [
        (505, "existing_data_files_count", ["null", "int"], count and 0),
        (504, "added_data_files_count", ["null", "int"], count),
        (506, "deleted_data_files_count", ["null", "int"], count and 0),
        (999, "from_the_future", "string", "x"),
        (500, "path", "string", old.manifests[0]),
        (501, "length", "long", (old.folder / "m0.avro").stat().st_size),
        (502, "spec", "int", 0),
    ]
    schema = record("manifest_file", *(member[:3] for member in members))
    listing = write_avro(old.folder / "snap.avro", schema, [{member[1]: member[3] for member in members}])
    assert_finds(old.load(ID, snapshot={"manifest-list": listing}), {"true": [1, 2]})


@pytest.mark.parametrize("stored_as", ["int", DATE], ids=["int", "date"])
def test_days_may_be_ints_or_dates_and_one_too_high_before_1970(old, stored_as):
    old.add({"id": [1], "at": [dt.datetime(1969, 12, 30, 12)]}, (1000, stored_as, -1))
    old.add({"id": [2], "at": [dt.datetime(1970, 1, 10, 12)]}, (1000, stored_as, 9))
    table = old.load(ID, NestedField(2, "at", "timestamp"), spec=[(2, "day")])

    assert_finds(table, {"at < '1969-12-31'": [1], "at >= '1969-12-31'": [2]})
    assert len(table.scan("at >= '1970-01-05'").plan_files()) == 1


@pytest.mark.parametrize("prefix", ["", "file:", "file://"])
@pytest.mark.parametrize("folder", ["a%23b=x+y%2Fz%25%C3%A9", "a#b=x y?é"])
def test_a_stored_path_is_a_literal_key(old, prefix, folder):
    old.add({"id": [1]}, name=f"{folder}/0.parquet", prefix=prefix)
    assert ids(old.load(ID).scan()) == [1]


CENTS = {"type": "fixed", "name": "cents", "size": 4, "logicalType": "decimal", "precision": 9, "scale": 2}


@pytest.mark.parametrize(
    ("kind", "stored_as", "value"),
    [
        ("boolean", "boolean", False),
        ("int", "int", 0),
        ("long", "int", -5),
        ("double", "float", 1.5),
        ("string", "string", ""),
        ("binary", "bytes", b""),
        (FixedType(2), {"type": "fixed", "name": "two", "size": 2}, b"\x80\x00"),
        ("date", DATE, dt.date(1969, 12, 31)),
        ("time", {"type": "long", "logicalType": "time-micros"}, dt.time(0, 0, 1)),
        (
            "timestamptz",
            {"type": "long", "logicalType": "timestamp-micros"},
            dt.datetime.fromtimestamp(-1, dt.timezone.utc),
        ),
        (DecimalType(9, 2), CENTS, Decimal("-1.28")),
        (DecimalType(30, 2), CENTS, Decimal("327.68")),
    ],
)
def test_a_column_that_files_lack_takes_its_identity_partition_value(old, kind, stored_as, value):
    old.add({"id": [1]}, (1000, stored_as, value))
    old.add({"id": [2]}, (1000, stored_as, None))
    table = old.load(ID, NestedField(2, "p", kind), spec=[(2, "identity")])

    assert by_id(table.scan().to_arrow()) == by_id([{"id": 1, "p": value}, {"id": 2, "p": None}])
    assert_finds(table, {EqualTo("p", value): [1], "p IS NULL": [2], "p IS NULL OR id = 1": [1, 2]})


def test_each_file_is_read_and_filtered_under_its_own_spec(old):
    old.add({"id": [1, 2], "p": ["a", "b"]})
    old.add({"id": [3], "box": [{"n": 1}]}, (1000, "string", "a"), (1001, "long", 7), spec_id=1)
    old.add({"id": [4, 5], "p": ["a", "ab"]}, (1002, "string", "a"), spec_id=2)
    specs = [
        [],
        spec_fields((2, "identity"), (5, "identity")),
        [{"field-id": 1002, **spec_fields((2, "truncate[1]"))[0]}],
    ]
    box = StructType(NestedField(4, "n", "long"), NestedField(5, "q", "long"))
    table = old.load(
        *(ID, NestedField(2, "p", "string"), NestedField(3, "box", box)),
        mapping=[mapped(1, "id"), mapped(2, "p"), mapped(3, "box", fields=[mapped(4, "n")])],
        partition_specs=[{"spec-id": i, "fields": fields} for i, fields in enumerate(specs)],
        default_spec_id=2,
    )

    assert_finds(table, {"p = 'a'": [1, 3, 4], "p != 'a'": [2, 5], "box.q = 7": [3]})
    assert table.scan("id = 3").to_arrow().to_pylist() == [{"id": 3, "p": "a", "box": {"n": 1, "q": 7}}]


def evolved_struct(first_id):
    """It was struct<a: int, b: string, c: float>. Then a and c swapped names, and b was dropped and added."""
    return StructType(
        NestedField(first_id + 2, "a", "double"),
        NestedField(first_id + 3, "b", "string"),
        NestedField(first_id, "c", "long"),
    )


def test_specs_that_reuse_a_field_id_keep_their_values_apart(old):
    old.add({"id": [1], "s": ["a"]}, (1000, "string", "a"))
    old.add({"id": [1000], "s": ["b"]}, (1000, "long", 1000), spec_id=1)
    specs = [{"spec-id": n, "fields": spec_fields((2 - n, "identity"))} for n in (0, 1)]
    table = old.load(ID, NestedField(2, "s", "string"), partition_specs=specs, default_spec_id=1)

    wanted = [{"identity_2": "a", "identity_1": None}, {"identity_2": None, "identity_1": 1000}]
    assert table.scan(selected_fields=["_partition"]).to_arrow()["_partition"].to_pylist() == wanted
    assert table.inspect.files()["partition"].to_pylist() == wanted


@pytest.mark.parametrize("has_ids", [True, False], ids=["ids", "mapping"])
def test_renamed_dropped_reordered_and_promoted_fields_at_any_depth(old, has_ids):
    field = with_id if has_ids else lambda _, name, kind: pa.field(name, kind)

    def struct(first_id):
        kinds = {"a": pa.int32(), "b": pa.string(), "c": pa.float32()}
        return pa.struct(field(first_id + i, name, kind) for i, (name, kind) in enumerate(kinds.items()))

    def names(first_id):
        return [mapped(first_id, "a"), {"names": ["b"]}, mapped(first_id + 2, "c"), mapped(first_id + 3)]

    stored = [
        field(1, "key", pa.int32()),
        field(2, "s.t", struct(10)),
        field(3, "l", pa.list_(field(4, "item", struct(20)))),
        field(
            5, "m", pa.map_(field(6, "key", pa.string()).with_nullable(False), field(7, "value", struct(30)))
        ),
    ]
    was, now = {"a": -1, "b": "gone", "c": 0.5}, {"a": 0.5, "b": None, "c": -1}
    rows = [{"key": 1, "s.t": was, "l": [was, None], "m": [("k", was)]}, {"key": 2}]
    old.add(pa.Table.from_pylist(rows, pa.schema(stored)))
    table = old.load(
        NestedField(5, "l", MapType(6, StringType(), 7, evolved_struct(30), False)),
        NestedField(3, "m", ListType(4, evolved_struct(20), False)),
        NestedField(2, "s", evolved_struct(10)),
        ID,
        # Where a file has ids, the mapping has no say.
        mapping=[mapped(2, "key")]
        if has_ids
        else [
            mapped(1, "id", "key"),
            mapped(2, "s.t", fields=names(10)),
            mapped(3, "l", fields=[mapped(4, "element", fields=names(20))]),
            mapped(5, "m", fields=[mapped(6, "key"), mapped(7, "value", fields=names(30))]),
        ],
    )

    assert table.scan().to_arrow().to_pylist() == [
        {"l": [("k", now)], "m": [now, None], "s": now, "id": 1},
        {"l": None, "m": None, "s": None, "id": 2},
    ]
    assert_finds(table, {"s.a = 0.5": [1], "s.c < 0": [1], "s.b IS NULL": [1, 2], "s.c IS NULL": [2]})
    assert table.scan(selected_fields=["s.b"]).to_arrow().to_pylist() == [{"s": {"b": None}}, {"s": None}]


def test_initial_defaults_fill_absent_fields_wherever_their_parent_is_present(old):
    def struct(first_id):
        return StructType(
            NestedField(first_id, "x", "long"), NestedField(first_id + 1, "y", "int", True, initial_default=5)
        )

    def stored(first_id):
        return pa.struct([with_id(first_id, "x", pa.int64())])

    schema = pa.schema(
        [
            with_id(1, "id", pa.int64()),
            with_id(2, "s", stored(10)),
            with_id(3, "l", pa.list_(with_id(4, "e", stored(20)))),
        ]
    )
    old.add(pa.Table.from_pylist([{"id": 1, "s": {"x": 1}, "l": [None, {"x": 2}]}, {"id": 2}], schema))
    table = old.load(
        ID,
        NestedField(2, "s", struct(10)),
        NestedField(3, "l", ListType(4, struct(20), False)),
        NestedField(5, "new", struct(30), initial_default={}),
        NestedField(6, "unset", struct(40)),
        NestedField(7, "word", "string", initial_default="old", write_default="new"),
        format_version=3,
        last_sequence_number=0,
    )

    added = {"new": {"x": None, "y": 5}, "unset": None, "word": "old"}
    assert table.scan().to_arrow().to_pylist() == [
        {"id": 1, "s": {"x": 1, "y": 5}, "l": [None, {"x": 2, "y": 5}], **added},
        {"id": 2, "s": None, "l": None, **added},
    ]
    assert_finds(
        table,
        {"s.y = 5": [1], "s.y IS NULL": [2], "new.y = 5": [1, 2], "unset.y = 5": [], "word = 'old'": [1, 2]},
    )


def test_the_past_and_tags_have_their_own_schema_and_branches_the_current_one(old):
    old.add({"id": [1]})
    renamed = NestedField(1, "key", "long")
    table = old.load(
        ID,
        snapshot={"manifests": old.manifests, "schema-id": 0},
        schemas=[Schema(field, schema_id=i).model_dump() for i, field in enumerate([ID, renamed])],
        current_schema_id=1,
        snapshot_log=[{"snapshot-id": 7, "timestamp-ms": 5}],
        refs={"then": {"snapshot-id": 7, "type": "tag"}, "side": {"snapshot-id": 7, "type": "branch"}},
    )

    for name, choices in {
        "id": [{"snapshot_id": 7}, {"as_of": 5}, {"ref": "then"}],
        "key": [{}, {"ref": "side"}],
    }.items():
        for choice in choices:
            assert table.scan(f"{name} = 1", **choice).to_arrow().to_pylist() == [{name: 1}], choice


@pytest.mark.parametrize("sign", ["property", "snapshot", "file"])
def test_an_encrypted_table_is_refused_by_name(old, sign):
    old.add({"id": [1]}, key=b"wrapped" if sign == "file" else None)
    signs = {
        "property": {"properties": {"encryption.key-id": "k"}},
        "snapshot": {"snapshot": {"manifests": old.manifests, "key-id": "k"}},
    }
    scan = old.load(ID, **signs.get(sign, {})).scan()

    for read in (scan.to_arrow, scan.count, scan.plan_files):
        with pytest.raises(NotImplementedError, match="is encrypted, which is not supported"):
            read()


def test_a_later_format_version_is_refused_by_name(old):
    with pytest.raises(NotImplementedError, match="format version 4 is not supported"):
        old.load(ID, format_version=4)
