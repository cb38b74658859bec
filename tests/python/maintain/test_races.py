"""Maintenance beside other processes. tests/change/test_rewrites.c places single commits inside one."""

import json

import pyarrow as pa
import pytest

from support.random_tables import mode_properties
from support.samples import output_of, start_python

# A writer has keys of its own, so it knows what they must hold.
WRITER = """
import json, random, sys
import pyarrow as pa
import bergy
from bergy.exceptions import CommitFailedException

table = bergy.connect(sys.argv[1]).load_table("db.t")
writer = int(sys.argv[2])
choose = random.Random(writer)
own = {}

def rows(keys):
    return pa.table({"id": keys, "part": [(key + step) % 3 for key in keys], "step": [step] * len(keys)})

for step in range(24):
    new = [10_000 * writer + 10 * step + n for n in range(4)]
    old = choose.sample(sorted(own), min(2, len(own)))
    deed = ["append", "delete", "upsert", "blind upsert"][step % 4]
    while True:
        try:
            table.refresh()
            if deed == "append":
                table.append(rows(new))
            elif deed == "delete":
                table.delete(f"id IN ({old[0]}, {old[1]})")
            else:
                table.upsert(rows(old + new), ["id"], equality_deletes=deed == "blind upsert")
            break
        except CommitFailedException:
            pass
    own = {key: value for key, value in own.items() if deed == "append" or key not in old}
    own |= dict.fromkeys({"append": new, "delete": []}.get(deed, old + new), step)
print(json.dumps(list(own.items())))
"""

MAINTAINER = """
import pathlib, sys, time
import bergy
from bergy.exceptions import CommitFailedException

maintenance = bergy.connect(sys.argv[1]).load_table("db.t").maintenance
rewrites = [
    lambda: maintenance.rewrite_data_files(min_input_files=2, partial_progress=sys.argv[2] == "True"),
    maintenance.rewrite_position_deletes,
    maintenance.rewrite_manifests,
]
removed = 0
while not pathlib.Path(sys.argv[1], "done").exists():
    for rewrite in rewrites:
        try:
            removed += rewrite().data_files_removed
        except CommitFailedException:
            time.sleep(0.01)
print(removed)
"""


@pytest.mark.parametrize(
    ("version", "mode"), [(2, "copy-on-write"), (2, "merge-on-read"), (3, "merge-on-read")]
)
def test_no_row_is_lost_and_none_comes_back(catalog, warehouse, version, mode):
    properties = mode_properties(version, mode) | {"commit.retry.min-wait-ms": 1}
    schema = pa.schema(dict.fromkeys(["id", "part", "step"], pa.int64()))
    catalog.write("db.t", schema.empty_table(), partition_by=["part"], table_properties=properties)

    maintainers = [start_python(MAINTAINER, warehouse, partial) for partial in (False, True)]
    try:
        writers = [start_python(WRITER, warehouse, writer) for writer in range(3)]
        expected = sorted(tuple(pair) for process in writers for pair in json.loads(output_of(process)))
    finally:
        (warehouse / "done").touch()

    assert sum(int(output_of(process)) for process in maintainers) > 0
    found = catalog.load_table("db.t").scan(selected_fields=["id", "step"]).to_arrow()
    assert sorted(zip(*found.to_pydict().values(), strict=True)) == expected
