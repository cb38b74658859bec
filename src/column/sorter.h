/* Sorts any number of rows within a memory limit, on all threads. Equal rows keep their order.
 * One thread drives a sorter. After a failure, only freeing is left. */
#ifndef BG_COLUMN_SORTER_H
#define BG_COLUMN_SORTER_H

#include <bergy/runtime.h>

#include "column/spill.h"

/* The maker's own state follows these fields. */
typedef struct bg_key_maker {
    /* Fills a zeroed column as bg_sort_keys_make does. It runs on any thread, and may see a row again. */
    bergy_status (*make)(const struct bg_key_maker *maker, const bg_column *batch, bg_column *keys,
                         bergy_error *error);
    /* NULL, unless keys depend on all the rows. Then each batch is observed, and after that the maker
     * settles, before any key is made. This costs a spilled input one more trip to the disk. */
    bergy_status (*observe)(struct bg_key_maker *maker, const bg_column *batch, bergy_error *error);
    bergy_status (*settle)(struct bg_key_maker *maker, bergy_error *error);
} bg_key_maker;

typedef struct bg_sorter_options {
    bg_key_maker *keys;
    size_t memory_limit;
    const bergy_monitor *monitor; /* hears the number of rows added, and may cancel; or NULL */
} bg_sorter_options;

typedef struct bg_sorter bg_sorter;

/* What the options point to must outlive the sorter. */
bergy_status bg_sorter_create(bg_sorter_options options, bg_sorter **sorter, bergy_error *error);

/* Moves the batch, even on failure. Batches have one type, and should be far below the limit. */
bergy_status bg_sorter_add(bg_sorter *sorter, bg_column *batch, bergy_error *error);

/* Gets a batch with rows, which it may move. */
typedef bergy_status (*bg_sorted_batch_sink)(void *context, bg_column *batch, bergy_error *error);

/* Once: gives all rows to the sink, on the calling thread, in batches of at most about `batch_size` bytes. */
bergy_status bg_sorter_drain(bg_sorter *sorter, size_t batch_size, bg_sorted_batch_sink sink, void *context,
                             bergy_error *error);

/* NULL is safe. */
void bg_sorter_free(bg_sorter *sorter);

#endif
