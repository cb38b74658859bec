/* Kernels that test values, and clear those that fail from a selection. They ignore validity. */
#ifndef BG_COLUMN_COMPARE_H
#define BG_COLUMN_COMPARE_H

#include "column/column.h"
#include "column/mask.h"

/* Each keeps the values from `low` to `high`, or with `inside` false all the others, NaN among them.
 * Integers are signed, and 4, 8 or 16 bytes wide. */
void bg_keep_integers(const bg_column *column, bg_int128 low, bg_int128 high, bool inside, uint64_t *rows);
void bg_keep_floats(const bg_column *column, float low, float high, bool inside, uint64_t *rows);
void bg_keep_doubles(const bg_column *column, double low, double high, bool inside, uint64_t *rows);

#endif
