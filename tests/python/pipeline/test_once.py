"""No run publishes twice: not after a kill, an unknown outcome, or beside another process."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bergy.exceptions import AuditFailedError, CommitStateUnknownException
from bergy.pipeline import _ledger, _publishing
from support.audits import assert_tidy, once
from support.pipelines import (
    copier,
    ids_in,
    kill_copier,
    numbers,
    outcomes,
    refs_of,
    start_copier,
    step_outcomes,
)
from support.reachable import soon
from support.samples import output_of


@pytest.fixture
def catalog(catalog):
    catalog.write("db.out", numbers(0))
    return catalog


def compact_and_expire(table):
    table.append(numbers(9))
    table.delete("id = 9")
    table.maintenance.rewrite_data_files(options={"rewrite-all": "true"})
    table.maintenance.expire_snapshots().older_than(soon()).commit()
    assert len(table.refresh().snapshots()) == 1


@pytest.mark.parametrize("resume", ["last", None], ids=["resumed", "repeated"])
@pytest.mark.parametrize("then", ["nothing", "the folder is lost", "the snapshot expires"])
def test_a_kill_between_publishing_and_recording(catalog, warehouse, tmp_path, resume, then):
    kill_copier(warehouse, "after", tmp_path / "state")
    pipe = copier(catalog, state_dir=tmp_path / "state")
    (killed,) = pipe.history()
    published = catalog.load_table("db.out").current_snapshot().snapshot_id
    assert killed.outcome == "running"
    if then == "the folder is lost":
        shutil.rmtree(tmp_path / "state")
    elif then == "the snapshot expires":
        compact_and_expire(catalog.load_table("db.out"))

    run = pipe.run(resume=resume)

    assert ids_in(catalog, "db.out") == [0, 1, 2, 3]
    assert pipe.history() == [run] and (run.id, run.outcome) == (killed.id, "succeeded")
    assert run.outputs["db.out"].snapshot_id == (None if then == "the snapshot expires" else published)
    assert run.steps["out"].rows_out == (None if then == "the folder is lost" else 3)
    assert pipe.run().id != killed.id


@pytest.mark.filterwarnings("ignore:no step uses")
def test_another_run_records_a_killed_one_whose_repeat_still_does_not_publish(catalog, warehouse):
    kill_copier(warehouse, "after")
    pipe = copier(catalog)
    pipe.run({"day": 2})
    assert outcomes(pipe) == ["succeeded", "succeeded"]

    assert pipe.run().id == pipe.history()[0].id
    assert ids_in(catalog, "db.out") == [0, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize("resume", ["last", None], ids=["resumed", "repeated"])
def test_a_kill_before_publishing_leaves_a_branch_that_the_next_run_removes(catalog, warehouse, resume):
    kill_copier(warehouse, "before")
    assert len(refs_of(catalog, "db.out")) == 2 and ids_in(catalog, "db.out") == [0]

    pipe = copier(catalog)
    assert step_outcomes(pipe.run(resume=resume)) == {"kept": "cached", "out": "cached"}
    assert outcomes(pipe) == ["killed", "succeeded"]
    assert (refs_of(catalog, "db.out"), ids_in(catalog, "db.out")) == (["main"], [0, 1, 2, 3])


def test_a_named_run_publishes_once_however_the_source_moves(catalog):
    pipe, name = copier(catalog), "scheduled__2026-07-01T00:00:00+00:00/../a"
    first = pipe.run(run_id=name)
    catalog.write("db.source", numbers(4))
    assert pipe.run(run_id=name) == first

    catalog.drop_table("db.runs")
    assert pipe.run(run_id=name).outputs["db.out"].snapshot_id == first.outputs["db.out"].snapshot_id
    assert ids_in(catalog, "db.out") == [0, 1, 2, 3]


def lose_answers(patch, landed):
    """Each of the next commits lands or not, and nobody hears."""
    publish_all = _publishing.publish_all

    def publish(*arguments):
        has_landed = landed.pop(0) if landed else None
        if has_landed is not False:
            publish_all(*arguments)
        if has_landed is not None:
            raise CommitStateUnknownException("no answer")

    patch.setattr(_publishing, "publish_all", publish)


@pytest.mark.parametrize(("landed", "retries"), [([True], 0), ([True], 3), ([False], 3), ([False, True], 1)])
def test_an_unknown_outcome_is_looked_up_before_another_try(catalog, monkeypatch, landed, retries):
    lose_answers(monkeypatch, [*landed])
    pipe = copier(catalog, retries=retries)
    pipe.run()
    assert (outcomes(pipe), ids_in(catalog, "db.out")) == (["succeeded"], [0, 1, 2, 3])


def test_an_outcome_that_stays_unknown_is_raised_and_recorded(catalog, monkeypatch):
    lose_answers(monkeypatch, [False, False])
    pipe = copier(catalog, retries=1)
    with pytest.raises(CommitStateUnknownException) as caught:
        pipe.run()
    assert pipe.run().id == caught.value.run_id
    assert (outcomes(pipe), ids_in(catalog, "db.out")) == (["unknown", "succeeded"], [0, 1, 2, 3])


def fail_once(catalog, **options):
    with pytest.raises(AuditFailedError) as caught:
        copier(catalog, step={"checks": ["id < 0"]}, **options).run()
    return caught.value.run_id


@pytest.mark.parametrize("outputs", [("out",), ("new",), ("new", "out")])
def test_of_two_resumes_on_two_machines_one_publishes(catalog, tmp_path, outputs):
    run_id = fail_once(catalog, outputs=outputs)
    elsewhere = copier(catalog, outputs=outputs, state_dir=tmp_path / "elsewhere")
    # It comes between the last look at the ledger and the commit.
    rival = once(lambda: elsewhere.run(resume=run_id))

    run = copier(catalog, outputs=outputs, step={"checks": [rival]}).run(resume=run_id)

    assert run.outcome == "succeeded"
    for name in outputs:
        assert ids_in(catalog, f"db.{name}") == ([0, 1, 2, 3] if name == "out" else [1, 2, 3])
        assert_tidy(catalog.load_table(f"db.{name}"))


@pytest.mark.parametrize("shares_folder", [True, False])
def test_many_processes_resume_one_run_at_once(catalog, warehouse, tmp_path, shares_folder):
    run_id = fail_once(catalog)
    folders = ["" if shares_folder else tmp_path / str(number) for number in range(3)]
    processes = [start_copier(warehouse, state_dir=folder, resume=run_id) for folder in folders]

    assert list(map(output_of, processes)) == [run_id] * 3
    assert (refs_of(catalog, "db.out"), ids_in(catalog, "db.out")) == (["main"], [0, 1, 2, 3])


@pytest.mark.parametrize("mode", ["append", "overwrite"])
@pytest.mark.parametrize("shares_folder", [True, False])
def test_several_runs_at_once_all_publish(catalog, tmp_path, mode, shares_folder):
    count = 6
    meeting = threading.Barrier(count, timeout=60)

    def run(number):
        """All have staged their rows before any publishes."""
        folder = None if shares_folder else tmp_path / str(number)
        pipe = copier(catalog, outputs=(), state_dir=folder)
        pipe.step(
            lambda: numbers(number), name="new", writes="db.new", mode=mode, checks=[once(meeting.wait)]
        )
        return pipe.run()

    with ThreadPoolExecutor(count) as threads:
        runs = list(threads.map(run, range(count)))

    table = catalog.load_table("db.new")
    assert len(ids_in(catalog, "db.new")) == (count if mode == "append" else 1)
    assert {run.outputs["db.new"].snapshot_id for run in runs} == {
        entry.snapshot_id for entry in table.history()
    }
    assert _ledger.Ledger(table, "copy").publications == count
    assert outcomes(copier(catalog)) == ["succeeded"] * count
    assert refs_of(catalog, "db.new") == ["main"]


def test_a_run_that_the_table_has_forgotten_resumes_only_if_it_cannot_have_published(
    catalog, warehouse, monkeypatch
):
    monkeypatch.setattr(_ledger, "_RUNS_REMEMBERED", 1)
    failed = fail_once(catalog)
    kill_copier(warehouse, "after")
    killed = copier(catalog).history()[-1].id
    # With its own history, so that it does not settle the killed run.
    for _ in range(2):
        copier(catalog, history="db.other_runs", step={"mode": "overwrite"}).run()
    compact_and_expire(catalog.load_table("db.out"))

    with pytest.raises(ValueError, match=f"cannot tell whether run {killed} has published to db.out"):
        copier(catalog).run(resume=killed)
    copier(catalog).run(resume=failed)
    assert ids_in(catalog, "db.out") == [1, 1, 2, 2, 3, 3]
