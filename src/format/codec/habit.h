/* Compression for pieces that resemble each other, such as a column's pages. Now and then a sample shows
 * whether the quick way for records makes them as small as the codec's own search does. */
#ifndef BG_FORMAT_CODEC_HABIT_H
#define BG_FORMAT_CODEC_HABIT_H

#include <stdatomic.h>

#include "format/codec/codec.h"

/* Zeroed is new. Threads may share one. */
typedef struct bg_codec_habit {
    atomic_bool is_quick;
    _Atomic int64_t credit; /* the bytes until the next sample */
} bg_codec_habit;

/* As bg_compress. A level that was asked for is always left to the codec. */
bergy_status bg_compress_by_habit(bg_codec codec, int32_t level, bg_codec_piece piece, bg_codec_habit *habit,
                                  bg_buffer *to, bergy_error *error);

#endif
