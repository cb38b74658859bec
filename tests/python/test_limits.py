"""Input past each limit of docs/reliability.md is refused within 1 GB, and large honest input works."""

import json
import mmap
import os
import struct
import subprocess
import sys
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bergy.expressions import In, NotIn
from python.cli.conftest import PROGRAM, Command
from support.crafted_tables import CraftedTable
from support.delete_histories import SCHEMA
from support.other_formats import table_over
from support.rows import ids
from support.samples import files_of, local_path
from support.servers.proxy import Reply, Server

MIB = 2**20
CAP_KIB = 10**9 // 1024
FAR = 1_000_000


@pytest.fixture
def refusal(tmp_path, request):
    """Runs the command, or a Python script, under the cap. Gives what it said, and shows what that took."""

    def run(*arguments, script=None):
        program = [sys.executable, "-c", script] if script else [PROGRAM]
        capped = ["sh", "-c", f'ulimit -d {CAP_KIB} && exec "$@"', "sh", *program, *map(str, arguments)]
        variables = os.environ | {"BERGY_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}
        variables["ARROW_DEFAULT_MEMORY_POOL"] = "system"
        with subprocess.Popen(capped, cwd=tmp_path, env=variables, stderr=subprocess.PIPE) as process:
            said = process.stderr.read().decode()
            _, status, usage = os.wait4(process.pid, 0)
        print(f"{usage.ru_utime + usage.ru_stime:.2f} s of CPU for {request.node.name}")
        said = said.replace(str(tmp_path), "")
        assert os.waitstatus_to_exitcode(status) in (1, 2), said
        return said.strip().splitlines()[-1] if script else said

    return run


@pytest.fixture
def table(catalog):
    catalog.write("db.t", pa.table({"id": [1]}))
    return catalog.load_table("db.t")


def packed(codec, piece, times):
    """`piece` repeated, in one stream of raw deflate, or in as many members or frames."""
    if codec == "deflate":
        packer = zlib.compressobj(wbits=-zlib.MAX_WBITS)
        return (packer.compress(piece) + packer.flush(zlib.Z_FULL_FLUSH)) * times + packer.flush()
    return pa.compress(piece, codec, asbytes=True) * times


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def avro_file(schema, codec="null", block=b""):
    def sized(content):
        return varint(2 * len(content)) + content

    header = [b"avro.schema", schema.encode(), b"avro.codec", codec.encode()]
    sync = bytes(16)
    return b"Obj\1\4" + b"".join(map(sized, header)) + b"\0" + sync + b"\2" + sized(block) + sync


def replace_manifest_list(table, make):
    """`make` gets its Avro schema."""
    (path,) = files_of(table, "snap-*.avro")
    content = path.read_bytes()
    start = content.index(b'{"type"')
    schema, _ = json.JSONDecoder().raw_decode(content[start:].decode("latin-1"))
    path.write_bytes(make(json.dumps(schema)))


@pytest.mark.parametrize("levels", [129, 15_000])
def test_a_schema_of_too_many_levels(refusal, levels):
    assert "128" in refusal("create", "db.t", "a " + "list<" * levels + "int" + ">" * levels)


def test_a_stored_schema_of_too_many_levels(refusal, table):
    kind = "int"
    for level in range(129):
        kind = {"type": "list", "element-id": 2 + level, "element-required": False, "element": kind}
    path = local_path(table.metadata_location)
    metadata = json.loads(path.read_text())
    metadata["schemas"][0]["fields"][0]["type"] = kind
    path.write_text(json.dumps(metadata))

    assert "128" in refusal("scan", "db.t")


def test_a_name_with_a_zero_byte_is_not_cut_short(refusal, table):
    path = local_path(table.metadata_location)
    path.write_text(path.read_text().replace('"name":"id"', r'"name":"id\u0000x"'))
    assert "'name' holds a zero byte" in refusal("scan", "db.t")


def test_zero_bytes_in_properties_and_defaults_outlast_a_commit(catalog, tmp_path):
    catalog.write("db.t", pa.table({"id": [1]}), table_properties={"format-version": "3"})
    path = local_path(catalog.load_table("db.t").metadata_location)
    metadata = json.loads(path.read_text())
    properties = {"quote": "\0", "a": "plain", "a\0b": "c\0d"}
    metadata["properties"] = properties
    metadata["snapshots"][0]["summary"] |= properties
    added = {"id": 2, "name": "s", "required": False, "type": "string", "initial-default": "x\0y"}
    metadata["schemas"][0]["fields"].append(added)
    metadata["last-column-id"] = 2
    path.write_text(json.dumps(metadata))

    table = catalog.load_table("db.t")
    table.append(pa.table({"id": [2], "s": ["z"]}))

    assert json.loads(local_path(table.metadata_location).read_text())["properties"] == properties
    assert sorted(table.scan().to_arrow()["s"].to_pylist()) == ["x\0y", "z"]
    assert properties.items() < dict(table.inspect.snapshots()["summary"][0].as_py()).items()
    assert Command(tmp_path).json("describe", table.metadata_location)["properties"] == properties


def test_a_parquet_file_of_too_many_levels(refusal, tmp_path):
    column = pa.array([1])
    for _ in range(300):
        column = pa.StructArray.from_arrays([column], ["a"])
    pq.write_table(pa.table({"a": column}), tmp_path / "deep.parquet", store_schema=False)

    assert "128" in refusal("load", "db.t", "deep.parquet")


APPEND = """
import sys, bergy, pyarrow as pa
table = bergy.connect("warehouse").load_table("db.t")
{}
table.append(pa.table({{"a": column}}))
"""


def test_arrow_rows_of_too_many_levels(refusal, table):
    nest = "column = pa.array([1])\nfor _ in range(300): column = pa.StructArray.from_arrays([column], ['a'])"
    assert "nested" in refusal(script=APPEND.format(nest))


@pytest.mark.parametrize("opening", ["[", '{"a":'])
def test_metadata_of_too_many_levels(refusal, table, opening):
    local_path(table.metadata_location).write_text('{"a":' + opening * FAR)
    assert "640" in refusal("scan", "db.t")


def test_an_avro_schema_of_too_many_levels(refusal, table):
    replace_manifest_list(table, lambda _: avro_file('{"type":"array","items":' * FAR))
    assert "640" in refusal("scan", "db.t")


@pytest.mark.parametrize(
    ("kind", "levels"), [(None, 31 + 1025), ("variant", 1025), (None, FAR), ("variant", FAR)]
)
def test_loaded_json_of_too_many_levels(refusal, tmp_path, levels, kind):
    if kind:
        subprocess.run(
            [PROGRAM, "create", "db.t", "a variant", "--format-version=3"], cwd=tmp_path, check=True
        )
    (tmp_path / "deep.json").write_text('{"a":' + "[" * levels + "]" * levels + "}\n")
    assert "1024" in refusal("load", "db.t", "deep.json")


@pytest.mark.parametrize("count", [20_001, FAR])
@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_text_of_too_many_columns(refusal, tmp_path, count, suffix):
    names = [f"c{number}" for number in range(count)]
    lines = (
        [",".join(names), ",".join("1" * count)] if suffix == "csv" else [json.dumps(dict.fromkeys(names, 1))]
    )
    (tmp_path / f"wide.{suffix}").write_text("\n".join([*lines, ""]))
    assert "20000" in refusal("load", "db.t", f"wide.{suffix}")


@pytest.mark.parametrize(("suffix", "opening"), [("csv", b'a,b\n1,"'), ("json", b'{"a": "')])
def test_a_record_that_never_ends(refusal, tmp_path, suffix, opening):
    (tmp_path / f"long.{suffix}.zst").write_bytes(
        packed("zstd", opening, 1) + packed("zstd", b"x" * MIB, 4000)
    )
    assert "a record goes on for over" in refusal("load", "db.t", f"long.{suffix}.zst")


@pytest.mark.parametrize("levels", [129, FAR])
def test_a_shape_of_too_many_levels(refusal, tmp_path, levels):
    subprocess.run([PROGRAM, "create", "db.t", "a geometry", "--format-version=3"], cwd=tmp_path, check=True)
    collection, point = struct.pack("<BII", 1, 7, 1), struct.pack("<BIdd", 1, 1, 0, 0)
    pq.write_table(pa.table({"a": [collection * levels + point]}), tmp_path / "shape.parquet")
    assert "128" in refusal("load", "db.t", "shape.parquet")


FILTERS = {
    "text": '"(id = 1 AND (id = 2 OR " * levels + "id = 3" + "))" * levels',
    "brackets": '"(" * levels * 2 + "id = 3" + ")" * levels * 2',
    "negations": '"NOT (id = 1 OR " * levels + "id = 3" + ")" * levels',
    "objects": "reduce(lambda rest, _: And(one, Or(one, rest)), range(min(levels, 10_000)), one)",
}


@pytest.mark.parametrize("levels", [129, FAR])
@pytest.mark.parametrize("form", FILTERS)
def test_a_filter_of_too_many_levels(refusal, table, form, levels):
    script = f"""
import bergy
from functools import reduce
from bergy.expressions import And, EqualTo, Or
levels, one = {levels}, EqualTo("id", 1)
bergy.connect("warehouse").load_table("db.t").scan({FILTERS[form]}).count()
"""
    said = refusal(script=script)
    assert said.startswith("ValueError") and "256" in said


def test_a_metadata_file_that_is_too_large(refusal, table):
    os.truncate(local_path(table.metadata_location), 2**31 + 1)
    assert "more than the limit" in refusal("scan", "db.t")


def test_a_metadata_file_that_expands_too_far(refusal, table):
    local_path(table.metadata_location).write_bytes(packed("gzip", b" " * MIB, 2100))
    assert "more than the limit" in refusal("scan", "db.t")


@pytest.mark.parametrize("codec", ["deflate", "zstandard", "snappy"])
def test_an_avro_block_that_expands_too_far(refusal, table, codec):
    # Snappy cannot expand so far, so its claim is damage.
    claim = varint(2**31 + 1) + b"\0x" + b"\xfe\1\0" * FAR
    block = claim if codec == "snappy" else packed(codec.replace("standard", "std"), bytes(MIB), 2100)
    replace_manifest_list(table, lambda schema: avro_file(schema, codec, block))
    assert ("declared size" if codec == "snappy" else "more than the limit") in refusal("scan", "db.t")


def scan_sparse_file(refusal, path, start, hole, end):
    with path.open("wb") as file:
        file.write(start)
        file.seek(hole, os.SEEK_CUR)
        file.write(end)
    return refusal("scan", table_over(path, SCHEMA.select("id"), 1).metadata_location)


def test_an_orc_footer_that_is_too_large(refusal, tmp_path):
    size = 2**31 + 1
    postscript = b"\x08" + varint(size) + b"\x10\0\x22\2\0\x0c\x82\xf4\3\3ORC"
    said = scan_sparse_file(refusal, tmp_path / "a.orc", b"ORC", size, postscript + bytes([len(postscript)]))
    assert "more than the limit" in said


@pytest.mark.parametrize(
    ("stated", "cause"),
    [(varint(2**32 + 2), "more than the limit"), (varint(1), "damaged"), (b"\xff" * 20, "damaged")],
    ids=["large", "negative", "endless"],
)
def test_an_avro_block_is_refused_by_the_size_that_it_states(refusal, tmp_path, stated, cause):
    schema = {"type": "record", "name": "r", "fields": [{"name": "id", "type": "long", "field-id": 1}]}
    start = avro_file(json.dumps(schema))[:-17] + stated
    assert cause in scan_sparse_file(refusal, tmp_path / "a.avro", start, 2**31 + 1, bytes(16))


def test_headers_that_are_too_large(refusal):
    headers = tuple((f"x-{number}", "x" * 50_000) for number in range(22))
    with Server(lambda _: Reply(headers=headers)) as server:
        said = refusal(script=f"import bergy; bergy.connect('{server.url}').list_namespaces()")
    assert "too large" in said.lower()


def test_a_reply_that_is_too_large(refusal):
    with Server(lambda _: Reply(body=mmap.mmap(-1, 2**31 + 1))) as server:
        script = f"import bergy; bergy.connect('{server.url}').list_namespaces()"
        assert "the reply has more than" in refusal(script=script)
        assert len(server.requests) == 1


@pytest.mark.parametrize("levels", [32, FAR])
def test_a_listing_of_too_many_levels(refusal, levels):
    with Server(
        lambda _: Reply(
            body=b"<ListBucketResult>%s</ListBucketResult>" % (b"<a>" * levels + b"</a>" * levels)
        )
    ) as server:
        store = {"s3.endpoint": server.url, "s3.access-key-id": "id", "s3.secret-access-key": "secret"}
        script = f"import bergy.table; bergy.table.StaticTable.from_metadata('s3://bucket/t', {store})"
        assert "is no ListBucketResult" in refusal(script=script)


def test_too_many_equality_deletes(refusal, tmp_path):
    table = CraftedTable(tmp_path / "table", SCHEMA.select("id"))
    table.commit(table.data({"id": [1]}))
    files = [table.equality(["id"], {"id": [1]}) | {"record_count": 2**30} for _ in range(2)]
    assert "two billion" in refusal("scan", table.commit(*files))


def test_a_value_that_is_too_large(refusal, catalog, tmp_path):
    catalog.create_table("db.t", pa.schema({"a": pa.binary()}))
    (tmp_path / "zeros").touch()
    os.truncate(tmp_path / "zeros", 2**31)
    make = """
buffers = [None, pa.array([0, 2**31]).buffers()[1], pa.memory_map("zeros").read_buffer()]
column = pa.Array.from_buffers(pa.large_binary(), 1, buffers)"""
    assert "2 GiB" in refusal(script=APPEND.format(make))


def test_metadata_that_could_not_be_read_again_is_not_committed(table):
    with pytest.raises(NotImplementedError, match="more than the limit"), table.transaction() as transaction:
        transaction.set_properties({"write.metadata.compression-codec": "gzip", "a": " " * 128 * MIB})
    assert "a" not in table.refresh().properties


def test_a_string_column_of_over_2_gb(make_table):
    """Each value is its number, and then pages that nothing has touched."""
    count, size = 2200, MIB
    text = mmap.mmap(-1, count * size, flags=mmap.MAP_PRIVATE)
    for number in range(count):
        text[number * size : number * size + 4] = b"%04d" % number
    offsets = pa.array(range(0, (count + 1) * size, size)).buffers()[1]
    column = pa.Array.from_buffers(pa.large_string(), count, [None, offsets, pa.py_buffer(text)])

    table = make_table(pa.table({"id": range(count), "text": column}))
    table.delete("id = 7")

    seen = []
    for batch in table.scan().to_arrow_batch_reader():
        for number, value in zip(batch["id"].to_pylist(), batch["text"], strict=True):
            assert value.as_buffer().equals(column[number].as_buffer())
            seen.append(number)
    assert seen == [number for number in range(count) if number != 7]
    assert ids(table.scan("text LIKE '2199%'")) == [2199]


@pytest.mark.parametrize("spell", [int, str], ids=["numbers", "strings"])
def test_a_list_of_100_000_values(make_table, spell):
    rows = pa.table({"id": range(250_000), "key": list(map(spell, range(250_000)))})
    table = make_table(rows, partition_by=["bucket(8, key)"])
    chosen = range(0, 300_000, 3)
    members = list(map(spell, chosen))
    inside = [number for number in chosen if number < len(rows)]

    assert ids(table.scan(f"key IN {tuple(members)}")) == ids(table.scan(In("key", members))) == inside
    assert table.scan(NotIn("key", members)).count() == len(rows) - len(inside)
    table.delete(In("key", members))
    assert ids(table.scan()) == [number for number in range(len(rows)) if number % 3]
