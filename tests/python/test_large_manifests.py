"""A large manifest is read in parts, side by side."""

from pathlib import Path

import pytest
from pyiceberg.schema import Schema
from pyiceberg.types import LongType, NestedField

from bergy.exceptions import CorruptFileError
from bergy.table import StaticTable
from support.crafted_tables import CraftedTable

COUNT = 9_000
SYNC_SIZE = 16


@pytest.fixture
def metadata(tmp_path):
    table = CraftedTable(tmp_path, Schema(NestedField(1, "id", LongType())))
    model = table.data({"id": [1]})
    return table.commit(*({**model, "record_count": number + 1} for number in range(COUNT)))


def test_each_file_is_planned_once_and_in_order(metadata):
    scan = StaticTable.from_metadata(metadata).scan()

    assert [task.file.record_count for task in scan.plan_files()] == list(range(1, COUNT + 1))
    assert (scan.explain().manifests_read, scan.explain().files_total) == (1, COUNT)


@pytest.mark.parametrize("beyond_a_block", [0, 5])
def test_a_cut_is_noticed(metadata, beyond_a_block):
    path = max(Path(metadata).parent.glob("*.avro"), key=lambda path: path.stat().st_size)
    content = path.read_bytes()
    end = content.index(content[-SYNC_SIZE:], len(content) * 3 // 4) + SYNC_SIZE
    path.write_bytes(content[: end + beyond_a_block])

    with pytest.raises(CorruptFileError, match="cut off"):
        StaticTable.from_metadata(metadata).scan().count()
