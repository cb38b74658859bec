"""Each change of a source is consumed once."""

import pytest
from pyiceberg.catalog.sql import SqlCatalog

from bergy.exceptions import AuditFailedError, CommitFailedException
from bergy.pipeline import Input, Pipeline, _publishing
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


def test_the_position_follows_a_rollback_whose_snapshots_then_expire(catalog):
    pipe = copier(catalog, incremental=True)
    first = pipe.run().outputs["db.out"].snapshot_id
    catalog.write("db.source", numbers(4))
    pipe.run()
    catalog.load_table("db.out").manage_snapshots().rollback_to_snapshot(first).commit()

    for number in (5, 6):
        catalog.load_table("db.out").maintenance.rewrite_data_files(options={"rewrite-all": "true"})
        expire(catalog, "db.out")
        catalog.write("db.source", numbers(number))
        pipe.run()
        assert ids_in(catalog, "db.out") == list(range(1, number + 1))


def test_a_move_across_expired_snapshots_makes_the_position_unknown(catalog):
    pipe = copier(catalog, incremental=True)
    for number in (4, 5):
        catalog.write("db.source", numbers(number))
        pipe.run()
        table = catalog.load_table("db.out")
        table.maintenance.rewrite_data_files(options={"rewrite-all": "true"})
        table.refresh().manage_snapshots().create_tag(
            table.metadata.current_snapshot_id, f"at{number}"
        ).commit()
    expire(catalog, "db.out")
    table.refresh().manage_snapshots().set_current_snapshot(ref_name="at4").commit()

    assert table.refresh().properties["bergy.rolled-back.copy"] == "null"
    with pytest.raises(ValueError, match="rolled back"):
        pipe.run()


def test_a_resume_is_refused_once_its_output_has_been_dropped(catalog):
    pipe = copier(catalog, incremental=True)
    pipe.run()
    catalog.write("db.source", numbers(4))
    with pytest.raises(AuditFailedError) as caught:
        copier(catalog, incremental=True, step={"checks": ["id < 0"]}).run()
    catalog.purge_table("db.out")

    with pytest.raises(CommitFailedException, match="has lost its position"):
        pipe.run(resume=caught.value.run_id)
    pipe.run()
    assert ids_in(catalog, "db.out") == [1, 2, 3, 4]


def test_an_output_that_each_run_overwrites_may_be_dropped(catalog):
    pipe = copier(catalog, incremental=True, outputs="ab", step={"mode": "overwrite"})
    pipe.run()
    catalog.purge_table("db.b")
    catalog.write("db.source", numbers(4))
    pipe.run()
    assert [ids_in(catalog, name) for name in ("db.a", "db.b")] == [[1, 2, 3, 4], [4]]


@pytest.mark.parametrize("version", [1, 2])
def test_another_engines_rollback_to_before_the_first_run_is_seen(catalog, version):
    start = catalog.write("db.out", numbers(0), table_properties={"format-version": version}).snapshot_id
    pipe = copier(catalog, incremental=True)
    pipe.run()
    theirs = SqlCatalog(catalog.name, uri=catalog.properties["uri"]).load_table("db.out")
    theirs.manage_snapshots().rollback_to_snapshot(start).commit()
    with pytest.raises(ValueError, match="rolled back"):
        pipe.run()


def reader_of(catalog, *sources, mode="append"):
    pipe = Pipeline("copy", catalog)
    reads = {name: Input(f"db.{name}", incremental=True) for name in sources}
    pipe.step(
        lambda **given: [rows.select(["id"]) for rows in given.values()],
        name="out",
        reads=reads,
        writes="db.out",
        mode=mode,
    )
    return pipe


def test_the_position_follows_a_source_that_is_renamed(catalog):
    reader_of(catalog, "source").run()
    catalog.rename_table("db.source", "db.renamed")
    catalog.write("db.renamed", numbers(4))
    catalog.write("db.source", numbers(10))
    for _ in range(2):
        reader_of(catalog, "renamed", "source").run()
        assert ids_in(catalog, "db.out") == [1, 2, 3, 4, 10]


def test_a_source_may_take_the_name_of_one_that_is_left_out(catalog):
    catalog.write("db.other", numbers(10))
    reader_of(catalog, "source", "other").run()
    catalog.rename_table("db.other", "db.old")
    catalog.rename_table("db.source", "db.other")
    reader_of(catalog, "other").run()
    reader_of(catalog, "other", "old").run()
    assert ids_in(catalog, "db.out") == [1, 2, 3, 10]


@pytest.mark.parametrize(("mode", "expected"), [("append", [1, 2, 3, 10, 11]), ("overwrite", [10, 11])])
def test_a_source_that_is_left_out_keeps_its_position_while_its_rows_stay(catalog, mode, expected):
    catalog.write("db.other", numbers(10))
    reader_of(catalog, "source", "other").run()
    catalog.write("db.other", numbers(11))
    reader_of(catalog, "source", mode=mode).run()
    reader_of(catalog, "source", "other").run()
    assert ids_in(catalog, "db.out") == expected


def test_an_output_that_the_first_run_did_not_reach_does_not_skip_its_changes(catalog, monkeypatch):
    publish_all = _publishing.publish_all

    def publish_one(audits, is_atomic):
        publish_all(audits[:1], is_atomic)
        raise RuntimeError("outage")

    pipe = copier(catalog, incremental=True, outputs="ab", atomic=False)
    with monkeypatch.context() as patch, pytest.raises(RuntimeError) as caught:
        patch.setattr(_publishing, "publish_all", publish_one)
        pipe.run()
    catalog.write("db.source", numbers(4))
    with pytest.raises(ValueError, match=r"different points.*db\.b not at all"):
        pipe.run()

    pipe.run(resume=caught.value.run_id)
    copier(catalog, incremental=True, outputs="abc").run()
    assert [ids_in(catalog, f"db.{name}") for name in "abc"] == [[1, 2, 3, 4], [1, 2, 3, 4], [4]]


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
