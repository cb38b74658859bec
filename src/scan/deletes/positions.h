/* Position deletes: those of a run of delete files, and those of one data file. */
#ifndef BG_SCAN_DELETES_POSITIONS_H
#define BG_SCAN_DELETES_POSITIONS_H

#include "column/builder.h"
#include "scan/read.h"

/* Zeroed is empty. */
typedef struct bg_position_run {
    struct bg_position_file *files;
    size_t file_count;
    bg_buffer stretches; /* of positions in one data file, from all the files, by its path */
} bg_position_run;

/* Initialise, load each file, on any thread, and seal. Release the run on failure too. */
bergy_status bg_position_run_init(bg_position_run *loaded, size_t file_count, bergy_error *error);
bergy_status bg_position_run_load(bg_position_run *loaded, const bg_read_request *request,
                                  const bergy_file *file, size_t place, bergy_error *error);
bergy_status bg_position_run_seal(bg_position_run *loaded, bergy_error *error);
void bg_position_run_release(bg_position_run *loaded);

/* Adds to a pile of int64_t the positions that the files from `first_place` on have for a data file. */
bergy_status bg_position_run_collect(const bg_position_run *loaded, const char *path, size_t first_place,
                                     bg_pile *positions, bergy_error *error);

void bg_positions_sort(bg_pile *positions);

/* Clears sorted positions from a mask of the `count` that start at `first`. */
void bg_positions_clear_rows(const bg_pile *positions, int64_t first, size_t count, uint64_t *rows);

#endif
