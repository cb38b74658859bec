"""Tables that Spark wrote verify without a problem, and it reads them alike after a run."""

import pytest


@pytest.mark.parametrize(
    ("version", "file_format"), [(2, "parquet"), (3, "parquet"), (2, "orc"), (2, "avro")]
)
def test_a_table_of_spark_is_sound_before_and_after_a_run(spark, spark_rows, catalog, version, file_format):
    name = f"db.routine_{file_format}{version}"
    spark.sql(
        f"CREATE TABLE {name} USING iceberg PARTITIONED BY (bucket(2, id)) TBLPROPERTIES ("
        f"'format-version'='{version}', 'write.format.default'='{file_format}', "
        "'write.delete.mode'='merge-on-read', 'history.expire.max-snapshot-age-ms'='1') "
        f"AS SELECT * FROM {spark_rows}"
    )
    spark.sql(f"DELETE FROM {name} WHERE id % 3 < 2")
    spark.sql(f"CALL system.compute_table_stats(table => '{name}', columns => array('id'))")
    rows = str(spark.sql(f"SELECT * FROM {name} ORDER BY id").selectExpr("to_json(struct(*))").collect())
    table = catalog.load_table(name)
    maintenance = table.maintenance

    report = maintenance.verify(deep=True)
    assert (report.problems, report.statistics_files) == ((), 1)
    assert "deleted_rows" in [finding.name for finding in maintenance.health().findings]
    with table.transaction() as transaction:
        transaction.remove_properties("write.format.default")
    maintenance.run()

    assert maintenance.verify(deep=True).problems == ()
    assert maintenance.health().findings == ()
    spark.sql(f"REFRESH TABLE {name}")
    assert (
        str(spark.sql(f"SELECT * FROM {name} ORDER BY id").selectExpr("to_json(struct(*))").collect()) == rows
    )


def test_the_past_of_a_replaced_table_is_sound(spark, catalog):
    for verb, kind in [("CREATE", "int"), ("REPLACE", "string")]:
        spark.sql(
            f"{verb} TABLE db.routine_replaced USING iceberg PARTITIONED BY (p) "
            f"AS SELECT id, CAST(id AS {kind}) p FROM range(3)"
        )
    report = catalog.load_table("db.routine_replaced").maintenance.verify(deep=True)
    assert (report.problems, report.rows_decoded) == ((), 6)
