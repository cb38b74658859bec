#include "commit/snapshot.h"

#include "base/clock.h"
#include "commit/additions.h"
#include "commit/file_order.h"
#include "commit/merge.h"
#include "commit/removal.h"
#include "commit/settings.h"
#include "commit/summary.h"
#include "spec/metadata_update.h"
#include "storage/location.h"

#include <inttypes.h>

/* The files outlast the version that their specs belong to, so each attempt looks those up again. */
typedef struct kept_files {
    bg_file_list list;
    int32_t *spec_ids;
} kept_files;

typedef struct snapshot_operation {
    bg_operation operation;
    int64_t id;
    const char *branch;
    bool had_branch; /* main counts as new, since replacing the table removes it */
    bool moves_no_branch;
    bool tolerates_missing_deletes;
    bool moves_unnumbered_rows;
    bg_reliance reliance;
    bg_regrouper *regrouper;
    bergy_properties summary; /* with no counts */
    kept_files added;
    kept_files removed;
    kept_files read;
    bg_file_list refused;
    bg_read_point read_point;
    int32_t format_version;
    const bg_type *columns;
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

const bg_snapshot *bg_snapshot_parent_on(const bergy_metadata *table, const char *branch) {
    const bg_snapshot *head = bg_metadata_head(table, branch);
    return head ? head : bg_metadata_head(table, BG_MAIN_BRANCH);
}

static bergy_status bind_specs(const kept_files *files, const bergy_metadata *table, bergy_error *error) {
    for (size_t i = 0; i < files->list.count; i++) {
        files->list.items[i].spec = bg_metadata_find_spec(table, files->spec_ids[i]);
        if (!files->list.items[i].spec) {
            return BG_FAIL(error, BERGY_COMMIT_CONFLICT, "another writer removed partition spec %d meanwhile",
                           files->spec_ids[i]);
        }
    }
    return BERGY_OK;
}

static bergy_status check_table(const snapshot_operation *change, const bergy_metadata *table,
                                bergy_error *error) {
    BG_TRY(bg_snapshot_check_branch(table, change->branch, error));
    if (change->had_branch && !bg_metadata_head(table, change->branch)) {
        return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                       "another writer removed or renamed the branch %s meanwhile", change->branch);
    }
    if (bg_metadata_find_snapshot(table, change->id)) {
        return BG_FAIL(error, BERGY_COMMIT_CONFLICT, "the table already has a snapshot %" PRId64, change->id);
    }
    /* Version 3 forbids new position delete files, and rewritten rows must keep their lineage. */
    if (table->format_version != change->format_version && change->reliance.files.count > 0) {
        return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                       "another writer upgraded the table to format version %d meanwhile",
                       table->format_version);
    }
    BG_TRY(bind_specs(&change->added, table, error));
    BG_TRY(bind_specs(&change->removed, table, error));
    return bind_specs(&change->read, table, error);
}

/* The parent's manifests, without the removed files. */
static bergy_status inherit_manifests(const snapshot_operation *change, const bg_new_snapshot *snapshot,
                                      bg_manifest_list *kept, bg_file_list *gone, bergy_error *error) {
    bool has_others;
    BG_TRY(bg_check_conflicts(snapshot, change->read_point, &change->reliance, change->added.list,
                              &has_others, error));
    if (has_others && change->moves_unnumbered_rows && snapshot->transaction->base->format_version > 2) {
        return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                       "another writer's snapshot %" PRId64
                       " meanwhile gave the rows of %s their first row ids, "
                       "which the change would not keep; refresh the table and run the change again",
                       snapshot->parent ? snapshot->parent->id : 0, snapshot->transaction->table->name);
    }

    bg_manifest_list inherited = {0};
    if (snapshot->parent) {
        BG_TRY(bg_manifest_list_read(snapshot->transaction->table->storage, snapshot->table, snapshot->parent,
                                     snapshot->arena, &inherited, error));
    }
    for (size_t i = 0; i < inherited.count; i++) {
        if (bg_live_count(inherited.items[i].file_counts) > 0) {
            BG_TRY_ALLOC(bg_manifest_list_add(kept, &inherited.items[i], snapshot->arena), error);
        }
    }

    /* Not every writer records what it removes, so the files that were read are looked for too. */
    bg_removal removal = {change->removed.list, has_others ? change->read.list : (bg_file_list){0},
                          change->refused, bg_add_counts(snapshot->table->last_sequence_number, 1),
                          change->tolerates_missing_deletes};
    for (size_t i = 0; i < change->added.list.count; i++) {
        const bergy_file *file = &change->added.list.items[i];
        if (file->content == BG_CONTENT_DATA && file->sequence_number >= 0) {
            removal.least_added_sequence_number =
                BG_MIN(removal.least_added_sequence_number, file->sequence_number);
        }
    }
    return bg_remove_files(snapshot, &removal, kept, gone, error);
}

static bergy_status list_manifests(const snapshot_operation *change, const bg_new_snapshot *snapshot,
                                   bg_manifest_list *list, bg_file_list *gone, bergy_properties *counts,
                                   bergy_error *error) {
    bg_manifest_list inherited = {0};
    BG_TRY(inherit_manifests(change, snapshot, &inherited, gone, error));

    bg_manifest_list all = {0};
    BG_TRY(bg_write_additions(snapshot, change->added.list, &all, error));
    for (size_t i = 0; i < inherited.count; i++) {
        BG_TRY_ALLOC(bg_manifest_list_add(&all, &inherited.items[i], snapshot->arena), error);
    }
    return change->regrouper
               ? change->regrouper->regroup(change->regrouper, snapshot, &all, list, counts, error)
               : bg_merge_manifests(snapshot, &all, list, error);
}

static bergy_status summarise(const snapshot_operation *change, const bg_new_snapshot *snapshot,
                              bg_file_list gone, bergy_properties counts, bg_arena *arena,
                              bergy_properties *summary, bergy_error *error) {
    bg_commit_settings settings;
    BG_TRY(bg_commit_settings_read(&snapshot->table->properties, &settings, error));
    const bg_summary_request request = {change->added.list, gone, snapshot->parent,
                                        (size_t)settings.summary_partition_limit};
    BG_TRY(bg_summary_count(&counts, &request, snapshot->arena, error));
    BG_TRY_ALLOC(bg_properties_set_all(summary, arena, &change->summary) &&
                     bg_properties_set_all(summary, arena, &counts),
                 error);
    return BERGY_OK;
}

static bg_snapshot begin_snapshot(const bg_new_snapshot *snapshot) {
    const bergy_metadata *table = snapshot->table;
    const bg_snapshot *parent = snapshot->parent;
    const int64_t now = bg_clock_now_ms();
    return (bg_snapshot){
        .id = snapshot->id,
        .has_parent = parent != NULL,
        .parent_id = parent ? parent->id : 0,
        .sequence_number = table->format_version == 1 ? 0 : bg_add_counts(table->last_sequence_number, 1),
        /* Time travel needs each snapshot to have a millisecond of its own, even when clocks disagree. */
        .timestamp_ms =
            BG_MAX(BG_MAX(now, table->last_updated_ms), parent ? bg_add_counts(parent->timestamp_ms, 1) : 0),
        .schema_id = table->schema->id,
        .first_row_id = table->format_version > 2 ? table->next_row_id : BG_ABSENT,
        .added_rows = BG_ABSENT,
    };
}

static bergy_status add_snapshot(const snapshot_operation *change, const bg_new_snapshot *attempt,
                                 bergy_metadata *draft, bergy_error *error) {
    bg_manifest_list list = {0};
    bg_file_list gone = {0};
    bergy_properties counts = {0};
    BG_TRY(list_manifests(change, attempt, &list, &gone, &counts, error));

    bg_snapshot snapshot = begin_snapshot(attempt);
    BG_TRY(summarise(change, attempt, gone, counts, &draft->arena, &snapshot.summary, error));
    if (snapshot.first_row_id >= 0) {
        snapshot.added_rows = bg_manifest_list_assign_row_ids(&list, snapshot.first_row_id);
    }

    const char *file;
    BG_TRY(bg_transaction_name_file(attempt->transaction, draft, BG_FILE_ATTEMPT,
                                    bg_arena_format(attempt->arena, "snap-%" PRId64 "-1-", change->id), "",
                                    &file, error));
    snapshot.manifest_list = bg_arena_text(&draft->arena, file);
    BG_TRY_ALLOC(snapshot.manifest_list, error);
    BG_TRY(bg_manifest_list_write(attempt->transaction->table->storage, draft, &snapshot, &list, error));
    return bg_metadata_add_snapshot(draft, &snapshot, change->moves_no_branch ? NULL : change->branch, error);
}

static bergy_status apply(bg_operation *operation, bergy_transaction *transaction, bergy_metadata *draft,
                          bergy_error *error) {
    const snapshot_operation *change = (snapshot_operation *)operation;
    BG_TRY(check_table(change, draft, error));
    BG_TRY(bg_check_column_conflicts(change->columns, draft->schema->root.type, &change->reliance,
                                     change->added.list, error));

    bg_arena scratch = {0};
    const bg_new_snapshot attempt = {transaction, draft, change->id,
                                     bg_snapshot_parent_on(draft, change->branch), &scratch};
    const bergy_status status =
        operation->only_checks
            ? inherit_manifests(change, &attempt, &(bg_manifest_list){0}, &(bg_file_list){0}, error)
            : add_snapshot(change, &attempt, draft, error);
    bg_arena_release(&scratch);
    return status;
}

static bool keep_files(bg_file_list files, bool sorts, bg_arena *arena, kept_files *kept) {
    *kept = (kept_files){{BG_NEW(arena, bergy_file, files.count), files.count},
                         BG_NEW(arena, int32_t, files.count)};
    bool is_kept = kept->list.items && kept->spec_ids;
    for (size_t i = 0; is_kept && i < files.count; i++) {
        kept->list.items[i] = files.items[i];
        is_kept = bg_file_keep(&kept->list.items[i], arena);
    }
    if (is_kept && sorts) {
        bg_files_sort(kept->list);
    }
    for (size_t i = 0; is_kept && i < files.count; i++) {
        kept->spec_ids[i] = kept->list.items[i].spec->id;
    }
    return is_kept;
}

static const char *name_operation(const bg_snapshot_request *request) {
    bool adds_rows = false;
    bool removes_rows = request->removed.count > 0;
    for (size_t i = 0; i < request->added.count; i++) {
        *(request->added.items[i].content == BG_CONTENT_DATA ? &adds_rows : &removes_rows) = true;
    }
    if (!removes_rows) {
        return BG_OPERATION_APPEND;
    }
    return adds_rows ? BG_OPERATION_OVERWRITE : BG_OPERATION_DELETE;
}

/* Rows from before an upgrade to version 3 get their ids from the first commit after it. */
static bool moves_unnumbered_rows(const bergy_transaction *transaction, const bg_snapshot_request *request) {
    bool has_unnumbered = false;
    for (size_t i = 0; i < request->reliance.files.count; i++) {
        const bergy_file *file = &request->reliance.files.items[i];
        has_unnumbered |=
            file->first_row_id < 0 && file->sequence_number <= transaction->base->last_sequence_number;
    }
    return has_unnumbered && strcmp(name_operation(request), BG_OPERATION_OVERWRITE) == 0;
}

static bergy_status keep_request(bergy_transaction *transaction, const bg_snapshot_request *request,
                                 snapshot_operation **kept, bergy_error *error) {
    bg_arena *arena = &transaction->arena;
    const bergy_metadata *table = transaction->current;
    snapshot_operation *change = BG_NEW(arena, snapshot_operation, 1);
    BG_TRY_ALLOC(change, error);
    *change = (snapshot_operation){
        {apply},
        .branch = bg_arena_text(arena, request->branch),
        .had_branch =
            strcmp(request->branch, BG_MAIN_BRANCH) != 0 && bg_metadata_head(table, request->branch),
        .moves_no_branch = request->moves_no_branch,
        .tolerates_missing_deletes = request->tolerates_missing_deletes,
        .moves_unnumbered_rows = moves_unnumbered_rows(transaction, request),
        .reliance = request->reliance,
        .regrouper = request->regrouper,
        .read_point = bg_read_point_of(transaction, bg_snapshot_parent_on(table, request->branch)),
        .format_version = table->format_version,
    };
    BG_TRY_ALLOC(change->branch && keep_files(request->added, false, arena, &change->added) &&
                     keep_files(request->removed, true, arena, &change->removed) &&
                     keep_files(request->reliance.files, true, arena, &change->read),
                 error);
    change->reliance.files = change->read.list;
    const bg_schema *schema = request->schema ? request->schema : table->schema;
    BG_TRY(bg_schema_copy(schema->root.type, arena, &change->columns, error));

    for (bergy_file *file = change->added.list.items; file < change->added.list.items + request->added.count;
         file++) {
        file->sequence_number = request->keeps_sequence_numbers ? file->sequence_number : BG_ABSENT;
        file->file_sequence_number = file->first_row_id = BG_ABSENT;
    }
    if (request->refuses_duplicates) {
        change->refused = change->added.list;
        change->refused.items =
            bg_arena_copy(arena, change->refused.items, request->added.count * sizeof(bergy_file));
        BG_TRY_ALLOC(change->refused.items, error);
        for (size_t i = 0; i < change->refused.count; i++) {
            change->refused.items[i].path = bg_location_key(change->refused.items[i].path);
        }
        bg_files_sort(change->refused);
    }
    BG_TRY(bg_random_bytes(&change->id, sizeof change->id, error));
    change->id &= INT64_MAX;
    *kept = change;
    return BERGY_OK;
}

static bergy_status describe(const bg_snapshot_request *request, bg_arena *arena, bergy_properties *summary,
                             bergy_error *error) {
    BG_TRY_ALLOC(bg_properties_set(summary, arena, BG_SUMMARY_OPERATION,
                                   request->operation ? request->operation : name_operation(request)) &&
                     bg_properties_set(summary, arena, "engine-name", "bergy") &&
                     bg_properties_set(summary, arena, "engine-version", bergy_runtime_version()) &&
                     (!request->replaces_partitions ||
                      bg_properties_set(summary, arena, "replace-partitions", "true")),
                 error);

    for (size_t i = 0; i < bergy_properties_count(request->properties); i++) {
        const bg_property *given = &request->properties->items[i];
        if (bg_summary_is_reserved(given->key)) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "the snapshot property '%s' is set by the commit itself", given->key);
        }
        BG_TRY_ALLOC(bg_properties_set(summary, arena, given->key, given->value), error);
    }
    return BERGY_OK;
}

bergy_metadata *bg_snapshot_find_after_expiry(const bergy_transaction *transaction, const char *branch) {
    const bg_snapshot *parent = bg_snapshot_parent_on(transaction->base, branch);
    bergy_metadata *newest;
    if (!parent || bg_catalog_load_metadata(transaction->table->catalog, transaction->table->name,
                                            transaction->base, &newest, NULL) != BERGY_OK) {
        return NULL;
    }
    if (bg_metadata_find_snapshot(newest, parent->id)) {
        bergy_metadata_free(newest);
        return NULL;
    }
    return newest;
}

/* A handle that is kept for long may outlive its snapshot. A change that read nothing then begins with the
 * retry that its commit would have made. */
static bergy_status stage_even_if_expired(bergy_transaction *transaction, const bg_snapshot_request *request,
                                          bg_operation *operation, bergy_error *error) {
    bergy_status status = bg_transaction_stage(transaction, operation, error);
    if (status != BERGY_NO_SUCH_FILE || transaction->operations || transaction->is_audited ||
        request->reliance.has_read || request->removed.count > 0 || request->regrouper) {
        return status;
    }
    bergy_metadata *newest = bg_snapshot_find_after_expiry(transaction, request->branch);
    if (!newest) {
        return status;
    }
    const bg_savepoint point = bg_transaction_save(transaction);
    status = bg_transaction_rebase(transaction, newest, error);
    bergy_metadata_free(newest);
    return bg_transaction_keep_if_done(
        transaction, &point,
        status == BERGY_OK ? bg_transaction_stage(transaction, operation, error) : status);
}

bergy_status bg_snapshot_stage(bergy_transaction *transaction, const bg_snapshot_request *request,
                               int64_t *snapshot_id, bergy_error *error) {
    snapshot_operation *change;
    BG_TRY(keep_request(transaction, request, &change, error));
    BG_TRY(describe(request, &transaction->arena, &change->summary, error));
    *snapshot_id = change->id;
    return stage_even_if_expired(transaction, request, &change->operation, error);
}

bergy_status bg_snapshot_stage_check(bergy_transaction *transaction, const bg_snapshot_request *request,
                                     bergy_error *error) {
    snapshot_operation *change;
    BG_TRY(keep_request(transaction, request, &change, error));
    change->operation.only_checks = true;
    return bg_transaction_stage(transaction, &change->operation, error);
}
