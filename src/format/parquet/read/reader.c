#include "format/parquet/read/reader.h"

#include "format/parquet/read/row_group.h"
#include "format/parquet/read/statistics.h"

/* What a column mostly holds while it is read: a page, a window and a dictionary. */
#define COLUMN_MEMORY ((int64_t)BG_MIB)

typedef struct parquet_reader {
    bg_file_reader reader;
    bg_parquet_file file;
    bg_read_plan plan;
    bg_group_request *parts;
} parquet_reader;

static size_t column_memory(const bg_group_metadata *group, const bg_stored_field *leaf) {
    return leaf ? (size_t)BG_MIN(BG_MAX(group->chunks[leaf->column].uncompressed_size, 0), COLUMN_MEMORY) : 0;
}

static size_t part_memory(const bg_file_reader *reader, size_t index) {
    const bg_group_request *part = &((const parquet_reader *)reader)->parts[index];
    size_t size = 0;
    for (size_t i = 0; i < part->plan->leaf_count; i++) {
        size += column_memory(part->group, part->plan->leaves[i].plan.leaf);
    }
    for (size_t i = 0; i < part->plan->probe_count; i++) {
        size += column_memory(part->group, part->plan->probes[i].plan.leaf);
    }
    return size;
}

static bergy_status open_part(bg_file_reader *reader, size_t index, bg_part **part, bergy_error *error) {
    return bg_row_group_open(&((parquet_reader *)reader)->parts[index], part, error);
}

static void close_reader(bg_file_reader *reader) {
    bg_parquet_file_close(&((parquet_reader *)reader)->file);
    bg_free(reader);
}

static const bg_file_format_reader PARQUET = {
    .part_memory = part_memory,
    .open_part = open_part,
    .select = bg_row_group_select,
    .read_lane = bg_row_group_read_lane,
    .finish = bg_row_group_finish,
    .rewind = bg_row_group_rewind,
    .close_part = bg_row_group_close,
    .close = close_reader,
};

static bg_match judge_part(void *context, const bg_expr *predicate) {
    const bg_group_request *part = context;
    return bg_judge_row_group(part->file, &part->plan->probes[part->plan->probe_of[predicate->number]],
                              part->group, predicate);
}

static bergy_status plan_parts(parquet_reader *parquet, const bg_file_request *request, bergy_error *error) {
    bg_parquet_file *file = &parquet->file;
    BG_TRY(bg_read_plan_build(&file->schema, request, &file->arena, &parquet->plan, error));
    parquet->parts = BG_NEW(&file->arena, bg_group_request, file->footer.group_count);
    BG_TRY_ALLOC(parquet->parts, error);

    int64_t position = 0;
    for (size_t i = 0; i < file->footer.group_count; i++) {
        bg_group_request part = {file, &parquet->plan, request->filter, &file->footer.groups[i], position};
        position += part.group->row_count;
        if (part.group->row_count == 0) {
            continue;
        }
        if (bg_expr_judge(request->filter, judge_part, &part) == BG_MATCH_NONE) {
            file->counters->row_groups_skipped_by_statistics++;
        } else {
            parquet->parts[parquet->reader.part_count++] = part;
        }
    }
    return BERGY_OK;
}

static bergy_status open_file(bg_input *input, bg_read_counters *counters, parquet_reader **parquet,
                              bergy_error *error) {
    *parquet = bg_calloc(1, sizeof **parquet);
    if (!*parquet) {
        bg_input_close(input);
        return BG_FAIL_MEMORY(error);
    }
    (*parquet)->reader = (bg_file_reader){.format = &PARQUET, .location = input->location};
    return bg_parquet_file_open(&(*parquet)->file, input, counters, error);
}

static bergy_status hand_over(bergy_status status, parquet_reader *parquet, bg_file_reader **reader) {
    if (status == BERGY_OK) {
        *reader = &parquet->reader;
    } else if (parquet) {
        close_reader(&parquet->reader);
    }
    return status;
}

bergy_status bg_parquet_open(bg_input *input, const bg_file_request *request, bg_read_counters *counters,
                             bg_file_reader **reader, bergy_error *error) {
    parquet_reader *parquet = NULL;
    bergy_status status = open_file(input, counters, &parquet, error);
    if (status == BERGY_OK) {
        status = plan_parts(parquet, request, error);
    }
    return hand_over(status, parquet, reader);
}

bergy_status bg_parquet_open_plain(bg_input *input, bg_arena *arena, bg_arrow_field *schema,
                                   bg_read_counters *counters, bg_file_reader **reader, bergy_error *error) {
    parquet_reader *parquet = NULL;
    bergy_status status = BERGY_OK;
    BG_TRY_OR_DONE(open_file(input, counters, &parquet, error));
    BG_TRY_OR_DONE(
        bg_stored_schema_to_arrow(&parquet->file.schema, &parquet->file.footer, arena, schema, error));
    status =
        plan_parts(parquet, &(bg_file_request){.filter = bg_expr_constant(true), .output = schema}, error);

done:
    return hand_over(status, parquet, reader);
}
