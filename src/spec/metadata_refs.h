/* Refs and the history behind them: questions, and changes to a draft of table metadata. */
#ifndef BG_SPEC_METADATA_REFS_H
#define BG_SPEC_METADATA_REFS_H

#include "spec/metadata.h"

/* Steps from a snapshot through its ancestors, even where damaged parents form a circle:
 * `for (bg_ancestry at = {table, head}; at.snapshot; bg_ancestry_step(&at))`. */
typedef struct bg_ancestry {
    const bergy_metadata *table;
    const bg_snapshot *snapshot;
    size_t steps;
} bg_ancestry;

static inline void bg_ancestry_step(bg_ancestry *at) {
    at->snapshot =
        ++at->steps < at->table->snapshot_count ? bg_metadata_parent(at->table, at->snapshot) : NULL;
}

/* Whether the snapshot is `head`, which may be NULL, or one of its ancestors. */
bool bg_metadata_is_ancestor(const bergy_metadata *table, int64_t snapshot_id, const bg_snapshot *head);

/* Adds the ref, or replaces the one of its name. Its snapshot must exist. The name is copied. */
bergy_status bg_metadata_set_ref(bergy_metadata *draft, const bg_ref *ref, bergy_error *error);

/* A missing ref is no error. */
bergy_status bg_metadata_remove_ref(bergy_metadata *draft, const char *name, bergy_error *error);

/* With them go their refs, their statistics, and the snapshot log up to their last entry: a gap in it would
 * mislead time travel. Unknown ids are passed over. */
bergy_status bg_metadata_remove_snapshots(bergy_metadata *draft, const int64_t *ids, size_t count,
                                          bergy_error *error);

#endif
