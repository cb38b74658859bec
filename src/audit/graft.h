/* Copying what an audit staged into a draft of the newest version of its table. The draft borrows from the
 * audited transaction. */
#ifndef BG_AUDIT_GRAFT_H
#define BG_AUDIT_GRAFT_H

#include "audit/audit.h"

/* The transaction's own snapshots, the oldest first. */
static inline size_t bg_staged_count(const bergy_audit *audit) {
    return audit->transaction->current->snapshot_count - audit->transaction->base->snapshot_count;
}

static inline const bg_snapshot *bg_staged_at(const bergy_audit *audit, size_t index) {
    return &audit->transaction->current->snapshots[audit->transaction->base->snapshot_count + index];
}

/* Fails if the transaction does what publishing would not carry over, or the checks not see. */
bergy_status bg_graft_check_scope(const bergy_audit *audit, bergy_error *error);

/* Whether the schemas, specs, sort orders and format version are the same. */
bool bg_has_same_layout(const bergy_metadata *a, const bergy_metadata *b);

/* Whether another writer changed the target, the layout or the properties since the transaction's base. */
bool bg_graft_has_moved(const bergy_audit *audit, const bergy_metadata *newest);

/* Whether the unsaved snapshots can be added as they are. A commit to any branch takes their sequence numbers
 * and row ids. */
bool bg_graft_fits(const bergy_audit *audit, const bergy_metadata *newest);

bergy_status bg_graft_snapshots(const bergy_audit *audit, bergy_metadata *draft, bergy_error *error);

/* The snapshots, the target's head, the layout and the properties. The table must not have moved. */
bergy_status bg_graft_all(const bergy_audit *audit, bergy_metadata *draft, bergy_error *error);

#endif
