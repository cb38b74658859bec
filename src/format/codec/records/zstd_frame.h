/* Writes zstd's format, RFC 8878, for records of one size. Any zstd decoder reads it. */
#ifndef BG_FORMAT_CODEC_RECORDS_ZSTD_FRAME_H
#define BG_FORMAT_CODEC_RECORDS_ZSTD_FRAME_H

#include "format/codec/codec.h"

/* Appends a frame of bytes that are under 2 GiB, and not none. */
bergy_status bg_zstd_compress_records(bg_codec_piece piece, bg_buffer *to, bergy_error *error);

#endif
