/* Statements and transactions of the SQL catalog.
 *
 * On a server, a commit locks only its tables' rows, which holds other engines off too. Whatever makes or
 * removes a name first takes one lock for the whole database. Rows are locked after it, in order of name. */
#ifndef BG_CATALOG_SQL_QUERY_H
#define BG_CATALOG_SQL_QUERY_H

#include "catalog/sql/sql.h"

#define BG_SQL_TABLES "iceberg_tables"
#define BG_SQL_PROPERTIES "iceberg_namespace_properties"
#define BG_SQL_ITS_TABLES " WHERE catalog_name = ?1 AND table_namespace = ?2"

/* A statement's subject: ?1 is the catalog, ?2 the namespace, and ?3 the table if there is one. */
typedef struct bg_sql_query {
    bg_sql_session *sql;
    const bg_name *name;
    const char *namespace_name;
    bergy_names cells;
    bergy_error *error;
} bg_sql_query;

bergy_status bg_sql_prepare(bg_session *session, const bg_name *name, bg_sql_query *subject,
                            bergy_error *error);
/* The cells live in the session's arena. */
bergy_status bg_sql_run(bg_sql_query *subject, const char *statement, const char *third, const char *fourth,
                        const char *fifth);
bergy_status bg_sql_begin_transaction(bg_sql_session *sql, bergy_error *error);
bergy_status bg_sql_lock_names(bg_sql_session *sql, bergy_error *error);
/* Commits after success, and else rolls back. */
bergy_status bg_sql_end_change(bg_sql_session *sql, bergy_status status, bergy_error *error);
bergy_status bg_sql_prepare_change(bg_session *session, const bg_name *name, bg_sql_query *subject,
                                   bergy_error *error);

#endif
