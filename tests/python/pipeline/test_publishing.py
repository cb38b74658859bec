"""Pins, checks, failures and resuming, and what the history says of them."""

import datetime as dt
import json

import pyarrow as pa
import pyiceberg.table
import pytest

from bergy import _native, checks
from bergy.exceptions import AuditFailedError, CommitFailedException, NoSuchTableError
from bergy.pipeline import Input, Pipeline, _history
from support.audits import assert_tidy, once, state_of
from support.pipelines import copier, ids_in, numbers, outcomes, refs_of, step_outcomes
from support.samples import press_ctrl_c

SOURCE = {"source": "db.source"}


def test_a_source_that_changes_during_the_run_is_read_as_it_was(pipe, catalog):
    catalog.create_table("db.empty", numbers().schema)

    @pipe.step(reads=SOURCE)
    def early(source):
        catalog.write("db.source", numbers(7), mode="overwrite")
        catalog.load_table("db.source").update_schema().rename_column("id", "key").commit()
        catalog.write("db.empty", numbers(8))
        return source

    @pipe.step(reads={"source": "db.source", "empty": "db.empty"}, writes="db.out")
    def late(early, source, empty):
        return [early, source, empty]

    pinned = catalog.load_table("db.source").current_snapshot().snapshot_id
    run = pipe.run()
    assert ids_in(catalog, "db.out") == [1, 1, 2, 2, 3, 3]
    assert {name: pin.snapshot_id for name, pin in run.inputs.items()} == {
        "db.source": pinned,
        "db.empty": None,
    }


def test_a_late_failure_resumes_at_its_step_with_the_same_pins(pipe, catalog, tmp_path):
    catalog.write("db.out", numbers(0))
    before = state_of(catalog.load_table("db.out"))
    pipe.step(
        lambda source: source, name="early", reads={"source": Input("db.source", "id >= :least")}, cache=False
    )

    @pipe.step(reads=SOURCE, writes="db.out")
    def late(early, source):
        (tmp_path / "mended").read_text()
        return [early, source]

    with pytest.raises(FileNotFoundError) as caught:
        pipe.run({"least": 3})
    assert state_of(catalog.load_table("db.out")) == before
    assert "stopped in step late, and published nothing" in caught.value.__notes__[0]

    catalog.write("db.source", numbers(4))
    (tmp_path / "mended").touch()
    with pytest.raises(ValueError, match="has the parameters {'least': 3}"):
        pipe.run({"least": 2}, resume="last")
    run = pipe.run(resume=caught.value.run_id)

    assert (run.id, run.attempt) == (caught.value.run_id, 2)
    assert step_outcomes(run) == {"early": "cached", "late": "succeeded"}
    assert pipe.run(resume=run.id) == run
    assert ids_in(catalog, "db.out") == [0, 1, 2, 3, 3]
    assert outcomes(pipe) == ["failed", "succeeded"]


def test_a_resume_runs_the_step_whose_check_failed_again(pipe, catalog, tmp_path):
    pipe.step(lambda: numbers(1), name="good", writes="db.good")
    pipe.step(
        lambda good: numbers(int((tmp_path / "id").read_text())), name="out", writes="db.out", checks="id = 3"
    )
    for number, resume in (("1", None), ("2", "last")):
        (tmp_path / "id").write_text(number)
        with pytest.raises(AuditFailedError, match=f'"id": {number}'):
            pipe.run(resume=resume)

    (tmp_path / "id").write_text("3")
    assert step_outcomes(pipe.run(resume="last")) == {"good": "cached", "out": "succeeded"}


def test_a_resume_needs_only_the_catalog(catalog, tmp_path):
    with pytest.raises(AuditFailedError):
        copier(catalog, step={"checks": ["id < 3"]}).run()
    catalog.write("db.source", numbers(4))

    run = copier(catalog, state_dir=tmp_path / "elsewhere").run(resume="last")
    assert step_outcomes(run) == {"kept": "succeeded", "out": "succeeded"}
    assert ids_in(catalog, "db.out") == [1, 2, 3]
    with pytest.raises(ValueError, match="db.runs has no run nope of the pipeline copy"):
        copier(catalog).run(resume="nope")


def test_outputs_wait_on_audit_branches_and_appear_together(catalog):
    for name in "ab":
        catalog.write(f"db.{name}", numbers(0))
    seen = {}

    def look(_scan):
        for name in ("db.a", "db.b"):
            (branch,) = set(refs_of(catalog, name)) - {"main"}
            seen[name] = ids_in(catalog, name), ids_in(catalog, name, branch), branch

    run = copier(catalog, outputs="ab", step={"checks": [look]}).run()

    for name, output in run.outputs.items():
        assert seen[name] == ([0], [0, 1, 2, 3], output.audit_branch)
        assert ids_in(catalog, name) == [0, 1, 2, 3]
        assert_tidy(catalog.load_table(name))


@pytest.mark.parametrize("atomic", [True, False])
def test_a_failed_check_publishes_nothing_and_is_not_retried(catalog, atomic):
    catalog.write("db.a", numbers(0))
    before, calls = state_of(catalog.load_table("db.a")), []
    rules = [calls.append, checks.between("id", 1, 2)]
    pipe = copier(catalog, outputs="abc", step={"checks": rules}, atomic=atomic)

    with pytest.raises(AuditFailedError, match="db.c failed 1 of 2 checks"):
        pipe.run()

    assert len(calls) == 1
    assert state_of(catalog.load_table("db.a")) == before
    assert_tidy(catalog.load_table("db.a"))
    assert not catalog.table_exists("db.b") and not catalog.table_exists("db.c")
    assert pipe.history()[0].error.startswith("AuditFailedError: db.c failed")


def test_rows_that_do_not_fit_leave_no_branch_on_any_output(catalog):
    catalog.write("db.a", numbers(0))
    catalog.write("db.b", pa.table({"word": ["a"]}))
    with pytest.raises(ValueError, match="id"):
        copier(catalog, outputs="ab").run()
    for name in ("db.a", "db.b"):
        assert len(catalog.load_table(name).snapshots()) == 1
        assert_tidy(catalog.load_table(name))


def test_ctrl_c_is_recorded_and_leaves_no_branch(catalog):
    catalog.write("db.out", numbers(0))
    pipe = copier(catalog, step={"checks": [once(press_ctrl_c)]})
    with pytest.raises(KeyboardInterrupt):
        pipe.run()
    assert [(run.outcome, run.error) for run in pipe.history()] == [("failed", "KeyboardInterrupt")]
    assert_tidy(catalog.load_table("db.out"))
    assert ids_in(catalog, "db.out") == [0]


def test_several_outputs_are_refused_where_the_catalog_cannot_commit_them_together(catalog, monkeypatch):
    monkeypatch.setattr(_native, "catalog_can_commit_all", lambda _: False)
    with pytest.raises(NotImplementedError, match="cannot publish db.a and db.b in one atomic.*atomic=False"):
        copier(catalog, outputs="ab").run()
    assert not catalog.table_exists("db.runs")

    copier(catalog, outputs="ab", atomic=False).run()
    copier(catalog).run()
    assert ids_in(catalog, "db.a") == ids_in(catalog, "db.b") == ids_in(catalog, "db.out") == [1, 2, 3]


@pytest.mark.parametrize("resume", [None, "last"])
def test_publishing_one_by_one_goes_on_with_the_tables_that_are_left(catalog, resume):
    catalog.write("db.b", numbers(0))
    calls = []

    def fail_late(_scan):
        calls.append(1)
        if len(calls) == 1:
            catalog.write("db.b", numbers(9))  # so that the checks run again, once db.a is published
        assert len(calls) != 2

    pipe = copier(catalog, outputs="ab", step={"checks": [fail_late]}, atomic=False, incremental=True)
    with pytest.raises(AuditFailedError) as caught:
        pipe.run()
    assert "after it had published to db.a" in caught.value.__notes__[0]

    assert pipe.run(resume=resume).id == caught.value.run_id
    assert (ids_in(catalog, "db.a"), ids_in(catalog, "db.b")) == ([1, 2, 3], [0, 1, 2, 3, 9])
    assert outcomes(pipe) == ["partial", "succeeded"]


def test_a_conflict_is_retried_without_running_the_steps_again(catalog):
    catalog.write("db.out", numbers(0))
    rival = once(lambda: catalog.write("db.out", numbers(9)))
    copier(catalog, step={"mode": "overwrite", "checks": [rival]}).run()
    assert ids_in(catalog, "db.out") == [1, 2, 3]

    rival = once(lambda: catalog.write("db.out", numbers(9)))
    with pytest.raises(CommitFailedException):
        copier(catalog, step={"mode": "overwrite", "checks": [rival]}, retries=0).run()
    assert ids_in(catalog, "db.out") == [1, 2, 3, 9]
    assert_tidy(catalog.load_table("db.out"))


@pytest.mark.parametrize(
    ("error", "failures", "expected_calls"),
    [(ConnectionResetError, 2, 3), (TimeoutError, 9, 4), (OSError, 9, 1), (ValueError, 9, 1)],
)
def test_a_step_is_retried_only_after_a_network_error(pipe, error, failures, expected_calls):
    calls = []

    @pipe.step(reads=SOURCE)
    def fetch(source: pa.RecordBatchReader):
        calls.append(source.read_all().num_rows)
        if len(calls) <= failures:
            raise error("no")

    if failures < expected_calls:
        pipe.run()
    else:
        with pytest.raises(error):
            pipe.run()
    assert calls == [3] * expected_calls


def test_a_network_error_that_the_caller_is_handling_causes_no_retry(pipe):
    calls = []
    pipe.step(lambda: calls.append(1) or 1 / 0, name="broken")
    try:
        raise ConnectionError
    except ConnectionError:
        with pytest.raises(ZeroDivisionError):
            pipe.run()
    assert calls == [1]


def test_a_table_that_is_read_and_written_loses_no_other_writers_rows(pipe, catalog):
    rivals = [lambda: catalog.write("db.source", numbers(4))]

    @pipe.step(reads=SOURCE, writes="db.source", mode="overwrite")
    def tenfold(source):
        if rivals:
            rivals.pop()()
        return numbers(*(10 * number for number in source["id"].to_pylist()))

    pipe.run()
    assert ids_in(catalog, "db.source") == [10, 20, 30, 40]

    rivals.append(catalog.load_table("db.source").maintenance.rewrite_manifests)
    pipe.run()
    assert ids_in(catalog, "db.source") == [100, 200, 300, 400]


def test_the_history_is_a_table_that_other_engines_read(pipe, catalog):
    pipe.step(lambda source, day: source[:2], name="head", reads=SOURCE, writes="db.out")
    started = dt.datetime.now(dt.timezone.utc)
    run = pipe.run({"day": dt.date(2026, 7, 1)})
    source, out = (catalog.load_table(name) for name in ("db.source", "db.out"))
    source_snapshot = source.current_snapshot().snapshot_id
    catalog.drop_table("db.source")
    with pytest.raises(NoSuchTableError):
        pipe.run({"day": "x"})

    peer = pyiceberg.table.StaticTable.from_metadata(catalog.load_table("ops.run_history").metadata_location)
    good, bad = peer.scan().to_arrow().sort_by("started_at").to_pylist()
    assert started <= good.pop("started_at") <= good.pop("ended_at") <= bad["started_at"]
    assert good["steps"][0].pop("seconds") > 0
    assert good == {
        "run_id": run.id,
        "attempt": 1,
        "pipeline": "job",
        "parameters": [("day", "2026-07-01")],
        "outcome": "succeeded",
        "error": None,
        "branch": "main",
        "replay_of": None,
        "inputs": [
            {
                "table_name": "db.source",
                "table_uuid": str(source.metadata.table_uuid),
                "snapshot_id": source_snapshot,
                "schema_id": 0,
                "is_incremental": False,
                "from_snapshot_id": None,
            }
        ],
        "outputs": [
            {
                "table_name": "db.out",
                "step": "head",
                "is_published": True,
                "snapshot_id": out.current_snapshot().snapshot_id,
                "parent_snapshot_id": None,
                "audit_branch": run.outputs["db.out"].audit_branch,
                "publications_before": 0,
            }
        ],
        "steps": [
            {
                "name": "head",
                "outcome": "succeeded",
                "rows_in": 3,
                "rows_out": 2,
                "code_hash": run.steps["head"].code_hash,
            }
        ],
        "typed_parameters": '{"day": {"date": "2026-07-01"}}',
        "format_version": 1,
    }
    assert (bad["outcome"], bad["error"].partition(":")[0]) == ("failed", "NoSuchTableError")
    assert json.loads(out.properties["bergy.pipeline.job"]) == {
        "format-version": 1,
        "publications": 1,
        "runs": [run.id],
        "positions": [
            {
                "table-name": "db.source",
                "table-uuid": run.inputs["db.source"].table_uuid,
                "snapshot-id": source_snapshot,
                "keepers": [],
            }
        ],
        "sequence-number": 1,
        "timestamp-ms": out.current_snapshot().timestamp_ms,
    }


def test_a_history_with_more_columns_still_works_and_a_later_format_is_refused(catalog):
    pipe = copier(catalog)
    first = pipe.run()
    with catalog.load_table("db.runs").update_schema() as update:
        update.union_by_name(
            pa.schema([("host", pa.string()), ("steps", pa.list_(pa.struct([("cpu", pa.int64())])))])
        )
    assert [first, pipe.run()] == pipe.history()

    catalog.load_table("db.runs").update({"format_version": 2})
    with pytest.raises(NotImplementedError, match="later release"):
        pipe.replay(first.id)
    with pytest.raises(ValueError, match="db.source is no history of runs"):
        copier(catalog, history="db.source").run()


def test_a_run_that_cannot_be_recorded_at_its_end_has_still_succeeded(catalog, monkeypatch):
    save = _history.History.save

    def refuse_the_end(history, run):
        if run.ended_at:
            raise PermissionError("no")
        save(history, run)

    pipe = copier(catalog)
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="could not be recorded in db.runs"):
        patch.setattr(_history.History, "save", refuse_the_end)
        first = pipe.run()

    assert [first, pipe.run()] == pipe.history()
    assert ids_in(catalog, "db.out") == [1, 1, 2, 2, 3, 3]


def test_a_plan_tells_what_would_be_read_and_writes_nothing(catalog, warehouse):
    pipe = Pipeline("job", catalog)
    catalog.write("db.source", numbers(4))
    pipe.step(lambda large: 1 / 0, name="out", writes="db.out", requirements="numpy")
    pipe.step(lambda source: 1 / 0, name="large", reads={"source": Input("db.source", "id > :least")})
    files = set(warehouse.rglob("*"))

    plan = pipe.plan({"least": 3})

    table = catalog.load_table("db.source")
    size = table.scan("id = 4").plan_files()[0].file.file_size_in_bytes
    assert str(plan).splitlines() == [
        "large",
        f"  reads db.source at snapshot {table.current_snapshot().snapshot_id}: 1 file, {size:,} bytes",
        "out <- large",
        "  requires numpy",
        "  writes db.out (append)",
    ]
    assert set(warehouse.rglob("*")) == files
