"""Spark uses a table while an audit of it runs."""

import pytest

from bergy import checks
from support.audits import once, reloaded, rows
from support.random_tables import mode_properties
from support.reachable import DAY_MS, aged
from support.rows import ids


@pytest.mark.parametrize("version", [2, 3])
def test_spark_reads_expires_and_writes_during_an_audit(spark, catalog, version):
    name = f"db.audited_{version}"
    properties = {**mode_properties(version, "merge-on-read"), "history.expire.max-ref-age-ms": DAY_MS}
    catalog.write(name, rows(1, 2), table_properties=properties)
    table = aged(catalog.load_table(name), 400)

    def spark_ids(ref):
        spark.sql(f"REFRESH TABLE {name}")
        return sorted(row.id for row in spark.sql(f"SELECT id FROM {name} VERSION AS OF '{ref}'").collect())

    def expire():
        spark.sql(f"REFRESH TABLE {name}")
        spark.sql(f"CALL system.expire_snapshots('{name}', TIMESTAMP '2100-01-01 00:00:00')")
        assert staged.branch in reloaded(table).refs()

    insert = once(lambda: spark.sql(f"INSERT INTO {name} VALUES (8, 'a')"))
    with table.audit([checks.unique("id"), insert]) as staged:
        expire()
        staged.append(rows(3))
        staged.delete("id = 1")
        expire()
        assert (spark_ids("main"), spark_ids(staged.branch)) == ([1, 2], [2, 3])

    assert spark_ids("main") == [2, 3, 8]
    spark.sql(f"INSERT INTO {name} VALUES (9, 'a')")
    assert ids(table.refresh().scan()) == [2, 3, 8, 9]
    if version == 3:
        assert spark.sql(f"SELECT DISTINCT _row_id FROM {name}").count() == 4
