#include "column/selection.h"

#include "column/take.h"

static void select_bits(const bg_selection *rows, const uint8_t *from, uint8_t *to) {
    if (rows->picks) {
        bg_bitmap_take(to, from, rows->start, rows->picks, rows->count);
    } else {
        bg_bitmap_copy(to, 0, from, rows->start, rows->count);
    }
}

bergy_status bg_select_validity(const bg_selection *rows, bg_column *column, bergy_error *error) {
    const uint8_t *own = bg_foreign_validity(rows->array);
    if (!own && !rows->live) {
        return BERGY_OK;
    }

    uint8_t *validity = bg_column_new_validity(column);
    BG_TRY_ALLOC(validity, error);
    select_bits(rows, own, validity);
    for (size_t i = 0; rows->live && i < bg_bitmap_size(rows->count); i++) {
        validity[i] &= rows->live[i];
    }
    bg_column_count_nulls(column);
    return BERGY_OK;
}

static bergy_status select_fixed(size_t width, const bg_selection *rows, bg_column *column,
                                 bergy_error *error) {
    const uint8_t *values =
        width ? (const uint8_t *)rows->array->buffers[1] + rows->start * width : (const uint8_t *)"";
    column->width = width;
    if (!rows->picks) {
        column->values = values;
        column->values_block = bg_block_retain(rows->owner);
        return BERGY_OK;
    }

    const bg_column all = {.layout = BG_LAYOUT_FIXED, .width = width, .values = values};
    bg_column taken = {0};
    const bergy_status status = bg_column_take(&all, rows->picks, rows->count, &taken, error);
    column->values = taken.values;
    column->values_block = taken.values_block;
    return status;
}

static bergy_status share_values(const bg_selection *rows, size_t start, size_t end, bg_column *column,
                                 bergy_error *error) {
    const uint8_t *values = rows->array->buffers[2];
    if (!values && end) {
        return BG_FAIL_MALFORMED(error, "no buffer for its values");
    }
    column->values = values ? values + start : (const uint8_t *)"";
    column->values_block = bg_block_retain(rows->owner);
    return BERGY_OK;
}

static bergy_status share_bytes(const bg_selection *rows, bg_column *column, bergy_error *error) {
    const int32_t *offsets = (const int32_t *)rows->array->buffers[1] + rows->start;
    int falls = offsets[0] < 0;
    for (size_t i = 0; i < rows->count; i++) {
        falls |= offsets[i + 1] < offsets[i];
    }
    if (falls) {
        return BG_FAIL_MALFORMED(error, "offsets that fall");
    }

    column->offsets = offsets;
    column->offsets_block = bg_block_retain(rows->owner);
    return share_values(rows, 0, (size_t)offsets[rows->count], column, error);
}

static bergy_status share_large_bytes(const bg_selection *rows, bg_column *column, bergy_error *error) {
    const uint64_t *large = (const uint64_t *)rows->array->buffers[1] + rows->start;
    const size_t count = rows->count;
    int32_t *offsets = bg_column_new_offsets(column);
    BG_TRY_ALLOC(offsets, error);

    /* A negative offset or step sets the top bit. */
    uint64_t signs = large[0];
    offsets[0] = 0;
    for (size_t i = 1; i <= count; i++) {
        signs |= large[i] | (large[i] - large[i - 1]);
        offsets[i] = (int32_t)(large[i] - large[0]);
    }
    if (signs > INT64_MAX) {
        return BG_FAIL_MALFORMED(error, "offsets that fall");
    }
    BG_TRY(bg_check_item_count(large[count] - large[0], error));
    return share_values(rows, large[0], large[count], column, error);
}

/* A value, and how much may be read at its start: less than its size when it is malformed. */
typedef struct located {
    const uint8_t *data;
    size_t size;
    size_t readable;
} located;

/* A copy of what locating needs, which the compiler can keep in registers. */
typedef struct byte_source {
    const void *entries; /* offsets or views */
    const void *const *buffers;
    const int64_t *buffer_sizes;
    size_t buffer_count;
    size_t end; /* of the slots for views, and else of the bytes */
} byte_source;

BG_ALWAYS_INLINE located locate(const byte_source *source, bg_arrow_form form, size_t slot) {
    if (form != BG_FORM_VIEW) {
        const size_t start = bg_foreign_index(source->entries, bg_form_offset_width(form), true, slot);
        const size_t end = bg_foreign_index(source->entries, bg_form_offset_width(form), true, slot + 1);
        const size_t safe_start = BG_MIN(start, source->end);
        return (located){(const uint8_t *)source->buffers[0] + safe_start, end - start,
                         source->end - safe_start};
    }

    const bg_view *view = (const bg_view *)source->entries + slot;
    if (view->size <= BG_VIEW_INLINE_SIZE) {
        const size_t skipped = offsetof(bg_view, prefix);
        return (located){(const uint8_t *)view + skipped, view->size,
                         (source->end - slot) * sizeof *view - skipped};
    }
    if (view->buffer >= source->buffer_count || view->offset >= source->buffer_sizes[view->buffer]) {
        return (located){view->prefix, view->size, 0};
    }
    return (located){(const uint8_t *)source->buffers[view->buffer] + view->offset, view->size,
                     (size_t)source->buffer_sizes[view->buffer] - view->offset};
}

static byte_source byte_source_of(bg_arrow_form form, const struct ArrowArray *array) {
    static const void *const NO_VALUES[] = {""};
    byte_source source = {array->buffers[1], array->buffers + 2,
                          .end = (size_t)(array->offset + array->length)};
    if (form == BG_FORM_VIEW) {
        source.buffer_sizes = array->buffers[array->n_buffers - 1];
        source.buffer_count = (size_t)array->n_buffers - BG_VIEW_OTHER_BUFFERS;
        return source;
    }

    source.end = bg_foreign_index(source.entries, bg_form_offset_width(form), true, source.end);
    if (!source.buffers[0] || source.end > INT64_MAX) {
        source.buffers = NO_VALUES;
        source.end = 0;
    }
    return source;
}

BG_ALWAYS_INLINE bergy_status copy_bytes(bg_arrow_form form, const bg_selection *selection, bg_column *column,
                                         bergy_error *error) {
    const bg_selection rows = *selection;
    const byte_source source = byte_source_of(form, rows.array);
    const uint8_t *validity = column->validity;
    int32_t *offsets = bg_column_new_offsets(column);
    BG_TRY_ALLOC(offsets, error);

    size_t total = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t size = locate(&source, form, bg_selection_slot(&rows, i)).size;
        offsets[i] = (int32_t)total;
        total += !validity || bg_bit(validity, i) ? BG_MIN(size, (size_t)UINT32_MAX) : 0;
    }
    offsets[rows.count] = (int32_t)total;
    BG_TRY(bg_check_item_count(total, error));

    uint8_t *values = bg_column_new_values(column, total);
    BG_TRY_ALLOC(values, error);
    for (size_t i = 0; i < rows.count; i++) {
        const located value = locate(&source, form, bg_selection_slot(&rows, i));
        const size_t size = (size_t)(offsets[i + 1] - offsets[i]);
        if (size > value.readable) {
            return BG_FAIL_MALFORMED(error, "a value outside its buffer");
        }
        bg_copy_value(values + offsets[i], value.data, size, value.readable);
    }
    return BERGY_OK;
}

static bergy_status select_bytes(bg_arrow_form form, const bg_selection *rows, bg_column *column,
                                 bergy_error *error) {
    if (form == BG_FORM_VIEW) {
        return copy_bytes(BG_FORM_VIEW, rows, column, error);
    }
    if (form == BG_FORM_LARGE) {
        return rows->picks ? copy_bytes(BG_FORM_LARGE, rows, column, error)
                           : share_large_bytes(rows, column, error);
    }
    return rows->picks ? copy_bytes(BG_FORM_PLAIN, rows, column, error) : share_bytes(rows, column, error);
}

bergy_status bg_select_values(const bg_arrow_field *type, const bg_selection *rows, bg_column *column,
                              bergy_error *error) {
    column->layout = bg_arrow_field_layout(type);
    if (column->layout == BG_LAYOUT_FIXED) {
        return select_fixed(type->width, rows, column, error);
    }
    if (column->layout == BG_LAYOUT_BYTES) {
        return select_bytes(type->form, rows, column, error);
    }

    uint8_t *bits = bg_column_new_bits(column);
    BG_TRY_ALLOC(bits, error);
    select_bits(rows, rows->array->buffers[1], bits);
    return BERGY_OK;
}
