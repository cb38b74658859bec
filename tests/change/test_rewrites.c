/* Changes and compactions with another writer's commit just before their own. */
#include "support/small_table.h"

static bergy_status upsert_blindly(bergy_table *table) {
    return write_csv(table, 2,
                     (bergy_write_options){.mode = BERGY_WRITE_UPSERT,
                                           .key_columns = (const char *[]){"id"},
                                           .key_column_count = 1,
                                           .uses_equality_deletes = true});
}

static bergy_status delete_row(bergy_table *table) {
    bergy_filter *filter = NULL;
    bergy_transaction *transaction = NULL;
    bergy_status status;
    BG_TRY_OR_DONE(bergy_filter_parse("id = 1", &filter, &test_error));
    BG_TRY_OR_DONE(bergy_transaction_begin(table, &transaction, &test_error));
    BG_TRY_OR_DONE(bergy_transaction_delete(transaction, filter, NULL, NULL, &test_error));
    status = bergy_transaction_commit(transaction, &test_error);
done:
    bergy_transaction_free(transaction);
    bergy_filter_free(filter);
    return status;
}

static bergy_rewrite_options rewriting_all(void) {
    static bg_property all = {"rewrite-all", "true"};
    static const bergy_properties options = {&all, 1};
    return (bergy_rewrite_options){sizeof(bergy_rewrite_options), .options = &options};
}

static bergy_status compact(bergy_table *table) {
    const bergy_rewrite_options options = rewriting_all();
    return bergy_table_rewrite_data_files(table, &options, NULL, &test_error);
}

static bergy_status compact_deletes(bergy_table *table) {
    const bergy_rewrite_options options = rewriting_all();
    return bergy_table_rewrite_position_deletes(table, &options, NULL, &test_error);
}

static bergy_status compact_manifests(bergy_table *table) {
    return bergy_table_rewrite_manifests(table, NULL, NULL, &test_error);
}

static const char *const SETUPS[][2] = {
    {"2", "copy-on-write"}, {"2", "merge-on-read"}, {"3", "merge-on-read"}};

static void a_delete_during_compaction_stops_the_compaction(void **state) {
    (void)state;
    for (size_t i = 0; i < BG_COUNT_OF(SETUPS); i++) {
        make_table(SETUPS[i][0], SETUPS[i][1]);
        the.rival = delete_row;
        assert_fails(compact(the.table), BERGY_COMMIT_CONFLICT, "conflicts with snapshot");
        assert_rows("2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f ");
    }
}

static void a_compaction_during_a_delete_stops_the_delete(void **state) {
    (void)state;
    for (size_t i = 0; i < BG_COUNT_OF(SETUPS); i++) {
        make_table(SETUPS[i][0], SETUPS[i][1]);
        the.rival = compact;
        assert_fails(delete_row(the.table), BERGY_COMMIT_CONFLICT, "replace");
        assert_rows(ALL_ROWS);
    }
}

static void equality_deletes_during_compaction_reach_its_new_files(void **state) {
    (void)state;
    make_table("2", "copy-on-write");
    the.rival = upsert_blindly;
    assert_ok(compact(the.table));
    assert_rows("1,us,x 2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f 7,us,y ");
}

static void without_the_starting_number_equality_deletes_stop_a_compaction(void **state) {
    (void)state;
    bg_property given[] = {{"rewrite-all", "true"}, {"use-starting-sequence-number", "false"}};
    const bergy_rewrite_options options = {sizeof options, .options = &(bergy_properties){given, 2}};
    make_table("2", "copy-on-write");
    the.rival = upsert_blindly;
    assert_fails(bergy_table_rewrite_data_files(the.table, &options, NULL, &test_error),
                 BERGY_COMMIT_CONFLICT, "added deletes for");
    assert_ok(bergy_table_rewrite_data_files(the.table, &options, NULL, &test_error));
    assert_rows("1,us,x 2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f 7,us,y ");
}

static void an_append_stops_no_rewrite_and_rewritten_manifests_stop_no_change(void **state) {
    (void)state;
    const deed rewrites[] = {compact, compact_deletes, compact_manifests};
    for (size_t i = 0; i < BG_COUNT_OF(rewrites); i++) {
        make_table("3", "merge-on-read");
        the.rival = compact_manifests;
        assert_ok(delete_row(the.table));
        assert_ok(upsert_blindly(the.table));
        assert_ok(delete_row(the.table));
        the.rival = upsert_blindly;
        assert_ok(rewrites[i](the.table));
        assert_null(the.rival);
        assert_rows("1,us,x 2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f 7,us,y ");
    }
    make_table("2", "copy-on-write");
    the.rival = append;
    assert_ok(compact(the.table));
    assert_rows("1,eu,a 1,us,x 2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f 7,us,y ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_delete_during_compaction_stops_the_compaction),
        cmocka_unit_test(a_compaction_during_a_delete_stops_the_delete),
        cmocka_unit_test(equality_deletes_during_compaction_reach_its_new_files),
        cmocka_unit_test(without_the_starting_number_equality_deletes_stop_a_compaction),
        cmocka_unit_test(an_append_stops_no_rewrite_and_rewritten_manifests_stop_no_change),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    close_table();
    return failures;
}
