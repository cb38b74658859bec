/* Compression, for every file format. Any thread may call these; each keeps its own contexts. */
#ifndef BG_FORMAT_CODEC_CODEC_H
#define BG_FORMAT_CODEC_CODEC_H

#include "base/buffer.h"

typedef enum bg_codec {
    BG_CODEC_NONE,
    BG_CODEC_SNAPPY,
    BG_CODEC_GZIP,    /* reading takes several members, and zlib's framing too */
    BG_CODEC_DEFLATE, /* with no framing */
    BG_CODEC_BROTLI,
    BG_CODEC_ZSTD,
    BG_CODEC_LZ4_RAW,
    BG_CODEC_LZ4_HADOOP, /* reading falls back to a raw block */
    BG_CODEC_LZO,        /* only for bg_decompress_unsized */
} bg_codec;

/* For messages: "zstd". */
const char *bg_codec_name(bg_codec codec);

/* A level beyond a codec's range stands for the nearest that it has. */
#define BG_DEFAULT_LEVEL INT32_MIN
/* For zstd alone: the default level, tuned for 8-byte integers that seldom repeat. */
#define BG_ZSTD_LEVEL_FOR_LONGS (INT32_MIN + 1)

/* Bytes, with a guess at their shape: from some place on, they may be records of one size. */
typedef struct bg_codec_piece {
    bg_bytes bytes;
    size_t record_size; /* or 0 */
    size_t records_start;
} bg_codec_piece;

/* Appends the compressed bytes to `to`. */
bergy_status bg_compress(bg_codec codec, int32_t level, bg_bytes from, bg_buffer *to, bergy_error *error);

/* Before memory is reserved for a declared size: BERGY_CORRUPT if so few bytes cannot make that many. */
bergy_status bg_codec_check_size(bg_codec codec, bg_bytes from, size_t size, bergy_error *error);

/* Decompresses to exactly `size` bytes. Anything else is BERGY_CORRUPT. */
bergy_status bg_decompress(bg_codec codec, bg_bytes from, uint8_t *to, size_t size, bergy_error *error);

/* Appends what `from` decompresses to, which may be at most `limit` bytes. LZ4, LZO and brotli reserve
 * that much, and report a longer result as damage. */
bergy_status bg_decompress_unsized(bg_codec codec, bg_bytes from, size_t limit, bg_buffer *to,
                                   bergy_error *error);

#endif
