#include "base/cancel.h"

#include "base/calendar.h"
#include "base/clock.h"

#include <bergy/runtime.h>

#include <errno.h>
#include <time.h>

#define GRACE_MS 250

static _Thread_local struct {
    const bergy_monitor *watch;
    int64_t next_poll_ms;
    bool has_refused;
    bg_cancel_scope *scope;
} own;

const bergy_monitor *bergy_runtime_watch(const bergy_monitor *monitor) {
    const bergy_monitor *previous = own.watch;
    own.watch = monitor && monitor->on_progress ? monitor : NULL;
    own.next_poll_ms = bg_clock_steady_ms() + BG_CANCEL_POLL_MS;
    own.has_refused = false;
    return previous;
}

static bool is_known_cancelled(void) {
    const bg_cancel_scope *scope = own.scope;
    while (scope && !atomic_load(scope->flag)) {
        scope = scope->outer;
    }
    return scope || own.has_refused;
}

static bool is_poll_due(void) {
    return own.watch && !own.has_refused && bg_clock_steady_ms() >= own.next_poll_ms;
}

bool bg_is_cancelled(void) {
    if (is_poll_due()) {
        const bergy_progress unknown = {sizeof unknown, 0, -1};
        own.has_refused = !own.watch->on_progress(own.watch->context, &unknown);
        own.next_poll_ms = bg_clock_steady_ms() + BG_CANCEL_POLL_MS;
    }
    /* A caller that helps with its own tasks may be waiting inside one for the others. */
    for (const bg_cancel_scope *scope = own.scope; own.has_refused && scope; scope = scope->outer) {
        atomic_store(scope->flag, true);
    }
    return is_known_cancelled();
}

bergy_status bg_cancel_check(bergy_error *error) {
    return bg_is_cancelled() ? BG_FAIL(error, BERGY_CANCELLED, "cancelled") : BERGY_OK;
}

bergy_status bg_cancel_check_now(bergy_error *error) {
    own.next_poll_ms = 0;
    return bg_cancel_check(error);
}

bool bg_cancel_ends_wait(int64_t start_ms) {
    return bg_is_cancelled() && bg_clock_steady_ms() - start_ms >= GRACE_MS;
}

void bg_cancel_enter(bg_cancel_scope *scope, atomic_bool *flag) {
    *scope = (bg_cancel_scope){flag, own.scope};
    own.scope = scope;
}

void bg_cancel_leave(const bg_cancel_scope *scope) {
    own.scope = scope->outer;
}

void bg_cancel_pass_on(atomic_bool *flag, void (*unlock)(void), void (*lock)(void)) {
    if (is_poll_due()) {
        unlock();
        (void)bg_is_cancelled();
        lock();
    }
    if (is_known_cancelled()) {
        atomic_store(flag, true);
    }
}

static struct timespec next_poll(void) {
    struct timespec when = {0};
    clock_gettime(CLOCK_REALTIME, &when);
    when.tv_nsec += BG_CANCEL_POLL_MS * (long)BG_NANOS_PER_MILLI;
    when.tv_sec += when.tv_nsec / BG_NANOS_PER_SECOND;
    when.tv_nsec %= BG_NANOS_PER_SECOND;
    return when;
}

void bg_cancel_wait(pthread_cond_t *condition, pthread_mutex_t *lock) {
    const struct timespec until = next_poll();
    pthread_cond_timedwait(condition, lock, &until);
}

void bg_cancel_join(pthread_t thread, atomic_bool *flag) {
    for (struct timespec until = next_poll(); pthread_timedjoin_np(thread, NULL, &until) == ETIMEDOUT;
         until = next_poll()) {
        if (bg_is_cancelled()) {
            atomic_store(flag, true);
        }
    }
}
