/* The manifests of the files that a snapshot adds. */
#ifndef BG_ADDITIONS_H
#define BG_ADDITIONS_H

#include "commit/new_snapshot.h"

/* Writes manifests of up to the target size for each spec and content, and adds them to `list`. */
bergy_status bg_write_additions(const bg_new_snapshot *snapshot, bg_file_list added, bg_manifest_list *list,
                                bergy_error *error);

#endif
