/* Each change, with each call that it makes failing in turn. harness/sweep.h says what must hold.
 * An argument, which may have a *, chooses tests by name. With BERGY_THREADS=1 no thread starts, so the calls
 * come in the same order in every try. */
#include "reliability/harness/sweep.h"

#include <stdlib.h>

#define NOTE 5
#define LONG_NOTE (16 * BG_KIB)
#define SMALLEST_LIMIT BG_MIB

/* The old rows are in the regions 0 and 1, and the value 5 puts new ones in 1 and 2. */
#define NEW_ROWS {8, 2, 5, NOTE}
#define OLD_AND_NEW_ROWS {7, 2, 5, NOTE}

static const change NOTHING[] = {{0}};
static const change ONE_COMMIT[] = {{&CREATE, {0, 8, 1, NOTE}}, {0}};
static const change WITH_DELETES[] = {
    {&CREATE, {0, 4, 1, NOTE}}, {&APPEND, {4, 4, 2, NOTE}}, {&DELETE, {5, 1}}, {0}};
static const change DUE_TO_MERGE[] = {
    {&CREATE, {0, 4, 1, NOTE}}, {&APPEND, {4, 2, 2, NOTE}}, {&APPEND, {6, 2, 3, NOTE}}, {0}};
static const change COMPACTED[] = {{&CREATE, {0, 4, 1, NOTE}}, {&DELETE, {1, 1}}, {&COMPACT}, {0}};
static const change WITH_ORPHAN[] = {{&CREATE, {0, 4, 1, NOTE}}, {&DELETE, {1, 1}}, {&LEAVE_ORPHAN}, {0}};
static const change TWO_TABLES[] = {
    {&CREATE, {0, 8, 1, NOTE}}, {&CREATE, {0, 8, 1, NOTE}, 1}, {&DELETE, {0, 1}, 1}, {0}};
static const change LONG_ROWS[] = {{&CREATE, {0, 100, 1, LONG_NOTE}}, {0}};
/* Such a file loses rows by having its pages copied. */
static const change OVER_A_MEGABYTE[] = {{&CREATE, {0, 40, 1, NOISY_NOTE}}, {0}};

static scenario SCENARIOS[] = {
    {V2_COPY, NOTHING, {&CREATE, NEW_ROWS}},
    {V2_COPY, ONE_COMMIT, {&APPEND, NEW_ROWS}},
    {V3_COPY_UNPARTITIONED, DUE_TO_MERGE, {&APPEND, NEW_ROWS}},
    {V3_MERGE, WITH_DELETES, {&APPEND_AFTER_LOST_RACE, NEW_ROWS}},
    {V2_COPY, ONE_COMMIT, {&APPEND, {8, 40, 5, LONG_NOTE}}, SMALLEST_LIMIT},

    {V2_COPY, ONE_COMMIT, {&UPSERT, OLD_AND_NEW_ROWS}},
    {V2_MERGE, WITH_DELETES, {&UPSERT, OLD_AND_NEW_ROWS}},
    {V3_MERGE, WITH_DELETES, {&UPSERT, OLD_AND_NEW_ROWS}},
    {V3_COPY_UNPARTITIONED, ONE_COMMIT, {&UPSERT, {4, 10, 5, LONG_NOTE}}, SMALLEST_LIMIT},
    {V2_MERGE, ONE_COMMIT, {&UPSERT_BY_EQUALITY, OLD_AND_NEW_ROWS}},
    {V2_COPY, ONE_COMMIT, {&DELETE, {1, 1}}},
    {V3_COPY_UNPARTITIONED, OVER_A_MEGABYTE, {&DELETE, {1, 1}}},
    {V3_MERGE, ONE_COMMIT, {&UPDATE, {1, 1, 5}}},
    {V2_COPY, ONE_COMMIT, {&OVERWRITE_PARTITIONS, NEW_ROWS}},

    {V2_COPY, NOTHING, {&AUDIT_OF_CREATION, NEW_ROWS}},
    {V3_MERGE, ONE_COMMIT, {&AUDIT, OLD_AND_NEW_ROWS}},
    {V2_COPY, ONE_COMMIT, {&REFUSED_AUDIT, {8, 1, 5, NOTE}}},

    {V2_MERGE, TWO_TABLES, {&UPSERT_BOTH, {7, 1, 2, NOTE}}},
    {V3_COPY_UNPARTITIONED, TWO_TABLES, {&AUDIT_BOTH, NEW_ROWS}},
    {V2_COPY, TWO_TABLES, {&ALTER_BOTH}},
    {V3_COPY_UNPARTITIONED, ONE_COMMIT, {&TAG_AND_ROLL_BACK, NEW_ROWS}},

    {V2_MERGE, WITH_DELETES, {&COMPACT}},
    {V3_MERGE, WITH_DELETES, {&COMPACT}},
    {V3_COPY_UNPARTITIONED, LONG_ROWS, {&SORT}, SMALLEST_LIMIT},
    {V2_MERGE, WITH_DELETES, {&COMPACT_DELETES}},
    {V2_COPY, DUE_TO_MERGE, {&COMPACT_MANIFESTS}},

    {V2_MERGE, COMPACTED, {&EXPIRE}},
    {V3_MERGE, COMPACTED, {&EXPIRE}},
    {V2_MERGE, WITH_ORPHAN, {&REMOVE_ORPHANS}},
};

int main(int argument_count, char **arguments) {
    struct CMUnitTest tests[BG_COUNT_OF(SCENARIOS)];
    for (size_t i = 0; i < BG_COUNT_OF(SCENARIOS); i++) {
        scenario *plan = &SCENARIOS[i];
        const char *name =
            bg_arena_format(test_arena(), "%s%s, %s", plan->swept.kind->name,
                            plan->memory_limit ? " that spills" : "", LAYOUTS[plan->layout].name);
        tests[i] = (struct CMUnitTest){name, sweep_scenario, .initial_state = plan};
    }
    if (argument_count > 1) {
        cmocka_set_test_filter(arguments[1]);
    }
    if (setenv("BERGY_THREADS", "2", false) != 0) {
        return 1;
    }
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sweep_print_totals();
    return failures;
}
