/* Reading what a check runs on, and keeping the rows to show. */
#ifndef BG_AUDIT_SUBJECT_H
#define BG_AUDIT_SUBJECT_H

#include "audit/check.h"

/* Sets the run's columns. */
bergy_status bg_subject_find_columns(bg_check_run *run);

/* The types of an Arrow struct, as the subject would have them. */
bergy_status bg_subject_columns_from_arrow(bg_check_run *run, const bg_arrow_field *arrow,
                                           const bg_type **columns);

/* Of the subject's branch in one version of its table. */
bergy_status bg_subject_scan(const bg_check_run *run, bergy_metadata *version, bergy_scan_options options,
                             bergy_scan **scan);

/* The rows of a table that match a filter, which may be NULL. With `is_one_enough`, it stops at the first. */
bergy_status bg_subject_count(const bg_check_run *run, bergy_metadata *version, const bergy_filter *filter,
                              bool is_one_enough, int64_t *count);

typedef bergy_status (*bg_batch_visitor)(void *context, const bg_column *batch);

/* Consumes a stream, whose batches are given in the types of `columns`. */
bergy_status bg_subject_visit(bg_check_run *run, struct ArrowArrayStream *rows, const bg_type *columns,
                              bg_batch_visitor visit, void *context);

/* Consumes the stream. */
bergy_status bg_show_stream(bg_check_run *run, struct ArrowArrayStream *rows, const bg_type *columns);
/* Does nothing once enough are shown. */
bergy_status bg_show_row(bg_check_run *run, const bg_column *batch, size_t row, const bg_type *columns);

#endif
