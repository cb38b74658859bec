/* A stretch of an ORC file, read and decompressed a piece at a time. */
#ifndef BG_FORMAT_ORC_STREAM_H
#define BG_FORMAT_ORC_STREAM_H

#include "format/codec/codec.h"
#include "format/orc/format.h"
#include "format/reader.h"

typedef struct bg_orc_source {
    bg_input *input;
    bg_read_counters *counters;
    bg_codec codec;
    size_t chunk_size; /* the most that a chunk decompresses to */
} bg_orc_source;

typedef struct bg_orc_range {
    int64_t offset;
    int64_t size;
} bg_orc_range;

/* Set the first two in a zeroed one. */
typedef struct bg_orc_stream {
    const bg_orc_source *source;
    bg_orc_range unread;

    /* The bytes at hand. A block's padding after them may be read. */
    const uint8_t *at;
    const uint8_t *end;

    bg_buffer plain;
    bg_buffer stored;
    size_t stored_position;
} bg_orc_stream;

static inline size_t bg_orc_stream_held(const bg_orc_stream *stream) {
    return (uintptr_t)stream->end - (uintptr_t)stream->at;
}

bergy_status bg_orc_stream_refill(bg_orc_stream *stream, size_t size, bergy_error *error);

/* Has `size` bytes at hand, or else all that are left. */
static inline bergy_status bg_orc_stream_want(bg_orc_stream *stream, size_t size, bergy_error *error) {
    return bg_orc_stream_held(stream) >= size ? BERGY_OK : bg_orc_stream_refill(stream, size, error);
}

/* Before memory is reserved for what a file only claims: fails unless so many bytes are left. A small
 * size is not worth the look. */
bergy_status bg_orc_stream_require(bg_orc_stream *stream, size_t size, bergy_error *error);

/* Takes exactly `size` bytes. With no `to`, it passes over them. */
bergy_status bg_orc_stream_read(bg_orc_stream *stream, void *to, size_t size, bergy_error *error);

void bg_orc_stream_release(bg_orc_stream *stream);

/* A whole stretch of metadata. */
bergy_status bg_orc_read_message(const bg_orc_source *source, bg_orc_range range, bg_arena *arena,
                                 bg_bytes *message, bergy_error *error);

#endif
