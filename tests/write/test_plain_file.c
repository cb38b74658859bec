/* bergy_io_write_parquet, read back by Bergy. The Python tests have other engines read the same writer. */
#include <bergy/io.h>

#include "column/import.h"
#include "column/stream.h"
#include "support/batches.h"
#include "support/test.h"

#define VARIETY 3000

typedef struct sample_source {
    bg_batch_source source;
    size_t remaining;
    bergy_status last_status;
} sample_source;

static bg_column sample(size_t length) {
    uint64_t seed = 4;
    return test_random_column(test_arrow_schema(test_mixed_schema()), length, VARIETY, &seed);
}

static bergy_status next_batch(bg_batch_source *source, bg_column *batch, bergy_error *error) {
    sample_source *own = (sample_source *)source;
    if (own->remaining == 0) {
        return own->last_status == BERGY_OK ? BERGY_OK : BG_FAIL(error, own->last_status, "the source broke");
    }
    *batch = sample(own->remaining);
    own->remaining = 0;
    return BERGY_OK;
}

static void free_source(bg_batch_source *source) {
    bg_free(source);
}

static bergy_status write_sample(const char *path, size_t length, bergy_status last_status) {
    sample_source *own = bg_malloc(sizeof *own);
    assert_non_null(own);
    *own = (sample_source){
        {test_arrow_schema(test_mixed_schema()), next_batch, free_source}, length, last_status};

    struct ArrowArrayStream stream;
    assert_ok(bg_stream_export(&own->source, &stream, &test_error));
    return bergy_io_write_parquet(&stream, path, &test_error);
}

static void assert_holds_sample(const char *path, size_t length) {
    struct ArrowArrayStream stream;
    struct ArrowArray array;
    bg_arrow_field type;
    bg_import_plan plan;
    bg_column wanted = sample(length);
    assert_ok(bergy_io_read_parquet(path, &stream, &test_error));
    assert_ok(bg_stream_schema(&stream, test_arena(), &type, &test_error));
    assert_ok(bg_import_plan_create(&type, test_arrow_schema(test_mixed_schema()), test_arena(), &plan,
                                    &test_error));

    size_t at = 0;
    while (assert_ok(bergy_stream_next(&stream, &array, &test_error)), array.release) {
        bg_foreign *batch = NULL;
        bg_column found = {0};
        assert_ok(bg_foreign_adopt(&type, &array, &batch, &test_error));
        assert_ok(bg_import_rows(&plan, batch, 0, (size_t)batch->array.length, &found, &test_error));
        assert_true(at + found.length <= length);
        for (size_t row = 0; row < found.length; row++) {
            assert_true(test_rows_equal(&found, row, &wanted, at++));
        }
        bg_column_release(&found);
        bg_block_release(&batch->block);
    }
    assert_int_equal(at, length);
    bg_stream_release(&stream);
    bg_column_release(&wanted);
}

static void each_write_replaces_the_file_even_with_no_rows(void **state) {
    (void)state;
    const char *path = bg_arena_format(test_arena(), "%s/rows.parquet", test_folder());
    const size_t lengths[] = {45000, 1, 0};
    for (size_t i = 0; i < BG_COUNT_OF(lengths); i++) {
        assert_ok(write_sample(path, lengths[i], BERGY_OK));
        assert_holds_sample(path, lengths[i]);
    }
}

static void a_failed_stream_keeps_its_status_and_the_old_file(void **state) {
    (void)state;
    const char *path = bg_arena_format(test_arena(), "%s/rows.parquet", test_folder());
    assert_ok(write_sample(path, 10, BERGY_OK));
    assert_fails(write_sample(path, 20, BERGY_CORRUPT), BERGY_CORRUPT, "the source broke");
    assert_holds_sample(path, 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_write_replaces_the_file_even_with_no_rows),
        cmocka_unit_test(a_failed_stream_keeps_its_status_and_the_old_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
