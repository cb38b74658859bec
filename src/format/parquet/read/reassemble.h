/* From the columns of a variant's group to whole values. */
#ifndef BG_FORMAT_PARQUET_READ_REASSEMBLE_H
#define BG_FORMAT_PARQUET_READ_REASSEMBLE_H

#include "format/parquet/read/shredding.h"

/* Replaces the children of a struct column, which are those of the group, with metadata and value.
 * Values that were not shredded are passed on as they are, unparsed. */
bergy_status bg_variant_reassemble(const bg_shredding *shredding, bg_column *column, bergy_error *error);

#endif
