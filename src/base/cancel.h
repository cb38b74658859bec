/* Stopping work that nobody waits for any more.
 *
 * A calling thread learns of it from its watch (bergy_runtime_watch). While it waits for other threads it
 * keeps asking, and raises the flag that they follow. Nothing fails by that alone, since cleaning up has to
 * go on: long work asks between steps, and a wait ends once it has lasted a moment. */
#ifndef BG_BASE_CANCEL_H
#define BG_BASE_CANCEL_H

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>

#define BG_CANCEL_POLL_MS 20

/* May run the watch, which is the program's code, so hold no lock that other calls take briefly. */
bool bg_is_cancelled(void);
/* The same, as BERGY_CANCELLED. */
bergy_status bg_cancel_check(bergy_error *error);
/* Runs the watch however lately it ran. For the last moment before a commit. */
bergy_status bg_cancel_check_now(bergy_error *error);
/* For a wait on the network that began then, by the steady clock. A prompt answer still gets through. */
bool bg_cancel_ends_wait(int64_t start_ms);

/* While a thread works for another, it follows that one's flag too. These nest. */
typedef struct bg_cancel_scope {
    atomic_bool *flag;
    struct bg_cancel_scope *outer;
} bg_cancel_scope;

void bg_cancel_enter(bg_cancel_scope *scope, atomic_bool *flag);
void bg_cancel_leave(const bg_cancel_scope *scope);

/* Raises the flag if this thread is cancelled. Drops the lock if it has to run the watch. */
void bg_cancel_pass_on(atomic_bool *flag, void (*unlock)(void), void (*lock)(void));
/* pthread_cond_wait, but it wakes in time to pass a cancellation on. */
void bg_cancel_wait(pthread_cond_t *condition, pthread_mutex_t *lock);
/* pthread_join, for a thread that follows the flag. */
void bg_cancel_join(pthread_t thread, atomic_bool *flag);

#endif
