/* Rewrites the values of a page from Parquet's rarer encodings, so that only two need decoders that can
 * skip and select: dictionary codes, and plain values with a whole byte for each boolean. */
#ifndef BG_FORMAT_PARQUET_READ_TRANSCODE_H
#define BG_FORMAT_PARQUET_READ_TRANSCODE_H

#include "format/parquet/read/schema.h"

/* Bytes inside a block, with one reference to it. */
typedef struct bg_held_bytes {
    bg_bytes bytes;
    bg_block *block;
} bg_held_bytes;

static inline void bg_held_release(bg_held_bytes *held) {
    bg_block_release(held->block);
    *held = (bg_held_bytes){0};
}

static inline bg_held_bytes bg_held_share(bg_held_bytes held) {
    bg_block_retain(held.block);
    return held;
}

/* Makes a zeroed `held` a new block, whose data is for the caller to fill. */
bergy_status bg_held_create(bg_held_bytes *held, size_t size, bergy_error *error);

/* Replaces up to `max_count` encoded values with plain ones. */
bergy_status bg_transcode_values(const bg_stored_field *leaf, int32_t encoding, size_t max_count,
                                 bg_held_bytes *values, bergy_error *error);

/* Replaces plain byte arrays with big-endian numbers of one width. */
bergy_status bg_transcode_decimals(size_t width, size_t max_count, bg_held_bytes *values, bergy_error *error);

/* Replaces levels in the old BIT_PACKED encoding, which must all be there, with one hybrid run. */
bergy_status bg_transcode_levels(unsigned width, size_t count, bg_held_bytes *levels, bergy_error *error);

#endif
