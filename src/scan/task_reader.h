/* Reads the rows of one task: those of its data file that match its residual and are not deleted. */
#ifndef BG_SCAN_TASK_READER_H
#define BG_SCAN_TASK_READER_H

#include "scan/deletes/store.h"

/* `output` is the Arrow form of the request's projection. All the arguments outlive the reader. Errors name
 * the file. */
bergy_status bg_task_reader_open(const bg_read_request *request, const bg_arrow_field *output,
                                 bg_delete_store *store, const bg_scan_task *task, bg_file_reader **reader,
                                 bergy_error *error);

#endif
