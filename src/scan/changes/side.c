#include "scan/changes/side.h"

#include "column/mask.h"

bergy_status bg_side_init(bg_side *side, size_t capacity, size_t delete_file_count, bergy_error *error) {
    *side = (bg_side){bg_calloc(capacity, sizeof *side->tasks), 0, delete_file_count,
                      bg_calloc(capacity, sizeof *side->positions), bg_calloc(capacity, sizeof *side->marks)};
    BG_TRY_ALLOC(side->tasks && side->positions && side->marks, error);
    side->capacity = capacity;
    return BERGY_OK;
}

void bg_side_release(bg_side *side) {
    for (size_t i = 0; i < side->capacity; i++) {
        bg_buffer_release(&side->positions[i]);
        bg_buffer_release(&side->marks[i]);
    }
    bg_free(side->tasks);
    bg_free(side->positions);
    bg_free(side->marks);
    *side = (bg_side){0};
}

bg_read_request bg_side_request(const bg_side *side, const bg_read_request *model) {
    bg_read_request request = *model;
    request.tasks = side->tasks;
    request.task_count = side->count;
    request.delete_file_count = side->delete_file_count;
    return request;
}

bergy_status bg_side_visit(const bg_side *side, size_t task_count, const bg_read_request *model,
                           const bg_type *columns, bg_row_visitor visit, void *context, bergy_error *error) {
    bg_read_request request = bg_side_request(side, model);
    request.task_count = task_count;
    return bg_visit_rows(&request, columns, visit, context, error);
}

bergy_status bg_side_mark(bg_side *side, size_t task, int64_t position, bergy_error *error) {
    bg_buffer *marks = &side->marks[task];
    const size_t size = bg_mask_size((size_t)position + 1);
    if (size > marks->size) {
        uint8_t *added = bg_buffer_reserve(marks, size - marks->size);
        BG_TRY_ALLOC(added, error);
        memset(added, 0, size - marks->size);
        marks->size = size;
    }
    bg_set_bit(marks->data, (size_t)position);
    return BERGY_OK;
}

static size_t count_positions(const bg_buffer *positions) {
    return bg_mask_count((const uint64_t *)positions->data, positions->size * 8);
}

void bg_side_keep_marked(bg_side *side, size_t task_count) {
    size_t kept = 0;
    for (size_t i = 0; i < side->count; i++) {
        bg_scan_task task = side->tasks[i];
        bg_buffer positions = side->positions[i];
        side->positions[i] = (bg_buffer){0};
        if (i < task_count) {
            /* Marked rows were read, so no delete hides them. */
            bg_buffer_release(&positions);
            positions = side->marks[i];
            side->marks[i] = (bg_buffer){0};
            task.only_positions = bg_buffer_bytes(&positions);
            task.deletes = NULL;
        }
        if (i >= task_count || count_positions(&positions) > 0) {
            side->tasks[kept] = task;
            side->positions[kept++] = positions;
        } else {
            bg_buffer_release(&positions);
        }
    }
    side->count = kept;
}

int64_t bg_side_most_rows(const bg_side *side) {
    int64_t total = 0;
    for (size_t i = 0; i < side->count; i++) {
        const bg_scan_task *task = &side->tasks[i];
        total = bg_add_counts(total, task->only_positions.data ? (int64_t)count_positions(&side->positions[i])
                                                               : task->file.record_count);
    }
    return total;
}
