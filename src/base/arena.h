/* Many small allocations that are freed together. A zeroed arena is ready, and is for one thread.
 * Everything returns NULL on failure only. */
#ifndef BG_BASE_ARENA_H
#define BG_BASE_ARENA_H

#include "base/bytes.h"
#include "base/error.h"

typedef struct bg_arena {
    struct bg_arena_chunk *chunks;
    uint8_t *next;
    size_t remaining;
    size_t total_size;
} bg_arena;

/* Zeroed, and aligned to 8 bytes. */
void *bg_arena_alloc(bg_arena *arena, size_t count, size_t size);
#define BG_NEW(arena, type, count) ((type *)bg_arena_alloc((arena), (count), sizeof(type)))

/* A copy with a zero byte after it, so that it serves as text too. */
void *bg_arena_copy(bg_arena *arena, const void *data, size_t size);
char *bg_arena_text(bg_arena *arena, const char *text);
BG_PRINTF(2, 3) char *bg_arena_format(bg_arena *arena, const char *format, ...);

/* Points bytes, unless they are NULL, at a copy. False when out of memory. */
static inline bool bg_arena_keep_bytes(bg_arena *arena, bg_bytes *bytes) {
    if (!bytes->data) {
        return true;
    }
    bytes->data = bg_arena_copy(arena, bytes->data, bytes->size);
    return bytes->data;
}

/* Room for one more zeroed item after `count`, in an array that only this function has allocated. */
void *bg_arena_grow(bg_arena *arena, void *items, size_t count, size_t size);

/* A copy of any array, with one more zeroed item at its end. */
void *bg_arena_extend(bg_arena *arena, const void *items, size_t count, size_t size);

/* Takes over memory from the heap, whose first bytes are spare. */
#define BG_ARENA_SPARE_SIZE sizeof(void *)
void bg_arena_adopt(bg_arena *arena, void *memory, size_t size);

/* Moves all of `from`'s memory into `to`. */
void bg_arena_absorb(bg_arena *to, bg_arena *from);

/* Frees everything, and leaves the arena ready. */
void bg_arena_release(bg_arena *arena);

#endif
