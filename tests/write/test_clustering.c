/* Orders that are not the table's, judged by how many files their bounds let a lookup skip. */
#include "write/write.h"

#include <math.h>
#include <stdio.h>

#include "base/resources.h"
#include "format/appender.h"
#include "support/batches.h"
#include "support/test.h"

#define ROW_COUNT ((size_t)1 << 16)
#define AMPLE_BUDGET (1024 * BG_MIB)
#define SMALL_BUDGET (4 * BG_MIB)
#define TEXT_SIZE 80

/* The index of a column, and one less than its id. */
enum {
    LATITUDE,
    LONGITUDE,
    SMALL,
    MOMENT,
    URL,
    SKEWED,
    HALF_NULL,
    COLUMN_COUNT,
};

static const bg_type *schema(void) {
    static const bg_type_id TYPES[] = {BG_DOUBLE, BG_DOUBLE, BG_INT, BG_TIMESTAMP,
                                       BG_STRING, BG_LONG,   BG_LONG};
    static const char *const NAMES[] = {"latitude", "longitude", "small",    "moment",
                                        "url",      "skewed",    "half_null"};
    static bergy_field fields[COLUMN_COUNT];
    static const bg_type columns = {BG_STRUCT, .fields = fields, .field_count = COLUMN_COUNT};
    for (int i = 0; i < COLUMN_COUNT; i++) {
        fields[i] = (bergy_field){i + 1, false, NAMES[i], bg_type_of(TYPES[i])};
    }
    return &columns;
}

static bg_value draw(size_t column, size_t row, uint64_t *seed, char text[TEXT_SIZE]) {
    const double share = (double)(test_random(seed) % 1000000) / 1000000;
    switch (column) {
    case LATITUDE:
        return (bg_value){.real = 40.7 + share / 100};
    case LONGITUDE:
        return (bg_value){.real = -74.0 + share / 50};
    case SMALL:
        return (bg_value){.integer = (int64_t)(share * 50)};
    case MOMENT: /* rises, so that the first rows say nothing of the last */
        return (bg_value){.integer = INT64_C(1780000000000000) + (int64_t)row * 1000000};
    case URL:
        (void)snprintf(text, TEXT_SIZE, "https://example.org/%s/shared/by/very/many/%f",
                       share < 0.1 ? "a" : "b", share);
        return (bg_value){.bytes = bg_bytes_of_text(text)};
    case SKEWED:
        return (bg_value){.integer = (int64_t)exp(5 + share * 35)};
    default:
        return (bg_value){.is_null = share < 0.5, .integer = (int64_t)(share * 100000)};
    }
}

static bg_column make_rows(size_t count) {
    bg_appender appender;
    bg_column rows = {0};
    uint64_t seed = 1;
    assert_ok(bg_appender_init(&appender, test_arrow_schema(schema()), &test_error));
    for (size_t row = 0; row < count; row++) {
        for (size_t column = 0; column < COLUMN_COUNT; column++) {
            char text[TEXT_SIZE];
            const bg_value value = draw(column, row, &seed, text);
            bg_append_value(&appender.children[column], &value);
        }
        bg_append_nested(&appender);
    }
    assert_ok(bg_appender_finish(&appender, &rows, &test_error));
    bg_appender_release(&appender);
    return rows;
}

/* The table's own order is by latitude. */
static bergy_status write_in_order(const bg_row_order *order, size_t count, bg_written_files *written) {
    static const bg_partition_spec UNPARTITIONED = {0};
    static const bg_sort_field BY_LATITUDE = {LATITUDE + 1};
    bg_property settings[] = {{"write.metadata.metrics.default", "full"},
                              {"write.parquet.row-group-limit", "1000"},
                              {"write.target-file-size-bytes", "20000"}};
    const bergy_properties properties = {settings, BG_COUNT_OF(settings)};
    const bg_write_request request = {
        bg_storage_local(),  test_folder(), schema(),
        &UNPARTITIONED,      &properties,   .sort_order = &(bg_sort_order){7, &BY_LATITUDE, 1},
        .other_order = order};

    bg_writer *writer = NULL;
    BG_TRY(bg_writer_create(&request, test_arrow_schema(schema()), &writer, &test_error));
    bg_column rows = make_rows(count);
    struct ArrowArray batch;
    assert_ok(bg_column_export(&rows, &batch, &test_error));
    assert_ok(bg_writer_push(writer, &batch, &test_error));
    assert_ok(bg_writer_finish(writer, test_arena(), written, &test_error));
    bg_writer_free(writer);
    return BERGY_OK;
}

static bool may_hold(const bergy_file *file, size_t column, const bg_value *value) {
    const bg_type *type = schema()->fields[column].type;
    const bg_column_metrics *metrics = &file->metrics[column];
    bg_value lower = {0};
    bg_value upper = {0};
    if (value->is_null || metrics->null_count == metrics->value_count) {
        return value->is_null && metrics->null_count > 0;
    }
    assert_true(bg_value_from_bytes(type, metrics->lower_bound, &lower));
    assert_true(bg_value_from_bytes(type, metrics->upper_bound, &upper));
    return bg_value_compare(type, &lower, value) <= 0 && bg_value_compare(type, value, &upper) <= 0;
}

/* The share of the files that a lookup of one of the column's values reads, on average. */
static double share_read(bg_written_files written, size_t column) {
    size_t read_count = 0;
    size_t asked_count = 0;
    uint64_t seed = 2;
    for (size_t row = 0; row < ROW_COUNT; row += 101) {
        char text[TEXT_SIZE];
        const bg_value value = draw(column, row, &seed, text);
        for (size_t i = 0; i < written.count && !value.is_null; i++, asked_count++) {
            read_count += may_hold(&written.files[i], column, &value);
        }
    }
    return (double)read_count / (double)asked_count;
}

/* With n files and d axes, a perfect grid reads a share of n^(-1/d). */
static void check_clustering(bg_curve curve, const size_t *columns, size_t count, double slack) {
    bg_sort_field fields[3] = {0};
    for (size_t i = 0; i < count; i++) {
        fields[i].source_id = (int32_t)columns[i] + 1;
    }
    bg_written_files written = {0};
    assert_ok(write_in_order(&(bg_row_order){fields, count, curve}, ROW_COUNT, &written));
    assert_in_range(written.count, 60, 200);

    int64_t row_count = 0;
    for (size_t i = 0; i < written.count; i++) {
        assert_int_equal(written.files[i].sort_order_id, BG_UNSORTED_ORDER_ID);
        row_count += written.files[i].record_count;
    }
    assert_int_equal(row_count, ROW_COUNT);
    const double best = pow((double)written.count, -1 / (double)count);
    for (size_t i = 0; i < count; i++) {
        assert_true(share_read(written, columns[i]) < slack * best);
    }
}

static void every_axis_prunes_whatever_its_range_and_skew(void **state) {
    (void)state;
    const size_t pairs[][2] = {{LATITUDE, LONGITUDE}, {SMALL, MOMENT}, {URL, SKEWED}, {HALF_NULL, MOMENT}};
    for (size_t i = 0; i < BG_COUNT_OF(pairs); i++) {
        bg_memory_limit_force(i % 2 ? SMALL_BUDGET : AMPLE_BUDGET);
        check_clustering(BG_CURVE_Z, pairs[i], 2, 2.2);
        check_clustering(BG_CURVE_HILBERT, pairs[i], 2, 1.4);
    }
    check_clustering(BG_CURVE_HILBERT, (size_t[]){URL, MOMENT, LATITUDE}, 3, 1.4);
    check_clustering(BG_CURVE_Z, (size_t[]){SKEWED}, 1, 1.1);
}

static void another_sort_order_is_followed_but_not_claimed(void **state) {
    (void)state;
    check_clustering(BG_CURVE_NONE, (size_t[]){URL}, 1, 1.1);

    bg_written_files written = {0};
    assert_ok(write_in_order(NULL, 10, &written));
    assert_true(written.count == 1 && written.files->sort_order_id == 7);
}

static void few_rows_or_none_can_be_clustered(void **state) {
    (void)state;
    const bg_sort_field fields[] = {{HALF_NULL + 1}, {URL + 1}};
    for (size_t count = 0; count < 4; count++) {
        bg_written_files written = {0};
        assert_ok(write_in_order(&(bg_row_order){fields, 2, BG_CURVE_HILBERT}, count, &written));
        assert_int_equal(written.count ? written.files->record_count : 0, count);
    }
}

static void an_impossible_order_is_refused(void **state) {
    (void)state;
    bg_written_files written;
    const bg_sort_field by_day = {URL + 1, {BG_DAY, .name = "day"}};
    assert_fails(write_in_order(&(bg_row_order){&by_day, 1}, 1, &written), BERGY_INVALID_ARGUMENT,
                 "day of column 'url'");
    assert_fails(write_in_order(&(bg_row_order){&(bg_sort_field){99}, 1}, 1, &written),
                 BERGY_INVALID_ARGUMENT, "field 99");
    assert_fails(write_in_order(&(bg_row_order){.curve = BG_CURVE_Z}, 1, &written), BERGY_INVALID_ARGUMENT,
                 "at least one column");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_axis_prunes_whatever_its_range_and_skew),
        cmocka_unit_test(another_sort_order_is_followed_but_not_claimed),
        cmocka_unit_test(few_rows_or_none_can_be_clustered),
        cmocka_unit_test(an_impossible_order_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
