/* Finds where bytes repeat those one record earlier: the high bytes of numbers, and the lengths and fixed
 * parts of texts of one length. That needs no search, so it is several times faster than a codec's own. */
#ifndef BG_FORMAT_CODEC_RECORDS_REPEATS_H
#define BG_FORMAT_CODEC_RECORDS_REPEATS_H

#include "base/bytes.h"

/* With its headers, a block stays under zstd's limit of 128 KiB. */
#define BG_RECORDS_BLOCK_SIZE (126 * BG_KIB)
#define BG_MIN_REPEAT 3
#define BG_MAX_REPEAT_COUNT (BG_RECORDS_BLOCK_SIZE / (BG_MIN_REPEAT + 1))
#define BG_MAX_RECORD_SIZE ((size_t)UINT16_MAX)

/* Of one block. Repeat i is from edge 2i up to edge 2i + 1, and has a literal byte before it. */
typedef struct bg_repeats {
    size_t count;
    uint32_t edges[2 * BG_MAX_REPEAT_COUNT + 64];
} bg_repeats;

/* Of the block of `size` bytes at `start`. A `record_size` of 0 finds none. */
void bg_repeats_find(const uint8_t *data, size_t start, size_t size, size_t record_size, bg_repeats *repeats);

#define BG_MAX_EVEN_RECORD_SIZE 16

/* After `skipped` bytes come `count` records, each of which repeats all but its first bytes. */
typedef struct bg_even_repeats {
    size_t skipped;
    size_t count;
    size_t literal_size;
    size_t record_size;
} bg_even_repeats;

/* Of a block that starts after the first record. The count is 0 where such repeats would miss much. */
bg_even_repeats bg_repeats_find_even(const uint8_t *data, size_t start, size_t size, size_t record_size);

#endif
