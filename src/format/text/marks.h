/* Finding the few bytes that give text its structure, 64 at a time.
 *
 * Here and in the readers, text is *padded* when BG_BLOCK_PADDING bytes after its end may be read. */
#ifndef BG_FORMAT_TEXT_MARKS_H
#define BG_FORMAT_TEXT_MARKS_H

#include "column/builder.h"

#define BG_MARKED_BYTE_COUNT 4

/* A bitmap of where padded text has one of some bytes, which may repeat. Its end is marked too.
 * It lives in `memory`. NULL when out of memory. */
const uint64_t *bg_mark_bytes(bg_bytes text, const uint8_t wanted[BG_MARKED_BYTE_COUNT], bg_pile *memory);

typedef struct bg_mark_cursor {
    const uint64_t *marks;
    size_t base;
    uint64_t unseen;
} bg_mark_cursor;

static inline bg_mark_cursor bg_marks_from(const uint64_t *marks, size_t position) {
    return (bg_mark_cursor){marks, position / 64 * 64, marks[position / 64] & (UINT64_MAX << position % 64)};
}

/* The position of the next mark. Not to be called again after it gave the end. */
static inline size_t bg_next_mark(bg_mark_cursor *cursor) {
    while (!cursor->unseen) {
        cursor->base += 64;
        cursor->unseen = cursor->marks[cursor->base / 64];
    }
    const size_t position = cursor->base + (size_t)__builtin_ctzll(cursor->unseen);
    cursor->unseen &= cursor->unseen - 1;
    return position;
}

/* A break is LF, CRLF or CR. */
int64_t bg_count_line_breaks(bg_bytes text);

bool bg_is_ascii(bg_bytes text);

#endif
