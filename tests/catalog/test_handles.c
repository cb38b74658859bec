/* Saved catalogs, manifests and statistics through the C API, with failing allocations. */
#include "support/small_table.h"

static bool count_rows(void *total, const bergy_entry *entry) {
    bergy_file_info info = BERGY_INIT(bergy_file_info);
    bergy_file_describe(entry->file, &info);
    assert_null(bergy_file_delete_at(entry->file, 0));
    *(int64_t *)total += info.record_count;
    return true;
}

static bergy_status count_through_manifests(bergy_table *table, bergy_metadata *metadata, int64_t *total) {
    bergy_snapshot_info snapshot = BERGY_INIT(bergy_snapshot_info);
    bergy_storage *storage = NULL;
    bergy_manifests *manifests = NULL;
    bergy_status status;
    assert_true(bergy_metadata_current_snapshot(metadata, &snapshot));
    BG_TRY_OR_DONE(bergy_table_storage(table, &storage, &test_error));
    BG_TRY_OR_DONE(bergy_manifests_read(storage, metadata, snapshot.snapshot_id, &manifests, &test_error));
    for (size_t i = 0; status == BERGY_OK && bergy_manifests_at(manifests, i, NULL); i++) {
        status = bergy_manifests_visit(manifests, i, count_rows, total, &test_error);
    }
done:
    bergy_manifests_free(manifests);
    bergy_storage_free(storage);
    return status;
}

static bergy_status restore_and_count(void *metadata) {
    char *saved = NULL;
    bergy_catalog *catalog = NULL;
    bergy_table *table = NULL;
    int64_t total = 0;
    bergy_status status;
    BG_TRY_OR_DONE(bergy_catalog_save(the.catalog, &saved, &test_error));
    BG_TRY_OR_DONE(bergy_catalog_restore(saved, &catalog, &test_error));
    BG_TRY_OR_DONE(bergy_catalog_load_table_at(catalog, NAME, metadata, &table, &test_error));
    BG_TRY_OR_DONE(count_through_manifests(table, metadata, &total));
    assert_int_equal(total, 6);
    status = bergy_table_refresh(table, &test_error);
done:
    bergy_table_free(table);
    bergy_catalog_free(catalog);
    bergy_text_free(saved);
    return status;
}

static void a_restored_table_shows_its_old_version(void **state) {
    (void)state;
    bergy_metadata *metadata;
    make_table("2", "copy-on-write");
    bergy_table_metadata(the.table, &metadata);
    assert_ok(append(the.table));
    test_each_allocation_failure(restore_and_count, metadata);
    bergy_metadata_free(metadata);

    bergy_catalog *catalog;
    assert_fails(bergy_catalog_restore("{}", &catalog, &test_error), BERGY_CORRUPT, "name");
}

#define STATISTICS_OF(id)                                                                                    \
    "{\"snapshot-id\":" #id ",\"statistics-path\":\"" #id ".stats\",\"file-size-in-bytes\":9,"               \
    "\"file-footer-size-in-bytes\":4,\"blob-metadata\":[]}"

static bergy_status update_statistics(bergy_table *table) {
    static const bergy_statistics_change changes[] = {{sizeof(bergy_statistics_change), STATISTICS_OF(1)},
                                                      {sizeof(bergy_statistics_change), STATISTICS_OF(2)},
                                                      {sizeof(bergy_statistics_change), NULL, 1}};
    bergy_transaction *transaction;
    BG_TRY(bergy_transaction_begin(table, &transaction, &test_error));
    bergy_status status =
        bergy_transaction_update_statistics(transaction, changes, BG_COUNT_OF(changes), &test_error);
    if (status == BERGY_OK) {
        status = bergy_transaction_commit(transaction, &test_error);
    }
    bergy_transaction_free(transaction);
    return status;
}

static void statistics_change_in_their_order(void **state) {
    (void)state;
    make_table("2", "copy-on-write");
    assert_ok(update_statistics(the.table));
    assert_int_equal(the.table->metadata->statistics_file_count, 1);
    assert_string_equal(the.table->metadata->statistics_files[0], "2.stats");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_restored_table_shows_its_old_version),
        cmocka_unit_test(statistics_change_in_their_order),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    close_table();
    return failures;
}
