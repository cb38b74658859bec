/* Making columns: their buffers, bitmaps, and memory that grows. Builders leave a half-built column on
 * failure, which the caller releases. */
#ifndef BG_COLUMN_BUILDER_H
#define BG_COLUMN_BUILDER_H

#include "column/column.h"

/* Some consecutive rows of a column. */
typedef struct bg_span {
    const bg_column *column;
    size_t start;
    size_t count;
} bg_span;

static inline bg_span bg_span_of(const bg_column *column) {
    return (bg_span){column, 0, column->length};
}

/* The bytes, or the rows of each child, that a span with offsets covers. */
static inline size_t bg_span_first_item(bg_span span) {
    return (size_t)span.column->offsets[span.start];
}

static inline size_t bg_span_item_count(bg_span span) {
    return (size_t)span.column->offsets[span.start + span.count] - bg_span_first_item(span);
}

/* The part of a child that belongs to a span. */
static inline bg_span bg_span_child(bg_span span, size_t child) {
    const bg_column *column = &span.column->children[child];
    return span.column->layout == BG_LAYOUT_STRUCT
               ? (bg_span){column, span.start, span.count}
               : (bg_span){column, bg_span_first_item(span), bg_span_item_count(span)};
}

static inline bool bg_layout_has_offsets(bg_layout layout) {
    return layout == BG_LAYOUT_BYTES || layout == BG_LAYOUT_LIST || layout == BG_LAYOUT_MAP;
}

/* About how many bytes the rows take, with their children. */
size_t bg_span_weight(bg_span span);

/* Each gives the column a new buffer for its length, or returns NULL. Only bitmaps are zeroed. */
uint8_t *bg_column_new_validity(bg_column *column);
uint8_t *bg_column_new_bits(bg_column *column);
int32_t *bg_column_new_offsets(bg_column *column);
void *bg_column_new_values(bg_column *column, size_t size);

/* Sets `null_count` from the validity, and drops that when no row is null. */
void bg_column_count_nulls(bg_column *column);

/* Makes every row count as not null, whatever it holds. */
void bg_column_drop_validity(bg_column *column);

/* Fails when so many bytes or children are beyond 32-bit offsets. */
bergy_status bg_check_item_count(size_t count, bergy_error *error);

/* These two write to a zeroed bitmap that is padded as a block is. A NULL `from` is all ones. */
void bg_bitmap_copy(uint8_t *to, size_t to_start, const uint8_t *from, size_t from_start, size_t count);
void bg_bitmap_take(uint8_t *to, const uint8_t *from, size_t from_start, const uint32_t *rows, size_t count);

/* Copies one value into a block. `readable` bytes at `from` may be read, and short values use that to
 * move in a few fixed steps. */
static inline void bg_copy_value(uint8_t *to, const uint8_t *from, size_t size, size_t readable) {
    enum {
        SHORT_SIZE = 48
    };
    if (size <= SHORT_SIZE && readable >= SHORT_SIZE) {
        memcpy(to, from, SHORT_SIZE);
    } else if (size) {
        memcpy(to, from, size);
    }
}

/* Like a bg_buffer, but in a block: for large memory that is soon freed. Zeroed is empty. */
typedef struct bg_pile {
    bg_block *block;
    size_t size;
} bg_pile;

/* Room for `extra` bytes at the end, padded, or NULL. Write there, then add to `size`. */
void *bg_pile_reserve(bg_pile *pile, size_t extra);
bool bg_pile_append(bg_pile *pile, const void *data, size_t size);
void bg_pile_release(bg_pile *pile);

static inline void *bg_pile_data(const bg_pile *pile) {
    return pile->block ? pile->block->data : NULL;
}

static inline bg_bytes bg_pile_bytes(const bg_pile *pile) {
    return bg_bytes_of(bg_pile_data(pile), pile->size);
}

#endif
