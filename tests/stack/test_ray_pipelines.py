"""Steps as tasks on a cluster of two nodes."""

import os
import signal
import time

import pandas as pd
import pyarrow as pa
import pytest
import ray

import bergy
from bergy.pipeline import Input, Pipeline, _ray
from support.pipelines import ids_in, numbers, step_outcomes
from support.wheels import build_wheels

pytestmark = pytest.mark.usefixtures("ray_cluster")


@pytest.fixture
def pipe(tmp_path):
    catalog = bergy.connect(tmp_path / "warehouse")
    catalog.write("db.source", numbers(1, 2, 3))
    return Pipeline("job", catalog)


def test_steps_run_at_once_on_both_nodes_and_resume_with_their_pins(pipe, tmp_path, monkeypatch):
    monkeypatch.setattr(_ray, "_PIECE_BYTES", 100)
    (tmp_path / "nodes").mkdir()

    def meet(source: pd.DataFrame):
        (tmp_path / "nodes" / ray.get_runtime_context().get_node_id()).touch()
        for _ in range(1200):
            if len(os.listdir(tmp_path / "nodes")) == 2:
                return source
            time.sleep(0.05)
        raise AssertionError("the other step did not come")

    for name in ("left", "right"):
        pipe.step(meet, name=name, reads={"source": Input("db.source", "id >= :least")})

    @pipe.step(reads={"source": "db.source"}, writes="db.out")
    def out(left, right: pa.RecordBatchReader, source):
        (tmp_path / "mended").read_text()
        yield from (left, *right, source)

    with pytest.raises(FileNotFoundError, match="mended") as caught:
        pipe.run({"least": 3}, executor="ray")
    assert type(caught.value) is FileNotFoundError

    pipe.catalog.write("db.source", numbers(4))
    (tmp_path / "mended").touch()
    run = pipe.run(resume=caught.value.run_id, executor="ray")
    assert step_outcomes(run) == {"left": "cached", "right": "cached", "out": "succeeded"}
    assert (run.steps["out"].rows_in, ids_in(pipe.catalog, "db.out")) == (5, [1, 2, 3, 3, 3])


def test_columns_that_stay_in_an_earlier_steps_file_reach_the_node(pipe):
    pipe.step(lambda: pa.table({"id": range(100_000)}), name="made")
    pipe.step(lambda made: made.append_column("one", pa.repeat(1, len(made))), name="wider")
    pipe.step(lambda wider: wider[-2:], name="out", writes="db.out")
    pipe.run(executor="ray")
    assert ids_in(pipe.catalog, "db.out") == [99_998, 99_999]


def test_a_worker_that_dies_halfway_doubles_no_row(pipe, tmp_path):
    @pipe.step(reads={"source": Input("db.source", incremental=True)}, writes="db.out")
    def out(source):
        yield source.select(["id"])
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    pipe.run(executor="ray")
    assert (tmp_path / "died").exists() and ids_in(pipe.catalog, "db.out") == [1, 2, 3]


def test_a_node_makes_a_steps_environment(pipe, tmp_path):
    build_wheels(tmp_path)

    @pipe.step(requirements=[str(tmp_path / "toy-2-py3-none-any.whl")], writes="db.out")
    def out():
        import toy

        return pa.table({"id": [toy.FACTOR], "file": [toy.__file__]})

    pipe.run(executor="ray")
    (row,) = pipe.catalog.load_table("db.out").scan().to_arrow().to_pylist()
    assert row["id"] == 20 and row["file"].startswith(os.environ["RAY_TMPDIR"])
