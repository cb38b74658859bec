/* An audit's state, and the commits that it makes.
 *
 * The audited transaction works on the target branch as any other does, but is never committed, unless it
 * creates its table. Instead, short transactions copy its snapshots into the newest version: to the private
 * branch, and at last to the target.
 *
 * - A saved snapshot never changes. The transaction is rebased only while none is saved.
 * - The files of saved snapshots are deleted only after their removal is known to have landed.
 * - Nothing but snapshots and the private branch is committed before publishing. */
#ifndef BG_AUDIT_AUDIT_H
#define BG_AUDIT_AUDIT_H

#include <bergy/audit.h>

#include "audit/check.h"
#include "commit/conflicts.h"
#include "commit/transaction.h"

struct bergy_audit {
    bg_arena arena;
    bergy_transaction *transaction; /* its outcome is the audit's */
    const char *target;
    const char *branch;
    bg_read_point origin; /* of the target at the beginning; conflicts are judged from there */

    /* What the catalog holds. */
    struct bg_saved {
        bool has_branch;
        int64_t head_id;
        size_t count; /* of the transaction's snapshots, from its first on */
    } saved;
    bool owes_withdrawal; /* it has ended, and that commit is known to have failed */

    bergy_metadata *checked; /* the draft that the findings are about, or NULL */
    bg_finding *findings;
    size_t finding_count;
};

static inline bool bg_audit_creates_table(const bergy_audit *audit) {
    return !audit->transaction->base->file;
}

/* Saves what can be saved while the transaction sees the table as it began. */
bergy_status bg_audit_save(bergy_audit *audit, bergy_error *error);

/* Rebases the transaction if the table has moved, and saves. */
bergy_status bg_audit_catch_up(bergy_audit *audit, bergy_error *error);

/* Removes the private branch and the saved snapshots. Those that another writer has built on or removed are
 * no longer ours, and stay counted as saved. */
bergy_status bg_audit_withdraw(bergy_audit *audit, bergy_error *error);

/* Publishes the transactions as they are, in one commit. When a table has moved, it fails with `*is_stale`,
 * and the audits can catch up. */
bergy_status bg_audit_commit(const bergy_publication *publications, size_t count, bool *is_stale,
                             bergy_error *error);

#endif
