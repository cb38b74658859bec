/* Goes through the rows of tasks, and tells where each one lies. */
#ifndef BG_SCAN_VISIT_H
#define BG_SCAN_VISIT_H

#include "scan/read.h"

/* `rows` is a batch of the columns asked for, whose type is `type`. */
typedef bergy_status (*bg_row_visitor)(void *context, size_t task, const int64_t *positions,
                                       const bg_arrow_field *type, const bg_column *rows, bergy_error *error);

/* Calls `visit` on this thread, in order. The request's projection and limit play no part, and of its
 * counters only the bytes grow. */
bergy_status bg_visit_rows(const bg_read_request *request, const bg_type *columns, bg_row_visitor visit,
                           void *context, bergy_error *error);

#endif
