/* A merge loads the pieces of all its runs in the order of their first keys, a round at a time. Every loaded
 * row that is before the next piece can leave, which is a sort in memory, and so uses all threads. What stays
 * is part of at most one piece for each run. Ties go by a piece's rank: its place among the runs' pieces. */
#include "column/run_merge.h"

#include "base/pool.h"

#include <stdlib.h>

typedef struct stored_piece {
    bg_spilled place;
    size_t cost;
    bg_bytes first_key;
    size_t rank;
} stored_piece;

typedef struct run {
    bg_buffer pieces;
    bg_buffer last_key;
    size_t open_cost; /* of its largest piece */
} run;

static size_t count_runs(const bg_buffer *runs) {
    return runs->size / sizeof(run);
}

static run *run_at(const bg_buffer *runs, size_t index) {
    return (run *)runs->data + index;
}

bergy_status bg_runs_add(bg_runs *runs, const bg_sorted_piece *piece, bergy_error *error) {
    const size_t count = count_runs(&runs->runs);
    if (!count ||
        bg_bytes_compare(bg_buffer_bytes(&run_at(&runs->runs, count - 1)->last_key), piece->first_key) > 0) {
        bg_buffer_append(&runs->runs, &(run){0}, sizeof(run));
        BG_TRY(bg_buffer_check(&runs->runs, error));
    }

    run *newest = run_at(&runs->runs, count_runs(&runs->runs) - 1);
    stored_piece stored = {piece->place, piece->cost, piece->first_key};
    BG_TRY_ALLOC(bg_arena_keep_bytes(&runs->arena, &stored.first_key), error);
    bg_buffer_append(&newest->pieces, &stored, sizeof stored);
    newest->open_cost = BG_MAX(newest->open_cost, piece->cost);
    newest->last_key.size = 0;
    bg_buffer_append(&newest->last_key, piece->last_key.data, piece->last_key.size);
    BG_TRY(bg_buffer_check(&newest->pieces, error));
    return bg_buffer_check(&newest->last_key, error);
}

typedef struct merge {
    const bg_merge_plan *plan;
    stored_piece *pieces; /* in the order of loading */
    size_t piece_count;
    size_t loaded_count;

    /* The pieces in memory, by rank, and a batch for each. */
    bg_buffer open;
    bg_buffer batches;
} merge;

typedef struct open_piece {
    const stored_piece *stored;
    bg_held_batch batch;
} open_piece;

static int compare_pieces(const void *a, const void *b) {
    const stored_piece *left = a;
    const stored_piece *right = b;
    const int order = bg_bytes_compare(left->first_key, right->first_key);
    return order ? order : BG_COMPARE(left->rank, right->rank);
}

static int compare_ranks(const void *a, const void *b) {
    return BG_COMPARE(((const open_piece *)a)->stored->rank, ((const open_piece *)b)->stored->rank);
}

static size_t count_open(const merge *work) {
    return work->open.size / sizeof(open_piece);
}

static bergy_status load_piece(void *context, size_t index, bergy_error *error) {
    const merge *work = context;
    open_piece *own = (open_piece *)work->open.data + index;
    if (own->batch.rows.length > 0) {
        return BERGY_OK;
    }
    BG_TRY(bg_spill_read(work->plan->respill->spill, own->stored->place, &own->batch.rows, error));
    return bg_held_batch_prepare(&own->batch, work->plan->keys, error);
}

static bergy_status load_round(merge *work, size_t round_cost, bergy_error *error) {
    for (size_t cost = 0; cost < round_cost && work->loaded_count < work->piece_count;) {
        const open_piece added = {&work->pieces[work->loaded_count++]};
        bg_buffer_append(&work->open, &added, sizeof added);
        cost += added.stored->cost;
    }
    BG_TRY(bg_buffer_check(&work->open, error));
    if (count_open(work) > 1) {
        qsort(work->open.data, count_open(work), sizeof(open_piece), compare_ranks);
    }
    return bg_parallel_for(count_open(work), load_piece, work, error);
}

/* The end of the piece's rows that come before all that is not loaded. */
static size_t find_end(const merge *work, const open_piece *own) {
    size_t end = own->batch.rows.length;
    for (size_t start = own->batch.start; work->loaded_count < work->piece_count && start < end;) {
        const size_t middle = start + (end - start) / 2;
        const stored_piece row = {.first_key = bg_column_bytes_at(&own->batch.keys, middle),
                                  .rank = own->stored->rank};
        if (compare_pieces(&row, &work->pieces[work->loaded_count]) < 0) {
            start = middle + 1;
        } else {
            end = middle;
        }
    }
    return end;
}

static bergy_status merge_round(merge *work, const bg_piece_receiver *receiver, bergy_error *error) {
    BG_TRY(load_round(work, receiver->round_cost, error));
    open_piece *open = (open_piece *)work->open.data;
    const size_t count = count_open(work);
    work->batches.size = 0;
    for (size_t i = 0; i < count; i++) {
        open[i].batch.end = find_end(work, &open[i]);
        bg_buffer_append(&work->batches, &open[i].batch, sizeof(bg_held_batch));
    }
    BG_TRY(bg_buffer_check(&work->batches, error));
    BG_TRY(bg_held_rows_send((const bg_held_batch *)work->batches.data, count, receiver, error));

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        open[i].batch.start = open[i].batch.end;
        if (open[i].batch.start == open[i].batch.rows.length) {
            bg_held_batch_release(&open[i].batch);
        } else {
            open[kept++] = open[i];
        }
    }
    work->open.size = kept * sizeof *open;
    return BERGY_OK;
}

static bergy_status merge_runs(const run *runs, size_t count, const bg_merge_plan *plan,
                               const bg_piece_receiver *receiver, bergy_error *error) {
    bg_buffer pieces = {0};
    for (size_t i = 0; i < count; i++) {
        bg_buffer_append(&pieces, runs[i].pieces.data, runs[i].pieces.size);
    }
    merge work = {plan, (stored_piece *)pieces.data, pieces.size / sizeof(stored_piece)};
    for (size_t i = 0; i < work.piece_count; i++) {
        work.pieces[i].rank = i;
    }
    if (work.piece_count > 1) {
        qsort(work.pieces, work.piece_count, sizeof *work.pieces, compare_pieces);
    }

    bergy_status status = bg_buffer_check(&pieces, error);
    while (status == BERGY_OK && work.loaded_count < work.piece_count) {
        status = merge_round(&work, receiver, error);
    }
    for (size_t i = 0; i < count_open(&work); i++) {
        bg_held_batch_release(&((open_piece *)work.open.data)[i].batch);
    }
    bg_buffer_release(&work.open);
    bg_buffer_release(&work.batches);
    bg_buffer_release(&pieces);
    return status;
}

static void release_runs(bg_buffer *runs) {
    for (size_t i = 0; i < count_runs(runs); i++) {
        bg_buffer_release(&run_at(runs, i)->pieces);
        bg_buffer_release(&run_at(runs, i)->last_key);
    }
    bg_buffer_release(runs);
}

/* By how much merging all the runs at once would exceed the plan. */
static size_t find_excess(const bg_buffer *runs, const bg_merge_plan *plan) {
    size_t cost = 0;
    for (size_t i = 0; i < count_runs(runs); i++) {
        cost += run_at(runs, i)->open_cost;
    }
    return count_runs(runs) > 2 ? cost - BG_MIN(cost, plan->open_cost) : 0;
}

/* Merges neighbours among the old runs, but no more of them than it must. */
static bergy_status thin_out(bg_runs *runs, const bg_buffer *old, const bg_merge_plan *plan,
                             bergy_error *error) {
    size_t excess = find_excess(old, plan);
    for (size_t start = 0, end = 1; start < count_runs(old); start = end++) {
        run *first = run_at(old, start);
        for (size_t cost = first->open_cost; excess > 0 && end < count_runs(old); end++) {
            const size_t added = run_at(old, end)->open_cost;
            cost += added;
            if (cost > plan->open_cost && end > start + 1) {
                break;
            }
            excess -= BG_MIN(excess, added);
        }

        if (end > start + 1) {
            BG_TRY(merge_runs(first, end - start, plan, plan->respill, error));
        } else {
            bg_buffer_append(&runs->runs, first, sizeof *first);
            BG_TRY(bg_buffer_check(&runs->runs, error));
            *first = (run){0};
        }
    }
    return BERGY_OK;
}

bergy_status bg_runs_merge(bg_runs *runs, const bg_merge_plan *plan, bergy_error *error) {
    while (find_excess(&runs->runs, plan) > 0) {
        bg_buffer old = runs->runs;
        runs->runs = (bg_buffer){0};
        const bergy_status status = thin_out(runs, &old, plan, error);
        release_runs(&old);
        BG_TRY(status);
    }
    return merge_runs((const run *)runs->runs.data, count_runs(&runs->runs), plan, plan->output, error);
}

void bg_runs_release(bg_runs *runs) {
    release_runs(&runs->runs);
    bg_arena_release(&runs->arena);
}
