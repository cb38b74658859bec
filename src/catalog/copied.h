/* A warehouse folder that was copied or moved with its catalog. Iceberg's locations are absolute, so the
 * copy's tables are still the first folder's files, and changing them there would change or delete the
 * originals. */
#ifndef BG_CATALOG_COPIED_H
#define BG_CATALOG_COPIED_H

#include "catalog/catalog.h"

/* Fails if `file`, which a table's pointer names, has a twin in the warehouse or beside the catalog. */
bergy_status bg_catalog_check_not_copied(const bergy_catalog *catalog, const char *file, bergy_error *error);

#endif
