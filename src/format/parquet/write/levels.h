/* Shredding: the definition and repetition levels of one leaf, and its values that are not null. */
#ifndef BG_FORMAT_PARQUET_WRITE_LEVELS_H
#define BG_FORMAT_PARQUET_WRITE_LEVELS_H

#include "column/builder.h"
#include "format/parquet/write/layout.h"

typedef struct bg_shredded {
    size_t level_count;
    uint32_t *definitions; /* NULL when all are the highest */
    uint32_t *repetitions; /* NULL outside lists and maps */
    bg_span values;

    /* What those point into. */
    bg_pile levels;
    bg_column gathered;
} bg_shredded;

/* The rows of the leaf's column that lie under some rows of a batch. */
bg_span bg_leaf_span(const bg_parquet_leaf *leaf, bg_span rows);

/* Fills a zeroed `shredded`, which the caller releases even after a failure. */
bergy_status bg_shred(const bg_parquet_leaf *leaf, bg_span rows, bg_shredded *shredded, bergy_error *error);
void bg_shredded_release(bg_shredded *shredded);

#endif
