/* Rows as bytes that sort, unsigned, as the rows do. No key starts with another, so keys may be compared
 * as if zeros followed them. They are not for storing. */
#ifndef BG_COLUMN_SORT_KEY_H
#define BG_COLUMN_SORT_KEY_H

#include "column/builder.h"

typedef enum bg_ordering {
    BG_ORDERING_BYTES,         /* unsigned, which for UTF-8 is by code point */
    BG_ORDERING_SIGNED,        /* booleans, and numbers of 4, 8 or 16 bytes */
    BG_ORDERING_FLOAT,         /* -0.0 before +0.0, and all NaNs equal and last */
    BG_ORDERING_SIGNED_HALVES, /* Java's for UUIDs */
} bg_ordering;

typedef struct bg_key_part {
    const bg_column *values; /* not nested */
    bg_ordering ordering;
    bool is_descending;
    bool nulls_last;
} bg_key_part;

/* Fills a zeroed column, FIXED or BYTES and padded as blocks are, which the caller releases even after a
 * failure. There is at least one part. */
bergy_status bg_sort_keys_make(const bg_key_part *parts, size_t part_count, bg_column *keys,
                               bergy_error *error);

/* Eight bytes of a key that has padding, from `depth` on, as a number that sorts as they do. */
static inline uint64_t bg_key_window(bg_bytes key, size_t depth) {
    if (key.size <= depth) {
        return 0;
    }
    const uint64_t window = __builtin_bswap64(bg_load_u64(key.data + depth));
    const size_t rest = key.size - depth;
    return rest >= sizeof window ? window : window & ~(UINT64_MAX >> (8 * rest));
}

#endif
