/* The part of libzstd that we call, since stock systems have the library without its header.
 * Compiled after the real <zstd.h>, any mismatch is an error. */
#ifndef BG_FORMAT_CODEC_ZSTD_API_H
#define BG_FORMAT_CODEC_ZSTD_API_H

#include <stddef.h>

#ifndef ZSTD_VERSION_MAJOR
typedef struct ZSTD_inBuffer_s {
    const void *src;
    size_t size;
    size_t pos;
} ZSTD_inBuffer;

typedef struct ZSTD_outBuffer_s {
    void *dst;
    size_t size;
    size_t pos;
} ZSTD_outBuffer;

typedef enum {
    ZSTD_reset_session_only = 1,
} ZSTD_ResetDirective;

typedef enum {
    ZSTD_c_compressionLevel = 100,
    ZSTD_c_hashLog = 102,
    ZSTD_c_minMatch = 105,
} ZSTD_cParameter;
#endif

_Static_assert(sizeof(ZSTD_inBuffer) == 24 && offsetof(ZSTD_inBuffer, pos) == 16, "zstd's input buffer");
_Static_assert(sizeof(ZSTD_outBuffer) == 24 && offsetof(ZSTD_outBuffer, pos) == 16, "zstd's output buffer");
_Static_assert(ZSTD_reset_session_only == 1, "zstd's reset directive");
_Static_assert(ZSTD_c_compressionLevel == 100 && ZSTD_c_hashLog == 102 && ZSTD_c_minMatch == 105,
               "zstd's parameters");

typedef struct ZSTD_CCtx_s ZSTD_CCtx;
typedef struct ZSTD_DCtx_s ZSTD_DCtx;

unsigned ZSTD_isError(size_t code);
const char *ZSTD_getErrorName(size_t code);

ZSTD_CCtx *ZSTD_createCCtx(void);
size_t ZSTD_freeCCtx(ZSTD_CCtx *context);
size_t ZSTD_CCtx_reset(ZSTD_CCtx *context, ZSTD_ResetDirective reset);
size_t ZSTD_CCtx_setParameter(ZSTD_CCtx *context, ZSTD_cParameter parameter, int value);
size_t ZSTD_compressBound(size_t size);
size_t ZSTD_compress2(ZSTD_CCtx *context, void *to, size_t capacity, const void *from, size_t size);

ZSTD_DCtx *ZSTD_createDCtx(void);
size_t ZSTD_freeDCtx(ZSTD_DCtx *context);
size_t ZSTD_DCtx_reset(ZSTD_DCtx *context, ZSTD_ResetDirective reset);
size_t ZSTD_decompressDCtx(ZSTD_DCtx *context, void *to, size_t capacity, const void *from, size_t size);
size_t ZSTD_decompressStream(ZSTD_DCtx *context, ZSTD_outBuffer *output, ZSTD_inBuffer *input);

#endif
