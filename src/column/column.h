/* Columns in Arrow's memory layout, with no logical type: that travels beside them, in a schema.
 *
 * Invariants, which import establishes so that no kernel deals with Arrow's array offsets:
 * - Row 0 is bit 0 of `validity` and item 0 of `values` or `offsets`.
 * - `null_count` is exact, and `validity` may be NULL only when it is 0, or the layout is NULL.
 * - `offsets` has length + 1 items that never fall. The first need not be 0, and a null row may
 *   cover bytes or children, which mean nothing.
 * - A struct's children have its length. What they hold under its null rows means nothing.
 * - Buffers may be foreign, and then have no padding to read. A batch of rows is a struct column. */
#ifndef BG_COLUMN_COLUMN_H
#define BG_COLUMN_COLUMN_H

#include "base/block.h"
#include "base/bytes.h"
#include "base/error.h"

typedef enum bg_layout {
    BG_LAYOUT_NULL,   /* no buffers */
    BG_LAYOUT_BITS,   /* values: a bitmap */
    BG_LAYOUT_FIXED,  /* values: `width` bytes a row; a decimal is a bg_int128 */
    BG_LAYOUT_BYTES,  /* offsets into values */
    BG_LAYOUT_STRUCT, /* a child for each field */
    BG_LAYOUT_LIST,   /* offsets into one child */
    BG_LAYOUT_MAP,    /* offsets into two children: keys and values */
} bg_layout;

typedef struct bg_column {
    bg_layout layout;
    size_t width;
    size_t length;
    size_t null_count;

    const uint8_t *validity;
    const int32_t *offsets;
    const void *values;

    /* One reference each, or NULL, to what keeps the buffers above alive. */
    bg_block *validity_block;
    bg_block *offsets_block;
    bg_block *values_block;

    struct bg_column *children; /* owned, from bg_calloc */
    size_t child_count;
} bg_column;

/* Gives the column zeroed children. */
bergy_status bg_column_add_children(bg_column *column, size_t count, bergy_error *error);

/* Leaves it zeroed. Safe on a zeroed or half-built column. */
void bg_column_release(bg_column *column);

static inline size_t bg_bitmap_size(size_t bits) {
    return (bits + 7) / 8;
}

static inline bool bg_bit(const uint8_t *bitmap, size_t index) {
    return (bitmap[index / 8] >> (index % 8)) & 1;
}

static inline void bg_set_bit(uint8_t *bitmap, size_t index) {
    bitmap[index / 8] |= (uint8_t)(1U << (index % 8));
}

static inline bool bg_column_is_valid(const bg_column *column, size_t row) {
    return column->validity ? bg_bit(column->validity, row) : column->layout != BG_LAYOUT_NULL;
}

/* For the FIXED and BYTES layouts. */
static inline bg_bytes bg_column_bytes_at(const bg_column *column, size_t row) {
    const uint8_t *values = column->values;
    if (column->layout == BG_LAYOUT_FIXED) {
        return bg_bytes_of(values + row * column->width, column->width);
    }
    return bg_bytes_of(values + column->offsets[row],
                       (size_t)(column->offsets[row + 1] - column->offsets[row]));
}

#endif
