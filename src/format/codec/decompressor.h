/* Decompressing gzip or zstd piece by piece, for data of any length. Several streams may follow each other.
 */
#ifndef BG_FORMAT_CODEC_DECOMPRESSOR_H
#define BG_FORMAT_CODEC_DECOMPRESSOR_H

#include "format/codec/codec.h"

typedef struct bg_decompressor bg_decompressor;

/* The one of the two whose mark the data starts with, or BG_CODEC_NONE. */
bg_codec bg_codec_of_stream(bg_bytes start);

bergy_status bg_decompressor_create(bg_codec codec, bg_decompressor **created, bergy_error *error);

/* Takes from the front of `from`. `*size` is the room at `to`, and then how much was written. */
bergy_status bg_decompressor_step(bg_decompressor *self, bg_bytes *from, uint8_t *to, size_t *size,
                                  bergy_error *error);

/* Whether the data may end here. */
bool bg_decompressor_is_whole(const bg_decompressor *self);

/* NULL is safe. */
void bg_decompressor_free(bg_decompressor *self);

#endif
