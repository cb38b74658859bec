/* Reads frames of even blocks, as zstd_frame.c makes them of numbers that share their high bytes, many times
 * faster than a general decoder does. */
#ifndef BG_FORMAT_CODEC_RECORDS_ZSTD_EVEN_H
#define BG_FORMAT_CODEC_RECORDS_ZSTD_EVEN_H

#include "base/bytes.h"

/* False for any other frame, and for a damaged one: libzstd then has to judge it. */
bool bg_zstd_expand_even(bg_bytes frame, uint8_t *to, size_t size);

#endif
