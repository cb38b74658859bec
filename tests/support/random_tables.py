"""Random schemas, partition specs, table properties and filters, each drawn from a `random.Random`."""

import itertools
import os
from random import Random
from typing import NamedTuple

from bergy import types
from bergy.partitioning import PartitionField, PartitionSpec
from bergy.schema import Schema
from support.filters import COMPARISONS, Logic, Predicate, value_at
from support.rows import ARROW_TYPES, edge_values, random_rows, random_value, to_arrow

MODES = [(1, "copy-on-write"), *((n, mode) for n in (2, 3) for mode in ("copy-on-write", "merge-on-read"))]
FLOATING = (types.FloatType, types.DoubleType)
TIMESTAMPS = (types.TimestampType, types.TimestamptzType)
TRUNCATABLE = (types.IntegerType, types.LongType, types.DecimalType, types.StringType, types.BinaryType)


def mode_properties(version, mode):
    return {"format-version": version} | {
        f"write.{command}.mode": mode for command in ("delete", "update", "merge")
    }


def seeds(usual):
    """Those of BERGY_SEEDS, such as 3-9, if it is set."""
    first, _, last = os.environ.get("BERGY_SEEDS", usual).partition("-")
    return range(int(first), int(last or first) + 1)


def transforms_of(kind):
    names = ["identity"]
    if not isinstance(kind, (types.BooleanType, *FLOATING)):
        names += ["bucket[4]"]
    if isinstance(kind, TRUNCATABLE):
        names += ["truncate[2]", "truncate[10]"]
    if isinstance(kind, (types.DateType, *TIMESTAMPS)):
        names += ["year", "month", "day"]
    return [*names, "hour"] if isinstance(kind, TIMESTAMPS) else names


def random_primitive_type(random):
    precision = random.choice([1, 9, 10, 18, 19, 38])
    decimal = types.DecimalType(precision, random.randint(0, precision))
    fixed = types.FixedType(random.choice([1, 3, 16, 20]))
    return random.choice([*(kind() for kind in ARROW_TYPES), decimal, decimal, fixed, types.StringType()])


def random_field(random, ids, depth):
    field_id = next(ids)
    shape = random.choice(["primitive"] * 4 + (["struct", "list", "map"] if depth else []))
    children = [random_field(random, ids, depth - 1) for _ in range(0 if shape == "primitive" else 3)]

    if shape == "struct":
        kind = types.StructType(*children[: random.randint(1, 3)])
    elif shape == "list":
        kind = types.ListType(children[0].field_id, children[0].field_type, children[0].required)
    elif shape == "map":
        key_type = random.choice([types.StringType(), types.IntegerType(), types.DateType()])
        value = children[0]
        kind = types.MapType(next(ids), key_type, value.field_id, value.field_type, value.required)
    else:
        kind = random_primitive_type(random)
    return types.NestedField(field_id, f"c{field_id}", kind, required=random.random() < 0.3)


def leaves(fields, prefix=""):
    """The primitive fields outside lists and maps, by dotted name."""
    found = {}
    for field in fields:
        if field.field_type.is_struct:
            found |= leaves(field.field_type.fields, f"{prefix}{field.name}.")
        elif field.field_type.is_primitive:
            found[prefix + field.name] = field
    return found


def random_spec(schema, random):
    sources = list(leaves(schema.fields[1:]).values())
    chosen = random.sample(sources, min(len(sources), random.choice([0, 0, 1, 1, 2])))
    return PartitionSpec(
        fields=(
            PartitionField(field.field_id, 1000 + i, random.choice(transforms_of(field.field_type)), f"p{i}")
            for i, field in enumerate(chosen)
        )
    )


def random_properties(schema, random):
    """Pages and row groups small enough that a few thousand rows meet every level of pruning."""
    properties = {
        "write.parquet.page-row-limit": random.choice([7, 64, 500, 20_000]),
        "write.parquet.row-group-size-bytes": random.choice([2_000, 20_000, 2**27]),
        "write.parquet.dict-size-bytes": random.choice([100, 2**21]),
        "write.parquet.compression-codec": random.choice(["zstd", "snappy", "gzip", "lz4", "uncompressed"]),
        "write.metadata.metrics.default": random.choice(
            ["truncate(16)", "truncate(2)", "full", "counts", "none"]
        ),
    }
    for name in leaves(schema.fields):
        if random.random() < 0.3:
            properties[f"write.parquet.bloom-filter-enabled.column.{name}"] = True
    return properties


def random_predicate(schema, rows, random):
    column, field = random.choice(list(leaves(schema.fields).items()))
    kind = field.field_type

    def literal():
        """Mostly a value that is there, since boundaries are where pruning goes wrong."""
        value = value_at(random.choice(rows), column) if rows and random.random() < 0.8 else None
        while value is None or value != value:
            value = random.choice([random_value(kind, random), random.choice(edge_values(kind))])
        return value

    names = [*COMPARISONS, "IsNull", "NotNull", "In", "NotIn"]
    names += ["IsNaN", "NotNaN"] * isinstance(kind, FLOATING)
    names += ["StartsWith", "NotStartsWith"] * 2 * isinstance(kind, types.StringType)
    name = random.choice(names)
    if name in COMPARISONS:
        return Predicate(name, column, (literal(),))
    if name.endswith("In"):
        return Predicate(name, column, tuple(literal() for _ in range(random.choice([2, 3, 30]))))
    if name.endswith("StartsWith"):
        return Predicate(name, column, (literal()[: random.choice([1, 2, 3, 17])],))
    return Predicate(name, column)


def random_filter(schema, rows, random, depth=2):
    name = random.choice(["And", "Or", "Not", None, None, None]) if depth else None
    if name is None:
        return random_predicate(schema, rows, random)
    count = 1 if name == "Not" else random.randint(2, 3)
    return Logic(name, tuple(random_filter(schema, rows, random, depth - 1) for _ in range(count)))


class Case(NamedTuple):
    """A table's definition and rows. The first column, `id`, numbers the rows."""

    schema: Schema
    spec: PartitionSpec
    properties: dict
    rows: list
    random: Random

    def write(self, catalog, name):
        """In a few commits, of batches that are slices of larger arrays."""
        table = catalog.create_table(name, self.schema, partition_spec=self.spec, properties=self.properties)
        data = to_arrow(self.schema, self.rows)
        cuts = sorted(self.random.choices(range(len(data) + 1), k=self.random.randint(0, 2)))
        for start, end in itertools.pairwise([0, *cuts, len(data)]):
            table.append(data[start:end].to_reader(max_chunksize=self.random.choice([33, 1000, 10_000])))
        return table


def random_case(seed, depth):
    random = Random(seed)
    ids = itertools.count(2)
    columns = [random_field(random, ids, depth) for _ in range(random.randint(1, 5))]
    schema = Schema(types.NestedField(1, "id", "long", required=True), *columns)
    spec = random_spec(schema, random)

    count = random.choice([0, 1, 9, 200, 200, 1500, 1500, 1500])
    rows = random_rows(schema, count, random, few_valued={field.source_id for field in spec.fields})
    for number, row in enumerate(rows):
        row["id"] = number
    return Case(schema, spec, random_properties(schema, random), rows, random)
