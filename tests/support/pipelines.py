"""What the tests of pipelines share."""

import os
import signal
from pathlib import Path

import pyarrow as pa
import pyiceberg.table

from bergy.pipeline import Input, Pipeline
from support.samples import start_python

COPIER = """
import sys
import bergy
from support import pipelines

warehouse, state_dir, stop, *run_id = sys.argv[1:]
pipe = pipelines.copier(bergy.connect(warehouse), state_dir=state_dir or None, incremental=stop == "changes")
pipelines.die_at(stop)
print(pipe.run(resume=run_id[0] if run_id else None).id)
"""


def numbers(*ids):
    return pa.table({"id": pa.array(ids, pa.int64())})


def ids_in(catalog, name, ref="main"):
    """As PyIceberg reads them."""
    table = pyiceberg.table.StaticTable.from_metadata(catalog.load_table(name).metadata_location)
    return sorted(table.scan().use_ref(ref).to_arrow()["id"].to_pylist())


def refs_of(catalog, name):
    return sorted(catalog.load_table(name).refs())


def outcomes(pipe):
    return [run.outcome for run in pipe.history()]


def step_outcomes(run):
    return {name: step.outcome for name, step in run.steps.items()}


def keep_ids(source):
    return source.select(["id"])


def copier(catalog, space="db", *, incremental=False, outputs=("out",), step=None, **options):
    """Copies the ids of SPACE.source to each output. `step` has more options for the last one."""
    pipe = Pipeline("copy", catalog, **{"history": f"{space}.runs"} | options)
    pipe.step(keep_ids, name="kept", reads={"source": Input(f"{space}.source", incremental=incremental)})
    for name in outputs:
        more = (step or {}) if name == outputs[-1] else {}
        pipe.step(lambda kept: kept, name=name, writes=f"{space}.{name}", **more)
    return pipe


def die_at(moment):
    """Has this process killed just before it publishes, or just after."""
    from bergy.pipeline import _publishing

    publish_all = _publishing.publish_all

    def publish_and_die(*arguments):
        if moment == "after":
            publish_all(*arguments)
        os.kill(os.getpid(), signal.SIGKILL)

    if moment in ("before", "after"):
        _publishing.publish_all = publish_and_die


def start_copier(warehouse, stop="", state_dir="", resume=None):
    return start_python(COPIER, warehouse, state_dir, stop, *([resume] if resume else []))


def kill_copier(warehouse, moment, state_dir=""):
    process = start_copier(warehouse, moment, state_dir)
    process.communicate(timeout=300)
    assert process.returncode == -signal.SIGKILL


def intermediates(folder):
    """Hard links count once."""
    return {path.stat().st_ino: path for path in Path(folder).rglob("*.arrow")}.values()
