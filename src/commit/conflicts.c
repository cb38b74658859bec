#include "commit/conflicts.h"

#include "commit/file_order.h"
#include "scan/plan.h"
#include "spec/metadata_columns.h"

#include <inttypes.h>

/* Judges one snapshot of another writer. */
typedef struct judge {
    const bg_new_snapshot *ours;
    const bg_reliance *reliance;
    bg_file_list added; /* by us */
    const bg_snapshot *theirs;
    bg_arena arena;
    bg_buffer deletes; /* bg_delete_file */
    bergy_error *error;
} judge;

static bool is_staged(const bergy_transaction *transaction, const bg_snapshot *snapshot) {
    return !bg_metadata_find_snapshot(transaction->base, snapshot->id);
}

bg_read_point bg_read_point_of(const bergy_transaction *transaction, const bg_snapshot *head) {
    while (head && is_staged(transaction, head)) {
        head = bg_metadata_parent(transaction->current, head);
    }
    return (bg_read_point){head != NULL, head ? head->id : 0};
}

static bergy_status fail_conflict(const judge *state, const char *deed, const char *path) {
    const char *operation = bergy_properties_get(&state->theirs->summary, BG_SUMMARY_OPERATION);
    const char *engine = bergy_properties_get(&state->theirs->summary, "engine-name");
    return BG_FAIL(state->error, BERGY_COMMIT_CONFLICT,
                   "the change to %s conflicts with snapshot %" PRId64
                   " (%s%s%s), which meanwhile %s %s; refresh the table and run the change again",
                   state->ours->transaction->table->name, state->theirs->id,
                   operation ? operation : "a commit", engine ? " by " : "", engine ? engine : "", deed,
                   path);
}

static bool is_tolerated(const judge *state, const bergy_file *deletes) {
    if (deletes->format == BG_FORMAT_PUFFIN) {
        return false;
    }
    return bg_snapshot_is(state->theirs, BG_OPERATION_REPLACE) ||
           (deletes->content == BG_CONTENT_EQUALITY_DELETES ? state->reliance->tolerates_equality_deletes
                                                            : state->reliance->tolerates_position_deletes);
}

typedef struct findings {
    judge *judge;
    const char *removed_path;
    const char *stranded_deletes; /* that would no longer reach the moved rows */
} findings;

static bergy_status note_entry(void *context, bg_entry_status status, const bergy_file *entry,
                               bergy_error *error) {
    findings *found = context;
    judge *state = found->judge;
    const bg_file_list files = state->reliance->files;
    if (entry->snapshot_id != state->theirs->id) {
        return BERGY_OK;
    }
    if (entry->content == BG_CONTENT_DATA) {
        const size_t place =
            status == BG_ENTRY_DELETED ? bg_files_find_path(files, entry->path) : files.count;
        found->removed_path = place < files.count ? files.items[place].path : found->removed_path;
        return BERGY_OK;
    }
    if (status == BG_ENTRY_ADDED && state->reliance->moves_partitions &&
        entry->content == BG_CONTENT_EQUALITY_DELETES && !bg_partition_spec_is_unpartitioned(entry->spec)) {
        const char *path = bg_arena_text(&state->arena, entry->path);
        BG_TRY_ALLOC(path, error);
        found->stranded_deletes = path;
    }
    if (status != BG_ENTRY_ADDED || is_tolerated(state, entry)) {
        return BERGY_OK;
    }

    bg_delete_file kept = {*entry};
    BG_TRY_ALLOC(bg_delete_note_referenced_file(&kept.file, &state->arena) &&
                     bg_file_keep(&kept.file, &state->arena),
                 error);
    bg_buffer_append(&state->deletes, &kept, sizeof kept);
    return bg_buffer_check(&state->deletes, error);
}

static bergy_status check_new_deletes(judge *state) {
    bg_delete_index index;
    BG_TRY(bg_delete_index_build(&index, (bg_delete_file *)state->deletes.data,
                                 state->deletes.size / sizeof(bg_delete_file), state->error));
    for (size_t i = 0; i < state->reliance->files.count; i++) {
        bg_scan_task task = {state->reliance->files.items[i]};
        BG_TRY(bg_delete_index_match(&index, &task, &state->arena, state->error));
        if (task.deletes) {
            return fail_conflict(state, "added deletes for", task.file.path);
        }
    }
    return BERGY_OK;
}

static bergy_status check_files(judge *state) {
    static const int32_t path_id = BG_ID_DELETED_FILE_PATH;
    const bg_storage *storage = state->ours->transaction->table->storage;
    bg_manifest_list list = {0};
    BG_TRY(bg_manifest_list_read(storage, state->ours->table, state->theirs, &state->arena, &list,
                                 state->error));

    findings found = {state};
    for (size_t i = 0; i < list.count; i++) {
        const bg_manifest *manifest = &list.items[i];
        const bg_entry_visitor visitor = {note_entry, &found, false, &path_id, manifest->holds_deletes};
        if (manifest->snapshot_id == state->theirs->id &&
            manifest->file_counts[manifest->holds_deletes ? BG_ENTRY_ADDED : BG_ENTRY_DELETED] > 0) {
            BG_TRY(bg_manifest_read(storage, state->ours->table, manifest, &visitor, state->error));
        }
    }
    if (found.removed_path) {
        return fail_conflict(state, "removed", found.removed_path);
    }
    if (found.stranded_deletes) {
        return fail_conflict(state, "added equality deletes for a partition, in", found.stranded_deletes);
    }
    return state->deletes.size > 0 ? check_new_deletes(state) : BERGY_OK;
}

static bool is_in_scope(const judge *state, const bergy_file *theirs) {
    bool is_in = !state->reliance->only_in_added_partitions;
    for (const bergy_file *ours = state->added.items;
         !is_in && ours < state->added.items + state->added.count; ours++) {
        is_in = ours->spec != theirs->spec ||
                bg_partition_compare(ours->spec, ours->partition, theirs->partition) == 0;
    }
    return is_in;
}

static bergy_status check_new_data(const judge *state) {
    const bg_plan_request request = {
        state->ours->transaction->table->storage, state->ours->table, &state->theirs, 1, .only_added = true,
        .filter = state->reliance->filter};
    bg_plan plan;
    BG_TRY(bg_plan_make(&request, &plan, state->error));
    bergy_status status = BERGY_OK;
    for (int64_t i = 0; status == BERGY_OK && i < plan.summary.files_planned; i++) {
        if (is_in_scope(state, &plan.tasks[i].file)) {
            status = fail_conflict(state, "added rows that may match, in", plan.tasks[i].file.path);
        }
    }
    bg_plan_release(&plan);
    return status;
}

static bergy_status check_snapshot(judge state) {
    const bg_reliance *reliance = state.reliance;
    const bg_snapshot *theirs = state.theirs;
    bergy_status status = BERGY_OK;
    if (reliance->files.count > 0 && !bg_snapshot_is(theirs, BG_OPERATION_APPEND)) {
        status = check_files(&state);
    }
    /* The rows of a replacement are not new. */
    if (status == BERGY_OK && reliance->filter.root && !bg_snapshot_is(theirs, BG_OPERATION_REPLACE)) {
        status = check_new_data(&state);
    }
    bg_buffer_release(&state.deletes);
    bg_arena_release(&state.arena);
    return status;
}

/* Some catalogs show only the head, with no parent. A true first snapshot holds no more than it added. */
static bool hides_ancestors(const bg_snapshot *snapshot) {
    int64_t added = 0;
    int64_t total = 0;
    return !snapshot->has_parent &&
           bg_properties_get_int(&snapshot->summary, BG_SUMMARY_ADDED_FILES, 0, INT64_MAX, &added, NULL) ==
               BERGY_OK &&
           bg_properties_get_int(&snapshot->summary, BG_SUMMARY_TOTAL_FILES, 0, INT64_MAX, &total, NULL) ==
               BERGY_OK &&
           total > added;
}

bergy_status bg_check_conflicts(const bg_new_snapshot *snapshot, bg_read_point since,
                                const bg_reliance *reliance, bg_file_list added, bool *has_others,
                                bergy_error *error) {
    *has_others = false;
    if (!reliance->has_read) {
        return BERGY_OK;
    }

    bg_read_point at = {snapshot->parent != NULL, snapshot->parent ? snapshot->parent->id : 0};
    /* The count ends a walk through parents that form a circle. */
    for (size_t steps = 0; steps <= snapshot->table->snapshot_count; steps++) {
        if (at.has_snapshot == since.has_snapshot &&
            (!at.has_snapshot || at.snapshot_id == since.snapshot_id)) {
            return BERGY_OK;
        }
        const bg_snapshot *other =
            at.has_snapshot ? bg_metadata_find_snapshot(snapshot->table, at.snapshot_id) : NULL;
        if (!other || hides_ancestors(other)) {
            break;
        }
        if (!is_staged(snapshot->transaction, other)) {
            *has_others = true;
            BG_TRY(check_snapshot((judge){snapshot, reliance, added, other, .error = error}));
        }
        at = (bg_read_point){other->has_parent, other->parent_id};
    }
    return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                   "the history of %s from snapshot %" PRId64
                   " back to what the change read was meanwhile rolled "
                   "back or expired; refresh the table and run the change again",
                   snapshot->transaction->table->name, snapshot->parent ? snapshot->parent->id : 0);
}

static bool may_add_nulls(bg_file_list added, int32_t id) {
    for (const bergy_file *file = added.items; file < added.items + added.count; file++) {
        const bg_column_metrics *metrics = bg_file_metrics(file, id);
        if (file->content == BG_CONTENT_DATA && (!metrics || metrics->null_count != 0)) {
            return true;
        }
    }
    return false;
}

static bergy_status check_changed_columns(const bg_type *then, const bg_type *now,
                                          const bg_reliance *reliance, bg_file_list added,
                                          bergy_error *error) {
    for (size_t i = 0; i < now->field_count; i++) {
        const bergy_field *field = &now->fields[i];
        const bool is_in_place = i < then->field_count && then->fields[i].id == field->id;
        const bergy_field *old = is_in_place ? &then->fields[i] : bg_type_find_field(then, field->id);

        const bool was_filled = old ? old->required : field->initial_default != NULL;
        const bool refuses_rows = field->required && !was_filled && may_add_nulls(added, field->id);
        /* A filter on days would misjudge the bounds of the other writer's files. */
        const bool voids_filter =
            old && old->type->id == BG_DATE && field->type->id != BG_DATE && reliance->filter.root;
        if (refuses_rows || voids_filter) {
            return BG_FAIL(
                error, BERGY_COMMIT_CONFLICT,
                "another writer made column '%s' %s meanwhile; refresh the table and run the change again",
                field->name, refuses_rows ? "required" : "a timestamp");
        }
        BG_TRY(old ? check_changed_columns(old->type, field->type, reliance, added, error) : BERGY_OK);
    }
    return BERGY_OK;
}

bergy_status bg_check_column_conflicts(const bg_type *then, const bg_type *now, const bg_reliance *reliance,
                                       bg_file_list added, bergy_error *error) {
    /* Files that were rewritten since lack a dropped column, so all their rows have the key null. */
    for (const bergy_file *file = added.items; file < added.items + added.count; file++) {
        for (size_t i = 0; i < file->equality_id_count; i++) {
            const bergy_field *key = bg_type_find_field(then, file->equality_ids[i]);
            if (key && !bg_type_find_field(now, key->id)) {
                return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                               "another writer dropped the key column '%s' meanwhile; refresh the table and "
                               "run the change again",
                               key->name);
            }
        }
    }
    return check_changed_columns(then, now, reliance, added, error);
}
