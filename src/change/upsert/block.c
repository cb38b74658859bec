#include "change/upsert/block.h"

#include "base/resources.h"
#include "change/constraint.h"
#include "column/take.h"

/* The shares of the budget. The rest is for the scan and the writer. */
#define INDEXES_IN_BUDGET 3
#define HELD_ROWS_IN_BUDGET 8
#define PARCELS_IN_BUDGET 64
#define USUAL_PARCEL_SIZE (2 * BG_MIB)
#define MOST_BLOCK_ROWS ((size_t)1 << 30)

#define DUPLICATE_MESSAGE                                                                                    \
    "Duplicate rows found in source dataset based on the key columns. No upsert executed"

static bool has_source(const bg_import_plan *plan, const bg_type *type, int32_t id) {
    const bergy_field *field = bg_type_field_toward(type, id);
    const bg_import_plan *child = plan->children ? &plan->children[field - type->fields] : NULL;
    return child && child->source && (field->id == id || has_source(child, field->type, id));
}

bergy_status bg_upsert_input_open(bg_upsert_input *input, bg_change *change, const bg_key *key,
                                  struct ArrowArrayStream *rows) {
    const bg_type *columns = change->transaction->current->schema->root.type;
    bg_arena *arena = &change->arena;
    *input = (bg_upsert_input){change, key, columns, .rows = rows};
    BG_TRY(bg_write_target(columns, arena, &input->arrow, change->error));
    BG_TRY(bg_stream_schema(rows, arena, &input->source, change->error));
    BG_TRY(bg_import_plan_create(&input->source, &input->arrow, arena, &input->plan, change->error));
    const size_t parcel_size =
        BG_MIN(USUAL_PARCEL_SIZE, bergy_runtime_memory_limit() / PARCELS_IN_BUDGET + 1);
    input->intake = (bg_intake){&input->plan, parcel_size};

    input->summaries = BG_NEW(arena, bg_value_summary, key->flat.field_count);
    BG_TRY_ALLOC(input->summaries, change->error);
    for (size_t i = 0; i < key->flat.field_count; i++) {
        input->summaries[i].field = &key->flat.fields[i];
        if (!has_source(&input->plan, columns, key->flat.fields[i].id)) {
            return BG_FAIL(change->error, BERGY_INVALID_DATA, "the data lacks the key column '%s'",
                           key->flat.fields[i].name);
        }
    }
    return BERGY_OK;
}

void bg_upsert_input_clear_block(bg_upsert_input *input) {
    for (size_t i = 0; i < bg_block_batch_count(input); i++) {
        bg_column_release(&((bg_block_batch *)input->batches.data)[i].rows);
    }
    for (size_t i = 0; input->summaries && i < input->key->flat.field_count; i++) {
        bg_value_summary_reset(&input->summaries[i]);
    }
    bg_key_set_release(&input->keys);
    bg_buffer_release(&input->batches);
    bg_spill_free(input->spill);
    input->spill = NULL;
    input->row_count = input->held_weight = 0;
}

void bg_upsert_input_release(bg_upsert_input *input) {
    bg_upsert_input_clear_block(input);
    bg_parcel *rest = bg_intake_take_rest(&input->intake);
    if (rest) {
        bg_parcel_free(rest);
    }
    bg_block_release(input->pending ? &input->pending->block : NULL);
    bg_spill_free(input->old_keys);
    bg_buffer_release(&input->old_places);
}

bergy_status bg_block_batch_load(const bg_upsert_input *input, const bg_block_batch *batch, bg_column *rows,
                                 bergy_error *error) {
    return batch->rows.length > 0
               ? bg_column_concatenate(&(bg_span){&batch->rows, 0, batch->length}, 1, rows, error)
               : bg_spill_read(input->spill, batch->place, rows, error);
}

/* Sets `is_last` with the last parcel, which may be NULL. */
static bergy_status next_parcel(bg_upsert_input *input, bg_parcel **parcel) {
    bergy_error *error = input->change->error;
    for (*parcel = NULL; !*parcel;) {
        if (input->pending && input->pending_start < (size_t)input->pending->array.length) {
            BG_TRY(bg_intake_add(&input->intake, input->pending, &input->pending_start, parcel, error));
            continue;
        }

        bg_block_release(input->pending ? &input->pending->block : NULL);
        input->pending = NULL;
        input->pending_start = 0;
        struct ArrowArray array;
        BG_TRY(bergy_stream_next(input->rows, &array, error));
        if (!array.release) {
            input->is_last = true;
            *parcel = bg_intake_take_rest(&input->intake);
            break;
        }
        BG_TRY(bg_foreign_adopt(&input->source, &array, &input->pending, error));
    }
    return BERGY_OK;
}

typedef bergy_status (*key_user)(bg_upsert_input *input, const bg_column *view, size_t row);

static bergy_status use_keys(bg_upsert_input *input, const bg_column *rows, key_user use, size_t row) {
    bg_column view;
    bergy_status status = bg_key_view(input->key, input->columns, rows, &view, input->change->error);
    if (status == BERGY_OK) {
        status = use(input, &view, row);
    }
    bg_column_release(&view);
    return status;
}

static bergy_status use_batch_keys(bg_upsert_input *input, const bg_block_batch *batch, key_user use,
                                   size_t row) {
    bg_column rows = {0};
    bergy_status status = bg_block_batch_load(input, batch, &rows, input->change->error);
    if (status == BERGY_OK) {
        status = use_keys(input, &rows, use, row);
    }
    bg_column_release(&rows);
    return status;
}

static bergy_status index_keys(bg_upsert_input *input, const bg_column *view, size_t first_row) {
    for (size_t i = 0; i < view->child_count; i++) {
        BG_TRY(bg_value_summary_add(&input->summaries[i], &view->children[i], input->change->error));
    }
    return bg_key_set_add_counting(&input->keys, view, (uint32_t)first_row, input->change->error);
}

static bergy_status add_parcel(bg_upsert_input *input, bg_parcel *parcel) {
    bergy_error *error = input->change->error;
    BG_TRY(parcel->fill(parcel, error));
    BG_TRY(bg_constraint_check_rows(input->change, &parcel->rows));
    BG_TRY(use_keys(input, &parcel->rows, index_keys, input->row_count));
    BG_TRY_ALLOC(bg_buffer_reserve(&input->batches, sizeof(bg_block_batch)), error);

    bg_block_batch batch = {input->row_count, parcel->rows.length};
    if (input->held_weight + parcel->weight <= bergy_runtime_memory_limit() / HELD_ROWS_IN_BUDGET) {
        input->held_weight += parcel->weight;
        batch.rows = parcel->rows;
        parcel->rows = (bg_column){0};
    } else {
        BG_TRY(input->spill ? BERGY_OK : bg_spill_create(&input->spill, error));
        BG_TRY(bg_spill_write(input->spill, &parcel->rows, 1, &batch.place, error));
    }
    bg_buffer_append(&input->batches, &batch, sizeof batch);
    input->row_count += batch.length;
    input->rows_done += (int64_t)batch.length;
    return bg_monitor_report(&input->change->options.monitor, input->rows_done, -1, error);
}

static bergy_status retire_keys(bg_upsert_input *input, const bg_column *view, size_t row) {
    (void)row;
    bergy_error *error = input->change->error;
    bg_spilled place;
    BG_TRY(input->old_keys ? BERGY_OK : bg_spill_create(&input->old_keys, error));
    BG_TRY(bg_spill_write(input->old_keys, view, 1, &place, error));
    bg_buffer_append(&input->old_places, &place, sizeof place);
    return bg_buffer_check(&input->old_places, error);
}

static bergy_status fail_duplicate(bg_upsert_input *input, const bg_column *view, size_t row) {
    return bg_key_fail(input->key, view, row, DUPLICATE_MESSAGE, input->change->error);
}

static bergy_status check_old_keys(bg_upsert_input *input, bg_spilled place) {
    bergy_error *error = input->change->error;
    bg_column view = {0};
    uint32_t *marks = NULL;
    bergy_status status;
    BG_TRY_OR_DONE(bg_spill_read(input->old_keys, place, &view, error));
    marks = bg_calloc(view.length, sizeof *marks);
    BG_TRY_OR_DONE(marks ? bg_key_set_find(&input->keys, &view, marks, error) : BG_FAIL_MEMORY(error));
    for (size_t row = 0; row < view.length; row++) {
        BG_TRY_OR_DONE(marks[row] == BG_NO_MARK ? BERGY_OK : fail_duplicate(input, &view, row));
    }

done:
    bg_free(marks);
    bg_column_release(&view);
    return status;
}

static bergy_status check_duplicates(bg_upsert_input *input) {
    if (input->keys.has_repeat) {
        const bg_block_batch *batch = bg_block_batch_at(input, 0);
        while (batch->first_row + batch->length <= input->keys.repeat_mark) {
            batch++;
        }
        return use_batch_keys(input, batch, fail_duplicate, input->keys.repeat_mark - batch->first_row);
    }
    for (size_t i = 0; i < input->old_places.size / sizeof(bg_spilled); i++) {
        BG_TRY(check_old_keys(input, ((const bg_spilled *)input->old_places.data)[i]));
    }
    return BERGY_OK;
}

static bool is_full(const bg_upsert_input *input, size_t row_size) {
    const size_t memory = bg_key_set_memory(&input->keys) + input->row_count * row_size;
    return memory > bergy_runtime_memory_limit() / INDEXES_IN_BUDGET || input->row_count > MOST_BLOCK_ROWS;
}

bergy_status bg_upsert_input_next(bg_upsert_input *input, size_t row_size) {
    for (size_t i = 0; i < bg_block_batch_count(input); i++) {
        BG_TRY(use_batch_keys(input, bg_block_batch_at(input, i), retire_keys, 0));
    }
    bg_upsert_input_clear_block(input);
    input->keys.type = &input->key->arrow;

    while (!input->is_last && !is_full(input, row_size)) {
        bg_parcel *parcel;
        BG_TRY(next_parcel(input, &parcel));
        if (parcel) {
            const bergy_status status = add_parcel(input, parcel);
            bg_parcel_free(parcel);
            BG_TRY(status);
        }
    }
    BG_TRY(bg_key_set_seal(&input->keys, input->change->error));
    return check_duplicates(input);
}
