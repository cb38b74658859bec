#include "format/codec/decompressor.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/alloc.h"
#include "format/codec/zstd_api.h"

#define WINDOW_GZIP (MAX_WBITS + 16)

struct bg_decompressor {
    ZSTD_DCtx *zstd; /* NULL for gzip */
    z_stream gzip;
    bool is_whole;
};

bg_codec bg_codec_of_stream(bg_bytes start) {
    if (bg_bytes_starts_with(start, bg_bytes_of_text("\x1F\x8B"))) {
        return BG_CODEC_GZIP;
    }
    /* The second is a frame to skip, with which pzstd starts. */
    const bool is_zstd = bg_bytes_starts_with(start, bg_bytes_of_text("\x28\xB5\x2F\xFD")) ||
                         bg_bytes_starts_with(start, bg_bytes_of_text("\x50\x2A\x4D\x18"));
    return is_zstd ? BG_CODEC_ZSTD : BG_CODEC_NONE;
}

bergy_status bg_decompressor_create(bg_codec codec, bg_decompressor **created, bergy_error *error) {
    bg_decompressor *self = bg_calloc(1, sizeof *self);
    BG_TRY_ALLOC(self, error);
    self->zstd = codec == BG_CODEC_ZSTD ? ZSTD_createDCtx() : NULL;
    if (codec == BG_CODEC_ZSTD ? !self->zstd : inflateInit2(&self->gzip, WINDOW_GZIP) != Z_OK) {
        bg_free(self);
        return BG_FAIL_MEMORY(error);
    }
    *created = self;
    return BERGY_OK;
}

static bergy_status step_zstd(bg_decompressor *self, bg_bytes *from, ZSTD_outBuffer *output,
                              bergy_error *error) {
    ZSTD_inBuffer input = {from->data, from->size, 0};
    const size_t pending = ZSTD_decompressStream(self->zstd, output, &input);
    if (ZSTD_isError(pending)) {
        return BG_FAIL(error, BERGY_CORRUPT, "its zstd data is damaged: %s", ZSTD_getErrorName(pending));
    }
    self->is_whole = pending == 0;
    *from = bg_bytes_of(from->data + input.pos, from->size - input.pos);
    return BERGY_OK;
}

static bergy_status step_gzip(bg_decompressor *self, bg_bytes *from, uint8_t *to, size_t *size,
                              bergy_error *error) {
    z_stream *stream = &self->gzip;
    stream->next_in = from->data;
    stream->avail_in = (uInt)BG_MIN(from->size, (size_t)UINT32_MAX);
    stream->next_out = to;
    stream->avail_out = (uInt)BG_MIN(*size, (size_t)UINT32_MAX);

    const int result = inflate(stream, Z_NO_FLUSH);
    BG_TRY_ALLOC(result != Z_MEM_ERROR, error);
    *size = (size_t)(stream->next_out - to);
    *from = bg_bytes_of(stream->next_in, from->size - (size_t)(stream->next_in - from->data));
    self->is_whole = result == Z_STREAM_END && inflateReset(stream) == Z_OK;
    if (!self->is_whole && result != Z_OK && result != Z_BUF_ERROR) {
        return BG_FAIL(error, BERGY_CORRUPT, "its gzip data is damaged: %s", stream->msg ? stream->msg : "");
    }
    return BERGY_OK;
}

bergy_status bg_decompressor_step(bg_decompressor *self, bg_bytes *from, uint8_t *to, size_t *size,
                                  bergy_error *error) {
    /* Some writers fill their last block with zeros. */
    while (self->is_whole && from->size > 0 && from->data[0] == 0) {
        *from = bg_bytes_of(from->data + 1, from->size - 1);
    }
    if (self->is_whole && from->size == 0) {
        *size = 0;
        return BERGY_OK;
    }
    if (!self->zstd) {
        return step_gzip(self, from, to, size, error);
    }
    ZSTD_outBuffer output = {to, *size, 0};
    BG_TRY(step_zstd(self, from, &output, error));
    *size = output.pos;
    return BERGY_OK;
}

bool bg_decompressor_is_whole(const bg_decompressor *self) {
    return self->is_whole;
}

void bg_decompressor_free(bg_decompressor *self) {
    if (self && self->zstd) {
        ZSTD_freeDCtx(self->zstd);
    } else if (self) {
        inflateEnd(&self->gzip);
    }
    bg_free(self);
}
