#include "change/constraint.h"

#include "column/mask.h"
#include "scan/deletes/fields.h"
#include "scan/prune.h"
#include "scan/visit.h"
#include "spec/metadata_columns.h"

static bergy_status refuse(const bg_change *change) {
    return BG_FAIL(change->error, BERGY_INVALID_DATA, "the data has rows outside the write's constraint");
}

bergy_status bg_constraint_bind(bg_change *change) {
    return bg_filter_bind(change->options.constraint, change->transaction->current->schema->root.type,
                          change->options.ignore_case, &change->arena, &change->constraint, change->error);
}

bergy_status bg_constraint_check_rows(const bg_change *change, const bg_column *rows) {
    if (!change->options.constraint) {
        return BERGY_OK;
    }
    uint64_t *matching = bg_calloc(bg_mask_words(rows->length), sizeof *matching);
    BG_TRY_ALLOC(matching, change->error);
    bg_mask_invert(matching, rows->length);
    const bergy_status status = bg_batch_select(change->transaction->current->schema->root.type, rows,
                                                change->constraint.root, matching, change->error);
    const size_t count = bg_mask_count(matching, rows->length);
    bg_free(matching);
    return status == BERGY_OK && count < rows->length ? refuse(change) : status;
}

static bergy_status count_down(void *left, size_t task, const int64_t *positions, const bg_arrow_field *type,
                               const bg_column *rows, bergy_error *error) {
    (void)task;
    (void)positions;
    (void)type;
    (void)error;
    *(int64_t *)left -= (int64_t)rows->length;
    return BERGY_OK;
}

bergy_status bg_constraint_check_files(bg_change *change, bg_written_files files) {
    if (!change->options.constraint) {
        return BERGY_OK;
    }
    const bergy_metadata *table = change->transaction->current;
    const bg_expr *filter = change->constraint.root;
    bg_arena *arena = &change->arena;
    bg_projection projection;
    BG_TRY(bg_projection_init(&projection, &change->constraint, table->spec, arena, change->error));
    bg_pruner pruner = {&projection, BG_NEW(arena, bg_statistics, table->spec->field_count)};
    bg_scan_task *tasks = BG_NEW(arena, bg_scan_task, files.count);
    BG_TRY_ALLOC(pruner.ranges && tasks, change->error);

    bg_read_counters counters = {0};
    bg_read_request request = {change->transaction->table->storage, tasks, .table = table,
                               .counters = &counters};
    int64_t unproven = 0;
    for (size_t i = 0; i < files.count; i++) {
        const bg_expr *residual = bg_pruner_may_match_partition(&pruner, filter, &files.files[i])
                                      ? bg_pruner_residual(&pruner, filter, arena)
                                      : bg_expr_constant(false);
        BG_TRY_ALLOC(residual, change->error);
        if (residual->kind == BG_EXPR_FALSE) {
            return refuse(change);
        }
        if (residual->kind != BG_EXPR_TRUE) {
            tasks[request.task_count++] = (bg_scan_task){files.files[i], residual};
            unproven += files.files[i].record_count;
        }
    }
    BG_TRY(bg_add_metadata_columns(table, table->schema->root.type, arena, &request.schema, change->error));
    BG_TRY(bg_visit_rows(&request, &(bg_type){BG_STRUCT}, count_down, &unproven, change->error));
    return unproven == 0 ? BERGY_OK : refuse(change);
}
