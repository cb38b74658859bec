/* Zstandard, through the system's library. */
#include "format/codec/backend.h"
#include "format/codec/records/zstd_even.h"
#include "format/codec/records/zstd_frame.h"
#include "format/codec/zstd_api.h"

/* On Parquet pages, level 3 is slower and often no smaller, and the negative levels are far larger. */
#define DEFAULT_LEVEL 1
/* Such integers share their high bytes with near neighbours. Far matches are chance: they cost more to
 * store than they save, and more to decode. So only few, long ones are looked for. */
#define LONGS_HASH_LOG 8
#define LONGS_MIN_MATCH 7
#define BY_LEVEL 0

static void free_compressor(void *state) {
    ZSTD_freeCCtx(state);
}

static void free_decompressor(void *state) {
    ZSTD_freeDCtx(state);
}

static ZSTD_CCtx *compressor(void) {
    bg_codec_context *context = bg_codec_context_of(BG_ZSTD_COMPRESSOR);
    if (context && !context->state) {
        *context = (bg_codec_context){ZSTD_createCCtx(), free_compressor};
    }
    return context ? context->state : NULL;
}

static ZSTD_DCtx *decompressor(void) {
    bg_codec_context *context = bg_codec_context_of(BG_ZSTD_DECOMPRESSOR);
    if (context && !context->state) {
        *context = (bg_codec_context){ZSTD_createDCtx(), free_decompressor};
    }
    return context ? context->state : NULL;
}

static bergy_status compress(bg_codec codec, int32_t level, bg_bytes from, bg_buffer *to,
                             bergy_error *error) {
    const size_t capacity = ZSTD_compressBound(from.size);
    ZSTD_CCtx *context = compressor();
    uint8_t *end = bg_buffer_reserve(to, capacity);
    BG_TRY_ALLOC(context && end, error);

    /* These cannot fail: zstd moves a level into its range. */
    const bool has_longs = level == BG_ZSTD_LEVEL_FOR_LONGS;
    ZSTD_CCtx_reset(context, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel,
                           has_longs || level == BG_DEFAULT_LEVEL ? DEFAULT_LEVEL : level);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, has_longs ? LONGS_HASH_LOG : BY_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, has_longs ? LONGS_MIN_MATCH : BY_LEVEL);

    const size_t size = ZSTD_compress2(context, end, capacity, from.data, from.size);
    if (ZSTD_isError(size)) {
        return BG_FAIL(error, BERGY_NO_MEMORY, "%s failed: %s", bg_codec_name(codec),
                       ZSTD_getErrorName(size));
    }
    to->size += size;
    return BERGY_OK;
}

static bergy_status decompress(bg_codec codec, bg_bytes from, uint8_t *to, size_t size, bergy_error *error) {
    if (bg_zstd_expand_even(from, to, size)) {
        return BERGY_OK;
    }
    ZSTD_DCtx *context = decompressor();
    BG_TRY_ALLOC(context, error);
    if (ZSTD_decompressDCtx(context, to, size, from.data, from.size) != size) {
        return BG_FAIL_DAMAGED(error, codec);
    }
    return BERGY_OK;
}

static bergy_status decompress_unsized(bg_codec codec, bg_bytes from, size_t limit, bg_buffer *to,
                                       bergy_error *error) {
    ZSTD_DCtx *context = decompressor();
    BG_TRY_ALLOC(context, error);
    ZSTD_DCtx_reset(context, ZSTD_reset_session_only);

    ZSTD_inBuffer input = {from.data, from.size, 0};
    for (size_t written = 0; written <= limit;) {
        const size_t capacity = bg_codec_next_capacity(from.size, written, limit);
        ZSTD_outBuffer output = {bg_buffer_reserve(to, capacity), capacity, 0};
        BG_TRY_ALLOC(output.dst, error);

        const size_t pending = ZSTD_decompressStream(context, &output, &input);
        const bool has_read_all = input.pos == input.size;
        if (ZSTD_isError(pending) || (pending && has_read_all && output.pos < capacity)) {
            return BG_FAIL_DAMAGED(error, codec);
        }

        to->size += output.pos;
        written += output.pos;
        if (!pending && has_read_all && written <= limit) {
            return BERGY_OK;
        }
    }
    return BG_FAIL_OVER_LIMIT(error, codec, limit);
}

const bg_codec_backend *bg_zstd_backend(void) {
    static const bg_codec_backend BACKEND = {compress, decompress, decompress_unsized,
                                             bg_zstd_compress_records};
    return &BACKEND;
}
