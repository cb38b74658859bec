"""A column that the rows lack gets its write default."""

import math
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bergy
from bergy.schema import Schema
from bergy.types import DateType, DoubleType, FloatType, ListType, LongType, NestedField
from support.every_type import PRIMITIVES, ROWS, SCHEMA
from support.rows import by_id, comparable
from support.samples import files_of


def field(number, name, kind, required=False, **defaults):
    spelled = {f"{key}-default": value for key, value in defaults.items()}
    return {"id": number, "name": name, "type": kind, "required": required, **spelled}


def struct(*fields):
    return {"type": "struct", "fields": list(fields)}


@pytest.fixture
def create(catalog):
    def create(*fields, **options):
        schema = Schema._parse(struct(field(1, "id", "long"), *fields))
        return catalog.create_table("db.t", schema, properties={"format-version": "3"}, **options)

    return create


def stored_rows(table):
    """What the files themselves hold."""
    return by_id(
        [row for path in files_of(table, "*.parquet") for row in pq.ParquetFile(path).read().to_pylist()]
    )


@pytest.mark.parametrize("required", [False, True])
def test_every_primitive_type_gets_its_default(catalog, required):
    values = {name: [row[name] for row in ROWS if row[name] is not None][-1] for name in PRIMITIVES}
    values |= {"c_float": 1.5, "c_double": -2.5}
    fields = [
        bergy.types.NestedField(number, name, kind, required=required, write_default=values[name])
        for number, (name, kind) in enumerate(PRIMITIVES.items(), 2)
    ]
    table = catalog.create_table(
        "db.t", Schema(SCHEMA.fields[0], *fields), properties={"format-version": "3"}
    )

    table.append(pa.table({"id": [0, 1, 2]}))

    assert stored_rows(table) == by_id([{"id": number, **values} for number in range(3)])


def test_an_explicit_null_stays_null(create):
    table = create(field(2, "a", "int", write=7), field(3, "b", "int", write=8), field(4, "c", "int"))

    table.append(pa.table({"id": [0, 1], "a": [None, 1], "b": pa.nulls(2)}))

    assert table.scan().to_arrow().to_pydict() == {
        "id": [0, 1],
        "a": [None, 1],
        "b": [None, None],
        "c": [None, None],
    }


def test_a_nested_field_gets_its_default_only_where_its_struct_is_not_null(create):
    tags = {"type": "list", "element-id": 6, "element": "string", "element-required": True}
    point = struct(
        field(3, "x", "int"),
        field(4, "unit", "string", True, write="m"),
        field(5, "tags", tags, write=["a", "b"]),
    )
    table = create(field(2, "point", point))
    table.update_spec().add_identity("point.unit").commit()

    table.append(pa.table({"id": [0, 1, 2], "point": [{"x": 1}, None, {"x": None}]}))

    defaults = {"unit": "m", "tags": ["a", "b"]}
    points = [{"x": 1, **defaults}, None, {"x": None, **defaults}]
    assert stored_rows(table) == by_id(
        [{"id": number, "point": point} for number, point in enumerate(points)]
    )
    assert {task.file.partition[0] for task in table.scan().plan_files()} == {"m", None}


def test_a_struct_in_a_list_gets_its_fields_defaults(create):
    element = struct(field(4, "x", "int"), field(5, "y", "int", write=5))
    table = create(
        field(2, "points", {"type": "list", "element-id": 3, "element": element, "element-required": False})
    )

    table.append(pa.table({"id": [0], "points": [[{"x": 1}, None]]}))

    assert table.scan().to_arrow()["points"].to_pylist() == [[{"x": 1, "y": 5}, None]]


def test_a_missing_struct_is_made_of_write_defaults_and_not_initial_ones(create):
    table = create(
        field(
            2,
            "made",
            struct(field(4, "x", "int", initial=1, write=2), field(5, "y", "int", initial=3)),
            write={},
        ),
        field(3, "left", struct(field(6, "z", "int", write=4))),
    )

    table.append(pa.table({"id": [0]}))

    assert comparable(table.scan().to_arrow().to_pylist()) == comparable(
        [{"id": 0, "made": {"x": 2, "y": None}, "left": None}]
    )


def test_a_default_struct_needs_defaults_for_its_required_fields(create):
    table = create(field(2, "point", struct(field(3, "x", "int", True)), write={}))

    with pytest.raises(ValueError, match="column 'point'.*required field 'x' has no default"):
        table.append(pa.table({"id": [0]}))
    assert not files_of(table, "*.parquet")


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (DoubleType(), math.nan),
        (FloatType(), -math.inf),
        (ListType(3, DoubleType()), [math.inf]),
        (ListType(3, DateType()), [date(2026, 7, 1)]),
    ],
    ids=str,
)
def test_defaults_that_json_has_no_form_for(catalog, kind, value):
    given = NestedField(2, "given", kind, initial_default=value, write_default=value)
    schema = Schema(NestedField(1, "id", LongType()), given)
    table = catalog.create_table("db.t", schema, properties={"format-version": "3"})

    table.append(pa.table({"id": [0]}))
    table.update_schema().add_column("added", kind, default_value=value).commit()

    assert repr(table.scan().to_arrow().to_pylist()) == repr([{"id": 0, "given": value, "added": value}])
