#include "commit/pipeline_positions.h"

#include "spec/metadata_refs.h"
#include "spec/metadata_update.h"

/* A stored format, which bergy/pipeline/_ledger.py describes. */
#define LEDGER_PREFIX "bergy.pipeline."
#define ROLLED_BACK_PREFIX "bergy.rolled-back."
#define SUMMARY_PIPELINE "bergy.pipeline"
#define SUMMARY_POSITIONS "bergy.positions"
#define UNKNOWN_POSITIONS "null"

static const char *positions_at(const bergy_metadata *table, const bg_snapshot *head, const char *pipeline) {
    for (bg_ancestry at = {table, head}; at.snapshot; bg_ancestry_step(&at)) {
        const char *publisher = bergy_properties_get(&at.snapshot->summary, SUMMARY_PIPELINE);
        const char *positions = bergy_properties_get(&at.snapshot->summary, SUMMARY_POSITIONS);
        if (publisher && positions && strcmp(publisher, pipeline) == 0) {
            return positions;
        }
    }
    return UNKNOWN_POSITIONS;
}

bergy_status bg_pipeline_positions_follow(bergy_metadata *draft, const bg_snapshot *old_head,
                                          bergy_error *error) {
    const bg_snapshot *head = bg_metadata_head(draft, BG_MAIN_BRANCH);
    /* Across a gap that expiry has left, there may have been any number of runs. */
    const bool is_one_line = head && old_head &&
                             (bg_metadata_is_ancestor(draft, head->id, old_head) ||
                              bg_metadata_is_ancestor(draft, old_head->id, head));
    bergy_properties notes = {0};
    for (size_t i = 0; i < draft->properties.count; i++) {
        const char *key = draft->properties.items[i].key;
        if (strncmp(key, LEDGER_PREFIX, strlen(LEDGER_PREFIX)) != 0) {
            continue;
        }
        const char *pipeline = key + strlen(LEDGER_PREFIX);
        const char *positions = positions_at(draft, head, pipeline);
        if (!is_one_line || strcmp(positions, positions_at(draft, old_head, pipeline)) != 0) {
            const char *note = bg_arena_format(&draft->arena, ROLLED_BACK_PREFIX "%s", pipeline);
            BG_TRY_ALLOC(note && bg_properties_set(&notes, &draft->arena, note, positions), error);
        }
    }
    return notes.count > 0 ? bg_metadata_update_properties(draft, &notes, NULL, 0, error) : BERGY_OK;
}
