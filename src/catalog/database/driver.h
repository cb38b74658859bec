/* What each database server supplies. */
#ifndef BG_CATALOG_DATABASE_DRIVER_H
#define BG_CATALOG_DATABASE_DRIVER_H

#include "catalog/connections.h"
#include "catalog/database/address.h"
#include "catalog/sql/sql.h"

/* After this long, the server ends a silent transaction, so that a writer that hangs frees its locks. */
#define BG_IDLE_TRANSACTION_SECONDS "600"

/* The driver's own state follows these fields. */
typedef struct bg_database_connection {
    bg_connection connection;
    const char *table_options; /* for CREATE TABLE */
    int64_t changed_rows;
    bool is_broken;
} bg_database_connection;

typedef struct bg_database {
    bg_database_address address;
    bg_connections connections;
    void *settings; /* the driver's */
} bg_database;

typedef struct bg_database_driver {
    const char *name;
    bg_sql_dialect dialect;
    /* Gives a row "catalog_name" for each of the catalog's tables, and one more if there is `iceberg_type`.
     */
    const char *layout_query;

    /* Loads the library, and makes settings of the options. */
    bergy_status (*configure)(bg_database *database, bg_arena *arena, bergy_error *error);
    bergy_status (*connect)(const bg_database *database, bg_database_connection **connection,
                            bergy_error *error);
    /* As a session's `run`. A deadlock or a duplicate key is BERGY_COMMIT_CONFLICT. */
    bergy_status (*run)(bg_database_connection *connection, const char *statement,
                        const char *const *arguments, size_t argument_count, bergy_names *cells,
                        bergy_error *error);
} bg_database_driver;

extern const bg_database_driver bg_postgresql_driver;
extern const bg_database_driver bg_mariadb_driver;

static inline int64_t bg_whole_seconds(int64_t milliseconds) {
    return BG_MIN((milliseconds + 999) / 1000, INT32_MAX / 1000);
}

#endif
