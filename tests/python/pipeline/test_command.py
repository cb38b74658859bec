"""`bergy run`, and the example."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.examples import run_example
from support.pipelines import ids_in, numbers

PROGRAM = Path(sys.executable).with_name("bergy")
JOB = """
import sys
from bergy.pipeline import Input, Pipeline
from rules import MOST

pipe = Pipeline("job")
print("loading")

@pipe.step(reads={"source": Input("db.source", "id >= :least")})
def chosen(source):
    return source

@pipe.step(writes="db.out", checks=[f"id <= {MOST}"])
def out(chosen, waits=False):
    yield chosen
    if waits:
        sys.stdin.read()
    open("mended").close()

if __name__ == "__main__":
    raise SystemExit("not for the command")
"""


@pytest.fixture
def bergy_run(catalog, tmp_path):
    (tmp_path / "job.py").write_text(JOB)
    (tmp_path / "rules.py").write_text("MOST = 4")
    (tmp_path / "mended").touch()

    def bergy_run(*arguments, status=0, file="job.py"):
        command = [PROGRAM, "run", file, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done

    return bergy_run


def test_a_run_fails_resumes_replays_and_is_listed(bergy_run, catalog, tmp_path):
    (tmp_path / "mended").unlink()
    failed = bergy_run("--param", "least=2", "--tag-inputs", "30d", status=1)
    run_id = re.search(r"--resume (\S+)", failed.stderr)[1]
    assert failed.stdout == ""
    assert 'job.py", line 18, in out' in failed.stderr and "_schedule.py" not in failed.stderr
    assert re.search(
        r"chosen: running\n  chosen: succeeded, 2 rows in, 2 out, .* s\n  out: running", failed.stderr
    )
    assert 0 <= catalog.load_table("db.source").refs()[f"run-{run_id}"].max_ref_age_ms / 86_400_000 - 30 < 1

    catalog.write("db.source", numbers(4))
    (tmp_path / "mended").touch()
    resumed = bergy_run("--resume", run_id)
    snapshot = catalog.load_table("db.out").current_snapshot().snapshot_id
    assert resumed.stdout == f"Run {run_id} succeeded.\nPublished snapshot {snapshot} to db.out.\n"
    assert "chosen: cached" in resumed.stderr and "\x1b" not in resumed.stderr

    replay = json.loads(bergy_run("--replay", run_id, "--json").stdout)
    assert ids_in(catalog, "db.out") == ids_in(catalog, "db.out", replay["branch"]) == [2, 3]

    history = json.loads(bergy_run("--history", "--json").stdout)
    assert history[0] == replay
    assert [run["outcome"] for run in history] == ["succeeded", "succeeded", "failed"]
    assert re.search(rf"{run_id}\W+1\W+failed.*least=2\W+FileNotFoundError", bergy_run("--history").stdout)


def test_a_dry_run_shows_the_graph_and_the_files(bergy_run, catalog):
    shown = bergy_run("--dry-run", "-p", "least=1").stdout
    assert re.fullmatch(r"chosen\n  reads db.source at .*: 1 file, \d+ bytes\nout <- chosen\n.*\n", shown)
    chosen, out = json.loads(bergy_run("--dry-run", "-p", "least=9", "--json").stdout)["steps"]
    assert (chosen["inputs"][0]["files_planned"], out["needs"], out["writes"]) == (0, ["chosen"], "db.out")
    assert catalog.list_tables("db") == [("db", "source")] and not catalog.namespace_exists("ops")


def test_quiet_named_and_forced_runs(bergy_run, catalog, warehouse):
    quiet = bergy_run("-p", "least=3", "--run-id", "one", "-q", "--warehouse", warehouse)
    assert (quiet.stdout, quiet.stderr) == ("", "loading\n")
    assert "has succeeded already" in bergy_run("-p", "least=3", "--run-id", "one").stderr
    forced = json.loads(bergy_run("-p", "least=3", "--force-step", "out", "--json").stdout)
    assert [step["outcome"] for step in forced["steps"]] == ["cached", "succeeded"]
    assert ids_in(catalog, "db.out") == [3, 3]


def test_a_failed_check_has_its_own_status(bergy_run, catalog):
    catalog.write("db.source", numbers(5))
    errors = bergy_run("-p", "least=1", status=3).stderr
    assert "db.out failed 1 of 1 checks" in errors and "Traceback" not in errors


@pytest.mark.parametrize(
    "arguments",
    [
        ("--param", "least"),
        ("--resume", "a", "--replay", "a"),
        ("--history", "--dry-run"),
        ("--executor", "spark"),
        ("--tag-inputs", "30"),
    ],
)
def test_wrong_usage(bergy_run, arguments):
    assert arguments[0] in bergy_run(*arguments, status=2).stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        ("x = 1", "has no variable that holds"),
        ("import sys\nsys.exit(0)", "raised SystemExit"),
        ("import bergy\nbergy.pipeline.Pipeline('a').run()", "put this call under"),
        ("def f(:", "other.py, line 1"),
        (
            "from bergy.pipeline import Pipeline as P\na, b = P('a'), P('b')",
            "a, b; choose one with --pipeline",
        ),
    ],
)
def test_a_file_that_gives_no_one_pipeline(bergy_run, tmp_path, content, message):
    if content:
        (tmp_path / "other.py").write_text(content)
    assert message in bergy_run(file="other.py", status=1).stderr


@pytest.mark.usefixtures("bergy_run")
def test_a_terminal_shows_live_rows_and_sigterm_is_recorded(catalog, tmp_path):
    ours, theirs = pty.openpty()
    command = [PROGRAM, "run", "job.py", "-p", "least=1", "-p", "waits=true"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        command, cwd=tmp_path, stdin=subprocess.PIPE, stderr=theirs, env=environment
    ) as process:
        os.close(theirs)
        shown = b""
        while not re.search(rb"\r\x1b\[K  out \d+ s, 3 rows", shown):
            shown += os.read(ours, 1000)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 1
    os.close(ours)

    (row,) = catalog.load_table("ops.run_history").scan().to_arrow().to_pylist()
    assert (row["outcome"], [step["outcome"] for step in row["steps"]]) == ("failed", ["succeeded", "failed"])


def test_the_flights_example_scores_every_departure():
    assert run_example("flights_pipeline.py").splitlines() == [
        "Scored 28,485 flights. The riskiest airline is Frontier Airlines Inc.",
        "With JFK's flights deleted since, a replay scores 28,485.",
    ]
