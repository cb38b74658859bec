"""The value classes. tests/interop compares their reprs and JSON with PyIceberg's."""

import datetime as dt
import functools
import operator
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from bergy import types
from bergy.exceptions import ValidationError
from bergy.expressions import (
    AlwaysFalse,
    AlwaysTrue,
    And,
    EqualTo,
    In,
    IsNull,
    LessThan,
    Not,
    NotIn,
    NotNull,
    Or,
    literal,
)
from bergy.expressions.literals import (
    DateLiteral,
    DoubleLiteral,
    LongLiteral,
    TimestampLiteral,
    TimestampNanoLiteral,
)
from bergy.schema import Schema
from bergy.transforms import BucketTransform, UnknownTransform, parse_transform
from bergy.types import ListType, MapType, NestedField, StructType
from support.samples import output_of, start_python

POINT = StructType(NestedField(5, "x", "double"), NestedField(6, "y", "double"))
SCHEMA = Schema(
    NestedField(1, "id", "long", required=True),
    NestedField(2, "path", ListType(4, POINT)),
    NestedField(3, "tags", MapType(7, types.StringType(), 8, types.IntegerType())),
    identifier_field_ids=[1],
)


def test_importing_needs_no_other_package():
    script = """
import sys
before = set(sys.modules)
import bergy
print({name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    assert output_of(start_python(script)) == "{'bergy'}"


def test_a_method_names_the_package_that_it_lacks():
    script = """
import sys
sys.modules["pyarrow"] = None
import bergy
try:
    bergy.schema.Schema(bergy.types.NestedField(1, "id", "long")).as_arrow()
except bergy.exceptions.NotInstalledError as error:
    print(error)
"""
    assert "pip install pyarrow" in output_of(start_python(script))


@pytest.mark.parametrize(
    "name",
    [
        "int",
        "timestamptz_ns",
        "variant",
        "fixed[3]",
        "decimal(9, 2)",
        "geometry",
        "geometry(srid:4326)",
        "geography(srid:4269, karney)",
    ],
)
def test_a_type_is_parsed_from_its_json_name(name):
    assert NestedField(1, "a", name).field_type.model_dump() == name


@pytest.mark.parametrize("name", ["integer", "decimal(39, 0)", "fixed", None])
def test_a_bad_type_is_refused(name):
    with pytest.raises(ValidationError):
        NestedField(1, "a", name)


def test_a_default_is_a_python_value_and_goes_back_to_json():
    field = NestedField(1, "a", "date", initial_default="2026-01-02", write_default=dt.date(2026, 3, 4))

    assert field.initial_default == dt.date(2026, 1, 2)
    assert field.model_dump()["write-default"] == "2026-03-04"


def test_a_schema_finds_fields_by_id_and_by_full_or_short_name():
    assert SCHEMA.find_field(6) == SCHEMA.find_field("path.element.y") == SCHEMA.find_field("PATH.y", False)
    assert SCHEMA.find_type("tags.value") == types.IntegerType()
    assert (SCHEMA.find_column_name(5), SCHEMA.find_column_name(99)) == ("path.element.x", None)
    assert (SCHEMA.highest_field_id, SCHEMA.identifier_field_names()) == (8, {"id"})
    for absent in ("ID", 99):
        with pytest.raises(ValueError, match=str(absent)):
            SCHEMA.find_field(absent)


def test_selecting_keeps_only_the_named_parts():
    narrowed = ListType(4, StructType(POINT.fields[1]))

    assert SCHEMA.select("tags", "path.y") == Schema(NestedField(2, "path", narrowed), SCHEMA.fields[2])
    assert SCHEMA.select("id").identifier_field_ids == [1]


def test_transforms_are_parsed_from_their_names():
    assert parse_transform("bucket[8]") == BucketTransform(num_buckets=8) != BucketTransform(9)
    assert parse_transform("day[3]") == UnknownTransform("day[3]")


def test_constructors_simplify():
    null = IsNull("a")

    assert And(null, AlwaysTrue()) == Or(AlwaysFalse(), null) == Not(Not(null)) == null
    assert null & AlwaysFalse() is In("a", []) is ~AlwaysTrue() is AlwaysFalse()
    assert null | AlwaysTrue() is NotIn("a", ()) is AlwaysTrue()
    assert In("a", iter([1, 1])) == EqualTo("a", 1)


def test_inverting_never_flips_an_order_comparison_since_nan_fails_both():
    assert ~(IsNull("a") & In("b", {1, 2})) == NotNull("a") | NotIn("b", [2, 1])
    assert ~LessThan("x", 0) == Not(LessThan("x", 0))


def test_a_long_chain_prints_compares_and_pickles():
    terms = [EqualTo("a", number) for number in range(5000)]
    chain = functools.reduce(operator.or_, terms)

    assert repr(chain).count("EqualTo") == 5000
    assert pickle.loads(pickle.dumps(chain)) == chain == Or(*terms) != And(*terms)
    assert hash(chain) == hash(Or(*terms))


@pytest.mark.parametrize(
    "value", [SCHEMA, In("a", [1, Decimal("2.5")]), ~LessThan("a", "b"), AlwaysTrue()], ids=type
)
def test_values_pickle(value):
    assert pickle.loads(pickle.dumps(value)) == value


@pytest.mark.parametrize(
    ("value", "wanted"),
    [
        (np.int8(-3), LongLiteral(-3)),
        (np.uint64(2**64 - 1), LongLiteral(2**64 - 1)),
        (np.float32(1.5), DoubleLiteral(1.5)),
        (np.datetime64("1969-12-31"), DateLiteral(-1)),
        (np.datetime64(5, "ns"), TimestampNanoLiteral(5)),
        (pd.Timestamp(-1), TimestampNanoLiteral(-1)),
        (pd.Timestamp("1970-01-01 01:00", tz="Europe/Oslo"), TimestampLiteral(0)),
        (dt.datetime(1969, 12, 31, 23, 59, 59, 999_999), TimestampLiteral(-1)),
    ],
    ids=repr,
)
def test_literals_are_exact(value, wanted):
    assert literal(value) == wanted


@pytest.mark.parametrize(
    "value",
    [
        None,
        [1],
        pd.NaT,
        pd.NA,
        np.datetime64("NaT", "s"),
        np.timedelta64(1, "ns"),
        dt.time(tzinfo=dt.timezone.utc),
    ],
    ids=repr,
)
def test_what_is_no_literal_is_refused(value):
    with pytest.raises(TypeError, match="Invalid literal"):
        EqualTo("a", value)


def test_a_string_is_not_a_set_of_letters():
    with pytest.raises(TypeError, match="collection"):
        In("a", "eu")
