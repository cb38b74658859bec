/* New columns from the rows of others. Each fills a zeroed column, which the caller releases even after
 * a failure. */
#ifndef BG_COLUMN_TAKE_H
#define BG_COLUMN_TAKE_H

#include "column/builder.h"

/* The rows at some positions, in their order. */
bergy_status bg_column_take(const bg_column *column, const uint32_t *rows, size_t count, bg_column *taken,
                            bergy_error *error);

/* The rows of one or more spans of one type, in turn. A single span shares its column's values. */
bergy_status bg_column_concatenate(const bg_span *spans, size_t span_count, bg_column *joined,
                                   bergy_error *error);

#endif
