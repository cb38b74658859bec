/* Data files, and planned files with their deletes, in an envelope. */
#ifndef BG_SHIPPING_FILES_H
#define BG_SHIPPING_FILES_H

#include "scan/plan.h"
#include "scan/shipping/envelope.h"

void bg_pack_files(bg_buffer *out, bg_file_list files);
/* The files refer to the table's specs. */
bg_file_list bg_unpack_files(bg_unpacker *from, const bergy_metadata *table);

/* The tasks are of one plan. Of a residual, only whether it is TRUE is kept. */
void bg_pack_tasks(bg_buffer *out, const bg_scan_task *tasks, size_t count);
/* Fills a zeroed plan, whose memory is the unpacker's. `filter` stands for the residuals that are not TRUE.
 */
bergy_status bg_unpack_tasks(bg_unpacker *from, const bergy_metadata *table, const bg_expr *filter,
                             bg_plan *plan, bergy_error *error);

#endif
