#include "scan/slice.h"

#include "base/resources.h"

/* A batch aims at this size, or in a wide table at enough for each lane to be worth a task. */
#define BATCH_SIZE (8 * BG_MIB)
#define LANE_SIZE (32 * BG_KIB)
#define BATCHES_IN_MEMORY_LIMIT 32
#define MOST_ROWS (128 * BG_KIB)
/* Batches with no columns cost nothing, so a count takes whole row groups. */
#define MOST_COUNTED_ROWS ((size_t)INT32_MAX)
/* A smaller batch says little about the size of rows, since buffers have some slack. */
#define TELLING_SIZE BG_MIB
#define SHRINK_FACTOR 8

bg_slice_sizer bg_slice_sizer_for(const bg_part *part) {
    return (bg_slice_sizer){
        .batch_size = BG_MIN(BG_MAX(BATCH_SIZE, part->lane_count * LANE_SIZE),
                             bergy_runtime_memory_limit() / BATCHES_IN_MEMORY_LIMIT),
        .row_size = part->row_size,
        .most_rows = MOST_COUNTED_ROWS,
    };
}

size_t bg_slice_sizer_next(const bg_slice_sizer *sizer) {
    size_t rows = sizer->most_rows;
    if (sizer->row_size > 0) {
        rows = BG_MIN(rows, BG_MIN(sizer->batch_size / sizer->row_size, MOST_ROWS));
    }
    return BG_MAX(rows, 1);
}

size_t bg_slice_sizer_take(bg_slice_sizer *sizer, const bg_slice *slice) {
    sizer->rows_queued += (int64_t)slice->selected_count;
    if (slice->first_position + (int64_t)slice->row_count >= sizer->careful_until) {
        sizer->most_rows = BG_MIN(2 * sizer->most_rows, MOST_COUNTED_ROWS);
    }
    return slice->selected_count * sizer->row_size;
}

void bg_slice_sizer_learn(bg_slice_sizer *sizer, const bg_slice *slice, size_t memory) {
    if (memory >= TELLING_SIZE && !slice->is_too_large) {
        sizer->row_size = memory / slice->selected_count + 1;
    }
}

void bg_slice_sizer_shrink(bg_slice_sizer *sizer, const bg_slice *slice) {
    sizer->rows_queued = 0;
    sizer->most_rows = BG_MAX(slice->row_count / SHRINK_FACTOR, 1);
    sizer->careful_until = slice->first_position + (int64_t)slice->row_count;
}

static size_t block_size(const bg_block *block) {
    return block ? block->size : 0;
}

static size_t column_memory(const bg_column *column) {
    size_t size = block_size(column->validity_block) + block_size(column->offsets_block) +
                  block_size(column->values_block);
    for (size_t i = 0; i < column->child_count; i++) {
        size += column_memory(&column->children[i]);
    }
    return size;
}

size_t bg_slice_memory(const bg_slice *slice) {
    return column_memory(&slice->batch);
}

static void shorten(bg_column *column, size_t length) {
    column->length = length;
    if (column->null_count > 0) {
        column->null_count = 0;
        for (size_t row = 0; row < length; row++) {
            column->null_count += !bg_column_is_valid(column, row);
        }
    }
    for (size_t i = 0; i < column->child_count; i++) {
        shorten(&column->children[i],
                column->layout == BG_LAYOUT_STRUCT ? length : (size_t)column->offsets[length]);
    }
}

void bg_slice_move_batch(bg_slice *slice, size_t max_rows, bg_column *batch) {
    *batch = slice->batch;
    slice->batch = (bg_column){0};
    if (batch->length > max_rows) {
        shorten(batch, max_rows);
    }
}

void bg_slice_release(bg_slice *slice) {
    bg_column_release(&slice->batch);
    bg_block_release(slice->selection);
}
