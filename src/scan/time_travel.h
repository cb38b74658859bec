/* Which snapshots a scan reads, and with which schema. */
#ifndef BG_SCAN_TIME_TRAVEL_H
#define BG_SCAN_TIME_TRAVEL_H

#include <bergy/scan.h>

#include "spec/metadata.h"

/* The snapshot is NULL for a table that has none yet. Replacing a table can give a partition column a new
 * type under its old id: for a snapshot from before that, `*table` is swapped for a view with the old types.
 */
bergy_status bg_choose_snapshot(bergy_metadata **table, const bergy_scan_options *options,
                                const bg_snapshot **snapshot, const bg_schema **schema, bergy_error *error);

/* What made a snapshot current last, at or before a time; or NULL. */
const bg_snapshot_log_entry *bg_snapshot_log_at(const bergy_metadata *table, int64_t time_ms);

/* A line of descent, the oldest first. */
typedef struct bg_lineage {
    const bg_snapshot **snapshots;
    size_t count;
} bg_lineage;

/* The snapshot, which may be NULL, and those of its ancestors that have not expired. */
bergy_status bg_lineage_of(const bergy_metadata *table, const bg_snapshot *last, bg_arena *arena,
                           bg_lineage *lineage, bergy_error *error);

/* Drops the snapshots before the start that the options give. */
bergy_status bg_lineage_narrow(bg_lineage *lineage, const bergy_scan_options *options, bergy_error *error);

void bg_lineage_keep_appends(bg_lineage *lineage);

#endif
