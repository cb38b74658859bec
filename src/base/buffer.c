#include "base/buffer.h"

#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>

#define SMALLEST_CAPACITY ((size_t)128)

bool bg_buffer_grow(bg_buffer *buffer, size_t extra) {
    if (buffer->failed || extra > SIZE_MAX / 4) {
        buffer->failed = true;
        return false;
    }

    const size_t doubled = BG_MAX(buffer->capacity * 2, SMALLEST_CAPACITY);
    const size_t capacity = BG_MAX(buffer->size + extra + 1, doubled);
    uint8_t *data = bg_realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void bg_buffer_append_format(bg_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *end = length < 0 ? NULL : (char *)bg_buffer_reserve(buffer, (size_t)length + 1);
    va_start(arguments, format);
    if (end && vsnprintf(end, (size_t)length + 1, format, arguments) == length) {
        buffer->size += (size_t)length;
    } else {
        buffer->failed = true;
    }
    va_end(arguments);
}

char *bg_buffer_detach(bg_buffer *buffer) {
    bg_buffer_append_byte(buffer, 0);
    if (buffer->failed) {
        bg_buffer_release(buffer);
    }
    char *text = (char *)buffer->data;
    *buffer = (bg_buffer){0};
    return text;
}

char *bg_buffer_move_to_arena(bg_buffer *buffer, bg_arena *arena) {
    char *text = buffer->failed ? NULL : bg_arena_copy(arena, buffer->data, buffer->size);
    bg_buffer_release(buffer);
    return text;
}

void bg_buffer_release(bg_buffer *buffer) {
    bg_free(buffer->data);
    *buffer = (bg_buffer){0};
}
