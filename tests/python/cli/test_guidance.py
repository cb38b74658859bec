"""Help, JSON, "did you mean" and the manual, for every command in the table."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

PROGRAM = Path(sys.executable).with_name("bergy")
COMMANDS = json.loads(subprocess.check_output([PROGRAM, "--help", "--json"]))["commands"]


@pytest.mark.parametrize("about", COMMANDS, ids=lambda about: about["name"])
def test_help_has_each_option_and_examples_that_parse(command, about):
    shown = command.run(about["name"], "--help")
    assert shown == command.run("help", about["name"])
    assert f"  {about['name']} " in command.run("--help")
    assert all(
        f"--{option['name']} " in shown or f"--{option['name']}\n" in shown for option in about["options"]
    )

    assert about["examples"]
    for example in about["examples"]:
        assert f"\n  bergy {example}\n" in shown
        words = shlex.split(re.split(r" [|>] [~h]", example)[0])
        assert words[0] == about["name"]
        # This is the last check of usage, so all else was right, and nothing runs.
        assert "not both" in command.fails(*words, "--warehouse", "a", "--catalog", "b", status=2)


@pytest.mark.parametrize("width", [50, 80, 200])
@pytest.mark.parametrize("words", [[], ["load"], ["compact"]], ids=str)
def test_help_fits_the_terminal(command, words, width):
    lines = command.show(*words, "--help", width=width).printed_lines
    assert max(len(line) for line in lines if not line.startswith("  bergy ")) <= width


def test_every_command_prints_json_and_takes_yes(command):
    pq.write_table(pa.table({"id": [9]}), command.folder / "more.parquet")
    command.file("id\n1\n2\n")
    first = command.json("load", "a.b", "in.csv")["snapshot_id"]
    metadata = command.json("describe", "a.b")["metadata_location"]
    lines = f"""
        load a.b in.csv; delete a.b --where id=1; update a.b --set id=3 --all; add-files a.b more.parquet
        scan a.b; count a.b; plan a.b; changes a.b; sql 'from a.b'
        ls; describe a.b; log a.b; inspect a.b files
        create a.c 'id long'; alter a.c --key id --make-required id --allow-incompatible; rename a.c a.d
        drop a.d; register a.e {metadata}; drop a.e; branch a.b work; tag a.b v1; publish a.b work
        rollback a.b --snapshot {first}; doctor a.b; maintain a.b
        compact a.b; expire a.b; orphans a.b; sweep a.b
        verify a.b; completion zsh; man; --version
    """
    calls = [shlex.split(line) for line in re.split(r"[;\n]", lines.strip())]

    for words in calls:
        assert isinstance(command.json(*words, "--yes"), dict | list), words
    # The pipelines' own tests cover `run`.
    assert {about["name"] for about in COMMANDS} - {words[0] for words in calls} == {"run"}


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("sacn shop.orders", "scan"),
        ("descr shop.orders", "describe"),
        ("add_files shop.orders", "add-files"),
        ("vacuum shop.orders", "maintain"),
        ("frobnicate", None),
        ("scan shop.orders --wehre=x", "--where"),
        ("expire shop.orders --dryrun", "--dry-run"),
        ("compact shop.orders --strategy z-order", "zorder"),
        ("scan shop.ordres", "shop.orders"),
        ("scan shpo.orders", "shop.orders"),
        ("count orders", "shop.orders"),
        ("drop Shop.Order", "shop.orders"),
        ("log shop.returns", "shop.eu.returns"),
        ("scan shop.customers", None),
        ("ls shp", "shop"),
        ("maintain shp", "shop"),
        ("sql 'from shop.ordres'", "shop.orders"),
        ("scan shop.orders --select amuont", "amount"),
        ("scan shop.orders --where 'Amount > 1'", "amount"),
        ("scan shop.orders --select address.cty", "address.city"),
        ("scan shop.orders --select colour", None),
        ("update shop.orders --set amout=1 --all", "amount"),
        ("alter shop.orders --rename-column amout=total", "amount"),
        ("alter shop.orders --add-partition 'bucket(4, amout)'", "amount"),
        ("compact shop.orders --strategy sort --sort-by amout", "amount"),
        ("load shop.orders in.csv --mode upsert --key amout", "amount"),
        ("load shop.orders in.csv --check 'unique(amout)'", "amount"),
    ],
)
def test_did_you_mean(command, line, meant):
    for name in ("shop.orders", "shop.eu.returns"):
        command.run("create", name, "id long, amount long, address struct<city string>")
    command.file("id,amount\n1,2\n")

    done = subprocess.run(
        [PROGRAM, *shlex.split(line)], cwd=command.folder, capture_output=True, text=True, check=False
    )

    assert done.returncode in (1, 2)
    assert re.findall(r"did you mean '(.*)'\?", done.stderr) == ([meant] if meant else []), done.stderr


def test_the_manual_is_sound_and_has_every_option_and_example(command):
    (command.folder / "bergy.1").write_text(command.run("man"))
    man = ["env", "LC_ALL=C.UTF-8", "MANWIDTH=200", "man", "--warnings=w", "-l", "bergy.1"]
    done = subprocess.run(man, cwd=command.folder, capture_output=True, text=True, check=True)

    assert done.stderr == ""
    for about in COMMANDS:
        part = re.split(r"\n {0,3}(?=\S)", done.stdout.partition(f"\n   bergy {about['name']}")[2])[0]
        assert about["summary"][1:] in part
        assert all(f"--{option['name']}" in part for option in about["options"])
        assert all(f"$ bergy {example}" in part for example in about["examples"])


def test_a_terminal_gets_the_manual_through_man(command):
    assert command.show("man", variables={"MANPAGER": "head"}).lines[0].startswith("BERGY(1)")


def test_the_documentation_lists_every_command():
    page = (Path(__file__).parents[3] / "docs" / "command-line.md").read_text()
    assert [about["name"] for about in COMMANDS if not re.search(rf"\| .*`{about['name']}[ `]", page)] == []
