/* Projections that are put together by field id, and the columns of those fields in a batch. */
#ifndef BG_SCAN_DELETES_FIELDS_H
#define BG_SCAN_DELETES_FIELDS_H

#include "scan/read.h"

/* Makes `*projection`, which may be NULL, a struct that also has a field and the structs above it. A field
 * that the read's schema lacks is as the newest of the table's schemas had it. */
bergy_status bg_projection_add_field(const bg_read_request *request, int32_t id, bg_arena *arena,
                                     const bg_type **projection, bergy_error *error);

/* The column of such a field, null wherever a struct above it is, and without its children. It borrows from
 * the batch. The caller releases it, on failure too. */
bergy_status bg_batch_view_field(const bg_type *projection, const bg_column *batch, int32_t id,
                                 bg_column *view, bergy_error *error);

/* Clears from a mask the rows that do not match a filter on such fields. */
bergy_status bg_batch_select(const bg_type *projection, const bg_column *batch, const bg_expr *filter,
                             uint64_t *rows, bergy_error *error);

#endif
