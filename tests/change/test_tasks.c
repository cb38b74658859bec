/* Scans, writes and compactions that go through bytes, and bytes that are not what they should be. */
#include "support/small_table.h"

#include "base/crc32.h"

#define WITH_APPENDED "1,eu,a 1,us,x 2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f 7,us,y "
#define VERSION_AT 5
#define MOST_PARTS 8

typedef struct parts {
    bergy_scan_part items[MOST_PARTS];
    size_t count;
} parts;

static bergy_bytes kept(bergy_bytes bytes) {
    return (bergy_bytes){bg_arena_copy(test_arena(), bytes.data, bytes.size), bytes.size};
}

static bool take(void *context, const bergy_scan_part *part) {
    parts *taken = context;
    if (taken->count >= MOST_PARTS) {
        return false;
    }
    taken->items[taken->count] = *part;
    taken->items[taken->count++].task = kept(part->task);
    return true;
}

static parts split(const char *where, int64_t limit, size_t count) {
    bergy_filter *filter = NULL;
    bergy_scan *scan;
    parts taken = {0};
    assert_ok(where ? bergy_filter_parse(where, &filter, &test_error) : BERGY_OK);
    const bergy_scan_options options = {sizeof options, filter, .has_limit = limit >= 0, .limit = limit};
    assert_ok(bergy_scan_create(the.table, &options, &scan, &test_error));
    bergy_filter_free(filter);
    assert_ok(bergy_scan_split(scan, count, take, &taken, &test_error));
    bergy_scan_free(scan);
    return taken;
}

static bergy_status count_part(bergy_bytes task, int64_t *count) {
    bergy_scan *scan;
    BG_TRY(bergy_task_open_scan(task, NULL, &scan, &test_error));
    const bergy_status status = bergy_scan_count(scan, NULL, count, &test_error);
    bergy_scan_free(scan);
    return status;
}

/* The rows of each part, such as "2 ?1 ", with a mark where the part did not say so beforehand. */
static const char *describe(parts taken) {
    bg_buffer text = {0};
    for (size_t i = 0; i < taken.count; i++) {
        int64_t count = 0;
        assert_ok(count_part(taken.items[i].task, &count));
        assert_true(taken.items[i].row_count == count || taken.items[i].row_count == -1);
        bg_buffer_append_format(&text, "%s%d ", taken.items[i].row_count < 0 ? "?" : "", (int)count);
    }
    return bg_buffer_move_to_arena(&text, test_arena());
}

static void delete_rows(const char *where) {
    bergy_filter *filter;
    bergy_transaction *transaction;
    assert_ok(bergy_filter_parse(where, &filter, &test_error));
    assert_ok(bergy_transaction_begin(the.table, &transaction, &test_error));
    assert_ok(bergy_transaction_delete(transaction, filter, NULL, NULL, &test_error));
    assert_ok(bergy_transaction_commit(transaction, &test_error));
    bergy_transaction_free(transaction);
    bergy_filter_free(filter);
}

static void parts_have_the_rows_of_the_scan(void **state) {
    (void)state;
    make_table("2", "merge-on-read");
    assert_string_equal(describe(split(NULL, -1, 1)), "6 ");
    assert_string_equal(describe(split(NULL, -1, 2)), "3 3 ");
    assert_string_equal(describe(split("region = 'eu'", -1, MOST_PARTS)), "2 2 ");
    assert_string_equal(describe(split("region = 'eu'", 3, MOST_PARTS)), "2 1 ");
    assert_string_equal(describe(split("region = 'asia'", -1, 2)), "");
    assert_string_equal(describe(split(NULL, 0, 2)), "");
    assert_string_equal(describe(split("region = 'eu' and not (id = 1 or word in ('x', 'y'))", -1, 2)),
                        "2 ?1 ");

    delete_rows("id = 4");
    assert_string_equal(describe(split("region = 'eu'", -1, 2)), "?1 2 ");
    assert_string_equal(describe(split("region = 'eu'", 2, 2)), "?2 ");
}

/* What the executor below does. */
static struct conduct {
    bool loses_an_attempt;
    bool accepts_twice;
    bool skips_a_task;
    bool fails;
    bergy_bytes task;   /* the last */
    bergy_bytes result; /* the last */
} conduct;

static bergy_status attempt(bergy_bytes task, bool writes, bergy_bytes *result, bergy_error *error) {
    struct ArrowArrayStream rows;
    if (!writes) {
        return bergy_task_rewrite(task, NULL, result, error);
    }
    BG_TRY(bergy_io_read_files(&the.csv[2], 1, NULL, &rows, error));
    return bergy_task_write(task, &rows, NULL, result, error);
}

static bergy_status run(void *writes, const bergy_bytes *tasks, size_t count, bergy_job *job,
                        bergy_error *error) {
    for (size_t i = conduct.skips_a_task; i < count; i++) {
        bergy_bytes result;
        if (conduct.loses_an_attempt) {
            assert_ok(attempt(tasks[i], writes, &result, error));
            bergy_bytes_free(&result);
            bergy_job_note_lost_attempt(job);
        }
        BG_TRY(attempt(tasks[i], writes, &result, error));
        bergy_status status = bergy_job_accept(job, result, error);
        if (conduct.accepts_twice) {
            status = bergy_job_accept(job, result, error);
        }
        if (conduct.fails) {
            conduct.task = kept(tasks[i]);
            conduct.result = kept(result);
            status = BG_FAIL(error, BERGY_IO_FAILED, "the cluster is gone");
        }
        bergy_bytes_free(&result);
        BG_TRY(status);
    }
    return BERGY_OK;
}

static bergy_status write_by(bergy_table *table, bergy_executor executor) {
    bergy_scan *scan;
    struct ArrowArrayStream no_rows;
    BG_TRY(bergy_scan_create(table, &(bergy_scan_options){sizeof(bergy_scan_options), .has_limit = true},
                             &scan, &test_error));
    const bergy_status status = bergy_scan_read(scan, &no_rows, &test_error);
    bergy_scan_free(scan);
    BG_TRY(status);
    const bergy_write_options options = {sizeof options, .executor = &executor};
    return bergy_table_write(table, &no_rows, &options, NULL, &test_error);
}

static bergy_status write_elsewhere(bergy_table *table) {
    return write_by(table, (bergy_executor){run, table});
}

static bergy_status compact_elsewhere(bergy_table *table) {
    bg_property all = {"rewrite-all", "true"};
    const bergy_rewrite_options options = {sizeof options, .options = &(bergy_properties){&all, 1},
                                           .executor = &(bergy_executor){run}};
    return bergy_table_rewrite_data_files(table, &options, NULL, &test_error);
}

static int count_data_files(void) {
    return test_count_files(bg_arena_format(test_arena(), "%s/db/t/data", the.folder));
}

static void only_accepted_files_stay(void **state) {
    (void)state;
    make_table("3", "merge-on-read");
    conduct = (struct conduct){.loses_an_attempt = true};
    assert_ok(write_elsewhere(the.table));
    assert_rows(WITH_APPENDED);
    assert_int_equal(count_data_files(), 5);

    delete_rows("id = 4");
    assert_ok(compact_elsewhere(the.table));
    assert_rows("1,eu,a 1,us,x 2,us,b 3,eu,c 5,us,e 6,eu,f 7,us,y ");
    assert_int_equal(count_data_files(), 5 + 1 + 2);
    assert_string_equal(describe(split("region = 'eu'", -1, MOST_PARTS)), "3 ");
}

static void an_executor_that_errs_commits_nothing(void **state) {
    (void)state;
    make_table("2", "copy-on-write");
    conduct = (struct conduct){.fails = true, .loses_an_attempt = true};
    assert_fails(write_elsewhere(the.table), BERGY_IO_FAILED, "the cluster is gone");
    assert_fails(compact_elsewhere(the.table), BERGY_IO_FAILED, "the cluster is gone");
    conduct = (struct conduct){.accepts_twice = true};
    assert_fails(write_elsewhere(the.table), BERGY_INVALID_ARGUMENT, "one result twice");
    assert_fails(compact_elsewhere(the.table), BERGY_INVALID_ARGUMENT, "has a result already");
    conduct = (struct conduct){.skips_a_task = true};
    assert_fails(compact_elsewhere(the.table), BERGY_INVALID_ARGUMENT, "no result for task 0");
    assert_rows(ALL_ROWS);
    assert_int_equal(count_data_files(), 4);
}

/* With a checksum that fits, so that the damage reaches the decoder. */
static bergy_bytes resealed(uint8_t *data, size_t size) {
    const size_t content = size - sizeof(uint32_t);
    bg_store_u32(data + content, bg_crc32(0, data, content));
    return (bergy_bytes){data, size};
}

typedef bergy_status opener(void *context, bergy_bytes bytes);

static void assert_damage_is_refused(bergy_bytes good, opener *open, void *context) {
    uint8_t *data = bg_arena_copy(test_arena(), good.data, good.size);
    for (size_t at = 0; at < good.size; at++) {
        memcpy(data, good.data, good.size);
        data[at] ^= 1;
        assert_fails(open(context, (bergy_bytes){data, good.size}), BERGY_CORRUPT, "");
        assert_fails(open(context, (bergy_bytes){good.data, at}), BERGY_CORRUPT, "");
        if (at > VERSION_AT + 2 + sizeof(uint32_t)) {
            memcpy(data, good.data, good.size);
            assert_fails(open(context, resealed(data, at)), BERGY_CORRUPT, "damaged");
        }
    }
    memcpy(data, good.data, good.size);
    data[VERSION_AT]++;
    assert_fails(open(context, resealed(data, good.size)), BERGY_UNSUPPORTED, "one release");
}

static bergy_status open_scan(void *context, bergy_bytes task) {
    (void)context;
    int64_t count;
    return count_part(task, &count);
}

static bergy_status do_task(void *writes, bergy_bytes task) {
    bergy_bytes result;
    return attempt(task, writes, &result, &test_error);
}

static bergy_status accept_result(void *job, bergy_bytes result) {
    return bergy_job_accept(job, result, &test_error);
}

static bergy_status run_with_damage(void *context, const bergy_bytes *tasks, size_t count, bergy_job *job,
                                    bergy_error *error) {
    bergy_bytes result = {0};
    assert_int_equal(count, 1);
    assert_damage_is_refused(*tasks, do_task, context);
    assert_fails(open_scan(NULL, *tasks), BERGY_INVALID_ARGUMENT, "not a scan task, but a write task");
    assert_fails(accept_result(job, conduct.result), BERGY_INVALID_ARGUMENT, "another job");

    assert_ok(attempt(*tasks, true, &result, error));
    assert_damage_is_refused(result, accept_result, job);
    assert_ok(accept_result(job, result));
    bergy_bytes_free(&result);
    return BERGY_OK;
}

static void damaged_bytes_are_refused(void **state) {
    (void)state;
    make_table("2", "merge-on-read");
    delete_rows("id = 4");
    assert_damage_is_refused(split("id > 1 and word != 'z'", -1, 1).items[0].task, open_scan, NULL);

    conduct = (struct conduct){.fails = true};
    assert_fails(compact_elsewhere(the.table), BERGY_IO_FAILED, "gone");
    assert_damage_is_refused(conduct.task, do_task, NULL);
    assert_ok(write_by(the.table, (bergy_executor){run_with_damage, the.table}));
    assert_rows("1,eu,a 1,us,x 2,us,b 3,eu,c 5,us,e 6,eu,f 7,us,y ");
}

static void any_content_is_read_within_bounds(void **state) {
    (void)state;
    make_table("3", "merge-on-read");
    delete_rows("id = 4");
    const bergy_bytes good = split("id > 1 and not (word in ('y', 'z'))", 5, 1).items[0].task;
    uint8_t *data = bg_arena_copy(test_arena(), good.data, good.size);
    uint64_t seed = 1;
    size_t refusals = 0;
    for (size_t at = 0; at < good.size; at++) {
        memcpy(data, good.data, good.size);
        data[at] = (uint8_t)test_random(&seed);
        bergy_scan *scan;
        refusals += bergy_task_open_scan(resealed(data, good.size), NULL, &scan, &test_error) != BERGY_OK;
        bergy_scan_free(scan);
    }
    assert_in_range(refusals, 1, good.size - 1);
}

static bergy_status open_part(void *task) {
    return open_scan(NULL, *(const bergy_bytes *)task);
}

/* Most allocations are alike, and each try syncs files. */
#define ALLOCATION_STRIDE 7

/* A failure that the work can do without ends the sweep early, with success. */
static void sweep_allocations(deed change, const char *expected) {
    const int files = test_count_files(the.folder);
    for (int64_t count = 0;; count = test_next_failure(count, ALLOCATION_STRIDE)) {
        bg_alloc_fail_after(count);
        const bergy_status status = change(the.table);
        bg_alloc_fail_after(-1);
        if (status == BERGY_OK) {
            assert_true(count > 0);
            break;
        }
        assert_fails(status, BERGY_NO_MEMORY, "memory");
        assert_int_equal(test_count_files(the.folder), files);
    }
    assert_rows(expected);
}

static void a_lack_of_memory_leaves_nothing(void **state) {
    (void)state;
    conduct = (struct conduct){0};
    make_table("2", "merge-on-read");
    sweep_allocations(write_elsewhere, WITH_APPENDED);
    sweep_allocations(compact_elsewhere, WITH_APPENDED);
    delete_rows("id = 4");
    parts taken = split("id > 1 and word != 'z'", -1, 1);
    test_each_allocation_failure(open_part, &taken.items[0].task);
    close_table();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_have_the_rows_of_the_scan),
        cmocka_unit_test(only_accepted_files_stay),
        cmocka_unit_test(an_executor_that_errs_commits_nothing),
        cmocka_unit_test(damaged_bytes_are_refused),
        cmocka_unit_test(any_content_is_read_within_bounds),
        cmocka_unit_test(a_lack_of_memory_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
