"""The table that engines exchange: the edge values of every type, and every way to partition them."""

from random import Random
from typing import NamedTuple

from bergy.partitioning import PartitionField, PartitionSpec
from bergy.schema import Schema
from bergy.types import (
    DecimalType,
    IntegerType,
    ListType,
    LongType,
    MapType,
    NestedField,
    StringType,
    StructType,
)
from support.filters import Logic, Predicate, value_at
from support.random_tables import FLOATING, leaves, transforms_of
from support.rows import edge_values, random_column, random_value

PRIMITIVES = {
    "c_" + name.partition("[")[0].replace("(", "_").partition(",")[0]: name
    for name in [
        *("boolean", "int", "long", "float", "double", "decimal(9, 2)", "decimal(18, 6)", "decimal(38, 10)"),
        *("date", "time", "timestamp", "timestamptz", "string", "uuid", "fixed[3]", "binary"),
    ]
}
POINT = StructType(NestedField(105, "x", "double", required=True), NestedField(106, "label", "string"))

SCHEMA = Schema(
    NestedField(1, "id", "long", required=True),
    *(NestedField(number, name, kind) for number, (name, kind) in enumerate(PRIMITIVES.items(), 2)),
    NestedField(
        100, "c_struct", StructType(NestedField(101, "inner", "int"), NestedField(102, "text", "string"))
    ),
    NestedField(103, "c_list", ListType(104, POINT), required=True),
    NestedField(
        111, "c_sparse_list", ListType(112, StructType(NestedField(113, "n", "int")), element_required=False)
    ),
    NestedField(
        107, "c_map", MapType(108, StringType(), 109, ListType(110, "long", False), value_required=False)
    ),
)


def shared_values(kind, random):
    values = [*edge_values(kind), *(random_value(kind, random) for _ in range(3))]
    if isinstance(kind, (IntegerType, LongType, DecimalType)):
        # Truncating a type's lowest value overflows, and other engines then lose its row or fail.
        values.remove(min(values))
    return [None, *values]


def schema_without(*names):
    return SCHEMA.select(*(field.name for field in SCHEMA.fields if field.name not in names))


# Spark has no time type. PyIceberg turns a null list of structs into an empty one, in any table.
ENGINE_SCHEMAS = {
    "spark": schema_without("c_time"),
    "pyiceberg": schema_without("c_sparse_list"),
    "duckdb": SCHEMA,
}


def make_rows(count=40):
    random = Random(1)
    columns = {"id": list(range(count))}
    for field in SCHEMA.fields[1:]:
        if field.field_type.is_primitive:
            pool = shared_values(field.field_type, random)
            columns[field.name] = [pool[i % len(pool)] for i in range(count)]
        else:
            columns[field.name] = [
                value for _ in range(count // 4) for value in random_column(field, 4, random)
            ]
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


ROWS = make_rows()


class Layout(NamedTuple):
    column: str
    transform: str

    @property
    def top_column(self):
        return self.column.partition(".")[0]

    def __str__(self):
        return f"{self.column}_{self.transform}".replace(".", "_").replace("[", "").replace("]", "")


LAYOUTS = [
    *(
        Layout(name, transform)
        for name in PRIMITIVES
        for transform in transforms_of(SCHEMA.find_type(name))
        if transform != ("truncate[10]" if name in ("c_string", "c_binary") else "truncate[2]")
    ),
    Layout("c_struct.inner", "bucket[4]"),
    Layout("c_string", "void"),
]


def spec_of(layout):
    return PartitionSpec(
        PartitionField(SCHEMA.find_field(layout.column).field_id, 1000, layout.transform, "part")
    )


def rows_of(schema):
    return [{field.name: row[field.name] for field in schema.fields} for row in ROWS]


def filters_on(column):
    """Filters whose answers all engines should share: they differ on NaN in a range, and on zero's sign."""
    is_floating = isinstance(SCHEMA.find_type(column), FLOATING)
    values = {value_at(row, column) for row in ROWS} - {None}
    values = sorted(value for value in values if not is_floating or 1e-9 < abs(value) < 1e30)
    low, middle, high = values[len(values) // 4], values[len(values) // 2], values[-1]

    found = [
        Predicate("IsNull", column),
        Predicate("EqualTo", column, (low,)),
        Predicate("In", column, (middle, high)),
        Logic(
            "And", (Predicate("GreaterThan", column, (low,)), Predicate("LessThanOrEqual", column, (high,)))
        ),
    ]
    return found if is_floating else [*found, Predicate("LessThan", column, (middle,))]


def all_filters(schema):
    return [row_filter for column in leaves(schema.fields[1:]) for row_filter in filters_on(column)]
