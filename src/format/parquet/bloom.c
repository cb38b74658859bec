#include "format/parquet/bloom.h"

#include <math.h>

#define BLOCK_WORDS 8
/* Leaves the five bits that choose one of a word's 32. */
#define BIT_CHOICE_SHIFT 27

static const uint32_t SALT[BLOCK_WORDS] = {0x47b6137bU, 0x44974d91U, 0x8824ad5bU, 0xa2b7289dU,
                                           0x705495c7U, 0x2df1424bU, 0x9efc4947U, 0x5c6bfb31U};

static uint32_t bit_in_word(uint64_t hash, size_t word) {
    return UINT32_C(1) << (((uint32_t)hash * SALT[word]) >> BIT_CHOICE_SHIFT);
}

size_t bg_bloom_size_for(uint64_t distinct_count, double false_positive_rate, size_t max_size) {
    const double bits_in_word =
        -(double)distinct_count / log(1 - pow(false_positive_rate, 1.0 / BLOCK_WORDS));
    const double wanted = bits_in_word * BLOCK_WORDS / 8;

    size_t size = BG_BLOOM_BLOCK_SIZE;
    while ((double)size < wanted && size <= max_size / 2) {
        size *= 2;
    }
    return size;
}

size_t bg_bloom_block_offset(size_t size, uint64_t hash) {
    return (((hash >> 32) * (size / BG_BLOOM_BLOCK_SIZE)) >> 32) * BG_BLOOM_BLOCK_SIZE;
}

void bg_bloom_insert(uint8_t *filter, size_t size, uint64_t hash) {
    uint8_t *block = filter + bg_bloom_block_offset(size, hash);
    for (size_t word = 0; word < BLOCK_WORDS; word++) {
        uint8_t *at = block + word * sizeof(uint32_t);
        bg_store_u32(at, bg_load_u32(at) | bit_in_word(hash, word));
    }
}

bool bg_bloom_block_may_contain(const uint8_t block[BG_BLOOM_BLOCK_SIZE], uint64_t hash) {
    uint32_t missing = 0;
    for (size_t word = 0; word < BLOCK_WORDS; word++) {
        missing |= bit_in_word(hash, word) & ~bg_load_u32(block + word * sizeof(uint32_t));
    }
    return missing == 0;
}
