/* The delete files of one read. Each is loaded once, when a task first needs it, and freed when the last task
 * that needs it is done. Any thread may use the store. */
#ifndef BG_SCAN_DELETES_STORE_H
#define BG_SCAN_DELETES_STORE_H

#include "format/puffin/deletion_vector.h"
#include "scan/deletes/equality.h"
#include "scan/deletes/positions.h"

typedef struct bg_delete_store bg_delete_store;

/* The longest of the runs that share an end, and what was loaded from it: one of these, by its scope. */
typedef struct bg_loaded_run {
    bg_delete_run run;
    bg_deletion_vector vector;
    bg_position_run positions;
    bg_equality_set *equality_sets;
} bg_loaded_run;

/* For the first `task_count` tasks of a request that outlives it. `*store` is NULL when none has deletes. */
bergy_status bg_delete_store_create(const bg_read_request *request, size_t task_count,
                                    bg_delete_store **store, bergy_error *error);

/* Gives what holds a task's run, which is not empty. It helps to load that, and waits for those who do. */
bergy_status bg_delete_store_acquire(bg_delete_store *store, bg_delete_run run, const bg_loaded_run **loaded,
                                     bergy_error *error);

/* Says that the task is done with a run that it acquired. */
void bg_delete_store_release(bg_delete_store *store, const bg_loaded_run *loaded);

/* While nothing else uses it. NULL is safe. */
void bg_delete_store_free(bg_delete_store *store);

#endif
