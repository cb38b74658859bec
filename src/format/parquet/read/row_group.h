/* A row group as a part of a file, with a lane for each leaf. See format/reader.h. */
#ifndef BG_FORMAT_PARQUET_READ_ROW_GROUP_H
#define BG_FORMAT_PARQUET_READ_ROW_GROUP_H

#include "format/parquet/read/plan.h"

typedef struct bg_group_request {
    const bg_parquet_file *file;
    const bg_read_plan *plan;
    const bg_expr *filter;
    const bg_group_metadata *group;
    int64_t first_position;
} bg_group_request;

bergy_status bg_row_group_open(const bg_group_request *request, bg_part **part, bergy_error *error);
bergy_status bg_row_group_select(bg_part *part, bg_slice_bounds bounds, bg_slice *slice, bergy_error *error);
bergy_status bg_row_group_read_lane(bg_part *part, size_t lane, bg_slice *slice, bergy_error *error);
bergy_status bg_row_group_finish(const bg_part *part, bg_slice *slice, bergy_error *error);
void bg_row_group_rewind(bg_part *part, int64_t position);
void bg_row_group_close(bg_part *part);

#endif
