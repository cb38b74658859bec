"""Steps in environments that uv makes, from wheels that are built here."""

import os
import shutil
import signal
import sys
from dataclasses import dataclass

import pyarrow as pa
import pytest

import bergy
from bergy.exceptions import NotInstalledError
from bergy.pipeline import Input, Pipeline
from support.pipelines import ids_in, numbers, step_outcomes
from support.samples import output_of, start_python
from support.wheels import wheels  # noqa: F401

pytestmark = pytest.mark.usefixtures("wheels")


@pytest.fixture
def pipe(tmp_path):
    catalog = bergy.connect(tmp_path / "warehouse")
    catalog.write("db.source", numbers(1, 2, 3))
    return Pipeline("job", catalog)


@dataclass
class Scale:
    factor: int


def scaled(rows, scale):
    return pa.table({"id": [number * scale.factor for number in rows["id"].to_pylist()]})


def test_two_steps_use_conflicting_versions_of_a_library(pipe, tmp_path, monkeypatch):
    @pipe.step(reads={"source": Input("db.source", "id >= :least")}, requirements=["toy==1"])
    def old(source):
        import toy

        return scaled(source, Scale(toy.FACTOR))

    @pipe.step(requirements=["toy==2"], writes="db.out")
    def new(old: pa.RecordBatchReader):
        import toy

        for batch in old:
            yield scaled(batch, Scale(toy.FACTOR))

    run = pipe.run({"least": 2})
    assert ids_in(pipe.catalog, "db.out") == [400, 600]
    assert [(step.rows_in, step.rows_out) for step in run.steps.values()] == [(2, 2), (2, 2)]
    assert "toy" not in sys.modules

    # Nothing can be installed any more, so the environments are the same ones.
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path))
    assert step_outcomes(pipe.run({"least": 3})) == {"old": "succeeded", "new": "succeeded"}
    assert step_outcomes(pipe.run({"least": 3})) == {"old": "cached", "new": "cached"}


def test_a_step_imports_the_users_modules_and_other_requirements_are_a_change(pipe, tmp_path, monkeypatch):
    (tmp_path / "uses_toy.py").write_text("from toy import FACTOR")
    monkeypatch.syspath_prepend(tmp_path)

    def out():
        import uses_toy

        return pa.table({"id": [uses_toy.FACTOR]})

    for version in (1, 2):
        again = Pipeline("job", pipe.catalog)
        again.step(out, requirements=f"toy=={version}", writes="db.out")
        again.run()
    assert ids_in(pipe.catalog, "db.out") == [10, 20]


def test_an_environment_that_our_pyarrow_refuses_gets_the_oldest_that_bergy_takes(pipe, tmp_path):
    @pipe.step(requirements=["pandas==0.1"])
    def only():
        (tmp_path / "version").write_text(pa.__version__)

    pipe.run()
    assert (tmp_path / "version").read_text() == "18"


def undeclared():
    import pytest as other

    return other


def mistaken():
    return {}["key"]


def own_error():
    import toy

    raise toy.ToyError("broken")


def dying():
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize(
    ("function", "kind", "message"),
    [
        (undeclared, ModuleNotFoundError, "pytest'; add it to the step's requirements"),
        (mistaken, KeyError, "key"),
        (own_error, RuntimeError, "ToyError: broken"),
        (dying, RuntimeError, "the process of step dying was killed by signal 9"),
        (lambda: sys.exit(0), RuntimeError, "ended with status 0"),
    ],
)
def test_a_failure_in_the_environment_raises_its_cause(pipe, function, kind, message):
    pipe.step(function, name=function.__name__.strip("<>"), requirements=["toy==1"])
    with pytest.raises(kind, match=message) as caught:
        pipe.run()
    assert kind is not KeyError or 'return {}["key"]' in str(caught.value.__cause__)


def test_requirements_that_cannot_be_met_are_named(pipe, tmp_path, monkeypatch):
    pipe.step(mistaken, requirements=["toy==1", "toy==2"])
    with pytest.raises(RuntimeError, match="uv could not install toy==1, toy==2:\n.*No solution"):
        pipe.run()

    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    monkeypatch.setitem(sys.modules, "uv", None)
    with pytest.raises(NotInstalledError, match="pip install uv"):
        pipe.run()


WITHOUT_CLOUDPICKLE = """
import sys

class Hider:
    def find_spec(name, path, target=None):
        if name == "cloudpickle":
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Hider)
import bergy
import pyarrow as pa

pipe = bergy.pipeline.Pipeline("job", bergy.connect(sys.argv[1]))
pipe.step(lambda: pa.table({"id": [7]}), name="out", writes="db.out", requirements=[])
pipe.run()
print(sys.modules["cloudpickle"].__file__)
"""


def test_uv_fetches_cloudpickle_where_it_is_missing(pipe, tmp_path):
    assert "/bergy/environments/" in output_of(start_python(WITHOUT_CLOUDPICKLE, tmp_path / "warehouse"))
    assert ids_in(pipe.catalog, "db.out") == [7]


def test_a_module_that_a_step_names_is_needed_only_when_it_is_used(pipe):
    @pipe.step(reads={"source": "db.source"}, writes="db.out", requirements=[])
    def out(source, skips):
        assert source.num_rows == 3  # pytest rewrites this with a module of its own
        return pytest.skip() if skips else source

    pipe.run({"skips": False})
    assert ids_in(pipe.catalog, "db.out") == [1, 2, 3]
    with pytest.raises(ModuleNotFoundError, match="pytest.*add it to the step's requirements"):
        pipe.run({"skips": True})
