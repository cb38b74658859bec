/* Deflate and gzip. libdeflate, when present, takes the usual case of one whole stream; zlib takes the
 * rest, and has the last word on damage. */
#include <pthread.h>
#define ZLIB_CONST
#include <zlib.h>

#include "format/codec/backend.h"
#include "format/codec/libdeflate_api.h"

#define DEFAULT_LEVEL 6
#define MEMORY_LEVEL 8
/* zlib's ways to name a framing. */
#define WINDOW_RAW (-MAX_WBITS)
#define WINDOW_GZIP (MAX_WBITS + 16)
#define WINDOW_GZIP_OR_ZLIB (MAX_WBITS + 32)

static struct {
    bool is_present;
    BG_FUNCTION_POINTER(libdeflate_alloc_compressor);
    BG_FUNCTION_POINTER(libdeflate_free_compressor);
    BG_FUNCTION_POINTER(libdeflate_gzip_compress_bound);
    BG_FUNCTION_POINTER(libdeflate_deflate_compress);
    BG_FUNCTION_POINTER(libdeflate_gzip_compress);
    BG_FUNCTION_POINTER(libdeflate_alloc_decompressor);
    BG_FUNCTION_POINTER(libdeflate_free_decompressor);
    BG_FUNCTION_POINTER(libdeflate_deflate_decompress_ex);
    BG_FUNCTION_POINTER(libdeflate_gzip_decompress_ex);
} fast;

static void load(void) {
    void *library = bg_load_library((const char *[]){"libdeflate.so.0", NULL});
    fast.is_present = BG_LOAD_FUNCTION(library, fast, libdeflate_alloc_compressor) &&
                      BG_LOAD_FUNCTION(library, fast, libdeflate_free_compressor) &&
                      BG_LOAD_FUNCTION(library, fast, libdeflate_gzip_compress_bound) &&
                      BG_LOAD_FUNCTION(library, fast, libdeflate_deflate_compress) &&
                      BG_LOAD_FUNCTION(library, fast, libdeflate_gzip_compress) &&
                      BG_LOAD_FUNCTION(library, fast, libdeflate_alloc_decompressor) &&
                      BG_LOAD_FUNCTION(library, fast, libdeflate_free_decompressor) &&
                      BG_LOAD_FUNCTION(library, fast, libdeflate_deflate_decompress_ex) &&
                      BG_LOAD_FUNCTION(library, fast, libdeflate_gzip_decompress_ex);
}

static void free_compressor(void *state) {
    fast.libdeflate_free_compressor(state);
}

static void free_decompressor(void *state) {
    fast.libdeflate_free_decompressor(state);
}

/* This and the next two give NULL when libdeflate cannot be had. */
static bg_codec_context *fast_context(bg_context_kind kind) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return pthread_once(&once, load) == 0 && fast.is_present ? bg_codec_context_of(kind) : NULL;
}

static struct libdeflate_compressor *fast_compressor(int level) {
    bg_codec_context *context = fast_context(BG_DEFLATE_COMPRESSOR);
    if (context && (!context->state || context->level != level)) {
        free_compressor(context->state);
        *context = (bg_codec_context){fast.libdeflate_alloc_compressor(level), free_compressor, level};
    }
    return context ? context->state : NULL;
}

static struct libdeflate_decompressor *fast_decompressor(void) {
    bg_codec_context *context = fast_context(BG_DEFLATE_DECOMPRESSOR);
    if (context && !context->state) {
        *context = (bg_codec_context){fast.libdeflate_alloc_decompressor(), free_decompressor};
    }
    return context ? context->state : NULL;
}

static bergy_status compress_with_zlib(bg_codec codec, int level, bg_bytes from, bg_buffer *to,
                                       bergy_error *error) {
    z_stream stream = {.next_in = from.data, .avail_in = (uInt)from.size};
    const int window = codec == BG_CODEC_GZIP ? WINDOW_GZIP : WINDOW_RAW;
    BG_TRY_ALLOC(deflateInit2(&stream, level, Z_DEFLATED, window, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK,
                 error);

    stream.avail_out = (uInt)deflateBound(&stream, from.size);
    stream.next_out = bg_buffer_reserve(to, stream.avail_out);
    const bool is_done = stream.next_out && deflate(&stream, Z_FINISH) == Z_STREAM_END;
    to->size += is_done ? stream.total_out : 0;
    deflateEnd(&stream);
    return is_done ? BERGY_OK : BG_FAIL_MEMORY(error);
}

static bergy_status compress_stream(bg_codec codec, int32_t level, bg_bytes from, bg_buffer *to,
                                    bergy_error *error) {
    level = level < 0 ? DEFAULT_LEVEL : BG_MIN(level, Z_BEST_COMPRESSION);
    struct libdeflate_compressor *compressor = level == Z_NO_COMPRESSION ? NULL : fast_compressor(level);
    if (!compressor) {
        return compress_with_zlib(codec, level, from, to, error);
    }

    const size_t capacity = fast.libdeflate_gzip_compress_bound(compressor, from.size);
    uint8_t *end = bg_buffer_reserve(to, capacity);
    BG_TRY_ALLOC(end, error);
    to->size += codec == BG_CODEC_GZIP
                    ? fast.libdeflate_gzip_compress(compressor, from.data, from.size, end, capacity)
                    : fast.libdeflate_deflate_compress(compressor, from.data, from.size, end, capacity);
    return BERGY_OK;
}

typedef enum inflate_result {
    INFLATE_DONE,
    INFLATE_NEEDS_SPACE,
    INFLATE_FAILED,
} inflate_result;

/* `*size` is the room at `to`, and then how much was written. */
static inflate_result inflate_fast(bg_codec codec, bg_bytes from, uint8_t *to, size_t *size) {
    struct libdeflate_decompressor *decompressor = fast_decompressor();
    if (!decompressor) {
        return INFLATE_FAILED;
    }

    size_t read = 0;
    const enum libdeflate_result result =
        codec == BG_CODEC_GZIP
            ? fast.libdeflate_gzip_decompress_ex(decompressor, from.data, from.size, to, *size, &read, size)
            : fast.libdeflate_deflate_decompress_ex(decompressor, from.data, from.size, to, *size, &read,
                                                    size);
    if (result == LIBDEFLATE_SUCCESS && (codec == BG_CODEC_DEFLATE || read == from.size)) {
        return INFLATE_DONE;
    }
    return result == LIBDEFLATE_INSUFFICIENT_SPACE ? INFLATE_NEEDS_SPACE : INFLATE_FAILED;
}

static bool inflate_start(bg_codec codec, bg_bytes from, z_stream *stream) {
    *stream = (z_stream){.next_in = from.data, .avail_in = (uInt)from.size};
    return inflateInit2(stream, codec == BG_CODEC_GZIP ? WINDOW_GZIP_OR_ZLIB : WINDOW_RAW) == Z_OK;
}

/* Continues through gzip's members. Bytes after raw deflate are ignored: Python's Avro leaves some. */
static inflate_result inflate_more(bg_codec codec, z_stream *stream, uint8_t *to, size_t *size) {
    stream->next_out = to;
    stream->avail_out = (uInt)*size;

    int result = inflate(stream, Z_NO_FLUSH);
    while (result == Z_STREAM_END && codec == BG_CODEC_GZIP && stream->avail_in) {
        result = inflateReset(stream) == Z_OK ? inflate(stream, Z_NO_FLUSH) : Z_STREAM_ERROR;
    }

    *size -= stream->avail_out;
    if (result == Z_STREAM_END) {
        return INFLATE_DONE;
    }
    return (result == Z_OK || result == Z_BUF_ERROR) && stream->avail_out == 0 ? INFLATE_NEEDS_SPACE
                                                                               : INFLATE_FAILED;
}

static bergy_status decompress(bg_codec codec, bg_bytes from, uint8_t *to, size_t size, bergy_error *error) {
    size_t written = size;
    inflate_result result = inflate_fast(codec, from, to, &written);
    if (result == INFLATE_FAILED) {
        z_stream stream;
        BG_TRY_ALLOC(inflate_start(codec, from, &stream), error);
        written = size;
        result = inflate_more(codec, &stream, to, &written);
        inflateEnd(&stream);
    }
    return result == INFLATE_DONE && written == size ? BERGY_OK : BG_FAIL_DAMAGED(error, codec);
}

static bergy_status inflate_rest(bg_codec codec, z_stream *stream, size_t limit, bg_buffer *to,
                                 bergy_error *error) {
    const size_t compressed_size = stream->avail_in;
    for (size_t written = 0; written <= limit;) {
        size_t size = bg_codec_next_capacity(compressed_size, written, limit);
        uint8_t *end = bg_buffer_reserve(to, size);
        BG_TRY_ALLOC(end, error);

        const inflate_result result = inflate_more(codec, stream, end, &size);
        if (result == INFLATE_FAILED) {
            return BG_FAIL_DAMAGED(error, codec);
        }

        to->size += size;
        written += size;
        if (result == INFLATE_DONE && written <= limit) {
            return BERGY_OK;
        }
    }
    return BG_FAIL_OVER_LIMIT(error, codec, limit);
}

static bergy_status decompress_unsized(bg_codec codec, bg_bytes from, size_t limit, bg_buffer *to,
                                       bergy_error *error) {
    /* libdeflate cannot resume, so it starts again with more room. */
    inflate_result result = INFLATE_NEEDS_SPACE;
    for (size_t capacity = 0; result == INFLATE_NEEDS_SPACE && capacity <= limit;) {
        capacity += bg_codec_next_capacity(from.size, capacity, limit);
        uint8_t *end = bg_buffer_reserve(to, capacity);
        BG_TRY_ALLOC(end, error);

        size_t size = capacity;
        result = inflate_fast(codec, from, end, &size);
        if (result == INFLATE_DONE && size <= limit) {
            to->size += size;
            return BERGY_OK;
        }
    }
    if (result != INFLATE_FAILED) {
        return BG_FAIL_OVER_LIMIT(error, codec, limit);
    }

    z_stream stream;
    BG_TRY_ALLOC(inflate_start(codec, from, &stream), error);
    const bergy_status status = inflate_rest(codec, &stream, limit, to, error);
    inflateEnd(&stream);
    return status;
}

const bg_codec_backend *bg_deflate_backend(void) {
    static const bg_codec_backend BACKEND = {compress_stream, decompress, decompress_unsized};
    return &BACKEND;
}
