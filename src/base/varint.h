/* Base-128 varints and zigzag numbers, as Avro, Thrift and Parquet share them. */
#ifndef BG_BASE_VARINT_H
#define BG_BASE_VARINT_H

#include "base/bytes.h"

#define BG_VARINT_MAX_SIZE 10

static inline uint64_t bg_zigzag_encode(int64_t value) {
    return ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t bg_zigzag_decode(uint64_t value) {
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

/* Returns how many bytes it wrote. */
static inline size_t bg_varint_write(uint8_t *to, uint64_t value) {
    size_t size = 0;
    for (; value >= 0x80; value >>= 7) {
        to[size++] = (uint8_t)(value | 0x80);
    }
    to[size++] = (uint8_t)value;
    return size;
}

/* Advances `*cursor`. False when the number is cut off or too long. */
static inline bool bg_varint_read(const uint8_t **cursor, const uint8_t *end, uint64_t *value) {
    const uint8_t *at = *cursor;
    uint64_t result = 0;
    for (unsigned shift = 0; shift < 64 && at < end; shift += 7) {
        const uint8_t byte = *at++;
        result |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) {
            *cursor = at;
            *value = result;
            return true;
        }
    }
    return false;
}

#endif
