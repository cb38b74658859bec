/* Makes column chunks of what a file does not store: nulls, or the numbers that its rows inherit. */
#ifndef BG_FORMAT_PARQUET_COPY_FILLED_H
#define BG_FORMAT_PARQUET_COPY_FILLED_H

#include "format/parquet/copy/source.h"

/* For any leaf of an optional column. */
bergy_status bg_fill_with_nulls(size_t row_count, bg_chunk_writer *to, bergy_error *error);

/* Row i of the group inherits `first + step * i`. */
typedef struct bg_inheritance {
    uint64_t first;
    uint64_t step;
} bg_inheritance;

/* For a column of optional longs: each kept row gets its stored value, or else the one that it inherits. */
bergy_status bg_fill_with_inherited(const bg_chunk_source *source, bg_inheritance inheritance,
                                    bg_chunk_writer *to, bergy_error *error);

#endif
