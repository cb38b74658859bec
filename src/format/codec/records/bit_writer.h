/* Bits, from the lowest up, as zstd's entropy coders write them. Stores run up to 8 bytes past the end. */
#ifndef BG_FORMAT_CODEC_RECORDS_BIT_WRITER_H
#define BG_FORMAT_CODEC_RECORDS_BIT_WRITER_H

#include "base/bytes.h"

typedef struct bg_bit_writer {
    uint8_t *to;
    uint64_t pending;
    unsigned count;
} bg_bit_writer;

/* `value` has no bits above `count`. At most 56 bits may be put between two flushes. */
BG_ALWAYS_INLINE void bg_bits_put(bg_bit_writer *writer, uint64_t value, unsigned count) {
    writer->pending |= value << writer->count;
    writer->count += count;
}

BG_ALWAYS_INLINE void bg_bits_flush(bg_bit_writer *writer) {
    bg_store_u64(writer->to, writer->pending);
    writer->to += writer->count / 8;
    writer->pending >>= writer->count & ~7U;
    writer->count %= 8;
}

/* Fills the last byte with zeros, and returns the end. */
BG_ALWAYS_INLINE uint8_t *bg_bits_end(bg_bit_writer *writer) {
    bg_bits_flush(writer);
    return writer->to + (writer->count > 0);
}

/* For a stream that is read from its end, which a last set bit marks. */
BG_ALWAYS_INLINE uint8_t *bg_bits_end_marked(bg_bit_writer *writer) {
    bg_bits_put(writer, 1, 1);
    return bg_bits_end(writer);
}

/* Of a number that is not 0. */
static inline unsigned bg_highest_bit(uint32_t number) {
    return 31 - (unsigned)__builtin_clz(number);
}

#endif
