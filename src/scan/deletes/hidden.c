#include "scan/deletes/hidden.h"

#include "column/mask.h"
#include "scan/deletes/task_deletes.h"

static bergy_status load_mask(bg_delete_store *store, const bg_scan_task *task, uint64_t **mask,
                              bergy_error *error) {
    const size_t count = (size_t)task->file.record_count;
    *mask = bg_calloc(bg_mask_words(count), sizeof **mask);
    BG_TRY_ALLOC(*mask, error);

    bg_task_deletes deletes = {0};
    const bergy_status status = bg_task_deletes_load(store, task, &deletes, error);
    if (status == BERGY_OK) {
        bg_mask_invert(*mask, count);
        bg_task_deletes_clear_positions(&deletes, 0, count, *mask);
        bg_mask_invert(*mask, count);
    }
    bg_task_deletes_release(&deletes);
    return status;
}

/* NULL when out of memory. */
static const bg_scan_task *without_equality_deletes(const bg_read_request *request, bg_arena *arena) {
    bg_scan_task *tasks = BG_NEW(arena, bg_scan_task, request->task_count);
    for (size_t i = 0; tasks && i < request->task_count; i++) {
        const bg_scan_task *given = &request->tasks[i];
        if (bg_task_position_delete_count(given) == 0) {
            continue;
        }
        bg_delete_run *runs = BG_NEW(arena, bg_delete_run, BG_DELETE_SCOPE_COUNT);
        if (!runs) {
            return NULL;
        }
        memcpy(runs, given->deletes, BG_DELETES_PARTITION_EQUALITY * sizeof *runs);
        tasks[i] = (bg_scan_task){given->file, .deletes = runs};
    }
    return tasks;
}

bergy_status bg_load_hidden_rows(const bg_read_request *request, uint64_t **masks, bergy_error *error) {
    bg_arena arena = {0};
    bg_read_request own = *request;
    own.tasks = without_equality_deletes(request, &arena);

    bg_delete_store *store = NULL;
    bergy_status status =
        own.tasks ? bg_delete_store_create(&own, own.task_count, &store, error) : BG_FAIL_MEMORY(error);
    for (size_t i = 0; status == BERGY_OK && i < own.task_count; i++) {
        status = own.tasks[i].deletes ? load_mask(store, &own.tasks[i], &masks[i], error) : BERGY_OK;
    }
    bg_delete_store_free(store);
    bg_arena_release(&arena);
    return status;
}
