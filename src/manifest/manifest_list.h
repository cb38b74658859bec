/* The manifests of a snapshot. */
#ifndef BG_MANIFEST_MANIFEST_LIST_H
#define BG_MANIFEST_MANIFEST_LIST_H

#include "manifest/manifest.h"

/* Zeroed is empty. */
typedef struct bg_manifest_list {
    bg_manifest *items;
    size_t count;
} bg_manifest_list;

/* False when out of memory. */
bool bg_manifest_list_add(bg_manifest_list *list, const bg_manifest *manifest, bg_arena *arena);

/* Copies all that the manifest points to into the arena. False when out of memory. */
bool bg_manifest_keep(bg_manifest *manifest, bg_arena *arena);

/* Adds the snapshot's manifests. Counts that an early writer left out are found by reading the manifest. */
bergy_status bg_manifest_list_read(const bg_storage *storage, const bergy_metadata *table,
                                   const bg_snapshot *snapshot, bg_arena *arena, bg_manifest_list *list,
                                   bergy_error *error);

/* Gives first row ids, from `first` on, to the data manifests that have none. Returns how many it used up. */
int64_t bg_manifest_list_assign_row_ids(bg_manifest_list *list, int64_t first);
/* Stores the list where the snapshot says. New manifests take its sequence number. */
bergy_status bg_manifest_list_write(const bg_storage *storage, const bergy_metadata *table,
                                    const bg_snapshot *snapshot, const bg_manifest_list *list,
                                    bergy_error *error);

#endif
