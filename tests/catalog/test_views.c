/* Views through the C API, also with failing allocations. */
#include "support/small_table.h"

static bergy_status create_load_and_drop(void *name) {
    static const bergy_view_query queries[] = {{sizeof(bergy_view_query), "spark", "SELECT id FROM t"},
                                               {sizeof(bergy_view_query), "trino", "SELECT \"id\" FROM t"}};
    const bergy_view_definition definition = {sizeof definition, .schema_text = "id long not null",
                                              .queries = queries, .query_count = BG_COUNT_OF(queries)};
    bergy_view *created = NULL;
    bergy_view *loaded = NULL;
    bergy_status status = bergy_catalog_drop_view(the.catalog, name, &test_error);
    if (status != BERGY_OK && status != BERGY_NO_SUCH_VIEW) {
        return status;
    }
    BG_TRY_OR_DONE(bergy_catalog_create_view(the.catalog, name, &definition, &created, &test_error));
    BG_TRY_OR_DONE(bergy_catalog_load_view(the.catalog, name, &loaded, &test_error));

    assert_string_equal(bergy_view_json(loaded), bergy_view_json(created));
    assert_string_equal(bergy_view_file(loaded), bergy_view_file(created));
    assert_string_equal(bergy_view_sql(loaded, "Trino"), queries[1].sql);
    assert_null(bergy_view_sql(loaded, "hive"));
    assert_true(bergy_field_is_required(bergy_field_child_at(bergy_view_schema(loaded), 0)));
done:
    bergy_view_free(created);
    bergy_view_free(loaded);
    return status;
}

static void a_view_comes_back_as_it_was_defined(void **state) {
    (void)state;
    make_table("2", "copy-on-write");
    test_each_allocation_failure(create_load_and_drop, "db.v");
    assert_fails(create_load_and_drop(NAME), BERGY_VIEW_EXISTS, "Table db.t already exists");
    assert_rows(ALL_ROWS);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_view_comes_back_as_it_was_defined)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    close_table();
    return failures;
}
