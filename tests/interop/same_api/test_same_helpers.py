"""Transforms, schemas and constants, which need no table."""

import datetime as dt
import uuid
from decimal import Decimal

import pyarrow as pa
import pyiceberg.table

import bergy.table
from support.same_api import alike, failure

MOMENTS = [0, -1, 1_790_000_000_000_000, dt.datetime(1969, 12, 31, 23, 30)]
VALUES = {
    "int": [0, -1, 34, 2**31 - 1],
    "long": [-11, 2**40],
    "decimal(9, 2)": [Decimal("14.20"), Decimal("-0.05")],
    "string": ["", "añejo", "ab"],
    "binary": [b"\x00\xff\x01\x02"],
    "uuid": [uuid.UUID(int=2**100 + 5)],
    "date": [-1, 20_000, dt.date(2026, 7, 1)],
    "time": [81_068_000_000],
    "timestamp": MOMENTS,
    "timestamptz": MOMENTS[:3],
    "boolean": [True],
    "double": [1.5],
}


@alike
def test_transforms(api):
    for name in ("identity", "bucket[7]", "truncate[3]", "year", "month", "day", "hour", "void"):
        transform = api.parse_transform(name)
        for type_name, values in VALUES.items():
            kind = api.NestedField(1, "a", type_name).field_type
            yield name, kind, transform.can_transform(kind), transform.preserves_order
            if transform.can_transform(kind):
                yield (
                    transform.result_type(kind),
                    [transform.transform(kind)(value) for value in (*values, None)],
                )
            else:
                yield failure(transform.transform, kind)


ARROW = pa.schema(
    [
        pa.field("id", pa.int16(), nullable=False),
        ("at", pa.timestamp("ms", "UTC")),
        (
            "place",
            pa.struct(
                [("shelves", pa.list_(pa.decimal128(9, 2))), ("counts", pa.map_(pa.date32(), pa.float32()))]
            ),
        ),
    ]
)


def described(schema):
    """PyIceberg has large lists where Bergy has plain ones."""
    return schema.to_string(element_size_limit=1000).replace("large_", "")


@alike
def test_schemas_to_and_from_arrow(api):
    schema = api.catalog.create_table("db.t", ARROW).schema()
    yield described(api.schema_to_pyarrow(schema, {b"by": b"me"}, include_field_ids=False))
    yield api.schema_to_pyarrow(schema.find_type("at")), api.pyarrow_to_schema(api.schema_to_pyarrow(schema))
    yield api.pyarrow_to_schema(pa.schema(list(ARROW)[::-1]), name_mapping=schema.name_mapping)
    yield failure(api.pyarrow_to_schema, pa.schema([("other", pa.int8())]), schema.name_mapping)
    nanoseconds = pa.schema([("at", pa.timestamp("ns"))])
    yield api.pyarrow_to_schema(nanoseconds, schema.name_mapping, format_version=3)
    yield api.pyarrow_to_schema(
        nanoseconds, schema.name_mapping, downcast_ns_timestamp_to_us=True, format_version=3
    )


@alike
def test_every_kind_of_arrow_type_gives_the_same_column(api):
    kinds = [pa.bool_(), pa.int8(), pa.int32(), pa.int64(), pa.float64(), pa.time64("us"), pa.uuid()]
    kinds += [pa.timestamp(unit, zone) for unit in ("s", "ms", "us") for zone in (None, "UTC")]
    kinds += [pa.string(), pa.large_string(), pa.string_view(), pa.binary(3)]
    kinds += [
        pa.binary(),
        pa.large_binary(),
        pa.binary_view(),
        pa.large_list(pa.int8()),
        pa.list_(pa.int8(), 2),
    ]
    schema = api.catalog.create_table(
        "db.t", pa.schema([(f"c{n}", kind) for n, kind in enumerate(kinds)])
    ).schema()
    yield schema, described(api.schema_to_pyarrow(schema, include_field_ids=False))


@alike
def test_looking_into_a_schema(api):
    schema = api.catalog.create_table("db.t", ARROW).schema()
    yield (
        schema.find_field("PLACE.shelves", case_sensitive=False),
        schema.find_column_name(6),
        schema.highest_field_id,
    )
    yield (
        schema.select("at", "id"),
        sorted(schema.column_names),
        len(schema),
        failure(schema.find_field, "no"),
    )
    yield api.Schema.model_validate_json(schema.model_dump_json()), str(schema.name_mapping)


def test_table_properties_have_the_same_keys_and_nearly_the_same_defaults():
    ours, theirs = (
        {(name, value) for name, value in vars(module.TableProperties).items() if name.isupper()}
        for module in (bergy.table, pyiceberg.table)
    )
    assert dict(ours - theirs) == {"MANIFEST_MERGE_ENABLED_DEFAULT": True}
    assert dict(theirs - ours).keys() == {"MANIFEST_MERGE_ENABLED_DEFAULT", "WRITE_PY_LOCATION_PROVIDER_IMPL"}
