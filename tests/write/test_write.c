/* What a write reports, and what it leaves on disk. The Python tests have other engines read the files. */
#include "write/write.h"

#include <math.h>
#include <sys/stat.h>

#include "base/resources.h"
#include "column/take.h"
#include "spec/schema.h"
#include "support/batches.h"
#include "support/test.h"

#define SMALL_BUDGET (4 * BG_MIB)

typedef struct job {
    bg_write_request request;
    bergy_properties properties;
    bg_partition_field fields[2];
    bg_partition_spec spec;
    const bg_arrow_field *type;
    bg_column rows;
    size_t batch_rows;
    bg_written_files written;
} job;

static job *new_job(size_t row_count, size_t variety) {
    job *work = BG_NEW(test_arena(), job, 1);
    uint64_t seed = row_count;
    work->request = (bg_write_request){bg_storage_local(), test_folder(), test_mixed_schema(), &work->spec,
                                       &work->properties};
    work->spec.fields = work->fields;
    work->type = test_arrow_schema(work->request.schema);
    work->rows = test_random_column(work->type, row_count, variety, &seed);
    work->batch_rows = row_count;
    return work;
}

static void set(job *work, const char *key, const char *value) {
    assert_true(bg_properties_set(&work->properties, test_arena(), key, value));
}

static void partition_by(job *work, int32_t source_id, const char *transform) {
    bg_partition_field *field = &work->fields[work->spec.field_count++];
    *field = (bg_partition_field){source_id, .name = "p",
                                  .source_type = bg_type_find_field(work->request.schema, source_id)->type};
    assert_ok(bg_transform_parse(transform, test_arena(), &field->transform, &test_error));
    field->result_type = bg_transform_result_type(&field->transform, field->source_type);
}

static bergy_status push_batch(bg_writer *writer, bg_span rows) {
    bg_column batch = {0};
    struct ArrowArray array;
    bergy_status status = bg_column_concatenate(&rows, 1, &batch, &test_error);
    if (status == BERGY_OK) {
        status = bg_column_export(&batch, &array, &test_error);
    }
    bg_column_release(&batch);
    return status == BERGY_OK ? bg_writer_push(writer, &array, &test_error) : status;
}

static bergy_status run(job *work) {
    bg_writer *writer = NULL;
    bergy_status status = bg_writer_create(&work->request, work->type, &writer, &test_error);
    for (size_t at = 0; status == BERGY_OK && at < work->rows.length; at += work->batch_rows) {
        status =
            push_batch(writer, (bg_span){&work->rows, at, BG_MIN(work->batch_rows, work->rows.length - at)});
    }
    if (status == BERGY_OK) {
        status = bg_writer_finish(writer, test_arena(), &work->written, &test_error);
    }
    bg_writer_free(writer);
    return status;
}

static size_t files_on_disk(const job *work) {
    return (size_t)test_count_files(work->request.table_location);
}

/* A column of the schema, or of its one struct. */
static bg_value value_of(const job *work, int32_t id, size_t row) {
    const bg_column *event = &work->rows.children[7];
    const bg_type *type = bg_type_find_field(work->request.schema, id)->type;
    if (id < 20) {
        return bg_value_at(type, &work->rows.children[id - 1], row);
    }
    return bg_column_is_valid(event, row) ? bg_value_at(type, &event->children[id - 20], row)
                                          : (bg_value){.is_null = true};
}

static bool belongs_to(const job *work, size_t row, const bergy_file *file) {
    for (size_t i = 0; i < work->spec.field_count; i++) {
        const bg_partition_field *field = &work->fields[i];
        const bg_value given = value_of(work, field->source_id, row);
        const bg_value result = bg_transform_apply(&field->transform, field->source_type, &given);
        if (result.is_null != file->partition[i].is_null ||
            (!result.is_null && bg_value_compare(field->result_type, &result, &file->partition[i]) != 0)) {
            return false;
        }
    }
    return true;
}

static const bg_column_metrics *metrics_of(const bergy_file *file, int32_t id) {
    for (size_t i = 0; i < file->metric_count; i++) {
        if (file->metrics[i].field_id == id) {
            return &file->metrics[i];
        }
    }
    return NULL;
}

static void assert_bound(const bg_type *type, const bg_value *wanted, bg_bytes found) {
    uint8_t scratch[BG_DECIMAL_SIZE];
    assert_int_equal(found.data == NULL, wanted->is_null);
    assert_true(wanted->is_null || bg_bytes_equal(found, bg_value_to_bytes(type, wanted, scratch)));
}

static void check_metrics(const job *work, const bergy_file *file, int32_t id, const uint32_t *rows,
                          size_t count) {
    const bg_type *type = bg_type_find_field(work->request.schema, id)->type;
    bg_value lower = {.is_null = true};
    bg_value upper = lower;
    int64_t null_count = 0;
    int64_t nan_count = bg_type_is_floating(type) ? 0 : BG_ABSENT;
    for (size_t i = 0; i < count; i++) {
        const bg_value value = value_of(work, id, rows[i]);
        const bool is_nan = !value.is_null && bg_type_is_floating(type) && isnan(value.real);
        null_count += value.is_null;
        nan_count += is_nan;
        if (!value.is_null && !is_nan) {
            lower = lower.is_null || bg_value_compare(type, &value, &lower) < 0 ? value : lower;
            upper = upper.is_null || bg_value_compare(type, &value, &upper) > 0 ? value : upper;
        }
    }

    const bg_column_metrics *found = metrics_of(file, id);
    assert_int_equal(found->value_count, count);
    assert_int_equal(found->null_count, null_count);
    assert_int_equal(found->nan_count, nan_count);
    assert_bound(type, &lower, found->lower_bound);
    assert_bound(type, &upper, found->upper_bound);
}

/* Each partition has one file, whose metrics are those of exactly its rows. */
static void check_files(job *work) {
    const int32_t ids[] = {1, 2, 3, 4, 5, 6, 20, 21};
    uint32_t *rows = BG_NEW(test_arena(), uint32_t, work->rows.length);
    set(work, "write.metadata.metrics.default", "full");
    assert_ok(run(work));

    size_t total = 0;
    for (const bergy_file *file = work->written.files; file < work->written.files + work->written.count;
         file++) {
        size_t count = 0;
        for (uint32_t row = 0; row < work->rows.length; row++) {
            rows[count] = row;
            count += belongs_to(work, row, file);
        }
        for (size_t i = 0; i < BG_COUNT_OF(ids); i++) {
            check_metrics(work, file, ids[i], rows, count);
        }

        struct stat status;
        assert_int_equal(stat(file->path, &status), 0);
        assert_int_equal(file->file_size, status.st_size);
        assert_int_equal(file->record_count, count);
        total += count;
    }
    assert_int_equal(total, work->rows.length);
    assert_int_equal(files_on_disk(work), work->written.count);
    bg_column_release(&work->rows);
}

static void every_transform_sends_rows_to_their_partitions(void **state) {
    (void)state;
    const struct {
        int32_t id;
        const char *transform;
    } cases[] = {{1, "void"},        {1, "bucket[5]"}, {1, "truncate[4]"}, {2, "identity"},
                 {2, "truncate[3]"}, {2, "bucket[3]"}, {3, "identity"},    {4, "month"},
                 {5, "truncate[5]"}, {6, "bucket[4]"}, {7, "identity"},    {20, "hour"},
                 {20, "day"},        {20, "year"},     {21, "identity"}};
    for (size_t i = 0; i < BG_COUNT_OF(cases); i++) {
        job *work = new_job(300, 12);
        partition_by(work, cases[i].id, cases[i].transform);
        check_files(work);
    }
}

static void spilled_partitions_still_get_one_file_each(void **state) {
    (void)state;
    const size_t batch_rows[] = {7, 12000};
    bg_memory_limit_force(SMALL_BUDGET);
    for (size_t i = 0; i < BG_COUNT_OF(batch_rows); i++) {
        job *work = new_job(12000, 5000);
        work->batch_rows = batch_rows[i];
        partition_by(work, 1, "bucket[15]");
        partition_by(work, 21, "identity");
        check_files(work);
        assert_int_equal(work->written.count, 45);
    }
}

static void clustered_skewed_and_returning_partitions_get_one_file_each(void **state) {
    (void)state;
    bg_memory_limit_force(SMALL_BUDGET);
    job *work = new_job(24000, 5000);
    int64_t *ids = (int64_t *)work->rows.children[0].values;
    for (int64_t row = 0; row < 24000; row++) {
        const int64_t skewed = row % 10 ? row / 3000 % 2 : row / 10 % 7;
        ids[row] = row < 8000 ? row / 100 : skewed;
    }
    partition_by(work, 1, "identity");
    check_files(work);
}

static void files_roll_near_the_target_size(void **state) {
    (void)state;
    job *work = new_job(20000, 1000000);
    set(work, "write.target-file-size-bytes", "150000");
    set(work, "write.parquet.row-group-size-bytes", "60000");
    assert_ok(run(work));

    int64_t total = 0;
    assert_true(work->written.count > 2);
    for (size_t i = 0; i < work->written.count; i++) {
        const bergy_file *file = &work->written.files[i];
        const bool is_last = i + 1 == work->written.count;
        assert_in_range(file->file_size, is_last ? 1 : 130000, 180000);
        assert_in_range(file->split_count, is_last ? 1 : 3, 5);
        assert_int_equal(file->split_offsets[0], 4);
        total += file->record_count;
    }
    assert_int_equal(total, work->rows.length);
    bg_column_release(&work->rows);
}

static void metrics_follow_their_modes(void **state) {
    (void)state;
    job *work = new_job(100, 50);
    set(work, "write.metadata.metrics.max-inferred-column-defaults", "8");
    set(work, "write.metadata.metrics.column.id", "none");
    set(work, "write.metadata.metrics.column.day", "counts");
    set(work, "write.metadata.metrics.column.tags.key", "full");
    assert_ok(run(work));

    const bergy_file *file = work->written.files;
    assert_null(metrics_of(file, 1));
    assert_in_range(metrics_of(file, 2)->upper_bound.size, 1, 16);
    assert_int_equal(metrics_of(file, 4)->value_count, 100);
    assert_null(metrics_of(file, 4)->lower_bound.data);
    /* These UUIDs start on both sides of 0x80, where Java's order differs. */
    assert_null(metrics_of(file, 7)->lower_bound.data);
    assert_non_null(metrics_of(file, 20)->lower_bound.data);
    assert_null(metrics_of(file, 21));
    assert_true(metrics_of(file, 23)->column_size > 0);
    assert_int_equal(metrics_of(file, 23)->value_count, BG_ABSENT);
    bg_column_release(&work->rows);
}

static void bad_properties_are_named(void **state) {
    (void)state;
    const bg_property cases[] = {
        {"write.target-file-size-bytes", "0"},
        {"write.parquet.compression-codec", "lzo"},
        {"write.parquet.compression-level", "high"},
        {"write.parquet.page-version", "v3"},
        {"write.metadata.metrics.default", "truncate(0)"},
        {"write.metadata.metrics.column.gone", "all"},
        {"write.parquet.bloom-filter-fpp.column.id", "1"},
        {"write.parquet.stats-enabled.column.id", "maybe"},
    };
    for (size_t i = 0; i < BG_COUNT_OF(cases); i++) {
        bg_property item = cases[i];
        assert_fails(bg_write_check_properties(&(bergy_properties){&item, 1}, &test_error),
                     BERGY_INVALID_ARGUMENT, item.key);
    }

    bg_property format = {"write.format.default", "orc"};
    assert_fails(bg_write_check_properties(&(bergy_properties){&format, 1}, &test_error), BERGY_UNSUPPORTED,
                 "'orc'");
    assert_ok(bg_write_check_properties(NULL, &test_error));
}

static atomic_int calls_before_fault;

static bergy_status faulty_create(const bg_storage *storage, const char *location, bg_create_mode mode,
                                  bg_output **output, bergy_error *error) {
    return atomic_fetch_sub(&calls_before_fault, 1)
               ? bg_storage_local()->create(storage, location, mode, output, error)
               : BG_FAIL(error, BERGY_IO_FAILED, "injected");
}

static bergy_status faulty_write(bg_output *output, const void *data, size_t size, bergy_error *error) {
    return atomic_fetch_sub(&calls_before_fault, 1) ? bg_storage_local()->write(output, data, size, error)
                                                    : BG_FAIL(error, BERGY_IO_FAILED, "injected");
}

static bergy_status faulty_finish(bg_output *output, bergy_error *error) {
    if (atomic_fetch_sub(&calls_before_fault, 1)) {
        return bg_storage_local()->finish(output, error);
    }
    bg_storage_local()->abandon(output);
    return BG_FAIL(error, BERGY_IO_FAILED, "injected");
}

static void a_storage_failure_leaves_no_file(void **state) {
    (void)state;
    bg_storage faulty = *bg_storage_local();
    faulty.create = faulty_create;
    faulty.write = faulty_write;
    faulty.finish = faulty_finish;
    job *work = new_job(300, 1000);
    work->request.storage = &faulty;
    partition_by(work, 1, "bucket[3]");
    set(work, "write.parquet.row-group-limit", "40");

    int count = 0;
    for (atomic_store(&calls_before_fault, 0); run(work) != BERGY_OK;
         atomic_store(&calls_before_fault, ++count)) {
        assert_string_equal(test_error.message, "injected");
        assert_int_equal(files_on_disk(work), 0);
    }
    assert_true(count > 9 && atomic_load(&calls_before_fault) == 0);
    bg_column_release(&work->rows);
}

static bool cancel_in_turn(void *context, const bergy_progress *progress) {
    assert_in_range(progress->rows_done, 0, 4000);
    return (*(int *)context)-- > 0;
}

static void cancelling_at_any_point_leaves_no_file(void **state) {
    (void)state;
    bg_memory_limit_force(SMALL_BUDGET);
    job *work = new_job(4000, 1000);
    partition_by(work, 1, "bucket[3]");

    int count = 0;
    int remaining = 0;
    work->request.monitor = (bergy_monitor){cancel_in_turn, &remaining};
    for (; run(work) != BERGY_OK; count += 3, remaining = count) {
        assert_int_equal(test_error.status, BERGY_CANCELLED);
        assert_int_equal(files_on_disk(work), 0);
    }
    assert_true(count > 10);
    bg_column_release(&work->rows);
}

static bergy_status attempt_write(void *context) {
    job *work = context;
    const size_t before = files_on_disk(work);
    const bergy_status status = run(work);
    assert_int_equal(files_on_disk(work), before + (status == BERGY_OK ? work->written.count : 0));
    return status;
}

static void a_failed_allocation_leaves_no_file(void **state) {
    (void)state;
    job *work = new_job(12, 3);
    work->batch_rows = 6;
    partition_by(work, 1, "truncate[5]");
    set(work, "write.parquet.bloom-filter-enabled.column.name", "true");
    test_each_allocation_failure(attempt_write, work);
    bg_column_release(&work->rows);
}

static void sorted_rows_go_to_their_partitions(void **state) {
    (void)state;
    const bg_sort_field fields[] = {{2, .is_descending = true}, {20, {BG_HOUR}}};
    for (size_t i = 0; i < 2; i++) {
        bg_memory_limit_force(i ? SMALL_BUDGET : 64 * SMALL_BUDGET);
        job *work = new_job(15000, 12);
        work->request.sort_order = &(bg_sort_order){3, fields, BG_COUNT_OF(fields)};
        partition_by(work, 3, "identity");
        partition_by(work, 21, i ? "identity" : "void");
        check_files(work);
        assert_int_equal(work->written.files->sort_order_id, 3);
    }
}

static void an_order_that_cannot_be_honoured_is_not_claimed(void **state) {
    (void)state;
    const bg_sort_field impossible[] = {{99}, {1, {BG_UNKNOWN_TRANSFORM}}, {22}, {8}};
    for (size_t i = 0; i < BG_COUNT_OF(impossible); i++) {
        job *work = new_job(10, 10);
        work->request.sort_order = &(bg_sort_order){3, (bg_sort_field[]){{1}, impossible[i]}, 2};
        check_files(work);
        assert_int_equal(work->written.files->sort_order_id, BG_UNSORTED_ORDER_ID);
    }
}

static void a_failed_allocation_while_clustering_leaves_no_file(void **state) {
    (void)state;
    const bg_sort_field fields[] = {{2, {BG_TRUNCATE, 2}}, {4}};
    job *work = new_job(8, 3);
    work->request.other_order = &(bg_row_order){fields, BG_COUNT_OF(fields), BG_CURVE_HILBERT};
    partition_by(work, 1, "truncate[5]");
    test_each_allocation_failure(attempt_write, work);
    bg_column_release(&work->rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_transform_sends_rows_to_their_partitions),
        cmocka_unit_test(files_roll_near_the_target_size),
        cmocka_unit_test(metrics_follow_their_modes),
        cmocka_unit_test(bad_properties_are_named),
        cmocka_unit_test(a_storage_failure_leaves_no_file),
        cmocka_unit_test(a_failed_allocation_leaves_no_file),
        cmocka_unit_test(spilled_partitions_still_get_one_file_each),
        cmocka_unit_test(clustered_skewed_and_returning_partitions_get_one_file_each),
        cmocka_unit_test(cancelling_at_any_point_leaves_no_file),
        cmocka_unit_test(sorted_rows_go_to_their_partitions),
        cmocka_unit_test(an_order_that_cannot_be_honoured_is_not_claimed),
        cmocka_unit_test(a_failed_allocation_while_clustering_leaves_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
