/* Merging small manifests as a snapshot is made, by Java's rules. */
#ifndef BG_COMMIT_MERGE_H
#define BG_COMMIT_MERGE_H

#include "commit/settings.h"
#include "commit/transaction.h"
#include "manifest/manifest_list.h"

#define BG_MANIFEST_SUFFIX "-m0"

typedef struct bg_merge {
    bergy_transaction *transaction;
    const bergy_metadata *table;
    int64_t snapshot_id;
    bg_arena *arena;
} bg_merge;

/* `all` has the newest manifests first, and so will `merged` within each spec. */
bergy_status bg_merge_manifests(const bg_merge *merge, const bg_manifest_list *all, bg_manifest_list *merged,
                                bergy_error *error);

#endif
