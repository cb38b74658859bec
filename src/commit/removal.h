/* Taking files out of the manifests that a snapshot inherits, and checking what those hold. */
#ifndef BG_REMOVAL_H
#define BG_REMOVAL_H

#include "commit/new_snapshot.h"

/* The lists are sorted as in file_order.h. */
typedef struct bg_removal {
    bg_file_list removed;  /* one that is not live is a conflict */
    bg_file_list required; /* the same, but these stay */
    bg_file_list refused;  /* a live file whose bg_location_key is here is an error */
    int64_t least_added_sequence_number;
    bool tolerates_missing_deletes; /* among `removed` */
} bg_removal;

/* Replaces the manifests that change. With data files go the delete files that then apply to nothing.
 * `gone` gets all that went, without metrics. */
bergy_status bg_remove_files(const bg_new_snapshot *snapshot, const bg_removal *removal,
                             bg_manifest_list *manifests, bg_file_list *gone, bergy_error *error);

#endif
