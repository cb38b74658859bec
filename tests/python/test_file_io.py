"""FileIO on local files. tests/services/test_behaviour.py has the object stores."""

import os
import pickle

import pyarrow.parquet as pq
import pytest

from bergy.io import load_file_io
from support.shared_catalogs import rows


def test_a_large_file_reads_in_pieces_and_from_its_end(tmp_path):
    content = os.urandom(3_000_000)
    (tmp_path / "big").write_bytes(content)
    with load_file_io().new_input(tmp_path / "big").open() as stream:
        assert b"".join(iter(lambda: stream.read(700_001), b"")) == content
        stream.seek(-5, os.SEEK_END)
        assert (stream.tell(), stream.read(9), stream.read()) == (len(content) - 5, content[-5:], b"")


def test_an_unfinished_write_leaves_the_old_file(tmp_path):
    (tmp_path / "note").write_text("old")
    file = load_file_io().new_output(tmp_path / "note")
    with pytest.raises(ZeroDivisionError), file.create(overwrite=True) as stream:
        stream.write(b"half" * (1 // 0))
    file.create(overwrite=True).write(b"never closed")
    assert (tmp_path / "note").read_text() == "old"


def test_a_pickled_io_reads_pickled_files_and_snapshots(make_table):
    table = make_table(rows(1, 2))
    values = (table.io, table.scan().plan_files()[0].file, table.current_snapshot())
    io, file, snapshot = pickle.loads(pickle.dumps(values))
    assert (file, file.upper_bounds) == (values[1], values[1].upper_bounds)
    assert pq.read_table(io.new_input(file.file_path).open())["id"].to_pylist() == [1, 2]
    assert [entry.data_file for entry in snapshot.manifests(io)[0].fetch_manifest_entry(io)] == [file]
