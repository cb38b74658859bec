/* The layout of Roaring's portable format. A set is a list of 32-bit bitmaps, and each of those a list of
 * containers, of 65,536 positions each. */
#ifndef BG_ROARING_FORMAT_H
#define BG_ROARING_FORMAT_H

#include <stddef.h>
#include <stdint.h>

#define COOKIE_WITHOUT_RUNS 12346
#define COOKIE_WITH_RUNS 12347
/* A bitmap that has runs lists its containers' offsets only from this many on. */
#define FEWEST_WITH_OFFSETS 4
#define LARGEST_ARRAY 4096
#define CONTAINER_BITS 16
#define CONTAINER_SPAN ((size_t)1 << CONTAINER_BITS)
#define VALUE_SIZE sizeof(uint16_t)
#define PAIR_SIZE (2 * VALUE_SIZE)

typedef enum container_kind {
    ARRAY,
    BITSET,
    RUNS, /* pairs of a start, and how many follow it */
} container_kind;

#endif
