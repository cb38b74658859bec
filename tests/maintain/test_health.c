/* Health, verification and routine maintenance with failing allocations, cancelled, and beside a rival. */
#include "support/small_table.h"

#include "base/clock.h"

/* Each attempt starts again from the first step. */
#define MAINTENANCE_STRIDE 23
#define FILES_PER_PARTITION 5
#define WEEK_LATER_MS INT64_C(700000000)

static bergy_status delete_where(bergy_table *table, const char *text) {
    bergy_filter *filter;
    bergy_transaction *transaction;
    assert_ok(bergy_filter_parse(text, &filter, &test_error));
    assert_ok(bergy_transaction_begin(table, &transaction, &test_error));
    assert_ok(bergy_transaction_delete(transaction, filter, NULL, NULL, &test_error));
    const bergy_status status = bergy_transaction_commit(transaction, &test_error);
    bergy_transaction_free(transaction);
    bergy_filter_free(filter);
    return status;
}

/* Small files with deletes, whose snapshots are due to expire. Each row but 1 to 3 is there four times. */
static void make_ailing_table(void) {
    make_table("2", "merge-on-read");
    for (int i = 2; i < FILES_PER_PARTITION; i++) {
        assert_ok(write_csv(the.table, 1, (bergy_write_options){0}));
    }
    assert_ok(delete_where(the.table, "id = 1"));
    bg_clock_freeze(WEEK_LATER_MS);
}

static bergy_status verify(bergy_monitor monitor) {
    const bergy_verify_options options = {sizeof options, true, .monitor = monitor};
    return bergy_table_verify(the.table, &options, NULL, &test_error);
}

static bergy_status examine(bergy_monitor monitor) {
    const bergy_health_options options = {sizeof options, .monitor = monitor};
    return bergy_table_health(the.table, &options, NULL, &test_error);
}

static bergy_status maintain(bergy_monitor monitor) {
    const bergy_maintain_options options = {sizeof options, .monitor = monitor};
    return bergy_catalog_maintain(the.catalog, "db", &options, &test_error);
}

static bergy_status (*const OPERATIONS[])(bergy_monitor monitor) = {verify, examine, maintain};

static void assert_maintained(int64_t row_count) {
    bergy_health_report report = BERGY_INIT(bergy_health_report);
    assert_ok(verify((bergy_monitor){0}));
    assert_ok(bergy_table_health(the.table, NULL, &report, &test_error));
    assert_int_equal(report.finding_count, 0);
    assert_int_equal(report.data_files, 2);
    assert_int_equal(report.data_rows, row_count);
}

static void a_failed_allocation_is_reported_as_that_and_harms_nothing(void **state) {
    (void)state;
    make_ailing_table();
    for (size_t i = 0; i < BG_COUNT_OF(OPERATIONS); i++) {
        for (int64_t count = 0;;
             count = test_next_failure(count, OPERATIONS[i] == maintain ? MAINTENANCE_STRIDE : 1)) {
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
    assert_maintained(14);
}

static bool count_down(void *left, const bergy_progress *progress) {
    (void)progress;
    return (*(int *)left)-- > 0;
}

static void each_can_be_cancelled_at_any_report(void **state) {
    (void)state;
    make_ailing_table();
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
    assert_maintained(14);
}

static bergy_status delete_more_in_eu(bergy_table *table) {
    return delete_where(table, "id = 3");
}

static bergy_status delete_in_eu_and_return(bergy_table *table) {
    const bergy_status status = delete_where(table, "id = 4");
    the.rival = delete_more_in_eu;
    return status;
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
    make_ailing_table();
    the.rival = delete_in_eu_and_return;
    assert_ok(bergy_table_maintain(the.table, &options, &test_error));
    assert_int_equal(report.data_files_removed, FILES_PER_PARTITION);
    assert_int_equal(report.files_failed, FILES_PER_PARTITION);

    assert_ok(bergy_table_maintain(the.table, NULL, &test_error));
    assert_maintained(9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_allocation_is_reported_as_that_and_harms_nothing),
        cmocka_unit_test(each_can_be_cancelled_at_any_report),
        cmocka_unit_test(a_busy_partition_does_not_hold_up_the_others),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    close_table();
    return failures;
}
