/* An open Parquet file: its footer, its schema, and its bytes. Any thread may fetch from it. */
#ifndef BG_FORMAT_PARQUET_READ_FILE_H
#define BG_FORMAT_PARQUET_READ_FILE_H

#include "format/parquet/read/transcode.h"
#include "format/reader.h"

/* Bytes of a file, and where they start in it. */
typedef struct bg_window {
    bg_held_bytes held;
    int64_t offset;
} bg_window;

typedef struct bg_parquet_file {
    bg_input *input;
    bg_read_counters *counters;
    bg_window tail; /* holds the footer, and all of a small file */

    bg_arena arena;
    bg_footer footer; /* each row group has a chunk for each column, and their rows add up in 63 bits */
    bg_stored_schema schema;
} bg_parquet_file;

/* Takes the input into a zeroed `file`, which the caller closes on failure too. */
bergy_status bg_parquet_file_open(bg_parquet_file *file, bg_input *input, bg_read_counters *counters,
                                  bergy_error *error);
void bg_parquet_file_close(bg_parquet_file *file);

bool bg_parquet_file_holds(const bg_parquet_file *file, bg_file_range range);

/* What a window has from an offset on, which may be nothing. */
bg_bytes bg_window_from(const bg_window *window, int64_t offset);

/* A range that the window covers. */
bg_bytes bg_window_part(const bg_window *window, bg_file_range range);

/* Makes a window, which may be zeroed, cover a range. It reads only what the window does not have, and
 * then up to `ahead` bytes more. */
bergy_status bg_parquet_file_fetch(const bg_parquet_file *file, bg_file_range range, int64_t ahead,
                                   bg_window *window, bergy_error *error);

#endif
