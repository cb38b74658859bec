/* How many rows a slice should span, and what becomes of its batch. */
#ifndef BG_SCAN_SLICE_H
#define BG_SCAN_SLICE_H

#include "format/reader.h"

/* Sizes the slices of one part, from its guess at first and then from the batches that it has made. */
typedef struct bg_slice_sizer {
    size_t batch_size;
    size_t row_size;
    int64_t rows_queued; /* selected, and not yet delivered */

    /* After a slice was too large, fewer rows are taken until its end, and then ever more. */
    size_t most_rows;
    int64_t careful_until;
} bg_slice_sizer;

bg_slice_sizer bg_slice_sizer_for(const bg_part *part);

/* The most rows for the next slice. */
size_t bg_slice_sizer_next(const bg_slice_sizer *sizer);

/* Notes a slice that has been selected, and returns a guess at the size of its batch. */
size_t bg_slice_sizer_take(bg_slice_sizer *sizer, const bg_slice *slice);

/* Notes the true size of a batch. */
void bg_slice_sizer_learn(bg_slice_sizer *sizer, const bg_slice *slice, size_t memory);

/* Notes that a slice was too large, and was dropped with all that were queued after it. */
void bg_slice_sizer_shrink(bg_slice_sizer *sizer, const bg_slice *slice);

size_t bg_slice_memory(const bg_slice *slice);

/* Moves the batch out, cut to at most `max_rows`. */
void bg_slice_move_batch(bg_slice *slice, size_t max_rows, bg_column *batch);

void bg_slice_release(bg_slice *slice);

#endif
