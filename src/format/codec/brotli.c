/* Brotli, which few files use, through libraries that are loaded on first use. */
#include <pthread.h>

#include "format/codec/backend.h"
#include "format/codec/brotli_api.h"

#define DECODER_LIBRARY "libbrotlidec.so.1"
#define ENCODER_LIBRARY "libbrotlienc.so.1"
#define DEFAULT_QUALITY 1
#define MAX_QUALITY 11
#define WINDOW_BITS 22

static struct {
    bool has_decoder;
    bool has_encoder;
    BG_FUNCTION_POINTER(BrotliDecoderDecompress);
    BG_FUNCTION_POINTER(BrotliEncoderMaxCompressedSize);
    BG_FUNCTION_POINTER(BrotliEncoderCompress);
} brotli;

static void load(void) {
    void *decoder = bg_load_library((const char *[]){DECODER_LIBRARY, NULL});
    void *encoder = bg_load_library((const char *[]){ENCODER_LIBRARY, NULL});
    brotli.has_decoder = BG_LOAD_FUNCTION(decoder, brotli, BrotliDecoderDecompress);
    brotli.has_encoder = BG_LOAD_FUNCTION(encoder, brotli, BrotliEncoderMaxCompressedSize) &&
                         BG_LOAD_FUNCTION(encoder, brotli, BrotliEncoderCompress);
}

static bergy_status require(const bool *is_loaded, const char *library, bergy_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (pthread_once(&once, load) != 0 || !*is_loaded) {
        return BG_FAIL_WITHOUT_LIBRARY(error, "brotli compression", library, "libbrotli1");
    }
    return BERGY_OK;
}

static bergy_status compress(bg_codec codec, int32_t level, bg_bytes from, bg_buffer *to,
                             bergy_error *error) {
    (void)codec;
    BG_TRY(require(&brotli.has_encoder, ENCODER_LIBRARY, error));

    const int quality = level == BG_DEFAULT_LEVEL ? DEFAULT_QUALITY : BG_MAX(0, BG_MIN(level, MAX_QUALITY));
    size_t size = brotli.BrotliEncoderMaxCompressedSize(from.size);
    uint8_t *end = bg_buffer_reserve(to, size);
    BG_TRY_ALLOC(end, error);
    BG_TRY_ALLOC(brotli.BrotliEncoderCompress(quality, WINDOW_BITS, BROTLI_MODE_GENERIC, from.size, from.data,
                                              &size, end),
                 error);

    to->size += size;
    return BERGY_OK;
}

static bergy_status decompress(bg_codec codec, bg_bytes from, uint8_t *to, size_t size, bergy_error *error) {
    BG_TRY(require(&brotli.has_decoder, DECODER_LIBRARY, error));

    size_t written = size;
    const BrotliDecoderResult result = brotli.BrotliDecoderDecompress(from.size, from.data, &written, to);
    if (result != BROTLI_DECODER_RESULT_SUCCESS || written != size) {
        return BG_FAIL_DAMAGED(error, codec);
    }
    return BERGY_OK;
}

static bergy_status decompress_unsized(bg_codec codec, bg_bytes from, size_t limit, bg_buffer *to,
                                       bergy_error *error) {
    BG_TRY(require(&brotli.has_decoder, DECODER_LIBRARY, error));
    uint8_t *end = bg_buffer_reserve(to, limit);
    BG_TRY_ALLOC(end, error);

    size_t size = limit;
    if (brotli.BrotliDecoderDecompress(from.size, from.data, &size, end) != BROTLI_DECODER_RESULT_SUCCESS) {
        return BG_FAIL_DAMAGED(error, codec);
    }
    to->size += size;
    return BERGY_OK;
}

const bg_codec_backend *bg_brotli_backend(void) {
    static const bg_codec_backend BACKEND = {compress, decompress, decompress_unsized};
    return &BACKEND;
}
