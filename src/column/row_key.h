/* Rows as bytes, so that rows of any types can be hashed and compared as wholes. Two rows of one type have
 * the same key exactly when they are equal, however their columns lie in memory:
 *
 * - Null equals null and nothing else. A null struct is not a struct of nulls, nor a null list an empty one.
 * - Every NaN equals every other, and -0.0 is not +0.0, as in Java's Iceberg.
 * - The order of a map's entries does not matter.
 *
 * Keys do not sort as their rows do, and are not for storing. */
#ifndef BG_COLUMN_ROW_KEY_H
#define BG_COLUMN_ROW_KEY_H

#include "column/arrow_field.h"
#include "column/builder.h"

/* Zeroed is empty. */
typedef struct bg_row_keys {
    size_t count;
    size_t width; /* of every key; 0 for a type whose keys differ in size */
    bg_pile bytes;
    bg_pile ends; /* a size_t for each key, when they differ in size */
} bg_row_keys;

/* Adds the keys of some rows of a batch, whose `type` is a struct and the same at every call. To take only
 * some columns, make a batch and a type of shallow copies. */
bergy_status bg_row_keys_add(bg_row_keys *keys, const bg_arrow_field *type, bg_span rows, bergy_error *error);

static inline bg_bytes bg_row_key_at(const bg_row_keys *keys, size_t index) {
    const uint8_t *bytes = bg_pile_data(&keys->bytes);
    if (keys->width > 0) {
        return bg_bytes_of(bytes + index * keys->width, keys->width);
    }
    const size_t *ends = bg_pile_data(&keys->ends);
    const size_t start = index > 0 ? ends[index - 1] : 0;
    return bg_bytes_of(bytes + start, ends[index] - start);
}

/* Spreads every bit over all the others. No two words give the same result. */
BG_ALWAYS_INLINE uint64_t bg_scramble(uint64_t word) {
    const uint64_t odd = UINT64_C(0xD6E8FEB86659FD93);
    word = (word ^ (word >> 32)) * odd;
    word = (word ^ (word >> 32)) * odd;
    return word ^ (word >> 32);
}

/* For hash tables: a hash of each key from `first` on. */
void bg_row_keys_hash(const bg_row_keys *keys, size_t first, uint64_t *hashes);

/* Forgets the keys, and keeps their memory for the next. */
void bg_row_keys_clear(bg_row_keys *keys);
void bg_row_keys_release(bg_row_keys *keys);

/* Stands for a row: rows of one type with the same digest can be taken as equal. */
typedef struct bg_row_digest {
    uint64_t low;
    uint64_t high;
} bg_row_digest;

/* Writes a digest for each row of a batch. */
bergy_status bg_row_digests(const bg_arrow_field *type, const bg_column *batch, bg_row_digest *digests,
                            bergy_error *error);

#endif
