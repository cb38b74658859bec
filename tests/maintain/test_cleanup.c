/* Expiry commits first, and deletes only what the committed table does not reach. */
#include "support/small_table.h"

#include "audit/audit.h"
#include "base/clock.h"

#define LAST_ROWS "1,eu,a 1,us,x 3,eu,c 4,eu,d 6,eu,f 7,us,y "
#define PAST_RETENTION_MS (INT64_C(1000) * 3600 * 24 * 6)

static int64_t second_snapshot_id;

/* Three snapshots, the last of which replaced the files of the partition us. */
static void make_history(void) {
    make_table("2", "copy-on-write");
    bergy_metadata *metadata;
    bergy_table_metadata(the.table, &metadata);
    second_snapshot_id = metadata->snapshots[1].id;
    bergy_metadata_free(metadata);
    assert_ok(overwrite_partitions(the.table));
    bg_clock_sleep_ms(PAST_RETENTION_MS);
}

static bergy_status update_ref(bergy_table *table, bergy_ref_change change) {
    bergy_transaction *transaction;
    change.size = sizeof change;
    BG_TRY(bergy_transaction_begin(table, &transaction, &test_error));
    bergy_status status = bergy_transaction_update_ref(transaction, &change, &test_error);
    if (status == BERGY_OK) {
        status = bergy_transaction_commit(transaction, &test_error);
    }
    bergy_transaction_free(transaction);
    return status;
}

static bergy_status tag_the_past(bergy_table *table) {
    return update_ref(table, (bergy_ref_change){.name = "past",
                                                .is_tag = true,
                                                .has_snapshot_id = true,
                                                .snapshot_id = second_snapshot_id});
}

static bergy_status go_back_to_the_tag(bergy_table *table) {
    return update_ref(table, (bergy_ref_change){.kind = BERGY_REF_REPLACE, .target_ref = "past"});
}

static bergy_status expire(bergy_table *table) {
    return bergy_table_expire_snapshots(table, NULL, NULL, NULL, &test_error);
}

static void a_tag_made_during_expiry_keeps_its_files(void **state) {
    (void)state;
    make_history();
    the.rival = tag_the_past;
    bergy_maintenance_report report = BERGY_INIT(bergy_maintenance_report);
    assert_ok(bergy_table_expire_snapshots(the.table, NULL, &report, NULL, &test_error));

    assert_int_equal(report.snapshots_removed, 1);
    assert_int_equal(report.data_files_removed, 0);
    assert_ok(go_back_to_the_tag(the.table));
    assert_rows(ALL_ROWS);
}

/* Once, and not before the rival has had its turn. */
static bool expire_the_head(void *has_run, const bergy_progress *progress) {
    (void)progress;
    if (the.rival || *(bool *)has_run) {
        return true;
    }
    *(bool *)has_run = true;
    bergy_table *table;
    assert_ok(bergy_catalog_load_table(the.catalog, NAME, &table, &test_error));
    assert_ok(overwrite_partitions(table));
    bg_clock_sleep_ms(PAST_RETENTION_MS);
    assert_ok(expire(table));
    bergy_table_free(table);
    return true;
}

static void expiry_goes_on_when_another_deletes_what_it_reads(void **state) {
    (void)state;
    const deed before_the_commit[] = {NULL, overwrite_partitions};
    for (size_t i = 0; i < BG_COUNT_OF(before_the_commit); i++) {
        make_history();
        the.rival = before_the_commit[i];
        bool has_run = false;
        const bergy_cleanup_options options = {sizeof options, .monitor = {expire_the_head, &has_run}};
        assert_ok(bergy_table_expire_snapshots(the.table, &options, NULL, NULL, &test_error));

        assert_true(has_run);
        assert_rows(LAST_ROWS);
        assert_int_equal(the.table->metadata->snapshot_count, 1);
        assert_ok(bergy_table_verify(the.table, NULL, NULL, &test_error));
    }
}

/* A branch comes while the files are listed, and goes while its manifests are read. */
static bool pass_a_branch(void *calls, const bergy_progress *progress) {
    int *count = calls;
    bergy_table *table;
    assert_ok(bergy_catalog_load_table(the.catalog, NAME, &table, &test_error));
    if (*count == 0) {
        assert_ok(write_csv(table, 2, (bergy_write_options){.branch = "job"}));
        *count = 1;
    } else if (*count == 1 && progress->rows_total > 0) {
        const bergy_cleanup_options all = {sizeof all, .has_older_than = true, .older_than_ms = INT64_MAX,
                                           .prefix = "job"};
        assert_ok(bergy_table_sweep_branches(table, &all, NULL, NULL, &test_error));
        *count = 2;
    }
    bergy_table_free(table);
    return true;
}

static void orphan_removal_goes_on_when_a_newer_snapshot_is_removed(void **state) {
    (void)state;
    make_history();
    int calls = 0;
    const bergy_cleanup_options options = {sizeof options, .monitor = {pass_a_branch, &calls}};
    assert_ok(bergy_table_remove_orphan_files(the.table, &options, NULL, NULL, &test_error));
    assert_int_equal(calls, 2);
    assert_rows(LAST_ROWS);
}

static void a_compaction_whose_snapshot_expires_conflicts(void **state) {
    (void)state;
    make_history();
    assert_ok(append(the.table));
    bool has_run = false;
    const bergy_rewrite_options options = {sizeof options, .monitor = {expire_the_head, &has_run},
                                           .sort_by = (const char *[]){"id"}, .sort_by_count = 1};
    assert_fails(bergy_table_rewrite_data_files(the.table, &options, NULL, &test_error),
                 BERGY_COMMIT_CONFLICT, "expired while they were read");
    assert_rows(LAST_ROWS);
}

static void a_tag_of_a_snapshot_that_expires_meanwhile_conflicts(void **state) {
    (void)state;
    make_history();
    the.rival = expire;
    assert_fails(tag_the_past(the.table), BERGY_COMMIT_CONFLICT, "meanwhile");
    assert_rows(LAST_ROWS);
}

static bergy_status lose_the_swap(bg_session *session, const bg_pointer_swap *swap, bergy_error *error) {
    (void)session;
    (void)swap;
    return BG_FAIL(error, BERGY_COMMIT_UNKNOWN, "the reply was lost");
}

static void an_expiry_that_may_not_have_landed_deletes_nothing(void **state) {
    (void)state;
    make_history();
    the.kind.swap_pointer = lose_the_swap;
    assert_fails(expire(the.table), BERGY_COMMIT_UNKNOWN, "lost");
    assert_ok(bergy_table_verify(the.table, NULL, NULL, &test_error));
}

static bergy_audit *running_audit;

static bergy_status withdraw_after_the_commit(bg_session *session, const bg_name *name, const char **file,
                                              bergy_error *error) {
    the.kind.read_pointer = the.real->read_pointer;
    assert_ok(bg_audit_withdraw(running_audit, &test_error));
    return the.real->read_pointer(session, name, file, error);
}

static bergy_status swap_and_then_withdraw(bg_session *session, const bg_pointer_swap *swap,
                                           bergy_error *error) {
    the.kind.swap_pointer = the.real->swap_pointer;
    the.kind.read_pointer = withdraw_after_the_commit;
    return the.real->swap_pointer(session, swap, error);
}

static void begin_audit(bergy_write_mode mode) {
    bergy_table *table;
    bergy_transaction *staged;
    struct ArrowArrayStream rows;
    assert_ok(bergy_catalog_load_table(the.catalog, NAME, &table, &test_error));
    assert_ok(bergy_transaction_begin(table, &staged, &test_error));
    assert_ok(bergy_io_read_files(&the.csv[2], 1, NULL, &rows, &test_error));
    const bergy_write_options options = {sizeof options, .mode = mode};
    assert_ok(bergy_transaction_write(staged, &rows, &options, NULL, &test_error));
    assert_ok(bergy_audit_begin(staged, NULL, &running_audit, &test_error));
    assert_int_equal(running_audit->saved.count, 1);
    bergy_table_free(table);
}

/* An audit does so whenever main has moved, and then saves the same files again. */
static void expiry_leaves_the_files_of_snapshots_that_an_audit_takes_back(void **state) {
    (void)state;
    make_history();
    begin_audit(BERGY_WRITE_OVERWRITE);

    the.kind.swap_pointer = swap_and_then_withdraw;
    assert_ok(expire(the.table));
    assert_int_equal(running_audit->saved.count, 0);
    assert_ok(bergy_audit_publish(running_audit, NULL, 0, NULL, &test_error));
    bergy_audit_free(running_audit);
    assert_rows("1,us,x 7,us,y ");
}

/* The audit then saves its snapshot anew: under the same id, but with other manifests. */
static bool overtake_the_audit(void *has_run, const bergy_progress *progress) {
    if (!*(bool *)has_run && progress->rows_total > 0) {
        *(bool *)has_run = true;
        bergy_table *table;
        assert_ok(bergy_catalog_load_table(the.catalog, NAME, &table, &test_error));
        assert_ok(bergy_table_rewrite_manifests(table, NULL, NULL, &test_error));
        bergy_table_free(table);
        assert_ok(bergy_audit_publish(running_audit, NULL, 0, NULL, &test_error));
    }
    return true;
}

static void expiry_goes_on_when_an_audit_replaces_its_snapshot(void **state) {
    (void)state;
    make_table("2", "copy-on-write");
    bg_clock_sleep_ms(PAST_RETENTION_MS);
    begin_audit(BERGY_WRITE_APPEND);

    bool has_run = false;
    const bergy_cleanup_options options = {sizeof options, .monitor = {overtake_the_audit, &has_run}};
    assert_ok(bergy_table_expire_snapshots(the.table, &options, NULL, NULL, &test_error));
    assert_true(has_run);
    bergy_audit_free(running_audit);
    assert_rows("1,eu,a 1,us,x 2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f 7,us,y ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tag_made_during_expiry_keeps_its_files),
        cmocka_unit_test(expiry_goes_on_when_another_deletes_what_it_reads),
        cmocka_unit_test(orphan_removal_goes_on_when_a_newer_snapshot_is_removed),
        cmocka_unit_test(a_compaction_whose_snapshot_expires_conflicts),
        cmocka_unit_test(a_tag_of_a_snapshot_that_expires_meanwhile_conflicts),
        cmocka_unit_test(an_expiry_that_may_not_have_landed_deletes_nothing),
        cmocka_unit_test(expiry_leaves_the_files_of_snapshots_that_an_audit_takes_back),
        cmocka_unit_test(expiry_goes_on_when_an_audit_replaces_its_snapshot),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    close_table();
    return failures;
}
