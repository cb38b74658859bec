/* The files that a table may delete unasked, whatever its metadata names. They lie in its own folders, once
 * links and ".." are resolved, but neither loose in a folder that holds the whole warehouse, nor in the data
 * or metadata folder of another table. */
#ifndef BG_CATALOG_TERRITORY_H
#define BG_CATALOG_TERRITORY_H

#include "catalog/catalog.h"

/* For one thread. Set the first three fields, and release it after a failure too. */
typedef struct bg_territory {
    const bergy_catalog *catalog;
    const bg_storage *storage;
    const bergy_metadata *table;

    bergy_names folders; /* resolved, with the table's location first */
    const char *warehouse;
    bergy_properties verdicts; /* on the folders that may be another table's */
} bg_territory;

/* It asks the store only about a file outside the usual `data` and `metadata`, and then once for a folder.
 * `resolved` is what bg_location_resolve gives for the file, or NULL where that is not at hand. */
bergy_status bg_territory_holds(bg_territory *territory, const char *file, const char *resolved, bool *holds,
                                bergy_error *error);

void bg_territory_release(bg_territory *territory);

/* Whether a file has the name of an embedded catalog's database, or of a journal of it. */
bool bg_is_catalog_file(const bergy_catalog *catalog, const char *file);

#endif
