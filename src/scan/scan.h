/* The public scan's insides. */
#ifndef BG_SCAN_SCAN_H
#define BG_SCAN_SCAN_H

#include "catalog/table.h"
#include "scan/changes/changes.h"
#include "scan/plan.h"
#include "scan/read.h"

struct bergy_scan {
    bg_references references;
    bg_arena arena;
    bergy_table *table;
    bergy_metadata *metadata;
    bergy_scan *planned_from; /* or NULL */
    bg_plan_request request;
    const bg_snapshot *snapshot; /* or NULL */
    const bg_schema *schema;
    const bg_type *columns; /* with the metadata columns */
    bergy_field projection;
    bergy_filter *filter; /* as given, or NULL */
    bg_column_choice choice;
    const bg_name_mapping *name_mapping;
    int64_t limit;      /* negative for none */
    bool is_of_changes; /* and then its plan stays empty */
    bg_changes_request changes;

    pthread_mutex_t lock; /* guards making the plan, and `last_read` */
    atomic_bool is_planned;
    bg_plan plan;
    struct shared_counters *last_read;
};

/* Plans, unless that is done. It fails for a scan of changes. */
bergy_status bg_scan_require_plan(bergy_scan *scan, bergy_error *error);

#endif
