/* Streams the rows that a range of snapshots inserted and deleted. */
#ifndef BG_SCAN_CHANGES_CHANGES_H
#define BG_SCAN_CHANGES_CHANGES_H

#include "expr/filter.h"
#include "scan/read.h"
#include "scan/time_travel.h"

/* All that it points to outlives the source. */
typedef struct bg_changes_request {
    bg_lineage range;
    bool starts_empty;      /* even where the first snapshot had a parent, which has expired */
    const bg_type *columns; /* the table's own, by which rows are compared */
    bg_bound_filter filter;
} bg_changes_request;

/* `read` has no tasks. Its projection may name the change columns, after all its other fields. */
bergy_status bg_changes_open(const bg_changes_request *request, const bg_read_request *read,
                             bg_batch_source **source, bergy_error *error);

#endif
