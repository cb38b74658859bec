/* The rows that a sorter has in memory, and their way out in order. Only the files of the sorter include it.
 */
#ifndef BG_COLUMN_HELD_ROWS_H
#define BG_COLUMN_HELD_ROWS_H

#include "column/sorter.h"

/* A cost is the memory that rows take while they are sorted. */
typedef struct bg_held_batch {
    bg_column rows;
    bg_column keys;
    bg_pile row_costs; /* uint32_t */
    size_t cost;
    /* The rows that leave next. */
    size_t start;
    size_t end;
} bg_held_batch;

/* Gives a batch that has its rows all the rest, and selects every row. Any thread may call it. */
bergy_status bg_held_batch_prepare(bg_held_batch *batch, const bg_key_maker *keys, bergy_error *error);
void bg_held_batch_release(bg_held_batch *batch);

/* Consecutive rows of the order. */
typedef struct bg_sorted_piece {
    bg_column rows; /* unless they were spilled */
    bg_spilled place;
    size_t cost;
    bg_bytes first_key;
    bg_bytes last_key;
} bg_sorted_piece;

typedef struct bg_piece_receiver {
    size_t piece_cost;
    size_t round_cost; /* of the pieces that are made at once */
    bg_spill *spill;   /* where their rows go, or NULL */
    void *context;
    /* Called in order, on the caller's thread. It may move the rows. */
    bergy_status (*receive)(void *context, bg_sorted_piece *piece, bergy_error *error);
} bg_piece_receiver;

/* Sorts the selected rows of some batches. Of equal rows, those of earlier batches come first. */
bergy_status bg_held_rows_send(const bg_held_batch *batches, size_t count, const bg_piece_receiver *receiver,
                               bergy_error *error);

#endif
