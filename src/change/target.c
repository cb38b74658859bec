#include "change/target.h"

#include "base/resources.h"
#include "base/text.h"
#include "column/mask.h"
#include "spec/arrow_schema.h"
#include "spec/metadata_columns.h"
#include "spec/table_properties.h"

#include <inttypes.h>
#include <stdlib.h>

bergy_status bg_target_init(bg_target *target, bg_change *change, bg_row_command command) {
    const bergy_metadata *table = change->transaction->current;
    *target = (bg_target){change, table, .has_lineage = table->format_version > 2,
                          .columns = table->schema->root.type};
    BG_TRY(bg_row_rules_read(&table->properties, command, &target->rules, change->error));
    target->rules.merges_on_read &= table->format_version > 1;
    if (target->has_lineage) {
        BG_TRY(bg_add_lineage_columns(target->columns, &change->arena, &target->columns, change->error));
    }
    BG_TRY(bg_struct_to_arrow(target->columns, &change->arena, &target->arrow, change->error));

    bg_read_request *reading = &target->reading;
    *reading =
        (bg_read_request){change->transaction->table->storage, .table = table, .counters = &target->counters};
    BG_TRY(bg_add_metadata_columns(table, table->schema->root.type, &change->arena, &reading->schema,
                                   change->error));
    const char *mapping = bergy_properties_get(&table->properties, BG_PROPERTY_NAME_MAPPING);
    return mapping ? bg_name_mapping_parse(mapping, &change->arena, &reading->name_mapping, change->error)
                   : BERGY_OK;
}

void bg_target_release(bg_target *target) {
    bg_writer_free(target->writer);
    for (size_t i = 0; i < target->count; i++) {
        bg_free(target->fates[i].marked);
        bg_free(target->fates[i].hidden);
    }
    /* The snapshot's files point into the plan. */
    bg_arena_absorb(&target->change->arena, &target->plan.arena);
}

static bergy_status copy_tasks(bg_target *target) {
    bg_change *change = target->change;
    const size_t count = (size_t)target->plan.summary.files_planned;
    target->tasks = BG_NEW(&change->arena, bg_scan_task, count);
    target->fates = BG_NEW(&change->arena, bg_file_fate, count);
    BG_TRY_ALLOC(target->tasks && target->fates, change->error);

    for (; target->count < count; target->count++) {
        bg_scan_task *task = &target->tasks[target->count];
        *task = target->plan.tasks[target->count];
        if (task->file.record_count < 0) {
            return BG_FAIL(change->error, BERGY_CORRUPT, "the entry of %s has no record count",
                           task->file.path);
        }
        /* Ids that this transaction gave out change on a retry, so no file may store them. */
        if (task->file.first_row_id >= change->transaction->base->next_row_id) {
            task->file.first_row_id = BG_ROW_IDS_PENDING;
        }
    }
    target->reading.delete_file_count = target->plan.deletes.count;
    return BERGY_OK;
}

bergy_status bg_target_plan(bg_target *target, bg_bound_filter filter) {
    bg_change *change = target->change;
    bg_reliance *reliance = &change->snapshot.reliance;
    reliance->has_read = true;
    if (!target->rules.isolates_snapshot) {
        reliance->filter = filter;
        reliance->filter.root = bg_filter_without_metadata(filter.root, &change->transaction->arena);
        BG_TRY_ALLOC(reliance->filter.root, change->error);
    }

    const bg_snapshot *head = bg_snapshot_parent_on(target->table, change->snapshot.branch);
    const bg_plan_request request = {target->reading.storage, target->table, &head, head != NULL,
                                     .filter = filter};
    BG_TRY(bg_plan_make(&request, &target->plan, change->error));
    return copy_tasks(target);
}

bergy_status bg_target_plan_matching(bg_target *target, const bergy_filter *filter) {
    bg_change *change = target->change;
    bg_arena *arena = &change->transaction->arena;
    bg_bound_filter bound = {bg_expr_constant(true)};
    if (filter) {
        const bg_type *columns;
        BG_TRY(bg_schema_copy(target->table->schema->root.type, arena, &columns, change->error));
        BG_TRY(bg_add_metadata_columns(target->table, columns, arena, &columns, change->error));
        BG_TRY(bg_filter_bind(filter, columns, change->options.ignore_case, arena, &bound, change->error));
    }

    BG_TRY(bg_target_plan(target, bound));
    for (size_t i = 0; i < target->count; i++) {
        target->fates[i].is_covered = target->tasks[i].residual->kind == BG_EXPR_TRUE;
    }
    return BERGY_OK;
}

typedef struct visit_state {
    const bg_target *target;
    const size_t *places;
    bg_row_visitor visit;
    void *context;
    int64_t row_count;
} visit_state;

static bergy_status pass_on_rows(void *context, size_t task, const int64_t *positions,
                                 const bg_arrow_field *type, const bg_column *rows, bergy_error *error) {
    visit_state *state = context;
    BG_TRY(state->visit(state->context, state->places[task], positions, type, rows, error));
    state->row_count += (int64_t)rows->length;
    return bg_monitor_report(&state->target->change->options.monitor, state->row_count, -1, error);
}

bergy_status bg_target_visit(bg_target *target, const bg_type *columns, bg_task_chooser choose,
                             bg_row_visitor visit, void *context) {
    bergy_error *error = target->change->error;
    bg_scan_task *tasks = bg_calloc(target->count, sizeof *tasks);
    size_t *places = bg_calloc(target->count, sizeof *places);
    bg_read_request request = target->reading;
    request.tasks = tasks;
    for (size_t i = 0; tasks && places && i < target->count; i++) {
        tasks[request.task_count] = target->tasks[i];
        places[request.task_count] = i;
        request.task_count += !choose || choose(context, i, &tasks[request.task_count]);
    }

    const bergy_status status = tasks && places
                                    ? bg_visit_rows(&request, columns, pass_on_rows,
                                                    &(visit_state){target, places, visit, context}, error)
                                    : BG_FAIL_MEMORY(error);
    bg_free(tasks);
    bg_free(places);
    return status;
}

bergy_status bg_target_set_bit(const bg_target *target, size_t task, int64_t position, uint64_t **mask) {
    const bergy_file *file = &target->tasks[task].file;
    if (position >= file->record_count) {
        return BG_FAIL(target->change->error, BERGY_CORRUPT,
                       "%s has more than the %" PRId64 " rows that its entry says", file->path,
                       file->record_count);
    }
    if (!*mask) {
        *mask = bg_calloc(bg_mask_words((size_t)file->record_count), sizeof **mask);
        BG_TRY_ALLOC(*mask, target->change->error);
    }
    bg_set_bit((uint8_t *)*mask, (size_t)position);
    return BERGY_OK;
}

bergy_status bg_target_mark(bg_target *target, size_t task, const int64_t *positions, size_t count) {
    bg_file_fate *fate = &target->fates[task];
    for (size_t i = 0; i < count; i++) {
        BG_TRY(bg_target_set_bit(target, task, positions[i], &fate->marked));
    }
    fate->marked_count += (int64_t)count;
    return BERGY_OK;
}

static bool needs_reading(void *context, size_t index, bg_scan_task *task) {
    const bg_target *target = context;
    return !target->fates[index].is_covered || bg_task_has_equality_deletes(task);
}

static bergy_status mark_rows(void *context, size_t task, const int64_t *positions,
                              const bg_arrow_field *type, const bg_column *rows, bergy_error *error) {
    (void)type;
    (void)error;
    return bg_target_mark(context, task, positions, rows->length);
}

bergy_status bg_target_mark_matching(bg_target *target) {
    return bg_target_visit(target, &(bg_type){BG_STRUCT}, needs_reading, mark_rows, target);
}

bergy_status bg_target_push(bg_target *target, bergy_status made, bg_column *batch) {
    if (made == BERGY_OK && !target->writer) {
        bg_write_request request = bg_change_write_request(target->change);
        request.schema = target->columns;
        made = bg_writer_create(&request, &target->arrow, &target->writer, target->change->error);
    }
    return bg_push_column(target->writer, made, batch, target->change->error);
}

bergy_status bg_target_find_twin(const bg_target *target, const char **path) {
    const char **paths = BG_NEW(&target->change->arena, const char *, target->count);
    BG_TRY_ALLOC(paths, target->change->error);
    for (size_t i = 0; i < target->count; i++) {
        paths[i] = target->tasks[i].file.path;
    }
    qsort((void *)paths, target->count, sizeof *paths, bg_text_compare_items);
    *path = NULL;
    for (size_t i = 1; !*path && i < target->count; i++) {
        *path = strcmp(paths[i - 1], paths[i]) == 0 ? paths[i] : NULL;
    }
    return BERGY_OK;
}
