#include "format/codec/codec.h"

#include <pthread.h>

#include "base/alloc.h"
#include "format/codec/backend.h"

/* The libraries count bytes in ints, as Parquet's page headers do. */
#define MAX_PIECE_SIZE ((size_t)INT32_MAX)
#define EXPECTED_RATIO 8

static pthread_once_t contexts_once = PTHREAD_ONCE_INIT;
static pthread_key_t contexts_key;
static bool has_contexts_key;

static void free_contexts(void *memory) {
    bg_codec_context *contexts = memory;
    for (size_t i = 0; i < BG_CONTEXT_KIND_COUNT; i++) {
        if (contexts[i].state) {
            contexts[i].free(contexts[i].state);
        }
    }
    bg_free(contexts);
}

static void create_contexts_key(void) {
    has_contexts_key = pthread_key_create(&contexts_key, free_contexts) == 0;
}

bg_codec_context *bg_codec_context_of(bg_context_kind kind) {
    if (pthread_once(&contexts_once, create_contexts_key) != 0 || !has_contexts_key) {
        return NULL;
    }

    bg_codec_context *contexts = pthread_getspecific(contexts_key);
    if (!contexts) {
        contexts = bg_calloc(BG_CONTEXT_KIND_COUNT, sizeof *contexts);
        if (!contexts || pthread_setspecific(contexts_key, contexts) != 0) {
            bg_free(contexts);
            return NULL;
        }
    }
    return &contexts[kind];
}

void *bg_codec_scratch(bg_context_kind kind, size_t size) {
    bg_codec_context *context = bg_codec_context_of(kind);
    if (context && !context->state) {
        *context = (bg_codec_context){bg_calloc(1, size), bg_free};
    }
    return context ? context->state : NULL;
}

size_t bg_codec_next_capacity(size_t compressed_size, size_t written, size_t limit) {
    const size_t wanted = BG_MAX(compressed_size * EXPECTED_RATIO + BG_KIB, written);
    return BG_MIN(BG_MIN(wanted, MAX_PIECE_SIZE) - 1, limit - written) + 1;
}

static bergy_status copy_unsized(bg_codec codec, bg_bytes from, size_t limit, bg_buffer *to,
                                 bergy_error *error) {
    if (from.size > limit) {
        return BG_FAIL_OVER_LIMIT(error, codec, limit);
    }
    bg_buffer_append(to, from.data, from.size);
    return bg_buffer_check(to, error);
}

static bergy_status copy_in(bg_codec codec, int32_t level, bg_bytes from, bg_buffer *to, bergy_error *error) {
    (void)level;
    return copy_unsized(codec, from, SIZE_MAX, to, error);
}

static bergy_status copy_out(bg_codec codec, bg_bytes from, uint8_t *to, size_t size, bergy_error *error) {
    if (from.size != size) {
        return BG_FAIL_DAMAGED(error, codec);
    }
    memcpy(to, from.data, size);
    return BERGY_OK;
}

static const bg_codec_backend *copy_backend(void) {
    static const bg_codec_backend BACKEND = {copy_in, copy_out, copy_unsized};
    return &BACKEND;
}

static const struct {
    const char *name;
    const bg_codec_backend *(*backend)(void);
    size_t most_expansion; /* of one byte */
} CODECS[] = {
    [BG_CODEC_NONE] = {"uncompressed", copy_backend, 1},
    [BG_CODEC_SNAPPY] = {"snappy", bg_snappy_backend, 22}, /* a copy of 64 bytes takes 3 */
    [BG_CODEC_GZIP] = {"gzip", bg_deflate_backend, 1032},  /* one of 258 takes 2 bits */
    [BG_CODEC_DEFLATE] = {"deflate", bg_deflate_backend, 1032},
    [BG_CODEC_BROTLI] = {"brotli", bg_brotli_backend, 4 * BG_MIB}, /* a block of 16 MiB takes over 4 bytes */
    [BG_CODEC_ZSTD] = {"zstd", bg_zstd_backend, 32 * BG_KIB},      /* a block of 128 KiB takes 4 */
    [BG_CODEC_LZ4_RAW] = {"lz4", bg_lz4_backend, 255},             /* a byte adds that to a length */
    [BG_CODEC_LZ4_HADOOP] = {"lz4", bg_lz4_backend, 255},
    [BG_CODEC_LZO] = {"lzo", bg_lzo_backend, 255},
};

const bg_codec_backend *bg_codec_backend_of(bg_codec codec) {
    return CODECS[codec].backend();
}

const char *bg_codec_name(bg_codec codec) {
    return CODECS[codec].name;
}

bergy_status bg_codec_check_size(bg_codec codec, bg_bytes from, size_t size, bergy_error *error) {
    return size / CODECS[codec].most_expansion > from.size ? BG_FAIL_DAMAGED(error, codec) : BERGY_OK;
}

/* Also gives empty input an address, so that no codec meets NULL. */
static bergy_status check_piece(bg_codec codec, bg_bytes *from, size_t size, bergy_error *error) {
    if (BG_MAX(from->size, size) > MAX_PIECE_SIZE) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "%zu bytes are too many for one piece of %s data",
                       BG_MAX(from->size, size), bg_codec_name(codec));
    }
    *from = from->size ? *from : bg_bytes_of_text("");
    return BERGY_OK;
}

bergy_status bg_compress(bg_codec codec, int32_t level, bg_bytes from, bg_buffer *to, bergy_error *error) {
    BG_TRY(check_piece(codec, &from, 0, error));
    return CODECS[codec].backend()->compress(codec, level, from, to, error);
}

bergy_status bg_decompress(bg_codec codec, bg_bytes from, uint8_t *to, size_t size, bergy_error *error) {
    /* Some writers store nothing at all for an empty page. */
    if (from.size == 0 && size == 0) {
        return BERGY_OK;
    }

    uint8_t nowhere = 0;
    BG_TRY(check_piece(codec, &from, size, error));
    return CODECS[codec].backend()->decompress(codec, from, size ? to : &nowhere, size, error);
}

bergy_status bg_decompress_unsized(bg_codec codec, bg_bytes from, size_t limit, bg_buffer *to,
                                   bergy_error *error) {
    BG_TRY(check_piece(codec, &from, 0, error));
    return CODECS[codec].backend()->decompress_unsized(codec, from, limit, to, error);
}
