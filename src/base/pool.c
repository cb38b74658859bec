/* One lock guards every group's queue and count. Groups that have queued tasks form a list, which
 * workers serve in turn. */
#include "base/pool.h"

#include "base/alloc.h"
#include "base/bytes.h"
#include "base/cancel.h"
#include "base/resources.h"

#include <pthread.h>
#include <signal.h>

/* Recursion over deeply nested types needs more than some C libraries give by default. */
#define WORKER_STACK_SIZE (8 * BG_MIB)
#define MOST_SPARE_WORKERS 32

static struct {
    pthread_mutex_t lock;
    pthread_cond_t work_added;
    pthread_cond_t group_changed;
    bg_group *first_with_work;
    bool has_workers;
    size_t workers;
    size_t busy;    /* workers in a task */
    size_t waiting; /* threads in a task that wait for the network */
    /* Counts forks. Tasks that the parent's threads were running never end in the child. */
    uint64_t generation;
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER};

static pthread_once_t once = PTHREAD_ONCE_INIT;

static _Thread_local int task_depth;
static _Thread_local int wait_depth;

static void lock_pool(void) {
    pthread_mutex_lock(&pool.lock);
}

static void unlock_pool(void) {
    pthread_mutex_unlock(&pool.lock);
}

static void restart_in_child(void) {
    pthread_cond_init(&pool.work_added, NULL);
    pthread_cond_init(&pool.group_changed, NULL);
    pool.first_with_work = NULL;
    pool.has_workers = false;
    pool.workers = 0;
    pool.busy = 0;
    pool.waiting = 0;
    pool.generation++;
    unlock_pool();
}

static void guard_against_fork(void) {
    pthread_atfork(lock_pool, unlock_pool, restart_in_child);
}

/* The link in the list that holds the group, or the empty one at its end. */
static bg_group **find_link(const bg_group *group) {
    bg_group **link = &pool.first_with_work;
    while (*link && *link != group) {
        link = &(*link)->next_with_work;
    }
    return link;
}

static void list_group(bg_group *group) {
    group->next_with_work = NULL;
    *find_link(NULL) = group;
}

static void record_failure(bg_group *group, const bergy_error *error) {
    if (!atomic_load(&group->failed)) {
        bg_error_copy(&group->error, error);
        atomic_store(&group->failed, true);
    }
}

/* Called with the lock held, which it drops while the task runs. */
static void run_next_task(bg_group *group) {
    bg_task *task = group->first;
    group->first = task->next;
    *find_link(group) = group->next_with_work;
    if (group->first) {
        list_group(group);
    }
    unlock_pool();

    bergy_error error;
    error.message[0] = '\0';
    bg_cancel_scope scope;
    bg_cancel_enter(&scope, &group->is_cancelled);
    task_depth++;
    error.status = task->run(task, &error);
    task_depth--;
    bg_cancel_leave(&scope);

    lock_pool();
    if (error.status != BERGY_OK) {
        record_failure(group, &error);
    }
    group->unfinished--;
    pthread_cond_broadcast(&pool.group_changed);
}

static size_t most_busy(void) {
    return bergy_runtime_threads() - 1 + BG_MIN(pool.waiting, MOST_SPARE_WORKERS);
}

static bool has_work_and_room(void) {
    return pool.first_with_work && pool.busy < most_busy();
}

static void *work(void *unused) {
    (void)unused;
    lock_pool();
    for (;;) {
        if (has_work_and_room()) {
            pool.busy++;
            run_next_task(pool.first_with_work);
            pool.busy--;
        } else {
            pthread_cond_wait(&pool.work_added, &pool.lock);
        }
    }
    return NULL;
}

/* Workers that cannot be started only cost speed. */
static void start_workers(size_t count) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) {
        return;
    }
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_SIZE);

    pthread_t worker;
    while (pool.workers < count && bg_thread_start(&worker, &attributes, work, NULL)) {
        pool.workers++;
    }
    pthread_attr_destroy(&attributes);
}

void bg_pool_begin_waiting(void) {
    if (task_depth > 0 && wait_depth++ == 0) {
        lock_pool();
        pool.waiting++;
        start_workers(most_busy());
        unlock_pool();
        pthread_cond_signal(&pool.work_added);
    }
}

void bg_pool_end_waiting(void) {
    if (task_depth > 0 && --wait_depth == 0) {
        lock_pool();
        pool.waiting--;
        unlock_pool();
    }
}

bool bg_thread_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *argument),
                     void *argument) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool is_started = pthread_create(thread, attributes, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_started;
}

static void catch_up_with_fork(bg_group *group) {
    if (group->generation != pool.generation && group->unfinished > 0) {
        const bergy_error error = {BERGY_INVALID_ARGUMENT,
                                   "a stream begun before a fork cannot go on after it"};
        record_failure(group, &error);
        group->first = NULL;
        group->unfinished = 0;
    }
    group->generation = pool.generation;
}

static void enqueue(bg_group *group, bg_task *task) {
    bg_task **link = &group->first;
    if (!group->first) {
        list_group(group);
    } else if (group->last->order <= task->order) {
        link = &group->last->next;
    }
    while (*link && (*link)->order <= task->order) {
        link = &(*link)->next;
    }

    task->next = *link;
    *link = task;
    if (!task->next) {
        group->last = task;
    }
}

void bg_group_submit(bg_group *group, bg_task *task) {
    pthread_once(&once, guard_against_fork);
    lock_pool();
    if (!pool.has_workers) {
        pool.has_workers = true;
        start_workers(most_busy());
    }
    catch_up_with_fork(group);
    enqueue(group, task);
    group->unfinished++;
    unlock_pool();

    pthread_cond_signal(&pool.work_added);
    pthread_cond_broadcast(&pool.group_changed);
}

bergy_status bg_group_wait_until(bg_group *group, bool (*is_ready)(void *context), void *context,
                                 bergy_error *error) {
    lock_pool();
    catch_up_with_fork(group);
    while (group->unfinished > 0 &&
           !(is_ready && (bg_group_has_failed(group) || group->is_cancelled || is_ready(context)))) {
        if (group->first) {
            run_next_task(group);
        } else {
            bg_cancel_wait(&pool.group_changed, &pool.lock);
        }
        bg_cancel_pass_on(&group->is_cancelled, unlock_pool, lock_pool);
    }
    unlock_pool();
    return bg_group_has_failed(group) ? bg_error_copy(error, &group->error) : BERGY_OK;
}

bergy_status bg_group_wait(bg_group *group, bergy_error *error) {
    return bg_group_wait_until(group, NULL, NULL, error);
}

typedef struct loop_runner {
    bg_task task;
    struct loop *loop;
} loop_runner;

typedef struct loop {
    bg_group group;
    atomic_size_t next_index;
    size_t count;
    bergy_status (*body)(void *context, size_t index, bergy_error *error);
    void *context;
    loop_runner *runners;
    size_t runner_count;
    atomic_size_t next_runner;
} loop;

static bergy_status run_loop(bg_task *task, bergy_error *error);

static void add_runner(loop *shared) {
    const size_t place = atomic_fetch_add(&shared->next_runner, 1);
    if (place < shared->runner_count) {
        shared->runners[place] = (loop_runner){{.run = run_loop}, shared};
        bg_group_submit(&shared->group, &shared->runners[place].task);
    }
}

static bergy_status run_loop(bg_task *task, bergy_error *error) {
    loop *shared = ((loop_runner *)task)->loop;
    /* A runner beyond the threads' count starts early only if a spare worker is called. */
    if (atomic_load(&shared->next_index) < shared->count) {
        add_runner(shared);
    }
    while (!bg_group_has_failed(&shared->group)) {
        const size_t index = atomic_fetch_add(&shared->next_index, 1);
        if (index >= shared->count) {
            break;
        }
        BG_TRY(shared->body(shared->context, index, error));
    }
    return BERGY_OK;
}

static bergy_status run_in_parallel(loop *shared, size_t most_runners, bergy_error *error) {
    const size_t runner_count = BG_MIN(shared->count, most_runners);
    if (runner_count <= 1) {
        loop_runner only = {.loop = shared};
        return run_loop(&only.task, error);
    }

    shared->runners = bg_calloc(runner_count, sizeof *shared->runners);
    BG_TRY_ALLOC(shared->runners, error);
    shared->runner_count = runner_count;
    for (size_t i = 0; i < bergy_runtime_threads(); i++) {
        add_runner(shared);
    }
    const bergy_status status = bg_group_wait(&shared->group, error);
    bg_free(shared->runners);
    return status;
}

bergy_status bg_parallel_for(size_t count,
                             bergy_status (*body)(void *context, size_t index, bergy_error *error),
                             void *context, bergy_error *error) {
    loop shared = {.count = count, .body = body, .context = context};
    return run_in_parallel(&shared, bergy_runtime_threads(), error);
}

bergy_status bg_parallel_requests(size_t count,
                                  bergy_status (*body)(void *context, size_t index, bergy_error *error),
                                  void *context, bergy_error *error) {
    loop shared = {.count = count, .body = body, .context = context};
    return run_in_parallel(&shared, bergy_runtime_threads() + MOST_SPARE_WORKERS, error);
}
