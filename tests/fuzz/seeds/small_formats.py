"""Compressed data, blobs, text files and phrases."""

import gzip
import itertools
import json
import shlex
import struct
import zlib
from random import Random

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from pyroaring import BitMap64

import bergy
from fuzz.seeds.data_files import DOCUMENTS, filter_for, first_file, narrow_tables, time_zone_file
from fuzz.seeds.inputs import seed, type_text
from support import shapes, variants
from support.crafted_tables import vector_blob
from support.every_type import PRIMITIVES, ROWS, SCHEMA
from support.filters import spell_literal
from support.records import record_rows

NONE, SNAPPY, GZIP, DEFLATE, BROTLI, ZSTD, LZ4_RAW, LZ4_HADOOP, LZO = range(9)
DECOMPRESS, COMPRESS, COMPRESS_RECORDS = range(3)
ROARING, DELETION_VECTOR, VARIANT, SHAPE, TIME_ZONE = range(5)
FILTER, TERM, VALUE, ADDRESS, SETTINGS, PATH, LISTING = range(7)
ZSTD_FRAME_START = b"\x28\xb5\x2f\xfd\x80\x40"

TEXTS = [
    'id,word,note\r\n1,"a,b","say ""x""\nagain"\r\n2,,NA\r\n',
    "sep=;\nTitle\n\nday;price;share\n31.12.2025;1.234,50;5%\n01.02.2026;-7,1;12%\n;;\n",
    "a\tb\tb\n01/02/2026 3:04 PM\tyes\t$1,000.00\n12/31/2026 11:00 AM\tno\t(5)\n",
    'a | b \n "x\\"y" | 007 \n z | 1e5 \n',
    "1,2.5,true,2026-01-01T00:00:00.123456789+01:00,12:30:00\n2,nan,false,2026-01-01 00:00Z,01:02\n",
    "# note\nwhen,2024,2025\n1 Jan 2026,1,2\nFeb 3 2026,3,4\n",
    '[{"a": 1, "b": {"c": [1, 2.5]}},\n {"a": "\\u00e9\\ud83d\\ude42", "d": [[], {}], "b": null}]',
    '{"a": 12345678901234567890123, "A": true}\n{"a": -1e400, "t": "2026-01-01"}\n',
    "d,t,n,p\n" + "".join(f"2026-01-{n:02},2026-01-01 10:00:{n:02},-{n},{n}.50\n" for n in range(1, 20)),
    "n,word,real\n" + "".join(f"{n * 7919},w{n},{n}.25\n" for n in range(60)),
]
PHRASES = {
    FILTER: [
        "id BETWEEN 1 AND 5e3 AND NOT (\"c_string\" <> 'it''s' OR c_double IS NOT NAN)",
        "c_binary = x'00ff' OR 5 < id OR c_struct.inner NOT IN (1, null, 2.5) OR c_boolean",
        "c_date >= DATE '2026-01-01' AND c_timestamptz < TIMESTAMP '2026-01-01 00:00:00+01:00'",
        "BBOX_INTERSECTS(c_int, c_long, c_float, c_double, -1, -2.5, 3, 4) or true",
    ],
    TERM: ["id", "bucket(8, id)", "truncate(c_string, 2)", "day(c_timestamp)", "bucket[16]", 'void("c_int")'],
    VALUE: ["1.5 GiB", "-inf", "00ff7f", "1e-320", "+10000-01-01", "2026-07-01T10:00:00.123456789-05:30"],
    ADDRESS: [
        "postgresql+psycopg2://me:p%40ss@one:5432,[::1]:5433/db?sslmode=require&connect_timeout=5",
        "jdbc:mariadb://host/db?user=me&password=secret",
        "https://me@example.invalid:8181/a%20b?z=1&a=%2F#end",
        'shop."v1.2"."say ""x"""',
    ],
    SETTINGS: [
        '[default]\nregion = eu # note\ns3 =\n  endpoint_url = x\n[profile "default"]\n; note\nkey=value\n',
        "default-catalog: a\ncatalog:\n  default: &same\n    uri: x\n    list: [1]\n  b:\n    <<: *same\n",
        '{"name": "a", "type": "rest", "properties": {"uri": "http://fuzz.invalid"}, "warehouse": "/fuzz"}',
    ],
    PATH: ["a=1/b=x%20y/c=__HIVE_DEFAULT_PARTITION__", "plain/day=2026-01-01/A=007", "*/[a-c]?/**/a=1.5"],
    LISTING: [
        "2\nv1.metadata.json\nv3.gz.metadata.json\nversion-hint.text",
        "00001-a\n00001-a.metadata.json\n00001-b.metadata.json.gz\nsnap-1.avro",
        "\n00000-a.metadata.json\n00002-b.metadata.json",
    ],
}


def our_zstd_frames(folder):
    """Those of one page each, from a writer that finds records in them."""
    rows = record_rows()[:2500]
    catalog = bergy.connect(folder)
    catalog.create_namespace("db")
    for name in rows.column_names:
        table = catalog.create_table(f"db.{name}", rows.select([name]).schema)
        table.append(rows.select([name]))
        content = first_file(table)
        chunk = pa.parquet.read_metadata(pa.BufferReader(content)).row_group(0).column(0)
        end = (chunk.dictionary_page_offset or chunk.data_page_offset) + chunk.total_compressed_size
        content = content[:end]
        if ZSTD_FRAME_START in content and len(frame := content[content.rindex(ZSTD_FRAME_START) :]) < 10_000:
            yield frame, struct.unpack_from("<I", frame, len(ZSTD_FRAME_START))[0]


def even_frame(record_size, literal_size, count):
    """One record as it is, one that states the offset, and `count` that repeat it."""

    def block(kind, content):
        return (kind | len(content) << 3).to_bytes(3, "little") + content

    def sequences(count, offset):
        literals = bytes(range(count * literal_size))
        codes = [count, 0x54, literal_size, offset.bit_length() - 1, record_size - literal_size - 3, offset]
        return (0x0C | len(literals) << 4).to_bytes(3, "little") + literals + bytes(codes)

    size = (count + 2) * record_size
    blocks = (
        block(0, b"r" * record_size) + block(4, sequences(1, record_size + 3)) + block(5, sequences(count, 1))
    )
    return ZSTD_FRAME_START + struct.pack("<I", size) + blocks, size


def codecs(folder):
    def piece(deed, codec, data, size=0, record_size=0):
        return seed([deed, codec, 2, record_size], size.to_bytes(3, "little") + data)

    names = {SNAPPY: "snappy", GZIP: "gzip", BROTLI: "brotli", ZSTD: "zstd", LZ4_RAW: "lz4_raw"}
    for plain in [b"a" * 300, TEXTS[-1].encode(), Random(1).randbytes(70) * 3]:
        stored = {codec: pa.compress(plain, name, asbytes=True) for codec, name in names.items()}
        stored[DEFLATE] = zlib.compress(plain)[2:-4]
        stored[LZ4_HADOOP] = struct.pack(">II", len(plain), len(stored[LZ4_RAW])) + stored[LZ4_RAW]
        for codec, data in stored.items():
            yield piece(DECOMPRESS, codec, data, len(plain))
            yield piece(DECOMPRESS, codec, data * 2, 2 * len(plain))
            yield piece(COMPRESS, codec, plain)
    yield piece(DECOMPRESS, LZO, b"\x14abc\xa9\0d\x11\0\0", 1000)
    for frame, size in [*our_zstd_frames(folder), even_frame(8, 3, 40), even_frame(16, 9, 20)]:
        yield piece(DECOMPRESS, ZSTD, frame, size)
    rows = record_rows()[:400]
    for name, codec in itertools.product(["id", "whole_bytes", "rising", "fraction"], [SNAPPY, ZSTD]):
        yield piece(COMPRESS_RECORDS, codec, rows[name].to_numpy().tobytes(), record_size=8)
    yield piece(COMPRESS_RECORDS, ZSTD, "".join(rows["text"][:60].to_pylist()).encode(), record_size=36)


def blobs(_):
    runs = [n for start in range(0, 400_000, 66_000) for n in range(start, start + 70)]
    for positions in [[], [1, 5, 70_000, 2**32 + 3], range(0, 9000, 2), runs]:
        bitmap = BitMap64(positions)
        bitmap.run_optimize()
        yield seed([ROARING, 0, 0, 0], bitmap.serialize())
    yield seed([DELETION_VECTOR, 3, 5], b"PFA1" + vector_blob([1, 2, 9])[:-4])

    for document in DOCUMENTS:
        yield seed([VARIANT], *variants.cell_of(document).values())
    for kind, size in enumerate(variants.SIZES):
        value = variants.Primitive(kind, b"\1" * (3 if size is None else size))
        yield seed([VARIANT], variants.encode_metadata([]), variants.encode_value([], value))
    yield seed([VARIANT], b"\x11\1\0\1a", b"\2\1\0\0\6\3\1\0\2\5x")

    ring = shapes.polygon((170, 10), (-170, 10), (-170, 80), (170, 10))
    members = [shapes.point(1, 2, 3, 4, code=3001, order=">"), shapes.line((0, 0), (90, 45)), ring]
    for shape, kind in itertools.product([*members, shapes.collection(*members)], range(3)):
        yield seed([SHAPE, kind], shape)

    for name in ["Asia/Tokyo", "America/Nuuk", "Australia/Lord_Howe", "GMT+05:30"]:
        yield seed([TIME_ZONE], name, b"" if "GMT" in name else time_zone_file(name))


def text(_):
    def plain_text(value):
        return value.hex() if isinstance(value, bytes) else str(value)

    for number, content in enumerate(TEXTS):
        yield seed([0, 0, 0, number], "", content)
        yield seed([0, 36, 12, number], "", content)
    for content in [
        TEXTS[6].encode("utf-16"),
        "name\ncafé\n".encode("cp1252"),
        TEXTS[0].encode("utf-8-sig"),
        gzip.compress(TEXTS[0].encode()),
        pa.compress(TEXTS[7].encode(), "zstd", asbytes=True),
    ]:
        yield seed([0, 0, 0, 0], "", content)
    for columns in [
        "struct<d:date,t:timestamp,n:int,p:decimal(9,2)>",
        "struct<d:string,t:timestamp_ns,n:float,p:double>",
    ]:
        yield seed([0, 0, 12, 1], columns, TEXTS[-2])
    yield seed(
        [0, 0, 0, 1], "struct<m:map<int,string>,v:variant>", '{"M": {"1": "a"}, "v": {"b": true, "a": 1e2}}'
    )
    yield seed([0, 0, 0, 1], "struct<a:variant,b:variant,d:string>", TEXTS[6])
    yield seed([0, 0, 0, 1], "struct<a:variant,b:list<int>>", 'a,b\n"{""x"": [1.5]}","[1, 2]"\n')

    for number, (schema, rows, _) in enumerate(narrow_tables(Random(4))):
        contents = ["".join(json.dumps(row, default=plain_text) + "\n" for row in rows[:6])]
        if all(field.field_type.is_primitive for field in schema.fields):
            cells = [
                {name: value if value is None else plain_text(value) for name, value in row.items()}
                for row in rows
            ]
            sink = pa.BufferOutputStream()
            pyarrow.csv.write_csv(pa.Table.from_pylist(cells[:8]), sink)
            contents += [sink.getvalue().to_pybytes(), sink.getvalue().to_pybytes().replace(b'"', b"")]
        for content, columns in itertools.product(contents, ["", type_text(schema.as_struct())]):
            yield seed([0, 0, 0, number], columns, content)


def command_line(_):
    for line in [
        "load db.t a.csv -w lake --mode=upsert --key id,day --partition-by 'bucket(8, id),day(ts)'",
        "load db.t - --check 'between(a, 1, 2.5e3)' --check 'not-null(\"a,b\", c)' --check 'a > 1'",
        "load db.t - --check 'schema(a int not null)' --check 'row_count_within(2)' --snapshot-property a=b",
        "scan db.t --where 'a = 1' --where 'b < 2' --as-of 2026-07-01T10:00:00Z --format csv --limit 5 -ox",
        "--json expire db.t --older-than 7d --retain-last 3 --dry-run -- -x",
        "load db.t - --check not_empty --property a=b",
        "help lode --wher",
    ]:
        yield seed([], *shlex.split(line))


def phrases(_):
    everything = type_text(SCHEMA.as_struct())
    for reader, texts in PHRASES.items():
        for phrase in texts:
            yield seed([reader], everything if reader <= VALUE else "struct<a:int>", phrase)
    yield seed(
        [FILTER], "struct<g:geography(srid:4326,karney),t:timestamp_ns>", "BBOX_INTERSECTS(g, 9, 0, 1, 2)"
    )
    yield seed([TERM], '{"type":"list","element-id":1,"element":"variant","element-required":true}', "")

    random = Random(5)
    for schema, rows, _ in narrow_tables(random):
        for _ in range(3):
            yield seed([FILTER], type_text(schema.as_struct()), filter_for(schema, rows, random))
    for (name, kind), row in itertools.product(PRIMITIVES.items(), ROWS[1:5]):
        yield seed([VALUE], f"struct<c:{kind}>", (spell_literal(row[name]) or "").strip("'"))
