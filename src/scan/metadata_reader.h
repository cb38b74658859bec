/* Reads a data file of any format with the metadata columns among its own. */
#ifndef BG_SCAN_METADATA_READER_H
#define BG_SCAN_METADATA_READER_H

#include "format/reader.h"

/* As bg_file_open, but the projection may have metadata columns. The filter may not. */
bergy_status bg_metadata_reader_open(const bg_storage *storage, const bg_file_request *request,
                                     bg_read_counters *counters, bg_file_reader **reader, bergy_error *error);

#endif
