/* A new column from rows of many others. */
#ifndef BG_COLUMN_GATHER_H
#define BG_COLUMN_GATHER_H

#include "column/builder.h"

typedef struct bg_row_place {
    uint32_t column;
    uint32_t row;
} bg_row_place;

/* The columns, at least one, have one type. Fills a zeroed column, which the caller releases even after a
 * failure. It may share the buffers of the others. */
bergy_status bg_column_gather(const bg_column *const *columns, size_t column_count, const bg_row_place *rows,
                              size_t count, bg_column *gathered, bergy_error *error);

#endif
