/* Why a filter skips little: files have no bounds for its columns, or bounds that are wide because their rows
 * are not sorted by them. */
#ifndef BG_SCAN_DIAGNOSIS_H
#define BG_SCAN_DIAGNOSIS_H

#include "expr/filter.h"
#include "scan/prune.h"

#include <bergy/scan.h>

typedef struct bg_pruning_diagnosis {
    _Atomic unsigned *doubts; /* for each predicate, the set of bg_doubt that it met */
    _Atomic int64_t files_without_bounds;
    _Atomic int64_t files_straddling;
    const char *sorting_remedy; /* NULL when no order would help */
} bg_pruning_diagnosis;

bergy_status bg_pruning_begin(bg_pruning_diagnosis *diagnosis, const bg_bound_filter *filter, bg_arena *arena,
                              bergy_error *error);

/* Takes in the pruner's file, which is planned with this residual. Any thread may call it. */
void bg_pruning_note(bg_pruning_diagnosis *diagnosis, const bg_pruner *pruner, const bg_expr *residual);

/* Completes a summary that has its other counts. `columns` holds the filter's. */
bergy_status bg_pruning_judge_plan(bg_pruning_diagnosis *diagnosis, const bg_expr *filter,
                                   const bg_type *columns, bg_arena *arena, bergy_plan_summary *summary,
                                   bergy_error *error);

/* Completes the metrics of a read, which can show disorder inside the files too. */
void bg_pruning_judge_read(const bg_pruning_diagnosis *diagnosis, const bergy_plan_summary *summary,
                           bergy_read_metrics *metrics);

#endif
