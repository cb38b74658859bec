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

size_t bg_mask_find(const uint64_t *rows, size_t count, size_t rank) {
    for (size_t i = 0; i < bg_mask_words(count); i++) {
        uint64_t word = rows[i];
        const size_t held = (size_t)__builtin_popcountll(word);
        if (rank < held) {
            for (; rank > 0; rank--) {
                word &= word - 1;
            }
            return i * BG_WORD_BITS + bg_lowest_bit(word);
        }
        rank -= held;
    }
    return count;
}

BG_ALWAYS_INLINE void rank_body(const uint64_t *rows, const uint64_t *places, size_t words, uint32_t base,
                                uint32_t *to) {
    for (size_t i = 0; i < words; i++) {
        const uint64_t word = rows[i];
        for (uint64_t rest = places[i]; rest; rest &= rest - 1) {
            *to++ = base + (uint32_t)__builtin_popcountll(word & ~rest & (rest - 1));
        }
        base += (uint32_t)__builtin_popcountll(word);
    }
}

BG_KERNEL(rank_bits, rank_body,
          (const uint64_t *rows, const uint64_t *places, size_t words, uint32_t base, uint32_t *to),
          (rows, places, words, base, to))

void bg_mask_rank(const uint64_t *rows, const uint64_t *places, size_t count, uint32_t base, uint32_t *to) {
    rank_bits(rows, places, bg_mask_words(count), base, to);
}

/* Adding one at the second row of a run carries through the rest of it, and so flips exactly those rows. */
void bg_mask_fill_runs(uint64_t *rows, const uint64_t *starts, size_t count, bool has_first) {
    uint64_t carry = has_first;
    for (size_t i = 0; i < bg_mask_words(count); i++) {
        const uint64_t inside = ~starts[i] & bg_low_bits(count - i * BG_WORD_BITS);
        rows[i] |= inside & ~(inside + (rows[i] << 1 | carry));
        carry = rows[i] >> (BG_WORD_BITS - 1);
    }
}

void bg_mask_truncate(uint64_t *rows, size_t count, size_t kept) {
    const size_t end = bg_mask_find(rows, count, kept);
    for (size_t i = end / BG_WORD_BITS; i < bg_mask_words(count); i++) {
        rows[i] &= i == end / BG_WORD_BITS ? bg_low_bits(end % BG_WORD_BITS) : 0;
    }
}

/* From one bit to a word of them, starting at `first`. */
static inline uint64_t bits_at(const uint64_t *rows, size_t first, size_t count) {
    const uint64_t *from = rows + first / BG_WORD_BITS;
    const size_t shift = first % BG_WORD_BITS;
    uint64_t word = from[0] >> shift;
    if (shift > 0 && shift + count > BG_WORD_BITS) {
        word |= from[1] << (BG_WORD_BITS - shift);
    }
    return word & bg_low_bits(count);
}

void bg_mask_slice(const uint64_t *rows, size_t first, size_t count, uint64_t *to) {
    for (size_t i = 0; i < bg_mask_words(count); i++) {
        to[i] = bits_at(rows, first + i * BG_WORD_BITS, BG_MIN(count - i * BG_WORD_BITS, BG_WORD_BITS));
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

static uint64_t deposit_portable(uint64_t bits, uint64_t mask) {
    uint64_t spread = 0;
    for (uint64_t rest = mask; rest; rest &= rest - 1, bits >>= 1) {
        spread |= (bits & 1) << bg_lowest_bit(rest);
    }
    return spread;
}

/* Goes backwards, so that no bit is overwritten before it has moved. */
BG_ALWAYS_INLINE void deposit_with(uint64_t (*deposit)(uint64_t, uint64_t), const uint64_t *bits,
                                   const uint64_t *mask, size_t count, uint64_t *to) {
    size_t unmoved = bg_mask_count(mask, count);
    for (size_t word = bg_mask_words(count); word > 0; word--) {
        const size_t taken = (size_t)__builtin_popcountll(mask[word - 1]);
        unmoved -= taken;
        to[word - 1] = taken ? deposit(bits_at(bits, unmoved, taken), mask[word - 1]) : 0;
    }
}

#ifdef BG_HAS_X86_KERNELS
BG_TARGET_AVX2 static uint64_t deposit_word_avx2(uint64_t bits, uint64_t mask) {
    return _pdep_u64(bits, mask);
}

BG_TARGET_AVX2 static void deposit_avx2(const uint64_t *bits, const uint64_t *mask, size_t count,
                                        uint64_t *to) {
    deposit_with(deposit_word_avx2, bits, mask, count, to);
}
#endif

void bg_mask_deposit(const uint64_t *bits, const uint64_t *mask, size_t count, uint64_t *to) {
#ifdef BG_HAS_X86_KERNELS
    if (bg_simd_level() >= BG_SIMD_AVX2) {
        deposit_avx2(bits, mask, count, to);
        return;
    }
#endif
    deposit_with(deposit_portable, bits, mask, count, to);
}
