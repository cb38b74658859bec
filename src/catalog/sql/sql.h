/* The SQL catalog, in the layout that PyIceberg and Java's JDBC catalog share, over any database. */
#ifndef BG_CATALOG_SQL_SQL_H
#define BG_CATALOG_SQL_SQL_H

#include "catalog/catalog.h"

/* How a database keeps writers apart. */
typedef struct bg_sql_dialect {
    const char *begin;
    /* Gives "1" once no other session can make or remove names. NULL where `begin` keeps all writers out. */
    const char *lock_names;
    const char *unlock_names; /* NULL where the transaction's end does that */
} bg_sql_dialect;

/* A session of a SQL catalog. The database's own state follows these fields. */
typedef struct bg_sql_session {
    bg_session session;
    /* Runs one statement, with ?1, ?2... bound to `arguments`. Adds each row's columns to `cells`, which
     * may be NULL; a null becomes "". Sets `changed_rows`. */
    bergy_status (*run)(struct bg_sql_session *session, const char *statement, const char *const *arguments,
                        size_t argument_count, bergy_names *cells, bergy_error *error);
    const bg_sql_dialect *dialect;
    int64_t changed_rows;
    bool has_type_column; /* the later layout, in which views share iceberg_tables */
    bool is_in_transaction;
    bool has_locked_names;
    bg_pointer_swap *swaps; /* the last ones tried, in the order in which rows are locked */
    size_t swap_count;
} bg_sql_session;

#define BG_SQL_COMMIT "COMMIT"

/* Makes the two tables where they are missing. `options` follow each one's columns. */
bergy_status bg_sql_create_tables(bg_sql_session *session, const char *options, bergy_error *error);

/* Where the database holds exactly one catalog, takes that one's name. Other kinds keep theirs. */
bergy_status bg_sql_adopt_name(bergy_catalog *catalog, bergy_error *error);

/* Fills in all of a kind but `begin`, `end` and `close`. Ending a session must roll back what is open. */
void bg_sql_fill_kind(bg_catalog_kind *kind);

#endif
