"""Rows as plain Python values: making them for any schema, turning them into Arrow, and comparing them."""

import datetime as dt
import functools
import math
import struct
from decimal import Context, Decimal
from uuid import UUID

import pyarrow as pa

from bergy import types

UTC = dt.timezone.utc
EPOCH = dt.datetime(1970, 1, 1)
MOMENTS = [
    EPOCH,
    dt.datetime(1969, 12, 31, 23, 30),
    dt.datetime(1969, 12, 31, 23, 59, 59, 999_999),
    dt.datetime(1969, 1, 1),
    dt.datetime(1900, 2, 28, 12),
    dt.datetime(2024, 2, 29, 23, 59, 59, 999_999),
    dt.datetime(2024, 3, 1),
    dt.datetime(9999, 12, 30, 23, 59, 59),
]
FLOATS = [0.0, -0.0, 1.5, -1.5, math.nan, math.inf, -math.inf, 2.0**-149, 2.0**127]

# Values at which implementations have gone wrong.
EDGES = {
    types.BooleanType: [False, True],
    types.IntegerType: [0, 1, -1, 10, -10, 2**31 - 1, -(2**31)],
    types.LongType: [0, 1, -1, 2**31, -(2**53) - 1, 2**63 - 1, -(2**63)],
    types.FloatType: FLOATS,
    types.DoubleType: [*FLOATS, 0.1, 1e300],
    types.DateType: [moment.date() for moment in MOMENTS],
    types.TimeType: [moment.time() for moment in MOMENTS],
    types.TimestampType: MOMENTS,
    types.TimestamptzType: [moment.replace(tzinfo=UTC) for moment in MOMENTS],
    types.StringType: ["", "a", "ab", "null", "it's", "a b/c+d%e=f", "é日本🙂", "x" * 40, "\U0010ffff" * 17],
    types.BinaryType: [b"", b"\x00", b"\x7f", b"\x80", b"ab", b"\xff" * 20],
    types.UUIDType: [UUID(int=value) for value in (0, 2**63, 2**127 - 1, 2**127, 2**128 - 1)],
}

ARROW_TYPES = {
    types.BooleanType: pa.bool_(),
    types.IntegerType: pa.int32(),
    types.LongType: pa.int64(),
    types.FloatType: pa.float32(),
    types.DoubleType: pa.float64(),
    types.DateType: pa.date32(),
    types.TimeType: pa.time64("us"),
    types.TimestampType: pa.timestamp("us"),
    types.TimestamptzType: pa.timestamp("us", "UTC"),
    types.StringType: pa.string(),
    types.BinaryType: pa.binary(),
    types.UUIDType: pa.uuid(),
}


def scaled(unscaled, kind):
    return Decimal(unscaled).scaleb(-kind.scale, Context(prec=38))


def edge_values(kind):
    if isinstance(kind, types.DecimalType):
        largest = 10**kind.precision - 1
        return [scaled(n, kind) for n in (0, 1, -1, -128, 32768, largest, -largest) if abs(n) <= largest]
    if isinstance(kind, types.FixedType):
        return [bytes([byte]) * len(kind) for byte in (0x00, 0x7F, 0x80, 0xFF)]
    return EDGES[type(kind)]


def random_value(kind, random):
    """A value of a primitive type, at a random order of magnitude."""

    def integer(bits):
        bound = 2 ** random.randint(0, bits - 1)
        return random.randrange(-bound, bound)

    moment = EPOCH + dt.timedelta(microseconds=integer(52))
    match kind:
        case types.BooleanType():
            return random.random() < 0.5
        case types.IntegerType() | types.LongType():
            return integer(kind.max.bit_length() + 1)
        case types.FloatType():
            return struct.unpack("f", struct.pack("f", integer(32) / 7))[0]
        case types.DoubleType():
            return integer(64) / 7
        case types.DecimalType():
            bound = 10 ** random.randint(1, kind.precision)
            return scaled(random.randrange(1 - bound, bound), kind)
        case types.DateType():
            return moment.date()
        case types.TimeType():
            return moment.time()
        case types.TimestampType():
            return moment
        case types.TimestamptzType():
            return moment.replace(tzinfo=UTC)
        case types.StringType():
            return "".join(random.choices("abz é日", k=random.choice([1, 2, 3, 8, 20])))
        case types.BinaryType():
            return random.randbytes(random.choice([1, 2, 3, 8, 20]))
        case types.FixedType():
            return random.randbytes(len(kind))
        case types.UUIDType():
            return UUID(int=random.getrandbits(128))


def random_primitives(kind, count, random, most_distinct):
    """Shuffled, sorted or in runs, since statistics and encodings differ on each."""
    distinct = random.choice([n for n in (1, 3, 8, 100, 5000) if n <= most_distinct])
    pool = [
        random.choice(edge_values(kind))
        if random.random() < 3 / max(distinct, 6)
        else random_value(kind, random)
        for _ in range(min(distinct, count))
    ]
    values = random.choices(pool, k=count) if count else []

    layout = random.choice(["shuffled", "sorted", "runs"])
    if layout == "sorted":
        return sorted(values, key=lambda value: (value != value, value))
    return [values[i - i % 37] for i in range(count)] if layout == "runs" else values


def random_column(field, count, random, few_valued=frozenset()):
    """`few_valued` holds the ids of fields that get few distinct values, such as partition sources."""
    kind = field.field_type
    if isinstance(kind, types.StructType):
        children = {child.name: random_column(child, count, random, few_valued) for child in kind.fields}
        values = [{name: column[i] for name, column in children.items()} for i in range(count)]
    elif isinstance(kind, (types.ListType, types.MapType)):
        lengths = [random.choice([0, 1, 1, 2, 4]) for _ in range(count)]
        if isinstance(kind, types.ListType):
            items = iter(random_column(kind.element_field, sum(lengths), random))
            values = [[next(items) for _ in range(length)] for length in lengths]
        else:
            parts = [random_column(part, sum(lengths), random) for part in (kind.key_field, kind.value_field)]
            items = zip(*parts, strict=True)
            values = [list(dict(next(items) for _ in range(length)).items()) for length in lengths]
    else:
        values = random_primitives(kind, count, random, 8 if field.field_id in few_valued else math.inf)

    if field.required:
        return values
    null_rate, run = random.choice([(0, 1), (0.02, 1), (0.3, 1), (0.3, 60), (0.9, 1), (1, 1)])
    is_null = [random.random() < null_rate for _ in range(count // run + 1)]
    return [None if is_null[i // run] else value for i, value in enumerate(values)]


def random_rows(schema, count, random, few_valued=frozenset()):
    return random_column(types.NestedField(0, "", schema.as_struct(), True), count, random, few_valued)


def arrow_field(field, uuid_type=ARROW_TYPES[types.UUIDType]):
    """The Arrow form that scans promise, worked out without the library."""
    convert = functools.partial(arrow_field, uuid_type=uuid_type)
    match kind := field.field_type:
        case types.StructType():
            arrow_type = pa.struct(map(convert, kind.fields))
        case types.ListType():
            arrow_type = pa.list_(convert(kind.element_field))
        case types.MapType():
            arrow_type = pa.map_(convert(kind.key_field), convert(kind.value_field))
        case types.DecimalType():
            arrow_type = pa.decimal128(kind.precision, kind.scale)
        case types.FixedType():
            arrow_type = pa.binary(len(kind))
        case types.UUIDType():
            arrow_type = uuid_type
        case _:
            arrow_type = ARROW_TYPES[type(kind)]
    return pa.field(field.name, arrow_type, nullable=field.optional)


def to_arrow(schema, rows):
    # pyarrow cannot build a nested UUID column from Python values, but can relabel its bytes.
    stored, wanted = (
        pa.struct(arrow_field(field, kind) for field in schema.fields) for kind in (pa.binary(16), pa.uuid())
    )
    batch = pa.RecordBatch.from_struct_array(pa.array(rows, stored))
    return pa.table(
        pa.RecordBatch._import_from_c_capsule(wanted.__arrow_c_schema__(), batch.__arrow_c_array__()[1])
    )


def comparable(value):
    """Equal only for the same value: NaN equals itself, and -0.0 differs from 0.0."""
    match value:
        case dict():
            return {name: comparable(member) for name, member in value.items()}
        case list() | tuple():
            return [comparable(item) for item in value]
        case float():
            return repr(value)
        case UUID():
            return str(value)
    return value


def by_id(rows):
    """Rows, or an Arrow table, in a form to compare whatever their order."""
    rows = rows if isinstance(rows, list) else rows.to_pylist()
    return comparable(sorted(rows, key=lambda row: row["id"]))


def ids(source, **options):
    """Of a scan, or of a table's scan with these options."""
    scan = source.scan(**options) if hasattr(source, "scan") else source
    return sorted(scan.to_arrow()["id"].to_pylist())
