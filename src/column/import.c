/* Import walks down the array with a selection of rows. Dictionaries, run ends and list views only change
 * that selection, so values that no row uses are never read, and cannot cause an error. */
#include "column/import.h"

#include "column/selection.h"
#include "column/take.h"

static bergy_status import_field(const bg_import_plan *plan, bg_selection rows, size_t hidden_count,
                                 bg_column *column, bergy_error *error);
static bergy_status import_as(const bg_import_plan *plan, const bg_arrow_field *source,
                              const bg_selection *rows, bg_column *column, bergy_error *error);

#define TRY_IN_COLUMN(call, plan, error) BG_TRY_IN((call), (error), "column '%s'", (plan)->path)

static bergy_status make_nulls(const bg_arrow_field *type, size_t length, bg_column *column,
                               bergy_error *error) {
    bg_column_release(column);
    *column = (bg_column){bg_arrow_field_layout(type), type->width, length, length};
    if (column->layout == BG_LAYOUT_NULL) {
        return BERGY_OK;
    }

    /* One block of zeros serves as every buffer. */
    const size_t size = (length + 1) * BG_MAX(type->width, sizeof(int32_t));
    void *zeros = bg_column_new_values(column, size);
    BG_TRY_ALLOC(zeros, error);
    memset(zeros, 0, size);
    if (length) {
        column->validity = zeros;
        column->validity_block = bg_block_retain(column->values_block);
    }
    if (bg_layout_has_offsets(column->layout)) {
        column->offsets = zeros;
        column->offsets_block = bg_block_retain(column->values_block);
    }

    if (type->child_count) {
        BG_TRY(bg_column_add_children(column, type->child_count, error));
    }
    const size_t child_length = type->type == BG_ARROW_STRUCT ? length : 0;
    for (size_t i = 0; i < type->child_count; i++) {
        BG_TRY(make_nulls(&type->children[i], child_length, &column->children[i], error));
    }
    return BERGY_OK;
}

/* `choices` is a zeroed column to work in. */
static bergy_status fill_valid_rows(const bg_arrow_field *type, const bg_column *parent, bg_column *choices,
                                    bg_column *filled, bergy_error *error) {
    BG_TRY(bg_column_add_children(choices, 3, error));
    bg_column *null = &choices->children[0];
    bg_column *value = &choices->children[1];
    bg_column *both = &choices->children[2];
    BG_TRY(make_nulls(type, 1, null, error));
    BG_TRY(type->filler->fill(type->filler, 1, value, error));
    BG_TRY(bg_column_concatenate((bg_span[]){bg_span_of(null), bg_span_of(value)}, 2, both, error));

    uint32_t *picks = bg_column_new_values(choices, parent->length * sizeof *picks);
    BG_TRY_ALLOC(picks, error);
    for (size_t row = 0; row < parent->length; row++) {
        picks[row] = bg_bit(parent->validity, row);
    }
    return bg_column_take(both, picks, parent->length, filled, error);
}

/* Under its struct's null rows a field is null, even one that has a filler. */
static bergy_status make_missing(const bg_arrow_field *type, const bg_column *parent, bg_column *column,
                                 bergy_error *error) {
    if (!type->filler) {
        return make_nulls(type, parent->length, column, error);
    }
    if (!parent->validity) {
        return type->filler->fill(type->filler, parent->length, column, error);
    }

    bg_column choices = {0};
    const bergy_status status = fill_valid_rows(type, parent, &choices, column, error);
    bg_column_release(&choices);
    return status;
}

static bergy_status import_struct(const bg_import_plan *plan, const bg_selection *rows, bg_column *column,
                                  bergy_error *error) {
    column->layout = BG_LAYOUT_STRUCT;
    BG_TRY(bg_column_add_children(column, plan->target->child_count, error));

    for (size_t i = 0; i < column->child_count; i++) {
        const bg_import_plan *child = &plan->children[i];
        if (!child->source) {
            TRY_IN_COLUMN(make_missing(child->target, column, &column->children[i], error), child, error);
            continue;
        }

        bg_selection child_rows = *rows;
        child_rows.array = rows->array->children[child->source_index];
        child_rows.live = column->validity;
        if (!bg_foreign_has_rows(child_rows.array, (size_t)rows->array->offset,
                                 (size_t)rows->array->length)) {
            TRY_IN_COLUMN(BG_FAIL_MALFORMED(error, "fewer rows than its parent"), child, error);
        }
        BG_TRY(import_field(child, child_rows, column->null_count, &column->children[i], error));
    }
    return BERGY_OK;
}

/* Fills the offsets, with no items for null rows. `*covered` spans all the items, and `*is_dense` tells
 * whether they fill it in order. */
static bergy_status measure_lists(const bg_arrow_field *source, const bg_selection *rows, bg_column *column,
                                  bg_range *covered, bool *is_dense, bergy_error *error) {
    int32_t *offsets = bg_column_new_offsets(column);
    BG_TRY_ALLOC(offsets, error);

    size_t first = SIZE_MAX;
    size_t end = 0;
    size_t total = 0;
    *is_dense = true;
    for (size_t i = 0; i < rows->count; i++) {
        offsets[i] = (int32_t)total;
        const bg_range items = bg_foreign_items(source, rows->array, bg_selection_slot(rows, i));
        if (items.count == 0 || (column->validity && !bg_bit(column->validity, i))) {
            continue;
        }
        if (!bg_foreign_has_rows(rows->array->children[0], items.start, items.count)) {
            return BG_FAIL_MALFORMED(error, "a list outside its items");
        }

        *is_dense &= total == 0 || items.start == end;
        first = BG_MIN(first, items.start);
        end = BG_MAX(end, items.start + items.count);
        total += items.count;
    }

    offsets[rows->count] = (int32_t)total;
    *covered = total ? (bg_range){first, end - first} : (bg_range){0};
    return bg_check_item_count(BG_MAX(total, covered->count), error);
}

static bergy_status import_items(const bg_import_plan *plan, const bg_selection *items, bg_column *column,
                                 bergy_error *error) {
    if (column->layout == BG_LAYOUT_LIST) {
        BG_TRY(bg_column_add_children(column, 1, error));
        return import_field(plan->children, *items, 0, column->children, error);
    }

    bg_column entries = {0};
    const bergy_status status = import_field(plan->children, *items, 0, &entries, error);
    column->children = entries.children;
    column->child_count = entries.child_count;
    entries.children = NULL;
    entries.child_count = 0;
    bg_column_release(&entries);
    return status;
}

static bergy_status import_lists(const bg_import_plan *plan, const bg_arrow_field *source,
                                 const bg_selection *rows, bg_column *column, bergy_error *error) {
    bg_range covered = {0};
    bool is_dense = false;
    column->layout = bg_arrow_field_layout(plan->target);
    TRY_IN_COLUMN(measure_lists(source, rows, column, &covered, &is_dense, error), plan, error);

    const int32_t *offsets = column->offsets;
    bg_selection items = {rows->array->children[0], rows->owner, covered.start, (size_t)offsets[rows->count]};
    if (is_dense) {
        return import_items(plan, &items, column, error);
    }

    bg_pile pile = {0};
    uint32_t *picks = bg_pile_reserve(&pile, items.count * sizeof *picks);
    BG_TRY_ALLOC(picks, error);
    for (size_t i = 0; i < rows->count; i++) {
        size_t pick = bg_foreign_items(source, rows->array, bg_selection_slot(rows, i)).start - covered.start;
        for (int32_t at = offsets[i]; at < offsets[i + 1]; at++) {
            picks[at] = (uint32_t)pick++;
        }
    }
    items.picks = picks;
    const bergy_status status = import_items(plan, &items, column, error);
    bg_pile_release(&pile);
    return status;
}

static bergy_status find_codes(const bg_arrow_field *source, const bg_selection *rows,
                               const uint8_t *validity, uint32_t *codes, bergy_error *error) {
    const size_t limit = BG_MIN((size_t)bg_foreign_coded_values(rows->array)->length, (size_t)UINT32_MAX);
    size_t code = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (!validity || bg_bit(validity, i)) {
            code = bg_foreign_code(source, rows->array, bg_selection_slot(rows, i), code);
        }
        if (code >= limit) {
            return BG_FAIL_MALFORMED(error, "an index outside its values");
        }
        codes[i] = (uint32_t)code;
    }
    return BERGY_OK;
}

static bergy_status import_values_by_code(const bg_import_plan *plan, const bg_arrow_field *source,
                                          const bg_selection *rows, bg_column *coded, bg_column *column,
                                          bergy_error *error) {
    uint32_t *codes = bg_column_new_values(coded, rows->count * sizeof *codes);
    BG_TRY_ALLOC(codes, error);
    TRY_IN_COLUMN(find_codes(source, rows, coded->validity, codes, error), plan, error);

    const struct ArrowArray *array = bg_foreign_coded_values(rows->array);
    const bg_selection values = {array,       rows->owner, (size_t)array->offset,
                                 rows->count, codes,       coded->validity};
    return import_as(plan, &source->children[1], &values, column, error);
}

/* `source` is the plan's, or the values inside it. */
static bergy_status import_as(const bg_import_plan *plan, const bg_arrow_field *source,
                              const bg_selection *rows, bg_column *column, bergy_error *error) {
    column->length = rows->count;
    if (source->type != BG_ARROW_NULL) {
        BG_TRY(bg_select_validity(rows, column, error));
    }
    if (source->type == BG_ARROW_NULL || column->null_count == rows->count) {
        return make_nulls(plan->target, rows->count, column, error);
    }

    if (source->type == BG_ARROW_DICTIONARY || source->type == BG_ARROW_RUN_END) {
        bg_column coded = *column;
        *column = (bg_column){0};
        const bergy_status status = import_values_by_code(plan, source, rows, &coded, column, error);
        bg_column_release(&coded);
        return status;
    }
    if (source->type == BG_ARROW_STRUCT) {
        return import_struct(plan, rows, column, error);
    }
    if (source->type == BG_ARROW_LIST || source->type == BG_ARROW_MAP) {
        return import_lists(plan, source, rows, column, error);
    }

    TRY_IN_COLUMN(bg_select_values(source, rows, column, error), plan, error);
    TRY_IN_COLUMN(plan->cast(source, plan->target, column, error), plan, error);
    return BERGY_OK;
}

/* `rows.start` does not count the array's offset yet. `hidden_count` rows are not live. */
static bergy_status import_field(const bg_import_plan *plan, bg_selection rows, size_t hidden_count,
                                 bg_column *column, bergy_error *error) {
    rows.start += (size_t)rows.array->offset;
    BG_TRY(import_as(plan, plan->source, &rows, column, error));

    if (!plan->target->nullable && column->null_count > hidden_count) {
        return *plan->path ? BG_FAIL(error, BERGY_INVALID_DATA,
                                     "column '%s' is required, but the data has a null in it", plan->path)
                           : BG_FAIL(error, BERGY_INVALID_DATA, "a whole row of the data is null");
    }
    return BERGY_OK;
}

bergy_status bg_import_rows(const bg_import_plan *plan, bg_foreign *batch, size_t start, size_t count,
                            bg_column *rows, bergy_error *error) {
    return import_field(plan, (bg_selection){&batch->array, &batch->block, start, count}, 0, rows, error);
}
