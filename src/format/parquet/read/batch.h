/* The tree of columns that a plan's leaves fill in, each its own share, and its completion. */
#ifndef BG_FORMAT_PARQUET_READ_BATCH_H
#define BG_FORMAT_PARQUET_READ_BATCH_H

#include "format/parquet/read/plan.h"

/* Gives a zeroed batch its length, and its lists and structs with no buffers. */
bergy_status bg_batch_start(const bg_read_plan *plan, size_t length, bg_column *batch, bergy_error *error);

/* Finds the columns that a leaf builds, the deepest first. */
void bg_batch_find_columns(const bg_output_leaf *leaf, bg_column *batch, bg_column **columns);

/* Adds the constants, reassembles variants, and checks that the leaves agree on lengths and that required
 * fields hold no null. */
bergy_status bg_batch_finish(const bg_read_plan *plan, bg_column *batch, bergy_error *error);

#endif
