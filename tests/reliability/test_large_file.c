/* Faults in the syncs that a large file gets while it grows. */
#include "reliability/harness/faults.h"
#include "reliability/harness/stand_in.h"
#include "reliability/harness/warehouse.h"
#include "storage/location.h"
#include "storage/storage.h"

#include <errno.h>
#include <unistd.h>

#define PIECE_COUNT 10

static bergy_status write_large_file(const char *path) {
    static uint8_t piece[BG_MIB];
    bg_output *output;
    bergy_status status;
    BG_TRY(bg_storage_local()->create(bg_storage_local(), path, BG_CREATE_NEW, &output, &test_error));
    for (int i = 0; i < PIECE_COUNT; i++) {
        BG_TRY_OR_DONE(bg_output_write(output, piece, sizeof piece, &test_error));
    }
    status = bg_output_finish(&output, &test_error);
done:
    bg_output_abandon(&output);
    return status;
}

static void write_with(const fault_kind *kind, int64_t point) {
    const char *path = bg_location_join(test_arena(), warehouse_create(NULL).root, "large");
    faults_arm((fault){kind, point});
    const bergy_status status = write_large_file(path);
    assert_true(faults_disarm());

    assert_fails(status, kind->status, kind->causes[0]);
    assert_int_equal(threads_unjoined(), 0);
    assert_int_equal(unlink(path) == 0, status == BERGY_OK);
}

/* The system reports a lost write once, so the final sync succeeds. */
static void a_failed_sync_in_the_background_fails_the_file(void **state) {
    (void)state;
    write_with(&(fault_kind){"", CALL_SYNC_DATA, FAULT_FAILS, EIO, BERGY_IO_FAILED, {"Input/output"}}, 0);
}

static void a_full_disk_waits_for_the_sync_and_leaves_no_file(void **state) {
    (void)state;
    write_with(&(fault_kind){"", CALL_WRITE, FAULT_FAILS, ENOSPC, BERGY_IO_FAILED, {"No space"}},
               PIECE_COUNT - 1);
}

static void an_interruption_or_a_lack_of_threads_does_no_harm(void **state) {
    (void)state;
    write_with(&(fault_kind){"", CALL_SYNC_DATA, FAULT_INTERRUPTS, EINTR}, 0);
    write_with(&(fault_kind){"", CALL_START_THREAD}, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_sync_in_the_background_fails_the_file),
        cmocka_unit_test(a_full_disk_waits_for_the_sync_and_leaves_no_file),
        cmocka_unit_test(an_interruption_or_a_lack_of_threads_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
