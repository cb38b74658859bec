#include "support/test.h"

#include "base/clock.h"
#include "catalog/table.h"
#include "manifest/manifest_list.h"
#include "storage/location.h"

#include <bergy/bergy.h>

#include <stdio.h>

#define NAME "db.t"
#define ROWS 3

/* A table with one snapshot, in a catalog whose swap a test can replace. */
static struct fixture {
    const char *folder;
    const char *csv;
    bergy_catalog *catalog;
    bergy_table *table;
    bg_catalog_kind kind;
    const bg_catalog_kind *real;
    int swaps;
} the;

static bergy_status write_rows(bergy_catalog *catalog, const bergy_properties *properties) {
    struct ArrowArrayStream rows;
    const bergy_table_definition definition = {sizeof definition, .partition_by = (const char *[]){"region"},
                                               .partition_by_count = 1, .properties = properties};
    BG_TRY(bergy_io_read_files(&the.csv, 1, NULL, &rows, &test_error));
    return bergy_catalog_write(catalog, NAME, &rows, &definition, NULL, NULL, &test_error);
}

static bergy_status append(void *unused) {
    (void)unused;
    struct ArrowArrayStream rows;
    BG_TRY(bergy_io_read_files(&the.csv, 1, NULL, &rows, &test_error));
    return bergy_table_write(the.table, &rows, NULL, NULL, &test_error);
}

static int set_up(void **state) {
    (void)state;
    bg_clock_freeze(1000000);
    the = (struct fixture){test_folder(), bg_location_join(test_arena(), test_folder(), "rows.csv")};
    assert_ok(bg_storage_write_file(bg_storage_local(), the.csv,
                                    bg_bytes_of_text("id,region\n1,eu\n2,us\n3,eu\n"), &test_error));
    assert_ok(bergy_catalog_open_folder(the.folder, NULL, &the.catalog, &test_error));

    bg_property merging = {"commit.manifest.min-count-to-merge", "2"};
    assert_ok(write_rows(the.catalog, &(bergy_properties){&merging, 1}));
    assert_ok(bergy_catalog_load_table(the.catalog, NAME, &the.table, &test_error));
    the.real = the.catalog->kind;
    the.kind = *the.real;
    the.catalog->kind = &the.kind;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    bergy_table_free(the.table);
    bergy_catalog_free(the.catalog);
    return 0;
}

static bergy_status try_count(void *count) {
    bergy_filter *filter = NULL;
    bergy_scan *scan = NULL;
    bergy_status status;
    BG_TRY_OR_DONE(bergy_table_refresh(the.table, &test_error));
    BG_TRY_OR_DONE(bergy_filter_parse("id != 2 or region = 'us'", &filter, &test_error));
    BG_TRY_OR_DONE(bergy_scan_create(the.table, &(bergy_scan_options){sizeof(bergy_scan_options), filter},
                                     &scan, &test_error));
    status = bergy_scan_count(scan, NULL, count, &test_error);
done:
    bergy_scan_free(scan);
    bergy_filter_free(filter);
    return status;
}

static int64_t count_rows(void) {
    int64_t count = 0;
    assert_ok(try_count(&count));
    return count;
}

static bergy_status let_a_rival_in_first(bg_session *session, const bg_pointer_swap *swap,
                                         bergy_error *error) {
    if (the.swaps++ == 0) {
        bergy_catalog *rival;
        assert_ok(bergy_catalog_open_folder(the.folder, NULL, &rival, &test_error));
        assert_ok(write_rows(rival, NULL));
        bergy_catalog_free(rival);
    }
    return the.real->swap_pointer(session, swap, error);
}

static bergy_status note_entry(void *numbers, bg_entry_status status, const bergy_file *file,
                               bergy_error *error) {
    (void)error;
    bg_buffer_append_format(numbers, "%s%d ", status == BG_ENTRY_ADDED ? "+" : "",
                            (int)file->sequence_number);
    return BERGY_OK;
}

static void a_retry_rebuilds_on_the_new_head(void **state) {
    (void)state;
    const int files = test_count_files(the.folder);
    the.kind.swap_pointer = let_a_rival_in_first;
    assert_ok(append(NULL));
    assert_int_equal(the.swaps, 2);
    assert_int_equal(count_rows(), 3 * ROWS);
    /* Each commit leaves two data files, a merged manifest, a list and a metadata file. */
    assert_int_equal(test_count_files(the.folder), files + 2 * 5);

    const bergy_metadata *table = the.table->metadata;
    const bg_snapshot *head = bg_metadata_head(table, "main");
    assert_int_equal(head->sequence_number, 3);
    assert_int_equal(head->parent_id, table->snapshots[1].id);
    assert_string_equal(bergy_properties_get(&head->summary, "total-records"), "9");

    bg_manifest_list list = {0};
    bg_buffer numbers = {0};
    assert_ok(bg_manifest_list_read(bg_storage_local(), table, head, test_arena(), &list, &test_error));
    assert_true(list.count == 1 && list.items->sequence_number == 3 && list.items->min_sequence_number == 1);
    assert_ok(bg_manifest_read(bg_storage_local(), table, list.items,
                               &(bg_entry_visitor){note_entry, &numbers}, &test_error));
    assert_string_equal(bg_buffer_move_to_arena(&numbers, test_arena()), "+3 +3 2 2 1 1 ");
}

static bergy_status always_lose(bg_session *session, const bg_pointer_swap *swap, bergy_error *error) {
    the.swaps++;
    return the.real->swap_pointer(session, &(bg_pointer_swap){swap->name, "another file", swap->wanted},
                                  error);
}

static void retries_back_off_and_end_with_nothing_left_behind(void **state) {
    (void)state;
    const int files = test_count_files(the.folder);
    const int64_t start = bg_clock_now_ms();
    the.kind.swap_pointer = always_lose;
    assert_fails(append(NULL), BERGY_COMMIT_CONFLICT, "after 5 attempts");
    assert_int_equal(bg_clock_now_ms() - start, 100 + 200 + 400 + 800);
    assert_int_equal(test_count_files(the.folder), files);
    assert_int_equal(count_rows(), ROWS);
}

static bergy_status lose_the_reply(bg_session *session, const bg_pointer_swap *swap, bergy_error *error) {
    the.swaps++;
    assert_ok(the.real->swap_pointer(session, swap, &test_error));
    return BG_FAIL(error, BERGY_COMMIT_UNKNOWN, "no reply");
}

static void a_commit_whose_reply_is_lost_is_found_and_not_sent_again(void **state) {
    (void)state;
    the.kind.swap_pointer = lose_the_reply;
    assert_ok(append(NULL));
    assert_int_equal(the.swaps, 1);
    assert_int_equal(count_rows(), 2 * ROWS);
}

static bg_pointer_swap delayed;

static bergy_status delay_the_request(bg_session *session, const bg_pointer_swap *swap, bergy_error *error) {
    (void)session;
    delayed = (bg_pointer_swap){NULL, bg_arena_text(test_arena(), swap->expected),
                                bg_arena_text(test_arena(), swap->wanted)};
    return BG_FAIL(error, BERGY_COMMIT_UNKNOWN, "no reply");
}

static void an_unknown_outcome_deletes_nothing_so_the_commit_can_still_land(void **state) {
    (void)state;
    the.kind.swap_pointer = delay_the_request;
    assert_fails(append(NULL), BERGY_COMMIT_UNKNOWN, "may or may not have landed");
    assert_int_equal(count_rows(), ROWS);

    bg_session *session;
    bg_name name;
    assert_ok(bg_session_begin_on_table(the.catalog, BG_ACCESS_WRITE, NAME, &session, &name, &test_error));
    delayed.name = &name;
    assert_ok(bg_session_end(session, the.real->swap_pointer(session, &delayed, &test_error)));
    assert_int_equal(count_rows(), 2 * ROWS);
}

static void any_allocation_of_a_count_may_fail(void **state) {
    (void)state;
    assert_ok(append(NULL));
    int64_t counted = 0;
    test_each_allocation_failure(try_count, &counted);
    assert_int_equal(counted, 2 * ROWS);
}

static void a_damaged_manifest_is_an_error_or_reads_but_never_crashes(void **state) {
    (void)state;
    bg_property plain = {"write.manifest.compression-codec", "uncompressed"};
    assert_ok(bergy_catalog_drop_table(the.catalog, NAME, &test_error));
    assert_ok(write_rows(the.catalog, &(bergy_properties){&plain, 1}));
    bergy_table_free(the.table);
    assert_ok(bergy_catalog_load_table(the.catalog, NAME, &the.table, &test_error));

    const bergy_metadata *table = the.table->metadata;
    bg_manifest_list list = {0};
    assert_ok(
        bg_manifest_list_read(bg_storage_local(), table, table->snapshots, test_arena(), &list, &test_error));
    const char *const paths[] = {bg_location_local_path(list.items->path),
                                 bg_location_local_path(table->snapshots->manifest_list)};
    int refusals = 0;
    uint64_t seed = 5;
    for (int round = 0; round < 600; round++) {
        FILE *file = fopen(paths[round % 2], "r+b");
        if (!file) {
            fail_msg("cannot open %s", paths[round % 2]);
            return;
        }
        /* The records are at the end, after the schema. */
        const long from_end = -1 - (long)(test_random(&seed) % (round % 4 < 2 ? 300 : 1500));
        assert_int_equal(fseek(file, from_end, SEEK_END), 0);
        const int byte = fgetc(file);
        assert_true(fseek(file, from_end, SEEK_END) == 0 &&
                    fputc((int)(test_random(&seed) % 256), file) != EOF && fflush(file) == 0);

        int64_t count;
        refusals += try_count(&count) != BERGY_OK;
        assert_true(fseek(file, from_end, SEEK_END) == 0 && fputc(byte, file) != EOF);
        assert_int_equal(fclose(file), 0);
    }
    assert_true(refusals > 200);
    assert_int_equal(count_rows(), ROWS);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_retry_rebuilds_on_the_new_head),
        TEST(retries_back_off_and_end_with_nothing_left_behind),
        TEST(a_commit_whose_reply_is_lost_is_found_and_not_sent_again),
        TEST(an_unknown_outcome_deletes_nothing_so_the_commit_can_still_land),
        TEST(any_allocation_of_a_count_may_fail),
        TEST(a_damaged_manifest_is_an_error_or_reads_but_never_crashes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
