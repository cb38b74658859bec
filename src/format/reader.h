/* What the reader of a data file format gives to a scan. It starts no threads, but splits its work:
 *
 * - A file has parts, such as row groups, which can be read at the same time.
 * - A part yields slices: runs of rows, with those selected that the filter keeps.
 * - A part has lanes, such as columns. Each fills in its share of every slice's batch, in order.
 *
 * Selecting and each lane run on one thread at a time, and may all be at different slices. */
#ifndef BG_FORMAT_READER_H
#define BG_FORMAT_READER_H

#include "column/arrow_field.h"
#include "expr/expr.h"
#include "spec/data_file.h"
#include "spec/name_mapping.h"
#include "storage/storage.h"

/* The live form of bergy_read_metrics. */
typedef struct bg_read_counters {
    _Atomic int64_t files_opened;
    _Atomic int64_t row_groups_read;
    _Atomic int64_t row_groups_skipped_by_statistics;
    _Atomic int64_t row_groups_skipped_by_dictionary;
    _Atomic int64_t row_groups_skipped_by_bloom_filter;
    _Atomic int64_t rows_skipped_by_page_index;
    _Atomic int64_t rows_read;
    _Atomic int64_t rows_returned;
    _Atomic int64_t bytes_read;
} bg_read_counters;

/* What to read of a table's file. All that it points to outlives the reader. */
typedef struct bg_file_request {
    const bergy_file *file;
    const bg_type *schema; /* the whole struct to which the filter is bound */
    const bg_expr *filter;
    const bg_type *projection;
    const bg_arrow_field *output; /* the projection's Arrow form */
    const bg_name_mapping *name_mapping;
} bg_file_request;

static inline bergy_status bg_fail_without_ids(const char *column, bergy_error *error) {
    return BG_FAIL(error, BERGY_CORRUPT,
                   "column '%s' cannot be found: the file lacks field ids, and the table has no name mapping "
                   "for it (the property schema.name-mapping.default)",
                   column);
}

typedef struct bg_slice {
    int64_t first_position; /* of its first row, in the file */
    size_t row_count;
    size_t selected_count;
    bg_block *selection; /* NULL when all rows are selected */

    bg_column batch; /* of the selected rows */
    /* Set, in place of a failure, when a column outgrows its bound. The part must then be rewound. */
    atomic_bool is_too_large;
} bg_slice;

/* Takes rows out by their positions, as deletes do. Every format asks it about each run of rows that it
 * may select, in order, and before it cuts them to the bounds: see format/selecting.h. */
typedef struct bg_sieve {
    bergy_status (*sift)(struct bg_sieve *sieve, int64_t first_position, size_t row_count, uint64_t *rows,
                         bergy_error *error);
    bool applies_filter; /* it lets through only rows that match, so they need not be tested again */
} bg_sieve;

typedef struct bg_slice_bounds {
    size_t row_count;
    size_t selected_count; /* later rows are dropped, since nobody wants them */
    bg_sieve *sieve;       /* or NULL */
} bg_slice_bounds;

/* A format's own state follows the fields of these two. */
typedef struct bg_part {
    size_t lane_count; /* the costliest come first */
    size_t row_size;   /* a guess at the bytes of a decoded row */
    size_t size;       /* a guess at those of all its rows */
    bool is_exhausted;
} bg_part;

typedef struct bg_file_reader {
    const struct bg_file_format_reader *format;
    const char *location;
    size_t part_count; /* without those that statistics rule out; the same for any projection */
} bg_file_reader;

typedef struct bg_file_format_reader {
    /* A guess at the memory that a part works in. */
    size_t (*part_memory)(const bg_file_reader *file, size_t index);
    /* Sets `*part` on failure too, unless to NULL. */
    bergy_status (*open_part)(bg_file_reader *file, size_t index, bg_part **part, bergy_error *error);

    /* Fills a zeroed slice. It has no selected rows only at the part's end. */
    bergy_status (*select)(bg_part *part, bg_slice_bounds bounds, bg_slice *slice, bergy_error *error);
    bergy_status (*read_lane)(bg_part *part, size_t lane, bg_slice *slice, bergy_error *error);
    /* Completes the batch after all lanes, on any thread. */
    bergy_status (*finish)(const bg_part *part, bg_slice *slice, bergy_error *error);
    /* While nothing else runs: makes the next slice start where an earlier one did. */
    void (*rewind)(bg_part *part, int64_t position);

    void (*close_part)(bg_part *part);
    void (*close)(bg_file_reader *file);
} bg_file_format_reader;

#endif
