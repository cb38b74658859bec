#include "support/reading.h"

#include "base/resources.h"
#include "column/take.h"
#include "expr/filter.h"
#include "spec/schema.h"
#include "spec/value_text.h"
#include "support/batches.h"
#include "support/test.h"

const bg_type *test_struct_of(const char *fields) {
    char *json = bg_arena_format(test_arena(), "{'type':'struct','fields':[%s]}", fields);
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    bg_schema schema;
    assert_ok(bg_schema_parse(json, test_arena(), &schema, &test_error));
    return schema.root.type;
}

const bg_expr *test_bind(const bg_type *schema, const char *filter) {
    bergy_filter *parsed = NULL;
    if (filter) {
        assert_ok(bergy_filter_parse(filter, &parsed, &test_error));
    }
    bg_bound_filter bound;
    assert_ok(bg_filter_bind(parsed, schema, false, test_arena(), &bound, &test_error));
    bergy_filter_free(parsed);
    return bound.root;
}

bergy_file *test_write_rows(const bg_write_request *request, const bg_column *rows) {
    bg_column copy = {0};
    struct ArrowArray array;
    assert_ok(bg_column_concatenate(&(bg_span){rows, 0, rows->length}, 1, &copy, &test_error));
    assert_ok(bg_column_export(&copy, &array, &test_error));

    bg_writer *writer = NULL;
    bg_written_files written;
    assert_ok(bg_writer_create(request, test_arrow_schema(request->schema), &writer, &test_error));
    assert_ok(bg_writer_push(writer, &array, &test_error));
    assert_ok(bg_writer_finish(writer, test_arena(), &written, &test_error));
    bg_writer_free(writer);
    return written.files;
}

const char *test_write_file(const bg_type *schema, const bg_column *rows, const char *const *settings) {
    bergy_properties properties = {0};
    for (; *settings; settings += 2) {
        const char *key = bg_arena_format(test_arena(), "write.parquet.%s", settings[0]);
        assert_true(bg_properties_set(&properties, test_arena(), key, settings[1]));
    }
    const bg_write_request request = {bg_storage_local(), test_folder(), schema, &(bg_partition_spec){0},
                                      &properties};
    return test_write_rows(&request, rows)->path;
}

test_reading *test_reading_of(const char *path, const bg_type *schema, const char *filter) {
    test_reading *reading = BG_NEW(test_arena(), test_reading, 1);
    reading->task = (bg_scan_task){{.path = path, .file_size = BG_SIZE_UNKNOWN}, test_bind(schema, filter)};
    reading->request = (bg_read_request){.storage = bg_storage_local(),
                                         .tasks = &reading->task,
                                         .task_count = 1,
                                         .schema = schema,
                                         .projection = schema,
                                         .limit = -1,
                                         .counters = &reading->counters};
    return reading;
}

bergy_status test_read_batches(test_reading *reading, void (*consume)(void *context, const bg_column *batch),
                               void *context) {
    bg_batch_source *source = NULL;
    BG_TRY(bg_read_open(&reading->request, &source, &test_error));

    bergy_status status = BERGY_OK;
    for (bool has_rows = true; has_rows;) {
        bg_column batch = {0};
        status = source->next(source, &batch, &test_error);
        has_rows = batch.length > 0;
        if (has_rows && consume) {
            consume(context, &batch);
        }
        bg_column_release(&batch);
    }
    source->free(source);
    return status;
}

static void append_row(bg_buffer *text, const bg_type *type, const bg_column *column, size_t row);

static void append_children(bg_buffer *text, const bg_type *type, const bg_column *column, size_t row) {
    for (size_t i = 0; i < type->field_count; i++) {
        bg_buffer_append_text(text, i ? "," : "");
        append_row(text, type->fields[i].type, &column->children[i], row);
    }
}

static void append_row(bg_buffer *text, const bg_type *type, const bg_column *column, size_t row) {
    if (!bg_column_is_valid(column, row)) {
        bg_buffer_append_text(text, "null");
    } else if (type->id == BG_STRUCT) {
        bg_buffer_append_byte(text, '{');
        append_children(text, type, column, row);
        bg_buffer_append_byte(text, '}');
    } else if (bg_type_is_nested(type)) {
        bg_buffer_append_byte(text, '[');
        for (int32_t item = column->offsets[row]; item < column->offsets[row + 1]; item++) {
            bg_buffer_append_text(text, item > column->offsets[row] ? "," : "");
            append_children(text, type, column, (size_t)item);
        }
        bg_buffer_append_byte(text, ']');
    } else {
        const bg_value value = bg_value_at(type, column, row);
        bg_value_append_text(text, type, &value);
    }
}

typedef struct showing {
    const bg_type *type;
    bg_buffer text;
} showing;

static void append_batch(void *context, const bg_column *batch) {
    showing *shown = context;
    for (size_t row = 0; row < batch->length; row++) {
        bg_buffer_append_text(&shown->text, shown->text.size ? " " : "");
        append_row(&shown->text, shown->type, batch, row);
    }
}

const char *test_read_text(test_reading *reading) {
    showing shown = {reading->request.projection};
    assert_ok(test_read_batches(reading, append_batch, &shown));
    return bg_buffer_move_to_arena(&shown.text, test_arena());
}

void test_each_simd_level(void (*check)(void)) {
    for (bg_simd level = BG_SIMD_NONE; level <= BG_SIMD_AVX512 && bg_simd_force(level); level++) {
        check();
    }
}
