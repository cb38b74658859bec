/* Parquet's hybrid of repeated and bit-packed runs, which holds levels, dictionary codes and booleans.
 * The bytes lie in a padded block. Each function returns false when they end too soon. */
#ifndef BG_FORMAT_PARQUET_READ_RLE_H
#define BG_FORMAT_PARQUET_READ_RLE_H

#include "format/parquet/read/unpack.h"

typedef struct bg_rle_decoder {
    const uint8_t *at;
    const uint8_t *end;
    unsigned width;

    size_t left;           /* in the current run */
    const uint8_t *packed; /* NULL in a repeated run */
    size_t packed_index;
    uint32_t repeated;
} bg_rle_decoder;

static inline bg_rle_decoder bg_rle_decoder_of(bg_bytes bytes, unsigned width) {
    return (bg_rle_decoder){.at = bytes.data, .end = bytes.data + bytes.size, .width = width};
}

/* The width of levels up to `largest`. */
static inline unsigned bg_level_width(uint32_t largest) {
    return largest ? BG_MAX_PACKED_WIDTH - (unsigned)__builtin_clz(largest) : 0;
}

/* Makes `left` positive. */
bool bg_rle_fill(bg_rle_decoder *decoder);

/* `to` has room for BG_UNPACK_SLACK more. */
bool bg_rle_read(bg_rle_decoder *decoder, size_t count, uint32_t *to);

/* Passes `count` numbers, and gives only the selected ones. Fast when those are few. */
bool bg_rle_pick(bg_rle_decoder *decoder, size_t count, const uint64_t *selection, uint32_t *to);

/* For a width of 1: gives the numbers as a selection. */
bool bg_rle_read_bits(bg_rle_decoder *decoder, size_t count, uint64_t *to);

/* Passes `count` numbers, if they are one run of `value`. False says only that they are not. */
bool bg_rle_skip_run_of(bg_rle_decoder *decoder, size_t count, uint32_t value);

bool bg_rle_skip(bg_rle_decoder *decoder, size_t count);

#endif
