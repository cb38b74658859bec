/* A Parquet file outside any table, through the pipeline that scans use. */
#ifndef BG_SCAN_FILES_READ_PARQUET_H
#define BG_SCAN_FILES_READ_PARQUET_H

#include "format/reader.h"
#include "scan/files/find.h"

/* The stream keeps the storage. `counters` may be NULL, or else outlives it. */
bergy_status bg_read_parquet(const bg_storage *storage, const bg_found_file *found,
                             bg_read_counters *counters, struct ArrowArrayStream *stream, bergy_error *error);

#endif
