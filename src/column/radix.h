/* Puts rows in the order of their sort keys, in memory and on all threads. Equal keys keep their order. */
#ifndef BG_COLUMN_RADIX_H
#define BG_COLUMN_RADIX_H

#include "column/gather.h"

typedef struct bg_radix_entry {
    uint64_t window; /* some bytes of its key */
    bg_row_place place;
} bg_radix_entry;

/* What sorting takes for each row. */
#define BG_RADIX_ROW_MEMORY (2 * sizeof(bg_radix_entry))

/* For spans of keys from sort_key.h, none empty, with fewer than 2^32 rows in all. Writes an entry for each
 * row, in order; a place is the number of a span, and a row of its column. */
bergy_status bg_radix_sort(const bg_span *keys, size_t span_count, bg_radix_entry *entries,
                           bergy_error *error);

#endif
