#include "base/crc32.h"

#include "base/resources.h"

#include <zlib.h>

static uint32_t crc_portable(uint32_t crc, const uint8_t *data, size_t size) {
    return size ? (uint32_t)crc32_z(crc, data, size) : crc;
}

#ifdef BG_HAS_X86_KERNELS
#include <immintrin.h>

#define LANE_SIZE ((size_t)16)
#define LANE_COUNT 4
#define STRIDE (LANE_COUNT * LANE_SIZE)

/* Carry-less multiplication by these moves a lane forward by a distance D and keeps its remainder. They
 * are x^(D - 32) and x^(D + 32) modulo the polynomial, bit-reflected. */
#define FORWARD_ONE_STRIDE _mm_set_epi64x(0x1c6e41596, 0x154442bd4)
#define FORWARD_ONE_LANE _mm_set_epi64x(0x0ccaa009e, 0x1751997d0)

BG_TARGET_AVX2 static __m128i fold(__m128i lane, __m128i distance, __m128i onto) {
    const __m128i low = _mm_clmulepi64_si128(lane, distance, 0x00);
    const __m128i high = _mm_clmulepi64_si128(lane, distance, 0x11);
    return _mm_xor_si128(_mm_xor_si128(low, high), onto);
}

BG_TARGET_AVX2 static __m128i load_lane(const uint8_t *data, size_t lane) {
    return _mm_loadu_si128((const __m128i *)(data + lane * LANE_SIZE));
}

/* Folds the whole strides into one lane with the same remainder, and leaves the rest to the table. */
BG_TARGET_AVX2 static uint32_t crc_folded(uint32_t crc, const uint8_t *data, size_t size) {
    __m128i lanes[LANE_COUNT];
    for (size_t i = 0; i < LANE_COUNT; i++) {
        lanes[i] = load_lane(data, i);
    }
    lanes[0] = _mm_xor_si128(lanes[0], _mm_cvtsi32_si128((int)~crc));

    size_t done = STRIDE;
    for (; size - done >= STRIDE; done += STRIDE) {
        for (size_t i = 0; i < LANE_COUNT; i++) {
            lanes[i] = fold(lanes[i], FORWARD_ONE_STRIDE, load_lane(data + done, i));
        }
    }

    __m128i folded = lanes[0];
    for (size_t i = 1; i < LANE_COUNT; i++) {
        folded = fold(folded, FORWARD_ONE_LANE, lanes[i]);
    }
    const uint32_t so_far = crc_portable(UINT32_MAX, (const uint8_t *)&folded, LANE_SIZE);
    return crc_portable(so_far, data + done, size - done);
}
#endif

uint32_t bg_crc32(uint32_t crc, const void *data, size_t size) {
#ifdef BG_HAS_X86_KERNELS
    if (size >= 2 * STRIDE && bg_simd_level() >= BG_SIMD_AVX2) {
        return crc_folded(crc, data, size);
    }
#endif
    return crc_portable(crc, data, size);
}
