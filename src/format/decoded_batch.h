/* From the columns that a decode plan names to the batch of a slice. Until it is finished, the batch has a
 * child for each of the plan's columns: empty, or with all the slice's rows, or with the selected ones. */
#ifndef BG_FORMAT_DECODED_BATCH_H
#define BG_FORMAT_DECODED_BATCH_H

#include "expr/evaluate.h"
#include "format/decode_plan.h"

/* Empties a slice, and makes it span some rows, all selected. */
bergy_status bg_decoded_batch_start(const bg_decode_plan *plan, int64_t first_position, size_t row_count,
                                    bg_slice *slice, bergy_error *error);

/* Counts the slice's rows as read, but for those that a rewind brought back. */
void bg_count_rows_read(bg_read_counters *counters, const bg_slice *slice, int64_t *counted_until);

/* Fills in the constants among the children of a decoded column that has its length and offsets. */
bergy_status bg_decoded_column_add_constants(const bg_planned_field *field, bg_column *column,
                                             bergy_error *error);

/* Reduces a decoded column, which owns its buffers, to the `kept` rows of a selection. */
bergy_status bg_decoded_column_keep(bg_column *column, const uint64_t *selection, size_t kept,
                                    bergy_error *error);

/* A filter over decoded batches, for one thread at a time. Set the first two in a zeroed one. */
typedef struct bg_batch_filter {
    const bg_decode_plan *plan;
    const bg_expr *residual;
    bg_matcher *matchers; /* by the number of a predicate */
} bg_batch_filter;

static inline bool bg_batch_filter_is_idle(const bg_batch_filter *filter, bg_slice_bounds bounds) {
    return filter->residual->kind == BG_EXPR_TRUE && !bounds.sieve;
}

/* Selects the rows that pass the sieve and match. The residual's columns have all the slice's rows. */
bergy_status bg_batch_filter_select(bg_batch_filter *filter, bg_slice_bounds bounds, bg_slice *slice,
                                    bergy_error *error);
void bg_batch_filter_release(bg_batch_filter *filter);

/* Leaves the projection's fields, with the selected rows. */
bergy_status bg_decoded_batch_finish(const bg_decode_plan *plan, bg_slice *slice, bergy_error *error);

#endif
