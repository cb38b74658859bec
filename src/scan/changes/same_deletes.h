/* Whether the deletes of a data file can have changed its rows, as far as the manifests tell. */
#ifndef BG_SCAN_CHANGES_SAME_DELETES_H
#define BG_SCAN_CHANGES_SAME_DELETES_H

#include "scan/plan.h"

/* What a snapshot added to the equality deletes of its plan. */
typedef struct bg_new_keys {
    const bg_type *columns;
    /* Of all those files, and of no others; or negative when there is no such number. */
    int64_t sequence_number;
} bg_new_keys;

bg_new_keys bg_find_new_keys(const bg_snapshot *snapshot, const bg_plan *plan, const bg_type *columns);

/* For one data file's tasks in the plans of the parent and of the snapshot. False when unsure. */
bool bg_deletes_leave_same_rows(const bg_new_keys *added, const bg_scan_task *earlier,
                                const bg_scan_task *later);

#endif
