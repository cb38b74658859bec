"""Small Parquet, ORC and Avro files, of a few columns each."""

import importlib.resources
import io
import itertools
from pathlib import Path
from random import Random

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq

import bergy
from fuzz.seeds.inputs import avro_parts, seed, type_text
from support import shapes, variants
from support.every_type import ROWS, SCHEMA, rows_of
from support.other_formats import write_avro, write_orc
from support.random_tables import leaves, random_filter
from support.rows import to_arrow
from support.samples import local_path

READ_AS_TABLE, READ_AS_PLAIN_FILE, WRITE_AGAIN, COPY_PAGES = range(4)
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


def our_parquet(catalog, name, schema, rows, codec):
    properties = {
        "write.parquet.compression-codec": codec,
        "write.parquet.page-row-limit": 10,
        "write.parquet.bloom-filter-max-bytes": 64,
        **{f"write.parquet.bloom-filter-enabled.column.{column}": True for column in leaves(schema.fields)},
    }
    table = catalog.create_table(name, schema, properties=properties)
    table.append(to_arrow(schema, rows))
    return Path(local_path(table.scan().plan_files()[0].file.file_path)).read_bytes()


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
        pa.float16(): "float",
        pa.time32("ms"): "time",
        pa.timestamp("ms"): "timestamp_ns",
        pa.timestamp("ns", "UTC"): "timestamptz",
    }.items():
        column = pa.array([1, None, 100] * 30, pa.int32() if pa.types.is_time(stored) else pa.int64())
        yield "c IS NULL", f"struct<c:{kind},d:int>", their_parquet(pa.table({"c": column.cast(stored)}))


def parquet(folder):
    random = Random(1)
    catalog = bergy.connect(folder)
    catalog.create_namespace("db")
    for number, (schema, rows, start) in enumerate(narrow_tables(random)):
        codec = random.choice(["uncompressed"] * 4 + ["zstd", "snappy"])
        ours = our_parquet(catalog, f"db.t{number}", schema, rows, codec)
        for deed, pattern in [(READ_AS_TABLE, 0), (WRITE_AGAIN, 0), (COPY_PAGES, 0x6D), (COPY_PAGES, 0xFF)]:
            yield seed([deed, pattern, number], *start, ours)
        for theirs, deed in itertools.product(
            in_each_encoding(to_arrow(schema, rows), random), [READ_AS_TABLE, READ_AS_PLAIN_FILE]
        ):
            yield seed([deed, 0, number], *start, theirs)
    for parts, deed in itertools.product(odd_parquet(), [READ_AS_TABLE, READ_AS_PLAIN_FILE, WRITE_AGAIN]):
        yield seed([deed, 0, 0], *parts)


def orc(folder):
    random = Random(2)
    path = folder / "file.orc"
    zone = time_zone_file("Asia/Tehran")
    for number, (schema, rows, start) in enumerate(narrow_tables(random)):
        for options in [
            {},
            {"stripe_size": 1, "batch_size": 25, "dictionary_key_size_threshold": 1.0},
            {"file_version": "0.11", "dictionary_key_size_threshold": number % 2},
            {"compression": random.choice(["zlib", "snappy", "lz4", "zstd"])},
        ]:
            write_orc(path, schema, rows, **options)
            content = path.read_bytes()
            yield seed([], b"", seed([number], *start, content))
            if "timestamp" in start[1]:
                yield seed([], zone, seed([number], *start, content.replace(b"GMT", b"Any")))


def avro(folder):
    random = Random(3)
    path = folder / "file.avro"
    for number, (schema, rows, start) in enumerate(narrow_tables(random)):
        for options in [{}, {"sync_interval": 60}, {"codec": "deflate"}]:
            write_avro(path, schema, rows, **options)
            yield seed([number], *start, *avro_parts(path.read_bytes()))
    yield from handmade_avro()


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
