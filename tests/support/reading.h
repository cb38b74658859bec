/* Reads data files as a scan does, with no table around them, and shows rows as text. */
#ifndef BG_SUPPORT_READING_H
#define BG_SUPPORT_READING_H

#include "scan/read.h"
#include "write/write.h"

/* A read of one file. Change its members before running it. */
typedef struct test_reading {
    bg_read_request request;
    bg_scan_task task;
    bg_read_counters counters;
} test_reading;

/* A struct from its fields' JSON, with ' for each ". Everything here lives in the test arena. */
const bg_type *test_struct_of(const char *fields);

/* Returns the first file that the rows are written to. */
bergy_file *test_write_rows(const bg_write_request *request, const bg_column *rows);

/* Returns the path of a new Parquet file. `settings` are keys after "write.parquet.", each followed by its
 * value, and then NULL. */
const char *test_write_file(const bg_type *schema, const bg_column *rows, const char *const *settings);

/* The filter may be NULL. */
const bg_expr *test_bind(const bg_type *schema, const char *filter);
test_reading *test_reading_of(const char *path, const bg_type *schema, const char *filter);

/* Gives each batch to `consume`, which may be NULL. Failures are in test_error. */
bergy_status test_read_batches(test_reading *reading, void (*consume)(void *context, const bg_column *batch),
                               void *context);

/* Such as "{1,null} {2,[a,b]}". The read must succeed. */
const char *test_read_text(test_reading *reading);

/* Runs `check` at each level of kernels that the CPU has, and leaves the highest in force. */
void test_each_simd_level(void (*check)(void));

#endif
