/* Merging small manifests as a snapshot is made, by Java's rules. */
#ifndef BG_MERGE_H
#define BG_MERGE_H

#include "commit/new_snapshot.h"

/* `all` has the newest manifests first, and so will `merged` within each spec and content. */
bergy_status bg_merge_manifests(const bg_new_snapshot *snapshot, const bg_manifest_list *all,
                                bg_manifest_list *merged, bergy_error *error);

#endif
