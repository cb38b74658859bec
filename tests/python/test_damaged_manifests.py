import json
from pathlib import Path

import pyarrow as pa
import pytest

from bergy.exceptions import CorruptFileError
from support.rows import ids
from support.samples import local_path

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


@pytest.mark.parametrize(("version", "kind"), [(2, "delete files"), (3, "deletion vectors")])
def test_deletes_are_not_lost_to_metadata_that_claims_an_older_version(catalog, make_table, version, kind):
    properties = {"format-version": version, "write.delete.mode": "merge-on-read"}
    table = make_table(pa.table({"id": [1, 2, 3]}), properties=properties)
    table.delete("id = 2")
    path = Path(local_path(table.metadata_location))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format-version": version - 1}))
    table = catalog.load_table(table.name())

    with pytest.raises(CorruptFileError, match=f"{kind}, which need format version {version}"):
        table.append(pa.table({"id": [4]})) if version == 2 else table.delete("id < 4")
    assert ids(table.refresh().scan()) == [1, 3]
