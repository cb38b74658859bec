/* The commits of an audit. Each is one operation in a transaction of its own, so it decides anew on every
 * attempt, and what it decided counts only once it has landed. */
#include "audit/graft.h"
#include "base/calendar.h"
#include "base/clock.h"
#include "base/number.h"
#include "commit/snapshot.h"
#include "spec/metadata_refs.h"

#include <inttypes.h>

/* After so long, any engine's expiry removes the branch of a dead job. */
#define BRANCH_LIFE_MS (7 * BG_SECONDS_PER_DAY * BG_MILLIS_PER_SECOND)

typedef struct step {
    bg_operation operation;
    bergy_audit *audit;
    struct bg_saved saved; /* once it has landed */
    bool follows_table;    /* it is a step of catching up */
    bool is_stale;
} step;

static bool is_saved(const bergy_audit *audit, int64_t snapshot_id) {
    for (size_t i = 0; i < audit->saved.count; i++) {
        if (bg_staged_at(audit, i)->id == snapshot_id) {
            return true;
        }
    }
    return false;
}

static bool has_branch_as_saved(const bergy_audit *audit, const bergy_metadata *newest) {
    const bg_ref *branch = bg_metadata_find_ref(newest, audit->branch);
    return branch && branch->snapshot_id == audit->saved.head_id;
}

static bool has_saved_snapshots(const bergy_audit *audit, const bergy_metadata *newest) {
    bool has_all = true;
    for (size_t i = 0; has_all && i < audit->saved.count; i++) {
        has_all = bg_metadata_find_snapshot(newest, bg_staged_at(audit, i)->id);
    }
    return has_all;
}

static bergy_status fail_disturbed(const bergy_audit *audit, bergy_error *error) {
    return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                   "another writer removed, moved or built on the audit's branch %s of %s meanwhile",
                   audit->branch, audit->transaction->table->name);
}

/* Whoever removes the branch may delete its files. */
static bergy_status check_undisturbed(const bergy_audit *audit, const bergy_metadata *newest,
                                      bergy_error *error) {
    return audit->saved.count == 0 ||
                   (has_branch_as_saved(audit, newest) && has_saved_snapshots(audit, newest))
               ? BERGY_OK
               : fail_disturbed(audit, error);
}

static int64_t count_back_to_origin(const bergy_audit *audit, const bergy_metadata *table,
                                    const bg_snapshot *head) {
    int64_t count = 0;
    bool is_there = false;
    for (bg_ancestry at = {table, head}; at.snapshot && !is_there; bg_ancestry_step(&at)) {
        is_there = audit->origin.has_snapshot && at.snapshot->id == audit->origin.snapshot_id;
        count++;
    }
    return count;
}

static bergy_status move_branch(step *self, const bg_snapshot *head, bergy_metadata *draft,
                                bergy_error *error) {
    const bergy_audit *audit = self->audit;
    const bg_ref *existing = bg_metadata_find_ref(draft, audit->branch);
    self->operation.only_checks = !head || (existing && existing->snapshot_id == head->id);
    if (self->operation.only_checks) {
        return BERGY_OK;
    }
    /* Expiry dates a ref by its snapshot, which on a quiet table is old. */
    const int64_t age_ms = BG_MAX(bg_clock_now_ms() - BG_MAX(head->timestamp_ms, 0), 0);
    const bg_ref branch = {audit->branch, false, head->id, .max_ref_age_ms = BRANCH_LIFE_MS + age_ms,
                           .min_snapshots_to_keep = BG_MAX(count_back_to_origin(audit, draft, head),
                                                           (int64_t)self->saved.count + 1)};
    self->saved.has_branch = true;
    self->saved.head_id = head->id;
    return bg_metadata_set_ref(draft, &branch, error);
}

/* With no snapshot of its own, the branch keeps what the audit builds on from expiring. */
static bergy_status hold_history(step *self, bergy_metadata *draft, bergy_error *error) {
    const bergy_audit *audit = self->audit;
    const bg_snapshot *start = bg_snapshot_parent_on(audit->transaction->base, audit->target);
    start = start ? bg_metadata_find_snapshot(draft, start->id) : NULL;
    if (!start && !bg_metadata_find_ref(draft, audit->branch)) {
        start = bg_snapshot_parent_on(draft, audit->target);
    }
    return move_branch(self, start, draft, error);
}

/* Its files may be gone, and to begin on a newer one would hide a conflict with what the caller has read. */
static bergy_status check_origin_is_kept(const bergy_audit *audit, const bergy_metadata *newest,
                                         bergy_error *error) {
    return !audit->origin.has_snapshot || bg_metadata_find_snapshot(newest, audit->origin.snapshot_id)
               ? BERGY_OK
               : BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                         "snapshot %" PRId64 " of %s expired before the audit began; refresh the table",
                         audit->origin.snapshot_id, audit->transaction->table->name);
}

static bergy_status apply_save(bg_operation *operation, bergy_transaction *transaction, bergy_metadata *draft,
                               bergy_error *error) {
    step *self = (step *)operation;
    const bergy_audit *audit = self->audit;
    bergy_transaction *audited = audit->transaction;
    BG_TRY(check_undisturbed(audit, draft, error));
    BG_TRY(audit->saved.has_branch || audited->operations ? BERGY_OK
                                                          : check_origin_is_kept(audit, draft, error));

    const bool has_moved = bg_graft_has_moved(audit, draft);
    self->saved = audit->saved;
    self->is_stale = has_moved || !bg_graft_fits(audit, draft);
    if (self->is_stale && audit->saved.count == 0 && (self->follows_table || !has_moved)) {
        BG_TRY(bg_transaction_rebase(audited, transaction->base, error));
        self->is_stale = false;
    }

    const size_t count = bg_staged_count(audit);
    if (count > 0 && !self->is_stale && bg_has_same_layout(audited->base, audited->current)) {
        BG_TRY(bg_graft_snapshots(audit, draft, error));
        self->saved.count = count;
        return move_branch(self, bg_staged_at(audit, count - 1), draft, error);
    }
    return audit->saved.count > 0 ? move_branch(self, NULL, draft, error) : hold_history(self, draft, error);
}

static bool builds_on_saved(const bergy_audit *audit, const bg_snapshot *snapshot) {
    const char *source = bergy_properties_get(&snapshot->summary, BG_SUMMARY_SOURCE_SNAPSHOT);
    int64_t source_id;
    return (snapshot->has_parent && is_saved(audit, snapshot->parent_id)) ||
           (source && bg_parse_int64(bg_bytes_of_text(source), &source_id) && is_saved(audit, source_id));
}

/* Someone may have published, tagged or cherry-picked the branch by hand. */
static bool are_saved_only_ours(const bergy_audit *audit, const bergy_metadata *newest) {
    bool are_ours = has_saved_snapshots(audit, newest);
    for (const bg_ref *ref = newest->refs; are_ours && ref < newest->refs + newest->ref_count; ref++) {
        are_ours = !is_saved(audit, ref->snapshot_id) || strcmp(ref->name, audit->branch) == 0;
    }
    for (size_t i = 0; are_ours && i < newest->snapshot_count; i++) {
        are_ours = is_saved(audit, newest->snapshots[i].id) || !builds_on_saved(audit, &newest->snapshots[i]);
    }
    for (size_t i = 0; are_ours && i < newest->snapshot_log_count; i++) {
        are_ours = !is_saved(audit, newest->snapshot_log[i].snapshot_id);
    }
    return are_ours;
}

static bergy_status apply_withdrawal(bg_operation *operation, bergy_transaction *transaction,
                                     bergy_metadata *draft, bergy_error *error) {
    step *self = (step *)operation;
    const bergy_audit *audit = self->audit;
    const size_t removed = are_saved_only_ours(audit, draft) ? audit->saved.count : 0;
    const bool has_branch = has_branch_as_saved(audit, draft);
    int64_t *ids = BG_NEW(&transaction->arena, int64_t, removed);
    BG_TRY_ALLOC(ids, error);
    for (size_t i = 0; i < removed; i++) {
        ids[i] = bg_staged_at(audit, i)->id;
    }

    self->saved = (struct bg_saved){.count = audit->saved.count - removed};
    BG_TRY(has_branch ? bg_metadata_remove_ref(draft, audit->branch, error) : BERGY_OK);
    BG_TRY(has_branch && self->follows_table && self->saved.count == 0 ? hold_history(self, draft, error)
                                                                       : BERGY_OK);
    operation->only_checks = !has_branch && removed == 0;
    return bg_metadata_remove_snapshots(draft, ids, removed, error);
}

static bergy_status fail_stale(step *self, bergy_error *error) {
    self->is_stale = true;
    return BG_FAIL(error, BERGY_COMMIT_CONFLICT, "another writer changed %s while the checks ran",
                   self->audit->transaction->table->name);
}

static bergy_status apply_publication(bg_operation *operation, bergy_transaction *transaction,
                                      bergy_metadata *draft, bergy_error *error) {
    step *self = (step *)operation;
    const bergy_audit *audit = self->audit;
    BG_TRY(check_undisturbed(audit, draft, error));
    const bool fits = bg_graft_fits(audit, draft);
    if (bg_graft_has_moved(audit, draft) || (!fits && audit->saved.count > 0)) {
        return fail_stale(self, error);
    }
    /* Only another branch moved, so the same files just take new numbers. */
    BG_TRY(fits ? BERGY_OK : bg_transaction_rebase(audit->transaction, transaction->base, error));

    operation->only_checks = !audit->transaction->operations && !audit->saved.has_branch;
    BG_TRY(has_branch_as_saved(audit, draft) ? bg_metadata_remove_ref(draft, audit->branch, error)
                                             : BERGY_OK);
    return bg_graft_all(audit, draft, error);
}

/* The last operation of a transaction that creates its table. It fails once the others have moved to a table
 * that another writer made first, whose rows the checks have not seen. */
static bergy_status apply_creation(bg_operation *operation, bergy_transaction *transaction,
                                   bergy_metadata *draft, bergy_error *error) {
    (void)draft;
    return transaction->base->file ? fail_stale((step *)operation, error) : BERGY_OK;
}

/* The transaction is to be freed on failure too. */
static bergy_status begin_step(step *self, bergy_transaction **transaction, bergy_error *error) {
    bergy_table *table = self->audit->transaction->table;
    BG_TRY(bergy_table_refresh(table, error));
    BG_TRY(bergy_transaction_begin(table, transaction, error));
    return bg_transaction_stage(*transaction, &self->operation, error);
}

static bergy_status commit_step(step *self, bergy_error *error) {
    bergy_audit *audit = self->audit;
    if (bg_audit_creates_table(audit)) {
        return BERGY_OK;
    }
    bergy_transaction *transaction = NULL;
    bergy_status status = begin_step(self, &transaction, error);
    if (status == BERGY_OK) {
        status = bergy_transaction_commit(transaction, error);
    }
    bergy_transaction_free(transaction);

    if (status == BERGY_OK) {
        audit->saved = self->saved;
    } else if (status == BERGY_COMMIT_UNKNOWN) {
        audit->transaction->outcome = BG_OUTCOME_UNKNOWN;
        bg_error_add_context(error, "nothing was published, but the branch %s may be left to sweep",
                             audit->branch);
    }
    return status;
}

bergy_status bg_audit_save(bergy_audit *audit, bergy_error *error) {
    return commit_step(&(step){{apply_save}, audit}, error);
}

bergy_status bg_audit_withdraw(bergy_audit *audit, bergy_error *error) {
    return audit->saved.has_branch ? commit_step(&(step){{apply_withdrawal}, audit}, error) : BERGY_OK;
}

bergy_status bg_audit_catch_up(bergy_audit *audit, bergy_error *error) {
    step saving = {{apply_save}, audit, .follows_table = true};
    BG_TRY(commit_step(&saving, error));
    if (!saving.is_stale) {
        return BERGY_OK;
    }
    BG_TRY(commit_step(&(step){{apply_withdrawal}, audit, .follows_table = true}, error));
    saving = (step){{apply_save}, audit, .follows_table = true};
    return audit->saved.count > 0 ? fail_disturbed(audit, error) : commit_step(&saving, error);
}

static bergy_status begin_publication(step *self, bergy_transaction **transaction, bergy_error *error) {
    if (!bg_audit_creates_table(self->audit)) {
        self->operation.apply = apply_publication;
        return begin_step(self, transaction, error);
    }
    self->operation.apply = apply_creation;
    *transaction = self->audit->transaction;
    (*transaction)->is_audited = false;
    return bg_transaction_stage(*transaction, &self->operation, error);
}

static void drop_operation(bergy_transaction *transaction, const bg_operation *operation) {
    bg_operation **link = &transaction->operations;
    while (*link && *link != operation) {
        link = &(*link)->next;
    }
    *link = NULL;
}

static void end_publication(const step *self, bergy_transaction *transaction, bergy_status status) {
    bergy_transaction *audited = self->audit->transaction;
    if (transaction != audited) {
        bergy_transaction_free(transaction);
    } else {
        drop_operation(audited, &self->operation);
        audited->is_audited = true;
        if (status != BERGY_OK && audited->base->file) {
            bg_table_advance(audited->table, audited->base);
        }
    }

    audited->outcome = status == BERGY_COMMIT_UNKNOWN ? BG_OUTCOME_UNKNOWN : BG_OUTCOME_OPEN;
    if (status == BERGY_OK) {
        audited->outcome = BG_OUTCOME_DONE;
        bg_transaction_discard(audited, BG_FILE_SUPERSEDED, 0);
    }
}

bergy_status bg_audit_commit(const bergy_publication *publications, size_t count, bool *is_stale,
                             bergy_error *error) {
    bg_arena arena = {0};
    step *steps = BG_NEW(&arena, step, count);
    bergy_transaction **transactions = BG_NEW(&arena, bergy_transaction *, count);
    bergy_status status = steps && transactions ? BERGY_OK : BG_FAIL_MEMORY(error);

    size_t begun = 0;
    for (; status == BERGY_OK && begun < count; begun++) {
        steps[begun].audit = publications[begun].audit;
        status = begin_publication(&steps[begun], &transactions[begun], error);
    }
    if (status == BERGY_OK) {
        status = bergy_transaction_commit_all(transactions, count, error);
    }

    *is_stale = false;
    for (size_t i = 0; i < begun; i++) {
        *is_stale |= steps[i].is_stale;
        end_publication(&steps[i], transactions[i], status);
    }
    bg_arena_release(&arena);
    return status;
}
