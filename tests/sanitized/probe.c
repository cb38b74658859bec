/* Reads a table that a Python test has made, under the sanitizers and with faults.
 *
 *   probe TABLE FILTER          fails each allocation in turn, in each way of reading
 *   probe TABLE FILTER FILE     damages a byte of one of its files, again and again */
#include <bergy/bergy.h>

#include "support/test.h"

#include <fcntl.h>
#include <unistd.h>

#define DAMAGE_ROUNDS 3000

static char **arguments;

static bool discard(void *context, const char *text, size_t size) {
    (void)context;
    (void)text;
    (void)size;
    return true;
}

/* `context` is the kind of scan. Printing the rows touches every value. */
static bergy_status read_table(void *context) {
    bergy_error *error = &test_error;
    bergy_table *table = NULL;
    bergy_filter *filter = NULL;
    bergy_scan *scan = NULL;
    bergy_scan_options options = {sizeof options, .kind = *(const bergy_scan_kind *)context};
    struct ArrowArrayStream rows;
    bergy_status status = BERGY_OK;

    BG_TRY_OR_DONE(bergy_table_open(arguments[1], NULL, &table, error));
    BG_TRY_OR_DONE(bergy_filter_parse(arguments[2], &filter, error));
    options.filter = filter;
    BG_TRY_OR_DONE(bergy_scan_create(table, &options, &scan, error));
    BG_TRY_OR_DONE(bergy_scan_read(scan, &rows, error));
    status = bergy_io_write_text(
        &rows, &(bergy_text_options){sizeof(bergy_text_options), BERGY_TEXT_JSON, .write = discard}, error);
done:
    bergy_scan_free(scan);
    bergy_filter_free(filter);
    bergy_table_free(table);
    return status;
}

static bergy_status inspect_table(void *kind) {
    bergy_error *error = &test_error;
    bergy_table *table;
    struct ArrowArrayStream rows;
    BG_TRY(bergy_table_open(arguments[1], NULL, &table, error));
    const bergy_status status = bergy_table_inspect(table, kind, NULL, &rows, error);
    bergy_table_free(table);
    BG_TRY(status);
    return bergy_io_write_text(
        &rows, &(bergy_text_options){sizeof(bergy_text_options), BERGY_TEXT_JSON, .write = discard}, error);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    test_each_allocation_failure(read_table, &(bergy_scan_kind){BERGY_SCAN_ROWS});
    test_each_allocation_failure(read_table, &(bergy_scan_kind){BERGY_SCAN_CHANGES});
    char *const kinds[] = {"history", "all_manifests", "all_entries", "partitions"};
    for (size_t i = 0; i < BG_COUNT_OF(kinds); i++) {
        test_each_allocation_failure(inspect_table, kinds[i]);
    }
}

static void any_byte_may_be_damaged(void **state) {
    (void)state;
    const int file = open(arguments[3], O_RDWR | O_CLOEXEC);
    const off_t size = file < 0 ? 0 : lseek(file, 0, SEEK_END);
    if (size <= 0) {
        fail_msg("cannot open %s", arguments[3]);
        return;
    }

    uint64_t seed = 1;
    int refusals = 0;
    for (int round = 0; round < DAMAGE_ROUNDS; round++) {
        const off_t at = (off_t)(test_random(&seed) % (uint64_t)size);
        const uint8_t damage = (uint8_t)test_random(&seed);
        uint8_t own = 0;
        assert_true(pread(file, &own, 1, at) == 1 && pwrite(file, &damage, 1, at) == 1);
        const bergy_status status = read_table(&(bergy_scan_kind){BERGY_SCAN_ROWS});
        assert_true(status == BERGY_OK || status == BERGY_CORRUPT || status == BERGY_UNSUPPORTED ||
                    status == BERGY_INVALID_DATA);
        refusals += status != BERGY_OK;
        assert_true(pwrite(file, &own, 1, at) == 1);
    }
    assert_true(refusals > 0);
    close(file);
}

int main(int count, char **given) {
    arguments = given;
    const struct CMUnitTest failing[] = {cmocka_unit_test(any_allocation_may_fail)};
    const struct CMUnitTest damaging[] = {cmocka_unit_test(any_byte_may_be_damaged)};
    if (count == 3) {
        return cmocka_run_group_tests(failing, NULL, NULL);
    }
    return count == 4 ? cmocka_run_group_tests(damaging, NULL, NULL) : 2;
}
