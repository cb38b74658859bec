import csv
import io
from random import Random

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
    "utf-32": CLEAN.encode("utf-32"),
    "crlf": spelled(end="\r\n"),
    "cr": spelled(end="\r"),
    "mixed line ends": CLEAN.replace("day\n", "day\r\n").replace("15\n", "15\r"),
    "semicolons": spelled(";"),
    "tabs": spelled("\t"),
    "pipes": spelled("|"),
    "sep line": "sep=:\n" + spelled(":"),
    "quoted sep line": '"sep=;"\r\n' + spelled(";"),
    "title with quotes": '"Best" sales\n' + CLEAN,
    "details of an export": "Report,Sales,,\nMade,2026-07-01,,\n,,,\n" + CLEAN,
    "groups above the names": "Who,,What,\n" + CLEAN,
    "title": "Sales\n" + CLEAN,
    "padded title": "Sales,,,\n,,,\n" + CLEAN,
    "title with a comma": "Sales, 2026\n\n" + CLEAN,
    "empty rows": "\n" + spelled(end="\n\n,,,\n"),
    "trailing delimiter": spelled(end=",\n"),
    "padding": spelled(" , "),
    "trailing delimiter in the rows only": spelled(end=",\n").replace("day,", "day"),
    "padding around one text": CLEAN.replace("Zoë", "  Zoë "),
    "backslashes before quotes": CLEAN.replace('""b""', r"\"b\""),
    "padding in the rows only": spelled(", ").replace("id, name, amount, day", "id,name,amount,day"),
    "spaces between thousands": spelled(";", amounts=("1 234,5", "-7,25", "")),
    "year first": spelled(days=("2026/01/15", "2026/3/4", "")),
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


def test_what_was_detected_is_said_in_one_line(command):
    text = "Sales\n" + spelled(";", amounts=("1,5", "2", ""), days=("15/01/2026", "", "")) + "Total;;;\n"
    command.load(text.encode("cp1252"))
    assert command.note == (
        "in.csv: CSV, Windows-1252, delimited by ';', header on line 2, decimal commas, day before month; "
        "column id is text, because line 7 has 'Total'\n"
    )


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
        (["1"] * 200_000 + ["1x"], "string", "1x"),
        (["1"] * 200_000 + ["01"], "string", "01"),
        (["1.5"] * 200_000 + ["90071992547409.93"], "string", "90071992547409.93"),
        (["1.5", "0.30000000000000004"], "double", 0.30000000000000004),
        (["1.5", "1e-400"], "string", "1e-400"),
        (["1.5", "NaN"], "double", "NaN"),
        (["555 123 456"], "string", "555 123 456"),
        (["2026-07-01"] * 200_000 + ["2026-07-01T10:00"], "timestamp", "2026-07-01T10:00:00"),
        (["2026-02-28", "2026-02-30"], "string", "2026-02-30"),
        (["2026-07-01T00:00Z", "2026-07-01"], "string", "2026-07-01"),
        (["Yes", "no"], "boolean", False),
        (["NO", "NO"], "string", "NO"),
        (["9:00:00", "6:05 PM"], "time", "18:05:00"),
        (["x", '5" nail'], "string", '5" nail'),
        (["x", "a\0b"], "string", "a\0b"),
        (["NO", "NA"], "string", "NA"),
        (["Nan", "Inf"], "string", "Inf"),
        (["x", '""'], "string", ""),
        (["x", '" y "'], "string", " y "),
        (["x"] * 200_000 + [" y "], "string", "y"),
        (["x"] * 20 + ["  "], "string", None),
        (["t"] * 200_000 + ["f"], "boolean", False),
        (["f", "f"], "string", "f"),
        (["WAHR", "FALSCH"], "boolean", False),
        (["1.5", "1234e567"], "string", "1234e567"),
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
        ("id,id\n1,2\n", "both named 'id'; rename one, or give --rename-duplicates"),
        ("id,ID\n1,2\n", "both name the column id"),
        ("id,prise\n1,2\n", "did you mean 'price'?"),
        ("id,price\n1,x\ny,1\n", "line 2, column price: 'x'"),
        ("id,price\r\n" + '1,"2\r\n"\r\n' * 200_000 + "2,x\r\n", "line 400002, column price: 'x'"),
        ('id,price\n1,"2"3\n', "line 2: text follows a closing quote"),
        ("id,price\n1,Привет мир\n".encode("cp1251"), "name its encoding with --encoding"),
        ("id\n1\n".encode("utf-16")[:-1], "not valid UTF-16LE"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "workbook"),
        (b"\x7fELF\0\0\0\n", "none of CSV, JSON and Parquet"),
        ("id,price,paid\n1,2,true\n2,3", "line 3 has 2 values, but the header has 3"),
        ("id,price,paid\n1,2,true\n2,3", "--allow-short-rows"),
        ("id,price\n1,2\n2,3\n3,4,5\n", "line 4 has 3 values"),
        ('id,price\n1,"2\n', "line 2: a quote is never closed"),
        (
            "id,day\n1,03/04/2026\n",
            "'03/04/2026' is ambiguous, and nothing in the file settles it; give the date order",
        ),
        ("id,day\n1,2026-01-15T00:00Z\n", "it has a time zone, and the column has none"),
        ("id;price\n1;1.230\n", "--decimal"),
        ("id,price\n1,é\n".encode() + b"2,\xe9\n", "mixes UTF-8"),
        (b"PK\x03\x04\x14\x00", "workbook"),
        ("", "it is empty"),
    ],
    ids=lambda value: ascii(value[-30:]),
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
    assert "skipped 1 empty line " in command.stderr

    command.run("load", "a.kept", command.file(text), "--null", "")
    assert "skipped" not in command.stderr
    assert [row["a"] for row in command.json("scan", "a.kept")] == [1, None, 3]


@pytest.mark.parametrize(
    ("content", "options", "rows"),
    [
        ("a,a,a\n1,2,3\n", ["--rename-duplicates"], [{"a": 1, "a_2": 2, "a_3": 3}]),
        ("a,b\n1,x\n2\n", ["--allow-short-rows"], [{"a": 1, "b": "x"}, {"a": 2, "b": None}]),
        ("1,x\n2,y\n", ["--no-header"], [{"column_1": 1, "column_2": "x"}, {"column_1": 2, "column_2": "y"}]),
        ("7,x\n2,y\n", ["--header-line", "1"], [{"7": 2, "x": "y"}]),
        ("by,me\na,b,c\nd,e,f\n", ["--header-line", "2"], [{"a": "d", "b": "e", "c": "f"}]),
        ('a\tb\n1\t"Al" X\n', ["--quote", "none"], [{"a": 1, "b": '"Al" X'}]),
        ("a\nПривет\n".encode("cp1251"), ["--encoding", "cp1251"], [{"a": "Привет"}]),
    ],
)
def test_the_message_names_the_option_that_settles_it(command, content, options, rows):
    assert options[0] in command.fails("load", "a.b", command.file(content))
    assert command.load(content, *options) == rows


@pytest.mark.parametrize("content", ["amount\n1,5\n2,5\n", "name\nDoe, J\n"])
def test_a_row_with_too_many_values_is_not_taken_for_the_header(command, content):
    assert "line 2 has 2 values, but the header has 1" in command.fails("load", "a.b", command.file(content))


def test_another_quote_may_be_given(command):
    assert command.load("a,b\n1,'x,''y'\n", "--quote", "'") == [{"a": 1, "b": "x,'y"}]


def test_padding_is_trimmed_with_a_note_or_kept_on_request(command):
    text = "a,b\n1, x\n2,y \n3,z\n"
    assert [row["b"] for row in command.load(text)] == ["x", "y", "z"]
    assert "padding trimmed (--padding keep" in command.note
    assert [row["b"] for row in command.load(text, "--padding", "keep", table="a.c")] == [" x", "y ", "z"]


def test_prose_keeps_its_spaces_unless_the_file_is_padded(command):
    rows = "1,the quick \n2, brown fox\n3,jumps\n" * 10
    assert [row["b"] for row in command.load("a,b\n" + rows)][:2] == ["the quick ", " brown fox"]
    assert "kept (--padding trim" in command.note
    assert command.load("a,b\n" + rows, "--padding", "trim", table="a.c")[0]["b"] == "the quick"
    assert command.load("a, b\n" + rows, table="a.d")[0]["b"] == "the quick"


@pytest.mark.parametrize("text", ['say "hi"', '5"', 'a",b', '\\"\n\\', '{"a":"b"}'])
def test_each_file_may_escape_with_backslashes_however_late(command, text):
    escaped = '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    names = [
        command.file('n,x\n1,"C:\\"\n', "a.csv"),
        command.file("n,x\n" + "0,y\n" * 100_000 + f"2,{escaped}\n" * 30_000, "b.csv"),
        command.file('n,x\n3,"C:\\"\n', "c.csv"),
    ]
    assert command.json("load", "a.b", *names)["rows_inserted"] == 130_002
    assert "b.csv: CSV, UTF-8, delimited by ',', backslash escapes" in command.stderr
    found = command.json("scan", "a.b", "--where", "n > 0")
    assert [row["x"] for row in found] == ["C:\\", *[text] * 30_000, "C:\\"]


def test_backslashes_may_escape_in_the_first_line(command):
    assert command.load('1,"\\"x"\n', "--no-header") == [{"column_1": 1, "column_2": '"x'}]


def test_a_backslash_before_a_closing_quote_does_not_hide_a_short_row(command):
    assert "line 3 has 1 value" in command.fails("load", "a.b", command.file('a,b\n1,"C:\\"\n2\n'))


@pytest.mark.parametrize("content", ["Al,1\nBo,2\n", "Al,0\nBo,2\n", "0,Al\n1,Bo\n", "Al,1990\nBo,1985\n"])
def test_a_first_row_of_data_is_not_lost_as_the_header(command, content):
    assert "--no-header" in command.fails("load", "a.b", command.file(content))


@pytest.mark.parametrize(
    ("content", "options", "rows"),
    [
        ("Name, first;Sum, net\nDoe, J;1,5\n", [], [{"Name, first": "Doe, J", "Sum, net": 1.5}]),
        ("Sales, July\n\nid,name\n1,x\n", [], [{"id": 1, "name": "x"}]),
        ("Sales, July\na,b,c\nx,y,z\n", [], [{"a": "x", "b": "y", "c": "z"}]),
        ("sum\n1,5\n2,5\n", ["--decimal", ","], [{"sum": 1.5}, {"sum": 2.5}]),
    ],
)
def test_a_comma_need_not_be_a_delimiter(command, content, options, rows):
    assert command.load(content, *options) == rows


def test_a_dotted_date_starts_with_the_day_unless_something_says_otherwise(command):
    assert command.load("d\n03.04.2026\n")[0]["d"] == "2026-04-03"
    assert command.load("d\n03.04.2026\n", "--date-order", "mdy", table="a.c")[0]["d"] == "2026-03-04"
    assert command.load("d\n03.04.2026\n03.14.2026\n", table="a.d")[0]["d"] == "2026-03-04"


def test_values_may_be_spelled_as_postgresql_does(command):
    command.run("create", "a.b", "paid boolean, at timestamptz, raw binary")
    assert command.load("paid,at,raw\nt,2026-01-15 10:00:00.5+01,\\x01ff\n") == [
        {"paid": True, "at": "2026-01-15T09:00:00.500000+00:00", "raw": "01ff"}
    ]


@pytest.mark.parametrize("header", ["land,2025,2026", "0,1,2", ",a,b", ",0,1", "id,0,1"])
def test_years_and_numbers_may_name_columns(command, header):
    assert len(command.load(header + "\n5,1,2\n6,3,4\n")) == 2


def test_a_table_helps_to_find_the_layout(command):
    command.run("create", "a.b", 'tags string, "größe" int, day date, paid boolean')
    assert command.load("tags\na;b\nc;d\n")[0]["tags"] == "a;b"
    command.load("By,me\nGRÖßE,Tags\n1,x\n")
    command.load("y,NaN,20260701,off\n", "--no-header")
    assert command.json("scan", "a.b", "--where", "tags = 'y'") == [
        {"tags": "y", "größe": None, "day": "2026-07-01", "paid": False}
    ]
    assert command.json("scan", "a.b", "--where", "tags = 'x'")[0]["größe"] == 1


def test_a_file_named_tsv_keeps_its_commas(command):
    assert command.load("name\nDoe, J\nRoe, R\n", name="in.tsv") == [{"name": "Doe, J"}, {"name": "Roe, R"}]


def test_empty_quotes_are_text_where_nulls_have_none(command):
    assert command.load('"a","b"\n"x",""\n"y",\n') == [{"a": "x", "b": ""}, {"a": "y", "b": None}]


def test_a_text_column_tells_nothing_of_the_decimal_mark(command):
    command.run("create", "a.b", "ids string, price decimal(9, 3)")
    assert command.load('ids,price\n"1,5",1.500\n') == [{"ids": "1,5", "price": "1.500"}]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("shift", range(3))
def test_the_first_accent_may_come_late_and_on_the_edge_of_a_piece(command, encoding, shift):
    filler = "x" * (2**20 - len("a\n\n") - shift)
    assert command.load(f"a\n{filler}\n€ été\n".encode(encoding))[1] == {"a": "€ été"}


def test_french_in_windows_1252_is_not_taken_for_utf_8(command):
    text = "«\xa0été\xa0» à Nîmes"
    assert command.load(f"a\n{text}\n".encode("cp1252")) == [{"a": text}]


@pytest.mark.parametrize(("end", "simd"), [("\n", "none"), ("\r\n", None), ("\r", None)])
def test_a_large_file_reads_as_pythons_csv_wrote_it(command, catalog, monkeypatch, end, simd):
    if simd:
        monkeypatch.setenv("BERGY_SIMD", simd)
    random = Random(1)
    words = ["".join(random.choices('ab é,"\n', k=random.randint(0, 40))) + "." for _ in range(500)]
    columns = {
        "n": [random.randint(-(10**18), 10**18) // 10 ** random.randint(0, 18) for _ in range(60_000)],
        "text": random.choices([*words, None], k=60_000),
        "real": [random.uniform(-1, 1) * 10 ** random.randint(-6, 18) for _ in range(60_000)],
    }
    text = io.StringIO()
    csv.writer(text, lineterminator="\r\n").writerows([columns, *zip(*columns.values(), strict=True)])

    command.run("load", "db.t", command.file(text.getvalue().replace("\r\n", end)))
    assert catalog.load_table("db.t").scan().to_arrow().to_pydict() == columns


def test_narrow_rows_fill_a_wide_table(command):
    command.run("create", "a.b", ", ".join(f"c{number} int" for number in range(60)))
    command.run("load", "a.b", command.file("c7\n" + "1\n2\n" * 40_000))
    command.run("load", "a.b", command.file('{"c7":2}' * 80_000, "in.json"))
    assert command.json("count", "a.b", "--where", "c7 = 2")["count"] == 120_000
