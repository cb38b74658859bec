/* The verdicts of a small dictionary fit in vector registers, where shuffles look them up. */
#include "column/verdicts.h"

#include "base/resources.h"

#define LANE_BITS 32
#define LANE_SHIFT 5
#define AVX2_BITS ((size_t)256)
/* A shuffle of AVX-512 chooses from two vectors. */
#define PAIR_BITS ((size_t)1024)
#define PADDED_BITS (4 * PAIR_BITS)

bergy_status bg_verdicts_init(bg_verdicts *verdicts, size_t count, bergy_error *error) {
    *verdicts = (bg_verdicts){bg_calloc(1, bg_mask_size(BG_MAX(count, PADDED_BITS))), count};
    BG_TRY_ALLOC(verdicts->passed, error);
    bg_mask_push_run(verdicts->passed, 0, true, count);
    return BERGY_OK;
}

static uint64_t look_up(const uint32_t *codes, size_t count, const uint64_t *passed) {
    uint64_t word = 0;
    for (size_t i = count; i > 0; i--) {
        word = 2 * word + bg_mask_has(passed, codes[i - 1]);
    }
    return word;
}

#ifdef BG_HAS_X86_KERNELS
#include <immintrin.h>

BG_TARGET_AVX2 static void keep_avx2(const uint32_t *codes, size_t words, const bg_verdicts *verdicts,
                                     uint64_t *rows) {
    const __m256i table = _mm256_loadu_si256((const __m256i_u *)verdicts->passed);
    const __m256i last_bit = _mm256_set1_epi32(LANE_BITS - 1);
    const bool is_small = verdicts->count <= AVX2_BITS;
    for (size_t at = 0; at < words; at++, codes += BG_WORD_BITS) {
        uint64_t word = 0;
        for (size_t i = 0; rows[at] && i < BG_WORD_BITS; i += 8) {
            const __m256i code = _mm256_loadu_si256((const __m256i_u *)(codes + i));
            const __m256i lane = _mm256_srli_epi32(code, LANE_SHIFT);
            const __m256i bits = is_small ? _mm256_permutevar8x32_epi32(table, lane)
                                          : _mm256_i32gather_epi32((const int *)verdicts->passed, lane, 4);
            const __m256i signs = _mm256_sllv_epi32(bits, _mm256_andnot_si256(code, last_bit));
            word |= (uint64_t)_mm256_movemask_ps(_mm256_castsi256_ps(signs)) << i;
        }
        rows[at] &= word;
    }
}

BG_TARGET_AVX512 static inline __m512i from_pair(const uint64_t *passed, size_t pair, __m512i lane) {
    const __m512i_u *vectors = (const __m512i_u *)passed + 2 * pair;
    return _mm512_permutex2var_epi32(_mm512_loadu_si512(vectors), lane, _mm512_loadu_si512(vectors + 1));
}

BG_TARGET_AVX512 static inline __m512i find_lanes(const uint64_t *passed, size_t count, __m512i code) {
    const __m512i lane = _mm512_srli_epi32(code, LANE_SHIFT);
    if (count <= PAIR_BITS) {
        return from_pair(passed, 0, lane);
    }
    if (count > PADDED_BITS) {
        return _mm512_i32gather_epi32(lane, passed, 4);
    }
    const __mmask16 is_odd = _mm512_test_epi32_mask(code, _mm512_set1_epi32(PAIR_BITS));
    const __mmask16 is_high = _mm512_test_epi32_mask(code, _mm512_set1_epi32(2 * PAIR_BITS));
    return _mm512_mask_blend_epi32(
        is_high, _mm512_mask_blend_epi32(is_odd, from_pair(passed, 0, lane), from_pair(passed, 1, lane)),
        _mm512_mask_blend_epi32(is_odd, from_pair(passed, 2, lane), from_pair(passed, 3, lane)));
}

BG_TARGET_AVX512 static void keep_avx512(const uint32_t *codes, size_t words, bg_verdicts verdicts,
                                         uint64_t *restrict rows) {
    const __m512i first_bit = _mm512_set1_epi32(1);
    for (size_t at = 0; at < words; at++, codes += BG_WORD_BITS) {
        uint64_t word = 0;
        for (size_t i = 0; rows[at] && i < BG_WORD_BITS; i += 16) {
            const __m512i code = _mm512_loadu_si512(codes + i);
            const __m512i bits = _mm512_rorv_epi32(find_lanes(verdicts.passed, verdicts.count, code), code);
            word |= (uint64_t)_mm512_test_epi32_mask(bits, first_bit) << i;
        }
        rows[at] &= word;
    }
}
#endif

void bg_keep_codes(const bg_column *codes, const bg_verdicts *verdicts, uint64_t *rows) {
    const uint32_t *values = codes->values;
    size_t done = 0;
#ifdef BG_HAS_X86_KERNELS
    const bg_simd level = bg_simd_level();
    done = level == BG_SIMD_NONE ? 0 : codes->length / BG_WORD_BITS;
    if (level == BG_SIMD_AVX512) {
        keep_avx512(values, done, *verdicts, rows);
    } else if (level == BG_SIMD_AVX2) {
        keep_avx2(values, done, verdicts, rows);
    }
#endif
    for (; done < bg_mask_words(codes->length); done++) {
        const size_t first = done * BG_WORD_BITS;
        if (rows[done]) {
            rows[done] &=
                look_up(values + first, BG_MIN(codes->length - first, BG_WORD_BITS), verdicts->passed);
        }
    }
}
