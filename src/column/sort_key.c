/* A part is a byte that places its nulls, and then its value, big-endian, with every bit flipped when it
 * descends. A value of varying size ends in a zero, and has its own zeros and ones escaped. */
#include "column/sort_key.h"

#include "column/kernel.h"

#define SIGN_BIT (UINT64_C(1) << 63)
#define ESCAPE 1

enum {
    NULL_FIRST,
    NOT_NULL,
    NULL_LAST,
};

static size_t fixed_size(const bg_column *values) {
    return values->layout == BG_LAYOUT_FIXED ? values->width : values->layout != BG_LAYOUT_NULL;
}

static size_t count_escapes(bg_bytes bytes) {
    size_t count = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        count += bytes.data[i] <= ESCAPE;
    }
    return count;
}

/* Text seldom has any, and then is copied whole. */
static bool needs_escapes(const bg_column *values) {
    const bg_span all = bg_span_of(values);
    const uint8_t *bytes = values->values;
    const size_t end = bg_span_first_item(all) + bg_span_item_count(all);
    uint8_t least = UINT8_MAX;
    for (size_t i = bg_span_first_item(all); i < end; i++) {
        least = BG_MIN(least, bytes[i]);
    }
    return least <= ESCAPE;
}

static void add_sizes(const bg_column *values, size_t *sizes) {
    const bool has_escapes = needs_escapes(values);
    for (size_t row = 0; row < values->length; row++) {
        if (bg_column_is_valid(values, row)) {
            const bg_bytes bytes = bg_column_bytes_at(values, row);
            sizes[row] += bytes.size + (has_escapes ? count_escapes(bytes) : 0);
        }
    }
}

/* Gives the keys their buffers, and sets where each starts. */
static bergy_status lay_out(const bg_key_part *parts, size_t part_count, size_t *places, bg_column *keys,
                            bergy_error *error) {
    size_t width = 0;
    keys->layout = BG_LAYOUT_FIXED;
    memset(places, 0, keys->length * sizeof *places);
    for (size_t i = 0; i < part_count; i++) {
        width += 1 + fixed_size(parts[i].values);
        if (parts[i].values->layout == BG_LAYOUT_BYTES) {
            keys->layout = BG_LAYOUT_BYTES;
            add_sizes(parts[i].values, places);
        }
    }

    size_t total = 0;
    for (size_t row = 0; row < keys->length; row++) {
        const size_t size = width + places[row];
        places[row] = total;
        total += size;
    }
    if (keys->layout == BG_LAYOUT_FIXED) {
        keys->width = width;
    } else {
        BG_TRY(bg_check_item_count(total, error));
        int32_t *offsets = bg_column_new_offsets(keys);
        BG_TRY_ALLOC(offsets, error);
        for (size_t row = 0; row < keys->length; row++) {
            offsets[row] = (int32_t)places[row];
        }
        offsets[keys->length] = (int32_t)total;
    }
    BG_TRY_ALLOC(bg_column_new_values(keys, total), error);
    return BERGY_OK;
}

/* In the top bits. */
BG_ALWAYS_INLINE uint64_t ordered_bits(size_t width, bool is_float, const uint8_t *from) {
    const bool is_narrow = width == sizeof(uint32_t);
    const uint64_t bits = is_narrow ? (uint64_t)bg_load_u32(from) << 32 : bg_load_u64(from);
    if (!is_float) {
        return bits ^ SIGN_BIT;
    }
    const uint64_t infinity = is_narrow ? UINT64_C(0xFF) << 55 : UINT64_C(0x7FF) << 52;
    if ((bits & ~SIGN_BIT) > infinity) {
        return UINT64_MAX;
    }
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

BG_ALWAYS_INLINE void put_value(size_t width, bg_ordering ordering, const uint8_t *from, uint64_t flip,
                                uint8_t *to) {
    if (ordering == BG_ORDERING_BYTES || ordering == BG_ORDERING_SIGNED_HALVES) {
        for (size_t i = 0; i < width; i++) {
            const bool is_sign = ordering == BG_ORDERING_SIGNED_HALVES && i % sizeof(uint64_t) == 0;
            to[i] = (uint8_t)(from[i] ^ flip ^ (is_sign ? SIGN_BIT >> 56 : 0));
        }
    } else if (width == sizeof(bg_int128)) {
        bg_store_u64(to, __builtin_bswap64(bg_load_u64(from + sizeof(uint64_t)) ^ SIGN_BIT ^ flip));
        bg_store_u64(to + sizeof(uint64_t), __builtin_bswap64(bg_load_u64(from) ^ flip));
    } else {
        const uint64_t bytes =
            __builtin_bswap64(ordered_bits(width, ordering == BG_ORDERING_FLOAT, from) ^ flip);
        memcpy(to, &bytes, BG_MIN(width, sizeof bytes));
    }
}

BG_ALWAYS_INLINE void put_fixed(size_t width, bg_key_part part, uint8_t *keys, size_t *places) {
    const bg_column values = *part.values;
    const uint64_t flip = part.is_descending ? UINT64_MAX : 0;
    for (size_t row = 0; row < values.length; row++) {
        uint8_t *to = keys + places[row];
        places[row] += 1 + width;
        *to++ = NOT_NULL;
        if (!bg_column_is_valid(&values, row)) {
            to[-1] = part.nulls_last ? NULL_LAST : NULL_FIRST;
            memset(to, 0, width);
        } else if (values.layout == BG_LAYOUT_BITS) {
            *to = bg_bit(values.values, row) != part.is_descending;
        } else {
            put_value(width, part.ordering, (const uint8_t *)values.values + row * width, flip, to);
        }
    }
}

static uint8_t *put_escaped(bg_bytes bytes, uint8_t *to) {
    for (size_t i = 0; i < bytes.size; i++) {
        if (bytes.data[i] <= ESCAPE) {
            *to++ = ESCAPE;
        }
        *to++ = bytes.data[i];
    }
    return to;
}

static void put_bytes(bg_key_part part, uint8_t *keys, size_t *places) {
    const bool has_escapes = needs_escapes(part.values);
    const uint8_t null = part.nulls_last ? NULL_LAST : NULL_FIRST;
    for (size_t row = 0; row < part.values->length; row++) {
        const bool is_valid = bg_column_is_valid(part.values, row);
        const bg_bytes bytes = is_valid ? bg_column_bytes_at(part.values, row) : (bg_bytes){0};
        keys[places[row]] = is_valid ? NOT_NULL : null;

        uint8_t *start = keys + places[row] + 1;
        uint8_t *end = start;
        if (has_escapes) {
            end = put_escaped(bytes, start);
        } else if (bytes.size) {
            end = (uint8_t *)memcpy(start, bytes.data, bytes.size) + bytes.size;
        }
        *end++ = 0;
        for (uint8_t *at = start; part.is_descending && at < end; at++) {
            *at = (uint8_t)~*at;
        }
        places[row] = (size_t)(end - keys);
    }
}

static void put_part(bg_key_part part, uint8_t *keys, size_t *places) {
    if (part.values->layout == BG_LAYOUT_BYTES) {
        put_bytes(part, keys, places);
    } else {
        BG_FOR_WIDTH(fixed_size(part.values), put_fixed, part, keys, places);
    }
}

bergy_status bg_sort_keys_make(const bg_key_part *parts, size_t part_count, bg_column *keys,
                               bergy_error *error) {
    keys->length = parts[0].values->length;
    bg_pile scratch = {0};
    size_t *places = bg_pile_reserve(&scratch, keys->length * sizeof *places);
    BG_TRY_ALLOC(places, error);

    const bergy_status status = lay_out(parts, part_count, places, keys, error);
    for (size_t i = 0; status == BERGY_OK && i < part_count; i++) {
        put_part(parts[i], keys->values_block->data, places);
    }
    bg_pile_release(&scratch);
    return status;
}
