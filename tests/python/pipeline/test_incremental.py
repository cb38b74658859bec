"""Each change of a source is consumed once."""

import pytest

from bergy.exceptions import AuditFailedError, CommitFailedException
from bergy.pipeline import Input
from support.audits import once
from support.pipelines import copier, ids_in, numbers, start_copier
from support.reachable import soon
from support.samples import output_of


def expire(catalog, name):
    catalog.load_table(name).maintenance.expire_snapshots().older_than(soon()).commit()


def test_a_run_gets_the_changes_since_the_last_that_succeeded(pipe, catalog):
    seen = []

    @pipe.step(
        reads={"source": Input("db.source", "id != 5", incremental=True)},
        writes="db.out",
        checks="id < :most",
    )
    def changed(source):
        seen.append(list(zip(source["id"].to_pylist(), source["_change_type"].to_pylist(), strict=True)))
        return source.select(["id"])

    pipe.run({"most": 9})
    catalog.write("db.source", numbers(4, 5))
    with pytest.raises(AuditFailedError):
        pipe.run({"most": 4})
    catalog.load_table("db.source").delete("id = 1")
    assert pipe.plan({"most": 9}).steps[0].inputs[0].files_planned == 3
    pipe.run({"most": 9})
    assert pipe.plan({"most": 9}).steps[0].inputs[0].files_planned == 0
    pipe.run({"most": 9})

    inserted = [(number, "INSERT") for number in range(5)]
    assert seen == [inserted[1:4], inserted[4:], [inserted[4], (1, "DELETE")], []]


def test_the_position_outlives_the_outputs_snapshots_the_history_and_the_folder(catalog, tmp_path):
    copier(catalog, incremental=True).run()
    table = catalog.load_table("db.out")
    table.append(numbers(0))
    table.maintenance.rewrite_data_files(options={"rewrite-all": "true"})
    expire(catalog, "db.out")
    assert [snapshot.summary.operation.value for snapshot in table.refresh().snapshots()] == ["replace"]
    catalog.drop_table("db.runs")

    catalog.write("db.source", numbers(4))
    copier(catalog, incremental=True, state_dir=tmp_path / "elsewhere").run()
    assert ids_in(catalog, "db.out") == [0, 1, 2, 3, 4]


def test_the_position_moves_when_the_output_does_not(catalog):
    catalog.write("db.out", numbers(1, 2, 3))
    pipe = copier(catalog, incremental=True, step={"mode": "upsert", "join_cols": "id"})
    assert [pipe.run().steps["kept"].rows_in for _ in range(2)] == [3, 0]


def test_the_position_follows_a_rollback_of_the_output(catalog):
    start = catalog.write("db.out", numbers(0)).snapshot_id
    pipe = copier(catalog, incremental=True)
    first = pipe.run().outputs["db.out"].snapshot_id
    catalog.write("db.source", numbers(4))
    pipe.run()

    catalog.load_table("db.out").manage_snapshots().rollback_to_snapshot(first).commit()
    pipe.run()
    assert ids_in(catalog, "db.out") == [0, 1, 2, 3, 4]

    catalog.load_table("db.out").manage_snapshots().rollback_to_snapshot(start).commit()
    with pytest.raises(ValueError, match="rolled back.*remove its property bergy.pipeline.copy"):
        pipe.run()
    catalog.load_table("db.out").transaction().remove_properties("bergy.pipeline.copy").commit_transaction()
    pipe.run()
    assert ids_in(catalog, "db.out") == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("is_first", [True, False])
def test_a_run_that_is_overtaken_starts_over_from_the_new_position(catalog, tmp_path, is_first):
    if not is_first:
        copier(catalog, incremental=True).run()
    catalog.write("db.source", numbers(4))

    def overtake():
        copier(catalog, incremental=True, state_dir=tmp_path / "elsewhere").run()
        catalog.write("db.source", numbers(5))

    run = copier(catalog, incremental=True, step={"checks": [once(overtake)]}).run()
    assert ids_in(catalog, "db.out") == [1, 2, 3, 4, 5]
    assert run.steps["kept"].rows_in == 1


def test_processes_that_run_at_once_consume_each_change_once(catalog, warehouse, tmp_path):
    processes = [start_copier(warehouse, "changes", tmp_path / str(number % 2)) for number in range(3)]
    assert len(set(map(output_of, processes))) == 3
    assert ids_in(catalog, "db.out") == [1, 2, 3]


def test_a_resume_whose_changes_a_later_run_has_consumed_is_refused(catalog):
    with pytest.raises(AuditFailedError) as caught:
        copier(catalog, incremental=True, step={"checks": ["id < 0"]}).run()
    pipe = copier(catalog, incremental=True)
    pipe.run()
    with pytest.raises(CommitFailedException, match="another run has moved db.out on.*start a new run"):
        pipe.run(resume=caught.value.run_id)
    assert ids_in(catalog, "db.out") == [1, 2, 3]


@pytest.mark.parametrize("loss", ["expiry", "rollback"])
def test_changes_that_are_lost_are_an_error_until_a_full_run(catalog, loss):
    oldest = catalog.load_table("db.source").current_snapshot().snapshot_id
    catalog.write("db.source", numbers(4))
    pipe = copier(catalog, incremental=True)
    pipe.run()
    if loss == "rollback":
        catalog.load_table("db.source").manage_snapshots().rollback_to_snapshot(oldest).commit()
        catalog.write("db.source", numbers(4))
    missed = catalog.write("db.source", numbers(5)).snapshot_id
    catalog.write("db.source", numbers(6))
    if loss == "expiry":
        expire(catalog, "db.source")

    with pytest.raises(
        ValueError, match=f"{missed} has expired" if loss == "expiry" else "no known ancestor"
    ):
        pipe.run()
    copier(catalog, step={"mode": "overwrite"}).run()
    catalog.write("db.source", numbers(7))
    pipe.run()
    assert ids_in(catalog, "db.out") == [1, 2, 3, 4, 5, 6, 7]


def test_outputs_that_stand_at_different_positions_are_an_error(catalog):
    copier(catalog, incremental=True, outputs="ab").run()
    catalog.write("db.source", numbers(4))
    copier(catalog, incremental=True, outputs="a").run()
    with pytest.raises(ValueError, match="the outputs have read db.source to different points"):
        copier(catalog, incremental=True, outputs="ab").run()


def test_a_source_may_begin_with_no_snapshot(catalog):
    catalog.purge_table("db.source")
    catalog.create_table("db.source", numbers().schema)
    pipe = copier(catalog, incremental=True)
    empty = pipe.run()
    catalog.write("db.source", numbers(1))
    pipe.run()
    assert ids_in(catalog, "db.out") == [1]
    assert ids_in(catalog, "db.out", pipe.replay(empty).branch) == []
