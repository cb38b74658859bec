/* A part is a stripe. Selecting decodes the top-level columns that its residual names, and each of the
 * other wanted ones is a lane, which opens when a slice first has rows for it. */
#include "format/orc/reader.h"

#include "format/decoded_batch.h"
#include "format/orc/column.h"
#include "format/orc/statistics.h"
#include "format/selecting.h"

#define COLUMN_MEMORY BG_MIB
/* Decoded bytes to stored ones, until the scan has seen a batch. */
#define EXPECTED_GROWTH 4

typedef struct orc_reader {
    bg_file_reader reader;
    bg_orc_file file;
    bg_arena arena;
    bg_decode_plan plan;
    const bg_orc_stripe **stripes; /* those that may match */
    const bg_expr **residuals;
} orc_reader;

typedef struct top_column {
    bool is_tested;
    bg_orc_reading reading;
    bg_orc_column *column; /* NULL until needed */
    int64_t position;
} top_column;

typedef struct orc_part {
    bg_part part;
    const orc_reader *orc;
    const bg_orc_stripe *stripe;
    bg_arena arena;
    bg_orc_stripe_layout layout;
    bg_time_zone time_zone;
    bg_batch_filter filter;

    top_column *columns; /* one for each of the plan's */
    size_t *lanes;       /* indexes of those */
    int64_t next_position;
    int64_t counted_until;
} orc_part;

static int64_t end_of(const orc_part *part) {
    return part->stripe->first_position + part->stripe->row_count;
}

static size_t part_memory(const bg_file_reader *reader, size_t index) {
    const orc_reader *orc = (const orc_reader *)reader;
    const bg_orc_stripe *stripe = orc->stripes[index];
    return BG_MIN(orc->plan.arrow.child_count * COLUMN_MEMORY,
                  (size_t)(stripe->footer.offset - stripe->offset) * EXPECTED_GROWTH);
}

static void note_tested(void *context, const bg_expr *predicate) {
    orc_part *part = context;
    part->columns[bg_child_toward(part->orc->plan.root.type, predicate->field_id)].is_tested = true;
}

static bool has_local_timestamp(const bg_planned_field *field) {
    bool found = field->stored && bg_orc_type_of(field)->kind == BG_ORC_TIMESTAMP;
    for (size_t i = 0; !found && field->stored && i < field->arrow->child_count; i++) {
        found = has_local_timestamp(&field->children[i]);
    }
    return found;
}

static size_t guess_row_size(const orc_part *part, const bg_planned_field *field) {
    if (!field->stored) {
        return 0;
    }
    const bg_orc_range *streams = part->layout.columns[bg_orc_type_of(field)->number].streams;
    size_t size = field->arrow->width
                      ? field->arrow->width
                      : sizeof(int32_t) +
                            (size_t)(streams[BG_ORC_DATA].size / part->stripe->row_count) * EXPECTED_GROWTH;
    for (size_t i = 0; i < field->arrow->child_count; i++) {
        size += guess_row_size(part, &field->children[i]);
    }
    return size;
}

static bergy_status set_up_columns(orc_part *part, bergy_error *error) {
    const bg_decode_plan *plan = &part->orc->plan;
    part->columns = BG_NEW(&part->arena, top_column, plan->arrow.child_count);
    part->lanes = BG_NEW(&part->arena, size_t, plan->arrow.child_count);
    BG_TRY_ALLOC(part->columns && part->lanes, error);
    bg_expr_visit(part->filter.residual, note_tested, part);

    part->part.row_size = plan->constant_size;
    for (size_t i = 0; i < plan->arrow.child_count; i++) {
        const bg_planned_field *field = &plan->root.children[i];
        part->columns[i].reading = (bg_orc_reading){&part->orc->file.source, &part->layout, &part->time_zone};
        part->part.row_size += guess_row_size(part, field);
        if (field->stored && !part->columns[i].is_tested && i < plan->output->child_count) {
            part->lanes[part->part.lane_count++] = i;
        }
    }
    part->part.size = part->part.row_size * (size_t)BG_MIN(part->stripe->row_count, INT32_MAX);
    return BERGY_OK;
}

static void rewind_part(bg_part *base, int64_t position) {
    orc_part *part = (orc_part *)base;
    for (size_t i = 0; part->columns && i < part->orc->plan.arrow.child_count; i++) {
        bg_orc_column_free(part->columns[i].column);
        part->columns[i].column = NULL;
    }
    part->next_position = position;
    base->is_exhausted = position == end_of(part);
}

static bergy_status open_part(bg_file_reader *reader, size_t index, bg_part **opened, bergy_error *error) {
    const orc_reader *orc = (const orc_reader *)reader;
    orc_part *part = bg_calloc(1, sizeof *part);
    BG_TRY_ALLOC(part, error);
    *opened = &part->part;
    part->orc = orc;
    part->stripe = orc->stripes[index];
    part->filter = (bg_batch_filter){&orc->plan, orc->residuals[index]};
    part->next_position = part->stripe->first_position;
    orc->file.source.counters->row_groups_read++;

    BG_TRY(bg_orc_stripe_layout_read(&orc->file, part->stripe, &part->arena, &part->layout, error));
    if (part->layout.time_zone.size > 0 && has_local_timestamp(&orc->plan.root)) {
        BG_TRY(bg_time_zone_load(part->layout.time_zone, &part->arena, &part->time_zone, error));
    }
    return set_up_columns(part, error);
}

static bergy_status read_column(orc_part *part, size_t index, bg_slice *slice, bergy_error *error) {
    top_column *top = &part->columns[index];
    if (!top->column) {
        top->position = part->stripe->first_position;
        BG_TRY(bg_orc_column_open(&top->reading, &part->orc->plan.root.children[index], &top->column, error));
    }
    BG_TRY(bg_orc_column_skip(top->column, (size_t)(slice->first_position - top->position), error));
    top->position = slice->first_position + (int64_t)slice->row_count;

    const bool can_shrink = slice->row_count > 1;
    top->reading.size_limit = can_shrink ? bg_slice_buffer_limit() : INT32_MAX;
    const bergy_status status =
        bg_orc_column_read(top->column, slice->row_count, &slice->batch.children[index], error);
    if (status != BERGY_OK && top->reading.is_over_limit && can_shrink) {
        slice->is_too_large = true;
        return BERGY_OK;
    }
    return status;
}

static bergy_status select_rows(bg_part *base, bg_slice_bounds bounds, bg_slice *slice, bergy_error *error) {
    orc_part *part = (orc_part *)base;
    const bg_decode_plan *plan = &part->orc->plan;
    const size_t most_rows =
        BG_MIN(bounds.row_count,
               bg_batch_filter_is_idle(&part->filter, bounds) ? bounds.selected_count : BG_MOST_TESTED_ROWS);

    while (slice->selected_count == 0 && !base->is_exhausted) {
        const size_t count = BG_MIN((size_t)(end_of(part) - part->next_position), most_rows);
        BG_TRY(bg_decoded_batch_start(plan, part->next_position, count, slice, error));
        bg_count_rows_read(part->orc->file.source.counters, slice, &part->counted_until);
        part->next_position += (int64_t)count;
        base->is_exhausted = part->next_position == end_of(part);

        for (size_t i = 0; i < plan->arrow.child_count && !slice->is_too_large; i++) {
            BG_TRY(part->columns[i].is_tested ? read_column(part, i, slice, error) : BERGY_OK);
        }
        if (!slice->is_too_large) {
            BG_TRY(bg_batch_filter_select(&part->filter, bounds, slice, error));
        }
    }
    return BERGY_OK;
}

static bergy_status read_lane(bg_part *base, size_t lane, bg_slice *slice, bergy_error *error) {
    orc_part *part = (orc_part *)base;
    BG_TRY(read_column(part, part->lanes[lane], slice, error));
    if (!slice->selection || slice->is_too_large) {
        return BERGY_OK;
    }
    return bg_decoded_column_keep(&slice->batch.children[part->lanes[lane]],
                                  (const uint64_t *)slice->selection->data, slice->selected_count, error);
}

static bergy_status finish_slice(const bg_part *part, bg_slice *slice, bergy_error *error) {
    return bg_decoded_batch_finish(&((const orc_part *)part)->orc->plan, slice, error);
}

static void close_part(bg_part *base) {
    orc_part *part = (orc_part *)base;
    rewind_part(base, 0);
    bg_batch_filter_release(&part->filter);
    bg_arena_release(&part->arena);
    bg_free(part);
}

static void close_reader(bg_file_reader *reader) {
    orc_reader *orc = (orc_reader *)reader;
    bg_input_close(orc->file.source.input);
    bg_arena_release(&orc->arena);
    bg_free(orc);
}

static const bg_file_format_reader ORC = {
    .part_memory = part_memory,
    .open_part = open_part,
    .select = select_rows,
    .read_lane = read_lane,
    .finish = finish_slice,
    .rewind = rewind_part,
    .close_part = close_part,
    .close = close_reader,
};

static bergy_status plan_parts(orc_reader *orc, const bg_file_request *request, bergy_error *error) {
    bg_orc_file *file = &orc->file;
    BG_TRY(bg_orc_tail_read(file, &orc->arena, error));
    BG_TRY(bg_decode_plan_build(&file->schema, request, &orc->arena, &orc->plan, error));
    orc->stripes = BG_NEW(&orc->arena, const bg_orc_stripe *, file->stripe_count);
    orc->residuals = BG_NEW(&orc->arena, const bg_expr *, file->stripe_count);
    BG_TRY_ALLOC(orc->stripes && orc->residuals, error);
    BG_TRY(bg_orc_find_residuals(file, &orc->plan, &orc->arena, orc->residuals, error));

    for (size_t i = 0; i < file->stripe_count; i++) {
        if (orc->residuals[i]->kind == BG_EXPR_FALSE) {
            file->source.counters->row_groups_skipped_by_statistics++;
        } else if (file->stripes[i].row_count > 0) {
            orc->stripes[orc->reader.part_count] = &file->stripes[i];
            orc->residuals[orc->reader.part_count++] = orc->residuals[i];
        }
    }
    return BERGY_OK;
}

bergy_status bg_orc_open(bg_input *input, const bg_file_request *request, bg_read_counters *counters,
                         bg_file_reader **reader, bergy_error *error) {
    orc_reader *orc = bg_calloc(1, sizeof *orc);
    if (!orc) {
        bg_input_close(input);
        return BG_FAIL_MEMORY(error);
    }
    orc->reader = (bg_file_reader){.format = &ORC, .location = input->location};
    orc->file.source = (bg_orc_source){input, counters};
    counters->files_opened++;

    const bergy_status status = plan_parts(orc, request, error);
    if (status != BERGY_OK) {
        close_reader(&orc->reader);
        return status;
    }
    *reader = &orc->reader;
    return BERGY_OK;
}
