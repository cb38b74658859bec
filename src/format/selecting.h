/* The steps around its filter that every format's `select` takes, once a slice has its position and its
 * count of rows. */
#ifndef BG_FORMAT_SELECTING_H
#define BG_FORMAT_SELECTING_H

#include "format/reader.h"

/* Gives the slice a selection of the rows that the sieve, if there is one, lets through. */
bergy_status bg_slice_begin_selection(bg_slice *slice, bg_slice_bounds bounds, bergy_error *error);

/* Counts the selection and cuts it to the bounds. Drops it when it holds all rows or none. */
void bg_slice_end_selection(bg_slice *slice, bg_slice_bounds bounds);

/* Keeps the filter's columns in the cache. */
#define BG_MOST_TESTED_ROWS (64 * BG_KIB)

/* A slice of several rows is cut when one of its buffers outgrows this. */
size_t bg_slice_buffer_limit(void);

#endif
