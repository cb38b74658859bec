/* Rows that a rewrite took out of one file and put, unchanged, into another. */
#ifndef BG_SCAN_CHANGES_CARRIED_ROWS_H
#define BG_SCAN_CHANGES_CARRIED_ROWS_H

#include "scan/changes/side.h"

/* Takes each pair of rows that are equal in `columns` off both sides. */
bergy_status bg_cancel_carried_rows(const bg_read_request *model, const bg_type *columns, bg_side *deleted,
                                    bg_side *inserted, bergy_error *error);

#endif
