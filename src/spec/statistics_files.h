/* The statistics files that table metadata lists, at most one of each kind for a snapshot. Bergy does not use
 * them, so they are among the members that are kept as text. */
#ifndef BG_SPEC_STATISTICS_FILES_H
#define BG_SPEC_STATISTICS_FILES_H

#include "spec/metadata.h"

/* Checks the JSON form of a table statistics file, as Java would on reading it. */
bergy_status bg_statistics_file_check(const bg_json *file, int64_t *snapshot_id, bergy_error *error);

/* A snapshot's table statistics file, in the arena, or NULL. */
bergy_status bg_metadata_find_statistics(const bergy_metadata *table, int64_t snapshot_id, bg_arena *arena,
                                         const bg_json **file, bergy_error *error);

/* Replaces a snapshot's table statistics file, or with NULL removes it. */
bergy_status bg_metadata_set_statistics(bergy_metadata *draft, int64_t snapshot_id, const bg_json *file,
                                        bergy_error *error);

typedef bool bg_snapshot_test(const void *context, int64_t snapshot_id);

/* Removes the table and partition statistics of the snapshots that pass the test. */
bergy_status bg_metadata_remove_statistics(bergy_metadata *draft, bg_snapshot_test *is_removed,
                                           const void *context, bergy_error *error);

/* `file` is NULL where it was removed. Returning false ends the visit. */
typedef bool bg_statistics_visitor(void *context, int64_t snapshot_id, const bg_json *file);

/* Visits the table statistics that a draft changed, but for those that went with their snapshots. False when
 * the visitor ended it, or when out of memory. */
bool bg_draft_visit_statistics(const bergy_metadata *base, const bergy_metadata *draft,
                               bg_statistics_visitor *visit, void *context);

#endif
