"""Spark plays random histories, and after each change Bergy finds what Spark finds.

BERGY_SEEDS=3-9 plays those seeds in place of seed 0.
"""

import pytest

from support.histories import History
from support.random_tables import MODES, mode_properties, seeds
from support.spark_answers import check_the_past, play


@pytest.mark.parametrize("seed", seeds(usual="0"))
@pytest.mark.parametrize(("version", "mode"), MODES)
@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_we_follow_a_random_history(spark, java_table, catalog, file_format, version, mode, seed):
    name = f"db.history_{file_format}_{version}_{mode[:4]}_{seed}"
    # An upgraded table mixes position deletes with vectors, and files with and without row ids.
    upgrades = version == 3 and (seed + (file_format == "orc")) % 2 == 1
    properties = {
        "write.format.default": file_format,
        "write.parquet.page-row-limit": 2,
        "write.delete.granularity": ["file", "partition"][(seed + (file_format == "avro")) % 2],
        **mode_properties(2 if upgrades else version, mode),
    }
    history = History(spark, java_table, catalog, name, name, properties)
    extra = [history.upgrade] if upgrades else []
    if mode == "merge-on-read":
        extra += [history.delete_by_equality, history.delete_by_equality, history.compact_deletes]
    else:
        extra += [history.compact_manifests]

    try:
        answers = play(spark, history, history.steps(*extra))
        check_the_past(history.table, answers)
    except Exception:
        print(*history.log, sep="\n")
        raise
