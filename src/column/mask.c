#include "column/mask.h"

#include "column/column.h"
#include "column/kernel.h"

#ifdef BG_HAS_X86_KERNELS
#include <immintrin.h>
#endif

void bg_mask_push_run(uint64_t *rows, size_t count, bool bit, size_t added) {
    for (size_t done = 0; done < added; done += BG_WORD_BITS) {
        const size_t step = BG_MIN(added - done, BG_WORD_BITS);
        bg_mask_push_word(rows, count + done, bit ? bg_low_bits(step) : 0, step);
    }
}

void bg_mask_push_all(uint64_t *rows, size_t count, const uint64_t *from, size_t added) {
    for (size_t done = 0; done < added; done += BG_WORD_BITS) {
        bg_mask_push_word(rows, count + done, from[done / BG_WORD_BITS], BG_MIN(added - done, BG_WORD_BITS));
    }
}

BG_ALWAYS_INLINE void count_body(const uint64_t *rows, size_t words, size_t *total) {
    size_t sum = 0;
    for (size_t i = 0; i < words; i++) {
        sum += (size_t)__builtin_popcountll(rows[i]);
    }
    *total = sum;
}

BG_KERNEL(count_bits, count_body, (const uint64_t *rows, size_t words, size_t *total), (rows, words, total))

size_t bg_mask_count(const uint64_t *rows, size_t count) {
    size_t total = 0;
    count_bits(rows, bg_mask_words(count), &total);
    return total;
}

size_t bg_mask_next(const uint64_t *rows, size_t from, size_t count) {
    for (size_t row = from; row < count; row = (row / BG_WORD_BITS + 1) * BG_WORD_BITS) {
        const uint64_t rest = rows[row / BG_WORD_BITS] >> (row % BG_WORD_BITS);
        if (rest) {
            return row + bg_lowest_bit(rest);
        }
    }
    return count;
}

void bg_mask_truncate(uint64_t *rows, size_t count, size_t kept) {
    size_t end = 0;
    for (size_t i = 0; i < kept && end < count; i++) {
        end = bg_mask_next(rows, end, count) + 1;
    }
    for (size_t i = end / BG_WORD_BITS; i < bg_mask_words(count); i++) {
        rows[i] &= i == end / BG_WORD_BITS ? bg_low_bits(end % BG_WORD_BITS) : 0;
    }
}

void bg_mask_slice(const uint64_t *rows, size_t first, size_t count, uint64_t *to) {
    const uint64_t *from = rows + first / BG_WORD_BITS;
    const size_t shift = first % BG_WORD_BITS;

    for (size_t i = 0; i < bg_mask_words(count); i++) {
        const size_t wanted = BG_MIN(count - i * BG_WORD_BITS, BG_WORD_BITS);
        uint64_t word = from[i] >> shift;
        if (shift + wanted > BG_WORD_BITS) {
            word |= from[i + 1] << (BG_WORD_BITS - shift);
        }
        to[i] = word & bg_low_bits(wanted);
    }
}

void bg_mask_keep(uint64_t *rows, size_t count, const uint8_t *bitmap, bool wanted) {
    uint8_t *bytes = (uint8_t *)rows;
    const uint8_t flip = wanted ? 0 : UINT8_MAX;
    for (size_t i = 0; i < bg_bitmap_size(count); i++) {
        bytes[i] &= bitmap[i] ^ flip;
    }
}

static void extract_portable(const uint64_t *bits, const uint64_t *mask, size_t words, uint64_t *to) {
    size_t total = 0;
    for (size_t i = 0; i < words; i++) {
        uint64_t packed = 0;
        size_t added = 0;
        for (uint64_t rest = mask[i]; rest; rest &= rest - 1) {
            packed |= ((bits[i] >> bg_lowest_bit(rest)) & 1) << added++;
        }
        bg_mask_push_word(to, total, packed, added);
        total += added;
    }
}

#ifdef BG_HAS_X86_KERNELS
BG_TARGET_AVX2 static void extract_avx2(const uint64_t *bits, const uint64_t *mask, size_t words,
                                        uint64_t *to) {
    size_t total = 0;
    for (size_t i = 0; i < words; i++) {
        const size_t added = (size_t)__builtin_popcountll(mask[i]);
        bg_mask_push_word(to, total, _pext_u64(bits[i], mask[i]), added);
        total += added;
    }
}
#endif

void bg_mask_extract(const uint64_t *bits, const uint64_t *mask, size_t count, uint64_t *to) {
#ifdef BG_HAS_X86_KERNELS
    if (bg_simd_level() >= BG_SIMD_AVX2) {
        extract_avx2(bits, mask, bg_mask_words(count), to);
        return;
    }
#endif
    extract_portable(bits, mask, bg_mask_words(count), to);
}

/* Goes backwards, so that no bit is overwritten before it has moved. */
void bg_mask_deposit(const uint64_t *bits, const uint64_t *mask, size_t count, uint64_t *to) {
    size_t unmoved = bg_mask_count(mask, count);
    for (size_t word = bg_mask_words(count); word > 0; word--) {
        uint64_t spread = 0;
        unmoved -= (size_t)__builtin_popcountll(mask[word - 1]);
        size_t next = unmoved;
        for (uint64_t rest = mask[word - 1]; rest; rest &= rest - 1) {
            spread |= (uint64_t)bg_mask_has(bits, next++) << bg_lowest_bit(rest);
        }
        to[word - 1] = spread;
    }
}
