#include "column/held_rows.h"

#include "base/arena.h"
#include "base/pool.h"
#include "column/radix.h"

/* No row costs more, so that costs add up in 32 bits. A piece is far smaller. */
#define MOST_ROW_COST ((size_t)1 << 30)
#define FETCH_DISTANCE 32

static void add_cost(uint32_t *cost, size_t added) {
    *cost = (uint32_t)BG_MIN(*cost + added, MOST_ROW_COST);
}

/* Adds what differs from row to row, and returns what does not. */
static size_t add_costs(const bg_column *column, uint32_t *costs) {
    if (column->layout == BG_LAYOUT_BYTES) {
        for (size_t row = 0; row < column->length; row++) {
            add_cost(&costs[row], (size_t)(column->offsets[row + 1] - column->offsets[row]));
        }
        return sizeof(int32_t);
    }
    if (bg_layout_has_offsets(column->layout)) {
        for (size_t row = 0; row < column->length; row++) {
            add_cost(&costs[row], bg_span_weight((bg_span){column, row, 1}));
        }
        return 0;
    }

    size_t shared = column->layout == BG_LAYOUT_FIXED ? column->width : 1;
    for (size_t i = 0; i < column->child_count; i++) {
        shared += add_costs(&column->children[i], costs);
    }
    return shared;
}

bergy_status bg_held_batch_prepare(bg_held_batch *batch, const bg_key_maker *keys, bergy_error *error) {
    const size_t length = batch->rows.length;
    BG_TRY(keys->make(keys, &batch->rows, &batch->keys, error));
    uint32_t *costs = bg_pile_reserve(&batch->row_costs, length * sizeof *costs);
    BG_TRY_ALLOC(costs, error);

    memset(costs, 0, length * sizeof *costs);
    const size_t shared =
        add_costs(&batch->rows, costs) + add_costs(&batch->keys, costs) + sizeof *costs + BG_RADIX_ROW_MEMORY;
    size_t total = 0;
    for (size_t row = 0; row < length; row++) {
        add_cost(&costs[row], shared);
        total += costs[row];
    }
    batch->cost = total;
    batch->end = length;
    return BERGY_OK;
}

void bg_held_batch_release(bg_held_batch *batch) {
    bg_column_release(&batch->rows);
    bg_column_release(&batch->keys);
    bg_pile_release(&batch->row_costs);
}

typedef struct planned_piece {
    bg_sorted_piece piece;
    const bg_radix_entry *entries;
    size_t count;
} planned_piece;

/* The arrays have an item for each batch that has selected rows. */
typedef struct sending {
    const bg_piece_receiver *receiver;
    bg_span *keys;
    const bg_column **rows;
    const uint32_t **costs;
    size_t batch_count;

    bg_radix_entry *entries;
    size_t row_count;
    size_t planned_row_count;
    planned_piece *round;
} sending;

static bg_bytes key_at(const sending *work, size_t index) {
    const bg_row_place place = work->entries[index].place;
    return bg_column_bytes_at(work->keys[place.column].column, place.row);
}

static const uint32_t *cost_at(const sending *work, size_t index) {
    const bg_row_place place = work->entries[index].place;
    return &work->costs[place.column][place.row];
}

/* By each row's own cost, since large rows may well sort together. */
static planned_piece plan_piece(sending *work) {
    const size_t start = work->planned_row_count;
    size_t end = start;
    size_t cost = 0;
    for (; end < work->row_count && cost < work->receiver->piece_cost; end++) {
        __builtin_prefetch(cost_at(work, BG_MIN(end + FETCH_DISTANCE, work->row_count - 1)));
        cost += *cost_at(work, end);
    }
    work->planned_row_count = end;
    return (planned_piece){
        {.cost = cost, .first_key = key_at(work, start), .last_key = key_at(work, end - 1)},
        work->entries + start,
        end - start};
}

static bergy_status make_piece(void *context, size_t index, bergy_error *error) {
    const sending *work = context;
    planned_piece *plan = &work->round[index];
    bg_pile pile = {0};
    bg_row_place *places = bg_pile_reserve(&pile, plan->count * sizeof *places);
    BG_TRY_ALLOC(places, error);
    for (size_t i = 0; i < plan->count; i++) {
        places[i] = plan->entries[i].place;
    }

    bg_sorted_piece *piece = &plan->piece;
    bergy_status status =
        bg_column_gather(work->rows, work->batch_count, places, plan->count, &piece->rows, error);
    bg_pile_release(&pile);
    if (status == BERGY_OK && work->receiver->spill) {
        status = bg_spill_write(work->receiver->spill, &piece->rows, 1, &piece->place, error);
        bg_column_release(&piece->rows);
    }
    return status;
}

static bergy_status send_round(sending *work, bergy_error *error) {
    const bg_piece_receiver *receiver = work->receiver;
    size_t count = 0;
    for (size_t cost = 0; cost < receiver->round_cost && work->planned_row_count < work->row_count; count++) {
        work->round[count] = plan_piece(work);
        cost += work->round[count].piece.cost;
    }

    bergy_status status = bg_parallel_for(count, make_piece, work, error);
    for (size_t i = 0; i < count; i++) {
        if (status == BERGY_OK) {
            status = receiver->receive(receiver->context, &work->round[i].piece, error);
        }
        bg_column_release(&work->round[i].piece.rows);
    }
    return status;
}

static bergy_status select_rows(sending *work, const bg_held_batch *batches, size_t count, bg_arena *arena,
                                bergy_error *error) {
    work->keys = BG_NEW(arena, bg_span, count);
    work->rows = BG_NEW(arena, const bg_column *, count);
    work->costs = BG_NEW(arena, const uint32_t *, count);
    work->round = BG_NEW(arena, planned_piece, work->receiver->round_cost / work->receiver->piece_cost + 1);
    BG_TRY_ALLOC(work->keys && work->rows && work->costs && work->round, error);

    for (const bg_held_batch *batch = batches; batch < batches + count; batch++) {
        if (batch->start < batch->end) {
            work->keys[work->batch_count] = (bg_span){&batch->keys, batch->start, batch->end - batch->start};
            work->rows[work->batch_count] = &batch->rows;
            work->costs[work->batch_count++] = bg_pile_data(&batch->row_costs);
            work->row_count += batch->end - batch->start;
        }
    }
    return BERGY_OK;
}

bergy_status bg_held_rows_send(const bg_held_batch *batches, size_t count, const bg_piece_receiver *receiver,
                               bergy_error *error) {
    bg_arena arena = {0};
    bg_pile entries = {0};
    sending work = {receiver};
    bergy_status status;
    BG_TRY_OR_DONE(select_rows(&work, batches, count, &arena, error));
    work.entries = bg_pile_reserve(&entries, work.row_count * sizeof *work.entries);
    BG_TRY_OR_DONE(work.entries ? BERGY_OK : BG_FAIL_MEMORY(error));

    BG_TRY_OR_DONE(bg_radix_sort(work.keys, work.batch_count, work.entries, error));
    while (work.planned_row_count < work.row_count) {
        BG_TRY_OR_DONE(send_round(&work, error));
    }
done:
    bg_pile_release(&entries);
    bg_arena_release(&arena);
    return status;
}
