/* Audits with failing commits, and with another writer just before their own commits. */
#include "support/small_table.h"

#define WITH_UPSERT "1,us,x 2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f 7,us,y "

static const bergy_check UNIQUE_ID = {sizeof(bergy_check), BERGY_CHECK_UNIQUE,
                                      .columns = (const char *[]){"id"}, .column_count = 1};
static const bergy_check SMALL_ID = {sizeof(bergy_check), BERGY_CHECK_BETWEEN,
                                     .columns = (const char *[]){"id"}, .column_count = 1,
                                     .upper = {BERGY_LITERAL_INTEGER, 6}};

static struct {
    bergy_audit *audit;
    bergy_transaction *staged;
    int check_runs;
    bergy_status swap_answer;
    bool swap_lands;
} its;

static bergy_status begin(bergy_table *table) {
    its.audit = NULL;
    BG_TRY(bergy_transaction_begin(table, &its.staged, &test_error));
    const bergy_status status = bergy_audit_begin(its.staged, NULL, &its.audit, &test_error);
    if (status != BERGY_OK) {
        bergy_transaction_free(its.staged);
    }
    return status;
}

static bergy_status stage(bergy_write_mode mode) {
    const bergy_write_options options = {sizeof options, .mode = mode, .key_columns = (const char *[]){"id"},
                                         .key_column_count = mode == BERGY_WRITE_UPSERT};
    struct ArrowArrayStream rows;
    BG_TRY(bergy_io_read_files(&the.csv[2], 1, NULL, &rows, &test_error));
    BG_TRY(bergy_transaction_write(its.staged, &rows, &options, NULL, &test_error));
    return bergy_audit_save(its.audit, &test_error);
}

static bergy_status publish(const bergy_check *check) {
    return bergy_audit_publish(its.audit, &check, check != NULL, NULL, &test_error);
}

static void assert_counts(size_t refs, size_t snapshots) {
    bergy_metadata *metadata;
    assert_ok(bergy_table_refresh(the.table, &test_error));
    bergy_table_metadata(the.table, &metadata);
    assert_int_equal(metadata->ref_count, refs);
    assert_int_equal(metadata->snapshot_count, snapshots);
    bergy_metadata_free(metadata);
}

/* Without the versions of the metadata, of which each commit leaves one. */
static int count_table_files(void) {
    bergy_metadata *metadata;
    assert_ok(bergy_table_refresh(the.table, &test_error));
    bergy_table_metadata(the.table, &metadata);
    const int versions = (int)metadata->metadata_log_count;
    bergy_metadata_free(metadata);
    return test_count_files(the.folder) - versions;
}

static bergy_status answer_swap(bg_session *session, const bg_pointer_swap *swap, bergy_error *error) {
    BG_TRY(its.swap_lands ? the.real->swap_pointer(session, swap, error) : BERGY_OK);
    return BG_FAIL(error, its.swap_answer, "the line went dead");
}

static void break_swaps(bergy_status answer, bool lands) {
    its.swap_answer = answer;
    its.swap_lands = lands;
    the.kind.swap_pointer = answer_swap;
}

static bergy_status count_run(void *context, bergy_scan *scan, bergy_check_result *result,
                              bergy_error *error) {
    int64_t *rows = context;
    the.rival = its.check_runs++ == 0 ? append : NULL;
    result->has_passed = true;
    return bergy_scan_count(scan, NULL, rows, error);
}

static void a_commit_just_before_publishing_makes_the_checks_run_again(void **state) {
    (void)state;
    int64_t rows = 0;
    make_table("3", "merge-on-read");
    its.check_runs = 0;
    assert_ok(begin(the.table));
    assert_ok(stage(BERGY_WRITE_APPEND));
    assert_ok(publish(
        &(bergy_check){sizeof(bergy_check), BERGY_CHECK_FUNCTION, .function = count_run, .context = &rows}));
    bergy_audit_free(its.audit);

    assert_int_equal(its.check_runs, 2);
    assert_int_equal(rows, 10);
    assert_counts(1, 4);
}

static bergy_status create_twin(bergy_table *table) {
    (void)table;
    struct ArrowArrayStream rows;
    BG_TRY(bergy_io_read_files(&the.csv[0], 1, NULL, &rows, &test_error));
    return bergy_catalog_write(the.catalog, "db.new", &rows, NULL, NULL, NULL, &test_error);
}

static void rows_of_a_table_that_another_writer_creates_first_are_checked(void **state) {
    (void)state;
    for (int is_checked = 0; is_checked <= 1; is_checked++) {
        make_table("2", "copy-on-write");
        struct ArrowArrayStream rows;
        assert_ok(bergy_io_read_files(&the.csv[2], 1, NULL, &rows, &test_error));
        assert_ok(
            bergy_transaction_begin_write(the.catalog, "db.new", &rows, NULL, &its.staged, &test_error));
        assert_ok(bergy_audit_begin(its.staged, NULL, &its.audit, &test_error));
        assert_ok(bergy_transaction_write(its.staged, &rows, NULL, NULL, &test_error));
        the.rival = create_twin;
        assert_int_equal(publish(is_checked ? &UNIQUE_ID : NULL), is_checked ? BERGY_CHECK_FAILED : BERGY_OK);
        bergy_audit_free(its.audit);

        bergy_table_free(the.table);
        assert_ok(bergy_catalog_load_table(the.catalog, "db.new", &the.table, &test_error));
        assert_rows(is_checked ? "1,eu,a 2,us,b 3,eu,c " : "1,eu,a 1,us,x 2,us,b 3,eu,c 7,us,y ");
    }
}

static void only_the_audit_commits_its_transaction(void **state) {
    (void)state;
    make_table("2", "copy-on-write");
    const int files = count_table_files();
    assert_ok(begin(the.table));
    assert_ok(stage(BERGY_WRITE_APPEND));
    assert_fails(bergy_transaction_commit(its.staged, &test_error), BERGY_INVALID_ARGUMENT, "their audit");
    assert_counts(2, 3);

    bergy_audit_free(its.audit);
    assert_counts(1, 2);
    assert_int_equal(count_table_files(), files);
    assert_rows(ALL_ROWS);
}

static void files_stay_until_the_removal_of_their_snapshots_lands(void **state) {
    (void)state;
    make_table("2", "copy-on-write");
    const int before = count_table_files();
    assert_ok(begin(the.table));
    assert_ok(stage(BERGY_WRITE_APPEND));
    const int staged = count_table_files();

    break_swaps(BERGY_IO_FAILED, false);
    assert_fails(publish(&UNIQUE_ID), BERGY_CHECK_FAILED, "left to sweep");
    assert_int_equal(bergy_audit_result_at(its.audit, 0)->count, 1);
    assert_string_equal(bergy_audit_result_at(its.audit, 0)->rows[0], "{\"id\":1}");
    assert_int_equal(count_table_files(), staged);

    the.kind = *the.real;
    assert_ok(bergy_audit_abandon(its.audit, &test_error));
    assert_int_equal(count_table_files(), before);
    bergy_audit_free(its.audit);
}

static bergy_status save_more(void) {
    return stage(BERGY_WRITE_APPEND);
}

static bergy_status publish_unchecked(void) {
    return publish(NULL);
}

static bergy_status abandon(void) {
    return bergy_audit_abandon(its.audit, &test_error);
}

static void nothing_is_deleted_after_an_unknown_outcome(void **state) {
    (void)state;
    /* Each commit writes metadata, and an append also a data file, a manifest and a list. */
    static const struct {
        bergy_status (*run)(void);
        int new_files;
    } steps[] = {{save_more, 4}, {publish_unchecked, 1}, {abandon, 1}};
    for (size_t i = 0; i < BG_COUNT_OF(steps); i++) {
        make_table("2", "copy-on-write");
        assert_ok(begin(the.table));
        assert_ok(stage(BERGY_WRITE_APPEND));
        const int before = test_count_files(the.folder);
        break_swaps(BERGY_COMMIT_UNKNOWN, false);
        const bergy_status status = steps[i].run();
        assert_fails(status, BERGY_COMMIT_UNKNOWN, "may or may not");
        the.kind = *the.real;
        bergy_audit_free(its.audit);

        assert_int_equal(test_count_files(the.folder), before + steps[i].new_files);
        assert_rows(ALL_ROWS);
    }
}

static void commits_whose_answers_are_lost_are_found(void **state) {
    (void)state;
    make_table("2", "copy-on-write");
    break_swaps(BERGY_COMMIT_UNKNOWN, true);
    assert_ok(begin(the.table));
    assert_ok(stage(BERGY_WRITE_UPSERT));
    assert_ok(publish(&UNIQUE_ID));
    bergy_audit_free(its.audit);
    assert_rows(WITH_UPSERT);
    assert_counts(1, 3);
}

static void each_failed_allocation_of_a_check_on_plain_rows_is_an_error(void **state) {
    (void)state;
    make_table("2", "copy-on-write");
    const bergy_check *const checks[] = {&UNIQUE_ID, &SMALL_ID};
    for (size_t i = 0; i < BG_COUNT_OF(checks); i++) {
        bergy_check_result *result = NULL;
        for (int64_t allowed = 0; !result; allowed++) {
            struct ArrowArrayStream rows;
            assert_ok(bergy_io_read_files(the.csv, BG_COUNT_OF(the.csv), NULL, &rows, &test_error));
            bg_alloc_fail_after(allowed);
            const bergy_status status = bergy_check_run(checks[i], &rows, 0, NULL, &result, &test_error);
            bg_alloc_fail_after(-1);
            assert_int_equal(status, result ? BERGY_OK : BERGY_NO_MEMORY);
        }
        assert_int_equal(result->count, 1);
        assert_int_equal(result->row_count, 1);
        bergy_check_result_free(result);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_commit_just_before_publishing_makes_the_checks_run_again),
        cmocka_unit_test(rows_of_a_table_that_another_writer_creates_first_are_checked),
        cmocka_unit_test(only_the_audit_commits_its_transaction),
        cmocka_unit_test(files_stay_until_the_removal_of_their_snapshots_lands),
        cmocka_unit_test(nothing_is_deleted_after_an_unknown_outcome),
        cmocka_unit_test(commits_whose_answers_are_lost_are_found),
        cmocka_unit_test(each_failed_allocation_of_a_check_on_plain_rows_is_an_error),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    close_table();
    return failures;
}
