/* Reading tasks: order, filters, limits, constants and bounds on memory; and damaged files. */
#include "scan/read.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/resources.h"
#include "spec/schema.h"
#include "support/batches.h"
#include "support/reading.h"
#include "support/test.h"

#define USUAL_BUDGET (1024 * BG_MIB)

typedef struct sample {
    const bg_type *schema;
    bg_column rows;
    const char *path;
} sample;

static sample mixed_sample(size_t row_count, size_t variety, const char *const *settings) {
    uint64_t seed = row_count + variety;
    sample data = {test_mixed_schema()};
    data.rows = test_random_column(test_arrow_schema(data.schema), row_count, variety, &seed);
    data.path = test_write_file(data.schema, &data.rows, settings);
    return data;
}

/* Goes through the rows that the filter's definition keeps, over and over when a file is read many times. */
typedef struct expectation {
    const sample *data;
    const bg_expr *filter;
    size_t row;
    size_t found_count;
} expectation;

static bg_match judge_row(void *context, const bg_expr *predicate) {
    const expectation *expected = context;
    const size_t row = expected->row % expected->data->rows.length;
    const bg_column *column = &expected->data->rows;
    bool is_valid = true;
    for (const bg_type *type = expected->data->schema; type != predicate->type;) {
        const bergy_field *field = bg_type_field_toward(type, predicate->field_id);
        column = &column->children[field - type->fields];
        is_valid &= bg_column_is_valid(column, row);
        type = field->type;
    }

    const bg_value value = is_valid && !bg_type_is_nested(predicate->type)
                               ? bg_value_at(predicate->type, column, row)
                               : (bg_value){.is_null = !is_valid};
    return bg_predicate_matches(predicate, &value) ? BG_MATCH_ALL : BG_MATCH_NONE;
}

static bool is_kept(expectation *expected) {
    return bg_expr_judge(expected->filter, judge_row, expected) == BG_MATCH_ALL;
}

static void compare_batch(void *context, const bg_column *batch) {
    expectation *expected = context;
    const size_t length = expected->data->rows.length;
    for (size_t row = 0; row < batch->length; row++, expected->row++) {
        for (const size_t end = expected->row + length; !is_kept(expected);) {
            assert_true(++expected->row < end);
        }
        assert_true(test_rows_equal(batch, row, &expected->data->rows, expected->row % length));
    }
    expected->found_count += batch->length;
}

/* Reads the file `times` times in one scan. */
static test_reading *assert_scan(const sample *data, const char *filter, size_t times, int64_t limit) {
    test_reading *reading = test_reading_of(data->path, data->schema, filter);
    bg_scan_task *tasks = BG_NEW(test_arena(), bg_scan_task, times);
    for (size_t i = 0; i < times; i++) {
        tasks[i] = reading->task;
    }
    reading->request.tasks = tasks;
    reading->request.task_count = times;
    reading->request.limit = limit;

    expectation expected = {data, reading->task.residual};
    assert_ok(test_read_batches(reading, compare_batch, &expected));
    size_t count = 0;
    for (expected.row = 0; expected.row < data->rows.length; expected.row++) {
        count += is_kept(&expected) * times;
    }
    assert_int_equal(expected.found_count, BG_MIN(count, (size_t)limit));
    assert_int_equal(reading->counters.rows_returned, expected.found_count);
    return reading;
}

static void check_filters(void) {
    const char *const filters[] = {NULL,
                                   "id = 7",
                                   "id > -20 AND score <= 3 AND id != 0",
                                   "name LIKE '00%' OR price IN (0.01, -0.05, 0.11)",
                                   "event.flag = true AND total < 0",
                                   "tags IS NULL OR event IS NULL OR score IS NAN"};
    sample samples[] = {
        mixed_sample(5000, 60, (const char *[]){NULL}),
        mixed_sample(3000, 3000,
                     (const char *[]){"page-row-limit", "37", "row-group-limit", "1100", "page-version", "v2",
                                      "dict-size-bytes", "2000", NULL}),
    };
    for (size_t i = 0; i < BG_COUNT_OF(samples); i++) {
        for (size_t filter = 0; filter < BG_COUNT_OF(filters); filter++) {
            assert_scan(&samples[i], filters[filter], 1, -1);
        }
        bg_column_release(&samples[i].rows);
    }
}

static void a_filtered_read_gives_the_matching_rows_at_every_level(void **state) {
    (void)state;
    test_each_simd_level(check_filters);
}

static void many_files_come_in_order_and_a_limit_stops_early(void **state) {
    (void)state;
    sample data = mixed_sample(50, 20, (const char *[]){"row-group-limit", "20", NULL});
    assert_int_equal(assert_scan(&data, NULL, 300, -1)->counters.files_opened, 300);
    assert_int_equal(assert_scan(&data, NULL, 300, 0)->counters.files_opened, 0);
    assert_int_equal(assert_scan(&data, NULL, 300, 7)->counters.rows_read, 7);
    assert_int_equal(assert_scan(&data, "id > 0", 300, 2)->counters.files_opened, 1);
    assert_true(assert_scan(&data, "id > 0", 300, 171)->counters.files_opened < 300);
    bg_column_release(&data.rows);
}

static void no_columns_make_a_count(void **state) {
    (void)state;
    sample data = mixed_sample(700, 20, (const char *[]){NULL});
    const char *const filters[] = {NULL, "id < 3"};
    for (size_t i = 0; i < BG_COUNT_OF(filters); i++) {
        test_reading *counting = test_reading_of(data.path, data.schema, filters[i]);
        counting->request.projection = &(bg_type){BG_STRUCT};
        assert_ok(test_read_batches(counting, NULL, NULL));
        assert_int_equal(counting->counters.rows_returned,
                         assert_scan(&data, filters[i], 1, -1)->counters.rows_returned);
    }
    bg_column_release(&data.rows);
}

static void missing_fields_take_their_values_before_the_filter(void **state) {
    (void)state;
    sample data = mixed_sample(2, 20, (const char *[]){NULL});
    const bg_type *schema =
        test_struct_of("{'id':90,'name':'region','required':true,'type':'string','initial-default':'none'},"
                       "{'id':91,'name':'rate','required':false,'type':'float','initial-default':1.5},"
                       "{'id':92,'name':'note','required':false,'type':'string'},"
                       "{'id':93,'name':'box','required':false,'initial-default':{'94':[true,null]},'type':{'"
                       "type':'struct','fields':["
                       "{'id':94,'name':'flags','required':false,'type':{'type':'list','element-id':95,'"
                       "element-required':false,'element':'boolean'}},"
                       "{'id':96,'name':'size','required':true,'type':'long','initial-default':4}]}}");
    const bg_partition_field field = {.source_id = 90, .transform.kind = BG_IDENTITY};

    test_reading *reading =
        test_reading_of(data.path, schema, "region = 'eu' AND rate > 1 AND note IS NULL AND box.size = 4");
    assert_string_equal(test_read_text(reading), "");
    reading->task.file.spec = &(bg_partition_spec){.fields = &field, .field_count = 1};
    reading->task.file.partition = &(bg_value){.bytes = bg_bytes_of_text("eu")};
    assert_string_equal(test_read_text(reading),
                        "{eu,1.5,null,{[true,null],4}} {eu,1.5,null,{[true,null],4}}");
    bg_column_release(&data.rows);
}

static void note_text_size(void *context, const bg_column *batch) {
    size_t *largest = context;
    *largest = BG_MAX(*largest, (size_t)batch->children[1].offsets[batch->length]);
}

/* The long strings all come together, which the footer's sizes do not show. */
static void batches_are_cut_where_strings_outgrow_the_budget(void **state) {
    (void)state;
    enum {
        ROW_COUNT = 20000,
        LONG_ONES = 600,
        LONG_SIZE = 2000,
        BUDGET = 2 << 20
    };
    sample data = mixed_sample(ROW_COUNT, 20, (const char *[]){NULL});
    int32_t *offsets = BG_NEW(test_arena(), int32_t, ROW_COUNT + 1);
    for (size_t row = 0; row < ROW_COUNT; row++) {
        offsets[row + 1] = offsets[row] + (row / LONG_ONES == 9 ? LONG_SIZE : 0);
    }
    bg_column_release(&data.rows.children[1]);
    data.rows.children[1] = (bg_column){.layout = BG_LAYOUT_BYTES,
                                        .length = ROW_COUNT,
                                        .offsets = offsets,
                                        .values = BG_NEW(test_arena(), char, LONG_ONES *LONG_SIZE)};
    data.path = test_write_file(data.schema, &data.rows,
                                (const char *[]){"dict-encoding-enabled.column.name", "false", NULL});

    bg_memory_limit_force(BUDGET);
    assert_int_equal(assert_scan(&data, NULL, 2, -1)->counters.rows_read, 2 * ROW_COUNT);
    assert_scan(&data, "name != 'a' AND id > 0 OR name > 'a'", 1, -1);
    size_t largest = 0;
    assert_ok(test_read_batches(test_reading_of(data.path, data.schema, NULL), note_text_size, &largest));
    assert_in_range(largest, LONG_SIZE, BUDGET / 8);
    bg_memory_limit_force(USUAL_BUDGET);
    bg_column_release(&data.rows);
}

static const char *const EVERY_FEATURE[] = {"page-row-limit",
                                            "10",
                                            "row-group-limit",
                                            "30",
                                            "bloom-filter-enabled.column.id",
                                            "true",
                                            "bloom-filter-max-bytes",
                                            "64",
                                            "dict-encoding-enabled.column.id",
                                            "false",
                                            "compression-codec",
                                            "uncompressed",
                                            NULL};
static const char *const WIDE_FILTER =
    "(id IN (1, 2, 3, -4) OR name > '00') AND (tags IS NULL OR event.flag = true)";

static bergy_status read_all(void *context) {
    return test_read_batches(context, NULL, NULL);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    sample data = mixed_sample(60, 12, EVERY_FEATURE);
    test_each_allocation_failure(read_all, test_reading_of(data.path, data.schema, WIDE_FILTER));
    bg_column_release(&data.rows);
}

/* Touches every row, so that the sanitizer sees whatever is out of bounds. */
static void touch_batch(void *context, const bg_column *batch) {
    (void)context;
    for (size_t row = 0; row < batch->length; row++) {
        assert_true(test_rows_equal(batch, row, batch, row));
    }
}

static void damage_is_an_error_or_harmless(void **state) {
    (void)state;
    sample data = mixed_sample(40, 12, EVERY_FEATURE);
    test_reading *readings[] = {test_reading_of(data.path, data.schema, NULL),
                                test_reading_of(data.path, data.schema, WIDE_FILTER)};
    const int file = open(data.path, O_RDWR | O_CLOEXEC);
    const off_t size = file < 0 ? 0 : lseek(file, 0, SEEK_END);
    assert_true(size > 0);

    uint64_t seed = 5;
    off_t caught = 0;
    for (off_t at = 0; at < size; at++) {
        uint8_t byte = 0;
        assert_int_equal(pread(file, &byte, 1, at), 1);
        assert_int_equal(pwrite(file, &(uint8_t){byte ^ (uint8_t)(1U << test_random(&seed) % 8)}, 1, at), 1);
        if (test_read_batches(readings[at % 2], touch_batch, NULL) != BERGY_OK) {
            assert_non_null(strstr(test_error.message, data.path));
            caught++;
        }
        assert_int_equal(pwrite(file, &byte, 1, at), 1);
    }
    assert_true(caught > size / 4);

    for (off_t kept = size - 1; kept >= 0; kept -= 97) {
        assert_int_equal(ftruncate(file, kept), 0);
        assert_fails(test_read_batches(readings[0], NULL, NULL), BERGY_CORRUPT, "cut off");
    }
    close(file);
    bg_column_release(&data.rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_filtered_read_gives_the_matching_rows_at_every_level),
        cmocka_unit_test(many_files_come_in_order_and_a_limit_stops_early),
        cmocka_unit_test(no_columns_make_a_count),
        cmocka_unit_test(missing_fields_take_their_values_before_the_filter),
        cmocka_unit_test(batches_are_cut_where_strings_outgrow_the_budget),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(damage_is_an_error_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
