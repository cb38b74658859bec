#include "support/test.h"

#include "storage/location.h"
#include "storage/storage.h"
#include "storage/write_back.h"

#include <errno.h>
#include <unistd.h>

static void a_path_is_a_literal_key_in_every_spelling(void **state) {
    (void)state;
    const char *path = bg_location_join(test_arena(), test_folder(), "a%2Fb #1/new/x+y");
    assert_ok(bg_storage_write_file(bg_storage_local(), path, bg_bytes_of_text("abc"), &test_error));

    const char *const prefixes[] = {"", "file:", "file://", "file://localhost"};
    for (size_t i = 0; i < BG_COUNT_OF(prefixes); i++) {
        bg_buffer content = {0};
        const char *location = bg_arena_format(test_arena(), "%s%s", prefixes[i], path);
        assert_ok(bg_storage_read_file(bg_storage_local(), location, 3, &content, &test_error));
        assert_string_equal(bg_buffer_move_to_arena(&content, test_arena()), "abc");
    }
}

static void failures_name_the_file_and_the_cause(void **state) {
    (void)state;
    const bg_storage *local = bg_storage_local();
    const char *path = bg_location_join(test_arena(), test_folder(), "x");
    bg_buffer content = {0};
    assert_fails(bg_storage_read_file(local, path, BG_SIZE_UNKNOWN, &content, &test_error),
                 BERGY_NO_SUCH_FILE, path);
    assert_ok(bg_storage_write_file(local, path, bg_bytes_of_text("abc"), &test_error));
    assert_fails(bg_storage_write_file(local, path, bg_bytes_of_text("d"), &test_error), BERGY_IO_FAILED,
                 "exists");
    assert_fails(bg_storage_read_file(local, "s3://bucket/x", 4, &content, &test_error), BERGY_UNSUPPORTED,
                 "s3://");
}

static void a_path_that_is_too_long_makes_no_folder(void **state) {
    (void)state;
    const char *folder = test_folder();
    bg_buffer path = {0};
    bg_buffer_append_text(&path, folder);
    while (path.size < BG_MIB && !path.failed) {
        bg_buffer_append_text(&path, "/x");
    }
    assert_fails(bg_storage_write_file(bg_storage_local(), bg_buffer_move_to_arena(&path, test_arena()),
                                       bg_bytes_of_text("abc"), &test_error),
                 BERGY_IO_FAILED, "too long");
    assert_int_equal(rmdir(folder), 0);
}

static void an_abandoned_replacement_leaves_the_old_file(void **state) {
    (void)state;
    const bg_storage *local = bg_storage_local();
    const char *folder = test_folder();
    const char *path = bg_location_join(test_arena(), folder, "x");
    bg_output *output;
    assert_ok(bg_storage_write_file(local, path, bg_bytes_of_text("old"), &test_error));
    assert_ok(local->create(local, path, BG_CREATE_REPLACE, &output, &test_error));
    assert_ok(bg_output_write(output, "newer", 5, &test_error));
    bg_output_abandon(&output);

    bg_buffer content = {0};
    assert_ok(bg_storage_read_file(local, path, BG_SIZE_UNKNOWN, &content, &test_error));
    assert_string_equal(bg_buffer_move_to_arena(&content, test_arena()), "old");
    bergy_names names = {0};
    assert_ok(local->list(local, folder, &names, &test_error));
    assert_int_equal(names.count, 1);
    bg_arena_release(&names.arena);
}

static void a_failed_background_sync_is_remembered(void **state) {
    (void)state;
    int unsyncable[2];
    assert_int_equal(pipe(unsyncable), 0);
    bg_write_back write_back = {0};

    bg_write_back_advance(&write_back, unsyncable[1], 1000);
    assert_int_equal(bg_write_back_wait(&write_back), 0);
    bg_write_back_advance(&write_back, unsyncable[1], 100 * BG_MIB);
    assert_int_equal(bg_write_back_wait(&write_back), EINVAL);
    bg_write_back_advance(&write_back, unsyncable[1], 200 * BG_MIB);
    assert_int_equal(bg_write_back_wait(&write_back), EINVAL);

    close(unsyncable[0]);
    close(unsyncable[1]);
}

static void inside_means_under_the_folder(void **state) {
    (void)state;
    assert_true(bg_location_is_inside("file:/w/t/data/x", "file:///w/t/"));
    assert_false(bg_location_is_inside("/w/t2/data/x", "/w/t"));
    assert_false(bg_location_is_inside("/w/t/data/../../u/x", "/w/t"));
    assert_false(bg_location_is_inside("/w/t/x", "/"));
    assert_false(bg_location_is_inside("s3://b/t/..", "s3://b/t"));
    assert_false(bg_location_is_inside("s3://b/t/..\\u\\x", "s3://b/t"));
    assert_true(bg_location_is_inside("s3://b/t/k=../...", "s3://b/t"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_is_a_literal_key_in_every_spelling),
        cmocka_unit_test(failures_name_the_file_and_the_cause),
        cmocka_unit_test(a_path_that_is_too_long_makes_no_folder),
        cmocka_unit_test(an_abandoned_replacement_leaves_the_old_file),
        cmocka_unit_test(a_failed_background_sync_is_remembered),
        cmocka_unit_test(inside_means_under_the_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
