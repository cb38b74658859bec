"""Changing a table's schema, partition spec, sort order and format version."""

import json
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from bergy.exceptions import CommitFailedException, ValidationError
from bergy.schema import Schema
from bergy.table.sorting import NullOrder
from bergy.transforms import BucketTransform, DayTransform, HourTransform, IdentityTransform
from bergy.types import (
    DateType,
    DecimalType,
    DoubleType,
    IntegerType,
    ListType,
    LongType,
    NestedField,
    StringType,
    StructType,
    TimestampNanoType,
    TimestampType,
    TimestamptzType,
    UnknownType,
    VariantType,
)

MAPPING = "schema.name-mapping.default"
POINT = pa.struct([("x", pa.int32()), ("y", pa.float32())])
ARROW = pa.schema(
    [
        pa.field("id", pa.int32(), nullable=False),
        ("name", pa.string()),
        ("price", pa.decimal128(5, 2)),
        ("day", pa.date32()),
        ("ts", pa.timestamp("us")),
        ("at", POINT),
        ("path", pa.list_(POINT)),
        ("marks", pa.map_(pa.int32(), POINT)),
    ]
)
ROW = {
    "id": 1,
    "name": "a",
    "price": Decimal("1.50"),
    "day": date(2026, 7, 1),
    "ts": datetime(2026, 7, 1, 12),
    "at": {"x": 1, "y": 0.5},
    "path": [{"x": 2, "y": 1.5}],
    "marks": [(7, {"x": 3, "y": 2.5})],
}
ROWS = pa.Table.from_pylist([ROW], ARROW)
V3 = {"format-version": 3}


def rows_of(table, *arguments):
    return table.scan(*arguments).to_arrow().to_pylist()


def names(table):
    return [field.name for field in table.schema().fields]


def spec_of(table):
    return [(field.field_id, field.name, str(field.transform)) for field in table.spec().fields]


def test_old_rows_are_read_through_changes_at_every_depth(make_table):
    table = make_table(ROWS)

    with table.update_schema() as update:
        update.update_column("id", LongType(), doc="the key").update_column("price", DecimalType(20, 2))
        update.delete_column("name").add_column("name", LongType()).move_first("name")
        update.rename_column("at", "place").update_column("at.y", DoubleType()).move_after("at.x", "at.y")
        update.add_column(("path", "z"), StringType()).delete_column("path.x")
        update.rename_column(("marks", "value", "x"), "w").delete_column("day").delete_column("ts")

    assert rows_of(table) == [
        {
            "name": None,
            "id": 1,
            "price": Decimal("1.50"),
            "place": {"y": 0.5, "x": 1},
            "path": [{"y": 1.5, "z": None}],
            "marks": [(7, {"w": 3, "y": 2.5})],
        }
    ]
    assert names(table) == ["name", "id", "price", "place", "path", "marks"]
    assert str(table.schema().find_field("id")) == "1: id: required long (the key)"
    assert list(table.schemas()) == [0, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda u: u.add_column("name", LongType()), "already exists: name"),
        (lambda u: u.case_sensitive(False).add_column("NAME", LongType()), "already exists: name"),
        (lambda u: u.add_column("", LongType()), "needs a name"),
        (lambda u: u.add_column("a.b", LongType()), "ambiguous"),
        (lambda u: u.add_column(("name", "b"), LongType()), "non-struct"),
        (lambda u: u.add_column("n", LongType(), required=True), "cannot add required column"),
        (lambda u: u.add_column("n", LongType(), default_value=1), "needs format version 3"),
        (lambda u: u.add_column("n", ListType(1, VariantType())), "needs format version 3"),
        (lambda u: u.add_column("id_bucket_4", LongType()), "partition field has or had"),
        (lambda u: u.set_default_value("name", "x"), "needs format version 3"),
        (lambda u: u.delete_column("nope"), "Could not find field with name nope"),
        (lambda u: u.delete_column("NAME"), "Could not find field"),
        (lambda u: u.delete_column("id"), "source of a partition field"),
        (lambda u: u.delete_column("path.element"), "from its list or map"),
        (lambda u: u.delete_column("at.x").delete_column("at.y"), "every field of at"),
        (lambda u: u.rename_column("name", "n").delete_column("name"), "has updates"),
        (lambda u: u.add_column(("at", "z"), LongType()).delete_column("at"), "has additions"),
        (lambda u: u.delete_column("name").rename_column("name", "n"), "will be deleted"),
        (lambda u: u.rename_column("name", "price"), "two columns have the name 'price'"),
        (lambda u: u.rename_column("path.element", "item"), "in no struct"),
        (lambda u: u.update_column("marks.key", LongType()), "map keys"),
        (lambda u: u.update_column("id", StringType()), "id: int -> string"),
        (lambda u: u.update_column("price", DecimalType(4, 2)), "Cannot change column type"),
        (lambda u: u.update_column("price", DecimalType(9, 3)), "Cannot change column type"),
        (lambda u: u.update_column("day", TimestampType()), "before format version 3"),
        (lambda u: u.update_column("at", StructType()), "Cannot change column type"),
        (lambda u: u.update_column("name", required=True), "optional -> required"),
        (lambda u: u.move_before("name", "name"), "itself"),
        (lambda u: u.move_after("name", "at.x"), "different struct"),
        (lambda u: u.set_identifier_fields("name"), "cannot be an identifier field"),
        (lambda u: u.union_by_name(pa.schema([("id", pa.string())])), "int -> string"),
        (lambda u: u.union_by_name(pa.schema([("at", pa.list_(POINT))])), "Cannot change column type"),
    ],
)
def test_a_bad_schema_change_is_refused_and_changes_nothing(make_table, change, message):
    table = make_table(ROWS, ["bucket(4, id)"])
    before = table.metadata_location

    with pytest.raises(ValueError, match=message):
        change(table.update_schema().add_column("harmless", LongType())).commit()

    assert table.refresh().metadata_location == before


def test_incompatible_changes_allow_required_columns_but_no_unreadable_type(make_table):
    table = make_table(ROWS)

    table.update_schema(allow_incompatible_changes=True).update_column("name", required=True).commit()

    assert table.schema().find_field("name").required
    with pytest.raises(ValidationError, match="string -> long"):
        table.update_schema(allow_incompatible_changes=True).update_column("name", LongType()).commit()


def test_identifier_and_sort_fields_hold_their_columns(make_table):
    table = make_table(ROWS)
    table.update_schema().set_identifier_fields("key").rename_column("id", "key").commit()
    table.update_sort_order().asc("at.x", IdentityTransform()).commit()
    assert table.schema().identifier_field_names() == {"key"}

    with pytest.raises(ValueError, match="while it is an identifier field"):
        table.update_schema().delete_column("key").commit()
    with pytest.raises(ValueError, match="cannot be an identifier field"):
        table.update_schema().make_column_optional("key").commit()
    with pytest.raises(ValueError, match="in the sort order"):
        table.update_schema().delete_column("at").commit()

    table.update_sort_order().commit()
    table.update_schema().delete_column("key").delete_column("at").set_identifier_fields().commit()
    assert names(table) == ["name", "price", "day", "ts", "path", "marks"]


def test_an_earlier_schema_is_reused_and_no_change_is_no_commit(make_table):
    table = make_table(ROWS)
    table.update_schema().add_column("n", LongType()).commit()
    first_id = table.schema().find_field("n").field_id
    table.update_schema().delete_column("n").commit()
    before = table.metadata_location

    table.update_schema().make_column_optional("name").move_first("id").union_by_name(ARROW).commit()

    assert (table.schema().schema_id, list(table.schemas()), table.metadata_location) == (0, [0, 1], before)
    table.update_schema().add_column("n", LongType()).commit()
    assert table.schema().find_field("n").field_id == first_id + 1


def test_swapped_names_take_their_properties_along_and_leave_the_mapping(make_table):
    mapping = [{"field-id": 1, "names": ["a", "old"]}, {"field-id": 2, "names": ["b"]}]
    properties = {
        MAPPING: json.dumps(mapping),
        "write.metadata.metrics.column.a": "full",
        "write.metadata.metrics.column.b": "none",
        "write.metadata.metrics.column.s.x": "counts",
        "write.parquet.bloom-filter-enabled.column.c": "true",
        "owner.column.a": "kept",
    }
    table = make_table(pa.table({"a": [1], "b": [2], "c": [3], "s": [{"x": 4}]}), properties=properties)

    with table.update_schema() as update:
        update.rename_column("a", "b").rename_column("b", "a").rename_column("s", "t").delete_column("c")
        update.add_column("l", ListType(1, LongType()))

    assert rows_of(table) == [{"b": 1, "a": 2, "t": {"x": 4}, "l": None}]
    assert [str(field) for field in table.name_mapping()] == [
        "([a, old] -> 1)",
        "([b] -> 2)",
        "([l] -> 6 ([element] -> 7))",
    ]
    assert {key: value for key, value in table.properties.items() if key != MAPPING} == {
        "write.metadata.metrics.column.b": "full",
        "write.metadata.metrics.column.a": "none",
        "write.metadata.metrics.column.t.x": "counts",
        "owner.column.a": "kept",
    }


def test_rows_after_a_promotion_in_one_transaction_get_wide_partition_values(make_table):
    table = make_table(pa.table({"id": pa.array([1], pa.int32())}), ["id"])

    with table.transaction() as transaction:
        transaction.update_schema().update_column("id", LongType()).commit()
        transaction.append(pa.table({"id": [1 << 40]}))

    assert rows_of(table, f"id = {1 << 40}") == [{"id": 1 << 40}]
    assert rows_of(table, "id = 1") == [{"id": 1}]


def test_a_schema_change_survives_an_append_but_not_another_schema_change(catalog, make_table):
    table = make_table(ROWS)
    stale, staler = catalog.load_table(table.name()), catalog.load_table(table.name())
    table.append(ROWS)

    stale.update_schema().add_column("a", LongType()).commit()
    with pytest.raises(CommitFailedException, match="changed the schema"):
        staler.update_schema().add_column("b", LongType()).commit()

    assert names(table.refresh())[-1] == "a"
    assert table.scan().count() == 2


def test_dropping_a_column_conflicts_with_partitioning_by_it(catalog, make_table):
    table = make_table(ROWS)
    catalog.load_table(table.name()).update_spec().add_identity("name").commit()

    with pytest.raises(CommitFailedException, match="meanwhile: Cannot delete name"):
        table.update_schema().delete_column("name").commit()


def test_dropping_a_column_conflicts_with_equality_deletes_by_it(catalog, make_table):
    table = make_table(pa.table({"id": [1, 2], "key": ["a", "b"]}))
    other = catalog.load_table(table.name())
    other.update_schema().delete_column("key").commit()
    other.maintenance.rewrite_data_files(rewrite_all=True)

    with pytest.raises(CommitFailedException, match="dropped the key column 'key'"):
        table.upsert(pa.table({"id": [3, 4], "key": [None, "c"]}), ["key"], equality_deletes=True)
    assert rows_of(table.refresh()) == [{"id": 1}, {"id": 2}]


def test_version_3_has_defaults_and_more_promotions(make_table):
    table = make_table(pa.table({"day": [date(2026, 7, 1)]}), ["month(day)"], V3)
    with table.update_schema() as update:
        update.add_column("n", IntegerType(), required=True, default_value=7)
        update.add_column("since", DateType(), default_value=date(2020, 1, 2))
        update.add_column("later", UnknownType())
    with table.update_schema() as update:
        update.update_column("day", TimestampNanoType()).update_column("since", TimestampType())
        update.update_column("later", StringType()).set_default_value("n", 8)

    field = table.schema().find_field("n")
    assert (field.initial_default, field.write_default) == (7, 8)
    assert rows_of(table, "day = '2026-07-01T00:00:00'") == [
        {"day": datetime(2026, 7, 1), "n": 7, "since": datetime(2020, 1, 2), "later": None}
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda u: u.update_column("day", TimestampType()), "values of partition field day would change"),
        (lambda u: u.update_column("day", TimestamptzType()), "date -> timestamptz"),
        (lambda u: u.add_column("n", IntegerType(), default_value="many"), "Invalid default value"),
        (lambda u: u.add_column("n", IntegerType(), default_value=1 << 40), "Invalid default value"),
        (lambda u: u.add_column("n", VariantType(), default_value="00"), "default"),
    ],
)
def test_version_3_refuses_what_would_change_a_value(make_table, change, message):
    table = make_table(ROWS, ["day"], V3)
    table.update_spec().remove_field("day").commit()

    with pytest.raises(ValueError, match=message):
        change(table.update_schema()).commit()


def test_a_union_adds_and_widens_and_never_narrows(make_table):
    table = make_table(ROWS)
    wider = Schema(
        NestedField(1, "ID", LongType(), doc="key"),
        NestedField(2, "price", DecimalType(3, 2)),
        NestedField(
            3, "path", ListType(4, StructType(NestedField(5, "z", LongType(), required=True)), False)
        ),
    )

    table.update_schema(case_sensitive=False).union_by_name(wider).commit()

    assert str(table.schema().find_field("id")) == "1: id: optional long (key)"
    assert table.schema().find_type("price") == DecimalType(5, 2)
    assert rows_of(table)[0]["path"] == [{"x": 2, "y": 1.5, "z": None}]


@pytest.mark.parametrize("version", [1, 2])
def test_the_column_of_an_old_partition_field_can_be_dropped(make_table, version):
    table = make_table(pa.table({"id": [1], "region": ["eu"]}), ["region"], {"format-version": version})
    table.update_spec().remove_field("region").commit()
    if version == 1:
        with pytest.raises(ValueError, match="void partition field"):
            table.update_schema().delete_column("region").commit()
        table.transaction().upgrade_table_version(2).commit_transaction()
        table.update_spec().remove_field("region").commit()

    table.update_schema().delete_column("region").commit()
    table.append(pa.table({"id": [2]}))

    assert sorted(row["id"] for row in rows_of(table)) == [1, 2]


def test_version_1_keeps_a_removed_partition_field_as_a_void(make_table):
    table = make_table(ROWS, ["day(ts)", "name"], {"format-version": 1})

    table.update_spec().remove_field("ts_day").commit()
    table.update_spec().add_field("ts", DayTransform()).commit()
    assert spec_of(table) == [
        (1000, "ts_day_1000", "void"),
        (1001, "name", "identity"),
        (1002, "ts_day", "day"),
    ]

    table.update_spec().remove_field("name").commit()
    table.transaction().upgrade_table_version(2).commit_transaction()
    table.update_spec().add_identity("name").commit()
    assert spec_of(table)[1:] == [
        (1001, "name_1001", "void"),
        (1002, "ts_day", "day"),
        (1003, "name", "identity"),
    ]


def test_adding_a_partition_field_again_undoes_its_removal(make_table):
    table = make_table(ROWS, ["name", "day(ts)"])

    table.update_spec().remove_field("name").add_identity("name").commit()

    assert table.spec().spec_id == 0
    with pytest.raises(ValueError, match="conflicts with day_year"):
        table.update_spec().add_field("day", "year").add_field("day", "month").commit()
    with pytest.raises(ValueError, match="newly added"):
        table.update_spec().add_field("ts", HourTransform()).remove_field("ts_hour").commit()


def test_an_upgrade_gives_a_uuid_and_cannot_be_undone(catalog, tmp_path):
    document = json.loads(
        catalog.create_table("db.a", ARROW, properties={"format-version": 1}).metadata.model_dump_json()
    )
    del document["table-uuid"]
    (tmp_path / "v1.metadata.json").write_text(json.dumps(document))
    table = catalog.register_table("db.b", tmp_path / "v1.metadata.json")

    table.transaction().upgrade_table_version(3).commit_transaction()

    assert table.metadata.table_uuid
    assert (table.format_version, table.last_sequence_number, table.metadata.next_row_id) == (3, 0, 0)
    assert table.properties == {}
    for version, message in [(2, "Cannot downgrade"), (4, "Unsupported")]:
        with pytest.raises(ValueError, match=message):
            table.transaction().upgrade_table_version(version)


def test_only_version_3_keeps_nanoseconds_and_the_null_type(catalog):
    moment = pa.field("ts", pa.timestamp("ns"))

    new = catalog.create_table("db.new", pa.schema([moment, ("n", pa.null())]), properties=V3)
    old = catalog.create_table("db.old", pa.schema([moment]))

    assert [field.field_type for field in new.schema().fields] == [TimestampNanoType(), UnknownType()]
    assert old.schema().find_type("ts") == TimestampType()


def test_a_new_table_takes_an_initial_default_on_version_3_only(catalog):
    schema = Schema(NestedField(1, "n", LongType(), initial_default=1, write_default=2))

    assert catalog.create_table("db.new", schema, properties=V3).schema() == schema
    with pytest.raises(NotImplementedError, match="format version 3"):
        catalog.create_table("db.old", schema)


def test_sort_terms_give_direction_and_nulls(catalog):
    rows = ROWS.append_column("go desc", [[1]])
    terms = ["id", "ts DESC", "day(ts) desc nulls first", "bucket(4, at.x) asc  nulls last", "go desc"]

    catalog.write("db.t", rows, sort_by=terms)

    assert [str(field) for field in catalog.load_table("db.t").sort_order().fields] == [
        "1 ASC NULLS FIRST",
        "5 DESC NULLS LAST",
        "day(5) DESC NULLS FIRST",
        "bucket[4](10) ASC NULLS LAST",
        "9 ASC NULLS FIRST",
    ]
    for term, message in [
        ("id down", "Could not find"),
        ("day(id)", "cannot take"),
        ("path.x", "inside a list"),
    ]:
        with pytest.raises(ValueError, match=message):
            catalog.write("db.bad", rows, sort_by=term)


def test_sort_orders_are_numbered_and_reused(catalog, make_table):
    table = make_table(ROWS)
    stale = catalog.load_table(table.name())

    table.update_sort_order().desc("id", BucketTransform(2), NullOrder.NULLS_FIRST).commit()
    table.update_sort_order(case_sensitive=False).asc("NAME", IdentityTransform()).commit()
    table.update_sort_order().desc("id", BucketTransform(2), NullOrder.NULLS_FIRST).commit()

    assert (table.sort_order().order_id, list(table.sort_orders())) == (1, [0, 1, 2])
    with pytest.raises(CommitFailedException, match="sort order"):
        stale.update_sort_order().asc("ts", DayTransform()).commit()


def test_merging_adds_and_widens_at_every_depth_and_leaves_the_rest(catalog, make_table):
    table = make_table(ROWS)
    point = pa.struct([("x", pa.int64()), pa.field("z", pa.string(), nullable=False)])
    entry = pa.struct([("key", pa.int32()), ("value", point)])
    data = pa.table(
        {
            "name": pa.array(["b"]).dictionary_encode(),
            "price": pa.array([Decimal("12345.67")], pa.decimal128(7, 2)),
            "day": pa.nulls(1),
            "ts": pa.array([0], pa.timestamp("ns")),
            "path": pa.array([[{"x": 1 << 40, "z": "p"}]], pa.large_list(point)),
            "marks": pa.array([[{"key": 1, "value": {"x": 2, "z": "m"}}]], pa.list_(entry)),
            "new": pa.array([{"x": 1, "z": "n"}], point),
        }
    )

    catalog.write(table.name(), data, schema_mode="merge")

    schema = table.refresh().schema()
    types = [str(schema.find_type(name)) for name in ("price", "day", "ts", "path.x", "marks.x", "at.x")]
    assert types == ["decimal(7, 2)", "date", "timestamp", "long", "long", "int"]
    assert not any(schema.find_field(name).required for name in ("id", "path.z", "marks.z", "new.z"))
    assert rows_of(table, "name = 'b'")[0]["path"] == [{"x": 1 << 40, "y": None, "z": "p"}]

    catalog.write(table.name(), ROWS, schema_mode="merge")
    assert list(table.refresh().schemas()) == [0, 1]
    with pytest.raises(ValueError, match="id: int -> string"):
        catalog.write(table.name(), pa.table({"id": ["x"]}), schema_mode="merge")


def test_merging_keeps_a_required_column_that_has_a_default(catalog, make_table):
    table = make_table(pa.table({"id": [1]}), properties=V3)
    table.update_schema().add_column("n", LongType(), required=True, default_value=7).commit()

    catalog.write(table.name(), pa.table({"id": [2]}), schema_mode="merge")

    assert table.refresh().schema().find_field("n").required
    assert rows_of(table, "id = 2") == [{"id": 2, "n": 7}]


@pytest.mark.parametrize("rival_column", ["a", "b"])
def test_a_merge_joins_only_the_very_same_change_by_another_writer(catalog, make_table, rival_column):
    table = make_table(pa.table({"id": [1]}))
    ours = pa.record_batch({"id": [2], "a": [20]})

    def batches():
        catalog.write(table.name(), pa.table({"id": [3], rival_column: [30]}), schema_mode="merge")
        yield ours

    rows = pa.RecordBatchReader.from_batches(ours.schema, batches())
    if rival_column == "a":
        catalog.write(table.name(), rows, schema_mode="merge")
        assert rows_of(table.refresh(), "a = 20") == ours.to_pylist()
    else:
        with pytest.raises(CommitFailedException, match="changed the schema"):
            catalog.write(table.name(), rows, schema_mode="merge")
        assert names(table.refresh()) == ["id", "b"]
