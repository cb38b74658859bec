#include "commit/snapshot.h"

#include "base/clock.h"
#include "commit/merge.h"
#include "commit/summary.h"
#include "spec/metadata_update.h"

#include <inttypes.h>

typedef struct snapshot_operation {
    bg_operation operation;
    int64_t id;
    const char *branch;
    bergy_properties summary; /* with no totals */
    bg_manifest_list added;
} snapshot_operation;

bergy_status bg_snapshot_check_branch(const bergy_metadata *table, const char *branch, bergy_error *error) {
    const bg_ref *ref = bg_metadata_find_ref(table, branch);
    if (ref && ref->is_tag) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "%s is a tag, not a branch, so it cannot be written to",
                       branch);
    }
    if (!*branch || !bg_utf8_is_valid(bg_bytes_of_text(branch))) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a branch needs a name in UTF-8");
    }
    return BERGY_OK;
}

static bergy_status list_manifests(const snapshot_operation *change, const bg_merge *merge,
                                   const bg_snapshot *parent, bg_manifest_list *list, bergy_error *error) {
    bg_manifest_list inherited = {0};
    if (parent) {
        BG_TRY(bg_manifest_list_read(merge->transaction->table->storage, merge->table, parent, merge->arena,
                                     &inherited, error));
    }

    bg_manifest_list all = {0};
    for (size_t i = 0; i < change->added.count; i++) {
        BG_TRY_ALLOC(bg_manifest_list_add(&all, &change->added.items[i], merge->arena), error);
    }
    for (size_t i = 0; i < inherited.count; i++) {
        if (bg_live_count(inherited.items[i].file_counts) > 0) {
            BG_TRY_ALLOC(bg_manifest_list_add(&all, &inherited.items[i], merge->arena), error);
        }
    }
    return bg_merge_manifests(merge, &all, list, error);
}

static bergy_status summarise(const snapshot_operation *change, const bg_snapshot *parent, bg_arena *arena,
                              bergy_properties *summary, bergy_error *error) {
    BG_TRY_ALLOC(bg_properties_set_all(summary, arena, &change->summary), error);
    return bg_summary_add_totals(summary, parent, arena, error);
}

static bergy_status add_snapshot(const snapshot_operation *change, bergy_transaction *transaction,
                                 bergy_metadata *draft, bg_arena *scratch, bergy_error *error) {
    const bg_snapshot *parent = bg_metadata_head(draft, change->branch);
    parent = parent ? parent : bg_metadata_head(draft, BG_MAIN_BRANCH);
    const int64_t now = bg_clock_now_ms();
    bg_snapshot snapshot = {
        .id = change->id,
        .has_parent = parent != NULL,
        .parent_id = parent ? parent->id : 0,
        .sequence_number = bg_add_counts(draft->last_sequence_number, 1),
        /* Time travel needs each snapshot to have a millisecond of its own, even when clocks disagree. */
        .timestamp_ms =
            BG_MAX(BG_MAX(now, draft->last_updated_ms), parent ? bg_add_counts(parent->timestamp_ms, 1) : 0),
        .schema_id = draft->schema->id,
        .first_row_id = BG_ABSENT,
        .added_rows = BG_ABSENT,
    };
    BG_TRY(summarise(change, parent, &draft->arena, &snapshot.summary, error));

    bg_manifest_list list = {0};
    const bg_merge merge = {transaction, draft, change->id, scratch};
    BG_TRY(list_manifests(change, &merge, parent, &list, error));

    const char *file;
    BG_TRY(bg_transaction_name_file(transaction, draft, BG_FILE_ATTEMPT,
                                    bg_arena_format(scratch, "snap-%" PRId64 "-1-", change->id), "", &file,
                                    error));
    snapshot.manifest_list = bg_arena_text(&draft->arena, file);
    BG_TRY_ALLOC(snapshot.manifest_list, error);
    BG_TRY(bg_manifest_list_write(transaction->table->storage, draft, &snapshot, &list, error));
    return bg_metadata_add_snapshot(draft, &snapshot, change->branch, error);
}

static bergy_status apply(bg_operation *operation, bergy_transaction *transaction, bergy_metadata *draft,
                          bergy_error *error) {
    const snapshot_operation *change = (snapshot_operation *)operation;
    BG_TRY(bg_snapshot_check_branch(draft, change->branch, error));
    if (bg_metadata_find_snapshot(draft, change->id)) {
        return BG_FAIL(error, BERGY_COMMIT_CONFLICT, "the table already has a snapshot %" PRId64, change->id);
    }
    if (change->added.count > 0 && !bg_metadata_find_spec(draft, change->added.items->spec_id)) {
        return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                       "another writer removed the partition spec of the new files");
    }

    bg_arena scratch = {0};
    const bergy_status status = add_snapshot(change, transaction, draft, &scratch, error);
    bg_arena_release(&scratch);
    return status;
}

/* Writes files from `*next` on into one manifest, up to the target size. */
static bergy_status write_manifest(bergy_transaction *transaction, const bg_snapshot_request *request,
                                   size_t target_size, size_t *next, snapshot_operation *change,
                                   bergy_error *error) {
    const bergy_metadata *table = transaction->current;
    bg_manifest_writer writer;
    const char *file;
    bergy_status status;
    BG_TRY_OR_DONE(
        bg_manifest_writer_open(&writer, table, table->spec, change->id, &transaction->arena, error));
    do {
        BG_TRY_OR_DONE(
            bg_manifest_writer_add(&writer, BG_ENTRY_ADDED, &request->added.items[(*next)++], error));
    } while (*next < request->added.count && writer.avro.file.size < target_size);

    BG_TRY_OR_DONE(
        bg_transaction_name_file(transaction, table, BG_FILE_STAGED, "", BG_MANIFEST_SUFFIX, &file, error));
    BG_TRY_OR_DONE(bg_manifest_writer_finish(&writer, transaction->table->storage, file, error));
    if (!bg_manifest_list_add(&change->added, &writer.manifest, &transaction->arena)) {
        status = BG_FAIL_MEMORY(error);
    }
done:
    bg_manifest_writer_release(&writer);
    return status;
}

static bergy_status describe(const bg_snapshot_request *request, size_t partition_limit, bg_arena *arena,
                             bergy_properties *summary, bergy_error *error) {
    BG_TRY_ALLOC(bg_properties_set(summary, arena, BG_SUMMARY_OPERATION, BG_OPERATION_APPEND) &&
                     bg_properties_set(summary, arena, "engine-name", "bergy") &&
                     bg_properties_set(summary, arena, "engine-version", bergy_runtime_version()),
                 error);
    for (size_t i = 0; i < bergy_properties_count(request->properties); i++) {
        const bg_property *given = &request->properties->items[i];
        if (bg_summary_is_reserved(given->key)) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "the snapshot property '%s' is set by the commit itself", given->key);
        }
        BG_TRY_ALLOC(bg_properties_set(summary, arena, given->key, given->value), error);
    }
    return bg_summary_add_files(summary, request->added.items, request->added.count, partition_limit, arena,
                                error);
}

bergy_status bg_snapshot_stage(bergy_transaction *transaction, const bg_snapshot_request *request,
                               int64_t *snapshot_id, bergy_error *error) {
    bg_arena *arena = &transaction->arena;
    bg_commit_settings settings;
    BG_TRY(bg_commit_settings_read(&transaction->current->properties, &settings, error));
    snapshot_operation *change = BG_NEW(arena, snapshot_operation, 1);
    BG_TRY_ALLOC(change, error);
    *change = (snapshot_operation){{apply}, .branch = bg_arena_text(arena, request->branch)};
    BG_TRY_ALLOC(change->branch, error);
    BG_TRY(bg_random_bytes(&change->id, sizeof change->id, error));
    change->id &= INT64_MAX;
    *snapshot_id = change->id;

    BG_TRY(describe(request, (size_t)settings.summary_partition_limit, arena, &change->summary, error));
    for (size_t next = 0; next < request->added.count;) {
        BG_TRY(write_manifest(transaction, request, (size_t)settings.manifest_target_size, &next, change,
                              error));
    }
    return bg_transaction_stage(transaction, &change->operation, error);
}
