#include "format/decoded_batch.h"

#include "column/move.h"
#include "column/take.h"
#include "format/constant.h"
#include "format/selecting.h"

bergy_status bg_decoded_batch_start(const bg_decode_plan *plan, int64_t first_position, size_t row_count,
                                    bg_slice *slice, bergy_error *error) {
    bg_column_release(&slice->batch);
    slice->first_position = first_position;
    slice->row_count = row_count;
    slice->selected_count = row_count;
    slice->batch = (bg_column){.layout = BG_LAYOUT_STRUCT, .length = row_count};
    return bg_column_add_children(&slice->batch, plan->arrow.child_count, error);
}

void bg_count_rows_read(bg_read_counters *counters, const bg_slice *slice, int64_t *counted_until) {
    const int64_t end = slice->first_position + (int64_t)slice->row_count;
    if (end > *counted_until) {
        counters->rows_read += end - BG_MAX(slice->first_position, *counted_until);
        *counted_until = end;
    }
}

static bergy_status fill_constant(const bg_planned_field *field, size_t length, bg_column *column,
                                  bergy_error *error) {
    return bg_constant_column(field->arrow, field->type, &field->constant, length, column, error);
}

bergy_status bg_decoded_column_add_constants(const bg_planned_field *field, bg_column *column,
                                             bergy_error *error) {
    const size_t length = column->offsets ? (size_t)column->offsets[column->length] : column->length;
    for (size_t i = 0; i < column->child_count; i++) {
        if (!field->children[i].stored) {
            BG_TRY(fill_constant(&field->children[i], length, &column->children[i], error));
        }
    }
    return BERGY_OK;
}

static bergy_status keep_fixed(bg_column *column, const uint64_t *selection, size_t kept,
                               bergy_error *error) {
    const size_t count = column->length;
    bg_compress_values(column->values, column->width, selection, count, column->values_block->data);
    column->length = kept;
    if (!column->validity) {
        return BERGY_OK;
    }

    bg_block *before = bg_block_retain(column->validity_block);
    uint8_t *validity = bg_column_new_validity(column);
    if (validity) {
        bg_mask_extract((const uint64_t *)before->data, selection, count, (uint64_t *)validity);
        bg_column_count_nulls(column);
    }
    bg_block_release(before);
    return validity ? BERGY_OK : BG_FAIL_MEMORY(error);
}

bergy_status bg_decoded_column_keep(bg_column *column, const uint64_t *selection, size_t kept,
                                    bergy_error *error) {
    if (kept == column->length) {
        return BERGY_OK;
    }
    /* Moving in place would leave a few rows holding a large buffer. */
    if (column->layout == BG_LAYOUT_FIXED && kept > column->length / 2) {
        return keep_fixed(column, selection, kept, error);
    }

    bg_pile pile = {0};
    uint32_t *rows = bg_pile_reserve(&pile, kept * sizeof *rows);
    BG_TRY_ALLOC(rows, error);
    for (size_t first = 0, count = 0; count < kept; first += BG_WORD_BITS) {
        for (uint64_t rest = selection[first / BG_WORD_BITS]; rest && count < kept; rest &= rest - 1) {
            rows[count++] = (uint32_t)(first + bg_lowest_bit(rest));
        }
    }

    bg_column taken = {0};
    const bergy_status status = bg_column_take(column, rows, kept, &taken, error);
    bg_pile_release(&pile);
    bg_column_release(column);
    *column = taken;
    return status;
}

typedef struct selecting {
    bg_batch_filter *filter;
    const bg_column *batch;
} selecting;

/* Clears the rows in which the field, or a struct above it, is null, and returns the field's column. */
static const bg_column *keep_valid(const bg_type *type, const bg_column *column, int32_t field_id,
                                   uint64_t *rows) {
    for (bool is_found = false; !is_found;) {
        const size_t index = bg_child_toward(type, field_id);
        is_found = type->fields[index].id == field_id;
        type = type->fields[index].type;
        column = &column->children[index];
        if (column->validity) {
            bg_mask_keep(rows, column->length, column->validity, true);
        } else if (column->layout == BG_LAYOUT_NULL) {
            memset(rows, 0, bg_mask_size(column->length));
        }
    }
    return column;
}

static bergy_status select_predicate(void *context, const bg_expr *predicate, uint64_t *rows,
                                     bergy_error *error) {
    const selecting *select = context;
    const bg_type *type = select->filter->plan->root.type;
    const size_t count = select->batch->length;
    if (predicate->operation != BERGY_IS_NULL) {
        bg_matcher *matcher = &select->filter->matchers[predicate->number];
        matcher->predicate = predicate;
        const bg_column *column = keep_valid(type, select->batch, predicate->field_id, rows);
        return bg_matcher_select(matcher, column, rows, error);
    }

    uint64_t *valid = bg_malloc(bg_mask_size(count));
    BG_TRY_ALLOC(valid, error);
    memcpy(valid, rows, bg_mask_size(count));
    keep_valid(type, select->batch, predicate->field_id, valid);
    bg_mask_keep(rows, count, (const uint8_t *)valid, false);
    bg_free(valid);
    return BERGY_OK;
}

bergy_status bg_batch_filter_select(bg_batch_filter *filter, bg_slice_bounds bounds, bg_slice *slice,
                                    bergy_error *error) {
    if (bg_batch_filter_is_idle(filter, bounds)) {
        return BERGY_OK;
    }
    if (!filter->matchers) {
        filter->matchers = bg_calloc(filter->plan->predicate_count, sizeof *filter->matchers);
        BG_TRY_ALLOC(filter->matchers, error);
    }

    BG_TRY(bg_slice_begin_selection(slice, bounds, error));
    selecting select = {filter, &slice->batch};
    BG_TRY(bg_expr_select(filter->residual, select_predicate, &select, (uint64_t *)slice->selection->data,
                          slice->row_count, error));
    bg_slice_end_selection(slice, bounds);
    return BERGY_OK;
}

void bg_batch_filter_release(bg_batch_filter *filter) {
    for (size_t i = 0; filter->matchers && i < filter->plan->predicate_count; i++) {
        bg_matcher_release(&filter->matchers[i]);
    }
    bg_free(filter->matchers);
    filter->matchers = NULL;
}

static void drop_filter_fields(const bg_arrow_field *output, bg_column *column) {
    while (column->child_count > output->child_count) {
        bg_column_release(&column->children[--column->child_count]);
    }
    for (size_t i = 0; i < column->child_count; i++) {
        drop_filter_fields(&output->children[i], &column->children[i]);
    }
}

bergy_status bg_decoded_batch_finish(const bg_decode_plan *plan, bg_slice *slice, bergy_error *error) {
    bg_column *batch = &slice->batch;
    const uint64_t *selection = slice->selection ? (const uint64_t *)slice->selection->data : NULL;
    batch->length = slice->selected_count;
    drop_filter_fields(plan->output, batch);

    for (size_t i = 0; i < batch->child_count; i++) {
        const bg_planned_field *field = &plan->root.children[i];
        bg_column *column = &batch->children[i];
        if (!field->stored || batch->length == 0) {
            bg_column_release(column);
            BG_TRY(bg_constant_column(field->arrow, field->type,
                                      field->stored ? &(bg_value){.is_null = true} : &field->constant,
                                      batch->length, column, error));
        } else if (selection) {
            BG_TRY(bg_decoded_column_keep(column, selection, batch->length, error));
        }
    }
    return BERGY_OK;
}
