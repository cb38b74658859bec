/* Sorted runs of spilled rows, and merging them. Only the files of the sorter include it. */
#ifndef BG_COLUMN_RUN_MERGE_H
#define BG_COLUMN_RUN_MERGE_H

#include "base/buffer.h"
#include "column/held_rows.h"

/* Zeroed is empty. Runs are in the order in which their rows were added. */
typedef struct bg_runs {
    bg_buffer runs;
    bg_arena arena;
} bg_runs;

/* Adds a spilled piece to the newest run, or starts a run when it is not in order with that. */
bergy_status bg_runs_add(bg_runs *runs, const bg_sorted_piece *piece, bergy_error *error);

typedef struct bg_merge_plan {
    const bg_key_maker *keys;
    size_t open_cost;                 /* the most that one piece of each merged run may cost together */
    const bg_piece_receiver *respill; /* adds pieces to the runs, when there are too many to merge at once */
    const bg_piece_receiver *output;
} bg_merge_plan;

bergy_status bg_runs_merge(bg_runs *runs, const bg_merge_plan *plan, bergy_error *error);

void bg_runs_release(bg_runs *runs);

#endif
