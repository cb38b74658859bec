#include "column/builder.h"

/* The most bits that one 64-bit word holds at any bit offset. */
#define STEP_BITS ((size_t)56)

size_t bg_span_weight(bg_span span) {
    const bg_column *column = span.column;
    size_t weight = bg_bitmap_size(span.count);
    if (column->layout == BG_LAYOUT_FIXED) {
        weight += span.count * column->width;
    }
    if (bg_layout_has_offsets(column->layout)) {
        weight += span.count * sizeof(int32_t);
    }
    if (column->layout == BG_LAYOUT_BYTES) {
        weight += bg_span_item_count(span);
    }

    for (size_t i = 0; i < column->child_count; i++) {
        weight += bg_span_weight(bg_span_child(span, i));
    }
    return weight;
}

static void *replace_block(bg_block **block, size_t size) {
    bg_block_release(*block);
    *block = bg_block_create(size);
    return *block ? (*block)->data : NULL;
}

static uint8_t *replace_bitmap(bg_block **block, size_t bits) {
    uint8_t *bitmap = replace_block(block, bg_bitmap_size(bits));
    return bitmap ? memset(bitmap, 0, bg_bitmap_size(bits) + sizeof(uint64_t)) : NULL;
}

uint8_t *bg_column_new_validity(bg_column *column) {
    uint8_t *validity = replace_bitmap(&column->validity_block, column->length);
    column->validity = validity;
    return validity;
}

uint8_t *bg_column_new_bits(bg_column *column) {
    uint8_t *bits = replace_bitmap(&column->values_block, column->length);
    column->values = bits;
    return bits;
}

int32_t *bg_column_new_offsets(bg_column *column) {
    int32_t *offsets = replace_block(&column->offsets_block, (column->length + 1) * sizeof(int32_t));
    column->offsets = offsets;
    return offsets;
}

void *bg_column_new_values(bg_column *column, size_t size) {
    void *values = replace_block(&column->values_block, size);
    column->values = values;
    return values;
}

/* Up to STEP_BITS bits, without reading a byte that holds none of them. */
static uint64_t load_bits(const uint8_t *bitmap, size_t start, size_t count, size_t end) {
    const size_t first_byte = start / 8;
    uint64_t word = 0;
    if (bg_bitmap_size(end) - first_byte >= sizeof word) {
        word = bg_load_u64(bitmap + first_byte);
    } else {
        for (size_t i = first_byte; i < bg_bitmap_size(end); i++) {
            word |= (uint64_t)bitmap[i] << (8 * (i - first_byte));
        }
    }
    return (word >> (start % 8)) & ((UINT64_C(1) << count) - 1);
}

void bg_column_count_nulls(bg_column *column) {
    const size_t length = column->length;
    column->null_count = column->validity ? length : 0;
    for (size_t at = 0; column->validity && at < length; at += STEP_BITS) {
        const uint64_t bits = load_bits(column->validity, at, BG_MIN(length - at, STEP_BITS), length);
        column->null_count -= (size_t)__builtin_popcountll(bits);
    }

    if (column->null_count == 0) {
        bg_column_drop_validity(column);
    }
}

void bg_column_drop_validity(bg_column *column) {
    bg_block_release(column->validity_block);
    column->validity_block = NULL;
    column->validity = NULL;
    column->null_count = 0;
}

bergy_status bg_check_item_count(size_t count, bergy_error *error) {
    if (count > INT32_MAX) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "%zu bytes or items are over the limit of 2 GiB for a value",
                       count);
    }
    return BERGY_OK;
}

void bg_bitmap_copy(uint8_t *to, size_t to_start, const uint8_t *from, size_t from_start, size_t count) {
    for (size_t at = 0; at < count; at += STEP_BITS) {
        const size_t step = BG_MIN(count - at, STEP_BITS);
        const uint64_t bits =
            from ? load_bits(from, from_start + at, step, from_start + count) : (UINT64_C(1) << step) - 1;
        uint8_t *word = to + (to_start + at) / 8;
        bg_store_u64(word, (at + to_start) % 8 ? *word | bits << ((to_start + at) % 8) : bits);
    }
}

void bg_bitmap_take(uint8_t *to, const uint8_t *from, size_t from_start, const uint32_t *rows, size_t count) {
    if (!from) {
        bg_bitmap_copy(to, 0, NULL, 0, count);
        return;
    }

    for (size_t at = 0; at < count; at += 64) {
        uint64_t word = 0;
        for (size_t i = 0; i < BG_MIN(count - at, (size_t)64); i++) {
            word |= (uint64_t)bg_bit(from, from_start + rows[at + i]) << i;
        }
        bg_store_u64(to + at / 8, word);
    }
}

void *bg_pile_reserve(bg_pile *pile, size_t extra) {
    const size_t capacity = pile->block ? pile->block->size : 0;
    const size_t needed = pile->size + extra;
    if ((!pile->block || needed > capacity) &&
        !bg_block_resize(&pile->block, BG_MAX(needed, 2 * capacity), pile->size)) {
        return NULL;
    }
    return pile->block->data + pile->size;
}

bool bg_pile_append(bg_pile *pile, const void *data, size_t size) {
    void *end = bg_pile_reserve(pile, size);
    if (end && size) {
        memcpy(end, data, size);
        pile->size += size;
    }
    return end != NULL;
}

void bg_pile_release(bg_pile *pile) {
    bg_block_release(pile->block);
    *pile = (bg_pile){0};
}
