/* Reads scan tasks into batches: ahead of the consumer and on all threads, in order, and within bounds. */
#ifndef BG_SCAN_READ_H
#define BG_SCAN_READ_H

#include "column/stream.h"
#include "format/reader.h"
#include "scan/task.h"
#include "spec/metadata.h"

/* All that it points to outlives the source. */
typedef struct bg_read_request {
    const bg_storage *storage;
    const bg_scan_task *tasks;
    size_t task_count;
    size_t delete_file_count;    /* above the number of every delete file of the tasks */
    const bergy_metadata *table; /* its older schemas have the key columns that were since dropped */

    const bg_type *schema;     /* the whole struct to which residuals are bound */
    const bg_type *projection; /* the part of it to return; with no fields, batches only have a length */
    const bg_name_mapping *name_mapping; /* or NULL */
    int64_t limit;                       /* negative for none */

    bg_read_counters *counters;
} bg_read_request;

/* Opens no file until the first batch is asked for. A field that a file lacks takes its identity
 * partition value, else its initial default, else null, before the filter runs. */
bergy_status bg_read_open(const bg_read_request *request, bg_batch_source **source, bergy_error *error);

/* How many of the first tasks a read can reach: none after those that are sure to fill the limit. */
size_t bg_count_needed_tasks(const bg_scan_task *tasks, size_t task_count, int64_t limit);

/* The index of the task that such a source's last batch came from. */
size_t bg_read_last_task(const bg_batch_source *source);

#endif
