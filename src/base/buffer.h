/* Growing bytes on the heap. A zeroed buffer is ready. It remembers a failed allocation, so append
 * freely and check once. */
#ifndef BG_BASE_BUFFER_H
#define BG_BASE_BUFFER_H

#include "base/arena.h"
#include "base/varint.h"

typedef struct bg_buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
} bg_buffer;

bool bg_buffer_grow(bg_buffer *buffer, size_t extra);

/* Room for `extra` bytes at the end, or NULL. Write there, then add to `size`. */
static inline uint8_t *bg_buffer_reserve(bg_buffer *buffer, size_t extra) {
    const bool has_room = extra < buffer->capacity - buffer->size || bg_buffer_grow(buffer, extra);
    return has_room ? buffer->data + buffer->size : NULL;
}

static inline void bg_buffer_append(bg_buffer *buffer, const void *data, size_t size) {
    uint8_t *end = bg_buffer_reserve(buffer, size);
    if (end && data) {
        memcpy(end, data, size);
        buffer->size += size;
    }
}

static inline void bg_buffer_append_byte(bg_buffer *buffer, uint8_t byte) {
    bg_buffer_append(buffer, &byte, 1);
}

static inline void bg_buffer_append_text(bg_buffer *buffer, const char *text) {
    bg_buffer_append(buffer, text, strlen(text));
}

static inline void bg_buffer_append_varint(bg_buffer *buffer, uint64_t value) {
    uint8_t *end = bg_buffer_reserve(buffer, BG_VARINT_MAX_SIZE);
    if (end) {
        buffer->size += bg_varint_write(end, value);
    }
}

BG_PRINTF(2, 3) void bg_buffer_append_format(bg_buffer *buffer, const char *format, ...);

static inline bg_bytes bg_buffer_bytes(const bg_buffer *buffer) {
    return bg_bytes_of(buffer->data, buffer->size);
}

static inline bergy_status bg_buffer_check(const bg_buffer *buffer, bergy_error *error) {
    return buffer->failed ? BG_FAIL_MEMORY(error) : BERGY_OK;
}

/* Both release the buffer, and give its content as text: on the heap, or in an arena. NULL if it failed. */
char *bg_buffer_detach(bg_buffer *buffer);
char *bg_buffer_move_to_arena(bg_buffer *buffer, bg_arena *arena);

void bg_buffer_release(bg_buffer *buffer);

#endif
