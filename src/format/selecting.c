#include "format/selecting.h"

#include "base/resources.h"
#include "column/mask.h"

#define BUFFERS_IN_BUDGET 16
#define LARGEST_BUFFER (128 * BG_MIB)

bergy_status bg_slice_begin_selection(bg_slice *slice, bg_slice_bounds bounds, bergy_error *error) {
    slice->selection = bg_block_create(bg_mask_size(slice->row_count));
    BG_TRY_ALLOC(slice->selection, error);
    uint64_t *rows = (uint64_t *)slice->selection->data;
    bg_mask_push_run(rows, 0, true, slice->row_count);
    return bounds.sieve
               ? bounds.sieve->sift(bounds.sieve, slice->first_position, slice->row_count, rows, error)
               : BERGY_OK;
}

void bg_slice_end_selection(bg_slice *slice, bg_slice_bounds bounds) {
    uint64_t *rows = (uint64_t *)slice->selection->data;
    slice->selected_count = bg_mask_count(rows, slice->row_count);
    if (slice->selected_count > bounds.selected_count) {
        bg_mask_truncate(rows, slice->row_count, bounds.selected_count);
        slice->selected_count = bounds.selected_count;
    }
    if (slice->selected_count == 0 || slice->selected_count == slice->row_count) {
        bg_block_release(slice->selection);
        slice->selection = NULL;
    }
}

size_t bg_slice_buffer_limit(void) {
    return BG_MIN(bergy_runtime_memory_limit() / BUFFERS_IN_BUDGET, LARGEST_BUFFER);
}
