/* Every kind of delete at once, at each level of kernels, under a tight budget, and short of memory. */
#include "base/crc32.h"
#include "base/resources.h"
#include "spec/metadata_columns.h"
#include "support/reading.h"
#include "support/test.h"

#define USUAL_BUDGET (1024 * BG_MIB)
#define LONG_SIZE 2000

static const char *const PLAIN[] = {"dict-encoding-enabled.column.name", "false", NULL};

/* Multiples of `step` below `end`, as ids. Those from `first_long` to twice that have long names. */
static bergy_file write_rows(const bg_type *schema, size_t end, size_t step, size_t first_long,
                             bg_bytes name) {
    const size_t count = (end + step - 1) / step;
    int64_t *ids = BG_NEW(test_arena(), int64_t, count);
    int32_t *offsets = BG_NEW(test_arena(), int32_t, count + 1);
    bg_buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        ids[i] = (int64_t)(i * step);
        const bool is_long = i * step >= first_long && i * step < 2 * first_long;
        for (size_t copy = 0; copy < (is_long ? LONG_SIZE : 1); copy++) {
            bg_buffer_append(&text, name.data, name.size);
        }
        offsets[i + 1] = (int32_t)text.size;
    }
    bg_column columns[] = {{BG_LAYOUT_FIXED, sizeof *ids, count, .values = ids},
                           {BG_LAYOUT_BYTES, 0, count, .offsets = offsets, .values = text.data}};
    const bg_column rows = {BG_LAYOUT_STRUCT, 0, count, .children = columns, .child_count = 2};
    const bergy_file file = {.path = test_write_file(schema, &rows, PLAIN),
                             .spec = BG_NEW(test_arena(), bg_partition_spec, 1),
                             .record_count = (int64_t)count,
                             .file_size = BG_SIZE_UNKNOWN,
                             .first_row_id = 100};
    bg_buffer_release(&text);
    return file;
}

static bg_delete_file as_equality(bergy_file file, size_t key_count, size_t number) {
    static const int32_t ids[] = {1, 2};
    file.content = BG_CONTENT_EQUALITY_DELETES;
    file.equality_ids = ids;
    file.equality_id_count = key_count;
    return (bg_delete_file){file, number};
}

/* Deletes position 1. */
static bergy_file write_vector(void) {
    uint8_t blob[] = {0,    0, 0, 34, 0xD1, 0xD3, 0x39, 0x64, 1, 0, 0, 0,  0, 0, 0, 0, 0, 0, 0, 0, 0x3A,
                      0x30, 0, 0, 1,  0,    0,    0,    0,    0, 0, 0, 16, 0, 0, 0, 1, 0, 0, 0, 0, 0};
    bg_store_u32(blob + sizeof blob - 4, __builtin_bswap32(bg_crc32(0, blob + 4, sizeof blob - 8)));
    const char *path = bg_arena_format(test_arena(), "%s/vector.puffin", test_folder());
    assert_ok(bg_storage_write_file(bg_storage_local(), path, bg_bytes_of(blob, sizeof blob), &test_error));
    return (bergy_file){BG_CONTENT_POSITION_DELETES,  BG_FORMAT_PUFFIN,           path, .record_count = 1,
                        .file_size = BG_SIZE_UNKNOWN, .content_size = sizeof blob};
}

/* Two tasks on one file. Keys delete the multiples of 5 from both, and those of 3 and 7 from the first. That
 * also has a vector, and the second loses the even positions. */
static test_reading *reading_with_deletes(size_t count, size_t first_long) {
    const bg_type *schema = test_struct_of("{'id':1,'name':'id','required':true,'type':'long'},"
                                           "{'id':2,'name':'name','required':false,'type':'string'}");
    const bg_type *position_schema =
        test_struct_of("{'id':2147483545,'name':'pos','required':true,'type':'long'},"
                       "{'id':2147483546,'name':'file_path','required':true,'type':'string'}");
    const bg_bytes name = bg_bytes_of_text("n");
    const bergy_file data = write_rows(schema, count, 1, first_long, name);

    bg_delete_file *files = BG_NEW(test_arena(), bg_delete_file, 5);
    files[0] = as_equality(write_rows(schema, count, 3, first_long, name), 2, 0);
    files[1] = as_equality(write_rows(schema, count, 7, first_long, name), 1, 1);
    files[2] = as_equality(write_rows(schema, count, 5, first_long, name), 2, 2);
    files[3] = (bg_delete_file){write_vector(), 3};
    files[4] = (bg_delete_file){write_rows(position_schema, count, 2, 0, bg_bytes_of_text(data.path)), 4};

    bg_delete_run *runs = BG_NEW(test_arena(), bg_delete_run, (size_t)2 * BG_DELETE_SCOPE_COUNT);
    bg_delete_run *later_runs = runs + BG_DELETE_SCOPE_COUNT;
    runs[BG_DELETES_GLOBAL_EQUALITY] = (bg_delete_run){files, 3};
    runs[BG_DELETES_VECTOR] = (bg_delete_run){files + 3, 1};
    later_runs[BG_DELETES_GLOBAL_EQUALITY] = (bg_delete_run){files + 2, 1};
    later_runs[BG_DELETES_PARTITION_POSITIONS] = (bg_delete_run){files + 4, 1};

    assert_ok(bg_add_metadata_columns(&(bergy_metadata){0}, schema, test_arena(), &schema, &test_error));
    test_reading *reading = test_reading_of(data.path, schema, "id != 11 AND (_pos != 13 OR name IS NULL)");
    bg_scan_task *tasks = BG_NEW(test_arena(), bg_scan_task, 2);
    tasks[0] = (bg_scan_task){data, reading->task.residual, runs};
    tasks[1] = (bg_scan_task){data, reading->task.residual, later_runs};
    reading->request.tasks = tasks;
    reading->request.task_count = 2;
    reading->request.delete_file_count = 5;
    return reading;
}

/* Goes through the rows of both tasks in turn. */
typedef struct expectation {
    size_t count;
    size_t next;
} expectation;

static void skip_missing_rows(expectation *expected) {
    for (; expected->next < 2 * expected->count; expected->next++) {
        const size_t id = expected->next % expected->count;
        const bool is_deleted = expected->next == id ? id % 3 == 0 || id % 7 == 0 || id == 1 : id % 2 == 0;
        if (!is_deleted && id % 5 != 0 && id != 11 && id != 13) {
            return;
        }
    }
}

static void compare_batch(void *context, const bg_column *batch) {
    enum {
        ID = 0,
        POSITION = 3,
        ROW_ID = 6
    };
    expectation *expected = context;
    for (size_t row = 0; row < batch->length; row++, expected->next++) {
        skip_missing_rows(expected);
        const size_t id = expected->next % expected->count;
        assert_int_equal(((const int64_t *)batch->children[ID].values)[row], id);
        assert_int_equal(((const int64_t *)batch->children[POSITION].values)[row], id);
        assert_int_equal(((const int64_t *)batch->children[ROW_ID].values)[row], id + 100);
    }
}

static bergy_status read_and_compare(void *context) {
    test_reading *reading = context;
    expectation expected = {(size_t)reading->request.tasks->file.record_count};
    BG_TRY(test_read_batches(reading, compare_batch, &expected));
    skip_missing_rows(&expected);
    assert_int_equal(expected.next, 2 * expected.count);
    return BERGY_OK;
}

static void check_rows(void) {
    assert_ok(read_and_compare(reading_with_deletes(70001, 0)));
}

static void deletes_leave_the_same_rows_at_every_level(void **state) {
    (void)state;
    test_each_simd_level(check_rows);
}

/* The long keys come together, so the deletes, the scouts and the data must all go back for smaller slices.
 */
static void deletes_hold_where_batches_are_cut(void **state) {
    (void)state;
    test_reading *reading = reading_with_deletes(30000, 900);
    bg_memory_limit_force(2 * BG_MIB);
    assert_ok(read_and_compare(reading));
    bg_memory_limit_force(USUAL_BUDGET);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    test_each_allocation_failure(read_and_compare, reading_with_deletes(100, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(deletes_leave_the_same_rows_at_every_level),
        cmocka_unit_test(deletes_hold_where_batches_are_cut),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
