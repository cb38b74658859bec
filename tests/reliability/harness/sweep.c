#include "reliability/harness/sweep.h"

#include "base/clock.h"
#include "base/resources.h"
#include "base/text.h"
#include "catalog/table.h"
#include "reliability/harness/call_paths.h"
#include "reliability/harness/faults.h"
#include "reliability/harness/folder_image.h"
#include "reliability/harness/history.h"
#include "reliability/harness/stand_in.h"
#include "spec/metadata_refs.h"
#include "storage/location.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define START_MS 1000000
#define SHAPE_SIZE 512
#define MOST_PRINTED_PROBLEMS 3

/* A quick sweep takes one point of so many. The sanitizers make each piece of an arena an allocation, so that
 * loops make far more of them, and there only the first on each path of calls fails. */
#ifdef BG_CHECK_MEMORY
#define QUICK_STRIDE 100
#define SKIPS_REPEATED_ALLOCATIONS true
#else
#define QUICK_STRIDE 35
#define SKIPS_REPEATED_ALLOCATIONS false
#endif

#define CALLS_THAT_NEED_ROOM                                                                                 \
    (CALL_CREATE | CALL_MAKE_NAME | CALL_SPILL | CALL_WRITE | CALL_SYNC | CALL_SYNC_DATA)
#define CALLS_THAT_REMOVE (CALL_REMOVE | CALL_STORAGE_REMOVE)

static const fault_kind KINDS[] = {
    {"no memory", CALL_ALLOCATE, FAULT_FAILS, ENOMEM, BERGY_NO_MEMORY, {"memory"}},
    {"I/O error", SYSTEM_CALLS, FAULT_FAILS, EIO, BERGY_IO_FAILED, {"Input/output error", "has room"}},
    {"full disk",
     CALLS_THAT_NEED_ROOM,
     FAULT_FAILS,
     ENOSPC,
     BERGY_IO_FAILED,
     {"No space left", "disk is full", "has room"}},
    {"short read or write", CALL_READ | CALL_WRITE, FAULT_SHORTENS},
    {"interruption", CALL_OPEN | CALL_CREATE | CALL_READ | CALL_WRITE | CALL_SYNC, FAULT_INTERRUPTS, EINTR},
    {"no thread", CALL_START_THREAD},
    {"storage failure",
     CALL_STORAGE | CALL_STORAGE_REMOVE,
     FAULT_FAILS,
     0,
     BERGY_IO_FAILED,
     {INJECTED_CAUSE}},
    {"catalog failure", CALL_CATALOG | CALL_SWAP, FAULT_FAILS, 0, BERGY_IO_FAILED, {INJECTED_CAUSE}},
    {"lost request", CALL_SWAP, FAULT_LOSES_REQUEST, 0, BERGY_COMMIT_UNKNOWN, {INJECTED_CAUSE}, CALL_CATALOG},
    {"lost reply", CALL_SWAP, FAULT_LOSES_REPLY, 0, BERGY_COMMIT_UNKNOWN, {INJECTED_CAUSE}, CALL_CATALOG},
};

static int64_t total_tries[BG_COUNT_OF(KINDS)];

/* The tables at one time. Their shape shows the changes that keep the rows. */
typedef struct version {
    model rows;
    char shape[SHAPE_SIZE];
} version;

typedef struct sweep {
    const scenario *plan;
    warehouse place;
    folder_image start;
    version old;
    version new;
    int64_t old_orphans;
    size_t descriptors;
    int64_t point_counts[BG_COUNT_OF(KINDS)];
    call_paths allocations;
    char last_ending[2 * SHAPE_SIZE];
    int64_t problem_count;
} sweep;

/* How one try ended. */
typedef struct outcome {
    fault planned;
    unsigned struck;
    bool has_changed_catalog; /* or tried to */
    bergy_error error;
} outcome;

#define PROBLEM(...) BG_FAIL(&test_error, BERGY_CHECK_FAILED, __VA_ARGS__)

static void describe_shape(const warehouse *place, char shape[SHAPE_SIZE]) {
    size_t size = 0;
    shape[0] = '\0';
    for (size_t i = 0; i < TABLE_COUNT && place->tables[i]; i++) {
        const bergy_metadata *table = place->tables[i]->metadata;
        const bg_snapshot *head = bg_metadata_head(table, BG_MAIN_BRANCH);
        size_t history = 0;
        for (bg_ancestry at = {table, head}; at.snapshot; bg_ancestry_step(&at)) {
            history++;
        }
        size += (size_t)snprintf(shape + size, SHAPE_SIZE - size,
                                 "[%zu snapshots, %s data and %s delete files, schema %d, order %d] ",
                                 history, bergy_properties_get(&head->summary, "total-data-files"),
                                 bergy_properties_get(&head->summary, "total-delete-files"),
                                 table->schema->id, table->sort_order->id);
    }
    size_t refs = 0;
    for (size_t i = 0; i < TABLE_COUNT && place->tables[i]; i++) {
        refs += place->tables[i]->metadata->ref_count;
    }
    (void)snprintf(shape + size, SHAPE_SIZE - size, "%zu refs", refs - warehouse_count_audit_branches(place));
}

static size_t count_descriptors(void) {
    bergy_names names = {0};
    assert_ok(bg_storage_local()->list(bg_storage_local(), "/proc/self/fd", &names, &test_error));
    const size_t count = names.count;
    bg_arena_release(&names.arena);
    return count;
}

static bergy_status check_status_and_cause(const outcome *ended) {
    const fault_kind *kind = ended->planned.kind;
    const bergy_status status = ended->error.status;
    if (status == BERGY_OK) {
        return BERGY_OK;
    }
    if (!ended->struck || kind->status == BERGY_OK) {
        return PROBLEM("it had no reason to fail");
    }
    /* Only the catalog's own commit can leave the outcome open. */
    const bool may_be_unknown = kind->calls & (SYSTEM_CALLS | CALL_ALLOCATE) && ended->has_changed_catalog;
    if (status != kind->status && !(status == BERGY_COMMIT_UNKNOWN && may_be_unknown) &&
        !(status == BERGY_IO_FAILED && kind->later_calls && ended->planned.is_lasting)) {
        return PROBLEM("the status is wrong");
    }
    for (const char *const *cause = kind->causes; *cause; cause++) {
        if (strstr(ended->error.message, *cause)) {
            return BERGY_OK;
        }
    }
    return PROBLEM("the message does not name the cause");
}

static bergy_status check_version(const sweep *state, bergy_status status, const row_digest *found,
                                  const char *shape, model *rows) {
    const bool is_new = model_matches(&state->new.rows, found) && strcmp(shape, state->new.shape) == 0;
    const bool is_old = model_matches(&state->old.rows, found) && strcmp(shape, state->old.shape) == 0;
    *rows = is_new ? state->new.rows : state->old.rows;
    if (!is_new && !is_old) {
        return PROBLEM("the tables are neither old nor new: %s", shape);
    }
    if (status != BERGY_COMMIT_UNKNOWN && !(status == BERGY_OK ? is_new : is_old)) {
        return PROBLEM("the tables are %s", is_new ? "new" : "old");
    }
    return BERGY_OK;
}

/* Whether the fault gave the change no way to take back, or to be sure of, all that it did. */
static bool may_leave_things(const sweep *state, const outcome *ended) {
    const change_kind *kind = state->plan->swept.kind;
    const bool needs_a_commit_to_clean_up = kind == &AUDIT || kind == &AUDIT_BOTH || kind == &REFUSED_AUDIT;
    const bool lasts = ended->planned.is_lasting && ended->planned.kind->status != BERGY_OK;
    const bool stops_removals = lasts && ended->planned.kind->calls & CALLS_THAT_REMOVE;
    return ended->error.status == BERGY_COMMIT_UNKNOWN || ended->struck & CALLS_THAT_REMOVE ||
           stops_removals || (lasts && needs_a_commit_to_clean_up) || (ended->struck && warning_was_given());
}

/* Files that lie in no table's folder: spilled ones, and those of a table that was never made. */
static int64_t count_strays(const sweep *state, const folder_image *after) {
    int64_t count = 0;
    for (size_t i = 0; i < after->count; i++) {
        const char *path = after->entries[i].path;
        bool has_owner = after->entries[i].is_folder || bg_text_after(bg_location_name(path), "catalog.db");
        for (size_t table = 0; table < TABLE_COUNT && state->place.tables[table]; table++) {
            has_owner |= bg_location_is_inside(path, state->place.tables[table]->metadata->location);
        }
        count += !has_owner;
    }
    return count;
}

/* A commit that has landed deletes the metadata files that left its log only if it can. */
static int64_t count_unlogged_versions(const bergy_table *table, const folder_image *after) {
    if (!table || table->metadata->metadata_log_count == 0) {
        return 0;
    }
    const char *oldest = bg_location_name(table->metadata->metadata_log[0].file);
    int64_t count = 0;
    for (size_t i = 0; i < after->count; i++) {
        const char *path = after->entries[i].path;
        count += bg_location_is_inside(path, table->metadata->location) &&
                 bg_text_ends_with(path, ".metadata.json") &&
                 strncmp(bg_location_name(path), oldest, strcspn(oldest, "-")) < 0;
    }
    return count;
}

static bergy_status check_nothing_is_left(sweep *state, const outcome *ended, const folder_image *after) {
    if (warehouse_count_audit_branches(&state->place) > 0) {
        return PROBLEM("an audit's branch is left");
    }
    int64_t orphans;
    BG_TRY(warehouse_count_orphans(&state->place, &orphans));
    orphans += count_strays(state, after);
    for (size_t i = 0; ended->struck && i < TABLE_COUNT; i++) {
        orphans -= count_unlogged_versions(state->place.tables[i], after);
    }
    return orphans <= (ended->error.status == BERGY_OK ? 0 : state->old_orphans)
               ? BERGY_OK
               : PROBLEM("%" PRId64 " files are left", orphans);
}

static bergy_status check_handles_work(sweep *state, model *rows) {
    const change_kind *kind = state->place.tables[0] ? &UPSERT : &CREATE;
    const change next = {kind, {MOST_IDS - 1, 1, 1}};
    row_digest found[TABLE_COUNT];
    BG_TRY(change_run(&state->place, &next));
    model_apply(rows, &next);
    BG_TRY(warehouse_read(&state->place, true, found));
    return model_matches(rows, found) ? BERGY_OK : PROBLEM("the rows are wrong");
}

static bergy_status check_changed_files(sweep *state, const outcome *ended, const folder_image *after) {
    row_digest found[TABLE_COUNT];
    char shape[SHAPE_SIZE];
    static model rows;
    BG_TRY(warehouse_read(&state->place, false, found));
    describe_shape(&state->place, shape);
    BG_TRY(check_version(state, ended->error.status, found, shape, &rows));
    BG_TRY(may_leave_things(state, ended) ? BERGY_OK : check_nothing_is_left(state, ended, after));

    /* Long runs of tries end alike, and the first of each goes on to another write and a deep verification.
     */
    char ending[sizeof state->last_ending];
    (void)snprintf(ending, sizeof ending, "%d %zu %s", ended->error.status, image_count_files(after), shape);
    if (strcmp(ending, state->last_ending) != 0) {
        memcpy(state->last_ending, ending, sizeof ending);
        BG_TRY_IN(check_handles_work(state, &rows), &test_error, "the next write");
    }
    return BERGY_OK;
}

/* With the files as they were, the tables are too, and the next try shows that the handles work. */
static bergy_status check_outcome(sweep *state, const outcome *ended, const folder_image *after,
                                  bool is_unchanged) {
    const size_t descriptors = state->descriptors;
    state->descriptors = count_descriptors();
    if (state->descriptors != descriptors || threads_unjoined() != 0) {
        return PROBLEM("a descriptor or a thread is left");
    }
    BG_TRY(check_status_and_cause(ended));
    return is_unchanged ? BERGY_OK : check_changed_files(state, ended, after);
}

static outcome run_with(sweep *state, fault planned) {
    const size_t usual_limit = bergy_runtime_memory_limit();
    bg_memory_limit_force(state->plan->memory_limit ? state->plan->memory_limit : usual_limit);
    bg_clock_freeze(START_MS);
    const bool makes_namespace = !state->place.tables[0];
    faults_arm(planned);
    const bergy_status status = change_run(&state->place, &state->plan->swept);
    outcome ended = {planned, faults_disarm()};
    ended.has_changed_catalog = makes_namespace || faults_count(CALL_SWAP) > 0;
    bg_memory_limit_force(usual_limit);
    if (status != BERGY_OK) {
        ended.error = test_error;
        ended.error.status = status;
    }
    return ended;
}

static void start_again(sweep *state) {
    warehouse_close(&state->place);
    image_restore(&state->start, state->place.root);
    assert_ok(warehouse_open(&state->place));
}

/* Returns whether the fault struck. */
static bool try_fault(sweep *state, fault planned, int *printed) {
    const outcome ended = run_with(state, planned);
    folder_image after = image_take(state->place.root);
    const bool is_unchanged = ended.error.status != BERGY_OK && images_have_same_files(&after, &state->start);
    if (check_outcome(state, &ended, &after, is_unchanged) != BERGY_OK) {
        state->problem_count++;
        if ((*printed)++ < MOST_PRINTED_PROBLEMS) {
            print_error("%s %s call %" PRId64 ": %s, after status %d \"%s\"\n", planned.kind->name,
                        planned.is_lasting ? "from" : "at", planned.point, test_error.message,
                        ended.error.status, ended.error.message);
        }
    }
    if (is_unchanged) {
        image_put(&state->start, &after);
    } else {
        start_again(state);
    }
    image_release(&after);
    return ended.struck;
}

static bool is_skipped(const sweep *state, size_t kind, int64_t point) {
    return SKIPS_REPEATED_ALLOCATIONS && KINDS[kind].calls == CALL_ALLOCATE &&
           call_paths_repeats(&state->allocations, (size_t)point);
}

/* Threads can make a try longer than the one that counted, so the whole sweep goes on until one meets no
 * fault. */
static int64_t sweep_kind(sweep *state, size_t kind, bool is_lasting, uint64_t *seed) {
    const int64_t point_count = state->point_counts[kind];
    const uint64_t stride = is_soak() ? 1 : (uint64_t)BG_MAX(BG_MIN(QUICK_STRIDE, point_count), 1);
    uint64_t place = test_random(seed) % stride;
    int64_t tries = 0;
    int printed = 0;
    bool has_struck = false;
    for (int64_t point = 0; point < point_count || (has_struck && is_soak()); point++) {
        if (!is_skipped(state, kind, point) && place++ % stride == 0) {
            has_struck = try_fault(state, (fault){&KINDS[kind], point, is_lasting}, &printed);
            tries += has_struck;
        }
    }
    total_tries[kind] += tries;
    return tries;
}

static void note_version(sweep *state, version *noted) {
    row_digest found[TABLE_COUNT];
    assert_ok(warehouse_read(&state->place, true, found));
    assert_true(model_matches(&noted->rows, found));
    describe_shape(&state->place, noted->shape);
}

static void make_tables(sweep *state) {
    bg_clock_freeze(START_MS);
    state->place = warehouse_create(&LAYOUTS[state->plan->layout]);
    assert_ok(warehouse_open(&state->place));
    for (const change *step = state->plan->before; step->kind; step++) {
        assert_ok(history_step(&state->place, step));
        model_apply(&state->old.rows, step);
    }
    note_version(state, &state->old);
    assert_ok(warehouse_count_orphans(&state->place, &state->old_orphans));
    state->start = image_take(state->place.root);
}

static void run_without_fault(sweep *state) {
    /* The first run also loads libraries and fills caches. */
    assert_ok(run_with(state, (fault){0}).error.status);
    start_again(state);
    assert_ok(run_with(state, (fault){.allocations = &state->allocations}).error.status);
    for (size_t i = 0; i < BG_COUNT_OF(KINDS); i++) {
        state->point_counts[i] = faults_count(KINDS[i].calls);
    }
    assert_int_equal(faults_count(CALL_SPILL) > 0, state->plan->memory_limit > 0);

    state->new.rows = state->old.rows;
    model_apply(&state->new.rows, &state->plan->swept);
    note_version(state, &state->new);
    assert_true(strcmp(state->old.shape, state->new.shape) != 0 || state->old_orphans > 0 ||
                state->plan->swept.kind == &REFUSED_AUDIT);
    start_again(state);
}

void sweep_scenario(void **state_of_test) {
    static sweep state;
    static uint64_t seed;
    state = (sweep){*state_of_test};
    const int64_t start_ms = bg_clock_steady_ms();
    threads_allow(bergy_runtime_threads() > 1);
    make_tables(&state);
    run_without_fault(&state);
    state.descriptors = count_descriptors();

    int64_t tries = 0;
    for (size_t kind = 0; kind < BG_COUNT_OF(KINDS); kind++) {
        tries += sweep_kind(&state, kind, false, &seed);
        tries += sweep_kind(&state, kind, true, &seed);
    }
    assert_ok(run_with(&state, (fault){0}).error.status);
    print_message("%" PRId64 " faults, of %" PRId64 " allocations and %" PRId64 " system calls, in %" PRId64
                  " ms\n",
                  tries, state.point_counts[0], state.point_counts[1], bg_clock_steady_ms() - start_ms);

    warehouse_close(&state.place);
    image_release(&state.start);
    assert_int_equal(state.problem_count, 0);
}

void sweep_print_totals(void) {
    int64_t sum = 0;
    for (size_t i = 0; i < BG_COUNT_OF(KINDS); i++) {
        print_message("%8" PRId64 " %s\n", total_tries[i], KINDS[i].name);
        sum += total_tries[i];
    }
    print_message("%8" PRId64 " faults in all\n", sum);
}
