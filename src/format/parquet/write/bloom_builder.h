/* Collects the hashes of a column chunk's values, and then makes a bloom filter of the size they need. */
#ifndef BG_FORMAT_PARQUET_WRITE_BLOOM_BUILDER_H
#define BG_FORMAT_PARQUET_WRITE_BLOOM_BUILDER_H

#include "column/builder.h"
#include "format/parquet/write/layout.h"

/* For values in their Parquet form. Does nothing for a leaf that has no filter. */
bergy_status bg_bloom_collect(const bg_parquet_leaf *leaf, bg_span values, bg_pile *hashes,
                              bergy_error *error);

/* Appends the filter and its header, unless there are no hashes. */
bergy_status bg_bloom_build(const bg_parquet_leaf *leaf, const bg_pile *hashes, bg_buffer *to,
                            bergy_error *error);

#endif
