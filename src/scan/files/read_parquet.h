/* A Parquet file outside any table, through the pipeline that scans use. */
#ifndef BG_SCAN_FILES_READ_PARQUET_H
#define BG_SCAN_FILES_READ_PARQUET_H

#include "format/reader.h"
#include "scan/files/find.h"

/* Gives fields, at every depth, the names that `known` has for them in another case. It borrows those. */
void bg_respell_fields(bg_arrow_field *parent, const bg_type *known);

/* The stream keeps the storage. `known`, which spells its columns, and `counters` may be NULL, or else
 * outlive it. */
bergy_status bg_read_parquet(const bg_storage *storage, const bg_found_file *found, const bg_type *known,
                             bg_read_counters *counters, struct ArrowArrayStream *stream, bergy_error *error);

#endif
