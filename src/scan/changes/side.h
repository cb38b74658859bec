/* The rows that one snapshot deleted, or those that it inserted: tasks, some cut down to a few positions. */
#ifndef BG_SCAN_CHANGES_SIDE_H
#define BG_SCAN_CHANGES_SIDE_H

#include "scan/visit.h"

/* Zeroed is empty. */
typedef struct bg_side {
    bg_scan_task *tasks;
    size_t count;
    size_t delete_file_count; /* of the plan that the tasks come from */

    /* For each task, as it has them and as they are being found anew. */
    bg_buffer *positions;
    bg_buffer *marks;
    size_t capacity;
} bg_side;

/* Makes room for tasks. Release the side on failure too. */
bergy_status bg_side_init(bg_side *side, size_t capacity, size_t delete_file_count, bergy_error *error);
void bg_side_release(bg_side *side);

/* `model` gives what all reads of the table share. */
bg_read_request bg_side_request(const bg_side *side, const bg_read_request *model);

/* Reads the first `task_count` tasks. */
bergy_status bg_side_visit(const bg_side *side, size_t task_count, const bg_read_request *model,
                           const bg_type *columns, bg_row_visitor visit, void *context, bergy_error *error);

bergy_status bg_side_mark(bg_side *side, size_t task, int64_t position, bergy_error *error);

/* Cuts the first `task_count` tasks down to their marked rows, and drops those that have none. */
void bg_side_keep_marked(bg_side *side, size_t task_count);

/* At least as many rows as it has. */
int64_t bg_side_most_rows(const bg_side *side);

#endif
