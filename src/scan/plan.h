/* Planning: from a snapshot and a filter to the files that may hold matching rows. */
#ifndef BG_SCAN_PLAN_H
#define BG_SCAN_PLAN_H

#include "expr/filter.h"
#include "scan/task.h"
#include "spec/metadata.h"
#include "storage/storage.h"

typedef struct bg_plan_request {
    const bg_storage *storage;
    const bergy_metadata *table;
    const bg_snapshot *snapshot; /* or NULL */
    bg_bound_filter filter;
    bool keep_statistics;
} bg_plan_request;

typedef struct bg_plan {
    bg_arena arena;
    const bg_scan_task *tasks; /* in the order of the manifest list, and of each manifest */
    bergy_plan_summary summary;
} bg_plan;

/* The plan refers to the request's table and filter. A failure leaves it empty. */
bergy_status bg_plan_make(const bg_plan_request *request, bg_plan *plan, bergy_error *error);
void bg_plan_release(bg_plan *plan);

#endif
