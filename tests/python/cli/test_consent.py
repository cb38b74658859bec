"""Commands that destroy something ask first."""

import subprocess

import pytest

from support import ailments
from support.samples import files_of, local_path, orders
from support.terminal import CTRL_C

DESTRUCTIVE = pytest.mark.parametrize(
    "words",
    [
        ["drop", "db.t"],
        ["drop", "db.t", "--purge"],
        ["expire", "db.t"],
        ["orphans", "db.t", "--older-than", "2100-01-01", "--force"],
        ["sweep", "db.t", "--prefix", "job_", "--older-than", "2100-01-01"],
        ["maintain", "db.t"],
        ["maintain", "db"],
        ["branch", "db.t", "work", "--delete"],
        ["tag", "db.t", "v1", "--delete"],
        ["alter", "db.t", "--drop-column", "id"],
    ],
    ids=" ".join,
)


@pytest.fixture
def is_untouched(command, catalog):
    table = ailments.old_snapshots(catalog)
    table.append(orders(100), branch="job_1")
    command.run("branch", "db.t", "work")
    command.run("tag", "db.t", "v1")
    (local_path(table.location()) / "data" / "orphan.parquet").write_text("litter")

    def state():
        return command.run("ls"), files_of(table)

    before = state()
    return lambda: state() == before


def answer(command, words, keys, status):
    with command.start(*words) as terminal:
        terminal.wait_for(r"Go on\? \[y/N\]")
        terminal.type(keys)
        return terminal.finish(status).text


@DESTRUCTIVE
def test_a_terminal_is_asked(command, is_untouched, words):
    assert "nothing was changed" in answer(command, words, "n\n", status=1)
    assert is_untouched()

    answer(command, words, "y\n", status=0)
    assert not is_untouched()


@DESTRUCTIVE
def test_elsewhere_it_takes_yes(command, is_untouched, words):
    command.run(*words, stdin=b"y\n", status=2)
    assert "give --yes" in command.stderr
    assert "give --yes" in command.show(*words, stdin=subprocess.DEVNULL, status=2, width=200).text
    assert is_untouched()

    command.run(*words, "--yes")
    assert not is_untouched()


@pytest.mark.parametrize("keys", ["\n", "yep\n", "\x04", CTRL_C], ids=repr)
def test_only_yes_is_yes(command, is_untouched, keys):
    assert "would remove 1 snapshot, " in answer(command, ["expire", "db.t"], keys, status=1)
    assert is_untouched()


@pytest.mark.parametrize("name", ["expire", "orphans", "sweep", "maintain"])
def test_a_dry_run_never_asks(command, is_untouched, name):
    command.run(name, "db.t", "--dry-run")
    assert "?" not in command.show(name, "db.t", "--dry-run").text
    assert is_untouched()


def test_there_is_no_question_with_yes_or_with_nothing_to_destroy(command, is_untouched):
    assert command.show("orphans", "db.t").text == "db.t: nothing to do"
    assert "does not exist" in command.show("drop", "db.nothing", status=1).text
    assert "does not exist" in command.show("tag", "db.t", "v2", "--delete", status=1).text
    assert is_untouched()
    assert command.show("-y", "drop", "db.t").text == "Dropped db.t; its files are kept"


def test_a_load_that_drops_columns_asks_a_person_and_tells_a_script(command):
    command.run("load", "a.b", command.file("a,b,c\n1,2,3\n"))
    words = ["load", "a.b", "in.csv", "--mode", "overwrite", "--schema-mode", "overwrite"]
    assert "?" not in command.show(*words).text

    command.file("A\n4\n")
    assert "the column b and 1 more" in answer(command, words, "n\n", status=1)
    assert command.json("scan", "a.b") == [{"a": 1, "b": 2, "c": 3}]

    command.run(*words)
    assert "the column b and 1 more" in command.stderr
    assert command.json("scan", "a.b") == [{"a": 4}]
