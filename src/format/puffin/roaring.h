/* Sets of 64-bit positions in Roaring's portable format, used where they lie. */
#ifndef BG_FORMAT_PUFFIN_ROARING_H
#define BG_FORMAT_PUFFIN_ROARING_H

#include "base/buffer.h"

/* Zeroed is empty. */
typedef struct bg_roaring {
    bg_buffer containers;
    uint64_t cardinality;
} bg_roaring;

/* Checks all of the bytes, which must outlive the zeroed set. The caller releases that on failure too. */
bergy_status bg_roaring_open(bg_bytes bytes, bg_roaring *set, bergy_error *error);

/* Clears the set's members from a mask of the `count` positions that start at `first`. */
void bg_roaring_clear_rows(const bg_roaring *set, uint64_t first, size_t count, uint64_t *rows);

void bg_roaring_release(bg_roaring *set);

/* Appends the set of the rows that a mask selects. */
void bg_roaring_append(bg_buffer *out, const uint64_t *rows, size_t count);

#endif
