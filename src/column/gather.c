#include "column/gather.h"

#include "column/kernel.h"
#include "column/take.h"

/* The rows lie all over memory, so each is asked for this many turns early. */
#define FETCH_DISTANCE 48
/* Stretches of this many rows on average are copied as wholes. */
#define LONG_STRETCH 16

typedef struct sources {
    const bg_column *const *columns;
    size_t column_count;
    const bg_row_place *rows;
    size_t count;
} sources;

static bergy_status gather(sources from, bg_column *to, bergy_error *error);

static bergy_status gather_validity(sources from, bg_column *to, bergy_error *error) {
    bool has_nulls = false;
    for (size_t i = 0; i < from.column_count; i++) {
        has_nulls |= from.columns[i]->validity != NULL;
    }
    if (!has_nulls) {
        return BERGY_OK;
    }

    uint8_t *validity = bg_column_new_validity(to);
    BG_TRY_ALLOC(validity, error);
    for (size_t i = 0; i < from.count; i++) {
        validity[i / 8] |=
            (uint8_t)(bg_column_is_valid(from.columns[from.rows[i].column], from.rows[i].row) << i % 8);
    }
    bg_column_count_nulls(to);
    return BERGY_OK;
}

static bergy_status gather_bits(sources from, bg_column *to, bergy_error *error) {
    uint8_t *bits = bg_column_new_bits(to);
    BG_TRY_ALLOC(bits, error);
    for (size_t i = 0; i < from.count; i++) {
        bits[i / 8] |=
            (uint8_t)(bg_bit(from.columns[from.rows[i].column]->values, from.rows[i].row) << i % 8);
    }
    return BERGY_OK;
}

/* To the second cache, which has room for more requests at once than the first. */
BG_ALWAYS_INLINE void fetch(const void *address) {
    __builtin_prefetch(address, 0, 2);
}

BG_ALWAYS_INLINE size_t ahead_of(sources from, size_t index) {
    return BG_MIN(index + FETCH_DISTANCE, from.count - 1);
}

BG_ALWAYS_INLINE const uint8_t *value_at(size_t width, sources from, size_t index) {
    return (const uint8_t *)from.columns[from.rows[index].column]->values + from.rows[index].row * width;
}

BG_ALWAYS_INLINE const int32_t *offsets_at(sources from, size_t index) {
    return from.columns[from.rows[index].column]->offsets + from.rows[index].row;
}

BG_ALWAYS_INLINE void copy_values(size_t width, sources from, uint8_t *to) {
    for (size_t i = 0; i < from.count; i++) {
        fetch(value_at(width, from, ahead_of(from, i)));
        memcpy(to + i * width, value_at(width, from, i), width);
    }
}

static bergy_status gather_fixed(sources from, bg_column *to, bergy_error *error) {
    uint8_t *values = bg_column_new_values(to, from.count * to->width);
    BG_TRY_ALLOC(values, error);
    BG_FOR_WIDTH(to->width, copy_values, from, values);
    return BERGY_OK;
}

/* Also notes where each row's items start in its own column. */
static bergy_status gather_offsets(sources from, uint32_t *starts, bg_column *to, bergy_error *error) {
    int32_t *offsets = bg_column_new_offsets(to);
    BG_TRY_ALLOC(offsets, error);

    size_t total = 0;
    for (size_t i = 0; i < from.count; i++) {
        fetch(offsets_at(from, ahead_of(from, i)));
        const int32_t *own = offsets_at(from, i);
        starts[i] = (uint32_t)own[0];
        offsets[i] = (int32_t)total;
        total += (size_t)(own[1] - own[0]);
    }
    offsets[from.count] = (int32_t)total;
    return bg_check_item_count(total, error);
}

static bergy_status gather_bytes(sources from, const uint32_t *starts, bg_column *to, bergy_error *error) {
    const int32_t *offsets = to->offsets;
    uint8_t *values = bg_column_new_values(to, (size_t)offsets[from.count]);
    BG_TRY_ALLOC(values, error);

    for (size_t i = 0; i < from.count; i++) {
        const size_t ahead = ahead_of(from, i);
        fetch((const uint8_t *)from.columns[from.rows[ahead].column]->values + starts[ahead]);
        const bg_column *column = from.columns[from.rows[i].column];
        bg_copy_value(values + offsets[i], (const uint8_t *)column->values + starts[i],
                      (size_t)(offsets[i + 1] - offsets[i]),
                      (size_t)column->offsets[column->length] - starts[i]);
    }
    return BERGY_OK;
}

static bergy_status gather_children(sources from, bg_column *to, bergy_error *error) {
    const size_t child_count = from.columns[0]->child_count;
    BG_TRY(bg_column_add_children(to, child_count, error));
    const bg_column **children = (const bg_column **)bg_calloc(from.column_count, sizeof(const bg_column *));
    BG_TRY_ALLOC(children, error);

    bergy_status status = BERGY_OK;
    for (size_t child = 0; child < child_count && status == BERGY_OK; child++) {
        for (size_t i = 0; i < from.column_count; i++) {
            children[i] = &from.columns[i]->children[child];
        }
        status = gather((sources){children, from.column_count, from.rows, from.count}, &to->children[child],
                        error);
    }
    bg_free((void *)children);
    return status;
}

static bergy_status gather_items(sources from, const uint32_t *starts, bg_column *to, bergy_error *error) {
    const int32_t *offsets = to->offsets;
    const size_t total = (size_t)offsets[from.count];
    bg_pile pile = {0};
    bg_row_place *items = bg_pile_reserve(&pile, total * sizeof *items);
    BG_TRY_ALLOC(items, error);

    for (size_t i = 0; i < from.count; i++) {
        for (int32_t at = offsets[i]; at < offsets[i + 1]; at++) {
            items[at] = (bg_row_place){from.rows[i].column, starts[i] + (uint32_t)(at - offsets[i])};
        }
    }
    const bergy_status status =
        gather_children((sources){from.columns, from.column_count, items, total}, to, error);
    bg_pile_release(&pile);
    return status;
}

static bergy_status gather_with_offsets(sources from, bg_column *to, bergy_error *error) {
    bg_pile pile = {0};
    uint32_t *starts = bg_pile_reserve(&pile, from.count * sizeof *starts);
    BG_TRY_ALLOC(starts, error);

    bergy_status status = gather_offsets(from, starts, to, error);
    if (status == BERGY_OK) {
        status = (to->layout == BG_LAYOUT_BYTES ? gather_bytes : gather_items)(from, starts, to, error);
    }
    bg_pile_release(&pile);
    return status;
}

static bergy_status gather(sources from, bg_column *to, bergy_error *error) {
    *to = (bg_column){from.columns[0]->layout, from.columns[0]->width, from.count};
    if (to->layout == BG_LAYOUT_NULL) {
        to->null_count = from.count;
        return BERGY_OK;
    }

    BG_TRY(gather_validity(from, to, error));
    switch (to->layout) {
    case BG_LAYOUT_BITS:
        return gather_bits(from, to, error);
    case BG_LAYOUT_FIXED:
        return gather_fixed(from, to, error);
    case BG_LAYOUT_STRUCT:
        return gather_children(from, to, error);
    default:
        return gather_with_offsets(from, to, error);
    }
}

/* The number of stretches of consecutive rows, or 0 when there are more than `limit`. */
static size_t find_stretches(sources from, size_t limit, bg_span *spans) {
    size_t count = 0;
    for (size_t start = 0, end = 0; start < from.count; start = end) {
        const bg_row_place first = from.rows[start];
        while (end < from.count && from.rows[end].column == first.column &&
               from.rows[end].row == first.row + (end - start)) {
            end++;
        }
        if (count == limit) {
            return 0;
        }
        spans[count++] = (bg_span){from.columns[first.column], first.row, end - start};
    }
    return count;
}

bergy_status bg_column_gather(const bg_column *const *columns, size_t column_count, const bg_row_place *rows,
                              size_t count, bg_column *gathered, bergy_error *error) {
    const sources from = {columns, column_count, rows, count};
    const size_t limit = count / LONG_STRETCH + 1;
    bg_span *spans = bg_malloc(limit * sizeof *spans);
    BG_TRY_ALLOC(spans, error);

    const size_t span_count = find_stretches(from, limit, spans);
    const bergy_status status = span_count ? bg_column_concatenate(spans, span_count, gathered, error)
                                           : gather(from, gathered, error);
    bg_free(spans);
    return status;
}
