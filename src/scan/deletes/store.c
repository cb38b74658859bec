/* Whoever needs a run claims and loads its files until none is left, and the thread that finishes the last
 * one seals it. A thread waits only for files that others are loading at that moment, and loading never waits
 * for the store, so there is no deadlock. The first failure is everyone's. */
#include "scan/deletes/store.h"

#include "base/cancel.h"
#include "base/pool.h"
#include "base/resources.h"

typedef struct shared_run {
    bg_loaded_run loaded;
    bg_delete_store *store;
    bg_references users; /* the tasks that have not released it, whether they have acquired it or not */

    /* Under the store's lock. */
    bool has_begun;
    size_t claimed_count;
    size_t loaded_count;
    bool is_ready;
} shared_run;

struct bg_delete_store {
    const bg_read_request *request;
    bg_arena arena;
    shared_run **runs; /* by the number of their last file */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bergy_error failure;
};

static shared_run **find_run(const bg_delete_store *store, bg_delete_run run) {
    return &store->runs[run.files[run.count - 1].number];
}

static bergy_status note_task(bg_delete_store *store, const bg_scan_task *task, bergy_error *error) {
    for (size_t scope = 0; task->deletes && scope < BG_DELETE_SCOPE_COUNT; scope++) {
        const bg_delete_run run = task->deletes[scope];
        if (run.count == 0) {
            continue;
        }
        shared_run **shared = find_run(store, run);
        *shared = *shared ? *shared : BG_NEW(&store->arena, shared_run, 1);
        BG_TRY_ALLOC(*shared, error);
        (*shared)->store = store;
        bg_references_add(&(*shared)->users);
        if (run.count > (*shared)->loaded.run.count) {
            (*shared)->loaded.run = run;
        }
    }
    return BERGY_OK;
}

bergy_status bg_delete_store_create(const bg_read_request *request, size_t task_count,
                                    bg_delete_store **store, bergy_error *error) {
    *store = NULL;
    size_t first = 0;
    while (first < task_count && !request->tasks[first].deletes) {
        first++;
    }
    if (first == task_count) {
        return BERGY_OK;
    }

    bg_delete_store *created = bg_malloc(sizeof *created);
    BG_TRY_ALLOC(created, error);
    *created =
        (bg_delete_store){request, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    created->runs = BG_NEW(&created->arena, shared_run *, request->delete_file_count);
    bergy_status status = created->runs ? BERGY_OK : BG_FAIL_MEMORY(error);
    for (size_t i = first; status == BERGY_OK && i < task_count; i++) {
        status = note_task(created, &request->tasks[i], error);
    }
    if (status != BERGY_OK) {
        bg_delete_store_free(created);
        return status;
    }
    *store = created;
    return BERGY_OK;
}

static bergy_status begin_run(const bg_read_request *request, bg_loaded_run *loaded, bergy_error *error) {
    const bergy_file *first = &loaded->run.files->file;
    if (first->content == BG_CONTENT_EQUALITY_DELETES) {
        return bg_equality_sets_create(request, loaded->run, &loaded->equality_sets, error);
    }
    return first->format == BG_FORMAT_PUFFIN
               ? BERGY_OK
               : bg_position_run_init(&loaded->positions, loaded->run.count, error);
}

static bergy_status load_file(const bg_read_request *request, bg_loaded_run *loaded, size_t place,
                              bergy_error *error) {
    const bergy_file *file = &loaded->run.files[place].file;
    if (loaded->equality_sets) {
        return bg_equality_sets_load(request, loaded->run, place, loaded->equality_sets, error);
    }
    if (loaded->positions.files) {
        return bg_position_run_load(&loaded->positions, request, file, place, error);
    }
    BG_TRY(bg_deletion_vector_read(request->storage, file, &loaded->vector, error));
    request->counters->bytes_read += file->content_size;
    return BERGY_OK;
}

static void unload(bg_loaded_run *loaded) {
    bg_deletion_vector_release(&loaded->vector);
    bg_position_run_release(&loaded->positions);
    bg_equality_sets_free(loaded->equality_sets);
    *loaded = (bg_loaded_run){loaded->run};
}

/* Under the lock. Returns whether the store is still sound. */
static bool note_outcome(bg_delete_store *store, bergy_status status, const bergy_error *error) {
    if (status != BERGY_OK && store->failure.status == BERGY_OK) {
        bg_error_copy(&store->failure, error);
        pthread_cond_broadcast(&store->changed);
    }
    return store->failure.status == BERGY_OK;
}

/* Failures go to the store. */
static bergy_status load_unclaimed_files(void *context, size_t helper, bergy_error *unused) {
    shared_run *shared = context;
    bg_delete_store *store = shared->store;
    const size_t count = shared->loaded.run.count;
    bergy_error error;
    bergy_status status = BERGY_OK;
    (void)helper;
    (void)unused;

    pthread_mutex_lock(&store->lock);
    while (note_outcome(store, status, &error) && shared->claimed_count < count) {
        const size_t place = shared->claimed_count++;
        pthread_mutex_unlock(&store->lock);
        status = load_file(store->request, &shared->loaded, place, &error);
        pthread_mutex_lock(&store->lock);

        if (status == BERGY_OK && ++shared->loaded_count == count) {
            pthread_mutex_unlock(&store->lock);
            status = shared->loaded.equality_sets
                         ? bg_equality_sets_seal(shared->loaded.equality_sets, &error)
                         : bg_position_run_seal(&shared->loaded.positions, &error);
            pthread_mutex_lock(&store->lock);
            shared->is_ready = status == BERGY_OK;
            pthread_cond_broadcast(&store->changed);
        }
    }
    pthread_mutex_unlock(&store->lock);
    return BERGY_OK;
}

bergy_status bg_delete_store_acquire(bg_delete_store *store, bg_delete_run run, const bg_loaded_run **loaded,
                                     bergy_error *error) {
    shared_run *shared = *find_run(store, run);
    pthread_mutex_lock(&store->lock);
    if (!shared->has_begun) {
        bergy_error failure;
        shared->has_begun = true;
        note_outcome(store, begin_run(store->request, &shared->loaded, &failure), &failure);
    }
    const size_t unclaimed = shared->loaded.run.count - shared->claimed_count;
    pthread_mutex_unlock(&store->lock);

    BG_TRY(bg_parallel_for(BG_MIN(unclaimed, bergy_runtime_threads()), load_unclaimed_files, shared, error));

    pthread_mutex_lock(&store->lock);
    while (!shared->is_ready && store->failure.status == BERGY_OK) {
        bg_cancel_wait(&store->changed, &store->lock);
        (void)bg_is_cancelled(); /* which tells the threads that load */
    }
    const bergy_status status = shared->is_ready ? BERGY_OK : bg_error_copy(error, &store->failure);
    pthread_mutex_unlock(&store->lock);
    *loaded = status == BERGY_OK ? &shared->loaded : NULL;
    return status;
}

void bg_delete_store_release(bg_delete_store *store, const bg_loaded_run *loaded) {
    shared_run *shared = *find_run(store, loaded->run);
    if (bg_references_drop(&shared->users)) {
        unload(&shared->loaded);
    }
}

void bg_delete_store_free(bg_delete_store *store) {
    if (!store) {
        return;
    }
    for (size_t i = 0; store->runs && i < store->request->delete_file_count; i++) {
        if (store->runs[i]) {
            unload(&store->runs[i]->loaded);
        }
    }
    /* The condition is not destroyed: after a fork that could wait for threads that are gone. */
    pthread_mutex_destroy(&store->lock);
    bg_arena_release(&store->arena);
    bg_free(store);
}
