/* Finishing a target. A file that loses all its rows is dropped. One that loses some is rewritten without
 * them, or gets position deletes or a deletion vector. */
#include "change/target.h"

#include "column/mask.h"
#include "column/take.h"
#include "scan/deletes/hidden.h"
#include "write/copy.h"

/* Smaller files are read and written, which joins them. */
#define LEAST_COPIED_SIZE ((int64_t)BG_MIB)

static bool loses_rows(const bg_file_fate *fate) {
    return fate->is_covered || fate->marked_count > 0;
}

static bool loses_some_rows(const bg_file_fate *fate) {
    return !fate->is_covered && fate->marked_count > 0;
}

static bergy_status load_all_hidden_rows(bg_target *target) {
    bg_change *change = target->change;
    bg_scan_task *tasks = BG_NEW(&change->arena, bg_scan_task, target->count);
    uint64_t **masks = BG_NEW(&change->arena, uint64_t *, target->count);
    BG_TRY_ALLOC(tasks && masks, change->error);
    for (size_t i = 0; i < target->count; i++) {
        tasks[i] = loses_rows(&target->fates[i]) ? target->tasks[i] : (bg_scan_task){0};
    }

    bg_read_request request = target->reading;
    request.tasks = tasks;
    request.task_count = target->count;
    const bergy_status status = bg_load_hidden_rows(&request, masks, change->error);
    for (size_t i = 0; i < target->count; i++) {
        target->fates[i].hidden = masks[i];
    }
    return status;
}

static bergy_status list_file(const bg_target *target, bg_file_list *list, const bergy_file *file) {
    BG_TRY_ALLOC(bg_file_list_add(list, file, &target->change->arena), target->change->error);
    return BERGY_OK;
}

/* Counts the rows that go, and drops the files that have no others. */
static bergy_status settle_files(bg_target *target) {
    bg_snapshot_request *snapshot = &target->change->snapshot;
    for (size_t i = 0; i < target->count; i++) {
        const bg_scan_task *task = &target->tasks[i];
        bg_file_fate *fate = &target->fates[i];
        const int64_t total = task->file.record_count;
        const int64_t visible =
            total - (fate->hidden ? (int64_t)bg_mask_count(fate->hidden, (size_t)total) : 0);
        const bool is_counted = !fate->is_covered || bg_task_has_equality_deletes(task);
        target->removed_count += is_counted ? fate->marked_count : visible;

        fate->is_covered |= fate->marked_count > 0 && fate->marked_count == visible;
        if (fate->is_covered) {
            BG_TRY(list_file(target, &snapshot->removed, &task->file));
        }
        if (fate->was_read || loses_rows(fate)) {
            BG_TRY(list_file(target, &snapshot->reliance.files, &task->file));
        }
    }
    return BERGY_OK;
}

static bool choose_survivors(void *context, size_t index, bg_scan_task *task) {
    const bg_file_fate *fate = &((const bg_target *)context)->fates[index];
    task->residual = bg_expr_constant(true);
    task->only_positions = bg_bytes_of(fate->marked, bg_mask_size((size_t)task->file.record_count));
    task->inverts_positions = true;
    return loses_some_rows(fate) && !fate->was_copied;
}

static bergy_status push_survivors(void *context, size_t task, const int64_t *positions,
                                   const bg_arrow_field *type, const bg_column *rows, bergy_error *error) {
    (void)task;
    (void)positions;
    (void)type;
    bg_column shared = {0};
    const bergy_status status = bg_column_concatenate(&(bg_span){rows, 0, rows->length}, 1, &shared, error);
    return bg_target_push(context, status, &shared);
}

static bool is_worth_copying(const bg_target *target, const bg_scan_task *task) {
    const bg_sort_order *order = target->table->sort_order;
    return task->file.file_size >= LEAST_COPIED_SIZE && task->file.spec == target->table->spec &&
           (order->field_count == 0 || task->file.sort_order_id == order->id) &&
           !bg_task_has_equality_deletes(task);
}

/* Rewrites a file from its own pages, if its format allows. */
static bergy_status copy_survivors(bg_target *target, const bergy_file *file, bg_file_fate *fate) {
    bg_change *change = target->change;
    const size_t count = (size_t)file->record_count;
    uint64_t *kept = bg_calloc(bg_mask_words(count), sizeof *kept);
    BG_TRY_ALLOC(kept, change->error);
    for (size_t word = 0; word < bg_mask_words(count); word++) {
        kept[word] = fate->marked[word] | (fate->hidden ? fate->hidden[word] : 0);
    }
    bg_mask_invert(kept, count);

    bg_write_request request = bg_change_write_request(change);
    request.schema = target->columns;
    bg_written_files written = {0};
    const bergy_status status =
        bg_copy_rows(&request, &(bg_copy_source){file, kept}, 1, &change->arena, &written, change->error);
    bg_free(kept);
    BG_TRY(status);
    fate->was_copied = written.count > 0;
    return bg_change_own_files(change, written);
}

static bergy_status copy_on_write(bg_target *target) {
    for (size_t i = 0; i < target->count; i++) {
        const bg_scan_task *task = &target->tasks[i];
        if (loses_some_rows(&target->fates[i])) {
            BG_TRY(list_file(target, &target->change->snapshot.removed, &task->file));
            BG_TRY(is_worth_copying(target, task) ? copy_survivors(target, &task->file, &target->fates[i])
                                                  : BERGY_OK);
        }
    }
    return bg_target_visit(target, target->columns, choose_survivors, push_survivors, target);
}

/* A file's vector holds all its deleted positions, and replaces the deletes that are for it alone. */
static bergy_status absorb_old_deletes(bg_target *target, size_t index) {
    const bg_scan_task *task = &target->tasks[index];
    const bg_file_fate *fate = &target->fates[index];
    for (size_t word = 0; fate->hidden && word < bg_mask_words((size_t)task->file.record_count); word++) {
        fate->marked[word] |= fate->hidden[word];
    }
    for (size_t scope = BG_DELETES_VECTOR; task->deletes && scope <= BG_DELETES_FILE_POSITIONS; scope++) {
        for (size_t i = 0; i < task->deletes[scope].count; i++) {
            BG_TRY(list_file(target, &target->change->snapshot.removed, &task->deletes[scope].files[i].file));
        }
    }
    return BERGY_OK;
}

static bergy_status merge_on_read(bg_target *target) {
    bg_change *change = target->change;
    const bool has_vectors = target->table->format_version > 2;
    bg_deleted_rows *deleted = BG_NEW(&change->arena, bg_deleted_rows, target->count);
    BG_TRY_ALLOC(deleted, change->error);
    size_t count = 0;
    for (size_t i = 0; i < target->count; i++) {
        if (loses_some_rows(&target->fates[i])) {
            BG_TRY(has_vectors ? absorb_old_deletes(target, i) : BERGY_OK);
            deleted[count++] = (bg_deleted_rows){&target->tasks[i].file, target->fates[i].marked};
        }
    }

    return bg_change_write_deletes(change, deleted, count);
}

bergy_status bg_target_finish(bg_target *target) {
    bg_change *change = target->change;
    const char *twin = NULL;
    BG_TRY(target->rules.merges_on_read ? bg_target_find_twin(target, &twin) : BERGY_OK);
    BG_TRY(load_all_hidden_rows(target));
    BG_TRY(settle_files(target));
    BG_TRY(target->rules.merges_on_read && !twin ? merge_on_read(target) : copy_on_write(target));

    bg_written_files written = {0};
    if (target->writer) {
        BG_TRY(bg_writer_finish(target->writer, &change->arena, &written, change->error));
    }
    return bg_change_own_files(change, written);
}
