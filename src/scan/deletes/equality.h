/* Equality deletes. The files of one partition are merged into a set for each choice of key columns, so that
 * a row is probed once however many files there are. A key's mark is the place of the newest file that has
 * it, and a data file is reached by the files from some place on. */
#ifndef BG_SCAN_DELETES_EQUALITY_H
#define BG_SCAN_DELETES_EQUALITY_H

#include "column/key_set.h"
#include "scan/read.h"

#include <pthread.h>

typedef struct bg_equality_set {
    struct bg_equality_set *next;
    const bergy_file *model; /* the first file; its equality ids are those of all */
    size_t last_place;
    int64_t row_count; /* by the manifests */

    bg_arena arena;
    const bg_type *projection;
    bg_arrow_field key_type;
    pthread_mutex_t lock; /* guards adding keys */
    bg_key_set keys;
} bg_equality_set;

/* Makes a list of empty sets for the files, which the caller frees on failure too. */
bergy_status bg_equality_sets_create(const bg_read_request *request, bg_delete_run run,
                                     bg_equality_set **sets, bergy_error *error);

/* Adds the file at a place in the run. Several threads may do so at once. */
bergy_status bg_equality_sets_load(const bg_read_request *request, bg_delete_run run, size_t place,
                                   bg_equality_set *sets, bergy_error *error);

/* After the last file. */
bergy_status bg_equality_sets_seal(bg_equality_set *sets, bergy_error *error);

void bg_equality_sets_free(bg_equality_set *sets);

/* Clears from a mask the rows that the files from `first_place` on delete. The batch has the key columns. */
bergy_status bg_equality_set_clear_rows(const bg_equality_set *set, size_t first_place,
                                        const bg_type *projection, const bg_column *batch, uint64_t *rows,
                                        bergy_error *error);

#endif
