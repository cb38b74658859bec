/* The commit loop. The first attempt takes no lock. Later ones hold the catalog's while they rebuild, so
 * that a writer among many cannot lose every time. */
#include "commit/transaction.h"

#include "base/clock.h"
#include "catalog/metadata_file.h"
#include "commit/settings.h"
#include "spec/metadata_update.h"
#include "storage/location.h"

typedef struct committer {
    bergy_transaction *transaction;
    bg_commit_settings settings;
    bg_session *session;
    bg_name name;
    bergy_metadata *stored; /* by the last attempt */
    bergy_error *error;
} committer;

static bergy_metadata *committed_base(const bergy_transaction *transaction) {
    return transaction->base->file ? transaction->base : NULL;
}

static void put_layout(bg_buffer *out, const bergy_metadata *table) {
    bg_schema_put_json(out, NULL, table->schema);
    bg_partition_spec_put_json(out, table->spec);
}

/* Files written for one table fit another that has the same fields and spec. */
static bergy_status check_twin(const committer *state, const bergy_metadata *other) {
    bg_buffer ours = {0};
    bg_buffer theirs = {0};
    put_layout(&ours, state->transaction->base);
    put_layout(&theirs, other);
    const bool is_compared = !ours.failed && !theirs.failed;
    const bool is_twin = bg_bytes_equal(bg_buffer_bytes(&ours), bg_buffer_bytes(&theirs));
    bg_buffer_release(&ours);
    bg_buffer_release(&theirs);

    BG_TRY_ALLOC(is_compared, state->error);
    return is_twin ? BERGY_OK
                   : BG_FAIL(state->error, BERGY_COMMIT_CONFLICT,
                             "another writer created %s meanwhile, with other columns or partitions",
                             state->name.text);
}

static bergy_status catch_up(const committer *state) {
    bergy_transaction *transaction = state->transaction;
    bergy_metadata *base = committed_base(transaction);
    if (!base && !transaction->joins_twin) {
        return BERGY_OK;
    }

    bergy_metadata *newest;
    bergy_status status = bg_session_load_metadata(state->session, &state->name, base, &newest, state->error);
    if (status != BERGY_OK) {
        return status == BERGY_NO_SUCH_TABLE && !base ? BERGY_OK : status;
    }
    if (!base) {
        status = check_twin(state, newest);
    }
    if (status == BERGY_OK && newest != base) {
        status = bg_transaction_rebase(transaction, newest, state->error);
    }
    bergy_metadata_free(newest);
    return status;
}

static bergy_status store(committer *state) {
    const bergy_transaction *transaction = state->transaction;
    const bergy_metadata *base = committed_base(transaction);
    bergy_metadata *draft;
    BG_TRY(bg_commit_settings_read(&transaction->current->properties, &state->settings, state->error));
    BG_TRY(bg_metadata_draft(transaction->current, &draft, state->error));

    bergy_status status =
        bg_metadata_seal(draft, base, (size_t)state->settings.previous_versions_max, state->error);
    if (status == BERGY_OK) {
        status =
            bg_metadata_file_write(transaction->table->storage, draft, base, &state->stored, state->error);
    }
    bergy_metadata_free(draft);
    return status;
}

/* Only finding our file proves anything: if it is not there, it may yet land. */
static bool has_landed(const committer *state) {
    bergy_metadata *newest;
    if (bg_catalog_load_metadata(state->transaction->table->catalog, state->name.text, state->stored, &newest,
                                 NULL) != BERGY_OK) {
        return false;
    }
    const bool is_found = newest == state->stored || bg_metadata_has_logged(newest, state->stored->file);
    bergy_metadata_free(newest);
    return is_found;
}

static bergy_status swap(committer *state) {
    const bergy_transaction *transaction = state->transaction;
    const bg_pointer_swap change = {&state->name, transaction->base->file, state->stored->file,
                                    transaction->makes_namespace};
    const bergy_status status =
        state->session->catalog->kind->swap_pointer(state->session, &change, state->error);
    if (status == BERGY_COMMIT_UNKNOWN) {
        bg_error_add_context(state->error, "the commit to %s may or may not have landed; its files are kept",
                             state->name.text);
        return has_landed(state) ? BERGY_OK : status;
    }

    if (status != BERGY_OK) {
        bg_storage_discard(transaction->table->storage, state->stored->file);
        bergy_metadata_free(state->stored);
        state->stored = NULL;
    }
    return status;
}

static void pause_before_retry(const bg_commit_settings *settings, int64_t retry) {
    int64_t wait_ms = settings->min_wait_ms;
    for (int64_t i = 0; i < retry && wait_ms < settings->max_wait_ms; i++) {
        wait_ms *= 2;
    }
    bg_clock_sleep_ms(BG_MIN(wait_ms, settings->max_wait_ms));
}

static bool only_checks(const bergy_transaction *transaction) {
    const bg_operation *operation = transaction->operations;
    while (operation && operation->only_checks) {
        operation = operation->next;
    }
    return !operation && committed_base(transaction);
}

static bergy_status attempt_until_settled(committer *state) {
    const int64_t start_ms = bg_clock_now_ms();
    for (int64_t retry = 0;; retry++) {
        BG_TRY(catch_up(state));
        if (only_checks(state->transaction)) {
            state->stored = bg_metadata_retain(state->transaction->base);
            return BERGY_OK;
        }
        BG_TRY(store(state));
        const bergy_status status = swap(state);
        if (status != BERGY_COMMIT_CONFLICT &&
            !(status == BERGY_TABLE_EXISTS && state->transaction->joins_twin)) {
            return status;
        }
        if (retry >= state->settings.retries ||
            bg_clock_now_ms() - start_ms > state->settings.total_timeout_ms) {
            bg_error_add_context(state->error, "gave up after %d attempts (see commit.retry.num-retries)",
                                 (int)retry + 1);
            return status;
        }
        pause_before_retry(&state->settings, retry);
        BG_TRY(state->session->catalog->kind->lock(state->session, state->error));
    }
}

static void delete_unlogged_metadata(const committer *state) {
    const bergy_metadata *base = state->transaction->base;
    bg_arena arena = {0};
    const char *folder = bg_metadata_folder(state->stored, &arena);
    /* The new log is the end of the old one, and then the base's file. */
    const size_t dropped = base->metadata_log_count + 1 - state->stored->metadata_log_count;
    for (size_t i = 0; folder && i < BG_MIN(dropped, base->metadata_log_count); i++) {
        const char *file = base->metadata_log[i].file;
        const bool is_ours =
            bg_location_is_inside(file, folder) || bg_location_is_inside(file, base->location);
        if (is_ours && !bg_metadata_has_logged(state->stored, file)) {
            bg_storage_discard(state->transaction->table->storage, file);
        }
    }
    bg_arena_release(&arena);
}

static void settle(const committer *state, bergy_status status) {
    bergy_transaction *transaction = state->transaction;
    if (status != BERGY_OK) {
        transaction->outcome =
            status == BERGY_COMMIT_UNKNOWN && state->stored ? BG_OUTCOME_UNKNOWN : BG_OUTCOME_FAILED;
        return;
    }

    transaction->outcome = BG_OUTCOME_DONE;
    bg_table_advance(transaction->table, state->stored);
    bergy_metadata_free(transaction->current);
    transaction->current = bg_metadata_retain(state->stored);
    bg_transaction_discard(transaction, BG_FILE_SUPERSEDED, 0);
    if (state->settings.deletes_old_metadata && state->stored != transaction->base) {
        delete_unlogged_metadata(state);
    }
}

bergy_status bergy_transaction_commit(bergy_transaction *transaction, bergy_error *error) {
    BG_TRY(bg_transaction_check_open(transaction, error));
    if (!transaction->operations && committed_base(transaction)) {
        transaction->outcome = BG_OUTCOME_DONE;
        return BERGY_OK;
    }

    const bergy_table *table = transaction->table;
    committer state = {.transaction = transaction, .error = error};
    bergy_status status = bg_session_begin_on_table(table->catalog, BG_ACCESS_WRITE, table->name,
                                                    &state.session, &state.name, error);
    if (status == BERGY_OK) {
        status = bg_session_end(state.session, attempt_until_settled(&state));
    }
    settle(&state, status);
    bergy_metadata_free(state.stored);
    return status;
}
