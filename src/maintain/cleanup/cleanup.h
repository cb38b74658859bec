/* What expiry, sweeping and orphan removal share. Each names suspects, spares those that the kept snapshots
 * reach, and deletes the rest. So memory grows with the suspects, and any doubt spares a file. */
#ifndef BG_MAINTAIN_CLEANUP_CLEANUP_H
#define BG_MAINTAIN_CLEANUP_CLEANUP_H

#include <bergy/cleanup.h>

#include "base/calendar.h"
#include "catalog/table.h"

#define BG_MILLIS_PER_DAY (BG_SECONDS_PER_DAY * BG_MILLIS_PER_SECOND)

typedef struct bg_cleanup {
    bergy_table *table;
    bergy_cleanup_options options; /* with no time given, `older_than_ms` is 3 days ago */
    int64_t now_ms;
    bergy_metadata *version; /* that the work reads; work that moves on replaces it */
    bool has_committed;
    bergy_maintenance_report report;
    bergy_cleanup_details details;
} bg_cleanup;

/* Runs `work` as the body of a public function. It starts afresh if snapshots expire under it,
 * as when another cleanup runs, and nothing is committed yet. */
bergy_status bg_cleanup_run(bergy_status (*work)(bg_cleanup *cleanup, bergy_error *error), bergy_table *table,
                            const bergy_cleanup_options *options, bergy_maintenance_report *report,
                            bergy_cleanup_details *details, bergy_error *error);

bergy_status bg_cleanup_check_allowed(const bg_cleanup *cleanup, const bergy_metadata *table,
                                      bergy_error *error);

/* As bg_parallel_requests, but reports to the monitor on the way. */
bergy_status bg_cleanup_for_each(const bg_cleanup *cleanup, size_t count,
                                 bergy_status (*body)(void *context, size_t index, bergy_error *error),
                                 void *context, bergy_error *error);

/* What to take from a version of the table: flags by the places of its refs and snapshots. */
typedef struct bg_retirement {
    bool *keeps_ref;
    bool *keeps_snapshot;
} bg_retirement;

/* Sets the flags, which start false, at each attempt. */
typedef bergy_status (*bg_retirement_rule)(const bg_cleanup *cleanup, const bergy_metadata *table,
                                           const bg_retirement *choice, bg_arena *scratch,
                                           bergy_error *error);

/* Commits the removal of what the rule does not keep, and then deletes the files that only that reached. */
bergy_status bg_retire(bg_cleanup *cleanup, bg_retirement_rule rule, bergy_error *error);

#endif
