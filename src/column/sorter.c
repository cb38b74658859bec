/* Batches are held until they reach the limit, and then leave as a sorted run. Keys are not spilled, but
 * made again. */
#include "column/sorter.h"

#include "base/pool.h"
#include "base/resources.h"
#include "column/radix.h"
#include "column/run_merge.h"
#include "column/take.h"

/* Keeps a run's rows below 2^32. */
#define MOST_MEMORY ((size_t)64 << 30)
/* A merge holds a piece of each run in half the memory, so it takes 128 runs or more. */
#define PIECES_IN_MEMORY 256
#define LEAST_PIECE_COST (8 * BG_KIB)
/* A column of a piece takes some memory and time however few its rows, so wide rows get larger pieces. */
#define LEAST_COLUMN_COST BG_KIB
#define LEAST_PIECES_IN_MEMORY 16
#define MOST_PIECE_COST (2 * BG_MIB)
#define ROUNDS_IN_MEMORY 8
#define ROUND_COST_PER_THREAD (8 * BG_MIB)

struct bg_sorter {
    bg_sorter_options options;
    size_t round_cost;
    bool can_make_keys;
    int64_t row_count;
    size_t column_count;

    bg_buffer batches; /* bg_held_batch */
    size_t prepared_count;
    size_t prepared_cost;
    size_t unprepared_cost; /* without their keys */

    bg_spill *spill;
    bg_buffer unsorted; /* bg_spilled: what did not fit before keys could be made */
    bg_runs runs;

    bg_sorted_batch_sink sink;
    void *sink_context;
};

bergy_status bg_sorter_create(bg_sorter_options options, bg_sorter **sorter, bergy_error *error) {
    *sorter = bg_malloc(sizeof **sorter);
    BG_TRY_ALLOC(*sorter, error);
    options.memory_limit = BG_MIN(options.memory_limit, MOST_MEMORY);
    const size_t round_cost =
        BG_MIN(options.memory_limit / ROUNDS_IN_MEMORY + 1, bergy_runtime_threads() * ROUND_COST_PER_THREAD);
    **sorter = (bg_sorter){options, round_cost, .can_make_keys = !options.keys->observe};
    return BERGY_OK;
}

static size_t count_batches(const bg_sorter *sorter) {
    return sorter->batches.size / sizeof(bg_held_batch);
}

static bg_held_batch *batches_of(const bg_sorter *sorter) {
    return (bg_held_batch *)sorter->batches.data;
}

static void release_batches(bg_sorter *sorter) {
    for (size_t i = 0; i < count_batches(sorter); i++) {
        bg_held_batch_release(&batches_of(sorter)[i]);
    }
    sorter->batches.size = 0;
    sorter->prepared_count = 0;
    sorter->prepared_cost = 0;
    sorter->unprepared_cost = 0;
}

static bergy_status report(const bg_sorter *sorter, bergy_error *error) {
    return bg_monitor_report(sorter->options.monitor, sorter->row_count, -1, error);
}

static bergy_status prepare_batch(void *context, size_t index, bergy_error *error) {
    const bg_sorter *sorter = context;
    return bg_held_batch_prepare(&batches_of(sorter)[sorter->prepared_count + index], sorter->options.keys,
                                 error);
}

static bergy_status prepare_batches(bg_sorter *sorter, bergy_error *error) {
    BG_TRY(bg_parallel_for(count_batches(sorter) - sorter->prepared_count, prepare_batch, sorter, error));
    while (sorter->prepared_count < count_batches(sorter)) {
        sorter->prepared_cost += batches_of(sorter)[sorter->prepared_count++].cost;
    }
    sorter->unprepared_cost = 0;
    return BERGY_OK;
}

static bergy_status add_to_runs(void *context, bg_sorted_piece *piece, bergy_error *error) {
    bg_sorter *sorter = context;
    BG_TRY(bg_runs_add(&sorter->runs, piece, error));
    return report(sorter, error);
}

static size_t least_piece_cost(const bg_sorter *sorter) {
    const size_t affordable = sorter->options.memory_limit / LEAST_PIECES_IN_MEMORY;
    return BG_MAX(BG_MIN(sorter->column_count * LEAST_COLUMN_COST, affordable), LEAST_PIECE_COST);
}

static bg_piece_receiver run_receiver(bg_sorter *sorter) {
    const size_t piece_cost = BG_MIN(sorter->options.memory_limit / PIECES_IN_MEMORY, MOST_PIECE_COST);
    return (bg_piece_receiver){BG_MAX(piece_cost, least_piece_cost(sorter)), sorter->round_cost,
                               sorter->spill, sorter, add_to_runs};
}

static bergy_status send_batches(bg_sorter *sorter, bg_piece_receiver receiver, bergy_error *error) {
    BG_TRY(prepare_batches(sorter, error));
    return bg_held_rows_send(batches_of(sorter), count_batches(sorter), &receiver, error);
}

static bergy_status spill_batch(void *context, size_t index, bergy_error *error) {
    const bg_sorter *sorter = context;
    bg_spilled *places = (bg_spilled *)(sorter->unsorted.data + sorter->unsorted.size);
    const bg_span all = bg_span_of(&batches_of(sorter)[index].rows);

    /* This leaves out what lies before a slice's first row. */
    bg_column rows = {0};
    bergy_status status = bg_column_concatenate(&all, 1, &rows, error);
    if (status == BERGY_OK) {
        status = bg_spill_write(sorter->spill, &rows, 1, &places[index], error);
    }
    bg_column_release(&rows);
    return status;
}

static bergy_status spill_unsorted(bg_sorter *sorter, bergy_error *error) {
    const size_t size = count_batches(sorter) * sizeof(bg_spilled);
    BG_TRY_ALLOC(bg_buffer_reserve(&sorter->unsorted, size), error);
    BG_TRY(bg_parallel_for(count_batches(sorter), spill_batch, sorter, error));
    sorter->unsorted.size += size;
    return BERGY_OK;
}

static bergy_status spill_batches(bg_sorter *sorter, bergy_error *error) {
    if (!sorter->spill) {
        BG_TRY(bg_spill_create(&sorter->spill, error));
    }
    BG_TRY(sorter->can_make_keys ? send_batches(sorter, run_receiver(sorter), error)
                                 : spill_unsorted(sorter, error));
    release_batches(sorter);
    return BERGY_OK;
}

static bergy_status hold(bg_sorter *sorter, bg_column *batch, bergy_error *error) {
    const size_t cost = bg_span_weight(bg_span_of(batch)) + batch->length * BG_RADIX_ROW_MEMORY;
    bg_buffer_append(&sorter->batches, &(bg_held_batch){*batch}, sizeof(bg_held_batch));
    BG_TRY(bg_buffer_check(&sorter->batches, error));
    *batch = (bg_column){0};

    sorter->unprepared_cost += cost;
    if (sorter->can_make_keys && sorter->unprepared_cost >= sorter->round_cost) {
        BG_TRY(prepare_batches(sorter, error));
    }
    const size_t needed = sorter->prepared_cost + sorter->unprepared_cost + sorter->round_cost;
    return needed < sorter->options.memory_limit ? BERGY_OK : spill_batches(sorter, error);
}

static size_t count_columns(const bg_column *column) {
    size_t count = 1;
    for (size_t i = 0; i < column->child_count; i++) {
        count += count_columns(&column->children[i]);
    }
    return count;
}

bergy_status bg_sorter_add(bg_sorter *sorter, bg_column *batch, bergy_error *error) {
    bg_key_maker *keys = sorter->options.keys;
    bergy_status status = BERGY_OK;
    sorter->row_count += (int64_t)batch->length;
    sorter->column_count = count_columns(batch);
    if (batch->length > 0 && keys->observe) {
        status = keys->observe(keys, batch, error);
    }
    if (batch->length > 0 && status == BERGY_OK) {
        status = hold(sorter, batch, error);
    }
    bg_column_release(batch);
    return status;
}

static bergy_status hold_again(bg_sorter *sorter, bg_spilled place, bergy_error *error) {
    bg_column batch = {0};
    bergy_status status = bg_spill_read(sorter->spill, place, &batch, error);
    if (status == BERGY_OK) {
        status = hold(sorter, &batch, error);
    }
    bg_column_release(&batch);
    return status == BERGY_OK ? report(sorter, error) : status;
}

static bergy_status settle_keys(bg_sorter *sorter, bergy_error *error) {
    if (sorter->unsorted.size > 0) {
        BG_TRY(spill_batches(sorter, error));
    }
    BG_TRY(sorter->options.keys->settle(sorter->options.keys, error));
    sorter->can_make_keys = true;

    const bg_spilled *places = (const bg_spilled *)sorter->unsorted.data;
    for (size_t i = 0; i < sorter->unsorted.size / sizeof *places; i++) {
        BG_TRY(hold_again(sorter, places[i], error));
    }
    return BERGY_OK;
}

static bergy_status give_to_sink(void *context, bg_sorted_piece *piece, bergy_error *error) {
    const bg_sorter *sorter = context;
    BG_TRY(sorter->sink(sorter->sink_context, &piece->rows, error));
    return report(sorter, error);
}

bergy_status bg_sorter_drain(bg_sorter *sorter, size_t batch_size, bg_sorted_batch_sink sink, void *context,
                             bergy_error *error) {
    /* Every thread should have a few pieces of a round to make. */
    const size_t shared_cost =
        BG_MAX(sorter->round_cost / (2 * bergy_runtime_threads()), least_piece_cost(sorter));
    const bg_piece_receiver output = {BG_MIN(batch_size, shared_cost), sorter->round_cost, NULL, sorter,
                                      give_to_sink};
    sorter->sink = sink;
    sorter->sink_context = context;
    if (!sorter->can_make_keys) {
        BG_TRY(settle_keys(sorter, error));
    }
    if (!sorter->spill) {
        BG_TRY(send_batches(sorter, output, error));
        release_batches(sorter);
        return BERGY_OK;
    }

    BG_TRY(spill_batches(sorter, error));
    const bg_piece_receiver respill = run_receiver(sorter);
    const bg_merge_plan plan = {sorter->options.keys, sorter->options.memory_limit / 2, &respill, &output};
    return bg_runs_merge(&sorter->runs, &plan, error);
}

void bg_sorter_free(bg_sorter *sorter) {
    if (!sorter) {
        return;
    }
    release_batches(sorter);
    bg_buffer_release(&sorter->batches);
    bg_buffer_release(&sorter->unsorted);
    bg_runs_release(&sorter->runs);
    bg_spill_free(sorter->spill);
    bg_free(sorter);
}
