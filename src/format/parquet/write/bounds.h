/* Statistics in Parquet's form: a column chunk's own, and the column index over its pages. */
#ifndef BG_FORMAT_PARQUET_WRITE_BOUNDS_H
#define BG_FORMAT_PARQUET_WRITE_BOUNDS_H

#include "format/parquet/write/layout.h"
#include "format/parquet/write/statistics.h"
#include "format/parquet/write/thrift.h"

void bg_put_statistics(bg_thrift_writer *writer, int id, const bg_parquet_leaf *leaf,
                       const bg_written_statistics *statistics);

/* Nothing for a leaf that has no shapes. */
void bg_put_extent(bg_thrift_writer *writer, int id, const bg_extent *extent);

/* Zeroed is empty. The buffers hold the encoded items of the index's lists. */
typedef struct bg_column_index_builder {
    size_t page_count;
    bool is_impossible; /* a page has values, but no bounds that can be written */
    bool has_risen;
    bool has_fallen;
    bg_written_statistics previous; /* the last page's bounds, as written */
    bg_buffer null_pages;
    bg_buffer lower_bounds;
    bg_buffer upper_bounds;
    bg_buffer null_counts;
    bg_buffer nan_counts;
    bg_buffer copied; /* in place of all these: the whole index of the same pages in another file */
} bg_column_index_builder;

bergy_status bg_column_index_add_page(bg_column_index_builder *index, const bg_parquet_leaf *leaf,
                                      const bg_written_statistics *page, bergy_error *error);

/* Appends the index, or nothing when the chunk can have none. */
void bg_column_index_append(const bg_column_index_builder *index, const bg_parquet_leaf *leaf, bg_buffer *to);
void bg_column_index_builder_release(bg_column_index_builder *index);

#endif
