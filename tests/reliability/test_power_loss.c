/* What is left when the power goes. harness/disk_log.h says what the disk promises. */
#include "reliability/harness/disk_log.h"
#include "reliability/harness/faults.h"
#include "reliability/harness/history.h"
#include "storage/location.h"
#include "storage/storage.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MOST_STEPS 24
#define NOTE 5
#define SOAK_SUBSETS 2
#define MOST_TRIES_TO_TEAR 2000
#define EVENTS_THAT_END_A_COMMIT 8

/* A quick run takes one point of so many. */
#ifdef BG_CHECK_MEMORY
#define QUICK_STRIDE 12
#else
#define QUICK_STRIDE 4
#endif

/* The changes that ran while the disk's log was kept. */
typedef struct recording {
    warehouse place;
    model start;
    struct step {
        change asked;
        size_t end; /* the log's position when it was acknowledged */
    } steps[MOST_STEPS];
    size_t step_count;
    size_t first_position;
} recording;

static recording the;
static int64_t loss_count;

static void begin(int layout) {
    the = (recording){warehouse_create(&LAYOUTS[layout])};
    assert_ok(warehouse_open(&the.place));
}

static void start_recording(void) {
    the.step_count = 0;
    disk_log_start(the.place.root);
    the.first_position = disk_log_position();
}

static void acknowledge(change done) {
    assert_true(the.step_count < MOST_STEPS);
    the.steps[the.step_count++] = (struct step){done, disk_log_position()};
}

static void record(change asked) {
    assert_ok(history_step(&the.place, &asked));
    acknowledge(asked);
}

/* `in_flight` may be NULL, and then it is the step that was running. */
static bergy_status lose_power(power_loss loss, const change *in_flight) {
    static model acknowledged;
    acknowledged = the.start;
    size_t done = 0;
    for (; done < the.step_count && the.steps[done].end <= loss.position; done++) {
        model_apply(&acknowledged, &the.steps[done].asked);
    }

    disk_log_stop();
    warehouse_close(&the.place);
    folder_image left = disk_log_replay(loss);
    image_restore(&left, the.place.root);
    image_release(&left);
    const bergy_status status =
        check_recovery(&the.place, &acknowledged, done < the.step_count ? &the.steps[done].asked : in_flight);
    warehouse_close(&the.place);
    loss_count += !loss.never_synced;
    BG_TRY_IN(status, &test_error, "power lost at event %zu, with seed %" PRIu64 ", after %zu changes",
              loss.position, loss.seed, done);
    return BERGY_OK;
}

/* With none of what was not synced, and then with parts of it. */
static bergy_status lose_power_in_several_ways(size_t position, const change *in_flight) {
    static uint64_t seed;
    for (int way = 0; way <= (is_soak() ? SOAK_SUBSETS : 1); way++) {
        BG_TRY(lose_power((power_loss){position, way ? test_random(&seed) : 0}, in_flight));
    }
    return BERGY_OK;
}

static void lose_power_at_each_event(size_t stride) {
    size_t step = 0;
    for (size_t position = the.first_position; position <= disk_log_position(); position++) {
        bool is_acknowledgement = false;
        for (; step < the.step_count && the.steps[step].end <= position; step++) {
            is_acknowledgement = true;
        }
        if (is_soak() || is_acknowledgement || position % stride == 0) {
            assert_ok(lose_power_in_several_ways(position, NULL));
        }
    }
}

static void record_first_writes(void) {
    begin(V3_MERGE);
    start_recording();
    record((change){&CREATE, {0, 4, 1, NOTE}});
    record((change){&UPSERT, {3, 2, 5, NOTE}});
}

static void the_first_writes_to_a_new_warehouse_last(void **state) {
    (void)state;
    record_first_writes();
    lose_power_at_each_event(1);
}

static void each_kind_of_change_lasts(void **state) {
    (void)state;
    const change changes[] = {{&AUDIT_OF_CREATION, {0, 8, 1, NOTE}},
                              {&CREATE, {0, 8, 1, NOTE}, 1},
                              {&APPEND, {8, 2, 5, NOTE}},
                              {&UPSERT_BOTH, {7, 2, 10, NOTE}},
                              {&DELETE, {1, 2}},
                              {&AUDIT, {0, 2, 11, NOTE}},
                              {&REFUSED_AUDIT, {10, 2, 15, NOTE}},
                              {&AUDIT_BOTH, {10, 2, 15, NOTE}},
                              {&COMPACT},
                              {&EXPIRE},
                              {&LEAVE_ORPHAN},
                              {&REMOVE_ORPHANS}};
    for (int layout = is_soak() ? 0 : V2_MERGE; layout < (is_soak() ? LAYOUT_COUNT : V2_MERGE + 1);
         layout++) {
        begin(layout);
        start_recording();
        for (size_t i = 0; i < BG_COUNT_OF(changes); i++) {
            record(changes[i]);
        }
        lose_power_at_each_event(QUICK_STRIDE);
    }
}

static void a_removed_sync_is_noticed(void **state) {
    (void)state;
    const char *const paths[] = {".parquet",    ".puffin",    ".avro",     ".metadata.json",
                                 "/catalog.db", "/region=2",  "/metadata", "/data",
                                 "/a",          "/warehouse", "/new"};
    record_first_writes();
    assert_ok(lose_power((power_loss){disk_log_position()}, NULL));
    for (size_t i = 0; i < BG_COUNT_OF(paths); i++) {
        if (lose_power((power_loss){disk_log_position(), 0, paths[i]}, NULL) == BERGY_OK) {
            fail_msg("nothing was lost, though %s was never synced", paths[i]);
        }
    }

    /* The journal matters only to a commit that is cut short. */
    bool is_noticed = false;
    for (uint64_t seed = 1; !is_noticed && seed <= MOST_TRIES_TO_TEAR; seed++) {
        const size_t position = disk_log_position() - seed % EVENTS_THAT_END_A_COMMIT;
        is_noticed = lose_power((power_loss){position, seed, "-journal"}, NULL) != BERGY_OK;
    }
    assert_true(is_noticed);
}

/* From the first failure on it does nothing more to the disk, like a writer that was killed or has yet to go
 * on. */
static const fault_kind STOP = {"stop",
                                CALL_CREATE | CALL_MAKE_NAME | CALL_SYNC | CALL_SYNC_DATA | CALL_REMOVE,
                                FAULT_FAILS, EIO, .later_calls = SYSTEM_CALLS};
static const fault_kind FAILED_SYNC = {"failed sync", CALL_OPEN | CALL_SYNC | CALL_SYNC_DATA, FAULT_FAILS,
                                       EIO};

/* Returns false when there is no such point. */
static bool run_after_fault(fault planned, change first, change second) {
    assert_ok(warehouse_open(&the.place));
    start_recording();
    faults_arm(planned);
    const bool is_acknowledged = change_run(&the.place, &first) == BERGY_OK;
    const bool has_struck = faults_disarm();
    if (is_acknowledged) {
        acknowledge(first);
    }

    warehouse_close(&the.place);
    assert_ok(warehouse_open(&the.place));
    if (second.kind) {
        record(second);
    }
    if (lose_power_in_several_ways(disk_log_position(), is_acknowledged ? NULL : &first) != BERGY_OK) {
        fail_msg("%s of the %s at call %" PRId64 ": %s", planned.kind->name, first.kind->name, planned.point,
                 test_error.message);
    }
    return has_struck;
}

/* The changes must give the same rows in either order. */
static void sweep_first_writer(const fault_kind *kind, const change *before, change first, change second) {
    begin(V2_COPY);
    for (; before && before->kind; before++) {
        assert_ok(history_step(&the.place, before));
        model_apply(&the.start, before);
    }
    warehouse_close(&the.place);
    folder_image start = image_take(the.place.root);
    fault planned = {kind, 0, kind == &STOP};
    for (; run_after_fault(planned, first, second); planned.point++) {
        image_restore(&start, the.place.root);
    }
    assert_true(planned.point > 0);
    image_release(&start);
}

static const change REWRITTEN[] = {{&CREATE, {0, 4, 1, NOTE}}, {&DELETE, {0, 1}}, {0}};

static void a_writer_does_not_trust_the_warehouse_that_another_began(void **state) {
    (void)state;
    sweep_first_writer(&STOP, NULL, (change){&CREATE, {0, 2, 1, NOTE}}, (change){&CREATE, {2, 2, 1, NOTE}});
}

static void a_writer_does_not_trust_the_partition_that_another_began(void **state) {
    (void)state;
    sweep_first_writer(&STOP, REWRITTEN, (change){&APPEND, {5, 1, 5, NOTE}},
                       (change){&APPEND, {7, 1, 5, NOTE}});
}

static void orphan_removal_does_not_trust_a_commit_that_may_yet_be_undone(void **state) {
    (void)state;
    sweep_first_writer(&STOP, REWRITTEN, (change){&EXPIRE}, (change){&REMOVE_ORPHANS});
}

static void a_commit_is_not_acknowledged_on_a_failed_sync(void **state) {
    (void)state;
    sweep_first_writer(&FAILED_SYNC, NULL, (change){&CREATE, {0, 2, 1, NOTE}}, (change){0});
    sweep_first_writer(&FAILED_SYNC, REWRITTEN, (change){&APPEND, {5, 1, 5, NOTE}}, (change){0});
}

static void a_catalog_in_a_folder_that_its_user_just_made_lasts(void **state) {
    (void)state;
    begin(V2_COPY);
    start_recording();
    the.place.folder = bg_location_join(test_arena(), the.place.root, "made");
    assert_int_equal(mkdir(the.place.folder, S_IRWXU), 0);
    bg_property properties[] = {
        {"uri", bg_arena_format(test_arena(), "sqlite:///%s/catalog.db", the.place.folder)},
        {"warehouse", the.place.folder}};
    warehouse_close(&the.place);
    assert_ok(bergy_catalog_open("default", &(bergy_properties){properties, BG_COUNT_OF(properties)},
                                 &the.place.catalog, &test_error));
    record((change){&CREATE, {0, 2, 1, NOTE}});
    assert_ok(lose_power_in_several_ways(disk_log_position(), NULL));
}

static void a_replaced_file_is_wholly_old_or_wholly_new(void **state) {
    (void)state;
    const bg_storage *local = bg_storage_local();
    const char *root = warehouse_create(NULL).root;
    const char *path = bg_location_join(test_arena(), root, "file");
    bg_output *output;
    assert_ok(bg_storage_write_file(local, path, bg_bytes_of_text("old"), &test_error));
    disk_log_start(root);
    const size_t start = disk_log_position();
    assert_ok(local->create(local, path, BG_CREATE_REPLACE, &output, &test_error));
    assert_ok(bg_output_write(output, "newer", strlen("newer"), &test_error));
    assert_ok(bg_output_finish(&output, &test_error));
    disk_log_stop();

    for (size_t position = start; position <= disk_log_position(); position++) {
        for (uint64_t seed = 0; seed < 16; seed++) {
            folder_image left = disk_log_replay((power_loss){position, seed});
            image_restore(&left, root);
            image_release(&left);
            bg_buffer content = {0};
            assert_ok(bg_storage_read_file(local, path, BG_SIZE_UNKNOWN, &content, &test_error));
            const char *text = bg_buffer_move_to_arena(&content, test_arena());
            assert_true(strcmp(text, "newer") == 0 ||
                        (strcmp(text, "old") == 0 && position < disk_log_position()));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_writes_to_a_new_warehouse_last),
        cmocka_unit_test(each_kind_of_change_lasts),
        cmocka_unit_test(a_removed_sync_is_noticed),
        cmocka_unit_test(a_writer_does_not_trust_the_warehouse_that_another_began),
        cmocka_unit_test(a_writer_does_not_trust_the_partition_that_another_began),
        cmocka_unit_test(orphan_removal_does_not_trust_a_commit_that_may_yet_be_undone),
        cmocka_unit_test(a_commit_is_not_acknowledged_on_a_failed_sync),
        cmocka_unit_test(a_catalog_in_a_folder_that_its_user_just_made_lasts),
        cmocka_unit_test(a_replaced_file_is_wholly_old_or_wholly_new),
    };
    if (setenv("BERGY_THREADS", "2", false) != 0) {
        return 1;
    }
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    print_message("%" PRId64 " losses of power\n", loss_count);
    disk_log_release();
    return failures;
}
