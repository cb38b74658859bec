/* The two tables that PyIceberg and Java's JDBC catalog make too. */
#include "catalog/sql/query.h"

static bergy_status create_table(bg_sql_session *session, const char *statement, const char *options,
                                 bergy_error *error) {
    const char *whole = bg_arena_format(&session->session.arena, "%s%s", statement, options);
    BG_TRY_ALLOC(whole, error);
    return session->run(session, whole, NULL, 0, NULL, error);
}

bergy_status bg_sql_create_tables(bg_sql_session *session, const char *options, bergy_error *error) {
    static const char tables[] =
        "CREATE TABLE IF NOT EXISTS " BG_SQL_TABLES
        " (catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL,"
        " table_name VARCHAR(255) NOT NULL, metadata_location VARCHAR(1000), previous_metadata_location "
        "VARCHAR(1000),"
        " iceberg_type VARCHAR(5), PRIMARY KEY (catalog_name, table_namespace, table_name))";
    static const char properties[] = "CREATE TABLE IF NOT EXISTS " BG_SQL_PROPERTIES
                                     " (catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL,"
                                     " property_key VARCHAR(255) NOT NULL, property_value VARCHAR(1000), "
                                     "PRIMARY KEY (catalog_name, namespace, property_key))";
    BG_TRY(bg_sql_lock_names(session, error));
    bergy_status status = create_table(session, tables, options, error);
    if (status == BERGY_OK) {
        status = create_table(session, properties, options, error);
    }
    return bg_sql_end_change(session, status, error);
}
