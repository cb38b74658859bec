/* The name of a new data file, and what its manifest entry says of its content. */
#ifndef BG_WRITE_NEW_FILE_H
#define BG_WRITE_NEW_FILE_H

#include "write/settings.h"

/* `number` tells apart the files of one write, which share `uuid`. NULL when out of memory. */
const char *bg_data_file_location(const bg_write_settings *settings, const bg_value *partition, size_t number,
                                  const char *uuid, bg_arena *arena);

/* Sets the counts, the split offsets and the metrics of a finished file. */
bergy_status bg_data_file_describe(const bg_write_settings *settings, const bg_parquet_progress *progress,
                                   bg_arena *arena, bergy_file *file, bergy_error *error);

#endif
