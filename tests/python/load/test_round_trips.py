"""What `bergy scan` writes, `bergy load` reads back."""

import json

import pyarrow as pa
import pytest

from support import every_type, shapes
from support.rows import comparable, to_arrow

FORMATS = ["csv", "jsonl", "json", "parquet"]
TEXTS = [
    None,
    "",
    " ",
    " a ",
    "NA",
    "null",
    '"',
    "a,b",
    "a;b|c\td",
    "\r",
    "\n",
    "a\r\nb",
    "\0",
    "\ufeff",
    "=1",
    "08",
]


def rows_of(catalog, name):
    return [comparable(row) for row in catalog.load_table(name).scan().to_arrow().to_pylist()]


def copy(command, kind, *options):
    command.run("scan", "db.t", "--format", kind, "-o", "out")
    command.run("load", "db.copy", "out", *options)


@pytest.mark.parametrize("kind", FORMATS)
def test_every_type_comes_back_into_a_table_of_the_same_schema(command, catalog, kind):
    catalog.create_table("db.t", every_type.SCHEMA).append(to_arrow(every_type.SCHEMA, every_type.ROWS))
    catalog.create_table("db.copy", every_type.SCHEMA)
    copy(command, kind)
    assert rows_of(catalog, "db.copy") == rows_of(catalog, "db.t")


@pytest.mark.parametrize("kind", FORMATS)
def test_the_types_of_version_3_and_odd_maps_come_back(command, kind):
    columns = (
        "ns timestamp_ns, zoned timestamptz_ns, doc variant, shape geometry, nothing unknown, "
        "by_pair map<struct<a int, b string>, binary>, by_real map<double, list<decimal(9, 3)>>"
    )
    document = {"z": [1, -300, 2**40, 1.25, 1e100, None, True], "a": {"": 'é"' * 50, "z": {}}}
    rows = [
        {
            "ns": "2026-07-01T00:00:00.000000001",
            "zoned": "1969-12-31T23:59:59.999999999+00:00",
            "doc": document,
            "shape": shapes.point(1, 2).hex(),
            "by_pair": {'{"a":1,"b":"\\""}': ""},
            "by_real": {"nan": ["1.500", None]},
        },
        {"doc": "NA"},
        {},
    ]
    for name in ("db.t", "db.copy"):
        command.run("create", name, columns, "--format-version", 3)
    loaded = command.load(json.dumps(rows), name="in.json", table="db.t")
    assert [{key: value for key, value in row.items() if value is not None} for row in loaded] == rows

    copy(command, kind)
    assert command.json("scan", "db.copy") == loaded
    assert "the key 'a' twice" in command.fails("load", "db.t", command.file('{"doc": {"a": 1, "a": 2}}'))


@pytest.mark.parametrize("kind", FORMATS)
def test_a_new_table_gets_the_types_that_text_can_tell(command, catalog, kind):
    columns = {
        name: [row[f"c_{name}"] for row in every_type.ROWS[: len(TEXTS)]]
        for name in ("boolean", "long", "double", "date", "time", "timestamp", "timestamptz")
    }
    rows = pa.table({**columns, "text": TEXTS})
    catalog.write("db.t", rows)
    copy(command, kind)
    assert command.types("db.copy") == command.types("db.t")
    assert rows_of(catalog, "db.copy") == rows_of(catalog, "db.t")


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("names", [["a"], ["a", "b, c"]])
def test_a_table_of_only_text_comes_back(command, catalog, kind, names):
    catalog.write("db.t", pa.table(dict.fromkeys(names, TEXTS)))
    # In CSV, a row of nothing but null text is an empty line.
    copy(command, kind, *(["--null", ""] if kind == "csv" else []))
    assert rows_of(catalog, "db.copy") == rows_of(catalog, "db.t")
