/* Snapshot summaries, with Java's keys. */
#ifndef BG_SUMMARY_H
#define BG_SUMMARY_H

#include "spec/data_file.h"
#include "spec/metadata.h"

typedef struct bg_summary_request {
    bg_file_list added;
    bg_file_list removed;
    const bg_snapshot *parent; /* or NULL; a total that it lacks stays unknown */
    size_t partition_limit;    /* with at most so many changed partitions, each one's counts are set too */
} bg_summary_request;

/* Sets the counts and the totals. */
bergy_status bg_summary_count(bergy_properties *summary, const bg_summary_request *request, bg_arena *arena,
                              bergy_error *error);

/* Whether a key is one that commits compute, and callers therefore may not set. */
bool bg_summary_is_reserved(const char *key);

#endif
