"""Bars, and Ctrl-C. The work here would take minutes, and is cancelled once it shows."""

import re
import signal
import subprocess
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from wcwidth import wcswidth

from support.terminal import CTRL_C

COPIES = 5000
BAR = r"▇*░+ +\d+% .*\b[\d.]+ ?\w* ?(rows|B)/s  \d+ (s|min|h) left"


@pytest.fixture
def large_table(command):
    """One file, under many names."""
    source = command.folder / "a.parquet"
    pq.write_table(pa.table({"n": [f"{i * 2654435761:x}" for i in range(200_000)]}), source)
    (command.folder / "links").mkdir()
    for number in range(COPIES):
        (command.folder / "links" / str(number)).hardlink_to(source)
    command.run("create", "a.b", "n string")
    command.run("add-files", "a.b", *(f"links/{number}" for number in range(COPIES)))


def files_in(command):
    return {path for path in command.folder.rglob("*") if path.is_file()}


@pytest.mark.usefixtures("large_table")
@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (["compact", "a.b"], "Compacting " + BAR),
        (["scan", "a.b", "-o", "out.csv"], "Writing " + BAR),
        (["scan", "a.b", "-o", "out.parquet"], "Writing " + BAR),
        (["plan", "a.b", "--analyze"], "Reading " + BAR),
        (["load", "a.c", *["a.parquet"] * COPIES], "Loading " + BAR),
        (["update", "a.b", "--set", "n=x", "--all"], r"Updating .*rows/s"),
        (["verify", "a.b", "--deep"], r"Verifying .*rows/s"),
    ],
    ids=["compact", "csv", "parquet", "plan", "load", "update", "verify"],
)
def test_long_work_shows_its_pace_and_ctrl_c_leaves_nothing(command, words, shown):
    before = files_in(command)
    with command.start(*words) as terminal:
        terminal.wait_for(shown)
        terminal.type(CTRL_C)
        assert re.fullmatch(r"(a.parquet.*\n)?bergy: cancelled", terminal.finish(status=1).text)
    assert files_in(command) == before


@pytest.mark.usefixtures("large_table")
def test_a_bar_fits_and_needs_neither_colour_nor_unicode(command):
    for width in (30, 60, 200):
        with command.start(
            "compact", "a.b", width=width, variables={"NO_COLOR": 1, "LC_ALL": "C"}
        ) as terminal:
            terminal.wait_for(r"\d+% .*rows/s")
            drawn = terminal.raw.decode("ascii")
        assert not set(drawn) & {"\x1b", "\n"}
        assert max(map(wcswidth, drawn.split("\r"))) < width


@pytest.mark.usefixtures("large_table")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda n: n.name)
def test_a_pipe_gets_no_bar_and_any_signal_to_stop_cleans_up(command, number):
    before = files_in(command)
    words = ["scan", "a.b", "-o", "out.csv"]
    # The other began later, so by the time that it shows a bar, this one would have too.
    with command.start(*words, stderr=subprocess.PIPE) as piped, command.start(*words) as other:
        other.wait_for(BAR)
        while not (command.folder / f".bergy-{piped.process.pid}.part").exists():
            time.sleep(0.01)
        for terminal in (piped, other):
            terminal.process.send_signal(number)
            terminal.finish(status=1)
        assert (piped.raw, piped.process.communicate()[1]) == (b"", b"bergy: cancelled\n")
    assert files_in(command) == before


def test_ctrl_c_leaves_no_part_of_a_querys_file(command):
    with command.start("sql", "from range(1000000000000)", "-o", "out.csv") as terminal:
        while not any(path.stat().st_size for path in files_in(command)):
            assert terminal.process.poll() is None
            time.sleep(0.01)
        terminal.type(CTRL_C)
        assert terminal.finish(status=1).text.endswith("bergy: cancelled")
    assert files_in(command) == set()
