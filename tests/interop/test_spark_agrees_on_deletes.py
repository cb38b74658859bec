"""Java reads the tables that tests/python/test_deletes.py judges by the spec, metadata columns included."""

import pytest

from support.delete_histories import FLAT_KEYS, History

LINEAGE = ("_row_id", "_last_updated_sequence_number")


@pytest.mark.parametrize("seed", range(4))
def test_spark_finds_the_same_rows_and_metadata_columns(spark, catalog, tmp_path, seed):
    history = History(tmp_path, seed, FLAT_KEYS)
    metadata, rows = history.snapshots[-1]
    table = catalog.register_table(f"db.mixed_deletes_{seed}", metadata)
    columns = [name for name in rows[0] if history.table.version >= 3 or name not in LINEAGE]

    theirs = spark.sql(f"SELECT {', '.join(columns)} FROM db.mixed_deletes_{seed}").toArrow()
    ours = table.scan(selected_fields=tuple(columns)).to_arrow()
    assert len(ours) == len(rows)
    assert ours.sort_by("id").to_pylist() == theirs.sort_by("id").to_pylist()
