/* What each codec supplies, and what the codecs share. Only this folder includes it. */
#ifndef BG_FORMAT_CODEC_BACKEND_H
#define BG_FORMAT_CODEC_BACKEND_H

#include "base/dynamic.h"
#include "format/codec/codec.h"

/* The functions of codec.h. */
typedef struct bg_codec_backend {
    bergy_status (*compress)(bg_codec codec, int32_t level, bg_bytes from, bg_buffer *to, bergy_error *error);
    bergy_status (*decompress)(bg_codec codec, bg_bytes from, uint8_t *to, size_t size, bergy_error *error);
    bergy_status (*decompress_unsized)(bg_codec codec, bg_bytes from, size_t limit, bg_buffer *to,
                                       bergy_error *error);
    /* NULL where a codec has no quick way for records. */
    bergy_status (*compress_records)(bg_codec_piece piece, bg_buffer *to, bergy_error *error);
} bg_codec_backend;

const bg_codec_backend *bg_codec_backend_of(bg_codec codec);
const bg_codec_backend *bg_snappy_backend(void);
const bg_codec_backend *bg_deflate_backend(void);
const bg_codec_backend *bg_brotli_backend(void);
const bg_codec_backend *bg_zstd_backend(void);
const bg_codec_backend *bg_lz4_backend(void);
const bg_codec_backend *bg_lzo_backend(void);

typedef enum bg_context_kind {
    BG_ZSTD_COMPRESSOR,
    BG_ZSTD_DECOMPRESSOR,
    BG_ZSTD_RECORDS_WORKSPACE,
    BG_ZSTD_EVEN_WORKSPACE,
    BG_SNAPPY_REPEATS,
    BG_DEFLATE_COMPRESSOR,
    BG_DEFLATE_DECOMPRESSOR,
    BG_CONTEXT_KIND_COUNT,
} bg_context_kind;

/* A library's state, kept by one thread until it ends. `state` is NULL until a codec sets it. */
typedef struct bg_codec_context {
    void *state;
    void (*free)(void *state);
    int32_t level;
} bg_codec_context;

/* The calling thread's. NULL when out of memory. */
bg_codec_context *bg_codec_context_of(bg_context_kind kind);
/* A context that is plain memory, always of one size, and zeroed at first. */
void *bg_codec_scratch(bg_context_kind kind, size_t size);

/* How much to reserve for the next piece of output of unknown size: at most one byte beyond the limit. */
size_t bg_codec_next_capacity(size_t compressed_size, size_t written, size_t limit);

#define BG_FAIL_DAMAGED(error, codec)                                                                        \
    BG_FAIL((error), BERGY_CORRUPT, "%s data is damaged, or not of its declared size", bg_codec_name(codec))
#define BG_FAIL_OVER_LIMIT(error, codec, limit)                                                              \
    BG_FAIL((error), BERGY_UNSUPPORTED, "%s data decompresses to more than the limit of %zu bytes",          \
            bg_codec_name(codec), (limit))

#endif
