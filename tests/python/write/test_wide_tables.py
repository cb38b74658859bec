"""Many columns and many partitions, in a process that may open few files."""

import subprocess
import sys

import pytest

PROGRAM = """
import resource, sys
import bergy, pyarrow as pa

resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
columns, partitions = int(sys.argv[2]), int(sys.argv[3])
ids = range(2 * partitions)
others = {f"c{number}": ids for number in range(columns)}
rows = pa.table({"id": ids, "part": [id * 7 % partitions for id in ids], **others})

catalog = bergy.connect(sys.argv[1])
assert catalog.write("db.t", rows, partition_by=["part"]).files_added == partitions
table = catalog.load_table("db.t")
table.delete(f"id >= {partitions}")
assert table.scan().to_arrow().sort_by("id") == rows[:partitions]
"""


@pytest.mark.parametrize(("columns", "partitions"), [(1_000, 200), (1, 10_000)])
def test_writing_changing_and_reading(tmp_path, columns, partitions):
    subprocess.run([sys.executable, "-c", PROGRAM, tmp_path, str(columns), str(partitions)], check=True)
