/* Snapshot summaries, with Java's keys. */
#ifndef BG_COMMIT_SUMMARY_H
#define BG_COMMIT_SUMMARY_H

#include "spec/data_file.h"
#include "spec/metadata.h"

/* Sets what the added files count to, and with at most `partition_limit` partitions, each one's counts. */
bergy_status bg_summary_add_files(bergy_properties *summary, const bergy_file *files, size_t count,
                                  size_t partition_limit, bg_arena *arena, bergy_error *error);

/* Sets the totals from those of the parent, which may be NULL. One that the parent lacks stays unknown. */
bergy_status bg_summary_add_totals(bergy_properties *summary, const bg_snapshot *parent, bg_arena *arena,
                                   bergy_error *error);

/* Whether a key is one that commits compute, and callers therefore may not set. */
bool bg_summary_is_reserved(const char *key);

#endif
