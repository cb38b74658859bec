#include "format/parquet/read/unpack.h"

#include "base/resources.h"

/* Eight numbers fill a whole count of bytes. */
#define GROUP 8

static void unpack_portable(const uint8_t *restrict from, unsigned width, size_t count,
                            uint32_t *restrict to) {
    const uint32_t mask = (uint32_t)((UINT64_C(1) << width) - 1);
    for (size_t done = 0; done < count; done += GROUP, from += width) {
        if (width <= 8) {
            const uint64_t word = bg_load_u64(from);
            for (unsigned i = 0; i < GROUP; i++) {
                to[done + i] = (uint32_t)(word >> (i * width)) & mask;
            }
        } else {
            for (unsigned i = 0; i < GROUP; i++) {
                to[done + i] = bg_unpack_one(from, width, i);
            }
        }
    }
}

#ifdef BG_HAS_X86_KERNELS
#include <immintrin.h>

/* Each lane takes the four bytes in which its number starts, and shifts by up to seven bits. */
#define MAX_VECTOR_WIDTH 25
#define EACH_BYTE 0x01010101
#define FOUR_IN_A_ROW 0x03020100

BG_TARGET_AVX2 static void unpack_avx2(const uint8_t *from, unsigned width, size_t count, uint32_t *to) {
    /* A shuffle stays within its half of the vector, so the upper half is loaded from its own start. */
    const int upper = (int)(width * (GROUP / 2) / 8);
    const __m256i starts =
        _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32((int)width));
    const __m256i first_bytes = _mm256_sub_epi32(_mm256_srli_epi32(starts, 3),
                                                 _mm256_setr_epi32(0, 0, 0, 0, upper, upper, upper, upper));
    const __m256i order = _mm256_add_epi32(_mm256_mullo_epi32(first_bytes, _mm256_set1_epi32(EACH_BYTE)),
                                           _mm256_set1_epi32(FOUR_IN_A_ROW));
    const __m256i shifts = _mm256_and_si256(starts, _mm256_set1_epi32(7));
    const __m256i mask = _mm256_set1_epi32((1 << width) - 1);

    for (size_t done = 0; done < count; done += GROUP, from += width) {
        const __m256i bytes = _mm256_loadu2_m128i((const __m128i_u *)(from + upper), (const __m128i_u *)from);
        const __m256i numbers = _mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, order), shifts);
        _mm256_storeu_si256((__m256i_u *)(to + done), _mm256_and_si256(numbers, mask));
    }
}

BG_TARGET_AVX512 static void unpack_avx512(const uint8_t *from, unsigned width, size_t count, uint32_t *to) {
    const __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const __m512i starts = _mm512_mullo_epi32(lanes, _mm512_set1_epi32((int)width));
    const __m512i first_bytes = _mm512_srli_epi32(starts, 3);
    const __m512i order = _mm512_add_epi32(_mm512_mullo_epi32(first_bytes, _mm512_set1_epi32(EACH_BYTE)),
                                           _mm512_set1_epi32(FOUR_IN_A_ROW));
    const __m512i shifts = _mm512_and_si512(starts, _mm512_set1_epi32(7));
    const __m512i mask = _mm512_set1_epi32((1 << width) - 1);

    for (size_t done = 0; done < count; done += 2 * GROUP, from += 2 * width) {
        const __m512i numbers =
            _mm512_srlv_epi32(_mm512_permutexvar_epi8(order, _mm512_loadu_si512(from)), shifts);
        _mm512_storeu_si512(to + done, _mm512_and_si512(numbers, mask));
    }
}
#endif

void bg_unpack(const uint8_t *from, unsigned width, size_t count, uint32_t *to) {
#ifdef BG_HAS_X86_KERNELS
    const bg_simd level = bg_simd_level();
    if (level != BG_SIMD_NONE && width <= MAX_VECTOR_WIDTH) {
        (level == BG_SIMD_AVX512 ? unpack_avx512 : unpack_avx2)(from, width, count, to);
        return;
    }
#endif
    unpack_portable(from, width, count, to);
}
