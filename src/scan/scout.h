/* A scout goes ahead through one part of a file, reading only a few columns, and tells by position which
 * rows are worth reading whole: those that pass its reader's filter, and then a judge. */
#ifndef BG_SCAN_SCOUT_H
#define BG_SCAN_SCOUT_H

#include "scan/slice.h"

/* Clears the rows that it rejects from a mask of the batch. */
typedef bergy_status (*bg_batch_judge)(void *context, const bg_column *batch, uint64_t *rows,
                                       bergy_error *error);

/* Set the first four members of a zeroed one. */
typedef struct bg_scout {
    bg_file_reader *file;
    size_t part_index;
    bg_batch_judge judge;
    void *context;

    bg_part *part; /* opened when first needed */
    bg_slice_sizer sizer;
    bg_slice ahead; /* the last slice, with no batch; its selection is the verdict */
    bool is_at_end;
} bg_scout;

/* As bg_sieve's `sift`. Each call starts at or after the end of the one before. */
bergy_status bg_scout_sift(bg_scout *scout, int64_t first_position, size_t row_count, uint64_t *rows,
                           bergy_error *error);

/* Frees what the scout holds, and puts it before the first row again. */
void bg_scout_reset(bg_scout *scout);

#endif
