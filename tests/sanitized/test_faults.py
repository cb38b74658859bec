"""Tables that only other libraries can write, read by probe.c under the sanitizers."""

import subprocess
from pathlib import Path

import pytest

from support.crafted_tables import CraftedTable
from support.delete_histories import SCHEMA as DELETES_SCHEMA
from support.every_type import ROWS, SCHEMA
from support.other_formats import table_over, write_avro, write_orc

PROBE = Path(__file__).parents[2] / "build/sanitized/tests/probe"
FILES = {
    "plain.orc": (write_orc, {"stripe_size": 1, "batch_size": 25}),
    "old.orc": (write_orc, {"file_version": "0.11", "dictionary_key_size_threshold": 1.0}),
    "compressed.orc": (write_orc, {"compression": "lz4", "compression_strategy": "compression"}),
    "plain.avro": (write_avro, {"sync_interval": 2000}),
}


def probe(*arguments):
    done = subprocess.run([PROBE, *arguments], capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("is_damaged", [False, True], ids=["no memory", "damage"])
@pytest.mark.parametrize("name", FILES)
def test_data_files(tmp_path, name, is_damaged):
    write, options = FILES[name]
    write(tmp_path / name, SCHEMA, ROWS, **options)
    table = table_over(tmp_path / name, SCHEMA, len(ROWS))

    probe(table.metadata_location, "c_long != 0 OR c_string > 'a'", *[tmp_path / name] * is_damaged)


def test_deletes_and_changes_with_no_memory(tmp_path):
    table = CraftedTable(tmp_path, DELETES_SCHEMA.select("id", "word"), version=3)
    rows = {"id": range(9), "word": list("abcabcabc")}
    first, second = table.data(rows), table.data(rows)
    table.commit(first, second)
    deletes = [table.positions([(first, 1)]), *table.vectors([(second, [2])])]
    metadata = table.commit(*deletes, table.equality(["word"], [{"word": "a"}]), table.data(rows))

    probe(metadata, "id > 0 AND _pos != 5")
