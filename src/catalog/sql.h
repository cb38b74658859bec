/* The SQL catalog, in the layout that PyIceberg and Java's JDBC catalog share, over any database. */
#ifndef BG_CATALOG_SQL_H
#define BG_CATALOG_SQL_H

#include "catalog/catalog.h"

/* A session of a SQL catalog. The database's own state follows these fields. */
typedef struct bg_sql_session {
    bg_session session;
    /* Runs one statement, with ?1, ?2... bound to `arguments`. Adds each row's columns to `cells`, which
     * may be NULL; a null becomes "". Sets `changed_rows`. */
    bergy_status (*run)(struct bg_sql_session *session, const char *statement, const char *const *arguments,
                        size_t argument_count, bergy_names *cells, bergy_error *error);
    const char *begin_statement; /* takes the write lock */
    int64_t changed_rows;
    bool has_type_column; /* the later layout, in which views share iceberg_tables */
    bool is_in_transaction;
} bg_sql_session;

/* Makes the two tables where they are missing. */
bergy_status bg_sql_create_tables(bg_sql_session *session, bergy_error *error);

/* The names of the catalogs in the database. */
bergy_status bg_sql_list_catalogs(bg_sql_session *session, bergy_names *names, bergy_error *error);

/* Fills in all of a kind but `begin`, `end` and `close`. Ending a session must roll back what is open. */
void bg_sql_fill_kind(bg_catalog_kind *kind);

#endif
