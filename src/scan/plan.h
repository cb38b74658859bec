/* Planning: from a snapshot and a filter to the files that may hold matching rows, and their deletes. */
#ifndef BG_SCAN_PLAN_H
#define BG_SCAN_PLAN_H

#include "expr/filter.h"
#include "scan/delete_index.h"
#include "scan/diagnosis.h"
#include "spec/metadata.h"
#include "storage/storage.h"

typedef struct bg_plan_request {
    const bg_storage *storage;
    const bergy_metadata *table;
    /* None for an empty table. There are several only with `only_added`. */
    const bg_snapshot *const *snapshots;
    size_t snapshot_count;
    bool only_added; /* the data files that the snapshots themselves added, with no deletes */
    bg_bound_filter filter;
    bool keep_statistics;
    /* If set, its tasks stand in for the manifests, and it must outlive the plan. */
    const struct bg_plan *wider;
} bg_plan_request;

typedef struct bg_plan {
    bg_arena arena;
    const bg_scan_task *tasks; /* in the order of the manifest list, and of each manifest */
    bg_delete_index deletes;
    bergy_plan_summary summary;
    bg_pruning_diagnosis diagnosis;
} bg_plan;

/* The plan refers to the request's table and filter. A failure leaves it empty. */
bergy_status bg_plan_make(const bg_plan_request *request, bg_plan *plan, bergy_error *error);
void bg_plan_release(bg_plan *plan);

#endif
