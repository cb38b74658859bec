/* Goes through the rows of a position or equality delete file, of any format. */
#ifndef BG_SCAN_DELETES_ROWS_H
#define BG_SCAN_DELETES_ROWS_H

#include "scan/read.h"

typedef bergy_status (*bg_batch_consumer)(void *context, const bg_column *batch, bergy_error *error);

/* Decodes on the pool, and calls `consume` on this thread, in order. Errors name the file. */
bergy_status bg_read_delete_rows(const bg_read_request *request, const bergy_file *file,
                                 const bg_type *projection, bg_batch_consumer consume, void *context,
                                 bergy_error *error);

#endif
