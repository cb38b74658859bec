/* Parquet's split-block bloom filter. A value's hash is bg_xxh64 of its plain encoding, without the
 * length of a byte array. A filter's size is a positive multiple of the block size. */
#ifndef BG_FORMAT_PARQUET_BLOOM_H
#define BG_FORMAT_PARQUET_BLOOM_H

#include "base/bytes.h"

#define BG_BLOOM_BLOCK_SIZE ((size_t)32)

/* A power of two that gives the false-positive rate, but at most `max_size` unless that is under a block. */
size_t bg_bloom_size_for(uint64_t distinct_count, double false_positive_rate, size_t max_size);

/* The filter starts zeroed. */
void bg_bloom_insert(uint8_t *filter, size_t size, uint64_t hash);

/* Where the one block that concerns a hash starts, so that a reader need fetch no more. */
size_t bg_bloom_block_offset(size_t size, uint64_t hash);
bool bg_bloom_block_may_contain(const uint8_t block[BG_BLOOM_BLOCK_SIZE], uint64_t hash);

#endif
