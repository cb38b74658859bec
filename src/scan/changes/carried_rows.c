/* The digests of the smaller side go into a hash table, and each row of the other takes one out or is a
 * change. What is left in the table is a change too. When the table would not fit the memory budget, both
 * sides are read in several passes, each for a share of the digests. */
#include "scan/changes/carried_rows.h"

#include "base/resources.h"
#include "column/row_key.h"
#include "format/variant/digest.h"

#define TABLES_IN_BUDGET 4
#define MOST_ROWS_PER_PASS ((size_t)1 << 30)

typedef struct held_row {
    bg_row_digest digest;
    int64_t position;
    uint32_t task;
    uint32_t next; /* in its bucket: an index plus one, or 0 */
} held_row;

typedef struct canceller {
    const bg_read_request *model;
    const bg_type *columns;
    bg_side *smaller;
    bg_side *larger;
    uint64_t pass;
    uint64_t pass_count;

    bg_pile digests; /* of one batch */
    bg_pile held;
    bg_pile buckets;
    size_t bucket_count; /* a power of two */
} canceller;

static bergy_status find_digests(canceller *state, const bg_arrow_field *type, const bg_column *rows,
                                 const bg_row_digest **digests, bergy_error *error) {
    bg_row_digest *room = bg_pile_reserve(&state->digests, rows->length * sizeof *room);
    BG_TRY_ALLOC(room, error);
    *digests = room;

    bg_arena arena = {0};
    bg_column comparable;
    bergy_status status = bg_view_variants_as_digests(type, rows, &arena, &comparable, error);
    if (status == BERGY_OK) {
        status = bg_row_digests(type, &comparable, room, error);
    }
    bg_arena_release(&arena);
    return status;
}

static bool is_in_pass(const canceller *state, bg_row_digest digest) {
    return state->pass_count == 1 || digest.high % state->pass_count == state->pass;
}

static bergy_status hold_rows(void *context, size_t task, const int64_t *positions,
                              const bg_arrow_field *type, const bg_column *rows, bergy_error *error) {
    canceller *state = context;
    const bg_row_digest *digests;
    BG_TRY(find_digests(state, type, rows, &digests, error));
    for (size_t row = 0; row < rows->length; row++) {
        const held_row held = {digests[row], positions[row], (uint32_t)task};
        BG_TRY_ALLOC(!is_in_pass(state, held.digest) || bg_pile_append(&state->held, &held, sizeof held),
                     error);
    }
    return BERGY_OK;
}

static uint32_t *bucket_of(const canceller *state, uint64_t hash) {
    return (uint32_t *)state->buckets.block->data + (hash & (state->bucket_count - 1));
}

static bergy_status fill_buckets(canceller *state, bergy_error *error) {
    held_row *held = bg_pile_data(&state->held);
    const size_t count = state->held.size / sizeof *held;
    for (state->bucket_count = 1; state->bucket_count < count;) {
        state->bucket_count *= 2;
    }
    void *buckets =
        count < UINT32_MAX ? bg_pile_reserve(&state->buckets, state->bucket_count * sizeof(uint32_t)) : NULL;
    BG_TRY_ALLOC(buckets, error);
    memset(buckets, 0, state->bucket_count * sizeof(uint32_t));

    for (size_t i = 0; i < count; i++) {
        uint32_t *bucket = bucket_of(state, held[i].digest.low);
        held[i].next = *bucket;
        *bucket = (uint32_t)i + 1;
    }
    return BERGY_OK;
}

static bool take_twin(const canceller *state, bg_row_digest digest) {
    held_row *held = bg_pile_data(&state->held);
    for (uint32_t *link = bucket_of(state, digest.low); held && *link; link = &held[*link - 1].next) {
        const held_row *twin = &held[*link - 1];
        if (twin->digest.low == digest.low && twin->digest.high == digest.high) {
            *link = twin->next;
            return true;
        }
    }
    return false;
}

static bergy_status match_rows(void *context, size_t task, const int64_t *positions,
                               const bg_arrow_field *type, const bg_column *rows, bergy_error *error) {
    canceller *state = context;
    const bg_row_digest *digests;
    BG_TRY(find_digests(state, type, rows, &digests, error));
    for (size_t row = 0; row < rows->length; row++) {
        if (is_in_pass(state, digests[row]) && !take_twin(state, digests[row])) {
            BG_TRY(bg_side_mark(state->larger, task, positions[row], error));
        }
    }
    return BERGY_OK;
}

static bergy_status run_pass(canceller *state, bergy_error *error) {
    state->held.size = 0;
    BG_TRY(bg_side_visit(state->smaller, state->smaller->count, state->model, state->columns, hold_rows,
                         state, error));
    BG_TRY(fill_buckets(state, error));
    BG_TRY(bg_side_visit(state->larger, state->larger->count, state->model, state->columns, match_rows, state,
                         error));

    const held_row *held = bg_pile_data(&state->held);
    for (size_t bucket = 0; held && bucket < state->bucket_count; bucket++) {
        for (uint32_t link = *bucket_of(state, bucket); link; link = held[link - 1].next) {
            BG_TRY(bg_side_mark(state->smaller, held[link - 1].task, held[link - 1].position, error));
        }
    }
    return BERGY_OK;
}

bergy_status bg_cancel_carried_rows(const bg_read_request *model, const bg_type *columns, bg_side *deleted,
                                    bg_side *inserted, bergy_error *error) {
    if (deleted->count == 0 || inserted->count == 0) {
        return BERGY_OK;
    }
    const bool holds_deleted = bg_side_most_rows(deleted) <= bg_side_most_rows(inserted);
    canceller state = {model, columns, holds_deleted ? deleted : inserted,
                       holds_deleted ? inserted : deleted};
    const size_t rows_per_pass =
        BG_MIN(bergy_runtime_memory_limit() / TABLES_IN_BUDGET / sizeof(held_row) + 1, MOST_ROWS_PER_PASS);
    state.pass_count = (uint64_t)BG_MAX(bg_side_most_rows(state.smaller), 0) / rows_per_pass + 1;

    bergy_status status = BERGY_OK;
    for (; status == BERGY_OK && state.pass < state.pass_count; state.pass++) {
        status = run_pass(&state, error);
    }
    bg_pile_release(&state.digests);
    bg_pile_release(&state.held);
    bg_pile_release(&state.buckets);
    bg_side_keep_marked(deleted, deleted->count);
    bg_side_keep_marked(inserted, inserted->count);
    return status;
}
