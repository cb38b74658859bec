"""How rows look on a terminal, in a pipe and in a file."""

import csv
import io
import json
import os
import re
import subprocess

import pyarrow as pa
import pytest
from wcwidth import wcswidth

READERS = pytest.mark.parametrize(
    "read", [("scan", "db.t0"), ("sql", "from db.t0")], ids=lambda read: read[0]
)


@READERS
def test_a_terminal_gets_an_aligned_table(command, make_table, read):
    make_table(pa.table({"name": ["東京", "cafe\u0301", "🎉✅", "ไม้", None], "n": [1, 200, None, -4, 5]}))
    assert command.show(*read).printed_lines == [
        "name     n",
        "────  ────",
        "東京     1",
        "cafe\u0301   200",
        "🎉✅  null",
        "ไม้      -4",
        "null     5",
        "5 rows",
    ]


def test_control_characters_never_reach_a_terminal(command, make_table):
    make_table(pa.table({"a\x1b[2J": ["\x1b[31m\x07", "a\nb\r\tc\0", "\x9b\x7f\u202e"]}))
    command.run("tag", "db.t0", "\x1b[2J\x9b")

    assert command.show("scan", "db.t0").lines[2:5] == [
        r"\x1b[31m\x07",
        r"a\nb\r\tc\x00",
        r"\u009b\x7f\u202e",
    ]
    for words in (["scan"], ["describe"], ["log"], ["tag"], ["scan", "--select", "b"]):
        shown = command.show(*words, "db.t0", status=len(words) > 1, variables={"NO_COLOR": 1}).raw.decode()
        assert r"\x1b[2J" in shown
        assert shown.replace("\r\n", "").isprintable()


@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
@pytest.mark.parametrize("width", [1, 2, 11, 20, 33, 47, 80, 200])
def test_a_table_fits_any_width(command, make_table, width, locale):
    make_table(pa.table({"id": [123456789], "city": ["東京都" * 9], "note": ["word " * 20], "n" * 40: [1.5]}))
    lines = command.show("scan", "db.t0", width=width, variables={"LC_ALL": locale}).printed_lines

    assert len(lines) == 4
    assert max(map(wcswidth, lines)) <= width
    assert lines[1].isascii() == (locale == "C")
    assert ("123456789" in lines[2]) == (width >= 9)


def test_text_is_cut_before_columns_are_left_out_and_those_are_named(command, make_table):
    make_table(pa.table({"note": ["a rather long remark"], "id": [1234567890], "ok": [True]}))

    assert command.show("scan", "db.t0", width=34).lines[2:] == [
        "a rather long r…  1234567890  true",
        "1 row",
    ]
    assert command.show("scan", "db.t0", width=30).lines[3] == "1 row; 1 more column: ok"
    assert "a rather long remark  1234567890  true\n" in command.run("scan", "db.t0", "--format", "table")


def test_a_late_wide_number_is_not_cut(command, make_table):
    make_table(pa.table({"n": [1] * 1500 + [10**15], "x": ["x"] * 1501}))
    lines = command.show("scan", "db.t0").printed_lines

    assert [line for line in lines if "n" in line] == ["n  x", f"{'n':>16}  x"]
    assert lines[-2:] == [f"{10**15}  x", "1501 rows"]


@pytest.mark.parametrize(
    "name", ["scan", "sql", "log", "plan", "doctor", "describe", "--help", "drop", "oops"]
)
def test_colour_can_be_turned_off(command, make_table, name):
    make_table(pa.table({"n": [1]}))
    words = {"sql": ["sql", "from db.t0"], "drop": ["drop", "db.no"], "--help": [name]}.get(
        name, [name, "db.t0"]
    )
    status = {"drop": 1, "oops": 2}.get(name, 0)

    assert b"\x1b[" in command.show(*words, status=status, variables={"NO_COLOR": ""}).raw
    for variables in ({"NO_COLOR": 1}, {"TERM": "dumb"}):
        assert b"\x1b" not in command.show(*words, status=status, variables=variables).raw
    assert (command.run(*words, status=status) + command.stderr).replace("\n", "").isprintable()


def test_a_pipe_gets_plain_csv_with_nothing_cut(command, make_table):
    texts = ["x" * 500, 'a,"b"\n', " padded ", "=1+1", "\x1b[31m", "a;b|c\td"]
    make_table(pa.table({"text": texts}))
    with command.start("scan", "db.t0", width=20, stdout=subprocess.PIPE) as terminal:
        piped = terminal.process.communicate()[0].decode()
        assert terminal.finish().raw == b""
    assert list(csv.reader(io.StringIO(piped))) == [["text"], *([text] for text in texts)]


@READERS
def test_csv_for_a_spreadsheet_keeps_formulas_as_text(command, make_table, read):
    risky = ["=1+1", "+49 30", "-x", "@SUM(A1)", '=HYPERLINK("a","b")', " =1", "\t1", "\r1"]
    make_table(pa.table({"=name": [*risky, "a=b"], "n": [-5] * 9}))

    rows = list(csv.reader(io.StringIO(command.run(*read, "--spreadsheet"), newline="")))

    assert rows == [["'=name", "n"], *([f"'{text}", "-5"] for text in risky), ["a=b", "-5"]]
    assert "is for CSV" in command.fails(*read, "--spreadsheet", "-o", "a.parquet", status=2)
    assert "disagree" in command.fails(*read, "--json", "--format", "csv", status=2)


@pytest.mark.parametrize(
    "words",
    [
        ["scan", "db.t0"],
        ["scan", "db.t0", "--json"],
        ["sql", "from db.t0"],
        ["log", "db.t0"],
        ["--help"],
        ["man"],
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("ignores_the_signal", [False, True])
def test_a_closed_pipe_ends_quietly(command, make_table, words, ignores_the_signal):
    make_table(pa.table({"n": range(100_000)}))
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [command.program, *words],
        cwd=command.folder,
        stdout=writing,
        stderr=subprocess.PIPE,
        restore_signals=not ignores_the_signal,
        check=False,
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_full_disk_is_not_taken_for_a_closed_pipe(command):
    with open("/dev/full", "wb") as full:
        done = subprocess.run(
            [command.program, "ls", "--json"],
            stdout=full,
            stderr=subprocess.PIPE,
            check=False,
            cwd=command.folder,
        )
    assert done.returncode == 1
    assert b"No space left" in done.stderr


@pytest.mark.parametrize(
    ("read", "name"),
    [(["scan", "db.t0"], "out.csv"), (["scan", "db.t0"], "out.parquet"), (["sql", "from db.t0"], "out.csv")],
)
def test_a_file_is_replaced_only_by_a_whole_one(command, make_table, read, name):
    make_table(pa.table({"n": [1]}))
    out = command.folder / command.file("before", name)
    out.chmod(0o640)
    (data,) = command.folder.glob("warehouse/**/*.parquet")
    hidden = data.rename(data.with_suffix(".hidden"))

    assert command.fails(*read, "-o", name).count("bergy:") == 1
    assert out.read_text() == "before"

    hidden.rename(data)
    assert re.fullmatch(rf"Wrote {name}: \d+ B \(.* s\)", command.show(*read, "-o", name).text)
    assert out.read_bytes().startswith((b"n\n1\n", b"PAR1"))
    assert out.stat().st_mode & 0o777 == 0o640
    assert {path.name for path in command.folder.iterdir()} == {name, "warehouse"}
    assert command.json(*read, "-o", name)["file"] == name


def test_a_link_or_device_is_written_through(command, make_table):
    make_table(pa.table({"n": [1]}))
    (command.folder / "link.csv").symlink_to("real.csv")
    command.run("scan", "db.t0", "-o", "link.csv")

    assert (command.folder / "real.csv").read_text() == "n\n1\n"
    assert json.loads(command.run("scan", "db.t0", "--json", "-o", "/dev/stdout")) == [{"n": 1}]
