/* Rewriting position deletes. A data file whose deletes are in the wrong form gets them anew, and then all
 * those go, with any that apply to nothing. */
#include "column/mask.h"
#include "maintain/compact/rewrite.h"
#include "scan/deletes/hidden.h"

#include <stdlib.h>

static const char *const option_keys[] = {BG_OPTION_REWRITE_ALL, NULL};

typedef struct deletes_rewrite {
    bg_rewrite *rewrite;
    bool *is_chosen;     /* for each delete file of the plan */
    bg_scan_task *tasks; /* that have a chosen one */
    size_t task_count;
    uint64_t **masks;
    bg_file_list removed;
} deletes_rewrite;

static int compare_partitions(const void *a, const void *b) {
    return bg_file_compare_partitions(&((const bg_delete_file *)a)->file, &((const bg_delete_file *)b)->file);
}

static bergy_status choose_crowded_partitions(const deletes_rewrite *state) {
    const bg_delete_index *index = &state->rewrite->target.plan.deletes;
    bg_delete_file *files = BG_NEW(&state->rewrite->reading.arena, bg_delete_file, index->count);
    BG_TRY_ALLOC(files, state->rewrite->error);
    size_t count = 0;
    for (size_t i = 0; i < index->count; i++) {
        files[count] = index->files[i];
        count += files[count].file.content == BG_CONTENT_POSITION_DELETES;
    }

    qsort(files, count, sizeof *files, compare_partitions);
    for (size_t i = 1; i < count; i++) {
        if (compare_partitions(&files[i - 1], &files[i]) == 0) {
            state->is_chosen[files[i - 1].number] = state->is_chosen[files[i].number] = true;
        }
    }
    return BERGY_OK;
}

static void choose_deletes_of(const deletes_rewrite *state, const bg_scan_task *task) {
    for (size_t i = 0; i < bg_task_position_delete_count(task); i++) {
        state->is_chosen[bg_task_delete_at(task, i)->number] = true;
    }
}

static bool has_chosen_deletes(const deletes_rewrite *state, const bg_scan_task *task) {
    return bg_task_position_delete_count(task) > 0 && state->is_chosen[bg_task_delete_at(task, 0)->number];
}

/* Whenever one of a data file's position deletes is chosen, all are. */
static bergy_status choose_deletes(const deletes_rewrite *state) {
    const bg_rewrite *rewrite = state->rewrite;
    const bool has_vectors = rewrite->start->format_version > 2;
    bool rewrites_all = false;
    bool is_by_partition;
    BG_TRY(bg_properties_get_bool(rewrite->options.options, BG_OPTION_REWRITE_ALL, &rewrites_all,
                                  rewrite->error));
    BG_TRY(bg_deletes_are_by_partition(&rewrite->start->properties, &is_by_partition, rewrite->error));
    if (is_by_partition && !has_vectors && !rewrites_all) {
        return choose_crowded_partitions(state);
    }

    const bg_delete_scope right_scope = has_vectors ? BG_DELETES_VECTOR : BG_DELETES_FILE_POSITIONS;
    for (const bg_scan_task *task = rewrite->target.tasks;
         task < rewrite->target.tasks + rewrite->target.count; task++) {
        const size_t count = bg_task_position_delete_count(task);
        if (count > 0 && (rewrites_all || count > 1 || task->deletes[right_scope].count == 0)) {
            choose_deletes_of(state, task);
        }
    }
    return BERGY_OK;
}

static bergy_status list_work(deletes_rewrite *state) {
    bg_rewrite *rewrite = state->rewrite;
    const bg_target *target = &rewrite->target;
    bool *is_listed = BG_NEW(&rewrite->reading.arena, bool, target->plan.deletes.count);
    BG_TRY_ALLOC(is_listed, rewrite->error);
    BG_TRY(bg_rewrite_find_dangling(rewrite, (bg_file_list){0}, &state->removed));

    for (const bg_scan_task *task = target->tasks; task < target->tasks + target->count; task++) {
        if (!has_chosen_deletes(state, task)) {
            continue;
        }
        state->tasks[state->task_count++] = *task;
        for (size_t i = 0; i < bg_task_position_delete_count(task); i++) {
            const bg_delete_file *deletes = bg_task_delete_at(task, i);
            BG_TRY_ALLOC(is_listed[deletes->number] ||
                             bg_file_list_add(&state->removed, &deletes->file, &rewrite->reading.arena),
                         rewrite->error);
            is_listed[deletes->number] = true;
        }
    }

    const char *twin = NULL;
    BG_TRY(state->task_count > 0 ? bg_target_find_twin(target, &twin) : BERGY_OK);
    return twin ? BG_FAIL(rewrite->error, BERGY_UNSUPPORTED,
                          "it has %s twice; rewrite its data files instead", twin)
                : BERGY_OK;
}

static bergy_status fill_change(void *context, bg_change *change) {
    const deletes_rewrite *state = context;
    bg_read_request reading = state->rewrite->target.reading;
    reading.tasks = state->tasks;
    reading.task_count = state->task_count;
    BG_TRY(bg_load_hidden_rows(&reading, state->masks, change->error));

    bg_deleted_rows *deleted = BG_NEW(&change->arena, bg_deleted_rows, state->task_count);
    BG_TRY_ALLOC(deleted, change->error);
    size_t count = 0;
    for (size_t i = 0; i < state->task_count; i++) {
        const bergy_file *file = &state->tasks[i].file;
        if (bg_mask_count(state->masks[i], (size_t)file->record_count) > 0) {
            deleted[count++] = (bg_deleted_rows){file, state->masks[i]};
            BG_TRY_ALLOC(bg_file_list_add(&change->snapshot.reliance.files, file, &change->arena),
                         change->error);
        }
    }
    change->snapshot.reliance.tolerates_position_deletes = true;
    change->snapshot.removed = state->removed;
    return bg_change_write_deletes(change, deleted, count);
}

static bergy_status rewrite_deletes(bg_rewrite *rewrite) {
    bg_arena *arena = &rewrite->reading.arena;
    rewrite->options.filter = NULL;
    BG_TRY(bg_target_plan_matching(&rewrite->target, NULL));
    deletes_rewrite state = {rewrite, BG_NEW(arena, bool, rewrite->target.plan.deletes.count),
                             BG_NEW(arena, bg_scan_task, rewrite->target.count),
                             .masks = BG_NEW(arena, uint64_t *, rewrite->target.count)};
    BG_TRY_ALLOC(state.is_chosen && state.tasks && state.masks, rewrite->error);
    BG_TRY(choose_deletes(&state));
    BG_TRY(list_work(&state));

    if (rewrite->options.is_dry_run) {
        bg_rewrite_count(&rewrite->report, state.removed, false);
        rewrite->report.delete_files_added = (int64_t)state.task_count;
        rewrite->report.bytes_added = state.task_count > 0 ? rewrite->report.bytes_removed : 0;
        return BERGY_OK;
    }
    const bergy_status status = bg_rewrite_commit(rewrite, fill_change, &state);
    for (size_t i = 0; i < state.task_count; i++) {
        bg_free(state.masks[i]);
    }
    return status;
}

bergy_status bergy_table_rewrite_position_deletes(bergy_table *table, const bergy_rewrite_options *options,
                                                  bergy_maintenance_report *report, bergy_error *error) {
    return bg_rewrite_run(rewrite_deletes, option_keys, "position deletes", table, options, report, error);
}
