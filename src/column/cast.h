/* The one table of conversions between Arrow types that are not nested. None loses anything, except that
 * timestamps floor to a coarser unit. */
#ifndef BG_COLUMN_CAST_H
#define BG_COLUMN_CAST_H

#include "column/arrow_field.h"

/* Converts a column in place, sharing its buffers when they are already right. A value that is not null
 * and does not fit is BERGY_INVALID_DATA. The types' forms play no part. */
typedef bergy_status (*bg_cast)(const bg_arrow_field *from, const bg_arrow_field *to, bg_column *column,
                                bergy_error *error);

/* NULL when the one type never converts to the other. `to` is the Arrow form of an Iceberg type. */
bg_cast bg_cast_find(const bg_arrow_field *from, const bg_arrow_field *to);

#endif
