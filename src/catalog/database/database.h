/* The SQL catalog on a server: PostgreSQL, MySQL or MariaDB. */
#ifndef BG_CATALOG_DATABASE_DATABASE_H
#define BG_CATALOG_DATABASE_DATABASE_H

#include "catalog/catalog.h"

/* Whether a SQLAlchemy or JDBC URI names one of them. */
bool bg_is_database_uri(const char *uri);

/* Gives the catalog its kind, connects, and makes the catalog's tables where they are missing. */
bergy_status bg_database_catalog_open(bergy_catalog *catalog, const char *uri, bergy_error *error);

#endif
