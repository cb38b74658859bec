#include "scan/deletes/task_deletes.h"

#include "scan/deletes/fields.h"

typedef struct equality {
    const bg_equality_set *set;
    size_t first_place;
} equality;

static void release_run(bg_task_deletes *deletes, size_t scope) {
    if (deletes->runs[scope]) {
        bg_delete_store_release(deletes->store, deletes->runs[scope]);
        deletes->runs[scope] = NULL;
    }
}

static bergy_status load_scope(const bg_scan_task *task, size_t scope, bg_task_deletes *deletes,
                               bergy_error *error) {
    BG_TRY(bg_delete_store_acquire(deletes->store, task->deletes[scope], &deletes->runs[scope], error));
    const bg_loaded_run *loaded = deletes->runs[scope];
    const size_t first_place = loaded->run.count - task->deletes[scope].count;

    for (const bg_equality_set *set = loaded->equality_sets; set; set = set->next) {
        if (set->last_place >= first_place) {
            bg_buffer_append(&deletes->equalities, &(equality){set, first_place}, sizeof(equality));
        }
    }
    if (loaded->positions.files) {
        BG_TRY(bg_position_run_collect(&loaded->positions, task->file.path, first_place, &deletes->positions,
                                       error));
        release_run(deletes, scope);
    }
    return bg_buffer_check(&deletes->equalities, error);
}

bergy_status bg_task_deletes_load(bg_delete_store *store, const bg_scan_task *task, bg_task_deletes *deletes,
                                  bergy_error *error) {
    deletes->store = store;
    for (size_t scope = 0; task->deletes && scope < BG_DELETE_SCOPE_COUNT; scope++) {
        if (task->deletes[scope].count > 0) {
            BG_TRY(load_scope(task, scope, deletes, error));
        }
    }
    bg_positions_sort(&deletes->positions);
    return BERGY_OK;
}

void bg_task_deletes_release(bg_task_deletes *deletes) {
    for (size_t scope = 0; scope < BG_DELETE_SCOPE_COUNT; scope++) {
        release_run(deletes, scope);
    }
    bg_pile_release(&deletes->positions);
    bg_buffer_release(&deletes->equalities);
}

void bg_task_deletes_clear_positions(const bg_task_deletes *deletes, int64_t first, size_t count,
                                     uint64_t *rows) {
    if (deletes->runs[BG_DELETES_VECTOR]) {
        bg_roaring_clear_rows(&deletes->runs[BG_DELETES_VECTOR]->vector.positions, (uint64_t)first, count,
                              rows);
    }
    bg_positions_clear_rows(&deletes->positions, first, count, rows);
}

bergy_status bg_task_deletes_add_keys(const bg_task_deletes *deletes, const bg_read_request *request,
                                      bg_arena *arena, const bg_type **projection, bergy_error *error) {
    const equality *equalities = (const equality *)deletes->equalities.data;
    for (size_t i = 0; i < deletes->equalities.size / sizeof *equalities; i++) {
        const bergy_file *model = equalities[i].set->model;
        for (size_t key = 0; key < model->equality_id_count; key++) {
            BG_TRY(bg_projection_add_field(request, model->equality_ids[key], arena, projection, error));
        }
    }
    return BERGY_OK;
}

bergy_status bg_task_deletes_clear_keys(const bg_task_deletes *deletes, const bg_type *projection,
                                        const bg_column *batch, uint64_t *rows, bergy_error *error) {
    const equality *equalities = (const equality *)deletes->equalities.data;
    for (size_t i = 0; i < deletes->equalities.size / sizeof *equalities; i++) {
        BG_TRY(bg_equality_set_clear_rows(equalities[i].set, equalities[i].first_place, projection, batch,
                                          rows, error));
    }
    return BERGY_OK;
}
