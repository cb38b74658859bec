"""Files that Spark wrote, once a copy-on-write delete has copied their pages."""

import pyarrow.parquet as pq
import pytest

from bergy.expressions import In
from support.samples import local_path

COUNT = 6000
COLUMNS = """
    id, IF(id % 5 = 0, NULL, concat('kind ', id % 7)) AS kind, concat('rare ', id DIV 2 % 900) AS rare,
    IF(id = 3, double('nan'), id / 4) AS score, CAST(id % 50 AS decimal(30, 2)) AS price, id % 3 = 0 AS flag,
    IF(id < 1500, 'same', md5(string(id))) AS fallback,
    unhex(concat_ws('', transform(sequence(1, 4), n -> sha2(string(id * 4 + n), 512)))) AS ballast
"""


def group_sizes(table):
    [task] = table.scan().plan_files()
    footer = pq.read_metadata(local_path(task.file.file_path))
    return [footer.row_group(i).num_rows for i in range(footer.num_row_groups)]


@pytest.mark.parametrize(
    "nested", ["", ", array_repeat(struct(id % 4), int(id % 3)) AS parts"], ids=["vectorised", "nested"]
)
def test_rows_lineage_and_aggregates(spark, catalog, duck, nested):
    name = f"db.copied_{bool(nested)}".lower()
    rows = f"SELECT {COLUMNS} {nested} FROM range(0, {COUNT}, 1, 1)"
    spark.sql(f"""
        CREATE TABLE {name} TBLPROPERTIES (
            'format-version' = '3', 'write.parquet.row-group-size-bytes' = '400000',
            'write.parquet.page-row-limit' = '300', 'write.parquet.dict-size-bytes' = '9000',
            'write.parquet.bloom-filter-enabled.column.id' = 'true',
            'write.parquet.bloom-filter-max-bytes' = '4096'
        ) AS {rows}
    """)
    table = catalog.load_table(name)
    before = group_sizes(table)
    assert len(before) > 2

    gone = [[0, 1, 3, 700], [COUNT - 1]]
    for some in gone:
        table.delete(In("id", some))
    assert group_sizes(table) == [before[0] - 4, *before[1:-1], before[-1] - 1]

    lineage = "id AS _row_id, 1L AS _last_updated_sequence_number"
    kept = f"(SELECT *, {lineage} FROM ({rows}) WHERE id NOT IN {(*gone[0], *gone[1])})"
    for query in (
        "SELECT *, _row_id, _last_updated_sequence_number FROM {} ORDER BY id",
        "SELECT id, _row_id FROM {} WHERE id IN (3, 4, 3000) OR rare = 'rare 0' ORDER BY id",
        "SELECT min(id), max(id), min(score), max(score), count(kind), count(*) FROM {}",
    ):
        found = spark.sql(query.format(name)).collect()
        assert (
            found
            == spark.sql(
                query.replace("*, _row_id, _last_updated_sequence_number", "*").format(kept)
            ).collect()
        )

    source = f"iceberg_scan('{table.metadata_location}')"
    assert (
        duck.sql(f"SELECT count(*), count(*) FILTER (id = _row_id) FROM {source}").fetchone()
        == (COUNT - 5,) * 2
    )
