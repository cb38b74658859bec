/* A database's SQLAlchemy or JDBC URI, taken apart and decoded. */
#ifndef BG_CATALOG_DATABASE_ADDRESS_H
#define BG_CATALOG_DATABASE_ADDRESS_H

#include "base/properties.h"
#include "catalog/hosts.h"

#define BG_JDBC_PREFIX "jdbc:"
#define BG_JDBC_CREATES_TABLES "jdbc.init-catalog-tables"
#define BG_DATABASE_USER "user"
#define BG_DATABASE_PASSWORD "password"

typedef struct bg_database_address {
    bg_hosts hosts;
    const char *database;
    /* The properties under "jdbc.", and over them the URI's user, password and query. */
    bergy_properties options;
    const char *shown; /* hosts and database, for messages */
} bg_database_address;

bergy_status bg_database_address_parse(const char *uri, const bergy_properties *properties, bg_arena *arena,
                                       bg_database_address *address, bergy_error *error);

/* Whether an option is among names that are set apart by spaces. Case, dashes and underscores do not count.
 */
bool bg_option_is(const char *option, const char *names);

/* The option as a whole number, not negative, times `unit`. */
bergy_status bg_option_number(const bg_property *option, int64_t unit, int64_t *value, bergy_error *error);

#endif
