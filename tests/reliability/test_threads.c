/* Threads that share a catalog, a table and a scan, for ThreadSanitizer to watch.
 *
 *   reliability_threads [CATALOG]    a configured name; by default, a new folder */
#include <bergy/bergy.h>

#include "storage/storage.h"
#include "support/test.h"

#include <pthread.h>
#include <stdlib.h>

/* Enough for several pages and row groups, and for a sort to spill. */
#define ROWS 12000
#define ROUNDS 3

static struct {
    const char *target;
    bergy_catalog *catalog;
    bergy_table *table;
    bergy_scan *scan; /* of the first rows alone */
    const char *csv;
} shared;

/* cmocka's assertions are for the main thread, so the others keep their outcome. */
typedef struct worker {
    bergy_status (*job)(bergy_error *error);
    pthread_t thread;
    bergy_error error;
} worker;

static bergy_status count_batches(struct ArrowArrayStream *stream, int64_t *count, bergy_error *error) {
    struct ArrowArray batch;
    bergy_status status;
    *count = 0;
    while ((status = bergy_stream_next(stream, &batch, error)) == BERGY_OK && batch.release) {
        *count += batch.length;
        batch.release(&batch);
    }
    stream->release(stream);
    return status;
}

static bergy_status read_scan(bergy_scan *scan, int64_t *count, bergy_error *error) {
    struct ArrowArrayStream rows;
    BG_TRY(bergy_scan_read(scan, &rows, error));
    return count_batches(&rows, count, error);
}

static bergy_status read_branch(const char *branch, int64_t *count, bergy_error *error) {
    bergy_scan *scan;
    const bergy_scan_options options = {sizeof options, .ref = branch};
    BG_TRY(bergy_scan_create(shared.table, &options, &scan, error));
    const bergy_status status = read_scan(scan, count, error);
    bergy_scan_free(scan);
    return status;
}

static bergy_status read_the_shared_scan(bergy_error *error) {
    bergy_plan_summary plan = BERGY_INIT(bergy_plan_summary);
    bergy_read_metrics metrics = BERGY_INIT(bergy_read_metrics);
    int64_t read;
    int64_t counted;
    BG_TRY(read_scan(shared.scan, &read, error));
    BG_TRY(bergy_scan_explain(shared.scan, &plan, error));
    BG_TRY(bergy_scan_count(shared.scan, NULL, &counted, error));
    bergy_scan_metrics(shared.scan, &metrics);
    return read == ROWS && counted == ROWS ? BERGY_OK : BG_FAIL(error, BERGY_CORRUPT, "the scan changed");
}

static bergy_status read_the_newest(bergy_error *error) {
    int64_t count;
    BG_TRY(bergy_table_refresh(shared.table, error));
    BG_TRY(read_branch("main", &count, error));
    return count == ROWS ? BERGY_OK : BG_FAIL(error, BERGY_CORRUPT, "half a commit was seen");
}

static bergy_status abandon_a_read(bergy_error *error) {
    struct ArrowArrayStream rows;
    struct ArrowArray batch;
    BG_TRY(bergy_scan_read(shared.scan, &rows, error));
    const bergy_status status = bergy_stream_next(&rows, &batch, error);
    rows.release(&rows);
    BG_TRY(status);
    batch.release(&batch);
    return BERGY_OK;
}

static bergy_status inspect(bergy_error *error) {
    struct ArrowArrayStream rows;
    int64_t count;
    BG_TRY(bergy_table_inspect(shared.table, "all_entries", NULL, &rows, error));
    return count_batches(&rows, &count, error);
}

static bergy_status write_rows(bergy_write_options options, bergy_error *error) {
    struct ArrowArrayStream rows;
    options.size = sizeof options;
    BG_TRY(bergy_io_read_files(&shared.csv, 1, NULL, &rows, error));
    return bergy_table_write(shared.table, &rows, &options, NULL, error);
}

static bergy_status append_to_a_branch(bergy_error *error) {
    return write_rows((bergy_write_options){.branch = "side"}, error);
}

static bergy_status upsert_by_equality(bergy_error *error) {
    return write_rows((bergy_write_options){.mode = BERGY_WRITE_UPSERT,
                                            .key_columns = (const char *[]){"id"},
                                            .key_column_count = 1,
                                            .uses_equality_deletes = true},
                      error);
}

static bergy_status upsert(bergy_error *error) {
    return write_rows((bergy_write_options){.mode = BERGY_WRITE_UPSERT,
                                            .key_columns = (const char *[]){"id"},
                                            .key_column_count = 1},
                      error);
}

static bergy_status update(bergy_error *error) {
    static const bergy_assignment change = {sizeof change, "word", {BERGY_LITERAL_NULL}};
    bergy_filter *filter = NULL;
    bergy_transaction *transaction = NULL;
    bergy_status status;
    BG_TRY_OR_DONE(bergy_filter_parse("price < 30", &filter, error));
    BG_TRY_OR_DONE(bergy_transaction_begin(shared.table, &transaction, error));
    BG_TRY_OR_DONE(bergy_transaction_update(transaction, &change, 1, filter, NULL, NULL, error));
    status = bergy_transaction_commit(transaction, error);
done:
    bergy_transaction_free(transaction);
    bergy_filter_free(filter);
    return status;
}

static bergy_status compact(bergy_error *error) {
    const bergy_rewrite_options sorting = {sizeof sorting, .sort_by = (const char *[]){"price"},
                                           .sort_by_count = 1};
    BG_TRY(bergy_table_rewrite_position_deletes(shared.table, NULL, NULL, error));
    BG_TRY(bergy_table_rewrite_manifests(shared.table, NULL, NULL, error));
    return bergy_table_rewrite_data_files(shared.table, &sorting, NULL, error);
}

static bergy_status look_after(bergy_error *error) {
    const bergy_cleanup_options all = {sizeof all, true, .has_older_than = true, .older_than_ms = INT64_MAX};
    BG_TRY(bergy_table_expire_snapshots(shared.table, &all, NULL, NULL, error));
    BG_TRY(bergy_table_remove_orphan_files(shared.table, NULL, NULL, NULL, error));
    return bergy_table_verify(shared.table, NULL, NULL, error);
}

static bergy_status use_the_catalog(bergy_error *error) {
    bergy_names *names;
    bergy_table *table;
    BG_TRY(bergy_catalog_list_tables(shared.catalog, "db_threads", &names, error));
    bergy_names_free(names);
    BG_TRY(bergy_catalog_load_table(shared.catalog, bergy_table_name(shared.table), &table, error));
    bergy_table_free(table);
    return BERGY_OK;
}

static void *work(void *argument) {
    worker *self = argument;
    bergy_status status = BERGY_OK;
    for (int round = 0; round < ROUNDS && (status == BERGY_OK || status == BERGY_COMMIT_CONFLICT); round++) {
        status = self->job(&self->error);
    }
    self->error.status = status == BERGY_COMMIT_CONFLICT ? BERGY_OK : status;
    return NULL;
}

static void open_table(const char *name, const char *version, const char *mode) {
    bg_property properties[] = {
        {"format-version", version},       {"write.update.mode", mode},
        {"write.merge.mode", mode},        {"write.parquet.row-group-size-bytes", "40000"},
        {"commit.retry.min-wait-ms", "1"}, {"commit.retry.num-retries", "100"}};
    const bergy_table_definition definition = {
        sizeof definition, .partition_by = (const char *[]){"part"}, .partition_by_count = 1,
        .properties = &(bergy_properties){properties, BG_COUNT_OF(properties)}};
    struct ArrowArrayStream rows;
    assert_ok(bergy_catalog_connect(shared.target, NULL, &shared.catalog, &test_error));
    assert_ok(bergy_io_read_files(&shared.csv, 1, NULL, &rows, &test_error));
    assert_ok(bergy_catalog_write(shared.catalog, name, &rows, &definition, NULL, NULL, &test_error));
    bergy_catalog_free(shared.catalog);

    /* Anew, so that the threads are the first to need connections and credentials. */
    assert_ok(bergy_catalog_connect(shared.target, NULL, &shared.catalog, &test_error));
    assert_ok(bergy_catalog_load_table(shared.catalog, name, &shared.table, &test_error));
    assert_ok(bergy_scan_create(shared.table, NULL, &shared.scan, &test_error));
}

static void share(const char *name, const char *version, const char *mode) {
    worker workers[] = {
        {read_the_shared_scan},
        {read_the_shared_scan},
        {read_the_newest},
        {abandon_a_read},
        {inspect},
        {append_to_a_branch},
        {append_to_a_branch},
        {upsert_by_equality},
        {upsert},
        {update},
        {compact},
        {look_after},
        {use_the_catalog},
    };
    open_table(name, version, mode);
    for (size_t i = 0; i < BG_COUNT_OF(workers); i++) {
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < BG_COUNT_OF(workers); i++) {
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
    }
    for (size_t i = 0; i < BG_COUNT_OF(workers); i++) {
        test_error = workers[i].error;
        assert_ok(test_error.status);
    }

    assert_ok(read_the_newest(&test_error));
    int64_t count;
    assert_ok(read_branch("side", &count, &test_error));
    assert_int_equal(count, (1 + 2 * ROUNDS) * ROWS);

    /* Expiry deletes on the pool's threads. Beside the readers, it would take their snapshots. */
    const bergy_cleanup_options all = {sizeof all, .has_older_than = true, .older_than_ms = INT64_MAX};
    bergy_maintenance_report report = BERGY_INIT(bergy_maintenance_report);
    assert_ok(bergy_table_expire_snapshots(shared.table, &all, &report, NULL, &test_error));
    assert_true(report.snapshots_removed > 0 && report.files_failed == 0);
    assert_ok(bergy_table_verify(shared.table, NULL, NULL, &test_error));
    bergy_scan_free(shared.scan);
    bergy_table_free(shared.table);
    bergy_catalog_free(shared.catalog);
}

static void threads_share_a_table_that_rewrites_files(void **state) {
    (void)state;
    share("db_threads.rewritten", "2", "copy-on-write");
}

static void threads_share_a_table_with_deletion_vectors(void **state) {
    (void)state;
    share("db_threads.merged", "3", "merge-on-read");
}

static int write_csv(void **state) {
    (void)state;
    uint64_t seed = 1;
    bg_buffer text = {0};
    bg_buffer_append_format(&text, "id,part,price,word\n");
    for (int id = 0; id < ROWS; id++) {
        bg_buffer_append_format(&text, "%d,%d,%d.5,w%llx\n", id, id % 2, (int)(test_random(&seed) % 100),
                                (unsigned long long)test_random(&seed));
    }
    shared.csv = bg_arena_format(test_arena(), "%s/rows.csv", test_folder());
    shared.target = shared.target ? shared.target : test_folder();
    const bg_bytes content = bg_bytes_of_text(bg_buffer_move_to_arena(&text, test_arena()));
    return (int)bg_storage_write_file(bg_storage_local(), shared.csv, content, &test_error);
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_a_table_that_rewrites_files),
        cmocka_unit_test(threads_share_a_table_with_deletion_vectors),
    };
    shared.target = count > 1 ? arguments[1] : NULL;
    if (setenv("BERGY_THREADS", "4", 0) != 0 || setenv("BERGY_MEMORY_LIMIT", "2MB", 0) != 0) {
        return EXIT_FAILURE;
    }
    return cmocka_run_group_tests(tests, write_csv, NULL);
}
