from pathlib import Path

import pyarrow as pa
import pytest

from bergy.exceptions import CorruptFileError

SYNC_SIZE = 16


@pytest.mark.parametrize("pattern", ["*-m0.avro", "snap-*.avro"])
def test_an_avro_file_cut_between_its_blocks_is_not_taken_for_whole(make_table, pattern):
    table = make_table(pa.table({"id": [1, 2]}))
    (path,) = Path(table.location().removeprefix("file://"), "metadata").glob(pattern)
    content = path.read_bytes()
    path.write_bytes(content[: content.index(content[-SYNC_SIZE:]) + SYNC_SIZE])

    with pytest.raises(CorruptFileError, match="cut off"):
        table.scan().count()
    if pattern.startswith("snap"):
        with pytest.raises(CorruptFileError, match="cut off"):
            table.append(pa.table({"id": [3]}))
