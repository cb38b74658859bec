#include "base/hash.h"

static uint32_t rotate32(uint32_t value, unsigned bits) {
    return (value << bits) | (value >> (32 - bits));
}

static uint64_t rotate64(uint64_t value, unsigned bits) {
    return (value << bits) | (value >> (64 - bits));
}

static uint32_t murmur3_scramble(uint32_t word) {
    return rotate32(word * 0xCC9E2D51U, 15) * 0x1B873593U;
}

uint32_t bg_murmur3(const void *data, size_t size) {
    const uint8_t *bytes = data;
    uint32_t hash = 0;
    size_t at = 0;
    for (; at + 4 <= size; at += 4) {
        hash = rotate32(hash ^ murmur3_scramble(bg_load_u32(bytes + at)), 13) * 5 + 0xE6546B64U;
    }

    uint32_t tail = 0;
    for (unsigned shift = 0; at < size; at++, shift += 8) {
        tail |= (uint32_t)bytes[at] << shift;
    }
    hash ^= murmur3_scramble(tail) ^ (uint32_t)size;

    hash = (hash ^ (hash >> 16)) * 0x85EBCA6BU;
    hash = (hash ^ (hash >> 13)) * 0xC2B2AE35U;
    return hash ^ (hash >> 16);
}

#define XXH_PRIME_1 UINT64_C(0x9E3779B185EBCA87)
#define XXH_PRIME_2 UINT64_C(0xC2B2AE3D27D4EB4F)
#define XXH_PRIME_3 UINT64_C(0x165667B19E3779F9)
#define XXH_PRIME_4 UINT64_C(0x85EBCA77C2B2AE63)
#define XXH_PRIME_5 UINT64_C(0x27D4EB2F165667C5)
#define XXH_LANES 4
#define XXH_STRIPE_SIZE ((size_t)32)

static uint64_t xxh_round(uint64_t state, uint64_t word) {
    return rotate64(state + word * XXH_PRIME_2, 31) * XXH_PRIME_1;
}

static uint64_t xxh_stripes(const uint8_t *bytes, size_t stripe_count) {
    uint64_t lanes[XXH_LANES] = {XXH_PRIME_1 + XXH_PRIME_2, XXH_PRIME_2, 0, 0 - XXH_PRIME_1};
    for (; stripe_count > 0; stripe_count--, bytes += XXH_STRIPE_SIZE) {
        for (size_t lane = 0; lane < XXH_LANES; lane++) {
            lanes[lane] = xxh_round(lanes[lane], bg_load_u64(bytes + lane * 8));
        }
    }

    uint64_t hash =
        rotate64(lanes[0], 1) + rotate64(lanes[1], 7) + rotate64(lanes[2], 12) + rotate64(lanes[3], 18);
    for (size_t lane = 0; lane < XXH_LANES; lane++) {
        hash = (hash ^ xxh_round(0, lanes[lane])) * XXH_PRIME_1 + XXH_PRIME_4;
    }
    return hash;
}

uint64_t bg_xxh64(const void *data, size_t size) {
    const uint8_t *bytes = data;
    size_t at = size - size % XXH_STRIPE_SIZE;
    uint64_t hash = (at ? xxh_stripes(bytes, at / XXH_STRIPE_SIZE) : XXH_PRIME_5) + size;

    for (; at + 8 <= size; at += 8) {
        hash = rotate64(hash ^ xxh_round(0, bg_load_u64(bytes + at)), 27) * XXH_PRIME_1 + XXH_PRIME_4;
    }
    if (at + 4 <= size) {
        hash = rotate64(hash ^ (bg_load_u32(bytes + at) * XXH_PRIME_1), 23) * XXH_PRIME_2 + XXH_PRIME_3;
        at += 4;
    }
    for (; at < size; at++) {
        hash = rotate64(hash ^ (bytes[at] * XXH_PRIME_5), 11) * XXH_PRIME_1;
    }

    hash = (hash ^ (hash >> 33)) * XXH_PRIME_2;
    hash = (hash ^ (hash >> 29)) * XXH_PRIME_3;
    return hash ^ (hash >> 32);
}
