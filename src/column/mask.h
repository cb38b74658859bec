/* Masks: selections of rows, as bitmaps in whole 64-bit words, with no bit set past the last row. */
#ifndef BG_COLUMN_MASK_H
#define BG_COLUMN_MASK_H

#include "base/bytes.h"

#define BG_WORD_BITS ((size_t)64)

static inline size_t bg_mask_words(size_t count) {
    return (count + BG_WORD_BITS - 1) / BG_WORD_BITS;
}

static inline size_t bg_mask_size(size_t count) {
    return bg_mask_words(count) * sizeof(uint64_t);
}

/* A word with its first `count` bits set, or all of them. */
static inline uint64_t bg_low_bits(size_t count) {
    return count >= BG_WORD_BITS ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline size_t bg_lowest_bit(uint64_t word) {
    return (size_t)__builtin_ctzll(word);
}

static inline bool bg_mask_has(const uint64_t *rows, size_t row) {
    return (rows[row / BG_WORD_BITS] >> (row % BG_WORD_BITS)) & 1;
}

static inline void bg_mask_clear(uint64_t *rows, size_t row) {
    rows[row / BG_WORD_BITS] &= ~(UINT64_C(1) << (row % BG_WORD_BITS));
}

static inline void bg_mask_invert(uint64_t *rows, size_t count) {
    for (size_t word = 0; word < bg_mask_words(count); word++) {
        rows[word] ^= bg_low_bits(count - word * BG_WORD_BITS);
    }
}

/* Sets the next bit of a selection that has `count` so far. What lies after them need not be zeroed. */
static inline void bg_mask_push(uint64_t *rows, size_t count, bool bit) {
    const size_t place = count % BG_WORD_BITS;
    const uint64_t before = place ? rows[count / BG_WORD_BITS] : 0;
    rows[count / BG_WORD_BITS] = before | ((uint64_t)bit << place);
}

/* The same for `added` bits, up to a word, with none set above them. */
static inline void bg_mask_push_word(uint64_t *rows, size_t count, uint64_t bits, size_t added) {
    const size_t place = count % BG_WORD_BITS;
    uint64_t *word = &rows[count / BG_WORD_BITS];
    if (place > 0) {
        *word |= bits << place;
        if (place + added > BG_WORD_BITS) {
            word[1] = bits >> (BG_WORD_BITS - place);
        }
    } else if (added > 0) {
        *word = bits;
    }
}

/* The same for `added` equal bits, and for another selection. */
void bg_mask_push_run(uint64_t *rows, size_t count, bool bit, size_t added);
void bg_mask_push_all(uint64_t *rows, size_t count, const uint64_t *from, size_t added);

size_t bg_mask_count(const uint64_t *rows, size_t count);

/* The first selected row that is not before `from`, or else `count`. */
size_t bg_mask_next(const uint64_t *rows, size_t from, size_t count);

/* The selected row that has `rank` selected ones before it, or else `count`. */
size_t bg_mask_find(const uint64_t *rows, size_t count, size_t rank);

/* For each of `places`: `base` and the number of selected rows before it. */
void bg_mask_rank(const uint64_t *rows, const uint64_t *places, size_t count, uint32_t base, uint32_t *to);

/* Runs begin at `starts`, and only those rows may be selected so far. Selects the rest of their runs, and
 * with `has_first` the rows before the first start. */
void bg_mask_fill_runs(uint64_t *rows, const uint64_t *starts, size_t count, bool has_first);

/* Keeps only the first `kept` selected rows. */
void bg_mask_truncate(uint64_t *rows, size_t count, size_t kept);

/* Copies the `count` bits that start at `first`. */
void bg_mask_slice(const uint64_t *rows, size_t first, size_t count, uint64_t *to);

/* Keeps the rows whose bit in an Arrow bitmap is `wanted`. */
void bg_mask_keep(uint64_t *rows, size_t count, const uint8_t *bitmap, bool wanted);

/* Packs together those of `bits` that `mask` selects. */
void bg_mask_extract(const uint64_t *bits, const uint64_t *mask, size_t count, uint64_t *to);

/* The reverse: spreads packed `bits` over the rows of `mask`, and clears the rest. `to` may be either. */
void bg_mask_deposit(const uint64_t *bits, const uint64_t *mask, size_t count, uint64_t *to);

/* A word from 64 bytes that are each 0 or 1. */
BG_ALWAYS_INLINE uint64_t bg_word_from_flags(const uint8_t flags[BG_WORD_BITS]) {
    /* The product moves the low bit of each byte to its own place in the top byte. */
    const uint64_t gather = UINT64_C(0x0102040810204080);
    uint64_t word = 0;
    for (size_t i = 0; i < BG_WORD_BITS; i += 8) {
        word |= ((bg_load_u64(flags + i) * gather) >> 56) << i;
    }
    return word;
}

#endif
