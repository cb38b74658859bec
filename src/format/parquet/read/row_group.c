#include "format/parquet/read/row_group.h"

#include "base/limits.h"
#include "format/parquet/read/batch.h"
#include "format/parquet/read/filter.h"
#include "format/parquet/read/read_ahead.h"
#include "format/selecting.h"

#include <stdlib.h>

/* Small chunks with no more than this between them share a read, up to a size. */
#define COALESCING_GAP ((int64_t)(4 * BG_KIB))
#define COALESCED_SIZE ((int64_t)BG_MIB)
/* Caps what a damaged footer can make us guess. */
#define LARGEST_GUESS (INT64_C(1) << 40)
/* Fewer rows than this, or than this share under a limit, are fetched from a remote store page by page. */
#define FEW_ROWS 4
#define SMALL_SHARE 16

typedef struct output {
    const bg_output_leaf *leaf;
    bg_cursor cursor;
} output;

typedef struct row_group {
    bg_part part;
    bg_group_request request;
    bg_arena arena;
    bg_chunk_reader **chunks; /* by column; NULL for those that are not read */
    bg_group_filter filter;

    /* The lanes come first. The others share a chunk with the filter, and so are read while selecting. */
    output *outputs;
    size_t output_count;
    bool has_coalesced;

    size_t range;
    int64_t next_row;
    int64_t counted_until;
    size_t rows_selected;
} row_group;

static bergy_status open_cursor(row_group *group, const bg_leaf_plan *plan, bg_cursor *cursor,
                                bergy_error *error) {
    bg_chunk_reader **chunk = &group->chunks[plan->leaf->column];
    if (!*chunk) {
        *chunk = BG_NEW(&group->arena, bg_chunk_reader, 1);
        BG_TRY_ALLOC(*chunk, error);
        const bergy_status status =
            bg_chunk_reader_open(*chunk, group->request.file, group->request.group, plan->leaf, error);
        if (status != BERGY_OK) {
            bg_stored_field_blame(plan->leaf, error);
            return status;
        }
    }
    if (plan->reads_values) {
        (*chunk)->conversion = &plan->conversion;
    }
    *cursor = (bg_cursor){.plan = plan, .chunk = *chunk};
    return BERGY_OK;
}

static bergy_status open_filter(row_group *group, bergy_error *error) {
    const bg_read_plan *plan = group->request.plan;
    bg_group_filter *filter = &group->filter;
    filter->probes = BG_NEW(&group->arena, bg_probe, plan->probe_count);
    filter->predicates = BG_NEW(&group->arena, bg_predicate_state, plan->predicate_count);
    BG_TRY_ALLOC(filter->probes && filter->predicates, error);

    for (size_t i = 0; i < plan->probe_count; i++) {
        bg_probe *probe = &filter->probes[i];
        probe->plan = &plan->probes[i];
        const bg_leaf_plan *leaf = &probe->plan->plan;
        if (leaf->leaf) {
            BG_TRY(open_cursor(group, leaf, &probe->cursor, error));
            probe->cursor.wants_codes = leaf->reads_values &&
                                        probe->cursor.chunk->metadata->is_all_dictionary &&
                                        leaf->conversion.layout != BG_LAYOUT_BITS;
        }
    }
    return bg_group_filter_prune(filter, error);
}

static void mark_tested(void *context, const bg_expr *predicate) {
    const row_group *group = context;
    group->filter.probes[group->request.plan->probe_of[predicate->number]].cursor.chunk->is_tested = true;
}

static size_t guess_size(const bg_cursor *cursor) {
    const bg_chunk_metadata *metadata = cursor->chunk->metadata;
    const size_t count = (size_t)BG_MIN(metadata->value_count, LARGEST_GUESS);
    const size_t width = cursor->plan->conversion.to_width;
    if (width > 0) {
        return BG_MIN(count * BG_MIN(width, BG_MIB), (size_t)LARGEST_GUESS);
    }
    const int64_t text_size = BG_MAX(BG_MAX(metadata->string_size, metadata->uncompressed_size), 0);
    return count * sizeof(int32_t) + (size_t)BG_MIN(text_size, LARGEST_GUESS);
}

static int compare_outputs(const void *left, const void *right) {
    const output *a = left;
    const output *b = right;
    const int order = BG_COMPARE(a->cursor.chunk->is_shared, b->cursor.chunk->is_shared);
    return order ? order
                 : BG_COMPARE(b->cursor.chunk->metadata->uncompressed_size,
                              a->cursor.chunk->metadata->uncompressed_size);
}

static bergy_status open_outputs(row_group *group, bergy_error *error) {
    const bg_read_plan *plan = group->request.plan;
    group->outputs = BG_NEW(&group->arena, output, plan->leaf_count);
    BG_TRY_ALLOC(group->outputs, error);
    bg_expr_visit(group->filter.residual, mark_tested, group);

    for (; group->output_count < plan->leaf_count; group->output_count++) {
        output *out = &group->outputs[group->output_count];
        out->leaf = &plan->leaves[group->output_count];
        BG_TRY(open_cursor(group, &out->leaf->plan, &out->cursor, error));
        group->part.size += guess_size(&out->cursor);
        out->cursor.chunk->is_shared = out->cursor.chunk->is_tested;
        group->part.lane_count += !out->cursor.chunk->is_shared;
    }
    qsort(group->outputs, group->output_count, sizeof *group->outputs, compare_outputs);

    const size_t row_count = (size_t)group->request.group->row_count;
    group->part.row_size = (group->part.size + row_count - 1) / row_count + plan->constant_size;
    return BERGY_OK;
}

static size_t range_count(const row_group *group) {
    return group->filter.ranges.size / sizeof(bg_row_range);
}

bergy_status bg_row_group_open(const bg_group_request *request, bg_part **part, bergy_error *error) {
    row_group *group = bg_calloc(1, sizeof *group);
    BG_TRY_ALLOC(group, error);
    *part = &group->part;
    group->request = *request;
    group->filter = (bg_group_filter){.file = request->file,
                                      .group = request->group,
                                      .plan = request->plan,
                                      .arena = &group->arena,
                                      .residual = request->filter};
    group->chunks = BG_NEW(&group->arena, bg_chunk_reader *, request->group->chunk_count);
    BG_TRY_ALLOC(group->chunks, error);

    BG_TRY(open_filter(group, error));
    group->part.is_exhausted = range_count(group) == 0;
    return group->part.is_exhausted ? BERGY_OK : open_outputs(group, error);
}

static bool awaits_small_read(const bg_chunk_reader *chunk) {
    return chunk && !chunk->window.held.block && chunk->metadata->pages.size <= BG_SMALL_CHUNK_SIZE;
}

/* Grows the range of the chunk at `first` over those after it, and returns the first that is left out. */
static size_t extend_range(const row_group *group, size_t first, bg_file_range *range) {
    size_t column = first + 1;
    for (; column < group->request.group->chunk_count; column++) {
        if (!awaits_small_read(group->chunks[column])) {
            continue;
        }
        const bg_file_range pages = group->chunks[column]->metadata->pages;
        const int64_t gap = pages.offset - range->offset - range->size;
        if (gap < 0 || gap > COALESCING_GAP || range->size > COALESCED_SIZE) {
            break;
        }
        range->size += gap + pages.size;
    }
    return column;
}

static bergy_status coalesce_small_chunks(row_group *group, bergy_error *error) {
    group->has_coalesced = true;
    for (size_t column = 0; column < group->request.group->chunk_count;) {
        bg_chunk_reader *first = group->chunks[column];
        if (!awaits_small_read(first)) {
            column++;
            continue;
        }

        bg_file_range range = first->metadata->pages;
        const size_t end = extend_range(group, column, &range);
        BG_TRY(bg_parquet_file_fetch(group->request.file, range, 0, &first->window, error));
        for (; column < end; column++) {
            if (awaits_small_read(group->chunks[column])) {
                group->chunks[column]->window =
                    (bg_window){bg_held_share(first->window.held), first->window.offset};
            }
        }
    }
    return BERGY_OK;
}

static bg_row_request request_rows(const row_group *group, const bg_slice *slice) {
    const size_t bound = bg_slice_buffer_limit();
    return (bg_row_request){
        .first = slice->first_position - group->request.first_position,
        .count = slice->row_count,
        .selection = slice->selection ? (const uint64_t *)slice->selection->data : NULL,
        .selected_count = slice->selected_count,
        .size_limit = slice->selected_count > 1 ? bound : INT32_MAX,
    };
}

/* Outgrowing the limit is no failure while there are several rows to cut between. */
static bergy_status excuse_size(bergy_status status, bool is_over_limit, bg_slice *slice) {
    if (status == BERGY_OK || !is_over_limit || slice->selected_count == 1) {
        return status;
    }
    slice->is_too_large = true;
    return BERGY_OK;
}

bergy_status bg_row_group_read_lane(bg_part *part, size_t lane, bg_slice *slice, bergy_error *error) {
    row_group *group = (row_group *)part;
    output *out = &group->outputs[lane];
    bg_column *columns[BG_MAX_TYPE_DEPTH + 2];
    bg_batch_find_columns(out->leaf, &slice->batch, columns);

    const bg_row_request rows = request_rows(group, slice);
    bool is_over_limit = false;
    const bergy_status status = bg_cursor_read(&out->cursor, &rows, columns, &is_over_limit, error);
    return excuse_size(status, is_over_limit, slice);
}

/* Makes the slice span the next rows that pruning has left, and selects them all. */
static void take_rows(row_group *group, size_t max_rows, bg_slice *slice) {
    const bg_row_range *range = (const bg_row_range *)group->filter.ranges.data + group->range;
    const int64_t first = BG_MAX(range->first, group->next_row);
    const size_t count = BG_MIN((size_t)(range->end - first), max_rows);
    slice->first_position = group->request.first_position + first;
    slice->row_count = count;
    slice->selected_count = count;

    group->next_row = first + (int64_t)count;
    group->range += group->next_row == range->end;
    group->part.is_exhausted = group->range == range_count(group);

    if (group->next_row > group->counted_until) {
        group->request.file->counters->rows_read += group->next_row - BG_MAX(first, group->counted_until);
        group->counted_until = group->next_row;
    }
}

static bergy_status apply_filter(row_group *group, bg_slice_bounds bounds, bg_slice *slice,
                                 bergy_error *error) {
    const bg_row_request rows = request_rows(group, slice);
    BG_TRY(bg_slice_begin_selection(slice, bounds, error));
    if (bounds.sieve && bounds.sieve->applies_filter) {
        group->filter.residual = bg_expr_constant(true);
    }

    bool is_over_limit = false;
    const bergy_status status = bg_group_filter_select(
        &group->filter, &rows, (uint64_t *)slice->selection->data, &is_over_limit, error);
    if (status == BERGY_OK) {
        bg_slice_end_selection(slice, bounds);
    }
    return excuse_size(status, is_over_limit, slice);
}

/* From a row to the last that pruning has left. */
static bergy_status read_ahead(const row_group *group, bg_chunk_choice choice, int64_t from_row,
                               bergy_error *error) {
    if (!bg_input_is_remote(group->request.file->input)) {
        return BERGY_OK;
    }
    const bg_row_range *ranges = (const bg_row_range *)group->filter.ranges.data;
    return bg_chunks_read_ahead(group->chunks, group->request.group->chunk_count, choice,
                                BG_MAX(from_row, ranges->first), ranges[range_count(group) - 1].end, error);
}

static bergy_status read_outputs_ahead(row_group *group, bg_slice_bounds bounds, const bg_slice *slice,
                                       bergy_error *error) {
    group->rows_selected += slice->selected_count;
    if (bounds.selected_count < (size_t)group->request.group->row_count / SMALL_SHARE) {
        return BERGY_OK;
    }
    return read_ahead(group, group->rows_selected < FEW_ROWS ? BG_CHUNKS_WITHOUT_INDEX : BG_CHUNKS_OTHERS,
                      slice->first_position - group->request.first_position, error);
}

bergy_status bg_row_group_select(bg_part *part, bg_slice_bounds bounds, bg_slice *slice, bergy_error *error) {
    row_group *group = (row_group *)part;
    const bool is_filtered = bounds.sieve || group->filter.residual->kind != BG_EXPR_TRUE;
    if (is_filtered && !part->is_exhausted) {
        BG_TRY(read_ahead(group, BG_CHUNKS_TESTED, group->next_row, error));
    }
    while (slice->selected_count == 0 && !part->is_exhausted) {
        take_rows(group, BG_MIN(bounds.row_count, is_filtered ? BG_MOST_TESTED_ROWS : bounds.selected_count),
                  slice);
        if (is_filtered) {
            BG_TRY(apply_filter(group, bounds, slice, error));
        }
    }
    if (slice->selected_count == 0 || slice->is_too_large) {
        return BERGY_OK;
    }

    BG_TRY(read_outputs_ahead(group, bounds, slice, error));
    if (!group->has_coalesced) {
        BG_TRY(coalesce_small_chunks(group, error));
    }
    BG_TRY(bg_batch_start(group->request.plan, slice->selected_count, &slice->batch, error));
    for (size_t i = part->lane_count; i < group->output_count; i++) {
        BG_TRY(bg_row_group_read_lane(part, i, slice, error));
    }
    return BERGY_OK;
}

bergy_status bg_row_group_finish(const bg_part *part, bg_slice *slice, bergy_error *error) {
    return bg_batch_finish(((const row_group *)part)->request.plan, &slice->batch, error);
}

void bg_row_group_rewind(bg_part *part, int64_t position) {
    row_group *group = (row_group *)part;
    for (size_t i = 0; i < group->output_count; i++) {
        bg_cursor_reset(&group->outputs[i].cursor);
    }
    for (size_t i = 0; i < group->request.plan->probe_count; i++) {
        bg_cursor_reset(&group->filter.probes[i].cursor);
    }

    const bg_row_range *ranges = (const bg_row_range *)group->filter.ranges.data;
    group->next_row = position - group->request.first_position;
    group->range = 0;
    while (ranges[group->range].end <= group->next_row) {
        group->range++;
    }
    part->is_exhausted = false;
}

void bg_row_group_close(bg_part *part) {
    row_group *group = (row_group *)part;
    for (size_t i = 0; i < group->output_count; i++) {
        bg_cursor_reset(&group->outputs[i].cursor);
    }
    bg_group_filter_release(&group->filter);
    bg_chunks_forget(group->request.file, group->chunks);
    for (size_t i = 0; group->chunks && i < group->request.group->chunk_count; i++) {
        if (group->chunks[i]) {
            bg_chunk_reader_release(group->chunks[i]);
        }
    }
    bg_arena_release(&group->arena);
    bg_free(group);
}
