/* Numbers that are packed in a fixed count of bits, lowest bit first. */
#ifndef BG_FORMAT_PARQUET_READ_UNPACK_H
#define BG_FORMAT_PARQUET_READ_UNPACK_H

#include "base/bytes.h"

#define BG_MAX_PACKED_WIDTH 32
/* Numbers after the last that unpacking may overwrite. */
#define BG_UNPACK_SLACK 16

/* Both may read a block's padding past the packed bytes. */

static inline uint32_t bg_unpack_one(const uint8_t *from, unsigned width, size_t index) {
    const size_t bit = index * width;
    return (uint32_t)((bg_load_u64(from + bit / 8) >> (bit % 8)) & ((UINT64_C(1) << width) - 1));
}

void bg_unpack(const uint8_t *from, unsigned width, size_t count, uint32_t *to);

#endif
