/* What the rewrites share: the version that they start from, its files, and commits that replace some of
 * them. */
#ifndef BG_COMPACT_REWRITE_H
#define BG_COMPACT_REWRITE_H

#include "change/target.h"

#include <bergy/compact.h>

#define BG_OPTION_REWRITE_ALL "rewrite-all"

typedef struct bg_rewrite {
    bergy_table *table;
    bergy_rewrite_options options;
    bergy_metadata *start;
    const bg_snapshot *head; /* NULL for an empty table */
    /* A change that is never staged, through which the start is read. Its arena serves the whole rewrite. */
    bg_change reading;
    bg_target target;
    bergy_maintenance_report report;
    bergy_error *error;
} bg_rewrite;

/* Runs `body` on the newest version. `option_keys` ends with NULL, and `subject` is for errors: "manifests".
 */
bergy_status bg_rewrite_run(bergy_status (*body)(bg_rewrite *rewrite), const char *const *option_keys,
                            const char *subject, bergy_table *table, const bergy_rewrite_options *options,
                            bergy_maintenance_report *report, bergy_error *error);

/* Commits what `fill` puts in a change, unless that is nothing, and counts it in the report. The change
 * stands on the start, so all that was committed since is checked for conflicts. New files take the start's
 * sequence number, and newer equality deletes therefore still reach them. */
bergy_status bg_rewrite_commit(bg_rewrite *rewrite, bergy_status (*fill)(void *context, bg_change *change),
                               void *context);

/* Counts files in the report as added, or as removed. */
void bg_rewrite_count(bergy_maintenance_report *report, bg_file_list files, bool are_added);

/* Lists the start's delete files that apply to none of its data files but those in `replaced`, which gets
 * sorted. */
bergy_status bg_rewrite_find_dangling(bg_rewrite *rewrite, bg_file_list replaced, bg_file_list *dangling);

#endif
