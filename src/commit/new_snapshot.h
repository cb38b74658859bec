/* One attempt at making a snapshot, as its steps see it. */
#ifndef BG_NEW_SNAPSHOT_H
#define BG_NEW_SNAPSHOT_H

#include "commit/transaction.h"
#include "manifest/manifest_list.h"

typedef struct bg_new_snapshot {
    bergy_transaction *transaction;
    const bergy_metadata *table;
    int64_t id;
    const bg_snapshot *parent; /* or NULL */
    bg_arena *arena;           /* lasts for the attempt */
} bg_new_snapshot;

static inline bergy_status bg_new_snapshot_name_manifest(const bg_new_snapshot *snapshot, const char **file,
                                                         bergy_error *error) {
    return bg_transaction_name_file(snapshot->transaction, snapshot->table, BG_FILE_ATTEMPT, "", "-m0", file,
                                    error);
}

#endif
