#include "fuzz/harness/data_file.h"

#include "base/resources.h"
#include "format/text/cell_text.h"
#include "fuzz/harness/files.h"
#include "fuzz/harness/rows.h"
#include "scan/read.h"
#include "spec/type_text.h"

#define LOCATION "/fuzz/data"
#define MOST_VALUES ((size_t)20000)
#define MOST_PRINTED_ROWS ((size_t)8)
/* A filter may pass over rows without end, and give no batch to stop at. */
#define MOST_PASSED_ROWS 1000000

static const bg_expr *bind_filter(const char *text, const bg_type *schema) {
    bergy_filter *filter = NULL;
    bg_bound_filter bound;
    const bool is_sound =
        fuzz_accepts(bergy_filter_parse(text, &filter, &fuzz_error)) &&
        fuzz_accepts(bg_filter_bind(filter, schema, false, fuzz_arena(), &bound, &fuzz_error));
    bergy_filter_free(filter);
    return is_sound ? bound.root : bg_expr_constant(true);
}

bool fuzz_take_data_file(bg_bytes *input, bg_file_format format, fuzz_data_file *data) {
    static const bg_partition_spec UNPARTITIONED = {0};
    bg_arena *arena = fuzz_arena();
    const uint8_t choice = fuzz_take_byte(input);
    fuzz_choose_kernels(choice);
    if (choice % 8 == 7) {
        /* So that a small file has many batches, and some that must be cut and read again. */
        bg_memory_limit_force(4 * BG_KIB);
    }
    const char *filter = fuzz_take_text(input);
    const bg_type *type;
    if (!fuzz_accepts(bg_type_from_text(fuzz_take_text(input), arena, &type, &fuzz_error)) ||
        type->id != BG_STRUCT ||
        !fuzz_accepts(bg_schema_assign_ids(type, &(int32_t){0}, arena, &data->schema, &fuzz_error))) {
        return false;
    }

    const bg_bytes content = fuzz_take_rest(input);
    fuzz_put_file(LOCATION, content);
    data->file = (bergy_file){.format = format,
                              .path = LOCATION,
                              .spec = &UNPARTITIONED,
                              .file_size = (int64_t)content.size,
                              .first_row_id = BG_ABSENT};
    data->filter = bind_filter(filter, data->schema);
    return fuzz_accepts(bg_name_mapping_parse(bg_name_mapping_of_schema(data->schema, arena), arena,
                                              &data->name_mapping, &fuzz_error));
}

typedef struct batch_row {
    const bg_type *schema;
    const bg_column *batch;
    size_t row;
} batch_row;

static bg_match judge_row(void *context, const bg_expr *predicate) {
    const batch_row *at = context;
    const bg_type *type = at->schema;
    const bg_column *column = at->batch;
    bg_value value = {0};
    for (bool is_there = false; !is_there && !value.is_null;) {
        const bergy_field *field = bg_type_field_toward(type, predicate->field_id);
        column = &column->children[field - type->fields];
        type = field->type;
        is_there = field->id == predicate->field_id;
        value.is_null = !bg_column_is_valid(column, at->row);
    }
    if (!value.is_null && !bg_is_written_as_json(type)) {
        value = bg_value_at(type, column, at->row);
    }
    return bg_predicate_matches(predicate, &value) ? BG_MATCH_ALL : BG_MATCH_NONE;
}

static void print_rows(const bg_type *schema, const bg_column *batch) {
    const bergy_field root = bg_root_field(schema);
    bg_buffer text = {0};
    for (size_t row = 0; row < BG_MIN(batch->length, MOST_PRINTED_ROWS); row++) {
        text.size = 0;
        fuzz_accepts(bg_append_cell_text(&text, &root, batch, row, &fuzz_error));
    }
    bg_buffer_release(&text);
}

static bg_batch_source *open_rows(const fuzz_data_file *data, bool is_filtered, bg_read_counters *counters) {
    bg_scan_task *task = BG_NEW(fuzz_arena(), bg_scan_task, 1);
    FUZZ_REQUIRE(task);
    *task = (bg_scan_task){data->file, is_filtered ? data->filter : bg_expr_constant(true)};
    const bg_read_request request = {.storage = bg_storage_local(),
                                     .tasks = task,
                                     .task_count = task->residual->kind != BG_EXPR_FALSE,
                                     .schema = data->schema,
                                     .projection = data->schema,
                                     .name_mapping = data->name_mapping,
                                     .limit = -1,
                                     .counters = counters};
    bg_batch_source *source = NULL;
    return fuzz_accepts(bg_read_open(&request, &source, &fuzz_error)) ? source : NULL;
}

static bool has_few_rows(void *counters, const bergy_progress *progress) {
    (void)progress;
    return ((bg_read_counters *)counters)->rows_read < MOST_PASSED_ROWS;
}

static void digest_rows(const fuzz_data_file *data, const bg_column *batch, bg_buffer *all,
                        bg_buffer *matching) {
    for (size_t row = 0; row < batch->length; row++) {
        const uint64_t digest = fuzz_digest_row(batch, row);
        bg_buffer_append(all, &digest, sizeof digest);
        if (bg_expr_judge(data->filter, judge_row, &(batch_row){data->schema, batch, row}) == BG_MATCH_ALL) {
            bg_buffer_append(matching, &digest, sizeof digest);
        }
    }
}

fuzz_rows fuzz_read_rows(const fuzz_data_file *data, bool is_filtered) {
    bg_read_counters counters = {0};
    const bergy_monitor monitor = {has_few_rows, &counters};
    bergy_runtime_watch(&monitor);
    bg_batch_source *source = open_rows(data, is_filtered, &counters);
    bg_buffer all = {0};
    bg_buffer matching = {0};
    bool is_whole = false;

    for (size_t value_count = 0; source && !is_whole && value_count < MOST_VALUES;) {
        bg_column batch = {0};
        if (!fuzz_accepts(source->next(source, &batch, &fuzz_error))) {
            break;
        }
        is_whole = batch.length == 0;
        value_count += is_whole ? 0 : fuzz_check_column(&batch);
        if (!is_whole && value_count < MOST_VALUES) {
            digest_rows(data, &batch, &all, &matching);
            print_rows(data->schema, &batch);
        }
        bg_column_release(&batch);
    }
    if (source) {
        source->free(source);
    }
    bergy_runtime_watch(NULL);
    return (fuzz_rows){is_whole, fuzz_keep(&all), fuzz_keep(&matching)};
}

fuzz_rows fuzz_check_filtering(const fuzz_data_file *data, bool is_honest) {
    const fuzz_rows full = fuzz_read_rows(data, false);
    if (data->filter->kind != BG_EXPR_TRUE) {
        const fuzz_rows filtered = fuzz_read_rows(data, true);
        FUZZ_REQUIRE(!is_honest || !full.is_whole ||
                     (filtered.is_whole && bg_bytes_equal(filtered.all, full.matching)));
    }
    return full;
}

void fuzz_stream_rows(const fuzz_data_file *data, struct ArrowArrayStream *stream) {
    bg_read_counters *counters = BG_NEW(fuzz_arena(), bg_read_counters, 1);
    FUZZ_REQUIRE(counters);
    bg_batch_source *source = open_rows(data, false, counters);
    FUZZ_REQUIRE(source);
    FUZZ_REQUIRE_OK(bg_stream_export(source, stream, &fuzz_error));
}
