/* A hash join of each block of input with the table, in three steps:
 *
 * 1. The table's key columns, pruned by the block's keys, tell which rows match.
 * 2. Only those are read whole, and compared with the input by their digests. Those that differ are marked.
 * 3. The input's new and changed rows are written. */
#include "change/upsert/join.h"

#include "base/pool.h"
#include "column/mask.h"
#include "column/take.h"
#include "format/constant.h"

#define TABLE_DUPLICATE_MESSAGE "Target table has duplicate rows, aborting upsert"

typedef enum row_state {
    ROW_NEW,
    ROW_MATCHED,
    ROW_CHANGED,
} row_state;

typedef struct joiner {
    bg_target *target;
    bg_upsert_input *input;
    bg_bound_filter filter;
    uint64_t **matches; /* for each task: a mask of its rows whose keys the block has, or NULL */
    size_t match_count;

    /* For each row of the block. */
    uint8_t *states;
    bg_row_digest *digests;
    int64_t *row_ids; /* BG_ABSENT for none */

    /* For each row of the table's batch at hand. */
    bg_pile numbers;
    bg_pile old_digests;
} joiner;

static bool updates(const joiner *join) {
    return !join->target->change->options.skips_updates;
}

/* Fills `numbers` with the block's row for each key of a view. */
static bergy_status look_up(joiner *join, const bg_column *view, const uint32_t **found, bergy_error *error) {
    uint32_t *numbers = bg_pile_reserve(&join->numbers, view->length * sizeof *numbers);
    BG_TRY_ALLOC(numbers, error);
    *found = numbers;
    return bg_key_set_find(&join->input->keys, view, numbers, error);
}

static bergy_status note_matches(joiner *join, size_t task, const int64_t *positions, const bg_column *view,
                                 bergy_error *error) {
    const uint32_t *numbers;
    BG_TRY(look_up(join, view, &numbers, error));
    for (size_t row = 0; row < view->length; row++) {
        if (numbers[row] == BG_NO_MARK) {
            continue;
        }
        if (updates(join) && join->states[numbers[row]] != ROW_NEW) {
            return bg_key_fail(join->input->key, view, row, TABLE_DUPLICATE_MESSAGE, error);
        }
        join->states[numbers[row]] = ROW_MATCHED;
        join->match_count++;
        join->target->fates[task].was_read = true;
        BG_TRY(bg_target_set_bit(join->target, task, positions[row], &join->matches[task]));
    }
    return BERGY_OK;
}

static bergy_status match_keys(void *context, size_t task, const int64_t *positions,
                               const bg_arrow_field *type, const bg_column *rows, bergy_error *error) {
    (void)type;
    joiner *join = context;
    bg_column view;
    bergy_status status = bg_key_view(join->input->key, join->input->key->projection, rows, &view, error);
    if (status == BERGY_OK) {
        status = note_matches(join, task, positions, &view, error);
    }
    bg_column_release(&view);
    return status;
}

static bergy_status digest_batch(void *context, size_t index, bergy_error *error) {
    const joiner *join = context;
    const bg_block_batch *batch = bg_block_batch_at(join->input, index);
    if (!memchr(join->states + batch->first_row, ROW_MATCHED, batch->length)) {
        return BERGY_OK;
    }
    bg_column rows = {0};
    bergy_status status = bg_block_batch_load(join->input, batch, &rows, error);
    if (status == BERGY_OK) {
        status = bg_row_digests(&join->input->arrow, &rows, join->digests + batch->first_row, error);
    }
    bg_column_release(&rows);
    return status;
}

static bool choose_matches(void *context, size_t index, bg_scan_task *task) {
    const uint64_t *matches = ((const joiner *)context)->matches[index];
    *task =
        (bg_scan_task){task->file, bg_expr_constant(true),
                       .only_positions = bg_bytes_of(matches, bg_mask_size((size_t)task->file.record_count))};
    return matches != NULL;
}

static bergy_status note_changes(joiner *join, size_t task, const int64_t *positions, const bg_column *rows,
                                 const uint32_t *numbers, bergy_error *error) {
    bg_column values = *rows;
    values.child_count = join->input->columns->field_count;
    bg_row_digest *digests = bg_pile_reserve(&join->old_digests, rows->length * sizeof *digests);
    BG_TRY_ALLOC(digests, error);
    BG_TRY(bg_row_digests(&join->input->arrow, &values, digests, error));

    for (size_t row = 0; row < rows->length; row++) {
        const uint32_t number = numbers[row];
        if (number == BG_NO_MARK) {
            return BG_FAIL(error, BERGY_CORRUPT, "%s changed while it was read",
                           join->target->tasks[task].file.path);
        }
        if (digests[row].low == join->digests[number].low &&
            digests[row].high == join->digests[number].high) {
            continue;
        }
        join->states[number] = ROW_CHANGED;
        BG_TRY(bg_target_mark(join->target, task, &positions[row], 1));
        if (join->row_ids) {
            const bg_value id = bg_value_at(bg_type_of(BG_LONG), &rows->children[values.child_count], row);
            join->row_ids[number] = id.is_null ? BG_ABSENT : id.integer;
        }
    }
    return BERGY_OK;
}

static bergy_status compare_rows(void *context, size_t task, const int64_t *positions,
                                 const bg_arrow_field *type, const bg_column *rows, bergy_error *error) {
    (void)type;
    joiner *join = context;
    bg_column view;
    const uint32_t *numbers;
    bergy_status status;
    BG_TRY_OR_DONE(bg_key_view(join->input->key, join->target->columns, rows, &view, error));
    BG_TRY_OR_DONE(look_up(join, &view, &numbers, error));
    status = note_changes(join, task, positions, rows, numbers, error);

done:
    bg_column_release(&view);
    return status;
}

static bergy_status make_row_ids(const joiner *join, size_t first_row, const uint32_t *picks,
                                 bg_column *column, bergy_error *error) {
    uint8_t *validity = bg_column_new_validity(column);
    int64_t *ids = bg_column_new_values(column, column->length * sizeof *ids);
    BG_TRY_ALLOC(validity && ids, error);
    for (size_t i = 0; i < column->length; i++) {
        const size_t number = first_row + picks[i];
        const bool has_id = join->states[number] == ROW_CHANGED && join->row_ids[number] != BG_ABSENT;
        ids[i] = has_id ? join->row_ids[number] : 0;
        if (has_id) {
            bg_set_bit(validity, i);
        }
    }
    bg_column_count_nulls(column);
    return BERGY_OK;
}

/* Fills a zeroed batch of the target's columns with some rows of an input batch. */
static bergy_status make_new_rows(const joiner *join, size_t first_row, const bg_column *rows,
                                  const uint32_t *picks, size_t count, bg_column *made, bergy_error *error) {
    const bg_arrow_field *arrow = &join->target->arrow;
    *made = (bg_column){BG_LAYOUT_STRUCT, .length = count};
    BG_TRY(bg_column_add_children(made, arrow->child_count, error));
    for (size_t i = 0; i < rows->child_count; i++) {
        const bg_span whole = bg_span_of(&rows->children[i]);
        BG_TRY(count == rows->length ? bg_column_concatenate(&whole, 1, &made->children[i], error)
                                     : bg_column_take(whole.column, picks, count, &made->children[i], error));
    }
    if (!join->target->has_lineage) {
        return BERGY_OK;
    }

    /* A changed row keeps its id. All else is inherited from the commit. */
    bg_column *lineage = &made->children[rows->child_count];
    lineage[0] = (bg_column){BG_LAYOUT_FIXED, sizeof(int64_t), count};
    BG_TRY(make_row_ids(join, first_row, picks, &lineage[0], error));
    return bg_constant_column(&arrow->children[rows->child_count + 1], NULL, &(bg_value){.is_null = true},
                              count, &lineage[1], error);
}

static bergy_status write_batch(joiner *join, const bg_block_batch *batch) {
    bg_change *change = join->target->change;
    uint32_t *picks = bg_pile_reserve(&join->numbers, batch->length * sizeof *picks);
    BG_TRY_ALLOC(picks, change->error);
    size_t count = 0;
    for (size_t row = 0; row < batch->length; row++) {
        const row_state state = join->states[batch->first_row + row];
        if (state == ROW_CHANGED || (state == ROW_NEW && !change->options.skips_inserts)) {
            picks[count++] = (uint32_t)row;
            ++*(state == ROW_CHANGED ? &change->result.rows_updated : &change->result.rows_inserted);
        }
    }
    if (count == 0) {
        return BERGY_OK;
    }

    bg_column rows = {0};
    bg_column made = {0};
    bergy_status status = bg_block_batch_load(join->input, batch, &rows, change->error);
    if (status == BERGY_OK) {
        status = make_new_rows(join, batch->first_row, &rows, picks, count, &made, change->error);
    }
    bg_column_release(&rows);
    return bg_target_push(join->target, status, &made);
}

/* When there are several blocks, the plan has every file, and each block's keys only prune within those. */
static bergy_status plan_block(joiner *join, bool is_first, bg_arena *scratch) {
    bg_target *target = join->target;
    bg_change *change = target->change;
    const bool is_only = is_first && join->input->is_last;
    const bg_bound_filter all = {bg_expr_constant(true)};
    join->filter = all;
    for (size_t i = 0; i < join->input->key->flat.field_count; i++) {
        BG_TRY(bg_filter_narrow_to_summary(&join->filter, &join->input->summaries[i],
                                           is_only ? &change->transaction->arena : scratch, change->error));
    }

    BG_TRY(is_first ? bg_target_plan(target, is_only ? join->filter : all) : BERGY_OK);
    for (size_t i = 0; !is_only && i < target->count; i++) {
        target->tasks[i].residual = join->filter.root;
    }
    return BERGY_OK;
}

static bergy_status join_block(joiner *join, bool is_first, bg_arena *scratch) {
    bg_target *target = join->target;
    bergy_error *error = target->change->error;
    const size_t row_count = join->input->row_count;
    BG_TRY(plan_block(join, is_first, scratch));
    join->matches = BG_NEW(scratch, uint64_t *, target->count);
    join->states = bg_calloc(row_count, sizeof *join->states);
    BG_TRY_ALLOC(join->matches && join->states, error);
    BG_TRY(bg_target_visit(target, join->input->key->projection, NULL, match_keys, join));

    if (join->match_count > 0 && updates(join)) {
        join->digests = bg_calloc(row_count, sizeof *join->digests);
        join->row_ids = target->has_lineage ? bg_calloc(row_count, sizeof *join->row_ids) : NULL;
        BG_TRY_ALLOC(join->digests && (join->row_ids || !target->has_lineage), error);
        BG_TRY(bg_parallel_for(bg_block_batch_count(join->input), digest_batch, join, error));
        BG_TRY(bg_target_visit(target, target->columns, choose_matches, compare_rows, join));
    }

    for (size_t i = 0; i < bg_block_batch_count(join->input); i++) {
        BG_TRY(write_batch(join, bg_block_batch_at(join->input, i)));
    }
    return BERGY_OK;
}

static bergy_status join_next_block(bg_target *target, bg_upsert_input *input, bool is_first) {
    const size_t row_size =
        sizeof(uint8_t) + sizeof(bg_row_digest) + (target->has_lineage ? sizeof(int64_t) : 0);
    BG_TRY(bg_upsert_input_next(input, row_size));
    if (input->row_count == 0) {
        return BERGY_OK;
    }

    joiner join = {target, input};
    bg_arena scratch = {0};
    const bergy_status status = join_block(&join, is_first, &scratch);
    for (size_t i = 0; join.matches && i < target->count; i++) {
        bg_free(join.matches[i]);
    }
    bg_free(join.states);
    bg_free(join.digests);
    bg_free(join.row_ids);
    bg_pile_release(&join.numbers);
    bg_pile_release(&join.old_digests);
    bg_arena_release(&scratch);
    return status;
}

bergy_status bg_upsert_by_join(bg_target *target, bg_upsert_input *input) {
    for (bool is_first = true; !input->is_last; is_first = false) {
        BG_TRY(join_next_block(target, input, is_first));
    }
    bg_upsert_input_clear_block(input);
    BG_TRY(bg_target_finish(target));
    return bg_change_stage_unless_empty(target->change);
}
