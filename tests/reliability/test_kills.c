/* Writers and maintenance, killed at random moments. */
#include "reliability/harness/faults.h"
#include "reliability/harness/history.h"
#include "reliability/harness/stand_in.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SOAK_KILLS 1000
#define QUICK_KILLS 40
#define KILLS_PER_WAREHOUSE 20
#define MOST_CHANGES_PER_CHILD 8
/* About those of two changes. */
#define MOST_CALLS_BEFORE_KILL 600
#define NANOS_PER_SECOND INT64_C(1000000000)

static const fault_kind KILL = {"kill", SYSTEM_CALLS, FAULT_KILLS_THE_PROCESS};

/* A child sends each change before it begins, which acknowledges the one before. The kinds' addresses are the
 * same in both processes. */
typedef struct history {
    warehouse place;
    uint64_t seed;
    int64_t next_number;
    model acknowledged;
} history;

static struct {
    int64_t kills;
    int64_t kills_in_flight;
    int64_t acknowledged_changes;
} totals;

static int64_t now_ns(void) {
    struct timespec now;
    assert_int_equal(clock_gettime(CLOCK_MONOTONIC, &now), 0);
    return now.tv_sec * NANOS_PER_SECOND + now.tv_nsec;
}

static bergy_status announce(int channel, change next) {
    return write(channel, &next, sizeof next) == sizeof next
               ? BERGY_OK
               : BG_FAIL(&test_error, BERGY_IO_FAILED, "cannot write to the parent");
}

static bergy_status write_on(history *story, int channel) {
    BG_TRY(warehouse_open(&story->place));
    for (int64_t i = 0; i < MOST_CHANGES_PER_CHILD; i++) {
        const change next = history_draw(story->seed, story->next_number + i, &story->place);
        BG_TRY(announce(channel, next));
        BG_TRY(history_step(&story->place, &next));
    }
    return announce(channel, (change){0});
}

static _Noreturn void be_the_child(history *story, int channel, fault end) {
    threads_allow(true);
    faults_arm(end);
    if (write_on(story, channel) == BERGY_OK) {
        (void)raise(SIGKILL);
    }
    print_error("the writer failed: %s\n", test_error.message);
    _exit(1);
}

/* Takes in what a child said, until it is dead. Returns the change that was in flight, which may have no
 * kind. */
static change listen_to(history *story, int channel) {
    change in_flight = {0};
    for (change next; read(channel, &next, sizeof next) == sizeof next; in_flight = next) {
        if (in_flight.kind) {
            model_apply(&story->acknowledged, &in_flight);
            totals.acknowledged_changes++;
        }
        story->next_number += next.kind != NULL;
    }
    return in_flight;
}

/* With no delay, the child kills itself before a chosen system call, which reaches the briefest moments too.
 */
static change run_and_kill(history *story, int64_t delay_ns, int64_t call) {
    int channel[2];
    assert_int_equal(pipe(channel), 0);
    warehouse_close(&story->place);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        be_the_child(story, channel[1], (fault){delay_ns ? NULL : &KILL, call});
    }
    assert_int_equal(close(channel[1]), 0);
    if (delay_ns) {
        nanosleep(&(struct timespec){delay_ns / NANOS_PER_SECOND, delay_ns % NANOS_PER_SECOND}, NULL);
        assert_int_equal(kill(child, SIGKILL), 0);
    }

    const change in_flight = listen_to(story, channel[0]);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    assert_int_equal(close(channel[0]), 0);
    totals.kills++;
    totals.kills_in_flight += in_flight.kind != NULL;
    return in_flight;
}

static void clean_up_after_the_dead(history *story) {
    const change_kind *const cleanups[] = {&SWEEP_BRANCHES, &EXPIRE, &REMOVE_ORPHANS};
    for (size_t table = 0; table < TABLE_COUNT && story->place.tables[table]; table++) {
        for (size_t i = 0; i < BG_COUNT_OF(cleanups); i++) {
            assert_ok(change_run(&story->place, &(change){cleanups[i], .table = table}));
        }
    }
    assert_int_equal(warehouse_count_audit_branches(&story->place), 0);
    assert_ok(check_recovery(&story->place, &story->acknowledged, NULL));
}

/* Only kills that met a change count. */
static void kill_writers_of_one_warehouse(uint64_t seed) {
    static history story;
    static int64_t recovery_ns = NANOS_PER_SECOND / 100;
    story = (history){warehouse_create(&LAYOUTS[seed % LAYOUT_COUNT]), seed};
    const int64_t goal = totals.kills_in_flight + KILLS_PER_WAREHOUSE;
    for (int64_t round = (int64_t)(seed / LAYOUT_COUNT);
         totals.kills_in_flight < goal && story.next_number + MOST_CHANGES_PER_CHILD < MOST_CHANGES;
         round++) {
        /* The time of a recovery tells how fast this machine is. */
        const int64_t delay_ns = round % 2 ? (int64_t)(test_random(&seed) % (uint64_t)recovery_ns) + 1 : 0;
        const change in_flight =
            run_and_kill(&story, delay_ns, (int64_t)(test_random(&seed) % MOST_CALLS_BEFORE_KILL));

        const int64_t start_ns = now_ns();
        if (check_recovery(&story.place, &story.acknowledged, in_flight.kind ? &in_flight : NULL) !=
            BERGY_OK) {
            fail_msg("after a kill during %s: %s", in_flight.kind ? in_flight.kind->name : "no change",
                     test_error.message);
        }
        recovery_ns = now_ns() - start_ns;
    }
    clean_up_after_the_dead(&story);
    warehouse_close(&story.place);
}

static void no_acknowledged_change_is_lost(void **state) {
    (void)state;
    /* So that no thread holds a lock at a fork. */
    threads_allow(false);
    for (uint64_t seed = 1; totals.kills_in_flight < (is_soak() ? SOAK_KILLS : QUICK_KILLS); seed++) {
        kill_writers_of_one_warehouse(seed);
    }
    print_message("%" PRId64 " kills, %" PRId64 " of them during a change; %" PRId64
                  " changes acknowledged\n",
                  totals.kills, totals.kills_in_flight, totals.acknowledged_changes);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_acknowledged_change_is_lost)};
    return setenv("BERGY_THREADS", "2", false) != 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
