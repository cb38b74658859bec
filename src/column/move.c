#include "column/move.h"

#include "column/kernel.h"

BG_ALWAYS_INLINE void compress_body(size_t width, const uint8_t *from, const uint64_t *rows, size_t count,
                                    uint8_t *to) {
    for (size_t first = 0; first < count; first += BG_WORD_BITS) {
        const uint64_t word = rows[first / BG_WORD_BITS];
        if (word == UINT64_MAX) {
            memmove(to, from + first * width, BG_WORD_BITS * width);
            to += BG_WORD_BITS * width;
            continue;
        }
        for (uint64_t rest = word; rest; rest &= rest - 1) {
            memmove(to, from + (first + bg_lowest_bit(rest)) * width, width);
            to += width;
        }
    }
}

#ifdef BG_HAS_X86_KERNELS
#include <immintrin.h>

/* Both kernels move 4-byte lanes, of which a value has one, two or four. Returns their mask for the
 * `values` rows from `first`. */
BG_TARGET_AVX2 static inline uint32_t lane_mask(const uint64_t *rows, size_t first, size_t values,
                                                size_t lanes) {
    const uint32_t bits =
        (uint32_t)((rows[first / BG_WORD_BITS] >> (first % BG_WORD_BITS)) & bg_low_bits(values));
    const uint32_t ones = (1U << lanes) - 1;
    return _pdep_u32(bits, UINT32_MAX / ones) * ones;
}

BG_TARGET_AVX2 static void compress_avx2(const uint8_t *from, size_t width, const uint64_t *rows,
                                         size_t count, uint8_t *to) {
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    const uint64_t lane_numbers = UINT64_C(0x0706050403020100);
    const size_t values = sizeof(__m256i) / width;

    size_t first = 0;
    for (; first + values <= count; first += values) {
        const uint32_t mask = lane_mask(rows, first, values, width / sizeof(uint32_t));
        const uint64_t chosen = _pext_u64(lane_numbers, _pdep_u64(mask, each_byte) * UINT8_MAX);
        const __m256i order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)chosen));
        const __m256i loaded = _mm256_loadu_si256((const __m256i *)(from + first * width));
        _mm256_storeu_si256((__m256i *)to, _mm256_permutevar8x32_epi32(loaded, order));
        to += (size_t)__builtin_popcount(mask) * sizeof(uint32_t);
    }

    if (first < count) {
        const uint64_t rest = rows[first / BG_WORD_BITS] >> (first % BG_WORD_BITS);
        compress_body(width, from + first * width, &rest, count - first, to);
    }
}

BG_TARGET_AVX512 static void compress_avx512(const uint8_t *from, size_t width, const uint64_t *rows,
                                             size_t count, uint8_t *to) {
    const size_t values = sizeof(__m512i) / width;
    for (size_t first = 0; first < count; first += values) {
        const __mmask16 mask = (__mmask16)lane_mask(rows, first, values, width / sizeof(uint32_t));
        const __m512i loaded = _mm512_maskz_loadu_epi32(mask, from + first * width);
        _mm512_storeu_si512(to, _mm512_maskz_compress_epi32(mask, loaded));
        to += (size_t)__builtin_popcount(mask) * sizeof(uint32_t);
    }
}

/* With fewer than one row in this many, visiting only those is faster than whole vectors. */
#define VECTOR_DENSITY 8

static bool suits_vectors(size_t width, const uint64_t *rows, size_t count) {
    return (width == 4 || width == 8 || width == 16) && bg_mask_count(rows, count) * VECTOR_DENSITY >= count;
}
#endif

void bg_compress_values(const void *from, size_t width, const uint64_t *rows, size_t count, void *to) {
#ifdef BG_HAS_X86_KERNELS
    const bg_simd level = bg_simd_level();
    if (level != BG_SIMD_NONE && suits_vectors(width, rows, count)) {
        (level == BG_SIMD_AVX512 ? compress_avx512 : compress_avx2)(from, width, rows, count, to);
        return;
    }
#endif
    BG_FOR_WIDTH(width, compress_body, from, rows, count, to);
}

/* Plain loads match the gather instructions on recent CPUs, and beat them on many older ones. */
BG_ALWAYS_INLINE void gather_body(size_t width, const uint8_t *restrict dictionary,
                                  const uint32_t *restrict codes, size_t count, uint8_t *restrict to) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * width, dictionary + codes[i] * width, width);
    }
}

void bg_gather_values(const void *dictionary, size_t width, const uint32_t *codes, size_t count, void *to) {
    BG_FOR_WIDTH(width, gather_body, dictionary, codes, count, to);
}

BG_ALWAYS_INLINE void largest_body(const uint32_t *codes, size_t count, uint32_t *result) {
    uint32_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        largest = BG_MAX(largest, codes[i]);
    }
    *result = largest;
}

BG_KERNEL(find_largest, largest_body, (const uint32_t *codes, size_t count, uint32_t *result),
          (codes, count, result))

uint32_t bg_largest_code(const uint32_t *codes, size_t count) {
    uint32_t largest = 0;
    find_largest(codes, count, &largest);
    return largest;
}

/* Works from the end, so that no value is overwritten before it has moved. */
BG_ALWAYS_INLINE void spread_body(size_t width, uint8_t *values, const uint64_t *valid, size_t count) {
    size_t unmoved = bg_mask_count(valid, count);
    for (size_t end = count; end > unmoved;) {
        const size_t first = (end - 1) / BG_WORD_BITS * BG_WORD_BITS;
        const uint64_t word = valid[first / BG_WORD_BITS];

        if (word == bg_low_bits(end - first)) {
            unmoved -= end - first;
            memmove(values + first * width, values + unmoved * width, (end - first) * width);
        } else {
            /* Nulls take a neighbour's value at first, which spares a branch that cannot be predicted. */
            for (size_t row = end; row-- > first;) {
                unmoved -= (word >> (row - first)) & 1;
                memmove(values + row * width, values + unmoved * width, width);
            }
            for (uint64_t nulls = ~word & bg_low_bits(end - first); nulls; nulls &= nulls - 1) {
                memset(values + (first + bg_lowest_bit(nulls)) * width, 0, width);
            }
        }
        end = first;
    }
}

void bg_spread_values(void *values, size_t width, const uint64_t *valid, size_t count) {
    BG_FOR_WIDTH(width, spread_body, values, valid, count);
}

void bg_spread_offsets(int32_t *offsets, const uint64_t *valid, size_t count) {
    size_t unmoved = bg_mask_count(valid, count);
    for (size_t end = count; end > unmoved; end--) {
        offsets[end] = offsets[unmoved];
        unmoved -= bg_mask_has(valid, end - 1);
    }
}
