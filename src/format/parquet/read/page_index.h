/* The page index of a column chunk: where its pages are, and their statistics. */
#ifndef BG_FORMAT_PARQUET_READ_PAGE_INDEX_H
#define BG_FORMAT_PARQUET_READ_PAGE_INDEX_H

#include "format/parquet/read/metadata.h"

typedef struct bg_page_location {
    int64_t offset;
    int64_t first_row;
} bg_page_location;

/* Offsets rise within the chunk, and rows from 0 within the row group. No pages means no index. */
typedef struct bg_offset_index {
    bg_page_location *pages; /* from bg_calloc */
    size_t page_count;
} bg_offset_index;

/* The caller frees the pages on failure too. */
bergy_status bg_offset_index_parse(bg_bytes bytes, bg_file_range chunk, int64_t row_count,
                                   bg_offset_index *index, bergy_error *error);

/* The page that holds a row. */
size_t bg_offset_index_find(const bg_offset_index *index, int64_t row);

typedef struct bg_page_statistics {
    bg_stored_statistics statistics;
    bool is_all_null;
} bg_page_statistics;

/* Fills an entry for each page, which borrows the bytes. */
bergy_status bg_column_index_parse(bg_bytes bytes, bg_page_statistics *pages, size_t page_count,
                                   bergy_error *error);

#endif
