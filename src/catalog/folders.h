/* The folders that a table's metadata gives it. Folders and files are compared as
 * bg_location_resolve gives them, so that neither ".." nor a link leads out. */
#ifndef BG_CATALOG_FOLDERS_H
#define BG_CATALOG_FOLDERS_H

#include "spec/metadata.h"

/* NULL adds nothing. */
bergy_status bg_folders_add(bergy_names *folders, const char *folder, bergy_error *error);

/* Its folder, and those that it writes data and metadata to. */
bergy_status bg_folders_add_own(bergy_names *folders, const bergy_metadata *table, bergy_error *error);

bool bg_folders_hold(const bergy_names *folders, const char *resolved);

#endif
