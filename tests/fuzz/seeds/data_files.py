"""Small Parquet, ORC and Avro files, of a few columns each."""

import importlib.resources
import io
import itertools
import struct
import zlib
from pathlib import Path
from random import Random

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq

import bergy
from bergy import types
from bergy.schema import Schema
from fuzz.seeds.inputs import avro_parts, orc_parts, parquet_parts, seed, type_text
from support import shapes, variants
from support.every_type import ROWS, SCHEMA, rows_of
from support.other_formats import write_avro, write_orc
from support.random_tables import leaves, random_filter
from support.rows import to_arrow
from support.samples import local_path

READ_AS_TABLE, READ_AS_PLAIN_FILE, WRITE_AGAIN, COPY_PAGES, ADOPT = range(5)
PROMOTIONS = {":int": ":long", ":float": ":double", "(9,": "(20,", ":date": ":timestamp"}
ENCODINGS = {
    "BOOLEAN": ["PLAIN", "RLE"],
    "INT32": ["PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
    "INT64": ["PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
    "FLOAT": ["PLAIN", "BYTE_STREAM_SPLIT"],
    "DOUBLE": ["PLAIN", "BYTE_STREAM_SPLIT"],
    "BYTE_ARRAY": ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"],
    "FIXED_LEN_BYTE_ARRAY": ["PLAIN", "DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"],
}
DOCUMENTS = [{"a": 1, "b": ["x", 2.5], "c": None}, {"a": "one"}, [True], 7]


def time_zone_file(name):
    return importlib.resources.files("pytz").joinpath("zoneinfo", name).read_bytes()


def filter_for(schema, rows, random):
    if not leaves(schema.fields):
        return f"{schema.fields[0].name} IS NOT NULL"
    return next(text for _ in itertools.count() if (text := random_filter(schema, rows, random, 1).text()))


def narrow_tables(random):
    """Each column alone, and beside another. Gives a schema, its rows, and the first parts of an input."""
    for field, others in itertools.product(SCHEMA.fields[1:], [(), ("id",)]):
        schema = SCHEMA.select(*others, field.name)
        rows = rows_of(schema)[: random.choice([12, len(ROWS)])]
        text = type_text(schema.as_struct())
        for old, new in PROMOTIONS.items() if others else ():
            text = text.replace(old, new)
        yield schema, rows, (filter_for(schema, rows, random), text)


def first_file(table):
    return Path(local_path(table.scan().plan_files()[0].file.file_path)).read_bytes()


def our_parquet(catalog, name, schema, rows, codec):
    properties = {
        "write.parquet.compression-codec": codec,
        "write.parquet.page-row-limit": 10,
        "write.parquet.bloom-filter-max-bytes": 64,
        **{f"write.parquet.bloom-filter-enabled.column.{column}": True for column in leaves(schema.fields)},
    }
    table = catalog.create_table(name, schema, properties=properties)
    table.append(to_arrow(schema, rows))
    return first_file(table)


def their_parquet(rows, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(rows, sink, **{"compression": "none", "store_schema": False, **options})
    return sink.getvalue().to_pybytes()


def in_each_encoding(rows, random):
    stored = pq.read_metadata(pa.BufferReader(their_parquet(rows))).schema
    for turn in range(3):
        yield their_parquet(
            rows,
            use_dictionary=False,
            column_encoding={leaf.path: (ENCODINGS[leaf.physical_type] * 2)[turn] for leaf in stored},
            data_page_version=random.choice(["1.0", "2.0"]),
            write_page_index=random.random() < 0.5,
            max_rows_per_page=16,
        )
    yield their_parquet(
        rows,
        compression=random.choice(["none", "snappy", "gzip", "brotli", "lz4", "zstd"]),
        row_group_size=25,
        use_deprecated_int96_timestamps=True,
        store_decimal_as_integer=True,
        use_compliant_nested_type=False,
        data_page_version=random.choice(["1.0", "2.0"]),
    )


def odd_parquet():
    """Types that no table of `every_type` has. Gives a filter, a type and a file."""
    many = pa.table({"id": range(600), "c": [f"w{n * n % 7}" for n in range(600)]}).cast(
        pa.schema({"id": pa.int16(), "c": pa.string()})
    )
    options = {"use_dictionary": ["c"], "column_encoding": {"id": "DELTA_BINARY_PACKED"}}
    for more in [{}, {"write_page_index": True, "max_rows_per_page": 200}]:
        yield "id IN (70, 590)", "struct<id:int,c:string>", their_parquet(many, **options, **more)
    for shredding in [None, int, [bool], {"a": int, "b": [str]}, {"a": str, "b": [float]}]:
        cells = [variants.shred(["a", "b", "c"], shredding, document) for document in DOCUMENTS]
        column = pa.array([*cells, None], variants.group_type(shredding))
        yield "c IS NOT NULL", "struct<c:variant>", their_parquet(pa.table({"c": column}))
    for kind in ["geometry", "geography"]:
        column = pa.array([shapes.point(1, 2), shapes.line((0, 0), (5, 5)), None])
        yield "BBOX_INTERSECTS(c, 0, 0, 3, 3)", f"struct<c:{kind}>", their_parquet(pa.table({"c": column}))
    for stored, kind in {
        pa.uint8(): "int",
        pa.uint32(): "long",
        pa.uint64(): "decimal(20,0)",
        pa.decimal256(40, 0): "decimal(38,0)",
        pa.float16(): "float",
        pa.time32("ms"): "time",
        pa.timestamp("ms"): "timestamp_ns",
        pa.timestamp("ns", "UTC"): "timestamptz",
    }.items():
        column = pa.array([1, None, 100] * 30, pa.int32() if pa.types.is_time(stored) else pa.int64())
        yield "c IS NULL", f"struct<c:{kind},d:int>", their_parquet(pa.table({"c": column.cast(stored)}))


def shredded_parquet():
    """Variants that are shredded as the types which JSON lacks."""
    kinds = [pa.int8(), pa.float32(), pa.decimal128(20, 2), pa.date32(), pa.time64("us"), pa.timestamp("ns")]
    for typed in [
        *(pa.array([1], kind) for kind in kinds),
        pa.array([b"b"]),
        pa.array([bytes(16)], pa.uuid()),
    ]:
        column = pa.StructArray.from_arrays(
            [[variants.encode_metadata([])], typed], ["metadata", "typed_value"]
        )
        yield "", "struct<c:variant>", their_parquet(pa.table({"c": column}))
    cell = variants.shred(["c", "b", "a"], {"a": int}, DOCUMENTS[0])
    yield (
        "",
        "struct<c:variant>",
        their_parquet(pa.table({"c": pa.array([cell], variants.group_type({"a": int}))})),
    )


def old_parquet():
    """Forms that pyarrow does not write, made by changing its Thrift."""
    name, decimal_of_9_and_2 = b"\x18\x01c", b"\x25\x0a\x15\x04\x15\x12"
    for has_dictionary in [False, True]:
        numbers = pa.table({"c": [b"\1", b"\xff" * 18, None, b"\0\x80"]})
        pages, footer, magic = parquet_parts(their_parquet(numbers, use_dictionary=has_dictionary))
        footer = footer[1:].replace(name, name + decimal_of_9_and_2, 1)
        yield "c > 0", "struct<c:decimal(9,2)>", pages + footer + struct.pack("<I", len(footer)) + magic

    rle_levels, bit_packed_levels = b"\x15\0\x15\6\x15\6", b"\x15\0\x15\x08\x15\x08"
    content = their_parquet(pa.table({"c": range(8)}), use_dictionary=False, data_page_version="1.0")
    yield "", "struct<c:long>", content.replace(rle_levels, bit_packed_levels)


def our_newest_parquet(catalog):
    """Only Bergy's own files name these types in their footers."""
    point = shapes.point(1, 2)
    for number, (kind, value, text) in enumerate(
        [
            (types.VariantType(), variants.cell_of(DOCUMENTS[0]), "variant"),
            (types.GeometryType("srid:5070"), point, "geometry(srid:5070)"),
            (types.GeographyType("srid:4326", "karney"), point, "geography(srid:4326,karney)"),
        ]
    ):
        schema = Schema(types.NestedField(1, "c", kind))
        properties = {"format-version": 3, "write.parquet.compression-codec": "uncompressed"}
        table = catalog.create_table(f"db.new{number}", schema, properties=properties)
        table.append(pa.table({"c": [value, None, value]}))
        yield "BBOX_INTERSECTS(c, 0, 0, 3, 3)", f"struct<c:{text}>", first_file(table)


def parquet(folder):
    random = Random(1)
    catalog = bergy.connect(folder)
    catalog.create_namespace("db")
    for number, (schema, rows, start) in enumerate(narrow_tables(random)):
        codec = random.choice(["uncompressed"] * 4 + ["zstd", "snappy"])
        ours = our_parquet(catalog, f"db.t{number}", schema, rows, codec)
        for deed, pattern in [(READ_AS_TABLE, 0), (WRITE_AGAIN, 0), (COPY_PAGES, 0x6D), (COPY_PAGES, 0xFF)]:
            yield seed([deed, pattern, number], *start, *parquet_parts(ours))
        for pattern in random.sample(range(18), 4):
            yield seed([ADOPT, pattern, number], *start, *parquet_parts(ours))
        for theirs, deed in itertools.product(
            in_each_encoding(to_arrow(schema, rows), random), [READ_AS_TABLE, READ_AS_PLAIN_FILE, ADOPT]
        ):
            yield seed([deed, 0, number], *start, *parquet_parts(theirs))
    for *start, content in [
        *odd_parquet(),
        *shredded_parquet(),
        *old_parquet(),
        *our_newest_parquet(catalog),
    ]:
        for deed in range(5):
            yield seed([deed, 0x6D, 1], *start, *parquet_parts(content))


def orc(folder):
    random = Random(2)
    path = folder / "file.orc"
    zone = time_zone_file("Asia/Tehran")
    yield from odd_orc()
    for number, (schema, rows, start) in enumerate(narrow_tables(random)):
        for options in [
            {},
            {"stripe_size": 1, "batch_size": 25, "dictionary_key_size_threshold": 1.0},
            {"file_version": "0.11", "dictionary_key_size_threshold": number % 2},
            {"compression": random.choice(["zlib", "snappy", "lz4", "zstd"])},
        ]:
            write_orc(path, schema, rows, **options)
            content = path.read_bytes()
            yield seed([], b"", seed([number], *start, *orc_parts(content)))
            if "timestamp" in start[1]:
                yield seed([], zone, seed([number], *start, *orc_parts(content.replace(b"GMT", b"Any"))))


def odd_orc():
    """With field ids, patched runs of numbers, and strings of type CHAR."""
    numbers = [-5, *(n * 37 % 101 for n in range(60)), 2**40, 3]
    columns = [pa.field("n", pa.int64(), metadata={"iceberg.id": "1"}), pa.field("s", pa.string())]
    sink = pa.BufferOutputStream()
    pyarrow.orc.write_table(pa.table([numbers, [f"{n} " for n in numbers]], schema=pa.schema(columns)), sink)
    content = sink.getvalue().to_pybytes()
    for kind in [b"\x08\x07", b"\x08\x11"]:
        pages, footer, end = orc_parts(content)
        parts = pages, footer.replace(b"\x08\x07", kind), end
        yield seed([], b"", seed([0], "n > 50", "struct<n:long,s:string>", *parts))


def avro(folder):
    random = Random(3)
    path = folder / "file.avro"
    for number, (schema, rows, start) in enumerate(narrow_tables(random)):
        for options in [{}, {"sync_interval": 60}, {"codec": "deflate"}]:
            write_avro(path, schema, rows, **options)
            yield seed([number], *start, *avro_parts(path.read_bytes()))
    yield from handmade_avro()
    yield snappy_avro()


def snappy_avro():
    """fastavro would need another library for it."""
    file = io.BytesIO()
    fastavro.writer(
        file, {"type": "record", "name": "r", "fields": [{"name": "c", "type": "int"}]}, [{"c": 1}]
    )
    *header, records, sync = avro_parts(file.getvalue())
    header = [part.replace(b"\x08null", b"\x0csnappy") for part in header]
    block = pa.compress(records[1:], "snappy", asbytes=True) + struct.pack(">I", zlib.crc32(records[1:]))
    return seed([0], "", "struct<c:int>", *header, records[:1] + block, sync)


def handmade_avro():
    """With field ids, and the types that `write_avro` does not use."""

    def record(name, **fields):
        members = [{"name": key, "type": kind} for key, kind in fields.items()]
        return {"type": "record", "name": name, "fields": members}

    fixed = {"type": "fixed", "name": "f", "size": 4, "logicalType": "decimal", "precision": 9, "scale": 2}
    cases = [
        ("map<string,int>", {"type": "map", "values": "int"}, {"a": 1, "b": 2}),
        ("string", {"type": "enum", "name": "e", "symbols": ["A", "B"]}, "B"),
        ("uuid", {"type": "string", "logicalType": "uuid"}, "00000000-0000-0000-0000-000000000001"),
        ("decimal(9,2)", fixed, b"\0\0\1\2"),
        ("timestamptz_ns", {"type": "long", "logicalType": "timestamp-millis"}, 5),
        ("time", {"type": "int", "logicalType": "time-millis"}, 5),
        ("variant", record("v", metadata="bytes", value="bytes"), variants.cell_of(DOCUMENTS[0])),
        (
            "struct<a:struct<n:int>>",
            record("s", a=record("i", n="int"), b="i"),
            {"a": {"n": 1}, "b": {"n": 2}},
        ),
        ("long", ["null", "long", "string"], "x"),
    ]
    for (wanted, stored, value), name in itertools.product(cases, ["c", "other"]):
        schema = record("row", id="long", c=stored)
        for number, field in enumerate(schema["fields"] * (name == "c"), 1):
            field["field-id"] = number
        file = io.BytesIO()
        fastavro.writer(file, schema, [{"id": number, "c": value} for number in range(3)])
        yield seed([0], "id > 0", f"struct<id:long,{name}:{wanted}>", *avro_parts(file.getvalue()))
