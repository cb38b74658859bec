import pyarrow as pa
import pytest

CLEAN = 'id,name,amount,day\n1,Zoë,1234.5,2026-01-15\n2,"a, ""b""\nc",-7.25,2026-03-04\n3,,,\n'
ROWS = [
    {"id": 1, "name": "Zoë", "amount": 1234.5, "day": "2026-01-15"},
    {"id": 2, "name": 'a, "b"\nc', "amount": -7.25, "day": "2026-03-04"},
    {"id": 3, "name": None, "amount": None, "day": None},
]


def spelled(delimiter=",", end="\n", amounts=("1234.5", "-7.25", ""), days=("2026-01-15", "2026-03-04", "")):
    names = ["Zoë", '"a, ""b""\nc"', ""]
    lines = [["id", "name", "amount", "day"], *zip("123", names, amounts, days, strict=True)]
    return "".join(delimiter.join(line) + end for line in lines)


FORMS = {
    "clean": CLEAN,
    "no final line break": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian with no mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": spelled(end="\r\n"),
    "cr": spelled(end="\r"),
    "tabs": spelled("\t"),
    "pipes": spelled("|"),
    "sep line": "sep=:\n" + spelled(":"),
    "title": "Sales\n" + CLEAN,
    "padded title": "Sales,,,\n,,,\n" + CLEAN,
    "title with a comma": "Sales, 2026\n\n" + CLEAN,
    "empty rows": "\n" + spelled(end="\n\n,,,\n"),
    "trailing delimiter": spelled(end=",\n"),
    "padding": spelled(" , "),
    "all quoted": '"id","name","amount","day"\n"1","Zoë","1234.5","2026-01-15"\n'
    '"2","a, ""b""\nc","-7.25","2026-03-04"\n"3","","",""\n',
    "decimal commas": spelled(";", amounts=("1.234,5", "-7,25", "")),
    "thousands": spelled(amounts=('"1,234.50"', "(7.25)", "NA")),
    "other minus signs": spelled(amounts=("1234.5", "−7.25", "null")),
    "day first": spelled(days=("15/01/2026", "4/3/2026", "N/A")),
    "month first": spelled(days=("1/15/2026", "3/4/2026", "")),
    "dotted dates": spelled(days=("15.01.2026", "04.03.2026", "")),
    "named months": spelled(days=("15-Jan-2026", '"March 4, 2026"', "")),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_the_same_table(command, form):
    command.run("load", "a.b", command.file(FORMS[form]))
    assert command.json("scan", "a.b") == ROWS


def test_what_was_detected_is_said(command):
    command.run("load", "a.b", command.file(("Sales\n" + spelled(";") + "Total;;;\n").encode("cp1252")))
    assert command.stderr.splitlines() == [
        "in.csv: Windows-1252, delimited by ';', header on line 2",
        "in.csv: column id is text, because line 7 has 'Total'",
    ]


@pytest.mark.parametrize(
    ("cells", "kind", "last"),
    [
        (["1", "08001"], "string", "08001"),
        (["1", "+4912345"], "string", "+4912345"),
        (["1", "9223372036854775807"], "long", 9223372036854775807),
        (["1", "9223372036854775808"], "string", "9223372036854775808"),
        (["0.5", "9007199254740993"], "string", "9007199254740993"),
        (["0.5", "0.12345678901234567891"], "string", "0.12345678901234567891"),
        (["1"] * 200_000 + ["1.5"], "double", 1.5),
        (["NO", "NA"], "string", "NA"),
        (["Nan", "Inf"], "string", "Inf"),
        (["x", '""'], "string", ""),
        (["x", " y "], "string", " y "),
        (["TRUE", "false"], "boolean", False),
        (["2026-07-01", "2026-07-01 1:05 PM"], "timestamp", "2026-07-01T13:05:00"),
        (["2026-07-01T00:00Z", "2026-07-01 02:00:00 +0200"], "timestamptz", "2026-07-01T00:00:00+00:00"),
        (["2026-07-01T00:00Z", "2026-07-01T00:00"], "string", "2026-07-01T00:00"),
        (["2026-07-01T00:00:00.000000001"], "string", "2026-07-01T00:00:00.000000001"),
        (["10:00:00.5"], "time", "10:00:00.500000"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_types_are_inferred_without_loss(command, cells, kind, last):
    command.run(
        "load", "a.b", command.file("n,x\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells)))
    )
    assert command.json("describe", "a.b")["columns"][1]["type"] == kind
    assert command.json("scan", "a.b", "--where", f"n = {len(cells) - 1}")[0]["x"] == last


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_records_may_be_of_any_length(command, encoding):
    texts = ['é😀"\r\n,' * (7**size) for size in range(8)] * 2
    quoted = ['"' + text.replace('"', '""') + '"' for text in texts]
    command.run("load", "a.b", command.file("\r\n".join(["text", *quoted]).encode(encoding)))
    assert [row["text"] for row in command.json("scan", "a.b")] == texts


@pytest.fixture
def typed_table(catalog):
    fields = [
        pa.field("id", pa.int32(), nullable=False),
        ("price", pa.decimal128(6, 2)),
        ("paid", pa.bool_()),
        ("day", pa.date32()),
    ]
    return catalog.create_table("db.t", pa.schema(fields))


@pytest.mark.usefixtures("typed_table")
def test_an_existing_table_decides_the_types(command):
    command.run("load", "db.t", command.file("PAID,Id,price\nyes,007,1.5\n0,8.0,-\n"), "--null", "-")
    assert command.json("scan", "db.t") == [
        {"id": 7, "price": "1.50", "paid": True, "day": None},
        {"id": 8, "price": None, "paid": False, "day": None},
    ]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("id\n1\nx\n", "in.csv: line 3, column id: 'x' is not a valid int"),
        ("id\n3000000000\n", "'3000000000' is not a valid int"),
        ("id,price\n1,0.125\n", "'0.125' is not a valid decimal(6, 2)"),
        ("id,price\n1,1\n,2\n", "line 3, column id: it is required"),
        ("price\n1\n", "the required column id is missing"),
        ("id,colour\n1,red\n", "the table has no column 'colour'"),
        ("id,id\n1,2\n", "both named 'id'"),
        ("id,price,paid\n1,2,true\n2,3", "line 3 has 2 values, but the header on line 1 has 3"),
        ("id,price\n1,2\n2,3\n3,4,5\n", "line 4 has 3 values"),
        ('id,price\n1,"2\n', "line 2: a quote is never closed"),
        (
            "id,day\n1,03/04/2026\n",
            "'03/04/2026' is ambiguous, and nothing in the file settles it; give the date order",
        ),
        ("id;price\n1;1.230\n", "--decimal"),
        ("id,price\n1,é\n".encode() + b"2,\xe9\n", "mixes UTF-8"),
        (b"PK\x03\x04\x14\x00", "workbook"),
        ("", "it is empty"),
    ],
)
def test_a_bad_file_names_its_cause_and_commits_nothing(command, typed_table, content, words):
    assert words in command.fails("load", "db.t", command.file("id\n1\n", "good.csv"), command.file(content))
    assert typed_table.refresh().snapshots() == []
    assert not any(command.folder.glob("warehouse/**/*.parquet"))


def test_options_settle_what_the_file_leaves_open(command):
    name = command.file("day;n\n03/04/2026;1.230\n")
    command.run("load", "a.b", name, "--date-order", "mdy", "--decimal", ",")
    command.run("load", "a.c", name, "--date-order", "dmy", "--decimal", ".")
    assert command.json("scan", "a.b") == [{"day": "2026-03-04", "n": 1230}]
    assert command.json("scan", "a.c") == [{"day": "2026-04-03", "n": 1.23}]


@pytest.mark.parametrize("text", ["a,b\n1,2\n,\n3,4\n", "a\n1\n\n3\n"])
def test_an_empty_line_is_skipped_with_a_note_or_kept_on_request(command, text):
    assert command.json("load", "a.skipped", command.file(text))["rows_inserted"] == 2
    assert "skipped 1 empty line;" in command.stderr

    command.run("load", "a.kept", command.file(text), "--null", "")
    assert command.stderr == ""
    assert [row["a"] for row in command.json("scan", "a.kept")] == [1, None, 3]
