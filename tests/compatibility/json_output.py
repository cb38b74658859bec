"""The exit status and the paths of the keys of each command's JSON, from runs on a small warehouse."""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = Path(sys.executable).with_name("bergy")
COLUMNS = {"sku", "depot"}
USERS_MAPS = {"properties", "summary", "parameters"}
PIPELINE = """
from bergy.pipeline import Input, Pipeline

pipe = Pipeline("copy")

@pipe.step(reads={"rows": Input("db.t")}, writes="db.copy")
def copy(rows):
    return rows
"""
METADATA_TABLES = (
    "snapshots history refs metadata_log_entries manifests entries files data_files delete_files partitions "
    "all_manifests all_entries all_files all_data_files all_delete_files"
)
# In order, and such that every list has an element. The lines are the names of the facts.
LINES = [
    "--version",
    "--help",
    "load --help",
    "man",
    "completion bash",
    "create db.t 'sku long, depot string' --partition-by depot --property write.delete.mode=merge-on-read",
    "load db.t rows.csv",
    "load db.t rows.csv --check not_empty",
    "load db.t rows.csv --check 'unique(sku)'",
    *["load db.t rows.csv --mode append"] * 4,
    "tag db.t first",
    "tag db.t",
    "changes db.t",
    "update db.t --set sku=7 --where 'sku = 2'",
    "delete db.t --where 'sku = 1'",
    "scan db.t",
    "scan db.t -o rows.parquet",
    "count db.t",
    "plan db.t --files --analyze",
    "sql 'SELECT sku FROM db.t'",
    "run copy_job.py --dry-run",
    "run copy_job.py",
    "run copy_job.py --history",
    "add-files db.copy rows.parquet",
    "ls",
    "ls db",
    "describe db.t",
    "log db.t",
    *(f"inspect db.t {kind}" for kind in METADATA_TABLES.split()),
    "branch db.t side",
    "branch db.t",
    "load db.t rows.csv --branch side",
    "publish db.t side",
    "doctor db.t",
    "doctor db.t --strict",
    "maintain db.t --dry-run",
    "compact db.t",
    "rollback db.t --ref first",
    "alter db.t --sort-by sku",
    "expire db.t --older-than 0s",
    "orphans db.t",
    "sweep db.t",
    "verify db.t",
    "rename db.t db.renamed",
    "drop db.renamed",
    "register db.again {metadata_location}",
    "count db.absent",
    "count db.again --absent",
]
# Once the file that `add-files` took is gone.
LAST_LINE = "verify db.copy"


def paths_in(value, path=""):
    """A key that is a user's, such as a column's name or id, is a star."""
    if isinstance(value, list):
        for item in value:
            yield f"{path}[]"
            yield from paths_in(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = f"{path}.{'*' if key in COLUMNS or key.isdigit() else key}"
            yield inner
            if key not in USERS_MAPS:
                yield from paths_in(item, inner)


def run(line, folder, known):
    """`known` gathers what earlier commands printed, for later ones to name."""
    words = [word.format_map(known) for word in shlex.split(line)]
    command = [PROGRAM, *words, "--json", "--yes", "--warehouse", "warehouse"]
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    value = json.loads(done.stdout or "null")
    known.update(value if isinstance(value, dict) else {})
    return f"bergy {line}", [f"exits {done.returncode}", *dict.fromkeys(paths_in(value))]


def json_names():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rows.csv").write_text("sku,depot\n1,a\n2,a\n3,a\n4,b\n")
        Path(folder, "copy_job.py").write_text(PIPELINE)
        known = {}
        for line in LINES:
            yield run(line, folder, known)
        Path(folder, "rows.parquet").unlink()
        yield run(LAST_LINE, folder, known)
