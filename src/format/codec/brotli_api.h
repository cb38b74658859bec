/* The part of brotli that we look up on first use. Only a wheel links to these names.
 * Compiled after the real <brotli/decode.h> and <brotli/encode.h>, any mismatch is an error. */
#ifndef BG_FORMAT_CODEC_BROTLI_API_H
#define BG_FORMAT_CODEC_BROTLI_API_H

#include <stddef.h>
#include <stdint.h>

#ifndef BROTLI_TRUE
typedef enum {
    BROTLI_DECODER_RESULT_SUCCESS = 1,
} BrotliDecoderResult;

typedef enum BrotliEncoderMode {
    BROTLI_MODE_GENERIC = 0,
} BrotliEncoderMode;
#endif

_Static_assert(BROTLI_DECODER_RESULT_SUCCESS == 1, "brotli's success");
_Static_assert(BROTLI_MODE_GENERIC == 0, "brotli's generic mode");

BrotliDecoderResult BrotliDecoderDecompress(size_t size, const uint8_t *from, size_t *written, uint8_t *to);
size_t BrotliEncoderMaxCompressedSize(size_t size);
int BrotliEncoderCompress(int quality, int window_bits, BrotliEncoderMode mode, size_t size,
                          const uint8_t *from, size_t *written, uint8_t *to);

#endif
