/* The SQL catalog on a SQLite file. */
#ifndef BG_CATALOG_SQLITE_H
#define BG_CATALOG_SQLITE_H

#include "catalog/catalog.h"

typedef enum bg_sqlite_creation {
    BG_SQLITE_CREATE_NOW,
    BG_SQLITE_CREATE_ON_WRITE, /* with its folder; until then, the catalog is empty */
} bg_sqlite_creation;

/* Gives the catalog its kind. An empty path is a catalog in memory. */
bergy_status bg_sqlite_catalog_open(bergy_catalog *catalog, const char *path, bg_sqlite_creation creation,
                                    bergy_error *error);

/* From another handle's `sqlite_path`. No file is touched until the catalog is used. */
bergy_status bg_sqlite_catalog_reopen(bergy_catalog *catalog, const char *path, bergy_error *error);

/* Makes sure that power loss cannot undo the commits seen so far. A commit shows once its journal is gone,
 * and its writer may die, or fail, before it has synced that. Does nothing for other kinds of catalog. */
bergy_status bg_sqlite_catalog_sync(const bergy_catalog *catalog, bergy_error *error);

#endif
