/* How data files spread over sizes and partitions. */
#ifndef BG_HEALTH_SPREAD_H
#define BG_HEALTH_SPREAD_H

#include <bergy/health.h>

#include "manifest/manifest_list.h"

#define BG_SIZE_RANGE_COUNT 16

/* Starts zeroed. One partition may be listed several times, until it is finished. */
typedef struct bg_spread {
    bergy_file_tally sizes[BG_SIZE_RANGE_COUNT];
    bergy_file_tally *partitions;
    size_t partition_count;
} bg_spread;

/* `partition` is its path, which is copied. */
bergy_status bg_spread_add(bg_spread *spread, const bergy_file *file, const char *partition, bg_arena *arena,
                           bergy_error *error);
/* The part's arena must last as long as the whole. */
bergy_status bg_spread_absorb(bg_spread *whole, const bg_spread *part, bg_arena *arena, bergy_error *error);
/* What it gives points into the spread. */
bergy_file_spread bg_spread_finish(bg_spread *spread);

#endif
