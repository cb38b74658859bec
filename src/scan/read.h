/* Reads scan tasks into batches: ahead of the consumer and on all threads, in order, and within bounds. */
#ifndef BG_SCAN_READ_H
#define BG_SCAN_READ_H

#include "column/stream.h"
#include "scan/task.h"
#include "spec/name_mapping.h"
#include "storage/storage.h"

/* The live form of bergy_read_metrics. */
typedef struct bg_read_counters {
    _Atomic int64_t files_opened;
    _Atomic int64_t row_groups_read;
    _Atomic int64_t row_groups_skipped_by_statistics;
    _Atomic int64_t row_groups_skipped_by_dictionary;
    _Atomic int64_t row_groups_skipped_by_bloom_filter;
    _Atomic int64_t rows_skipped_by_page_index;
    _Atomic int64_t rows_read;
    _Atomic int64_t rows_returned;
    _Atomic int64_t bytes_read;
} bg_read_counters;

/* All that it points to outlives the source. */
typedef struct bg_read_request {
    const bg_storage *storage;
    const bg_scan_task *tasks;
    size_t task_count;

    const bg_type *schema;     /* the whole struct to which residuals are bound */
    const bg_type *projection; /* the part of it to return; with no fields, batches only have a length */
    const bg_name_mapping *name_mapping; /* or NULL */
    int64_t limit;                       /* negative for none */

    bg_read_counters *counters;
} bg_read_request;

/* Opens no file until the first batch is asked for. A field that a file lacks takes its identity
 * partition value, else its initial default, else null, before the filter runs. */
bergy_status bg_read_open(const bg_read_request *request, bg_batch_source **source, bergy_error *error);

#endif
