import json
from random import Random

import pytest

ROWS = [
    {"id": 1, "name": 'Zoë "😀"\n', "day": "2026-01-15", "tags": ["a", "b"], "at": {"x": 1.5, "ok": True}},
    {"id": 2, "name": "", "day": None, "tags": [], "at": None},
    {"id": 3, "name": None, "day": "2026-03-04", "tags": None, "at": {"x": None, "ok": False}},
]


def lines(rows, end="\n", **options):
    return "".join(json.dumps(row, **options) + end for row in rows)


FORMS = {
    "lines": lines(ROWS, ensure_ascii=False),
    "escapes": lines(ROWS),
    "no final line break": lines(ROWS).rstrip(),
    "crlf and blank lines": "\r\n" + lines(ROWS, "\r\n \r\n"),
    "no line breaks": lines(ROWS, ""),
    "indented objects": lines(ROWS, indent=2),
    "array": json.dumps(ROWS),
    "indented array": json.dumps(ROWS, indent=2) + "\n",
    "trailing comma": "[" + lines(ROWS, ",\n") + "]",
    "byte-order mark": json.dumps(ROWS, ensure_ascii=False).encode("utf-8-sig"),
    "utf-16": lines(ROWS, ensure_ascii=False).encode("utf-16"),
    "missing keys": lines({key: value for key, value in row.items() if value is not None} for row in ROWS),
    "keys in any order": lines([ROWS[0], *(dict(reversed(row.items())) for row in ROWS[1:])]),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_table(command, form):
    assert command.load(FORMS[form], name="unnamed") == ROWS


def test_objects_and_arrays_become_structs_and_lists(command):
    command.load(json.dumps(ROWS), name="in.json")
    assert command.note == "in.json: a JSON array, UTF-8\n"
    assert list(command.types().values()) == [
        *("long", "string", "date", "list<string>", "struct<x: double, ok: boolean>")
    ]


@pytest.mark.parametrize(
    ("values", "kind", "last"),
    [
        (["1", "2.5"], "double", 2.5),
        (["1"] * 100_000 + ["2.5"], "double", 2.5),
        (["1", "9223372036854775808"], "string", "9223372036854775808"),
        (['"1"', '"2"'], "string", "2"),
        (["1", "1", '"2"'], "string", "2"),
        (['"true"'], "string", "true"),
        (['"x"', '"NA"'], "string", "NA"),
        (['"x"', "1.50"], "string", "1.50"),
        (["true", "1"], "string", "1"),
        (["1.5", "NaN"], "double", "NaN"),
        (["1.5", '"-Infinity"'], "double", "-Infinity"),
        (['"2026-07-01T02:00:00+02:00"'], "timestamptz", "2026-07-01T00:00:00+00:00"),
        (['"15/01/2026"', '"03/04/2026"'], "date", "2026-04-03"),
        (["null"], "string", None),
        (["[]"], "list<string>", []),
        (["{}"], "string", "{}"),
        (["1", '{"a": [1]}'], "string", '{"a": [1]}'),
        (["[1]", '{"a":1}'], "string", '{"a":1}'),
        (['[1, "x", [2]]'], "list<string>", ["1", "x", "[2]"]),
        (
            ['[{"a": 1}]'] * 100_000 + ['[{"b": [2]}]'],
            "list<struct<a: long, b: list<long>>>",
            [{"a": None, "b": [2]}],
        ),
        ([f'{{"k{n}": {n}}}' for n in range(1500)], "map<string, long>", {"k1499": 1499}),
        (['{"": 1}'], "map<string, long>", {"": 1}),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_types_are_inferred_without_loss(command, values, kind, last):
    text = "".join(f'{{"n": {n}, "x": {value}}}\n' for n, value in enumerate(values))
    command.run("load", "a.b", command.file(text, "in.jsonl"))
    assert command.types()["x"] == kind
    assert command.json("scan", "a.b", "--where", f"n = {len(values) - 1}")[0]["x"] == last


def test_what_is_nested_too_deep_for_types_stays_text(command):
    (row,) = command.load('{"a":' + "[" * 200 + "]" * 200 + "}", name="in.json")
    value = row["a"]
    for _ in range(31):
        (value,) = value
    assert value == "[" * 169 + "]" * 169


SCHEMA = "id int not null, price decimal(6, 2), raw string, at struct<x int>, days map<int, date>, key binary"


def test_an_existing_table_decides_the_types(command):
    command.run("create", "a.b", SCHEMA)
    text = '{"ID": "007", "price": 1.5, "raw": {"a": 1}, "at": {"X": 2.0}, "days": {"1": "15 Jan 2026"}}'
    assert command.load(text, name="in.json") == [
        {
            "id": 7,
            "price": "1.50",
            "raw": '{"a": 1}',
            "at": {"x": 2},
            "days": {"1": "2026-01-15"},
            "key": None,
        }
    ]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"id": 1}\n{"id": "x"}\n', "in.json: line 2, column id: 'x' is not a valid int"),
        ('{"id": 1}\n' * 200_000 + '{"id": 1.5}\n', "line 200001, column id: '1.5' is not a valid int"),
        ('[\n{"id": 1,\n"at": {"x": [1]}}]', "line 3, column at.x: '[1]' is not a valid int"),
        ('{"id": 1, "at": 5}', "column at: '5' is not a valid struct"),
        ('{"id": 1, "key": 1234}', "column key: '1234' is not a string"),
        ('{"id": 1, "days": {"1": "03/04/2026"}}', "'03/04/2026' is ambiguous; give the date order"),
        ('{"id": 1}\n{"price": 1}', "line 2, column id: it is required"),
        ('{"id": 1, "id": 2}', "column id: the object has its key twice"),
        ('{"id": 1, "at": {"y": 1}}', "the table has no column 'at.y'"),
        ('{"id": 1}\n{"id": 2\n{"id": 3}\n', "line 3: invalid JSON: expected a comma or }"),
        ('{"id": 1}\n{"id": 2, "raw": "a', "line 2: invalid JSON: expected a closing quote, but it ends"),
        ('[{"id": 1}, {"id": 2}', "the ] that closes the array"),
        ('[{"id": 1}]\n[{"id": 2}]', "line 2: invalid JSON: expected nothing after the array"),
        ("[1, 2]", "expected an object for each row, but found '1, 2]'"),
        ('{"id": 1, "raw": "\\ud800"}', "a valid escape"),
        ('{"id": 1-2}', "expected a comma or }"),
        ("{'id': 1}", "a key in double quotes"),
        ('{"raw":' + "[" * 5000, "nested more than"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_file_names_its_cause_and_commits_nothing(command, content, words):
    command.run("create", "a.b", SCHEMA)
    assert words in command.fails("load", "a.b", command.file(content, "in.json"))
    assert command.json("log", "a.b") == []


def test_merging_adds_fields_and_keeps_the_types_of_the_others(command):
    command.run("create", "a.b", SCHEMA)
    text = '{"Id": 1, "at": {"x": 1, "y": 2.5}, "days": {"1": "2026-01-15"}, "more": [true]}'
    (row,) = command.load(text, "--schema-mode", "merge", name="in.json")
    assert (row["id"], row["at"], row["more"]) == (1, {"x": 1, "y": 2.5}, [True])
    assert command.types()["at"] == "struct<x: int, y: double>"


def test_no_rows_make_no_table_but_fit_any(command):
    assert "gives no columns" in command.fails("load", "a.b", command.file("[]", "in.json"))
    command.run("create", "a.b", SCHEMA)
    assert command.load("[]", name="in.json") == []


@pytest.mark.parametrize("write", [lines, json.dumps, lambda rows: json.dumps(rows, indent=1)])
def test_a_large_file_reads_as_python_wrote_it(command, catalog, write):
    random = Random(1)
    words = ["".join(random.choices('a{}[]"\\,\né', k=random.randint(0, 40))) for _ in range(500)]
    rows = [
        {"n": n, "in": {"texts": random.choices(words, k=n % 3), "real": random.random()}}
        for n in range(30_000)
    ]
    command.run("load", "db.t", command.file(write(rows), "in.json"))
    assert catalog.load_table("db.t").scan().to_arrow().to_pylist() == rows
