/* The reader of Parquet files. See format/reader.h. Its errors do not name the file. */
#ifndef BG_FORMAT_PARQUET_READ_READER_H
#define BG_FORMAT_PARQUET_READ_READER_H

#include "format/reader.h"

/* Both take the input, and close it on failure too. */

/* Reads a table's file. */
bergy_status bg_parquet_open(bg_input *input, const bg_file_request *request, bg_read_counters *counters,
                             bg_file_reader **reader, bergy_error *error);

/* Reads all of any file, with its own types. The schema lives in the arena, and outlives the reader. */
bergy_status bg_parquet_open_plain(bg_input *input, bg_arena *arena, bg_arrow_field *schema,
                                   bg_read_counters *counters, bg_file_reader **reader, bergy_error *error);

#endif
