/* The part of libdeflate that we look up when the library is present. Only a wheel links to these names.
 * Compiled after the real <libdeflate.h>, any mismatch is an error. */
#ifndef BG_FORMAT_CODEC_LIBDEFLATE_API_H
#define BG_FORMAT_CODEC_LIBDEFLATE_API_H

#include <stddef.h>

#ifndef LIBDEFLATE_VERSION_MAJOR
enum libdeflate_result {
    LIBDEFLATE_SUCCESS = 0,
    LIBDEFLATE_INSUFFICIENT_SPACE = 3,
};
#endif

_Static_assert(LIBDEFLATE_SUCCESS == 0, "libdeflate's success");
_Static_assert(LIBDEFLATE_INSUFFICIENT_SPACE == 3, "libdeflate's lack of space");

struct libdeflate_compressor *libdeflate_alloc_compressor(int level);
void libdeflate_free_compressor(struct libdeflate_compressor *compressor);
size_t libdeflate_gzip_compress_bound(struct libdeflate_compressor *compressor, size_t size);
size_t libdeflate_deflate_compress(struct libdeflate_compressor *compressor, const void *from, size_t size,
                                   void *to, size_t capacity);
size_t libdeflate_gzip_compress(struct libdeflate_compressor *compressor, const void *from, size_t size,
                                void *to, size_t capacity);

struct libdeflate_decompressor *libdeflate_alloc_decompressor(void);
void libdeflate_free_decompressor(struct libdeflate_decompressor *decompressor);
enum libdeflate_result libdeflate_deflate_decompress_ex(struct libdeflate_decompressor *decompressor,
                                                        const void *from, size_t size, void *to,
                                                        size_t capacity, size_t *read, size_t *written);
enum libdeflate_result libdeflate_gzip_decompress_ex(struct libdeflate_decompressor *decompressor,
                                                     const void *from, size_t size, void *to, size_t capacity,
                                                     size_t *read, size_t *written);

#endif
