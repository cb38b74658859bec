/* The hashes that the formats prescribe. */
#ifndef BG_BASE_HASH_H
#define BG_BASE_HASH_H

#include "base/bytes.h"

/* Murmur3, x86, 32 bits, seed 0: Iceberg's bucket hash. */
uint32_t bg_murmur3(const void *data, size_t size);

/* XXH64, seed 0: Parquet's bloom filter hash, and good for hash tables. */
uint64_t bg_xxh64(const void *data, size_t size);

#endif
