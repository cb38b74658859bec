/* The deletes of one data file, ready to be applied by any number of threads. */
#ifndef BG_SCAN_DELETES_TASK_DELETES_H
#define BG_SCAN_DELETES_TASK_DELETES_H

#include "scan/deletes/store.h"

/* Zeroed is none. */
typedef struct bg_task_deletes {
    bg_delete_store *store;
    const bg_loaded_run *runs[BG_DELETE_SCOPE_COUNT]; /* those that are still held */
    bg_pile positions;
    bg_buffer equalities; /* the sets that reach the file, and from which place on */
} bg_task_deletes;

/* Fills a zeroed one, which the caller releases on failure too. */
bergy_status bg_task_deletes_load(bg_delete_store *store, const bg_scan_task *task, bg_task_deletes *deletes,
                                  bergy_error *error);
void bg_task_deletes_release(bg_task_deletes *deletes);

/* Clears the rows that are deleted by position from a mask of the `count` that start at `first`. */
void bg_task_deletes_clear_positions(const bg_task_deletes *deletes, int64_t first, size_t count,
                                     uint64_t *rows);

/* Adds the key columns, if there are any, as bg_projection_add_field does. */
bergy_status bg_task_deletes_add_keys(const bg_task_deletes *deletes, const bg_read_request *request,
                                      bg_arena *arena, const bg_type **projection, bergy_error *error);

/* Clears the rows that are deleted by key from a mask of a batch of that projection. */
bergy_status bg_task_deletes_clear_keys(const bg_task_deletes *deletes, const bg_type *projection,
                                        const bg_column *batch, uint64_t *rows, bergy_error *error);

#endif
