/* The operation that adds a snapshot to a branch. */
#ifndef BG_COMMIT_SNAPSHOT_H
#define BG_COMMIT_SNAPSHOT_H

#include "commit/transaction.h"
#include "spec/data_file.h"

typedef struct bg_snapshot_request {
    const char *branch;
    const bergy_properties *properties; /* for the summary; may be NULL */
    bg_file_list added;
    bool refuses_duplicates; /* an added file that the branch already has is an error, on a retry too */
} bg_snapshot_request;

/* Fails when the branch cannot take a snapshot, so that this is known before any data is written. */
bergy_status bg_snapshot_check_branch(const bergy_metadata *table, const char *branch, bergy_error *error);

/* Writes the added files' manifests once, and stages the snapshot. Its id stays the same through retries. */
bergy_status bg_snapshot_stage(bergy_transaction *transaction, const bg_snapshot_request *request,
                               int64_t *snapshot_id, bergy_error *error);

#endif
