/* Overwriting by a filter, and by the partitions that the new rows fall in. */
#include "change/modes.h"
#include "expr/summary.h"
#include "scan/deletes/fields.h"

#include <stdlib.h>

static bergy_status finish_overwrite(bg_target *target) {
    BG_TRY(bg_target_finish(target));
    target->change->result.rows_deleted = target->removed_count;
    return bg_change_stage(target->change);
}

bergy_status bg_overwrite(bg_target *target, struct ArrowArrayStream *rows) {
    BG_TRY(bg_target_plan_matching(target, target->change->options.filter));
    BG_TRY(bg_change_insert(target->change, rows));
    BG_TRY(bg_target_mark_matching(target));
    return finish_overwrite(target);
}

/* The partitions that are replaced. Rows in files of other specs are judged one by one. */
typedef struct replacement {
    bg_target *target;
    const bg_partition_spec *spec;
    const bg_value **tuples; /* sorted */
    size_t count;

    const bg_type *sources;
    bg_column *views; /* one for each partition field */
    bg_value *tuple;  /* of the row at hand */
} replacement;

static int compare_tuples(const void *a, const void *b, void *spec) {
    return bg_partition_compare(spec, *(const bg_value *const *)a, *(const bg_value *const *)b);
}

static bool is_replaced(const replacement *state, const bg_value *tuple) {
    for (size_t first = 0, end = state->count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        const int order = bg_partition_compare(state->spec, state->tuples[middle], tuple);
        if (order == 0) {
            return true;
        }
        first = order < 0 ? middle + 1 : first;
        end = order < 0 ? end : middle;
    }
    return false;
}

static bg_value clamp_to(const bg_type *type, bg_int128 value) {
    const bg_int128 highest = type->id == BG_DATE ? INT32_MAX : INT64_MAX;
    return (bg_value){.integer = (int64_t)BG_MIN(BG_MAX(value, -highest - 1), highest)};
}

/* Narrows the filter to the source values that can give one field's values, where those are known. */
static bergy_status narrow_to_field(const replacement *state, size_t place, bg_value *values,
                                    bg_bound_filter *filter) {
    bg_change *change = state->target->change;
    bg_arena *arena = &change->transaction->arena;
    const bg_partition_field *field = &state->spec->fields[place];
    const bergy_field *source = bg_type_find_field(state->target->columns, field->source_id);
    const bg_transform_kind kind = field->transform.kind;
    for (size_t i = 0; i < state->count; i++) {
        values[i] = state->tuples[i][place];
    }
    if (kind == BG_IDENTITY) {
        return bg_filter_narrow_to_values(filter, source, values, state->count, arena, change->error);
    }
    if (kind < BG_YEAR || kind > BG_HOUR) {
        return BERGY_OK;
    }

    int64_t first = INT32_MAX;
    int64_t last = INT32_MIN;
    bool has_null = false;
    for (size_t i = 0; i < state->count; i++) {
        has_null |= values[i].is_null;
        first = values[i].is_null ? first : BG_MIN(first, values[i].integer);
        last = values[i].is_null ? last : BG_MAX(last, values[i].integer);
    }
    if (first > last) {
        return bg_filter_narrow_to_values(filter, source, values, state->count, arena, change->error);
    }
    return bg_filter_narrow_to_range(
        filter, source, clamp_to(source->type, bg_transform_period_start(kind, source->type, first)),
        clamp_to(source->type, bg_transform_period_start(kind, source->type, last + 1) - 1), has_null, arena,
        change->error);
}

static bergy_status plan_partitions(replacement *state) {
    bg_target *target = state->target;
    bg_change *change = target->change;
    const size_t field_count = state->spec->field_count;
    state->count = change->snapshot.added.count;
    state->tuples = BG_NEW(&change->arena, const bg_value *, state->count);
    state->views = BG_NEW(&change->arena, bg_column, field_count);
    state->tuple = BG_NEW(&change->arena, bg_value, field_count);
    bg_value *values = BG_NEW(&change->arena, bg_value, state->count);
    BG_TRY_ALLOC(state->tuples && state->views && state->tuple && values, change->error);
    for (size_t i = 0; i < state->count; i++) {
        state->tuples[i] = change->snapshot.added.items[i].partition;
    }
    qsort_r((void *)state->tuples, state->count, sizeof(bg_value *), compare_tuples, (void *)state->spec);

    bg_bound_filter filter = {bg_expr_constant(true)};
    for (size_t i = 0; i < field_count; i++) {
        if (state->spec->fields[i].transform.kind != BG_VOID) {
            BG_TRY(bg_projection_add_field(&target->reading, state->spec->fields[i].source_id, &change->arena,
                                           &state->sources, change->error));
            BG_TRY(narrow_to_field(state, i, values, &filter));
        }
    }
    change->snapshot.reliance.only_in_added_partitions = true;
    return bg_target_plan(target, filter);
}

static bool choose_undecided(void *context, size_t index, bg_scan_task *task) {
    const replacement *state = context;
    bg_file_fate *fate = &state->target->fates[index];
    if (task->file.spec != state->spec) {
        return true;
    }
    fate->is_covered = is_replaced(state, task->file.partition);
    return fate->is_covered && bg_task_has_equality_deletes(task);
}

static bergy_status mark_in_views(const replacement *state, size_t task, const int64_t *positions,
                                  size_t count) {
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < state->spec->field_count; i++) {
            const bg_partition_field *field = &state->spec->fields[i];
            const bg_value source = field->transform.kind == BG_VOID
                                        ? (bg_value){.is_null = true}
                                        : bg_value_at(field->source_type, &state->views[i], row);
            state->tuple[i] = bg_transform_apply(&field->transform, field->source_type, &source);
        }
        if (is_replaced(state, state->tuple)) {
            BG_TRY(bg_target_mark(state->target, task, &positions[row], 1));
        }
    }
    return BERGY_OK;
}

static bergy_status mark_replaced(void *context, size_t task, const int64_t *positions,
                                  const bg_arrow_field *type, const bg_column *rows, bergy_error *error) {
    (void)type;
    const replacement *state = context;
    bergy_status status = BERGY_OK;
    for (size_t i = 0; status == BERGY_OK && i < state->spec->field_count; i++) {
        if (state->spec->fields[i].transform.kind != BG_VOID) {
            status = bg_batch_view_field(state->sources, rows, state->spec->fields[i].source_id,
                                         &state->views[i], error);
        }
    }
    if (status == BERGY_OK) {
        status = mark_in_views(state, task, positions, rows->length);
    }
    for (size_t i = 0; i < state->spec->field_count; i++) {
        bg_column_release(&state->views[i]);
    }
    return status;
}

bergy_status bg_overwrite_partitions(bg_target *target, struct ArrowArrayStream *rows) {
    bg_change *change = target->change;
    replacement state = {target, target->table->spec};
    if (bg_partition_spec_is_unpartitioned(state.spec)) {
        return BG_FAIL(change->error, BERGY_INVALID_ARGUMENT,
                       "Cannot apply dynamic overwrite on an unpartitioned table.");
    }
    BG_TRY(bg_change_insert(change, rows));
    if (change->snapshot.added.count == 0) {
        return BERGY_OK;
    }

    BG_TRY(plan_partitions(&state));
    BG_TRY(bg_target_visit(target, state.sources, choose_undecided, mark_replaced, &state));
    change->snapshot.operation = BG_OPERATION_OVERWRITE;
    change->snapshot.replaces_partitions = true;
    return finish_overwrite(target);
}
