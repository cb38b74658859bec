/* Where values stand among all of a column's, judged by a sample. This spreads any column evenly over 16
 * bits, whatever its type, range and skew. The same rows always give the same sample. */
#ifndef BG_COLUMN_QUANTILES_H
#define BG_COLUMN_QUANTILES_H

#include "base/buffer.h"
#include "column/sort_key.h"

/* Zeroed is empty. Every part that it is given must be of one kind. */
typedef struct bg_quantiles {
    bg_buffer sample; /* keys, each after its size */
    size_t sample_count;
    unsigned halvings;    /* of the share of rows that are taken */
    size_t skipped_count; /* the rows before the next one to take */
    uint64_t draw_count;

    /* Once settled: the sample's distinct values, in order. */
    struct bg_quantile *steps;
    uint64_t *windows; /* their keys after the shared prefix */
    size_t step_count;
    bg_bytes prefix;
    uint16_t null_rank;
} bg_quantiles;

bergy_status bg_quantiles_observe(bg_quantiles *quantiles, bg_key_part part, bergy_error *error);
bergy_status bg_quantiles_settle(bg_quantiles *quantiles, bergy_error *error);

/* Writes a rank for each row. Any thread may call it. */
bergy_status bg_quantiles_rank(const bg_quantiles *quantiles, bg_key_part part, uint16_t *ranks,
                               bergy_error *error);

void bg_quantiles_release(bg_quantiles *quantiles);

#endif
