#include "reliability/harness/faults.h"

#include "reliability/harness/call_paths.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static fault plan;
static atomic_bool is_armed;
static _Atomic int64_t calls_passed;
static _Atomic int64_t counts[CALL_KIND_COUNT];
static atomic_uint first_struck;
static _Thread_local bool was_interrupted;

void faults_arm(fault planned) {
    plan = planned;
    calls_passed = 0;
    first_struck = 0;
    for (size_t i = 0; i < CALL_KIND_COUNT; i++) {
        counts[i] = 0;
    }
    is_armed = true;
}

unsigned faults_disarm(void) {
    is_armed = false;
    return first_struck;
}

int64_t faults_count(unsigned calls) {
    int64_t sum = 0;
    for (size_t i = 0; i < CALL_KIND_COUNT; i++) {
        sum += calls >> i & 1 ? counts[i] : 0;
    }
    return sum;
}

static bool strikes_again(unsigned call) {
    if (!plan.is_lasting || !(call & (plan.kind->calls | plan.kind->later_calls))) {
        return false;
    }
    was_interrupted = !was_interrupted;
    return plan.kind->effect != FAULT_INTERRUPTS || was_interrupted;
}

const fault_kind *faults_strike(unsigned call, bool *is_first) {
    if (!is_armed) {
        return NULL;
    }
    counts[__builtin_ctz(call)]++;
    if (plan.allocations && call == CALL_ALLOCATE) {
        call_paths_add(plan.allocations);
    }
    if (!plan.kind) {
        return NULL;
    }

    const bool is_due = call & plan.kind->calls && calls_passed++ == plan.point;
    if (is_first) {
        *is_first = is_due;
    }
    if (!is_due) {
        return first_struck && strikes_again(call) ? plan.kind : NULL;
    }
    if (plan.kind->effect == FAULT_KILLS_THE_PROCESS && raise(SIGKILL) != 0) {
        abort();
    }
    first_struck = call;
    return plan.kind;
}

bool is_soak(void) {
    const char *value = getenv("BERGY_SOAK");
    return value && strcmp(value, "1") == 0;
}
