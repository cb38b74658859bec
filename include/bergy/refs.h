/* Branches and tags, staged in a transaction. A change that moves or removes a ref conflicts if another
 * writer moved that ref meanwhile, so a retry never drops a commit. */
#ifndef BERGY_REFS_H
#define BERGY_REFS_H

#include <bergy/transaction.h>

BERGY_BEGIN_DECLARATIONS

typedef enum bergy_ref_change_kind {
    BERGY_REF_CREATE = 0,  /* on a table with no current snapshot, a branch gets an empty one */
    BERGY_REF_REPLACE = 1, /* points an existing ref at the target */
    BERGY_REF_CREATE_OR_REPLACE = 2,
    BERGY_REF_SET_RETENTION = 3, /* of a branch or a tag, whatever `is_tag` says */
    BERGY_REF_RENAME = 4,
    BERGY_REF_REMOVE = 5, /* its snapshots stay until they expire */
    BERGY_REF_REMOVE_IF_EXISTS = 6,
    /* Moves a branch up to the target, or creates it there. BERGY_COMMIT_CONFLICT if the branch has a commit
     * that the target lacks. */
    BERGY_REF_FAST_FORWARD = 7,
    BERGY_REF_ROLL_BACK = 8,         /* to a target among the branch's ancestors */
    BERGY_REF_ROLL_BACK_TO_TIME = 9, /* to the branch's latest ancestor from before `timestamp_ms` */
} bergy_ref_change_kind;

typedef struct bergy_ref_change {
    size_t size;
    bergy_ref_change_kind kind;
    const char *name; /* NULL for main */
    bool is_tag;

    /* The target: a snapshot, or else the head of `target_ref`, by default main, as of staging. */
    bool has_snapshot_id;
    int64_t snapshot_id;
    const char *target_ref;

    int64_t timestamp_ms;
    const char *new_name;

    /* Each that is not 0 is set. A tag has only the first. */
    int64_t max_ref_age_ms;
    int64_t max_snapshot_age_ms;
    int64_t min_snapshots_to_keep;
} bergy_ref_change;

BERGY_API bergy_status bergy_transaction_update_ref(bergy_transaction *transaction,
                                                    const bergy_ref_change *change, bergy_error *error);

/* Publishes one snapshot's changes on main. If its parent is main's head, main moves to it. Otherwise an
 * append or an overwrite of partitions is made again as a new snapshot, whose rows get new row ids, and any
 * other is BERGY_COMMIT_CONFLICT. A snapshot, or a wap.id, that main already has is refused. */
BERGY_API bergy_status bergy_transaction_cherry_pick(bergy_transaction *transaction, int64_t snapshot_id,
                                                     bergy_error *error);

BERGY_END_DECLARATIONS

#endif
