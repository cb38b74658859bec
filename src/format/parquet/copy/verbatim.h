/* Copies a column chunk that loses no row as bytes, with its statistics, page index and bloom filter. */
#ifndef BG_FORMAT_PARQUET_COPY_VERBATIM_H
#define BG_FORMAT_PARQUET_COPY_VERBATIM_H

#include "format/parquet/copy/source.h"

/* Leaves `to` empty unless the pages suit it, and the footer has all that it needs to know, exactly. */
bergy_status bg_copy_verbatim(const bg_chunk_source *source, bg_chunk_writer *to, bool *is_copied,
                              bergy_error *error);

#endif
