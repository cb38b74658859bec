/* What differs between the rows of the plans of a snapshot and of its parent. */
#ifndef BG_SCAN_CHANGES_DIFFERENCE_H
#define BG_SCAN_CHANGES_DIFFERENCE_H

#include "scan/changes/side.h"
#include "scan/plan.h"

/* Fills zeroed sides, which the caller releases on failure too, with the rows that only one plan has. Rows
 * are the same when they are equal in `columns`, wherever they are stored. */
bergy_status bg_find_difference(const bg_read_request *model, const bg_type *columns,
                                const bg_snapshot *snapshot, const bg_plan *before, const bg_plan *after,
                                bg_side *deleted, bg_side *inserted, bergy_error *error);

#endif
