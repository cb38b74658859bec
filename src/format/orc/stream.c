#include "format/orc/stream.h"

#include "base/limits.h"

#define READ_SIZE ((int64_t)(512 * BG_KIB))
/* A chunk's header is its size, shifted past a flag that says it is not compressed. */
#define CHUNK_HEADER_SIZE 3
#define SMALLEST_REQUIRED_SIZE BG_KIB

static void drop_front(bg_buffer *buffer, size_t size) {
    if (size > 0) {
        memmove(buffer->data, buffer->data + size, buffer->size - size);
        buffer->size -= size;
    }
}

static bergy_status read_more(bg_orc_stream *stream, bg_buffer *buffer, bergy_error *error) {
    const int64_t size = BG_MIN(stream->unread.size, READ_SIZE);
    uint8_t *to = bg_buffer_reserve(buffer, (size_t)size);
    BG_TRY_ALLOC(to, error);
    BG_TRY(bg_input_read(stream->source->input, stream->unread.offset, (size_t)size, to, error));
    stream->source->counters->bytes_read += size;
    stream->unread = (bg_orc_range){stream->unread.offset + size, stream->unread.size - size};
    buffer->size += (size_t)size;
    return BERGY_OK;
}

/* The bytes last until the next call. */
static bergy_status take_stored(bg_orc_stream *stream, size_t size, bg_bytes *taken, bergy_error *error) {
    while (stream->stored.size - stream->stored_position < size) {
        if (stream->unread.size == 0) {
            return bg_orc_fail_damaged(error);
        }
        drop_front(&stream->stored, stream->stored_position);
        stream->stored_position = 0;
        BG_TRY(read_more(stream, &stream->stored, error));
    }
    *taken = bg_bytes_of(stream->stored.data + stream->stored_position, size);
    stream->stored_position += size;
    return BERGY_OK;
}

static bergy_status add_chunk(bg_orc_stream *stream, bergy_error *error) {
    bg_bytes bytes;
    BG_TRY(take_stored(stream, CHUNK_HEADER_SIZE, &bytes, error));
    const size_t header = bytes.data[0] | (size_t)bytes.data[1] << 8 | (size_t)bytes.data[2] << 16;
    BG_TRY(take_stored(stream, header / 2, &bytes, error));
    if (header % 2 == 1) {
        bg_buffer_append(&stream->plain, bytes.data, bytes.size);
        return bg_buffer_check(&stream->plain, error);
    }
    return bg_decompress_unsized(stream->source->codec, bytes, stream->source->chunk_size, &stream->plain,
                                 error);
}

static bool has_more(const bg_orc_stream *stream) {
    return stream->unread.size > 0 || stream->stored_position < stream->stored.size;
}

bergy_status bg_orc_stream_refill(bg_orc_stream *stream, size_t size, bergy_error *error) {
    if (stream->at && !has_more(stream)) {
        return BERGY_OK;
    }
    bg_buffer *plain = &stream->plain;
    drop_front(plain, plain->size - bg_orc_stream_held(stream));
    stream->at = stream->end = NULL;
    while (plain->size < size && has_more(stream)) {
        BG_TRY(stream->source->codec == BG_CODEC_NONE ? read_more(stream, plain, error)
                                                      : add_chunk(stream, error));
    }

    uint8_t *padding = bg_buffer_reserve(plain, BG_BLOCK_PADDING);
    BG_TRY_ALLOC(padding, error);
    memset(padding, 0, BG_BLOCK_PADDING);
    stream->at = plain->data;
    stream->end = padding;
    return BERGY_OK;
}

bergy_status bg_orc_stream_require(bg_orc_stream *stream, size_t size, bergy_error *error) {
    if (size < SMALLEST_REQUIRED_SIZE) {
        return BERGY_OK;
    }
    BG_TRY(bg_orc_stream_want(stream, size, error));
    return bg_orc_stream_held(stream) >= size ? BERGY_OK : bg_orc_fail_damaged(error);
}

bergy_status bg_orc_stream_read(bg_orc_stream *stream, void *to, size_t size, bergy_error *error) {
    for (size_t done = 0; done < size;) {
        BG_TRY(bg_orc_stream_want(stream, 1, error));
        const size_t count = BG_MIN(bg_orc_stream_held(stream), size - done);
        if (count == 0) {
            return bg_orc_fail_damaged(error);
        }
        if (to) {
            memcpy((uint8_t *)to + done, stream->at, count);
        }
        stream->at += count;
        done += count;
    }
    return BERGY_OK;
}

void bg_orc_stream_release(bg_orc_stream *stream) {
    bg_buffer_release(&stream->plain);
    bg_buffer_release(&stream->stored);
    *stream = (bg_orc_stream){0};
}

static bergy_status keep_whole(bg_orc_stream *stream, bg_arena *arena, bg_bytes *message,
                               bergy_error *error) {
    const size_t limit = bg_max_expanded_size((size_t)stream->unread.size);
    if ((size_t)stream->unread.size <= limit) {
        BG_TRY(bg_orc_stream_refill(stream, limit, error));
    }
    if (has_more(stream)) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "its metadata has more than the limit of %zu bytes", limit);
    }
    *message = bg_buffer_bytes(&stream->plain);
    BG_TRY_ALLOC(bg_arena_keep_bytes(arena, message), error);
    return BERGY_OK;
}

bergy_status bg_orc_read_message(const bg_orc_source *source, bg_orc_range range, bg_arena *arena,
                                 bg_bytes *message, bergy_error *error) {
    bg_orc_stream stream = {source, range};
    const bergy_status status = keep_whole(&stream, arena, message, error);
    bg_orc_stream_release(&stream);
    return status;
}
