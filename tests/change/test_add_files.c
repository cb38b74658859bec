/* Adoption when memory runs out and when footers are damaged. The Python tests have what it finds. */
#include <bergy/bergy.h>
#include <stdio.h>

#include "column/stream.h"
#include "spec/type.h"
#include "support/batches.h"
#include "support/test.h"
#include "write/write.h"

#define ROW_COUNT 20

static struct fixture {
    bergy_table *table;
    const char *location;
} the;

static void write_file(void) {
    static const bg_partition_spec UNPARTITIONED = {0};
    const bergy_field fields[] = {{1, true, "id", bg_type_of(BG_LONG)},
                                  {2, true, "name", bg_type_of(BG_STRING)}};
    const bg_type schema = {BG_STRUCT, .fields = fields, .field_count = BG_COUNT_OF(fields)};
    const bg_write_request request = {bg_storage_local(), NULL, &schema, &UNPARTITIONED,
                                      .only_file = the.location};

    uint64_t seed = 1;
    bg_column rows = test_random_column(test_arrow_schema(&schema), ROW_COUNT, 100, &seed);
    struct ArrowArray batch;
    bg_writer *writer = NULL;
    assert_ok(bg_column_export(&rows, &batch, &test_error));
    assert_ok(bg_writer_create(&request, test_arrow_schema(&schema), &writer, &test_error));
    assert_ok(bg_writer_push(writer, &batch, &test_error));
    assert_ok(bg_writer_finish(writer, test_arena(), &(bg_written_files){0}, &test_error));
    bg_writer_free(writer);
}

/* One partition value comes from the rows, and the other from a folder. */
static int set_up(void **state) {
    (void)state;
    const bergy_table_definition definition = {
        sizeof definition, .partition_by = (const char *[]){"bucket(1, name)", "city"},
        .partition_by_count = 2, .schema_text = "id long not null, name string, city string"};
    bergy_catalog *catalog = NULL;
    assert_ok(bergy_catalog_open_folder(test_folder(), NULL, &catalog, &test_error));
    assert_ok(bergy_catalog_create_namespace(catalog, "db", NULL, &test_error));
    assert_ok(bergy_catalog_create_table(catalog, "db.t", &definition, &the.table, &test_error));
    bergy_catalog_free(catalog);
    the.location = bg_arena_format(test_arena(), "%s/city=Oslo/a.parquet", test_folder());
    write_file();
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    bergy_table_free(the.table);
    return 0;
}

static bergy_status stage(void *result) {
    bergy_transaction *transaction = NULL;
    BG_TRY(bergy_transaction_begin(the.table, &transaction, &test_error));
    const bergy_status status =
        bergy_transaction_add_files(transaction, &the.location, 1, false, NULL, result, &test_error);
    bergy_transaction_free(transaction);
    return status;
}

static void any_allocation_may_fail_and_the_file_stays(void **state) {
    (void)state;
    bergy_write_result result = {sizeof result};
    test_each_allocation_failure(stage, &result);
    assert_int_equal(result.rows_inserted, ROW_COUNT);
    assert_int_equal(result.files_added, 1);
}

static void a_damaged_footer_is_adopted_or_refused_by_name(void **state) {
    (void)state;
    bg_buffer content = {0};
    assert_ok(bg_storage_read_file(bg_storage_local(), the.location, BG_SIZE_UNKNOWN, &content, &test_error));
    const size_t footer_size = bg_load_u32(content.data + content.size - 8);

    size_t refused_count = 0;
    for (size_t at = content.size - 8 - footer_size; at < content.size; at++) {
        const uint8_t flipped = (uint8_t)(1U << at % 8);
        content.data[at] ^= flipped;
        FILE *file = fopen(the.location, "wb");
        assert_true(file && fwrite(content.data, content.size, 1, file) == 1 && fclose(file) == 0);
        if (stage(NULL) != BERGY_OK) {
            assert_non_null(strstr(test_error.message, the.location));
            refused_count++;
        }
        content.data[at] ^= flipped;
    }
    assert_true(refused_count > footer_size / 10);
    bg_buffer_release(&content);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(any_allocation_may_fail_and_the_file_stays, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_damaged_footer_is_adopted_or_refused_by_name, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
