#include "base/sized.h"
#include "change/assignment.h"
#include "change/target.h"
#include "column/take.h"
#include "format/constant.h"

typedef struct update {
    bg_target target;
    bg_assignment *assignments;
    size_t count;
} update;

static bool overlaps(const bergy_field *a, const bergy_field *b) {
    return a == b || bg_type_find_field(a->type, b->id) || bg_type_find_field(b->type, a->id);
}

static bergy_assignment assignment_at(const bergy_assignment *given, size_t index) {
    bergy_assignment assignment;
    bg_sized_read_at(&assignment, sizeof assignment, given, index);
    return assignment;
}

static bergy_status bind_assignments(update *state, const bergy_assignment *given, size_t count) {
    bg_change *change = state->target.change;
    if (count == 0) {
        return BG_FAIL(change->error, BERGY_INVALID_ARGUMENT, "no column is given to set");
    }
    BG_TRY(bg_sized_check_array(given, count, "bergy_assignment", change->error));
    state->assignments = BG_NEW(&change->arena, bg_assignment, count);
    BG_TRY_ALLOC(state->assignments, change->error);
    state->count = count;

    for (size_t i = 0; i < count; i++) {
        const bergy_assignment assignment = assignment_at(given, i);
        BG_TRY(bg_assignment_bind(&assignment, state->target.table->schema->root.type,
                                  change->options.ignore_case, &change->arena, &state->assignments[i],
                                  change->error));
        for (size_t before = 0; before < i; before++) {
            if (overlaps(state->assignments[before].field, state->assignments[i].field)) {
                return BG_FAIL(change->error, BERGY_INVALID_ARGUMENT, "column '%s' is set twice",
                               assignment.column);
            }
        }
    }
    return BERGY_OK;
}

static bergy_status make_updated_rows(const update *state, const bg_column *rows, bg_column *updated,
                                      bergy_error *error) {
    const bg_target *target = &state->target;
    BG_TRY(bg_column_concatenate(&(bg_span){rows, 0, rows->length}, 1, updated, error));
    for (size_t i = 0; i < state->count; i++) {
        BG_TRY(bg_assignment_apply(&state->assignments[i], target->columns, updated, error));
    }
    if (!target->has_lineage) {
        return BERGY_OK;
    }

    /* A row keeps its id, and inherits the commit's sequence number. */
    const size_t last = updated->child_count - 1;
    bg_column_release(&updated->children[last]);
    return bg_constant_column(&target->arrow.children[last], NULL, &(bg_value){.is_null = true}, rows->length,
                              &updated->children[last], error);
}

static bergy_status update_batch(void *context, size_t task, const int64_t *positions,
                                 const bg_arrow_field *type, const bg_column *rows, bergy_error *error) {
    (void)type;
    update *state = context;
    BG_TRY(bg_target_mark(&state->target, task, positions, rows->length));
    state->target.change->result.rows_updated += (int64_t)rows->length;

    bg_column updated = {0};
    return bg_target_push(&state->target, make_updated_rows(state, rows, &updated, error), &updated);
}

bergy_status bergy_transaction_update(bergy_transaction *transaction, const bergy_assignment *assignments,
                                      size_t assignment_count, const bergy_filter *filter,
                                      const bergy_write_options *options, bergy_write_result *result,
                                      bergy_error *error) {
    bg_change change;
    update state = {{&change}};
    bg_target *target = &state.target;
    bergy_status status;
    BG_TRY_OR_DONE(bg_change_begin(&change, transaction, options, error));
    BG_TRY_OR_DONE(bg_target_init(target, &change, BG_COMMAND_UPDATE));
    BG_TRY_OR_DONE(bind_assignments(&state, assignments, assignment_count));
    BG_TRY_OR_DONE(bg_target_plan_matching(target, filter));
    BG_TRY_OR_DONE(bg_target_visit(target, target->columns, NULL, update_batch, &state));
    BG_TRY_OR_DONE(bg_target_finish(target));
    status = bg_change_stage_unless_empty(&change);

done:
    bg_target_release(target);
    for (size_t i = 0; i < assignment_count; i++) {
        bg_stream_release(assignment_at(assignments, i).row);
    }
    for (size_t i = 0; i < state.count; i++) {
        bg_column_release(&state.assignments[i].value);
    }
    return bg_change_end(&change, status, "update", result);
}
