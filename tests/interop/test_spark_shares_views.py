"""Views and statistics files, between Bergy and Spark on Java's JDBC catalog."""

import pyarrow as pa
import pytest

from support.shared_catalogs import SCHEMA, rows, view_version


@pytest.fixture(scope="module")
def source(catalog):
    catalog.write("db.viewed", rows(1, 2, 3))
    return catalog.load_table("db.viewed")


def test_spark_queries_replaces_and_drops_our_view(catalog, spark, source):
    created = catalog.create_view("db.our_view", SCHEMA, view_version("SELECT id FROM viewed WHERE id > 1"))
    assert sorted(row.id for row in spark.sql("SELECT * FROM db.our_view").collect()) == [2, 3]
    assert "our_view" in [row.viewName for row in spark.sql("SHOW VIEWS IN db").collect()]

    spark.sql("CREATE OR REPLACE VIEW db.our_view AS SELECT id, 'x' AS mark FROM db.viewed")
    view = catalog.load_view("db.our_view")
    assert (view.uuid(), view.version(1)) == (created.uuid(), created.current_version())
    assert (view.schema().column_names, [entry.version_id for entry in view.history()]) == (
        ["id", "mark"],
        [1, 2],
    )

    spark.sql("DROP VIEW db.our_view")
    assert not catalog.view_exists("db.our_view")


def test_we_read_and_drop_sparks_view(catalog, spark, source):
    spark.sql(
        "CREATE VIEW db.their_view (n COMMENT 'how many') COMMENT 'ü' AS SELECT count(*) FROM db.viewed"
    )
    view = catalog.load_view("db.their_view")
    assert (view.sql_for("spark").sql, view.properties["comment"]) == ("SELECT count(*) FROM db.viewed", "ü")
    assert (view.schema().as_arrow().types, view.schema().fields[0].doc) == ([pa.int64()], "how many")
    assert ("db", "their_view") in set(catalog.list_views("db")) - set(catalog.list_tables("db"))

    catalog.drop_view("db.their_view")
    assert not spark.catalog.tableExists("db.their_view")


def test_statistics_that_spark_computed_are_removed_and_set_again(spark, java_table, source):
    def javas():
        files = java_table("db.viewed").statisticsFiles()
        return [(file.path(), file.blobMetadata()[0].properties()["ndv"]) for file in files]

    spark.sql("CALL system.compute_table_stats('db.viewed')")
    (file,) = source.refresh().metadata.statistics
    source.update_statistics().remove_statistics(file.snapshot_id).commit()
    assert javas() == []
    source.update_statistics().set_statistics(file).commit()
    assert javas() == [(file.statistics_path, "3")]
