"""Where rows come from: compressed files, many files, folders and pipes."""

import datetime as dt
import gzip
import os
import signal
import subprocess
import sys
import time
import zipfile

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

TEXTS = {"csv": "id,name\n1,é\n", "tsv": "id\tname\n1\té\n", "jsonl": '{"id":1,"name":"é"}\n'}
TEXTS["json"] = f"[{TEXTS['jsonl']}]"
ROW = {"id": 1, "name": "é"}
CODECS = {"gz": gzip.compress, "zst": lambda data: pa.compress(data, "zstd", asbytes=True)}
PRINT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def put(command, files):
    for name, content in files.items():
        (command.folder / name).parent.mkdir(parents=True, exist_ok=True)
        command.file(content, name)


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("kind", TEXTS)
def test_compressed_text_is_read_from_a_file_and_from_a_pipe(command, kind, codec):
    packed = CODECS[codec](TEXTS[kind].encode())
    command.run("load", "a.b", command.file(packed, f"in.{kind}.{codec}"), "-", stdin=packed)
    assert command.json("scan", "a.b") == [ROW, ROW]


@pytest.mark.parametrize("codec", CODECS)
def test_compressed_data_may_have_several_parts_but_must_be_whole(command, catalog, codec):
    text = "".join(f"{number}\n" for number in range(400_000)).encode()
    packed = CODECS[codec](b"n\n" + text[:1_000_001]) + CODECS[codec](text[1_000_001:])
    assert "cut off" in command.fails("load", "db.t", command.file(packed[:-3]))
    assert "damaged" in command.fails("load", "db.t", command.file(packed + b"not compressed"))

    command.run("load", "db.t", command.file(packed))
    assert catalog.load_table("db.t").scan().to_arrow()["n"].to_pylist() == list(range(400_000))


def test_a_workbook_is_refused_by_name(command):
    with zipfile.ZipFile(command.folder / "book.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
    assert "book.xlsx: it is a spreadsheet workbook" in command.fails("load", "a.b", "book.xlsx")
    assert "book.xlsx: it is a spreadsheet workbook" in command.fails("load", "a.b", ".")


def test_files_of_any_format_make_one_commit_with_all_their_columns(command):
    pq.write_table(pa.table({"id": pa.array([1], "int32")}), command.folder / "a.parquet")
    pq.write_table(pa.table({"id": [2**40], "flag": [True]}), command.folder / "b.parquet")
    put(command, {"c.csv": "ID,Price\n3,1\n", "d.jsonl": '{"price": 2.5, "id": 4}'})
    command.run("load", "a.b", "a.parquet", "c.csv", "b.parquet", "d.jsonl")

    assert command.types() == {"id": "long", "flag": "boolean", "Price": "double"}
    assert [tuple(row.values()) for row in command.json("scan", "a.b")] == [
        *((1, None, None), (3, None, 1.0), (2**40, True, None), (4, None, 2.5))
    ]
    assert len(command.json("log", "a.b")) == 1


@pytest.mark.parametrize("options", [[], ["--schema-mode", "merge"]])
def test_parquet_columns_match_in_any_case(command, options):
    pq.write_table(pa.table({"id": [1], "at": [[{"x": 1}]]}), command.folder / "a.parquet")
    pq.write_table(pa.table({"AT": [[{"X": 2}]], "Id": [2]}), command.folder / "b.parquet")
    command.run("load", "a.b", "a.parquet", "b.parquet")
    command.run("load", "a.b", "b.parquet", *options)
    assert sorted(command.json("scan", "a.b"), key=str) == [{"id": n, "at": [{"x": n}]} for n in (1, 2, 2)]


def test_a_parquet_column_with_no_type_is_text_unless_another_file_has_one(command):
    pq.write_table(pa.table({"a": [None], "b": [[]], "c": [None]}), command.folder / "a.parquet")
    pq.write_table(pa.table({"c": [1]}), command.folder / "b.parquet")
    command.run("load", "a.b", "a.parquet", "b.parquet")
    assert command.types() == {"a": "string", "b": "list<string>", "c": "long"}
    assert command.json("scan", "a.b") == [{"a": None, "b": [], "c": None}, {"a": None, "b": None, "c": 1}]


def test_nothing_is_drawn_over_rows_that_are_typed(command):
    with command.start("load", "a.b", "-") as terminal:
        terminal.wait_for("end with Ctrl-D")
        terminal.type("n\n1\n")
        time.sleep(0.5)  # A spinner would have had its turn.
        terminal.type("2\n\x04")
        assert terminal.finish().lines[1:4] == ["n", "1", "2"]
        assert b"Loading" not in terminal.raw
    assert command.json("scan", "a.b") == [{"n": 1}, {"n": 2}]


def test_a_folder_gives_its_data_files_in_order(command):
    put(command, {f"in/deep/part-{number}.csv": f"n\n{number}\n" for number in range(1, 30)})
    put(
        command,
        {"in/_SUCCESS": "x", "in/.part.crc": "x", "in/_tmp/a.csv": "x", "in/z.csv": "", "30": "n\n30\n"},
    )
    put(command, {"in/README.md": "# Data"})
    (command.folder / "in/link.csv").symlink_to("../30")
    command.run("load", "a.b", "in")
    assert command.stderr.splitlines() == [
        "in/README.md: left out, as not named like CSV, JSON or Parquet",
        "in/deep/part-1.csv and 29 more: CSV, UTF-8, delimited by ','",
    ]
    assert [row["n"] for row in command.json("scan", "a.b")] == list(range(1, 31))


def test_a_table_may_come_from_parquet_files_with_no_ending(command):
    (command.folder / "in").mkdir()
    pq.write_table(pa.Table.from_pylist([ROW]), command.folder / "in/000000_0")
    command.run("load", "a.b", "in")
    assert command.json("scan", "a.b") == [ROW]


def test_a_pattern_chooses_files(command):
    put(command, {"in/a.csv": "n\n1\n", "in/b.txt": "n\n2\n", "in/deep/c.csv": "n\n3\n"})
    assert command.json("load", "a.b", "in/*.csv")["rows_inserted"] == 1
    assert command.json("load", "a.b", "in/**/*.csv")["rows_inserted"] == 2
    assert "matches no file" in command.fails("load", "a.b", "in/*.json")


def test_an_empty_folder_and_a_tables_folder_are_refused(command):
    (command.folder / "empty").mkdir()
    assert "holds no file" in command.fails("load", "a.b", "empty")
    command.load("n\n1\n")
    assert "holds an Iceberg or Delta table" in command.fails("load", "a.c", "warehouse/a/b")


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_partition_folders_become_columns(command, catalog, kind):
    rows = pa.table(
        {
            "id": [1, 2, 3],
            "day": [dt.date(2026, 1, 15), dt.date(2026, 1, 15), None],
            "place": ["a/b é=%", "NA", None],
            "zip": ["08001", "12345", "12345"],
            "year": [2025, 2026, 2026],
        }
    )
    keys = rows.column_names[1:]
    ds.write_dataset(rows, command.folder / "in", format=kind, partitioning=keys, partitioning_flavor="hive")
    command.run("load", "db.t", "in/", "--partition-by", "year")
    assert "in folders day=, place=, zip=, year=" in command.stderr
    assert catalog.load_table("db.t").scan().to_arrow().sort_by("id").to_pylist() == rows.to_pylist()


def test_a_table_decides_what_partition_folders_mean(command):
    command.run("create", "a.b", "id int, month int not null")
    put(command, {"run=7/month=07/a.csv": "id\n1\n", "run=7/month=x/b.csv": "id,month\n2,8\n"})
    command.run("load", "a.b", "run=7/month=07/a.csv", "run=7")
    assert [row["month"] for row in command.json("scan", "a.b")] == [7, 7, 8]

    put(command, {"bad/month=x/a.csv": "id\n1\n", "more/month=1/hour=1/a.csv": "id\n1\n"})
    assert "a.csv: column month: from its folder: 'x' is not a valid int" in command.fails(
        "load", "a.b", "bad"
    )
    assert "the table has no column 'hour'" in command.fails("load", "a.b", "more")


def test_standard_input_may_be_parquet_or_a_file_and_is_named_in_errors(command):
    pq.write_table(pa.Table.from_pylist([ROW]), command.folder / "in.parquet")
    command.run("load", "a.b", "-", stdin=(command.folder / "in.parquet").read_bytes())
    with (command.folder / command.file(TEXTS["csv"])).open() as file:
        subprocess.run([command.program, "load", "a.b", "-"], cwd=command.folder, stdin=file, check=True)
    assert command.json("scan", "a.b") == [ROW, ROW]

    command.run("load", "a.b", "-", stdin=b"id\nx\n", status=1)
    assert "standard input: line 2, column id: 'x'" in command.stderr


def test_the_format_may_be_given(command):
    assert command.load('{"a"}\n1\n', "--format", "csv") == [{'{"a"}': 1}]
    assert command.load("a,b\nx,y\n", "--format", "tsv", table="a.c") == [{"a,b": "x,y"}]


def test_ctrl_c_ends_the_wait_for_a_pipe(command):
    os.mkfifo(command.folder / "pipe")
    with (
        subprocess.Popen([command.program, "load", "a.b", "pipe"], cwd=command.folder) as load,
        (command.folder / "pipe").open("w") as pipe,
    ):
        print("n\n1", file=pipe, flush=True)
        load.send_signal(signal.SIGINT)
        assert load.wait(60) != 0
    assert command.json("ls")["tables"] == []


@pytest.mark.parametrize(("start", "row"), [("n,text\n", "1,{}\n"), ("[", '{{"text":"{}"}},')])
def test_memory_does_not_grow_with_the_file(command, monkeypatch, start, row):
    monkeypatch.setenv("BERGY_THREADS", "2")
    monkeypatch.setenv("BERGY_MEMORY_LIMIT", "64MB")
    pack = CODECS["zst"]
    megabyte = pack(row.format("x" * 1000).encode() * 1000)

    def peak(megabytes):
        name = command.file(pack(start.encode()) + megabyte * megabytes + pack(b"]" * (start == "[")), "in")
        # Through a small process, since a child's peak starts from its parent's size.
        arguments = [sys.executable, "-S", "-c", PRINT_PEAK, command.program, "load", "a.b", name]
        return int(subprocess.check_output(arguments, cwd=command.folder).split()[-1]) * 1024

    assert peak(500) < peak(100) + 30 * 2**20
    assert command.json("count", "a.b")["count"] == 600_000
