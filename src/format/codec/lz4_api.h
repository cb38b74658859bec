/* The part of liblz4 that we call, since stock systems have the library without its header.
 * Compiled after the real <lz4.h>, any mismatch is an error. */
#ifndef BG_FORMAT_CODEC_LZ4_API_H
#define BG_FORMAT_CODEC_LZ4_API_H

int LZ4_compressBound(int size);
int LZ4_compress_default(const char *from, char *to, int size, int capacity);
int LZ4_decompress_safe(const char *from, char *to, int size, int capacity);

#endif
