/* Position deletes: those of one delete file, and those of one data file. */
#ifndef BG_SCAN_DELETES_POSITIONS_H
#define BG_SCAN_DELETES_POSITIONS_H

#include "column/builder.h"
#include "scan/read.h"

/* Zeroed is empty. */
typedef struct bg_position_file {
    bg_pile positions;
    bg_buffer stretches; /* of positions in one data file, by its path */
    bg_arena paths;
} bg_position_file;

/* Fills a zeroed one, which the caller releases on failure too. */
bergy_status bg_position_file_load(const bg_read_request *request, const bergy_file *file,
                                   bg_position_file *loaded, bergy_error *error);
void bg_position_file_release(bg_position_file *loaded);

/* Adds the positions that it has for a data file to a pile of int64_t. */
bergy_status bg_position_file_collect(const bg_position_file *loaded, const char *path, bg_pile *positions,
                                      bergy_error *error);

void bg_positions_sort(bg_pile *positions);

/* Clears sorted positions from a mask of the `count` that start at `first`. */
void bg_positions_clear_rows(const bg_pile *positions, int64_t first, size_t count, uint64_t *rows);

#endif
