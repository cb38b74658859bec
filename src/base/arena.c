#include "base/arena.h"

#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>

#define ALIGNMENT ((size_t)8)
#define FIRST_CHUNK_SIZE (2 * BG_KIB)
#define LARGEST_CHUNK_SIZE BG_MIB

typedef struct bg_arena_chunk {
    struct bg_arena_chunk *next;
    uint8_t data[];
} bg_arena_chunk;

_Static_assert(sizeof(bg_arena_chunk) == BG_ARENA_SPARE_SIZE, "a chunk's header fits the spare bytes");

void bg_arena_adopt(bg_arena *arena, void *memory, size_t size) {
    bg_arena_chunk *chunk = memory;
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    arena->total_size += size;
}

static void *take_from_new_chunk(bg_arena *arena, size_t size) {
#ifdef BG_CHECK_MEMORY
    /* A chunk for each allocation lets the sanitizer see overruns. */
    const size_t usual_size = 0;
#else
    const size_t usual_size = BG_MIN(BG_MAX(arena->total_size, FIRST_CHUNK_SIZE), LARGEST_CHUNK_SIZE);
#endif
    const bool is_own_chunk = size > usual_size / 4;
    const size_t chunk_size = is_own_chunk ? size : usual_size;
    bg_arena_chunk *chunk = bg_malloc(sizeof *chunk + chunk_size);
    if (!chunk) {
        return NULL;
    }

    bg_arena_adopt(arena, chunk, chunk_size);
    if (!is_own_chunk) {
        arena->next = chunk->data + size;
        arena->remaining = chunk_size - size;
    }
    return chunk->data;
}

static void *take(bg_arena *arena, size_t size) {
    if (size > SIZE_MAX / 2) {
        return NULL;
    }
    size = (BG_MAX(size, (size_t)1) + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
    if (size > arena->remaining) {
        return take_from_new_chunk(arena, size);
    }

    void *memory = arena->next;
    arena->next += size;
    arena->remaining -= size;
    return memory;
}

void *bg_arena_alloc(bg_arena *arena, size_t count, size_t size) {
    size_t total;
    void *memory = BG_MULTIPLY_FITS(count, size, &total) ? take(arena, total) : NULL;
    return memory ? memset(memory, 0, total) : NULL;
}

void *bg_arena_copy(bg_arena *arena, const void *data, size_t size) {
    uint8_t *copy = size < SIZE_MAX ? take(arena, size + 1) : NULL;
    if (!copy) {
        return NULL;
    }
    if (size) {
        memcpy(copy, data, size);
    }
    copy[size] = 0;
    return copy;
}

char *bg_arena_text(bg_arena *arena, const char *text) {
    return bg_arena_copy(arena, text, strlen(text));
}

char *bg_arena_format(bg_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *text = length < 0 ? NULL : take(arena, (size_t)length + 1);
    if (!text) {
        return NULL;
    }

    va_start(arguments, format);
    const int written = vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return written == length ? text : NULL;
}

static void *copy_with_room(bg_arena *arena, const void *items, size_t count, size_t capacity, size_t size) {
    void *copy = bg_arena_alloc(arena, capacity, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

void *bg_arena_grow(bg_arena *arena, void *items, size_t count, size_t size) {
    /* The capacity is the next power of two, so it need not be stored. */
    const bool is_full = (count & (count - 1)) == 0;
    return is_full ? copy_with_room(arena, items, count, count ? count * 2 : 1, size) : items;
}

void *bg_arena_extend(bg_arena *arena, const void *items, size_t count, size_t size) {
    return copy_with_room(arena, items, count, count + 1, size);
}

void bg_arena_absorb(bg_arena *to, bg_arena *from) {
    bg_arena_chunk **last = &from->chunks;
    while (*last) {
        last = &(*last)->next;
    }
    *last = to->chunks;
    to->chunks = from->chunks;
    to->total_size += from->total_size;
    *from = (bg_arena){0};
}

void bg_arena_release(bg_arena *arena) {
    bg_arena_chunk *chunk = arena->chunks;
    *arena = (bg_arena){0};
    while (chunk) {
        bg_arena_chunk *next = chunk->next;
        bg_free(chunk);
        chunk = next;
    }
}
