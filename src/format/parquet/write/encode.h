/* Parquet's encodings: plain values, bit packing, and the hybrid of runs and bit packing. Each appends to
 * a pile, and returns false when out of memory. */
#ifndef BG_FORMAT_PARQUET_WRITE_ENCODE_H
#define BG_FORMAT_PARQUET_WRITE_ENCODE_H

#include "column/builder.h"
#include "format/parquet/write/layout.h"

/* The width of the codes of a dictionary with `length` values. */
static inline unsigned bg_code_bits(size_t length) {
    return bg_bits_for(BG_MAX(length, (size_t)2) - 1);
}

/* Booleans become 32-bit codes, and decimals take their stored width. Other types need no conversion. */
bool bg_convert_for_storage(const bg_parquet_leaf *leaf, bg_span values, bg_column *converted);

/* For the FIXED and BYTES layouts. */
size_t bg_plain_size(bg_span values);
bool bg_encode_plain(bg_span values, bg_pile *to);

/* Every number fits `bits`, from 1 to 32. */
bool bg_encode_packed(const uint32_t *numbers, size_t count, unsigned bits, bg_pile *to);
bool bg_encode_hybrid(const uint32_t *numbers, size_t count, unsigned bits, bg_pile *to);

/* The hybrid of one number repeated. */
bool bg_encode_run(uint32_t number, size_t count, unsigned bits, bg_pile *to);

/* DELTA_BINARY_PACKED, for one or more longs that lie within 2^31 of one another. */
bool bg_encode_deltas(const int64_t *numbers, size_t count, bg_pile *to);

#endif
