"""Variants, plain and shredded, as Arrow structs and as JSON."""

import csv
import datetime as dt
import io
import json
import re
from decimal import Decimal
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bergy.io import read_parquet
from bergy.types import ListType, LongType, MapType, NestedField, StringType, StructType, VariantType
from support import variants
from support.rows import ids

ID = NestedField(1, "id", LongType())
VAR = NestedField(2, "var", VariantType())
KEYS = ["a", "b", "ab", "", "é", "\uffff", "🙂", "value"]


def write_groups(path, groups, shredding=None, **options):
    column = pa.array(groups, variants.group_type(shredding))
    pq.write_table(pa.table({"id": range(len(groups)), "var": column}), path, **options)


def extension_of(field):
    return getattr(field.type, "extension_name", None) or field.metadata[b"ARROW:extension:name"].decode()


def values_of(rows):
    rows.validate(full=True)
    assert extension_of(rows.field("var")) == "arrow.parquet.variant"
    storage = getattr(rows["var"].type, "storage_type", rows["var"].type)
    assert storage == pa.struct(pa.field(name, pa.binary(), False) for name in ("metadata", "value"))
    return [variants.decode(cell) for cell in rows["var"].to_pylist()]


# The corpus's messages are Java's.
OUR_WORDS = {
    "Invalid variant, conflicting value and typed_value": "both a value and a typed value",
    "Invalid variant, non-object value with shredded fields": "a value that is no object",
    "Unsupported shredded value type: INTEGER(32,false)": "cannot be shredded as uint32",
    "Unsupported shredded value type: optional fixed_len_byte_array(4) typed_value": "as fixed_size_binary",
}


@pytest.mark.parametrize("in_table", [False, True])
def test_each_shredded_case_of_the_corpus(corpus, v3_table_over, path, in_table):
    folder = corpus / "parquet/shredded_variant"
    cases = [case for case in json.loads((folder / "cases.json").read_text()) if "parquet_file" in case]
    assert len(cases) == len(list(folder.glob("*.parquet"))) > 0

    def read(name):
        if in_table:
            return v3_table_over(folder / name, ID, VAR).scan().to_arrow()
        return pa.table(read_parquet(folder / name))

    def expected(name):
        return name and variants.decode_value(*variants.split_metadata((folder / name).read_bytes()))

    for case in cases:
        if "error_message" in case:
            with pytest.raises(Exception, match=rf"column 'var.*{OUR_WORDS[case['error_message']]}"):
                read(case["parquet_file"])
        else:
            wanted = [expected(name) for name in case.get("variant_files") or [case["variant_file"]]]
            assert values_of(read(case["parquet_file"])) == wanted, case["parquet_file"]


def test_each_encoded_value_of_the_corpus_as_json(corpus, v3_table_over, scan_text, path):
    folder = corpus / "parquet/variant"
    names = sorted(file.stem for file in folder.glob("*.value"))
    parts = ("metadata", "value")
    write_groups(path, [{part: (folder / f"{name}.{part}").read_bytes() for part in parts} for name in names])
    lines = scan_text(v3_table_over(path, ID, VAR), "--format", "jsonl").splitlines()
    found = {name: json.loads(line)["var"] for name, line in zip(names, lines, strict=True)}

    # The list has a comma too many, lacks the long string, and spells some values in its own way.
    wanted = json.loads(re.sub(r",\s*}\s*$", "}", (folder / "data_dictionary.json").read_text()))
    wanted["long_string"] = (folder / "long_string.value").read_bytes()[5:].decode()
    wanted["primitive_time"] = ".".join(wanted["primitive_time"].rsplit(":", 1))
    for values in (found, wanted):
        values["primitive_float"] = pa.scalar(values["primitive_float"], pa.float32())
        for name in ("primitive_timestamp", "primitive_timestampntz"):
            values[name] = dt.datetime.fromisoformat(re.sub(r"(\.\d\d)\b", r"\g<1>0000", values[name]))
    assert found == wanted

    exact = json.loads(lines[names.index("primitive_decimal16")], parse_float=Decimal)["var"]
    assert exact == Decimal("12345678912345678.90")


def random_json(random, depth=3):
    kind = random.choice([dict, dict, list, None] if depth else [None])
    if kind is dict:
        return {key: random_json(random, depth - 1) for key in random.sample(KEYS, random.randrange(5))}
    if kind is list:
        return [random_json(random, depth - 1) for _ in range(random.randrange(4))]
    return random.choice([None, True, False, 7, -(2**63), 0.5, "", "x" * 63, "é" * 32, 'a"\\\n,'])


def random_shredding(random, depth=3):
    kind = random.choice([dict, dict, list, None] if depth else [None])
    if kind is dict:
        return {key: random_shredding(random, depth - 1) for key in random.sample(KEYS, random.randint(1, 5))}
    return (
        [random_shredding(random, depth - 1)]
        if kind is list
        else random.choice([None, bool, int, float, str])
    )


@pytest.mark.parametrize("seed", range(20))
def test_random_values_come_back_from_any_shredding(v3_table_over, scan_text, path, seed):
    random = Random(seed)
    shredding = random_shredding(random)
    present = {i: random_json(random) for i in range(200) if random.random() < 0.8}
    orders = [sorted(KEYS), random.sample(KEYS, len(KEYS))]
    groups = [
        variants.shred(random.choice(orders), shredding, present[i]) if i in present else None
        for i in range(200)
    ]
    write_groups(path, groups, shredding, row_group_size=70, max_rows_per_page=16, write_page_index=True)
    table = v3_table_over(path, ID, VAR)

    for row_filter, wanted in {
        "true": range(200),
        "id IN (3, 90, 91) OR id > 180": [3, 90, 91, *range(181, 200)],
        "var IS NULL": [i for i in range(200) if i not in present],
        "var IS NOT NULL": present,
    }.items():
        found = values_of(table.scan(row_filter).to_arrow())
        assert found == [variants.from_json(present[i]) if i in present else None for i in wanted]
        assert table.scan(row_filter).count() == len(wanted)

    lines = scan_text(table, "--format", "jsonl").splitlines()
    assert [json.loads(line)["var"] for line in lines] == [present.get(i) for i in range(200)]


def test_large_objects_and_arrays_get_wide_counts_ids_and_offsets(v3_table_over, path):
    names = [f"k{i}" for i in range(70_000)]
    shredding = {"k69999": [str], "k300": int}
    values = [
        {"k69999": ["x" * size] * count} for size, count in [(1, 255), (1, 256), (300, 300), (2**24, 1)]
    ]
    values.append(dict.fromkeys(names[:400], 1))
    metadata = {"metadata": variants.encode_metadata(names)}
    write_groups(
        path, [metadata | variants.shred_pair(names, shredding, value) for value in values], shredding
    )

    assert values_of(v3_table_over(path, ID, VAR).scan().to_arrow()) == variants.from_json(values)


def test_variants_inside_structs_lists_and_maps(v3_table_over, scan_text, path):
    shredding = {"a": [int]}
    kind = variants.group_type(shredding)
    one, two = (variants.shred(KEYS, shredding, value) for value in ({"a": [1, "x"], "b": None}, 2))
    columns = {
        "id": [0, 1, 2],
        "s": pa.array([{"v": one}, None, {"v": None}], pa.struct([("v", kind)])),
        "l": pa.array([[one, None, two], [], None], pa.list_(kind)),
        "m": pa.array([None, {"k": two, "n": None}, {}], pa.map_(pa.string(), kind)),
    }
    pq.write_table(pa.table(columns), path)
    table = v3_table_over(
        path,
        ID,
        NestedField(
            2, "s", StructType(NestedField(3, "v", VariantType()), NestedField(4, "new", VariantType()))
        ),
        NestedField(5, "l", ListType(6, VariantType(), False)),
        NestedField(7, "m", MapType(8, StringType(), 9, VariantType(), False)),
        NestedField(10, "added", VariantType()),
    )

    table.scan().to_arrow().validate(full=True)
    assert scan_text(table, "--format", "jsonl").splitlines() == [
        '{"id":0,"s":{"v":{"a":[1,"x"],"b":null},"new":null},"l":[{"a":[1,"x"],"b":null},null,2],"m":null,'
        '"added":null}',
        '{"id":1,"s":null,"l":[],"m":{"k":2,"n":null},"added":null}',
        '{"id":2,"s":{"v":null,"new":null},"l":null,"m":{},"added":null}',
    ]
    assert ids(table.scan("s.v IS NULL")) == [1, 2]
    assert ids(table.scan("added IS NULL AND s.new IS NULL")) == [0, 1, 2]


def test_text_output_tells_a_null_variant_from_a_null_row(v3_table_over, scan_text, path):
    write_groups(path, [*(variants.shred(KEYS, None, value) for value in ({"a": "x"}, "text", None)), None])
    table = v3_table_over(path, ID, VAR)

    rows = csv.DictReader(io.StringIO(scan_text(table, "--format", "csv")))
    assert [row["var"] for row in rows] == ['{"a":"x"}', '"text"', "null", ""]
    assert '{"a":"x"}' in scan_text(table, "--format", "table")


def test_a_variant_cannot_be_compared(v3_table_over, path):
    write_groups(path, [None])
    with pytest.raises(ValueError, match="filter on var: a variant can be tested only for being null"):
        v3_table_over(path, ID, VAR).scan("var = 1").to_arrow()


def test_a_damaged_variant_is_not_printed(v3_table_over, scan_text, path):
    write_groups(path, [{"metadata": variants.encode_metadata([]), "value": b"\x18\x01"}])
    complaint = scan_text(v3_table_over(path, ID, VAR), "--format", "csv", status=1)
    assert "column 'var': a variant is damaged: a value is cut off" in complaint


NO_NAMES = variants.encode_metadata([])


@pytest.mark.parametrize(
    ("group", "words"),
    [
        (b"\x00", "cannot be read as a struct"),
        ({"value": b"\x00"}, "has no metadata"),
        ({"metadata": NO_NAMES, "value": 1}, "var.value.*must be binary"),
        ({"metadata": NO_NAMES, "value": b"\x00", "more": 1}, "var.more.*no such part"),
        ({"metadata": NO_NAMES, "typed_value": [1]}, "not a group"),
        ({"metadata": NO_NAMES, "typed_value": {"a": {"typed_value": 1}}}, "lacks the name 'a'"),
        ({"metadata": b"\x02\x00\x00", "typed_value": 1}, "encoding version 2"),
        ({"metadata": b"\x01\x09\x00", "typed_value": 1}, "metadata is cut off"),
    ],
)
def test_a_group_that_is_no_variant_is_refused(v3_table_over, path, group, words):
    pq.write_table(pa.table({"var": [group]}), path)
    with pytest.raises(Exception, match=rf"rows\.parquet: column '(?=var).*{words}"):
        v3_table_over(path, ID, VAR).scan().to_arrow()
