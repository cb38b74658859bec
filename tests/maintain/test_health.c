/* Health, verification and routine maintenance with failing allocations, cancelled, and beside a rival. */
#include "support/test.h"

#include "catalog/table.h"
#include "storage/location.h"

#include <bergy/bergy.h>

#define ROWS "id,region\n1,eu\n2,us\n3,eu\n4,us\n5,eu\n"
#define ROW_COUNT 5
#define APPENDS 5
/* Most allocations are alike, and each attempt syncs files. */
#define ALLOCATION_STRIDE 23

static struct fixture {
    bergy_catalog *catalog;
    bergy_table *table;
    bg_catalog_kind kind;
    const bg_catalog_kind *real;
    bool has_rival;
    bool is_rival_at_work;
    int rival_commits;
} the;

static void delete_where(const char *text) {
    bergy_table *table;
    bergy_filter *filter;
    bergy_transaction *transaction;
    assert_ok(bergy_catalog_load_table(the.catalog, "db.t", &table, &test_error));
    assert_ok(bergy_filter_parse(text, &filter, &test_error));
    assert_ok(bergy_transaction_begin(table, &transaction, &test_error));
    assert_ok(bergy_transaction_delete(transaction, filter, NULL, NULL, &test_error));
    assert_ok(bergy_transaction_commit(transaction, &test_error));
    bergy_transaction_free(transaction);
    bergy_filter_free(filter);
    bergy_table_free(table);
}

/* Before each of the first two commits, it deletes rows of the partition eu. */
static bergy_status let_the_rival_in(bg_session *session, const bg_pointer_swap *swap, bergy_error *error) {
    if (the.has_rival && !the.is_rival_at_work && the.rival_commits < 2) {
        the.is_rival_at_work = true;
        delete_where(the.rival_commits++ == 0 ? "id = 3" : "id = 5");
        the.is_rival_at_work = false;
    }
    return the.real->swap_pointer(session, swap, error);
}

/* Small, overlapping files with deletes, whose old snapshots are due to expire. */
static int make_table(void **state) {
    (void)state;
    const char *folder = test_folder();
    const char *csv = bg_arena_format(test_arena(), "%s/rows.csv", folder);
    bg_property properties[] = {{"write.delete.mode", "merge-on-read"},
                                {"history.expire.max-snapshot-age-ms", "0"}};
    const bergy_table_definition definition = {sizeof definition,
                                               .partition_by = (const char *[]){"region"},
                                               .partition_by_count = 1,
                                               .properties =
                                                   &(bergy_properties){properties, BG_COUNT_OF(properties)},
                                               .sort_by = (const char *[]){"id"},
                                               .sort_by_count = 1};
    assert_ok(bg_storage_write_file(bg_storage_local(), csv, bg_bytes_of_text(ROWS), &test_error));
    assert_ok(bergy_catalog_open_folder(folder, NULL, &the.catalog, &test_error));
    for (int i = 0; i < APPENDS; i++) {
        struct ArrowArrayStream rows;
        assert_ok(bergy_io_read_files(&csv, 1, NULL, &rows, &test_error));
        assert_ok(bergy_catalog_write(the.catalog, "db.t", &rows, &definition, NULL, NULL, &test_error));
    }
    delete_where("id = 2");
    assert_ok(bergy_catalog_load_table(the.catalog, "db.t", &the.table, &test_error));

    the.real = the.catalog->kind;
    the.kind = *the.real;
    the.kind.swap_pointer = let_the_rival_in;
    the.catalog->kind = &the.kind;
    return 0;
}

static int close_table(void **state) {
    (void)state;
    bergy_table_free(the.table);
    bergy_catalog_free(the.catalog);
    the = (struct fixture){0};
    return 0;
}

static bergy_status verify(bergy_monitor monitor) {
    return bergy_table_verify(the.table,
                              &(bergy_verify_options){sizeof(bergy_verify_options), true, .monitor = monitor},
                              NULL, &test_error);
}

static bergy_status examine(bergy_monitor monitor) {
    return bergy_table_health(the.table,
                              &(bergy_health_options){sizeof(bergy_health_options), .monitor = monitor}, NULL,
                              &test_error);
}

static bergy_status maintain(bergy_monitor monitor) {
    return bergy_catalog_maintain(
        the.catalog, "db", &(bergy_maintain_options){sizeof(bergy_maintain_options), .monitor = monitor},
        &test_error);
}

static bergy_status (*const OPERATIONS[])(bergy_monitor monitor) = {verify, examine, maintain};

static void assert_maintained(int64_t rows_of_each_append) {
    bergy_health_report report = BERGY_INIT(bergy_health_report);
    assert_ok(verify((bergy_monitor){0}));
    assert_ok(bergy_table_health(the.table, NULL, &report, &test_error));
    assert_int_equal(report.data_files, 2);
    assert_int_equal(report.data_rows, rows_of_each_append * APPENDS);
    assert_int_equal(report.position_delete_files, 0);
}

static void a_failed_allocation_is_reported_as_that_and_harms_nothing(void **state) {
    (void)state;
    for (size_t i = 0; i < BG_COUNT_OF(OPERATIONS); i++) {
        for (int64_t count = 0;; count += OPERATIONS[i] == maintain ? ALLOCATION_STRIDE : 1) {
            bg_alloc_fail_after(count);
            const bergy_status status = OPERATIONS[i]((bergy_monitor){0});
            bg_alloc_fail_after(-1);
            if (status == BERGY_OK) {
                assert_true(count > 0);
                break;
            }
            assert_fails(status, BERGY_NO_MEMORY, "memory");
        }
    }
    assert_maintained(ROW_COUNT - 1);
}

static bool count_down(void *left, const bergy_progress *progress) {
    (void)progress;
    return (*(int *)left)-- > 0;
}

static void each_can_be_cancelled_at_any_report(void **state) {
    (void)state;
    for (size_t i = 0; i < BG_COUNT_OF(OPERATIONS); i++) {
        for (int count = 0;; count++) {
            int left = count;
            const bergy_status status = OPERATIONS[i]((bergy_monitor){count_down, &left});
            if (left >= 0) {
                assert_ok(status);
                assert_true(count > 0);
                break;
            }
            assert_int_equal(status, BERGY_CANCELLED);
        }
    }
    assert_maintained(ROW_COUNT - 1);
}

static void keep_compaction_report(void *report, const bergy_step_result *result) {
    if (strcmp(result->step, "rewrite_data_files") == 0) {
        assert_int_equal(result->outcome, BERGY_STEP_DONE);
        *(bergy_maintenance_report *)report = *result->report;
    }
}

static void a_busy_partition_does_not_hold_up_the_others(void **state) {
    (void)state;
    bergy_maintenance_report report = {0};
    const bergy_maintain_options options = {sizeof options, .on_step = keep_compaction_report,
                                            .context = &report};
    the.has_rival = true;
    assert_ok(bergy_table_maintain(the.table, &options, &test_error));
    assert_int_equal(report.data_files_removed, APPENDS);
    assert_int_equal(report.files_failed, APPENDS);

    assert_ok(bergy_table_maintain(the.table, NULL, &test_error));
    assert_maintained(ROW_COUNT - 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_failed_allocation_is_reported_as_that_and_harms_nothing, make_table,
                                        close_table),
        cmocka_unit_test_setup_teardown(each_can_be_cancelled_at_any_report, make_table, close_table),
        cmocka_unit_test_setup_teardown(a_busy_partition_does_not_hold_up_the_others, make_table,
                                        close_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
