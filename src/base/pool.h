/* The one thread pool. It has one worker fewer than there are threads to use, because a caller that
 * waits for its group runs that group's tasks. So nothing deadlocks, even with no workers, as long as a
 * task blocks only by waiting for a group of its own. After a fork, the child gets new workers. */
#ifndef BG_BASE_POOL_H
#define BG_BASE_POOL_H

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>

/* Embed one in your work's state. The pool does not touch it once `run` has begun, so `run` may free
 * it or submit it again. */
typedef struct bg_task {
    bergy_status (*run)(struct bg_task *task, bergy_error *error);
    int64_t order; /* within a group, lower starts first, and ties in turn */

    struct bg_task *next;
} bg_task;

/* Tasks that are waited for together. A zeroed group is ready, and must be idle before it goes.
 * Every submitted task runs, even after a failure: tasks may ask bg_group_has_failed and leave early. */
typedef struct bg_group {
    bg_task *first;
    bg_task *last;
    struct bg_group *next_with_work;
    size_t unfinished;
    uint64_t generation;
    atomic_bool failed;
    atomic_bool is_cancelled; /* nobody wants its work any more; see base/cancel.h */
    bergy_error error;        /* the first failure */
} bg_group;

/* From any thread, a task's too. */
void bg_group_submit(bg_group *group, bg_task *task);

/* Helps until the group is idle, and returns its first failure. */
bergy_status bg_group_wait(bg_group *group, bergy_error *error);

/* The same, but also returns once a task has failed, the work is cancelled, or `is_ready` holds. That is
 * asked at the start and after each task, under the pool's lock, so it may only read atomics. */
bergy_status bg_group_wait_until(bg_group *group, bool (*is_ready)(void *context), void *context,
                                 bergy_error *error);

static inline bool bg_group_has_failed(bg_group *group) {
    return atomic_load(&group->failed);
}

/* Runs `body` for each index below `count`, started in order, and stops early at a failure. */
bergy_status bg_parallel_for(size_t count,
                             bergy_status (*body)(void *context, size_t index, bergy_error *error),
                             void *context, bergy_error *error);

/* The same for bodies that need little memory: more of them start while others wait for the network. */
bergy_status bg_parallel_requests(size_t count,
                                  bergy_status (*body)(void *context, size_t index, bergy_error *error),
                                  void *context, bergy_error *error);

/* Around a wait for the network. If the thread is running a task, a spare worker takes its place meanwhile.
 */
void bg_pool_begin_waiting(void);
void bg_pool_end_waiting(void);

/* A thread outside the pool, for waiting. It takes no signals: they belong to the program's own threads. */
bool bg_thread_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *argument),
                     void *argument);

#endif
