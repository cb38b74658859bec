/* Reads the rows of one leaf in order, and builds from its levels the lists and structs above it. Pages
 * with no selected row are neither read nor decompressed. */
#ifndef BG_FORMAT_PARQUET_READ_CURSOR_H
#define BG_FORMAT_PARQUET_READ_CURSOR_H

#include "format/parquet/read/chunk.h"

/* What a cursor builds: the column of `field`, and those of the `depth - 1` fields above it. */
typedef struct bg_leaf_plan {
    const bg_stored_field *leaf;
    const bg_stored_field *field; /* the leaf, or one above it that needs only its levels */
    size_t depth;
    bool reads_values;
    bg_conversion conversion;
} bg_leaf_plan;

/* Set the first three members of a zeroed one. */
typedef struct bg_cursor {
    const bg_leaf_plan *plan;
    bg_chunk_reader *chunk;
    bool wants_codes;

    bg_page page;
    size_t entries_left; /* in the page */
    bool has_decoders;
    bg_rle_decoder repetition;
    bg_rle_decoder definition;
    bg_value_source values;

    int64_t row;         /* how many have begun */
    double text_per_row; /* in the last read */
} bg_cursor;

/* Rows of a row group, which do not start before the end of those read last. */
typedef struct bg_row_request {
    int64_t first;
    size_t count;
    const uint64_t *selection; /* NULL for all */
    size_t selected_count;
    size_t size_limit; /* of a buffer */
} bg_row_request;

/* Fills the buffers, length and null count of `columns`, the deepest first. Those of lists and structs
 * have their layout already. When the limit is the cause of a failure, it sets `*is_over_limit`. */
bergy_status bg_cursor_read(bg_cursor *cursor, const bg_row_request *rows, bg_column *const *columns,
                            bool *is_over_limit, bergy_error *error);

/* Frees what the cursor holds, and puts it before the first row again. */
void bg_cursor_reset(bg_cursor *cursor);

#endif
