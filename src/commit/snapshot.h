/* The operation that adds a snapshot to a branch. */
#ifndef BG_SNAPSHOT_H
#define BG_SNAPSHOT_H

#include "commit/conflicts.h"

/* Rearranges a new snapshot's manifests at each attempt, in place of the usual merging. It lives in the
 * transaction's arena, and its own state follows. What it sets in `summary` is in the snapshot's arena. */
typedef struct bg_regrouper {
    bergy_status (*regroup)(struct bg_regrouper *regrouper, const bg_new_snapshot *snapshot,
                            const bg_manifest_list *all, bg_manifest_list *regrouped,
                            bergy_properties *summary, bergy_error *error);
} bg_regrouper;

typedef struct bg_snapshot_request {
    const char *operation; /* the summary's; with NULL, the files decide among append, delete and overwrite */
    const char *branch;
    bool moves_no_branch;
    const bergy_properties *properties; /* for the summary; may be NULL */
    bool replaces_partitions;           /* said in the summary */

    bg_file_list added;
    const bg_schema *schema;     /* that they were written in; NULL for the current one */
    bool keeps_sequence_numbers; /* the added files have their own data sequence numbers */
    bool refuses_duplicates;     /* an added file that the branch already has is an error, on a retry too */
    bg_file_list removed;        /* as a plan of the branch's head gave them */
    bool tolerates_missing_deletes; /* a delete file to remove that is already gone only dangled */
    bg_reliance reliance;           /* its filter is in the transaction's arena, types and all */
    bg_regrouper *regrouper;        /* or NULL */
} bg_snapshot_request;

/* Fails when the branch cannot take a snapshot, so that this is known before any data is written. */
bergy_status bg_snapshot_check_branch(const bergy_metadata *table, const char *branch, bergy_error *error);

/* What a snapshot on the branch builds on: its head, else main's, else NULL. */
const bg_snapshot *bg_snapshot_parent_on(const bergy_metadata *table, const char *branch);

/* For a file that turns out missing: the table's newest version, to free, if what the transaction builds on
 * in that branch has expired. Else NULL. */
bergy_metadata *bg_snapshot_find_after_expiry(const bergy_transaction *transaction, const char *branch);

/* Copies the files, and stages the snapshot. Its id stays the same through retries. */
bergy_status bg_snapshot_stage(bergy_transaction *transaction, const bg_snapshot_request *request,
                               int64_t *snapshot_id, bergy_error *error);
/* For a change that found nothing to do: makes no snapshot, but the commit checks that this still holds. */
bergy_status bg_snapshot_stage_check(bergy_transaction *transaction, const bg_snapshot_request *request,
                                     bergy_error *error);

#endif
