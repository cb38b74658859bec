/* Removing refs and snapshots, and then their files. The files are found before the commit, so that a table
 * that cannot be read stays as it is, and again after it if any other writer came between. */
#include "commit/transaction.h"
#include "maintain/cleanup/reach.h"
#include "maintain/expired.h"
#include "spec/metadata_refs.h"

typedef struct retire_operation {
    bg_operation operation;
    bg_cleanup *cleanup;
    bg_retirement_rule rule;
    bool *keeps_snapshot; /* of the transaction's base, by the last attempt */
} retire_operation;

static bergy_status remove_unkept(retire_operation *self, const bergy_metadata *table, bergy_metadata *draft,
                                  bg_arena *scratch, bergy_error *error) {
    const bg_retirement choice = {BG_NEW(scratch, bool, table->ref_count), self->keeps_snapshot};
    int64_t *ids = BG_NEW(scratch, int64_t, table->snapshot_count);
    BG_TRY_ALLOC(choice.keeps_ref && choice.keeps_snapshot && ids, error);
    BG_TRY(bg_cleanup_check_allowed(self->cleanup, table, error));
    BG_TRY(self->rule(self->cleanup, table, &choice, scratch, error));

    bergy_names *removed_refs = self->cleanup->details.names;
    removed_refs->count = 0;
    for (size_t i = 0; i < table->ref_count; i++) {
        if (!choice.keeps_ref[i]) {
            BG_TRY_ALLOC(bg_names_add(removed_refs, bg_bytes_of_text(table->refs[i].name)), error);
            BG_TRY(bg_metadata_remove_ref(draft, table->refs[i].name, error));
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < table->snapshot_count; i++) {
        if (!choice.keeps_snapshot[i]) {
            ids[count++] = table->snapshots[i].id;
        }
    }
    self->cleanup->report.snapshots_removed = (int64_t)count;
    self->cleanup->report.refs_removed = (int64_t)(table->ref_count - draft->ref_count);
    self->operation.only_checks = count == 0 && draft->ref_count == table->ref_count;
    return bg_metadata_remove_snapshots(draft, ids, count, error);
}

static bergy_status apply(bg_operation *operation, bergy_transaction *transaction, bergy_metadata *draft,
                          bergy_error *error) {
    retire_operation *self = (retire_operation *)operation;
    self->keeps_snapshot = BG_NEW(&transaction->arena, bool, transaction->current->snapshot_count);
    bg_arena scratch = {0};
    const bergy_status status = remove_unkept(self, transaction->current, draft, &scratch, error);
    bg_arena_release(&scratch);
    return status;
}

static bergy_status look_again_if_moved(const retire_operation *self, const bergy_transaction *transaction,
                                        const bergy_metadata *first_base, bg_suspects *suspects,
                                        bergy_error *error) {
    const bg_cleanup *cleanup = self->cleanup;
    BG_TRY(bergy_table_refresh(cleanup->table, error));
    bergy_metadata *newest;
    bergy_table_metadata(cleanup->table, &newest);
    bergy_status status = BERGY_OK;
    if (!bg_metadata_follows(newest, first_base)) {
        bg_suspects_release(suspects);
        status =
            bg_suspect_retired(cleanup, transaction->base, self->keeps_snapshot, newest, suspects, error);
        status = bg_table_excuse_expiry(cleanup->table, newest, status, error);
    }
    bergy_metadata_free(newest);
    return status;
}

static bergy_status delete_files(const retire_operation *self, const bergy_transaction *transaction,
                                 const bergy_metadata *first_base, bg_suspects *suspects,
                                 bergy_error *error) {
    bg_cleanup *cleanup = self->cleanup;
    if (cleanup->report.snapshots_removed == 0) {
        return BERGY_OK;
    }
    if (!cleanup->options.is_dry_run) {
        bergy_status status = BERGY_COMMIT_CONFLICT;
        for (int looks = 0; status == BERGY_COMMIT_CONFLICT && looks < BG_MOST_STARTS; looks++) {
            status = look_again_if_moved(self, transaction, first_base, suspects, error);
        }
        BG_TRY(status);
    }
    BG_TRY(bg_suspects_spare_outside(suspects, cleanup, transaction->current, error));
    return bg_suspects_delete(suspects, cleanup, error);
}

static bergy_status retire(const retire_operation *self, bergy_transaction *transaction,
                           const bergy_metadata *first_base, bg_suspects *suspects, bergy_error *error) {
    bg_cleanup *cleanup = self->cleanup;
    const char *name = cleanup->table->name;
    if (transaction->current->snapshot_count < first_base->snapshot_count) {
        BG_TRY_IN(bg_suspect_retired(cleanup, first_base, self->keeps_snapshot, transaction->current,
                                     suspects, error),
                  error, "nothing was removed from %s", name);
    }
    if (cleanup->options.is_dry_run) {
        return delete_files(self, transaction, first_base, suspects, error);
    }
    BG_TRY(bergy_transaction_commit(transaction, error));
    cleanup->has_committed = true;

    /* The table has changed, so what fails from here on is told as files that stay. */
    const int64_t doomed = bg_suspects_count_unspared(suspects);
    bergy_error failure;
    const bergy_status status = delete_files(self, transaction, first_base, suspects, &failure);
    if (status == BERGY_OK) {
        return status;
    }
    bg_error_add_context(&failure,
                         "snapshots of %s were removed, but their files are left for orphan removal", name);
    if (status == BERGY_CANCELLED) {
        return bg_error_copy(error, &failure);
    }
    cleanup->report.files_failed = BG_MAX(doomed, 1);
    cleanup->details.failure = failure;
    return BERGY_OK;
}

bergy_status bg_retire(bg_cleanup *cleanup, bg_retirement_rule rule, bergy_error *error) {
    bergy_transaction *transaction;
    BG_TRY(bergy_transaction_begin(cleanup->table, &transaction, error));
    bergy_metadata *first_base = bg_metadata_retain(transaction->base);
    retire_operation operation = {{apply}, cleanup, rule};
    bg_suspects suspects = {PTHREAD_MUTEX_INITIALIZER};

    bergy_status status = bg_transaction_stage(transaction, &operation.operation, error);
    if (status == BERGY_OK) {
        status = retire(&operation, transaction, first_base, &suspects, error);
    }
    bg_suspects_release(&suspects);
    bergy_metadata_free(first_base);
    bergy_transaction_free(transaction);
    return status;
}
