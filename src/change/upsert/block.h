/* An upsert's input, a block at a time: as many rows as the budget lets it index by their keys. The rows
 * themselves spill. A key that occurs twice, in one block or in two, is an error. */
#ifndef BG_UPSERT_BLOCK_H
#define BG_UPSERT_BLOCK_H

#include "change/upsert/key.h"
#include "column/key_set.h"
#include "column/spill.h"
#include "expr/summary.h"
#include "write/intake.h"

typedef struct bg_block_batch {
    size_t first_row; /* in the block */
    size_t length;
    bg_column rows; /* zeroed when they are spilled */
    bg_spilled place;
} bg_block_batch;

typedef struct bg_upsert_input {
    bg_change *change;
    const bg_key *key;
    const bg_type *columns;
    bg_arrow_field arrow; /* of those */

    /* The block. Marks are the numbers of its rows. */
    bg_key_set keys;
    bg_value_summary *summaries; /* one for each key column */
    bg_buffer batches;
    size_t row_count;
    size_t held_weight;
    bg_spill *spill;
    bool is_last;

    /* The stream. */
    struct ArrowArrayStream *rows;
    bg_arrow_field source;
    bg_import_plan plan;
    bg_intake intake;
    bg_foreign *pending;
    size_t pending_start;
    int64_t rows_done;

    /* The keys of earlier blocks. */
    bg_spill *old_keys;
    bg_buffer old_places;
} bg_upsert_input;

/* The stream stays the caller's. Release the input on failure too. */
bergy_status bg_upsert_input_open(bg_upsert_input *input, bg_change *change, const bg_key *key,
                                  struct ArrowArrayStream *rows);
void bg_upsert_input_release(bg_upsert_input *input);

/* Moves to the next block, which may be empty, unless `is_last`. The caller needs `row_size` bytes for each
 * row. */
bergy_status bg_upsert_input_next(bg_upsert_input *input, size_t row_size);

/* Frees the last block early. */
void bg_upsert_input_clear_block(bg_upsert_input *input);

static inline size_t bg_block_batch_count(const bg_upsert_input *input) {
    return input->batches.size / sizeof(bg_block_batch);
}

static inline const bg_block_batch *bg_block_batch_at(const bg_upsert_input *input, size_t index) {
    return (const bg_block_batch *)input->batches.data + index;
}

/* Fills a zeroed column, which the caller releases on failure too. Any thread may call it. */
bergy_status bg_block_batch_load(const bg_upsert_input *input, const bg_block_batch *batch, bg_column *rows,
                                 bergy_error *error);

#endif
