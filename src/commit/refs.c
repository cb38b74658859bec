/* Changes to branches and tags. The target is fixed at staging, so a retry publishes what the caller saw. */
#include <bergy/refs.h>

#include "base/sized.h"
#include "base/text.h"
#include "commit/pipeline_positions.h"
#include "commit/snapshot.h"
#include "spec/metadata_refs.h"

#include <inttypes.h>

typedef struct ref_operation {
    bg_operation operation;
    bergy_ref_change change;
    bool is_staged;
    bg_read_point seen;        /* where the ref stood at staging, under the transaction's own snapshots */
    bg_read_point seen_target; /* the same of the target */
} ref_operation;

#define REFUSE(error, ...) BG_FAIL((error), BERGY_INVALID_ARGUMENT, __VA_ARGS__)

static const char *noun(bool is_tag) {
    return is_tag ? "tag" : "branch";
}

static bool is_main(const char *name) {
    return strcmp(name, BG_MAIN_BRANCH) == 0;
}

static bergy_status check_new_name(const bergy_metadata *table, const char *name, bool is_tag,
                                   bergy_error *error) {
    if (!name || !*name || !bg_utf8_is_valid(bg_bytes_of_text(name))) {
        return REFUSE(error, "a %s needs a name in UTF-8", noun(is_tag));
    }
    if (is_tag && is_main(name)) {
        return REFUSE(error, "main must be a branch, not a tag");
    }
    return bg_metadata_find_ref(table, name) ? REFUSE(error, "Ref %s already exists", name) : BERGY_OK;
}

static bergy_status check_existing(const bergy_ref_change *change, const bg_ref *ref, bergy_error *error) {
    if (!ref) {
        return REFUSE(error, "Ref does not exist: %s", change->name);
    }
    if (ref->is_tag != change->is_tag && change->kind != BERGY_REF_SET_RETENTION) {
        return REFUSE(error, "Ref %s is a %s, not a %s", ref->name, noun(ref->is_tag), noun(change->is_tag));
    }
    return BERGY_OK;
}

static bergy_status put_ref(const bergy_ref_change *change, bg_ref ref, bergy_metadata *draft,
                            bergy_error *error) {
    if (change->max_ref_age_ms < 0 || change->max_snapshot_age_ms < 0 || change->min_snapshots_to_keep < 0 ||
        change->min_snapshots_to_keep > INT32_MAX) {
        return REFUSE(error, "the retention of %s must be positive, and its count fit 32 bits", ref.name);
    }
    if (ref.is_tag && (change->max_snapshot_age_ms || change->min_snapshots_to_keep)) {
        return REFUSE(error, "%s is a tag, which keeps one snapshot, so only its own age can be set",
                      ref.name);
    }
    ref.max_ref_age_ms = change->max_ref_age_ms ? change->max_ref_age_ms : ref.max_ref_age_ms;
    ref.max_snapshot_age_ms =
        change->max_snapshot_age_ms ? change->max_snapshot_age_ms : ref.max_snapshot_age_ms;
    ref.min_snapshots_to_keep =
        change->min_snapshots_to_keep ? change->min_snapshots_to_keep : ref.min_snapshots_to_keep;
    return bg_metadata_set_ref(draft, &ref, error);
}

/* Whether expiry has cut the target's history at a point after the other snapshot was made. */
static bool may_descend_unseen(const bergy_metadata *table, const bg_snapshot *target,
                               const bg_snapshot *other) {
    const bg_snapshot *oldest = target;
    for (bg_ancestry at = {table, target}; at.snapshot; bg_ancestry_step(&at)) {
        oldest = at.snapshot;
    }
    return other && oldest->has_parent && oldest->timestamp_ms > other->timestamp_ms &&
           !bg_metadata_is_ancestor(table, oldest->id, other);
}

static bergy_status check_direction(const bergy_ref_change *change, const bg_ref *ref,
                                    const bergy_metadata *table, bergy_error *error) {
    const bg_snapshot *target = bg_metadata_find_snapshot(table, change->snapshot_id);
    if (change->kind == BERGY_REF_ROLL_BACK && !target) {
        return REFUSE(error, "Cannot roll back to unknown snapshot id: %" PRId64, change->snapshot_id);
    }
    if (change->kind == BERGY_REF_ROLL_BACK &&
        !bg_metadata_is_ancestor(table, target->id, bg_metadata_head(table, ref->name))) {
        return REFUSE(error, "Cannot roll back to snapshot, not an ancestor of the current state: %" PRId64,
                      target->id);
    }
    if (change->kind == BERGY_REF_FAST_FORWARD && target &&
        !bg_metadata_is_ancestor(table, ref->snapshot_id, target)) {
        if (may_descend_unseen(table, target, bg_metadata_head(table, ref->name))) {
            return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                           "Cannot fast-forward: the history that would tell whether snapshot %" PRId64
                           " has all of %s has expired; if it has, set %s to it",
                           target->id, ref->name, ref->name);
        }
        return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                       "Cannot fast-forward: %s has moved to snapshot %" PRId64
                       ", which is not an ancestor of snapshot %" PRId64
                       "; cherry-pick the changes, or make them again",
                       ref->name, ref->snapshot_id, target->id);
    }
    return BERGY_OK;
}

static bergy_status drop_name(const bergy_ref_change *change, bg_ref ref, bergy_metadata *draft,
                              bergy_error *error) {
    const bool renames = change->kind == BERGY_REF_RENAME;
    if (is_main(ref.name)) {
        return REFUSE(error, "Cannot %s main branch", renames ? "rename" : "remove");
    }
    if (renames) {
        BG_TRY(check_new_name(draft, change->new_name, ref.is_tag, error));
        ref.name = change->new_name;
        BG_TRY(put_ref(change, ref, draft, error));
    }
    return bg_metadata_remove_ref(draft, change->name, error);
}

static bergy_status change_ref(const bergy_ref_change *change, bergy_metadata *draft, bergy_error *error) {
    const bergy_ref_change_kind kind = change->kind;
    const bg_ref *existing = bg_metadata_find_ref(draft, change->name);
    if (kind == BERGY_REF_CREATE ||
        (!existing && (kind == BERGY_REF_CREATE_OR_REPLACE || kind == BERGY_REF_FAST_FORWARD))) {
        BG_TRY(check_new_name(draft, change->name, change->is_tag, error));
        return put_ref(change, (bg_ref){change->name, change->is_tag, change->snapshot_id}, draft, error);
    }
    if (!existing && kind == BERGY_REF_REMOVE_IF_EXISTS) {
        return BERGY_OK;
    }

    BG_TRY(check_existing(change, existing, error));
    bg_ref ref = *existing;
    if (kind == BERGY_REF_RENAME || kind == BERGY_REF_REMOVE || kind == BERGY_REF_REMOVE_IF_EXISTS) {
        return drop_name(change, ref, draft, error);
    }
    BG_TRY(check_direction(change, &ref, draft, error));
    const bg_snapshot *old_head = bg_metadata_head(draft, ref.name);
    ref.snapshot_id = kind == BERGY_REF_SET_RETENTION ? ref.snapshot_id : change->snapshot_id;
    BG_TRY(put_ref(change, ref, draft, error));
    return is_main(ref.name) ? bg_pipeline_positions_follow(draft, old_head, error) : BERGY_OK;
}

static bool can_drop_commits(bergy_ref_change_kind kind) {
    return kind != BERGY_REF_SET_RETENTION && kind != BERGY_REF_RENAME && kind != BERGY_REF_FAST_FORWARD;
}

static bool has_target(bergy_ref_change_kind kind) {
    return kind < BERGY_REF_SET_RETENTION || kind > BERGY_REF_REMOVE_IF_EXISTS;
}

static bool is_same_point(bg_read_point a, bg_read_point b) {
    return a.has_snapshot == b.has_snapshot && a.snapshot_id == b.snapshot_id;
}

/* A staged target keeps its id when a retry builds it on the commits of others. */
static bool publishes_unseen_commits(const ref_operation *self, const bergy_metadata *table,
                                     bg_read_point target) {
    const bergy_ref_change *change = &self->change;
    const bg_snapshot *head = bg_metadata_head(table, change->name);
    return has_target(change->kind) && !change->is_tag && (head || is_main(change->name)) &&
           target.has_snapshot && !is_same_point(target, self->seen_target) &&
           !bg_metadata_is_ancestor(table, target.snapshot_id, head);
}

static bergy_status apply(bg_operation *operation, bergy_transaction *transaction, bergy_metadata *draft,
                          bergy_error *error) {
    ref_operation *self = (ref_operation *)operation;
    const bergy_ref_change *change = &self->change;
    const bg_read_point now = bg_read_point_of(transaction, bg_metadata_head(draft, change->name));
    const bg_read_point target =
        bg_read_point_of(transaction, bg_metadata_find_snapshot(draft, change->snapshot_id));
    if (!self->is_staged) {
        self->is_staged = true;
        self->seen = now;
        self->seen_target = target;
        return change_ref(change, draft, error);
    }

    const bool is_gone_already = !now.has_snapshot && change->kind == BERGY_REF_REMOVE_IF_EXISTS;
    if (can_drop_commits(change->kind) && !is_gone_already && !is_same_point(now, self->seen)) {
        return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                       "another writer changed the %s %s of %s meanwhile; refresh the table and decide again",
                       noun(change->is_tag), change->name, transaction->table->name);
    }
    if (publishes_unseen_commits(self, draft, target)) {
        return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                       "another writer committed snapshot %" PRId64
                       " meanwhile, which %s of %s would get unseen; refresh the table and decide again",
                       target.snapshot_id, change->name, transaction->table->name);
    }
    const bergy_status status = change_ref(change, draft, error);
    return status == BERGY_INVALID_ARGUMENT
               ? BG_FAIL(error, BERGY_COMMIT_CONFLICT, "another writer changed %s meanwhile: %s",
                         transaction->table->name, error ? error->message : "")
               : status;
}

static bergy_status aim_at_time(bergy_ref_change *change, const bergy_metadata *table, bergy_error *error) {
    const bg_snapshot *latest = NULL;
    for (bg_ancestry at = {table, bg_metadata_head(table, change->name)}; at.snapshot;
         bg_ancestry_step(&at)) {
        const int64_t made_ms = at.snapshot->timestamp_ms;
        if (made_ms < change->timestamp_ms && (!latest || made_ms > latest->timestamp_ms)) {
            latest = at.snapshot;
        }
    }
    if (!latest) {
        return REFUSE(error, "Cannot roll back, no valid snapshot older than: %" PRId64,
                      change->timestamp_ms);
    }
    change->kind = BERGY_REF_ROLL_BACK;
    change->snapshot_id = latest->id;
    return BERGY_OK;
}

static bergy_status start_empty_branch(bergy_transaction *transaction, bergy_ref_change *change,
                                       bergy_error *error) {
    const bg_snapshot_request request = {BG_OPERATION_APPEND, change->name};
    BG_TRY(check_new_name(transaction->current, change->name, false, error));
    change->kind = BERGY_REF_SET_RETENTION;
    return bg_snapshot_stage(transaction, &request, &change->snapshot_id, error);
}

/* Sets `snapshot_id`, for the kinds that have a target. */
static bergy_status aim(bergy_transaction *transaction, bergy_ref_change *change, bergy_error *error) {
    const bergy_ref_change_kind kind = change->kind;
    if (kind == BERGY_REF_ROLL_BACK_TO_TIME) {
        return aim_at_time(change, transaction->current, error);
    }
    if (!has_target(kind)) {
        return BERGY_OK;
    }
    if (change->has_snapshot_id) {
        return change->target_ref ? REFUSE(error, "give a snapshot id or a ref, not both") : BERGY_OK;
    }

    const char *name = change->target_ref ? change->target_ref : BG_MAIN_BRANCH;
    const bg_ref *target = bg_metadata_find_ref(transaction->current, name);
    if (target) {
        change->snapshot_id = target->snapshot_id;
        return BERGY_OK;
    }
    if (!is_main(name)) {
        return REFUSE(error, "Cannot find matching snapshot ID for ref: %s", name);
    }
    return (kind == BERGY_REF_CREATE || kind == BERGY_REF_CREATE_OR_REPLACE) && !change->is_tag
               ? start_empty_branch(transaction, change, error)
               : REFUSE(error, "%s has no current snapshot", transaction->table->name);
}

static bergy_status stage(bergy_transaction *transaction, const bergy_ref_change *given, bergy_error *error) {
    bg_arena *arena = &transaction->arena;
    ref_operation *self = BG_NEW(arena, ref_operation, 1);
    BG_TRY_ALLOC(self, error);
    self->operation.apply = apply;
    bergy_ref_change *change = &self->change;
    bg_sized_read(change, sizeof *change, given);
    if ((unsigned)change->kind > BERGY_REF_ROLL_BACK_TO_TIME) {
        return REFUSE(error, "%d is no kind of change to a ref", (int)change->kind);
    }
    if (change->is_tag && change->kind >= BERGY_REF_FAST_FORWARD) {
        return REFUSE(error, "only a branch can be fast-forwarded or rolled back");
    }

    change->name = bg_arena_text(arena, change->name ? change->name : BG_MAIN_BRANCH);
    change->new_name = bg_arena_text(arena, change->new_name ? change->new_name : "");
    BG_TRY_ALLOC(change->name && change->new_name, error);
    BG_TRY(aim(transaction, change, error));
    return bg_transaction_stage(transaction, &self->operation, error);
}

bergy_status bergy_transaction_update_ref(bergy_transaction *transaction, const bergy_ref_change *change,
                                          bergy_error *error) {
    BG_TRY(bg_transaction_check_open(transaction, error));
    const bg_savepoint point = bg_transaction_save(transaction);
    return bg_transaction_keep_if_done(transaction, &point, stage(transaction, change, error));
}
