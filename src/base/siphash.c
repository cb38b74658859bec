#include "base/siphash.h"

#define WIDE_OUTPUT_MARK 0xEE
#define SECOND_HALF_MARK 0xDD

BG_ALWAYS_INLINE uint64_t rotate(uint64_t word, unsigned bits) {
    return (word << bits) | (word >> (64 - bits));
}

BG_ALWAYS_INLINE void mix(uint64_t state[4]) {
    state[0] += state[1];
    state[2] += state[3];
    state[1] = rotate(state[1], 13) ^ state[0];
    state[3] = rotate(state[3], 16) ^ state[2];
    state[0] = rotate(state[0], 32) + state[3];
    state[2] += state[1];
    state[1] = rotate(state[1], 17) ^ state[2];
    state[3] = rotate(state[3], 21) ^ state[0];
    state[2] = rotate(state[2], 32);
}

BG_ALWAYS_INLINE void absorb(uint64_t state[4], uint64_t word) {
    state[3] ^= word;
    mix(state);
    state[0] ^= word;
}

BG_ALWAYS_INLINE uint64_t squeeze(uint64_t state[4]) {
    mix(state);
    mix(state);
    mix(state);
    return state[0] ^ state[1] ^ state[2] ^ state[3];
}

bg_uint128 bg_siphash128(bg_bytes bytes) {
    uint64_t state[4] = {UINT64_C(0x736F6D6570736575), UINT64_C(0x646F72616E646F6D) ^ WIDE_OUTPUT_MARK,
                         UINT64_C(0x6C7967656E657261), UINT64_C(0x7465646279746573)};
    size_t done = 0;
    for (; done + sizeof(uint64_t) <= bytes.size; done += sizeof(uint64_t)) {
        absorb(state, bg_load_u64(bytes.data + done));
    }
    uint64_t last = (uint64_t)bytes.size << 56;
    for (unsigned shift = 0; done < bytes.size; done++, shift += 8) {
        last |= (uint64_t)bytes.data[done] << shift;
    }
    absorb(state, last);

    state[2] ^= WIDE_OUTPUT_MARK;
    const uint64_t low = squeeze(state);
    state[1] ^= SECOND_HALF_MARK;
    return ((bg_uint128)squeeze(state) << 64) | low;
}
