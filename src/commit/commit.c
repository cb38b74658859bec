/* The commit loop. The first attempt takes no lock. Later ones hold the catalog's while they rebuild, so
 * that a writer among many cannot lose every time; where there is none, they come at random times, and more
 * often. The tables of one commit move in one swap, so they share one outcome. */
#include "commit/transaction.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "catalog/metadata_file.h"
#include "catalog/sqlite.h"
#include "catalog/territory.h"
#include "commit/settings.h"
#include "commit/submit.h"
#include "spec/metadata_update.h"
#include "spec/table_properties.h"
#include "storage/location.h"

/* With no lock, so many races may be lost without using up the default number of retries. */
#define MOST_FREE_RACES 100
/* Their waits stop doubling here, since whoever waits longest loses most. */
#define LAST_RACE_DOUBLING 3

/* One table's part in a commit. */
typedef struct member {
    bergy_transaction *transaction;
    bg_commit_settings settings;
    bg_name name;
    /* By the last attempt; NULL where nothing changes. For a service it is the draft, until that has landed.
     */
    bergy_metadata *stored;
    bg_pointer_swap swap;
} member;

typedef struct committer {
    member *members;
    size_t count;
    const member *leader; /* the first that the last attempt changed */
    bool has_lost_race;   /* the last rebuild found a newer version */
    bg_session *session;
    bergy_error *error;
} committer;

static bergy_metadata *committed_base(const bergy_transaction *transaction) {
    return transaction->base->file ? transaction->base : NULL;
}

static bool is_served(const member *part) {
    return part->transaction->table->catalog->kind->service;
}

static void put_layout(bg_buffer *out, const bergy_metadata *table) {
    bg_schema_put_json(out, NULL, table->schema);
    bg_partition_spec_put_json(out, table->spec);
    bg_sort_order_put_json(out, table->sort_order);
    bg_json_put_int(out, NULL, table->format_version);
}

/* Files written for one table fit another that has the same fields, spec, order and format version. */
static bergy_status check_twin(const committer *state, const member *part, const bergy_metadata *other) {
    bg_buffer ours = {0};
    bg_buffer theirs = {0};
    put_layout(&ours, part->transaction->base);
    put_layout(&theirs, other);
    const bool is_compared = !ours.failed && !theirs.failed;
    /* A service's credentials reach only the table's own location. */
    const bool is_twin =
        bg_bytes_equal(bg_buffer_bytes(&ours), bg_buffer_bytes(&theirs)) &&
        (!is_served(part) || strcmp(part->transaction->base->location, other->location) == 0);
    bg_buffer_release(&ours);
    bg_buffer_release(&theirs);

    BG_TRY_ALLOC(is_compared, state->error);
    return is_twin ? BERGY_OK
                   : BG_FAIL(state->error, BERGY_COMMIT_CONFLICT,
                             "another writer created %s meanwhile, with other columns or partitions, or "
                             "another order, version or location",
                             part->name.text);
}

static bergy_status catch_up(committer *state, const member *part) {
    bergy_transaction *transaction = part->transaction;
    bergy_metadata *base = committed_base(transaction);
    if (!base && !transaction->joins_twin) {
        return BERGY_OK;
    }

    bergy_metadata *newest;
    bergy_status status = bg_session_load_metadata(state->session, &part->name, base, &newest, state->error);
    if (status != BERGY_OK) {
        return status == BERGY_NO_SUCH_TABLE && !base ? BERGY_OK : status;
    }
    if (!base) {
        status = check_twin(state, part, newest);
    }
    if (status == BERGY_OK && newest != base) {
        state->has_lost_race = true;
        status = bg_transaction_rebase(transaction, newest, state->error);
    }
    bergy_metadata_free(newest);
    return status;
}

static bergy_status store(member *part, bergy_error *error) {
    const bergy_transaction *transaction = part->transaction;
    const bergy_metadata *base = committed_base(transaction);
    bergy_metadata *draft;
    BG_TRY(bg_commit_settings_read(&transaction->current->properties, &part->settings, error));
    if (is_served(part)) {
        part->stored = bg_metadata_retain(transaction->current);
        return BERGY_OK;
    }
    BG_TRY(bg_metadata_draft(transaction->current, &draft, error));

    bergy_status status = bg_metadata_seal(draft, base, (size_t)part->settings.previous_versions_max, error);
    if (status == BERGY_OK) {
        status = bg_metadata_file_write(transaction->table->storage, draft, base, &part->stored, error);
    }
    bergy_metadata_free(draft);
    return status;
}

static void discard_stored(const committer *state) {
    for (member *part = state->members; part < state->members + state->count; part++) {
        if (part->stored && !is_served(part)) {
            bg_storage_discard(part->transaction->table->storage, part->stored->file);
        }
        bergy_metadata_free(part->stored);
        part->stored = NULL;
    }
}

/* Only finding our file proves anything: if it is not there, it may yet land. */
static bool has_landed(const member *part) {
    bergy_metadata *newest;
    if (bg_catalog_load_metadata(part->transaction->table->catalog, part->name.text, part->stored, &newest,
                                 NULL) != BERGY_OK) {
        return false;
    }
    const bool is_found = newest == part->stored || bg_metadata_has_logged(newest, part->stored->file);
    bergy_metadata_free(newest);
    return is_found && bg_sqlite_catalog_sync(part->transaction->table->catalog, NULL) == BERGY_OK;
}

static bergy_status submit(const committer *state) {
    bergy_metadata **newest = BG_NEW(&state->session->arena, bergy_metadata *, state->count);
    BG_TRY_ALLOC(newest, state->error);
    const bergy_status status = bg_commit_submit(state->session, &state->members->swap, newest, state->error);
    for (size_t i = 0; i < state->count; i++) {
        member *part = &state->members[i];
        if (status == BERGY_OK && part->stored) {
            bergy_metadata_free(part->stored);
            part->stored = bg_metadata_retain(newest[i]);
        }
        bergy_metadata_free(newest[i]);
    }
    return status;
}

static bergy_status swap(const committer *state) {
    const bg_catalog_kind *kind = state->session->catalog->kind;
    bergy_status status = bg_cancel_check_now(state->error);
    if (status == BERGY_OK) {
        status = kind->service ? submit(state)
                               : kind->swap_pointer(state->session, &state->members->swap, state->error);
    }
    if (status == BERGY_COMMIT_UNKNOWN) {
        bg_error_add_context(state->error,
                             "the commit to %s%s may or may not have landed; its files are kept",
                             state->leader->name.text, state->count > 1 ? " and the other tables" : "");
        return !kind->service && has_landed(state->leader) ? BERGY_OK : status;
    }
    if (status != BERGY_OK) {
        discard_stored(state);
    }
    return status;
}

static void pause_before_retry(const bg_commit_settings *settings, int64_t retry, bool is_random) {
    int64_t wait_ms = settings->min_wait_ms;
    for (int64_t i = 0; i < retry && wait_ms < settings->max_wait_ms; i++) {
        wait_ms *= 2;
    }
    wait_ms = BG_MIN(wait_ms, settings->max_wait_ms);
    uint32_t chance = 0;
    if (is_random) {
        (void)bg_random_bytes(&chance, sizeof chance, NULL);
    }
    bg_clock_sleep_ms(wait_ms - chance % (wait_ms - wait_ms / 4 + 1));
}

static bool only_checks(const bergy_transaction *transaction) {
    const bg_operation *operation = transaction->operations;
    while (operation && operation->only_checks) {
        operation = operation->next;
    }
    return !operation && committed_base(transaction);
}

static bergy_status rebuild(committer *state) {
    member *const end = state->members + state->count;
    state->has_lost_race = false;
    for (const member *part = state->members; part < end; part++) {
        BG_TRY(catch_up(state, part));
    }

    state->leader = NULL;
    for (member *part = state->members; part < end; part++) {
        const bergy_transaction *transaction = part->transaction;
        const bergy_status status = only_checks(transaction) ? BERGY_OK : store(part, state->error);
        if (status != BERGY_OK) {
            discard_stored(state);
            return status;
        }
        state->leader = !state->leader && part->stored ? part : state->leader;
        part->swap = (bg_pointer_swap){&part->name,
                                       transaction->base->file,
                                       part->stored ? part->stored->file : NULL,
                                       transaction->makes_namespace,
                                       part + 1 < end ? &part[1].swap : NULL,
                                       part->stored,
                                       is_served(part) ? transaction->base : committed_base(transaction)};
    }
    return BERGY_OK;
}

static bool is_worth_retrying(const committer *state, bergy_status status) {
    bool joins_twin = false;
    for (size_t i = 0; i < state->count; i++) {
        joins_twin |= state->members[i].transaction->joins_twin;
    }
    return status == BERGY_COMMIT_CONFLICT || (status == BERGY_TABLE_EXISTS && joins_twin);
}

static bool can_lock(const bg_session *session) {
    return session->catalog->kind->lock && !session->is_lock_free;
}

static bool is_free_race(const committer *state) {
    return !can_lock(state->session) && state->has_lost_race &&
           !bergy_properties_get(&state->leader->transaction->current->properties, BG_PROPERTY_RETRIES);
}

static bergy_status attempt_until_settled(committer *state) {
    const bg_catalog_kind *kind = state->session->catalog->kind;
    const int64_t start_ms = bg_clock_now_ms();
    int64_t free_races = 0;
    for (int64_t retry = 0;; retry++) {
        BG_TRY(rebuild(state));
        const bergy_status status = state->leader ? swap(state) : BERGY_OK;
        if (!state->leader || !is_worth_retrying(state, status)) {
            return status;
        }
        const bg_commit_settings *settings = &state->leader->settings;
        free_races += retry > 0 && free_races < MOST_FREE_RACES && is_free_race(state);
        if (retry - free_races >= settings->retries ||
            bg_clock_now_ms() - start_ms > settings->total_timeout_ms) {
            bg_error_add_context(state->error, "gave up after %d attempts (see commit.retry.num-retries)",
                                 (int)retry + 1);
            return status;
        }
        const bool locks = can_lock(state->session);
        pause_before_retry(settings, free_races ? BG_MIN(retry, LAST_RACE_DOUBLING) : retry, !locks);
        BG_TRY(locks ? kind->lock(state->session, state->error) : BERGY_OK);
    }
}

static void delete_unlogged_metadata(const member *part) {
    const bergy_metadata *base = part->transaction->base;
    const bergy_table *table = part->transaction->table;
    bg_territory territory = {table->catalog, table->storage, part->stored};
    /* The new log is the end of the old one, and then the base's file. */
    const size_t dropped = base->metadata_log_count + 1 - part->stored->metadata_log_count;
    bergy_status status = BERGY_OK;
    for (size_t i = 0; status == BERGY_OK && i < BG_MIN(dropped, base->metadata_log_count); i++) {
        const char *file = base->metadata_log[i].file;
        bool is_ours = false;
        if (bg_is_metadata_name(bg_location_name(file)) && !bg_metadata_has_logged(part->stored, file)) {
            status = bg_territory_holds(&territory, file, NULL, &is_ours, NULL);
        }
        if (status == BERGY_OK && is_ours) {
            bg_storage_discard(table->storage, file);
        }
    }
    bg_territory_release(&territory);
}

static void settle(const member *part, bergy_status status) {
    bergy_transaction *transaction = part->transaction;
    if (status != BERGY_OK) {
        transaction->outcome =
            status == BERGY_COMMIT_UNKNOWN && part->stored ? BG_OUTCOME_UNKNOWN : BG_OUTCOME_FAILED;
        return;
    }

    bergy_metadata *newest = part->stored ? part->stored : transaction->base;
    transaction->outcome = BG_OUTCOME_DONE;
    bg_table_advance(transaction->table, newest);
    bergy_metadata_free(transaction->current);
    transaction->current = bg_metadata_retain(newest);
    bg_transaction_discard(transaction, BG_FILE_SUPERSEDED, 0);
    if (part->settings.deletes_old_metadata && part->stored && !is_served(part)) {
        delete_unlogged_metadata(part);
    }
}

static bool is_same_name(const bg_name *a, const bg_name *b) {
    bool is_same = a->level_count == b->level_count && strcmp(a->table, b->table) == 0;
    for (size_t i = 0; is_same && i < a->level_count; i++) {
        is_same = strcmp(a->levels[i], b->levels[i]) == 0;
    }
    return is_same;
}

static bergy_status name_members(const committer *state) {
    const bergy_catalog *catalog = state->session->catalog;
    if (state->count > 1 && !catalog->kind->swaps_several) {
        return BG_FAIL(state->error, BERGY_UNSUPPORTED, "catalog %s cannot commit to several tables at once",
                       catalog->name);
    }
    for (member *part = state->members; part < state->members + state->count; part++) {
        const bergy_table *table = part->transaction->table;
        if (table->catalog != catalog) {
            return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT,
                           "%s and %s come from different catalog handles, so they cannot commit together",
                           state->members->name.text, table->name);
        }
        BG_TRY(bg_name_of_table(table->name, &state->session->arena, &part->name, state->error));
        for (const member *other = state->members; other < part; other++) {
            if (is_same_name(&other->name, &part->name)) {
                return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT, "%s has two transactions in one commit",
                               table->name);
            }
        }
    }
    return BERGY_OK;
}

static bergy_status commit(committer *state) {
    bergy_catalog *catalog = state->members->transaction->table->catalog;
    BG_TRY(catalog->kind->begin(catalog, BG_ACCESS_WRITE, &state->session, state->error));
    const bergy_status status = name_members(state);
    return bg_session_end(state->session, status == BERGY_OK ? attempt_until_settled(state) : status);
}

bergy_status bergy_transaction_commit_all(bergy_transaction *const *transactions, size_t count,
                                          bergy_error *error) {
    for (size_t i = 0; i < count; i++) {
        BG_TRY(bg_transaction_check_open(transactions[i], error));
        if (transactions[i]->is_audited) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the changes to %s are for their audit to publish",
                           transactions[i]->table->name);
        }
    }
    committer state = {bg_calloc(count, sizeof *state.members), .error = error};
    BG_TRY_ALLOC(state.members, error);
    for (size_t i = 0; i < count; i++) {
        if (transactions[i]->operations || !committed_base(transactions[i])) {
            state.members[state.count++].transaction = transactions[i];
        } else {
            transactions[i]->outcome = BG_OUTCOME_DONE;
        }
    }

    const bergy_status status = state.count > 0 ? commit(&state) : BERGY_OK;
    for (size_t i = 0; i < state.count; i++) {
        settle(&state.members[i], status);
        bergy_metadata_free(state.members[i].stored);
    }
    bg_free(state.members);
    return status;
}

bergy_status bergy_transaction_commit(bergy_transaction *transaction, bergy_error *error) {
    return bergy_transaction_commit_all(&transaction, 1, error);
}
