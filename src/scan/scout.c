#include "scan/scout.h"

#include "column/builder.h"
#include "column/mask.h"

/* Keeps the scout's columns in the cache. */
#define MOST_ROWS (32 * BG_KIB)

static void drop_slice(bg_scout *scout) {
    bg_slice_release(&scout->ahead);
    scout->ahead = (bg_slice){0};
}

static bergy_status read_slice(bg_scout *scout, bergy_error *error) {
    const bg_file_format_reader *format = scout->file->format;
    bg_slice *slice = &scout->ahead;
    const size_t most = BG_MIN(bg_slice_sizer_next(&scout->sizer), MOST_ROWS);
    BG_TRY(format->select(scout->part, (bg_slice_bounds){most, most}, slice, error));
    if (slice->selected_count == 0) {
        return BERGY_OK;
    }
    for (size_t lane = 0; lane < scout->part->lane_count && !slice->is_too_large; lane++) {
        BG_TRY(format->read_lane(scout->part, lane, slice, error));
    }
    return slice->is_too_large ? BERGY_OK : format->finish(scout->part, slice, error);
}

static bergy_status judge_slice(bg_scout *scout, bergy_error *error) {
    bg_slice *slice = &scout->ahead;
    bg_block *kept = bg_block_create(bg_mask_size(slice->selected_count));
    BG_TRY_ALLOC(kept, error);
    uint64_t *rows = (uint64_t *)kept->data;
    bg_mask_push_run(rows, 0, true, slice->selected_count);

    const bergy_status status = scout->judge(scout->context, &slice->batch, rows, error);
    if (slice->selection) {
        uint64_t *selection = (uint64_t *)slice->selection->data;
        bg_mask_deposit(rows, selection, slice->row_count, selection);
        bg_block_release(kept);
    } else {
        slice->selection = kept;
    }
    bg_column_release(&slice->batch);
    return status;
}

/* Moves on to the next slice, or leaves an empty one. */
static bergy_status advance(bg_scout *scout, bergy_error *error) {
    if (!scout->part) {
        BG_TRY(scout->file->format->open_part(scout->file, scout->part_index, &scout->part, error));
        scout->sizer = bg_slice_sizer_for(scout->part);
    }
    drop_slice(scout);
    BG_TRY(read_slice(scout, error));

    if (scout->ahead.is_too_large) {
        scout->file->format->rewind(scout->part, scout->ahead.first_position);
        bg_slice_sizer_shrink(&scout->sizer, &scout->ahead);
        drop_slice(scout);
        return BERGY_OK;
    }
    scout->is_at_end = scout->ahead.selected_count == 0 || scout->part->is_exhausted;
    if (scout->ahead.selected_count == 0) {
        drop_slice(scout);
        return BERGY_OK;
    }
    bg_slice_sizer_take(&scout->sizer, &scout->ahead);
    bg_slice_sizer_learn(&scout->sizer, &scout->ahead, bg_slice_memory(&scout->ahead));
    return judge_slice(scout, error);
}

static bergy_status collect_verdicts(bg_scout *scout, int64_t first, int64_t end, uint8_t *kept,
                                     bergy_error *error) {
    for (;;) {
        const bg_slice *slice = &scout->ahead;
        const int64_t slice_end = slice->first_position + (int64_t)slice->row_count;
        const int64_t from = BG_MAX(first, slice->first_position);
        const int64_t to = BG_MIN(end, slice_end);
        if (slice->selection && from < to) {
            bg_bitmap_copy(kept, (size_t)(from - first), slice->selection->data,
                           (size_t)(from - slice->first_position), (size_t)(to - from));
        }
        if (slice_end >= end || scout->is_at_end) {
            return BERGY_OK;
        }
        BG_TRY(advance(scout, error));
    }
}

bergy_status bg_scout_sift(bg_scout *scout, int64_t first_position, size_t row_count, uint64_t *rows,
                           bergy_error *error) {
    bg_block *kept = bg_block_create(bg_mask_size(row_count));
    BG_TRY_ALLOC(kept, error);
    memset(kept->data, 0, kept->size);
    const bergy_status status =
        collect_verdicts(scout, first_position, first_position + (int64_t)row_count, kept->data, error);
    bg_mask_keep(rows, row_count, kept->data, true);
    bg_block_release(kept);
    return status;
}

void bg_scout_reset(bg_scout *scout) {
    drop_slice(scout);
    if (scout->part) {
        scout->file->format->close_part(scout->part);
    }
    scout->part = NULL;
    scout->is_at_end = false;
}
