/* Counts and exact bounds of a page, a column chunk or a file's column, and the shortening of bounds. */
#ifndef BG_FORMAT_PARQUET_WRITE_STATISTICS_H
#define BG_FORMAT_PARQUET_WRITE_STATISTICS_H

#include "column/builder.h"
#include "spec/value.h"
#include "spec/wkb.h"

/* Zeroed is empty. Bounds leave NaN out, and order values as bg_value_compare does. */
typedef struct bg_written_statistics {
    int64_t value_count; /* with the nulls */
    int64_t null_count;
    int64_t nan_count;
    bool has_bounds;
    bg_value lower;
    bg_value upper;
    bg_buffer lower_bytes;
    bg_buffer upper_bytes;
    bg_extent extent; /* of shapes, which have no bounds, as variants have none */
} bg_written_statistics;

/* Widens the bounds, and counts NaNs, over values of which none is null. A decimal may be narrowed to 4 or 8
 * bytes. These four return false when out of memory. */
bool bg_statistics_add(bg_written_statistics *statistics, const bg_type *type, bg_span values);
bool bg_statistics_add_coded(bg_written_statistics *statistics, const bg_type *type,
                             const bg_column *dictionary, const uint32_t *codes, size_t count);
bool bg_statistics_widen(bg_written_statistics *statistics, const bg_type *type, const bg_value *lower,
                         const bg_value *upper);
bool bg_statistics_merge(bg_written_statistics *statistics, const bg_type *type,
                         const bg_written_statistics *other);

/* Leaves it zeroed. */
void bg_statistics_release(bg_written_statistics *statistics);

/* Bounds of at most `length` code points for a string, or bytes for a binary; other types stay whole. */
bg_bytes bg_shorten_lower_bound(const bg_type *type, bg_bytes bound, size_t length);

/* Appends the bound. False, with nothing appended, when no value that short is above it. */
bool bg_shorten_upper_bound(const bg_type *type, bg_bytes bound, size_t length, bg_buffer *to);

#endif
