/* A filter on one row group: what its statistics, dictionaries, bloom filters and page index rule out, and
 * then which of the remaining rows match. */
#ifndef BG_FORMAT_PARQUET_READ_FILTER_H
#define BG_FORMAT_PARQUET_READ_FILTER_H

#include "expr/evaluate.h"
#include "format/parquet/read/plan.h"

typedef struct bg_row_range {
    int64_t first;
    int64_t end;
} bg_row_range;

/* A field of the filter in this row group. */
typedef struct bg_probe {
    const bg_probe_plan *plan;
    bg_cursor cursor; /* its chunk is NULL when the plan has no leaf */
    bool has_rows;
    bg_column rows; /* those being tested, as values, codes or validity alone */

    bool has_sought_pages;
    bg_page_statistics *pages; /* or NULL */
    bg_window page_bytes;
} bg_probe;

typedef struct bg_predicate_state {
    bg_matcher matcher;
    bg_verdicts verdicts; /* on the dictionary's values, once asked for */
} bg_predicate_state;

typedef struct bg_group_filter {
    const bg_parquet_file *file;
    const bg_group_metadata *group;
    const bg_read_plan *plan;
    bg_arena *arena;
    bg_probe *probes;               /* as the plan's, with `plan` and `cursor` set by the owner */
    bg_predicate_state *predicates; /* by number, zeroed by the owner */

    const bg_expr *residual;
    bg_buffer ranges; /* of bg_row_range, in order: the rows that may match */
} bg_group_filter;

/* Narrows the residual, which starts as the whole filter, and finds the ranges. */
bergy_status bg_group_filter_prune(bg_group_filter *filter, bergy_error *error);

/* Clears the rows that do not match from `selection`. The request itself has none. */
bergy_status bg_group_filter_select(bg_group_filter *filter, const bg_row_request *rows, uint64_t *selection,
                                    bool *is_over_limit, bergy_error *error);

void bg_group_filter_release(bg_group_filter *filter);

#endif
