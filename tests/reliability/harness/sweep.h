/* Tries one change again and again from the same state, with a fault at another call each time.
 *
 * After each try:
 * - The tables verify, and are wholly old or wholly new: new after success, and old after any failure but an
 *   unknown outcome.
 * - A failure has the fault's status, and names its cause.
 * - The same handles still work.
 * - No descriptor or thread is left, nor under the sanitizers any memory.
 * - No file or audit branch is left, unless the outcome is unknown or the fault kept them from being removed.
 */
#ifndef BG_RELIABILITY_SWEEP_H
#define BG_RELIABILITY_SWEEP_H

#include "reliability/harness/changes.h"

typedef struct scenario {
    int layout;
    const change *before; /* these make the tables; the last has no kind */
    change swept;
    size_t memory_limit; /* unless it is 0, the change must spill under it */
} scenario;

/* A cmocka test, whose state is the scenario. */
void sweep_scenario(void **state);

void sweep_print_totals(void);

#endif
