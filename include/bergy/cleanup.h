/* Deleting what a table no longer needs. Each of these refuses a table that sets gc.enabled=false, and
 * deletes nothing if it cannot read all that the kept snapshots reach. See maintain.h too. */
#ifndef BERGY_CLEANUP_H
#define BERGY_CLEANUP_H

#include <bergy/maintain.h>

BERGY_BEGIN_DECLARATIONS

/* NULL stands for the defaults. */
typedef struct bergy_cleanup_options {
    size_t size;
    bool is_dry_run;
    bergy_monitor monitor; /* counts files; cancelling after the commit leaves orphans */

    /* In milliseconds since 1970. By default history.expire.max-snapshot-age-ms ago for expiry, else 3 days.
     */
    bool has_older_than;
    int64_t older_than_ms;

    /* Expiry and sweeping also delete files outside the table's own locations, such as adopted ones. Orphan
     * removal also searches a write.data.path or write.metadata.path outside the table's folder. */
    bool deletes_outside;

    /* Orphan removal accepts an age under a day. Sweeping also takes branches with no commit of their own. */
    bool is_forced;

    /* For expiry. Unless it is 0, `retain_last` replaces history.expire.min-snapshots-to-keep. Unless
     * `snapshot_ids` is NULL those go too, or with no time and no `retain_last`, only those. */
    int64_t retain_last;
    const int64_t *snapshot_ids;
    size_t snapshot_id_count;

    /* For sweeping: the start of the branches' names. By default, only those that audits left. */
    const char *prefix; /* not empty */
} bergy_cleanup_options;

/* What a cleanup tells besides its report. Each function takes NULL for it, and fills it only on success. */
typedef struct bergy_cleanup_details {
    size_t size;
    bergy_names *names;         /* of the removed refs, or of the orphans; sorted, and yours to free */
    int64_t files_left_outside; /* that the table does not reach, but that lie outside its own locations */
    bergy_error failure;        /* why one of the report's `files_failed` could not be deleted */
} bergy_cleanup_details;

/* Removes refs and snapshots by Java's rules, commits, and then deletes the files that only they reached. */
BERGY_API bergy_status bergy_table_expire_snapshots(bergy_table *table, const bergy_cleanup_options *options,
                                                    bergy_maintenance_report *report,
                                                    bergy_cleanup_details *details, bergy_error *error);

/* The same for old branches, and the snapshots that only they reach. An audit's branch is dated by its
 * creation, and any other by its head. */
BERGY_API bergy_status bergy_table_sweep_branches(bergy_table *table, const bergy_cleanup_options *options,
                                                  bergy_maintenance_report *report,
                                                  bergy_cleanup_details *details, bergy_error *error);

/* Deletes the old files in the table's folder that it does not reach. Those in another table's locations
 * stay, and a folder that is another table's too is refused. */
BERGY_API bergy_status bergy_table_remove_orphan_files(bergy_table *table,
                                                       const bergy_cleanup_options *options,
                                                       bergy_maintenance_report *report,
                                                       bergy_cleanup_details *details, bergy_error *error);

BERGY_END_DECLARATIONS

#endif
