/* Reads one column of a stripe, with all that is nested in it, from its first row on. */
#ifndef BG_FORMAT_ORC_COLUMN_H
#define BG_FORMAT_ORC_COLUMN_H

#include "format/orc/values.h"

typedef struct bg_orc_column bg_orc_column;

/* For a stored field. Sets `*column` on failure too, unless to NULL. */
bergy_status bg_orc_column_open(bg_orc_reading *reading, const bg_planned_field *field,
                                bg_orc_column **column, bergy_error *error);

/* Fills a zeroed column, which the caller releases on failure too. After a failure, only freeing may follow.
 */
bergy_status bg_orc_column_read(bg_orc_column *column, size_t count, bg_column *rows, bergy_error *error);
bergy_status bg_orc_column_skip(bg_orc_column *column, size_t count, bergy_error *error);

/* NULL is safe. */
void bg_orc_column_free(bg_orc_column *column);

#endif
