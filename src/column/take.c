#include "column/take.h"

#include "column/move.h"

#define CACHE_LINE_SIZE 64
#define CACHE_SIZE (512 * BG_KIB)

static bergy_status start_like(const bg_column *model, size_t length, bg_column *column, bergy_error *error) {
    column->layout = model->layout;
    column->width = model->width;
    column->length = length;
    column->null_count = model->layout == BG_LAYOUT_NULL ? length : 0;
    return model->child_count ? bg_column_add_children(column, model->child_count, error) : BERGY_OK;
}

/* Memory comes faster in order, so a buffer that will be read all over is fetched first. */
static void fetch_ahead(const bg_column *column, size_t taken_count, const void *start, size_t size) {
    for (size_t at = 0; taken_count == column->length && at < BG_MIN(size, CACHE_SIZE);
         at += CACHE_LINE_SIZE) {
        __builtin_prefetch((const uint8_t *)start + at, 0, 2);
    }
}

static bergy_status take_fixed(const bg_column *column, const uint32_t *rows, bg_column *taken,
                               bergy_error *error) {
    uint8_t *to = bg_column_new_values(taken, taken->length * column->width);
    BG_TRY_ALLOC(to, error);

    fetch_ahead(column, taken->length, column->values, column->length * column->width);
    if (column->width) {
        bg_gather_values(column->values, column->width, rows, taken->length, to);
    }
    return BERGY_OK;
}

static bergy_status take_offsets(const bg_column *column, const uint32_t *rows, bg_column *taken,
                                 bergy_error *error) {
    const size_t count = taken->length;
    const int32_t *from = column->offsets;
    int32_t *to = bg_column_new_offsets(taken);
    BG_TRY_ALLOC(to, error);

    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        to[i] = (int32_t)total;
        total += (size_t)(from[rows[i] + 1] - from[rows[i]]);
    }
    to[count] = (int32_t)total;
    return bg_check_item_count(total, error);
}

static bergy_status take_bytes(const bg_column *column, const uint32_t *rows, bg_column *taken,
                               bergy_error *error) {
    const size_t count = taken->length;
    const int32_t *offsets = taken->offsets;
    uint8_t *to = bg_column_new_values(taken, (size_t)offsets[count]);
    BG_TRY_ALLOC(to, error);

    const uint8_t *from = column->values;
    const int32_t *starts = column->offsets;
    const int32_t end = starts[column->length];
    fetch_ahead(column, count, from + starts[0], (size_t)(end - starts[0]));
    for (size_t i = 0; i < count; i++) {
        const int32_t start = starts[rows[i]];
        bg_copy_value(to + offsets[i], from + start, (size_t)(offsets[i + 1] - offsets[i]),
                      (size_t)(end - start));
    }
    return BERGY_OK;
}

static bergy_status take_children(const bg_column *column, const uint32_t *rows, size_t count,
                                  bg_column *taken, bergy_error *error) {
    for (size_t i = 0; i < column->child_count; i++) {
        BG_TRY(bg_column_take(&column->children[i], rows, count, &taken->children[i], error));
    }
    return BERGY_OK;
}

static bergy_status take_items(const bg_column *column, const uint32_t *rows, bg_column *taken,
                               bergy_error *error) {
    const int32_t *offsets = taken->offsets;
    const size_t total = (size_t)offsets[taken->length];
    bg_pile pile = {0};
    uint32_t *items = bg_pile_reserve(&pile, total * sizeof *items);
    BG_TRY_ALLOC(items, error);

    for (size_t i = 0; i < taken->length; i++) {
        for (int32_t at = offsets[i]; at < offsets[i + 1]; at++) {
            items[at] = (uint32_t)(column->offsets[rows[i]] + (at - offsets[i]));
        }
    }
    const bergy_status status = take_children(column, items, total, taken, error);
    bg_pile_release(&pile);
    return status;
}

bergy_status bg_column_take(const bg_column *column, const uint32_t *rows, size_t count, bg_column *taken,
                            bergy_error *error) {
    BG_TRY(start_like(column, count, taken, error));
    if (column->validity) {
        uint8_t *validity = bg_column_new_validity(taken);
        BG_TRY_ALLOC(validity, error);
        bg_bitmap_take(validity, column->validity, 0, rows, count);
        bg_column_count_nulls(taken);
    }

    if (column->layout == BG_LAYOUT_BITS) {
        uint8_t *bits = bg_column_new_bits(taken);
        BG_TRY_ALLOC(bits, error);
        bg_bitmap_take(bits, column->values, 0, rows, count);
        return BERGY_OK;
    }
    if (column->layout == BG_LAYOUT_FIXED) {
        return take_fixed(column, rows, taken, error);
    }
    if (!bg_layout_has_offsets(column->layout)) {
        return take_children(column, rows, count, taken, error);
    }

    BG_TRY(take_offsets(column, rows, taken, error));
    return column->layout == BG_LAYOUT_BYTES ? take_bytes(column, rows, taken, error)
                                             : take_items(column, rows, taken, error);
}

static bergy_status join_validity(const bg_span *spans, size_t span_count, bg_column *joined,
                                  bergy_error *error) {
    bool has_nulls = false;
    for (size_t i = 0; i < span_count; i++) {
        has_nulls |= spans[i].column->validity != NULL;
    }
    if (!has_nulls) {
        return BERGY_OK;
    }

    uint8_t *validity = bg_column_new_validity(joined);
    BG_TRY_ALLOC(validity, error);
    for (size_t i = 0, at = 0; i < span_count; at += spans[i++].count) {
        bg_bitmap_copy(validity, at, spans[i].column->validity, spans[i].start, spans[i].count);
    }
    bg_column_count_nulls(joined);
    return BERGY_OK;
}

static bergy_status join_bits(const bg_span *spans, size_t span_count, bg_column *joined,
                              bergy_error *error) {
    uint8_t *bits = bg_column_new_bits(joined);
    BG_TRY_ALLOC(bits, error);
    for (size_t i = 0, at = 0; i < span_count; at += spans[i++].count) {
        bg_bitmap_copy(bits, at, spans[i].column->values, spans[i].start, spans[i].count);
    }
    return BERGY_OK;
}

static bergy_status join_offsets(const bg_span *spans, size_t span_count, bg_column *joined,
                                 bergy_error *error) {
    int32_t *to = bg_column_new_offsets(joined);
    BG_TRY_ALLOC(to, error);

    size_t total = 0;
    for (size_t i = 0; i < span_count; i++) {
        const int32_t *from = spans[i].column->offsets + spans[i].start;
        const int32_t shift = (int32_t)total - from[0];
        total += bg_span_item_count(spans[i]);
        BG_TRY(bg_check_item_count(total, error));

        for (size_t row = 0; row < spans[i].count; row++) {
            to[row] = from[row] + shift;
        }
        to += spans[i].count;
    }
    *to = (int32_t)total;
    return BERGY_OK;
}

/* Of the FIXED and BYTES layouts. */
static bg_bytes bytes_of_span(bg_span span) {
    const bool is_fixed = span.column->layout == BG_LAYOUT_FIXED;
    const size_t start = is_fixed ? span.start * span.column->width : bg_span_first_item(span);
    const size_t size = is_fixed ? span.count * span.column->width : bg_span_item_count(span);
    return size ? bg_bytes_of((const uint8_t *)span.column->values + start, size) : bg_bytes_of("", 0);
}

static bergy_status join_values(const bg_span *spans, size_t span_count, bg_column *joined,
                                bergy_error *error) {
    if (span_count == 1) {
        joined->values = bytes_of_span(spans[0]).data;
        joined->values_block = bg_block_retain(spans[0].column->values_block);
        return BERGY_OK;
    }

    const size_t size =
        joined->offsets ? (size_t)joined->offsets[joined->length] : joined->length * joined->width;
    uint8_t *to = bg_column_new_values(joined, size);
    BG_TRY_ALLOC(to, error);
    for (size_t i = 0; i < span_count; i++) {
        const bg_bytes bytes = bytes_of_span(spans[i]);
        memcpy(to, bytes.data, bytes.size);
        to += bytes.size;
    }
    return BERGY_OK;
}

static bergy_status join_children(const bg_span *spans, size_t span_count, bg_column *joined,
                                  bergy_error *error) {
    bg_span *parts = bg_calloc(span_count, sizeof *parts);
    BG_TRY_ALLOC(parts, error);

    bergy_status status = BERGY_OK;
    for (size_t child = 0; child < joined->child_count && status == BERGY_OK; child++) {
        for (size_t i = 0; i < span_count; i++) {
            parts[i] = bg_span_child(spans[i], child);
        }
        status = bg_column_concatenate(parts, span_count, &joined->children[child], error);
    }
    bg_free(parts);
    return status;
}

bergy_status bg_column_concatenate(const bg_span *spans, size_t span_count, bg_column *joined,
                                   bergy_error *error) {
    size_t length = 0;
    for (size_t i = 0; i < span_count; i++) {
        length += spans[i].count;
    }
    BG_TRY(start_like(spans[0].column, length, joined, error));
    BG_TRY(join_validity(spans, span_count, joined, error));
    if (bg_layout_has_offsets(joined->layout)) {
        BG_TRY(join_offsets(spans, span_count, joined, error));
    }

    switch (joined->layout) {
    case BG_LAYOUT_BITS:
        return join_bits(spans, span_count, joined, error);
    case BG_LAYOUT_FIXED:
    case BG_LAYOUT_BYTES:
        return join_values(spans, span_count, joined, error);
    default:
        return join_children(spans, span_count, joined, error);
    }
}
