"""A table of the values on which engines and filters disagree, and random filters over it."""

import itertools
from random import Random

import pyarrow as pa

NAN, INFINITY = float("nan"), float("inf")
REALS = [NAN, INFINITY, -INFINITY, -0.0, 0.0, 0.1, 1.5, -2.5, 16777216.0, 3e38]
TEXTS = ["", "a", "ab", "b", "it's", 'say "a"', ") or (", "é", "\U0010ffff", "a" * 40, "a\nb", "null"]
TICKS = [0, 1, -1, 999, 1000, 1001, -999, -1000, -1001, 2000, 1_700_000_000_000_001]
STRUCT = pa.struct({"n": pa.int32(), "x.y": pa.float64()})


def _decimals(precision, scale):
    unscaled = [0, 1, -1, 150, 10**precision - 1, 1 - 10**precision]
    return pa.array([f"{value}E-{scale}" for value in unscaled]).cast(pa.decimal128(precision, scale))


VALUES = {
    "flag": pa.array([True, False]),
    "small": pa.array([0, 1, 2, 5, -7, 2**31 - 1, -(2**31)], pa.int32()),
    "big": pa.array([0, 1, 3, 2**53 + 1, 2**63 - 1, -(2**63)]),
    "single": pa.array(REALS, pa.float32()),
    "double": pa.array([*REALS, 5e-324, 0.1 + 0.2]),
    "price": _decimals(9, 2),
    "wide": _decimals(38, 10),
    "text": pa.array(TEXTS),
    "bytes": pa.array([b"", b"\0", b"a", b"a\0", b"\xff", b"'\""]),
    "fixed": pa.array([b"\0\0", b"ab", b"\xff\xff"], pa.binary(2)),
    "uuid": pa.array([bytes([byte] * 16) for byte in (0, 1, 0x7F, 0x80, 0xFF)], pa.uuid()),
    "day": pa.array([0, -1, 1, 20_000, 2_932_896], pa.date32()),
    "clock": pa.array([0, 1, 86_399_999_999], pa.time64("us")),
    "micros": pa.array(TICKS, pa.timestamp("us")),
    "micros_utc": pa.array(TICKS, pa.timestamp("us", "UTC")),
    "nanos": pa.array(TICKS, pa.timestamp("ns")),
    "nanos_utc": pa.array(TICKS, pa.timestamp("ns", "UTC")),
    'odd "name"': pa.array([1, 2, 3]),
}
FIELDS = {("nested", "n"): VALUES["small"], ("nested", "x.y"): VALUES["double"]}
PATHS = {(name,): values for name, values in VALUES.items()} | FIELDS


def _rows(start, count, random):
    def draw(values):
        few = random.sample([None, *range(len(values))], 3)
        return values.take(pa.array(random.choices(few, k=count), pa.int64()))

    is_null = pa.array([random.random() < 0.2 for _ in range(count)])
    nested = pa.StructArray.from_arrays(list(map(draw, FIELDS.values())), fields=list(STRUCT), mask=is_null)
    columns = {name: draw(values) for name, values in VALUES.items()}
    return pa.table({"id": range(start, start + count), **columns, "nested": nested})


def write_edge_table(catalog):
    """Each file has few values of each column, so that its bounds prune. Some rows are deleted by vectors.

    Returns the table, and its rows as they were made.
    """
    random = Random(1)
    parts = [_rows(start, 20, random) for start in range(0, 400, 20)]
    properties = {"format-version": 3, "write.delete.mode": "merge-on-read"}
    for part in parts:
        catalog.write("db.edges", part, table_properties=properties)
    table = catalog.load_table("db.edges")
    table.delete(f"id in ({', '.join(map(str, range(0, 400, 7)))})")
    return table, pa.concat_tables(parts).filter([number % 7 != 0 for number in range(400)])


def random_condition(random, predicate, negate, both, either, depth=2):
    """Joins what `predicate(path, values)` gives. Terms often share a column, as in a range."""
    paths = itertools.cycle(random.sample(list(PATHS), random.randint(1, 3)))

    def make(depth):
        shape = random.choice([None, None, both, both, either, negate]) if depth else None
        if shape is None:
            path = next(paths)
            return predicate(path, PATHS[path])
        return negate(make(depth - 1)) if shape is negate else shape(make(depth - 1), make(depth - 1))

    return make(depth)
