/* Copies a column chunk page by page, without the rows that are not kept. Statistics, page index and bloom
 * filter are made anew, and the dictionary loses the values that fall out of use, so that no trace of a
 * deleted value is left. A page that loses nothing keeps its bytes, unless its codes change.
 * Every page keeps its version. */
#ifndef BG_FORMAT_PARQUET_COPY_FILTERED_H
#define BG_FORMAT_PARQUET_COPY_FILTERED_H

#include "format/parquet/copy/source.h"

bergy_status bg_copy_filtered(const bg_chunk_source *source, bg_chunk_writer *to, bergy_error *error);

#endif
