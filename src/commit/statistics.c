/* Staging changes to the list of statistics files. They never conflict: the last writer's file stands. */
#include <bergy/alter.h>

#include "base/sized.h"
#include "commit/transaction.h"
#include "spec/statistics_files.h"

#include <inttypes.h>

typedef struct statistics_update {
    bg_operation operation;
    int64_t snapshot_id;
    const bg_json *file; /* NULL to remove it */
} statistics_update;

static bergy_status apply(bg_operation *operation, bergy_transaction *transaction, bergy_metadata *draft,
                          bergy_error *error) {
    (void)transaction;
    const statistics_update *update = (statistics_update *)operation;
    return bg_metadata_set_statistics(draft, update->snapshot_id, update->file, error);
}

static bergy_status stage(bergy_transaction *transaction, int64_t snapshot_id, const bg_json *file,
                          bergy_error *error) {
    statistics_update *update = BG_NEW(&transaction->arena, statistics_update, 1);
    BG_TRY_ALLOC(update, error);
    *update = (statistics_update){{apply}, snapshot_id, file};
    return bg_transaction_stage(transaction, &update->operation, error);
}

static bergy_status set_file(bergy_transaction *transaction, const char *json, bergy_error *error) {
    const char *text = bg_arena_text(&transaction->arena, json);
    BG_TRY_ALLOC(text, error);
    const bg_json *file = NULL;
    int64_t snapshot_id = 0;
    bergy_status status = bg_json_parse(bg_bytes_of_text(text), &transaction->arena, &file, error);
    if (status == BERGY_OK) {
        status = bg_statistics_file_check(file, &snapshot_id, error);
    }
    BG_TRY(bg_error_blame_argument(status, error, "the statistics file"));
    return stage(transaction, snapshot_id, file, error);
}

static bergy_status remove_file(bergy_transaction *transaction, int64_t snapshot_id, bergy_error *error) {
    const bg_json *file;
    BG_TRY(bg_metadata_find_statistics(transaction->current, snapshot_id, &transaction->arena, &file, error));
    if (!file) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "%s has no statistics for snapshot %" PRId64,
                       transaction->table->name, snapshot_id);
    }
    return stage(transaction, snapshot_id, NULL, error);
}

bergy_status bergy_transaction_update_statistics(bergy_transaction *transaction,
                                                 const bergy_statistics_change *changes, size_t change_count,
                                                 bergy_error *error) {
    BG_TRY(bg_transaction_check_open(transaction, error));
    BG_TRY(bg_sized_check_array(changes, change_count, "bergy_statistics_change", error));
    const bg_savepoint point = bg_transaction_save(transaction);
    bergy_status status = BERGY_OK;
    for (size_t i = 0; status == BERGY_OK && i < change_count; i++) {
        bergy_statistics_change change;
        bg_sized_read_at(&change, sizeof change, changes, i);
        status = change.json ? set_file(transaction, change.json, error)
                             : remove_file(transaction, change.snapshot_id, error);
    }
    return bg_transaction_keep_if_done(transaction, &point, status);
}
