"""A replay reads what its run read, and leaves main alone."""

import datetime as dt

import pytest

from bergy import checks
from bergy.exceptions import AuditFailedError
from bergy.types import StringType
from support.audits import assert_tidy, once, state_of
from support.pipelines import copier, ids_in, numbers, refs_of, step_outcomes
from support.reachable import aged, soon


def expire(catalog, name):
    catalog.load_table(name).maintenance.expire_snapshots().older_than(soon()).commit()


@pytest.mark.parametrize("incremental", [False, True])
@pytest.mark.parametrize(
    "options", [{"mode": "append"}, {"mode": "overwrite"}, {"mode": "upsert", "join_cols": ["id"]}], ids=str
)
def test_a_replay_gives_the_same_rows_after_the_source_has_moved_on(catalog, options, incremental):
    pipe = copier(catalog, incremental=incremental, outputs=("other", "out"), step=options)
    runs = []
    for number in (4, 5, 6):
        runs.append((pipe.run(), ids_in(catalog, "db.out"), ids_in(catalog, "db.other")))
        catalog.write("db.source", numbers(number))
    with catalog.load_table("db.source").update_schema() as update:
        update.rename_column("id", "key").add_column("region", StringType())
    catalog.load_table("db.source").update_spec().add_identity("region").commit()
    before = state_of(catalog.load_table("db.out"))

    for run, *expected in runs:
        replay = pipe.replay(run.id)
        assert [ids_in(catalog, name, replay.branch) for name in ("db.out", "db.other")] == expected
        assert (replay.replay_of, replay.inputs) == (run.id, run.inputs)
        assert set(step_outcomes(replay).values()) == {"succeeded"}
        assert pipe.history()[-1] == replay
    assert state_of(catalog.load_table("db.out")) == before
    assert_tidy(catalog.load_table("db.out"))


def test_a_replay_is_checked_and_does_not_mind_a_writer_on_main(catalog):
    run = copier(catalog).run()
    with pytest.raises(AuditFailedError):
        copier(catalog, step={"checks": ["id < 3"]}).replay(run.id)
    assert refs_of(catalog, "db.out") == ["main"]

    rules = [once(lambda: catalog.write("db.out", numbers(1))), checks.unique("id")]
    replay = copier(catalog, step={"checks": rules}).replay(run.id)
    assert ids_in(catalog, "db.out", replay.branch) == [1, 2, 3]
    assert ids_in(catalog, "db.out") == [1, 1, 2, 3]


def test_a_failed_run_can_be_replayed(catalog):
    with pytest.raises(AuditFailedError):
        copier(catalog, step={"checks": ["id < 3"]}).run()
    replay = copier(catalog).replay("last")
    assert refs_of(catalog, "db.out") == [replay.branch]
    assert ids_in(catalog, "db.out", replay.branch) == [1, 2, 3]


def test_every_expired_snapshot_is_named(pipe, catalog):
    catalog.write("db.more", numbers(1))
    pipe.step(lambda a, b: a, name="out", reads={"a": "db.source", "b": "db.more"}, writes="db.out")
    run = pipe.run()
    for name in run.inputs:
        catalog.write(name, numbers(4))
        expire(catalog, name)

    with pytest.raises(ValueError) as caught:
        pipe.replay(run.id)
    for name, pin in run.inputs.items():
        assert f"snapshot {pin.snapshot_id} of {name} has expired" in str(caught.value)
    assert refs_of(catalog, "db.out") == ["main"]


def test_a_replay_reads_no_table_that_its_run_did_not(pipe, catalog):
    pipe.step(lambda a: a, name="out", reads={"a": "db.source"}, writes="db.out")
    run = pipe.run()
    catalog.purge_table("db.source")
    catalog.write("db.source", numbers(1))
    with pytest.raises(ValueError, match="the table has been replaced"):
        pipe.replay(run.id)
    pipe.step(lambda a: a, name="more", reads={"a": "db.out"})
    with pytest.raises(ValueError, match="now reads db.out"):
        pipe.replay(run.id)


@pytest.mark.parametrize("incremental", [False, True])
def test_tagged_inputs_outlive_expiry_for_the_retention_period(catalog, incremental):
    pipe = copier(catalog, incremental=incremental)
    pipe.run()
    catalog.write("db.source", numbers(4))
    catalog.write("db.source", numbers(5))
    aged(catalog.load_table("db.source"), 100)
    run = pipe.run(tag_inputs=dt.timedelta(days=30))
    catalog.write("db.source", numbers(6), mode="overwrite")

    aged(catalog.load_table("db.source"), 29)
    expire(catalog, "db.source")
    expire(catalog, "db.out")
    with pytest.warns(UserWarning, match="of db.out has expired, so the replay has only the run's rows"):
        replay = pipe.replay(run.id)
    assert ids_in(catalog, "db.out", replay.branch) == ([4, 5] if incremental else [1, 2, 3, 4, 5])

    aged(catalog.load_table("db.source"), 2)
    expire(catalog, "db.source")
    with pytest.raises(ValueError, match="has expired"):
        pipe.replay(run.id)
