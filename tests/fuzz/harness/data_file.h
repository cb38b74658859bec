/* Reading an input as a table's data file, which the targets of the three formats share. */
#ifndef BG_FUZZ_HARNESS_DATA_FILE_H
#define BG_FUZZ_HARNESS_DATA_FILE_H

#include "expr/filter.h"
#include "fuzz/harness/fuzz.h"
#include "spec/data_file.h"
#include "spec/name_mapping.h"

typedef struct fuzz_data_file {
    bergy_file file;
    const bg_type *schema;
    const bg_name_mapping *name_mapping;
    const bg_expr *filter;
} fuzz_data_file;

/* Takes a byte that chooses the kernels and the memory, a filter, a struct's type as text, and the file.
 * False when the type is bad. A bad filter keeps every row. */
bool fuzz_take_data_file(bg_bytes *input, bg_file_format format, fuzz_data_file *data);

/* The digests of rows, in their order. */
typedef struct fuzz_rows {
    bool is_whole; /* the read neither failed nor was stopped */
    bg_bytes all;
    bg_bytes matching; /* by the filter's definition, row by row */
} fuzz_rows;

/* Checks and touches all that it reads. */
fuzz_rows fuzz_read_rows(const fuzz_data_file *data, bool is_filtered);

/* Reads the file with and without its filter, and returns the second. Statistics that lie make a filter skip
 * rows, so the two must agree only if the file `is_honest`. */
fuzz_rows fuzz_check_filtering(const fuzz_data_file *data, bool is_honest);

/* The rows of a file that was read whole, as batches. */
void fuzz_stream_rows(const fuzz_data_file *data, struct ArrowArrayStream *stream);

#endif
